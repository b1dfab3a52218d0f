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
from exact01.data.assemble import assemble
from exact01.data.delimited import Dialect, read_delimited
from exact01.data.extract import extract_rows
from exact01.data.labels import Classes
from exact01.data.selection import Roles, Selection, assign_roles, match_roles
from exact01.data.source import Source, read_bytes, refuse_other_formats, source_name
from exact01.data.table import Table


@dataclass(frozen=True, eq=False)
class Reading:
    """A data set, and how it was taken from its table."""

    dataset: Dataset
    table: Table
    roles: Roles
    classes: Classes
    incomplete: int  # rows left out for a missing value


def read_table(source: Source, dialect: Dialect | None = None, expected: Collection[str] = ()) -> Table:
    """Read a file, or standard input for `-`. This is the one place that chooses a format's reader."""
    content, name = read_bytes(source), source_name(source)
    refuse_other_formats(content, name)
    return read_delimited(content, name, dialect or Dialect(), expected)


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
    return Reading(dataset, table, roles, classes, len(table) - len(rows.source_rows))


def held_out_set(table: Table, training: Reading, missing: str = "error") -> Reading:
    """Rows to test on, with the features and classes of `training`. Every row weighs one."""
    roles = match_roles(table, training.table, training.roles)
    rows = extract_rows(table, roles, missing)
    try:
        is_positive = training.classes.apply(rows.labels)
    except CellError as error:
        raise InputError(f"{table.place(int(rows.source_rows[error.row]), roles.label)}: {error}") from None
    n, names = len(is_positive), training.dataset.feature_names
    dataset = Dataset(
        rows.features,
        is_positive,
        np.ones(n, np.int64),
        Fraction(1),
        names,
        training.classes.names,
        rows.source_rows,
    )
    return Reading(dataset, table, roles, training.classes, len(table) - n)
