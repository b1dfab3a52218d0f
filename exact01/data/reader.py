"""From a file to a `Dataset`: bytes, then a `Table` of text, then exact numbers."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exact01.base.dataset import Dataset
from exact01.base.errors import InputError
from exact01.base.scalars import CellError
from exact01.base.text import quoted
from exact01.data.arff import IS_ARFF, read_arff
from exact01.data.assemble import assemble
from exact01.data.delimited import split_table
from exact01.data.dialect import Dialect
from exact01.data.extract import Cells, complete_rows, extract_rows
from exact01.data.labels import Classes, respell
from exact01.data.libsvm import is_libsvm, read_libsvm
from exact01.data.matching import match_columns
from exact01.data.schema import Schema
from exact01.data.selection import Roles, Selection, assign_roles
from exact01.data.source import ZIP, Source, read_bytes, refuse_other_formats, source_name, to_text, unpack
from exact01.data.table import Table
from exact01.data.workbook import read_workbook


@dataclass(frozen=True, eq=False)
class Reading:
    """A data set, and how it was taken from its table."""

    dataset: Dataset
    table: Table
    roles: Roles
    classes: Classes
    incomplete: int  # rows left out for a missing value
    schema: Schema
    notes: tuple[str, ...]


def read_table(source: Source, dialect: Dialect | None = None, expected: Collection[str] = ()) -> Table:
    """Read a file, or standard input for `-`. This is the one place that chooses a format's reader."""
    name, dialect = source_name(source), dialect or Dialect()
    content = unpack(read_bytes(source), name)
    if content.startswith(ZIP):
        return read_workbook(content, name, dialect, expected)
    refuse_other_formats(content, name)
    content, notes = to_text(content, name, dialect)
    if IS_ARFF.match(content):
        return read_arff(content, name, dialect, notes)
    if dialect.delimiter is None and is_libsvm(content):
        return read_libsvm(content, name, dialect, notes)
    return split_table(content, name, dialect, expected, notes)


def read_dataset(source: Source, dialect: Dialect | None = None, **choices: Any) -> Dataset:
    """Read a training set. The keywords are the fields of `Selection`, such as `label` and `drop`."""
    selection = Selection(**choices)
    return training_set(read_table(source, dialect, selection.mentioned()), selection).dataset


def training_set(table: Table, selection: Selection) -> Reading:
    roles = assign_roles(table, selection)
    rows = extract_rows(table, roles, selection.missing)
    try:
        dataset, classes = assemble(rows, selection.positive, selection.class_weight)
    except InputError as error:
        raise InputError(f"{table.source} (label in column {roles.label + 1}): {error}") from None
    assert rows.schema is not None
    return Reading(
        dataset, table, roles, classes, len(table) - len(rows.source_rows), rows.schema, rows.notes
    )


def held_out_set(table: Table, training: Reading, missing: str = "error") -> Reading:
    """Rows to test on, with the features and classes of `training`. Every row weighs one."""
    schema, classes = training.schema, training.classes
    match = match_columns(table, schema)
    if match.label is None:
        raise InputError(f"{table.source} has no column {quoted(schema.label)}, which holds the labels")
    cells = Cells(table, complete_rows(table, [*match.present, match.label], missing), schema.match_case)
    cells.settle_marks(match.numeric(schema), match.label)
    features, labels = cells.features(match.inputs, schema.inputs), cells.labels(match.label, merge=False)
    try:
        is_positive = classes.apply(labels if schema.match_case else respell(labels, classes.names))
    except CellError as error:
        raise InputError(f"{table.place(int(cells.kept[error.row]), match.label)}: {error}") from None
    n, names = len(is_positive), training.dataset.feature_names
    dataset = Dataset(
        features, is_positive, np.ones(n, np.int64), Fraction(1), names, classes.names, cells.kept
    )
    roles = Roles(tuple(match.present), match.label, None)
    return Reading(dataset, table, roles, classes, len(table) - n, schema, tuple(cells.notes))
