"""Where a model is small, trying all of its labellings is quicker than branch and bound."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, prod

import numpy as np

from exact01.base.arrays import Ints
from exact01.base.dataset import Dataset
from exact01.base.errors import SolverError
from exact01.base.numbers.ordering import distinct_rows, group_sums
from exact01.base.run import Run
from exact01.exact.ratios import column_ratios, over_one_denominator
from exact01.models.space import WeightSpace
from exact01.search.floors.pool import SolutionPool
from exact01.search.floors.rotation import Rotation, rotation_seconds
from exact01.search.floors.tree import SubsetFamily

SEARCH_SECONDS = 0.008  # a typical weighted search in few dimensions
SEARCH_SECONDS_PER_POINT = 1e-5
SCREEN_SECONDS_PER_POINT = 1e-7  # of each subset, which has few if its features are conditions
TABLE_SECONDS_PER_POINT = 6e-8
TABLE_SECONDS_PER_SUBSET = 3e-4
BATCH_CELLS = 200_000
MAX_STAIRCASE = 2**21  # values of x, for each of which the least y is kept
MAX_ENUMERATED_POINTS = 200_000  # one table cannot pause
MANY = 2**60  # subsets or tables: a cap that keeps the estimates within floats


def _widest(space: WeightSpace) -> int:
    """The most columns that a subset has."""
    return sum(sorted(map(len, space.features), reverse=True)[: space.sizes[-1]])


def _is_sort(space: WeightSpace) -> bool:
    return space.intercept and _widest(space) == 1


def exhausting_cost(pool: SolutionPool, most_seconds: float) -> float:
    """How many weighted searches take as long as `exhaust`. Infinity if it would take too long."""
    space, points = pool.space, pool.points
    if _is_sort(space):
        return 0
    width, count = _widest(space), min(SubsetFamily(space).count, MANY)
    is_small = points.most_x <= MAX_STAIRCASE and len(points) <= MAX_ENUMERATED_POINTS
    if not width or not is_small or points.if_negative.dtype == object:
        return inf
    distinct = len(points)
    if count > 1:
        levels = sorted(len(np.unique(column)) for column in points.rows.floats.T[: len(space.signs)])
        distinct = min(distinct, prod(levels[-width:]))
    if space.ranges is None:
        seconds = count * rotation_seconds(distinct, width + space.intercept)
    else:
        tables = min(prod(sorted(high - low + 1 for low, high in space.ranges)[-width:]), MANY)
        seconds = count * (TABLE_SECONDS_PER_SUBSET + TABLE_SECONDS_PER_POINT * distinct * tables)
    one_search = SEARCH_SECONDS + distinct * (SEARCH_SECONDS_PER_POINT + count * SCREEN_SECONDS_PER_POINT)
    return seconds / one_search if seconds < most_seconds else inf


def exhaust(pool: SolutionPool, terms: Dataset, run: Run) -> str | None:
    """Add all that the pool still wants and name the method, or else return None. May raise OutOfTime."""
    space = pool.space
    kind = Sort if _is_sort(space) else Rotation if space.ranges is None else TableEnumeration
    method = kind(pool, terms, run)
    is_done = all(method.exhaust(space.columns_of(subset)) for subset in SubsetFamily(space).subsets())
    return method.name if is_done else None


class Sort:
    """One column and an intercept: each labelling is a threshold, in one of two directions."""

    name = "sort"

    def __init__(self, pool: SolutionPool, terms: Dataset, run: Run) -> None:
        self._pool, self._run = pool, run

    def exhaust(self, columns: Sequence[int]) -> bool:
        pool, space, points = self._pool, self._pool.space, self._pool.points
        for sign in (1, -1):
            if not space.admits(direction := space.widened((sign, 0), columns), 1):
                continue
            self._run.step()
            sweep = pool.sweep(direction)
            x, y = points.joined(sweep.sums(sweep.cuts, *points.in_limbs)).astype(points.outcome_type)
            places = pool.improving(x, y)
            pool.add_cuts(sweep, sweep.cuts[places])
            if len(pool.unmatched(x[places], y[places])):
                raise SolverError("a threshold does not recount to what the sort found")
        return True


class TableEnumeration:
    """Whole weights on some columns: every table, and every threshold of each."""

    name = "enumeration"

    def __init__(self, pool: SolutionPool, terms: Dataset, run: Run) -> None:
        self._pool, self._run = pool, run
        features = terms.features.take_rows(pool.points.merged.first_rows)
        self._columns = [column_ratios(features, column, run.step) for column in range(features.shape[1])]

    def exhaust(self, columns: Sequence[int]) -> bool:
        """False if a total might not fit in 64 bits. May raise OutOfTime."""
        points, ranges = self._pool.points, self._pool.space.ranges
        assert ranges is not None
        numerators, scale = over_one_denominator([self._columns[column] for column in columns])
        cells = np.array(numerators, object).T
        lows, highs = np.array([ranges[column] for column in columns]).T
        if np.abs(cells).max(axis=0) @ np.maximum(1, np.maximum(-lows, highs)).astype(object) >= 2**61:
            return False
        firsts, groups = distinct_rows(cells := cells.astype(np.int64))
        by_point = np.array([points.if_negative, points.if_positive]).T
        costs = np.ascontiguousarray(group_sums(groups, by_point, len(firsts)).T)
        shape = tuple((highs - lows + 1).tolist())
        batch = 1 + BATCH_CELLS // len(firsts)
        for start in range(0, prod(shape), batch):
            self._run.step()
            numbers = np.arange(start, min(start + batch, prod(shape)))
            tables = lows + np.column_stack(np.unravel_index(numbers, shape))
            self._try(tables, tables @ cells[firsts].T, costs, columns, scale)
        return True

    def _try(self, tables: Ints, scores: Ints, costs: Ints, columns: Sequence[int], scale: int) -> None:
        pool, (if_negative, if_positive) = self._pool, costs
        if pool.space.intercept:
            order = np.argsort(scores, axis=1)
            scores = np.take_along_axis(scores, order, axis=1)
            # Place k calls the k lowest scores negative. Its threshold is half a unit above the last of them.
            below = np.column_stack([scores[:, 0] - 1, scores])
            is_gap = below < np.column_stack([scores, scores[:, -1] + 1])
            x, y = (
                start + np.pad(np.cumsum(change[order], axis=1), ((0, 0), (1, 0)))
                for start, change in zip(if_positive.sum(axis=1), if_negative - if_positive, strict=True)
            )
        else:
            x, y = (if_negative @ (scores <= 0).T + if_positive @ (scores >= 0).T)[:, :, None]
            below, is_gap = np.zeros_like(x), np.ones_like(x, bool)
        heights = np.append(pool.wanted.heights(), 0)
        rows, places = np.nonzero(is_gap & (y < heights.take(x, mode="clip")))
        directions = []
        for best in pool.improving(*(own[rows, places].astype(pool.points.outcome_type) for own in (x, y))):
            slopes = [2 * scale * weight for weight in tables[rows[best]].tolist()]
            intercept = [-2 * int(below[rows[best], places[best]]) - 1] * pool.space.intercept
            directions.append(pool.space.widened((*slopes, *intercept), columns))
        pool.add(directions)
