"""A table of exact numbers that costs no more than floats until a cell's exact value is needed."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np

from exact01.base.arrays import Array, Bools, Floats
from exact01.base.numbers.rationals import Exact, to_fraction


@dataclass(frozen=True, eq=False)
class ExactMatrix:
    """Rational numbers, shape (n, d).

    `floats` holds the finite double nearest to each cell. A cell's value is the shortest decimal that
    rounds to that double, unless its column is in `spelled`: that maps a column to its n exact cells, as
    decimal text (a bytes array) or as ints and Fractions (an object array).

    Where `gaps` is true, the row lacks that value. The cell is then 0, and meets no condition `x >= t`.
    """

    floats: Floats
    spelled: Mapping[int, Array] = field(default_factory=dict)
    gaps: Bools | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.floats.shape[0], self.floats.shape[1]

    def take_rows(self, rows: Array) -> ExactMatrix:
        spelled = {column: cells[rows] for column, cells in self.spelled.items()}
        return ExactMatrix(self.floats[rows], spelled, None if self.gaps is None else self.gaps[rows])

    def take_columns(self, columns: Sequence[int]) -> ExactMatrix:
        spelled = {new: self.spelled[old] for new, old in enumerate(columns) if old in self.spelled}
        gaps = None if self.gaps is None else self.gaps[:, list(columns)]
        return ExactMatrix(np.ascontiguousarray(self.floats[:, list(columns)]), spelled, gaps)

    def has_value(self, column: int) -> Bools:
        return np.ones(len(self.floats), bool) if self.gaps is None else ~self.gaps[:, column]

    def compared_with(self, column: int, number: Exact) -> Array:
        """For each cell of a column, the sign of its value less `number`."""
        cells, largest = self.floats[:, column], int(sys.float_info.max)
        nearest = float(max(-largest, min(number, largest)))
        signs = (cells > nearest).astype(np.int8) - (cells < nearest)
        # Rounding keeps the order, so only the cells that round as the number does need a closer look.
        if len(ties := np.flatnonzero(signs == 0)):
            spellings, codes = cells[ties[:1]], np.zeros_like(ties)
            if column in self.spelled:
                spellings, codes = np.unique(self.spelled[column][ties], return_inverse=True)
            values = map(to_fraction, spellings.tolist())
            signs[ties] = np.array([(value > number) - (value < number) for value in values])[codes]
        return signs

    def ratios(self, row: int) -> list[tuple[int, int]]:
        """The cells of one row as (numerator, denominator) in lowest terms."""
        cells = [Decimal(repr(value)).as_integer_ratio() for value in self.floats[row].tolist()]
        for column, spelled in self.spelled.items():
            cells[column] = to_fraction(spelled[row]).as_integer_ratio()
        return cells
