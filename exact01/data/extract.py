"""The chosen columns of a table as checked numbers and labels, with errors that name the cell."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from exact01.base.arrays import Array, Ints
from exact01.base.columns import decimal_column, stack_columns
from exact01.base.errors import InputError
from exact01.base.scalars import MISSING_WORDS, CellError
from exact01.base.text import quoted
from exact01.data.assemble import Rows
from exact01.data.header import looks_numeric
from exact01.data.labels import read_labels
from exact01.data.records import SAMPLE_ROWS
from exact01.data.selection import Roles
from exact01.data.table import Table
from exact01.data.weights import read_weights

T = TypeVar("T")


def extract_rows(table: Table, roles: Roles, missing: str) -> Rows:
    kept = _complete_rows(table, roles) if missing == "drop" else np.arange(len(table))

    def read(convert: Callable[[Array], T], index: int) -> T:
        cells = table.columns[index] if len(kept) == len(table) else table.columns[index][kept]
        try:
            return convert(
                _with_decimal_points(cells) if table.decimal_comma and index != roles.label else cells
            )
        except CellError as error:
            row = int(kept[error.row])
            advice = _advice(table, row, index, is_feature=index in roles.features)
            raise InputError(f"{table.place(row, index)}: {error}{advice}") from None

    features = stack_columns([read(decimal_column, index) for index in roles.features], len(kept))
    labels = read(partial(read_labels, from_file=True), roles.label)
    weights = None if roles.weights is None else read(read_weights, roles.weights)
    return Rows(features, tuple(table.names[index] for index in roles.features), labels, weights, kept)


def _complete_rows(table: Table, roles: Roles) -> Ints:
    complete = np.ones(len(table), bool)
    for index in (*roles.features, roles.label, roles.weights):
        if index is not None:
            for word in MISSING_WORDS:
                complete &= table.columns[index] != word
    if not complete.any():
        raise InputError(f"every row of {table.source} has a missing value")
    return np.flatnonzero(complete)


def _with_decimal_points(cells: Array) -> Array:
    # Beside decimal commas a point groups thousands, so reading it as a decimal point would be wrong.
    pointed = np.strings.find(cells, ".") >= 0
    if pointed.any():
        row = int(pointed.argmax())
        raise CellError(row, f"{quoted(cells[row])} has a point, but --decimal-comma was given")
    return np.strings.replace(cells, ",", ".")


def _advice(table: Table, row: int, index: int, *, is_feature: bool) -> str:
    cell = table.columns[index][row]
    if cell in MISSING_WORDS:
        return "; --missing drop leaves such rows out"
    if not table.decimal_comma and re.fullmatch(r"[+-]?\d*,\d+([eE][+-]?\d+)?", cell):
        return "; if the comma is a decimal mark say --decimal-comma, and if it groups thousands remove it"
    has_numbers = any(map(looks_numeric, table.columns[index][:SAMPLE_ROWS].tolist()))
    if has_numbers and row == 0 and not any(looks_numeric(cells[row]) for cells in table.columns):
        return "; the row has no number in it, so if it is a second header row, keep only one"
    if is_feature and not has_numbers:
        return (
            f". Features must be plain numbers: encode this column, leave it out with --drop {index + 1}, "
            f"or make it the label with --label {index + 1}"
        )
    return ""
