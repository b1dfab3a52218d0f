"""Columns as integers over one denominator, for exact arithmetic on whole columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

import numpy as np

from exact01.base.arrays import BigInts
from exact01.base.errors import InputError
from exact01.base.numbers.columns import SAFE_DIGITS, Column
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.numbers.rationals import Exact

EXACT_POWERS_OF_TEN = tuple(10**places for places in range(23))  # those that a double holds exactly
CELLS_PER_STEP = 20_000


class Ratios(NamedTuple):
    """Cell i is `numerators[i] / denominator`."""

    numerators: BigInts
    denominator: int

    def times(self, other: Ratios) -> Ratios:
        return Ratios(self.numerators * other.numerators, self.denominator * other.denominator)

    def minus(self, value: Fraction) -> Ratios:
        common = lcm(self.denominator, value.denominator)
        return Ratios(self.numerators * (common // self.denominator) - int(value * common), common)

    def extended(self, cell: int) -> Ratios:
        last = np.array([cell * self.denominator], object)
        return Ratios(np.concatenate([self.numerators, last]), self.denominator)

    def column(self, name: str) -> Column:
        """The same numbers as a column of an `ExactMatrix`. `name` says what they are in a message."""
        is_short = np.abs(self.numerators).max(initial=0) < 10**SAFE_DIGITS
        if is_short and self.denominator in EXACT_POWERS_OF_TEN:
            return Column(self.numerators.astype(np.float64) / float(self.denominator))
        try:
            floats = (self.numerators / self.denominator).astype(np.float64)
        except OverflowError:
            raise InputError(f"{name} exceeds 1.79e308 in size; rescale the features") from None
        cells = [Fraction(value, self.denominator) for value in self.numerators.tolist()]
        return Column(floats, np.array(cells, object))


def over_one_denominator(columns: Sequence[Ratios]) -> tuple[list[BigInts], int]:
    """The numerators of each column over the least denominator that they share, and that denominator."""
    common = lcm(*(column.denominator for column in columns))
    return [numerators * (common // denominator) for numerators, denominator in columns], common


def weighted_sum(terms: Sequence[tuple[Exact, Ratios]], n: int) -> Ratios:
    """The sum of each weight times its column of n cells."""
    factors = [Fraction(weight, column.denominator) for weight, column in terms]
    common, total = lcm(*[factor.denominator for factor in factors]), np.zeros(n, object)
    for factor, (_, column) in zip(factors, terms, strict=True):
        total += column.numerators * int(factor * common)
    return Ratios(total, common)


def column_ratios(features: ExactMatrix, column: int, step: Callable[[], None] = lambda: None) -> Ratios:
    """Long decimals are slow, so `step` is called every so many of them."""
    floats = features.floats[:, column]
    if column not in features.spelled:
        # A decimal of at most 15 digits that rounds to a double is that double's shortest decimal.
        largest = float(np.abs(floats).max(initial=0))
        for scale in EXACT_POWERS_OF_TEN:
            if largest * scale >= 10**SAFE_DIGITS:
                break
            if round(largest * scale) / scale != largest:  # one cell rules out most scales
                continue
            whole = np.rint(floats * float(scale))
            if (whole / float(scale) == floats).all():
                return Ratios(whole.astype(np.int64).astype(object), scale)
    spelled = features.spelled.get(column)
    numerators, denominators = np.empty((2, len(floats)), object)
    for start in range(0, len(floats), CELLS_PER_STEP):
        step()
        part = slice(start, start + CELLS_PER_STEP)
        cells = Column(floats[part], None if spelled is None else spelled[part])
        numerators[part], denominators[part] = cells.ratios()
    common = lcm(*set(denominators))
    return Ratios(numerators * (common // denominators), common)
