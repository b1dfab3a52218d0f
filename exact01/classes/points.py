"""A finite set of exact points, in the forms that the classes work with."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

import numpy as np

from exact01.base.arrays import Array, BigInts, Bools, Ints
from exact01.base.errors import InputError
from exact01.base.numbers.arraylike import column_names, to_matrix
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.numbers.ordering import distinct_rows, group_sums
from exact01.base.numbers.rationals import Exact, exact_text, simplest, to_fraction
from exact01.base.numbers.thresholds import threshold_between
from exact01.base.text import distinct_names, quoted
from exact01.exact.ratios import Ratios, column_ratios, over_one_denominator, weighted_sum

Point = tuple[Exact, ...]


class Points:
    """n points with `dim` coordinates. `rows` has them as tuples of ints and Fractions."""

    def __init__(self, matrix: ExactMatrix, names: Sequence[str] | None = None) -> None:
        self.matrix = matrix
        self.n, self.dim = matrix.shape
        self.names = distinct_names(names or [""] * self.dim)

    def take(self, rows: Sequence[int] | Array) -> Points:
        return Points(self.matrix.take_rows(np.asarray(rows, np.int64)), self.names)

    def cell(self, row: int, column: int) -> Exact:
        cells = self.matrix.spelled.get(column)
        return simplest(to_fraction(float(self.matrix.floats[row, column]) if cells is None else cells[row]))

    @cached_property
    def rows(self) -> list[Point]:
        floats = self.matrix.floats
        if not self.matrix.spelled and (np.abs(floats) < 2**53).all() and (floats == np.floor(floats)).all():
            return list(map(tuple, floats.astype(np.int64).tolist()))
        ratios = map(self.matrix.ratios, range(self.n))
        return [tuple(p if q == 1 else Fraction(p, q) for p, q in row) for row in ratios]

    @cached_property
    def columns(self) -> list[Ratios]:
        return [column_ratios(self.matrix, column) for column in range(self.dim)]

    @cached_property
    def lattice(self) -> tuple[BigInts, int]:
        """The coordinates as integers, and their common denominator."""
        numerators, common = over_one_denominator(self.columns)
        return np.column_stack(numerators), common

    def product(self, columns: Sequence[int]) -> Ratios:
        """For each point, the product of these coordinates."""
        factors = [self.columns[column] for column in columns]
        return reduce(Ratios.times, factors) if factors else Ratios(np.ones(self.n, object), 1)

    def squared_distances(self, centre: Sequence[Exact]) -> Ratios:
        steps = [column.minus(Fraction(at)) for column, at in zip(self.columns, centre, strict=True)]
        return weighted_sum([(1, step.times(step)) for step in steps], self.n)

    @cached_property
    def _sorted(self) -> list[tuple[Ints, Ints]]:
        """For each column, a row that holds each distinct value, in rising order, and each row's rank."""
        columns = []
        for column in range(self.dim):
            # Doubles are ordered as their shortest decimals are, but spelled cells may share a double.
            cells: Array = self.matrix.floats[:, column]
            if column in self.matrix.spelled:
                cells = np.array([self.cell(row, column) for row in range(self.n)], object)
            _, examples, ranks = np.unique(cells, return_index=True, return_inverse=True)
            columns.append((examples, ranks))
        return columns

    @cached_property
    def ranks(self) -> Ints:
        """Shape (n, dim): each coordinate's place among the distinct values of its column."""
        columns = np.array([ranks for _, ranks in self._sorted], np.int64).reshape(self.dim, self.n)
        return np.ascontiguousarray(columns.T)

    def levels(self, column: int) -> int:
        """How many distinct values a column has."""
        return len(self._sorted[column][0])

    def value(self, column: int, rank: int) -> Exact:
        return self.cell(self._sorted[column][0][rank], column)

    def lower_end(self, column: int, rank: int) -> Exact:
        """A t for which `x >= t` holds from this rank upwards, whatever the type of float."""
        value = Fraction(self.value(column, rank))
        below = Fraction(self.value(column, rank - 1)) if rank else value - abs(value) / 10
        return simplest(threshold_between(below, value))

    def upper_end(self, column: int, rank: int) -> Exact:
        """The same for `x <= t`, from this rank downwards."""
        value = Fraction(self.value(column, rank))
        is_last = rank + 1 == self.levels(column)
        above = value + abs(value) / 10 if is_last else Fraction(self.value(column, rank + 1))
        return simplest(-threshold_between(-above, -value))

    def between(self, column: int, low: Exact | None, high: Exact | None) -> Bools:
        """Where `low <= x <= high`. None is no limit."""
        is_within = np.ones(self.n, bool)
        for end, side in ((low, 1), (high, -1)):
            if end is not None:
                is_within &= side * self.matrix.compared_with(column, end) >= 0
        return is_within

    @cached_property
    def _groups(self) -> tuple[Ints, Ints]:
        return distinct_rows(self.ranks)

    @property
    def first_rows(self) -> Ints:
        """A row for each of the `distinct` points."""
        return self._groups[0]

    @property
    def point_ids(self) -> Ints:
        """Each row's place among the `distinct` points."""
        return self._groups[1]

    @cached_property
    def distinct(self) -> Points:
        """Each point once, in lexicographic order."""
        return self.take(self.first_rows)

    def net(self, gains: Ints) -> Ints:
        """What labelling each of the `distinct` points 1 gains."""
        return group_sums(self.point_ids, gains, len(self.first_rows))

    def forced_errors(self, gains: Ints) -> int:
        """What equal points with different labels cost every hypothesis."""
        return positive_weight(gains) - positive_weight(self.net(gains))

    def first_copies(self) -> Bools | None:
        """If some points are equal, a labelling that tells them apart, which no function gives."""
        return None if len(self.first_rows) == self.n else np.isin(np.arange(self.n), self.first_rows)

    def whole(self, limit: int, need: str) -> Ints:
        """The coordinates as integers below `limit`. Otherwise an error that starts with `need`."""
        floats = self.matrix.floats
        bad = (floats < 0) | (floats >= limit) | (floats != np.floor(floats))
        for column in self.matrix.spelled:
            bad[:, column] |= np.array([self.cell(row, column).denominator != 1 for row in range(self.n)])
        if bad.any():
            row, column = np.argwhere(bad)[0]
            found = quoted(exact_text(self.cell(row, column)))
            raise InputError(f"{need}, but {quoted(self.names[column])} is {found} at point {row + 1}")
        return floats.astype(np.int64)


def as_points(X: Any) -> Points:
    """Read a list, an array or a data frame as `solve` does."""
    points = X if isinstance(X, Points) else Points(to_matrix(X), column_names(X))
    if points.n == 0 or points.dim == 0:
        raise InputError("there must be at least one point, with at least one coordinate")
    return points


def points_text(points: Sequence[Point]) -> str:
    texts = [",".join(map(exact_text, point)) for point in points]
    return " ".join(f"({text})" if "," in text else text for text in texts) or "the empty set"


def positive_weight(gains: Ints) -> int:
    """The errors of the hypothesis that is never true. Those of any other are this less its gains."""
    return int(gains[gains > 0].sum())
