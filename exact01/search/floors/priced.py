"""The Lagrangian bound of a node: at given prices, its least cost is a problem of fewest weighted errors."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count

import numpy as np

from exact01.base.arrays import Array, Bools
from exact01.base.dataset import MAX_TOTAL_WEIGHT, Dataset
from exact01.base.errors import SolverError
from exact01.exact.rows import Direction
from exact01.search.choice import search_for
from exact01.search.contract import Context, Search
from exact01.search.floors.points import MAX_INT64_SUM, MAX_SMALL_TOTAL, PointCosts
from exact01.search.floors.region import CostBound
from exact01.search.floors.tree import PricedQuery, PricedRecord, SideNode

BRIEF_STEPS = 12  # of a search that only looks for good classifiers
BRIEF_SUBSET_STEPS = 40  # subsets need more to get started


class Weighting:
    """Point `chosen[k]` should lie on side `sides[k]`, and weighs `weights[k]` if it does not.

    A classifier of the node costs at least `certain` plus `scale` times its wrong weight, so one that costs
    less than the target gets less than `cutoff` wrong. A fixed point weighs `cutoff`, and so must be right.

    `scale` is 1 unless the weights had to be rounded to fit in 64 bits. The rival's wrong points are then
    `rounded_up`, at the expense of `certain`, and the others down. So the rival is charged exactly its cost,
    and cannot seem to beat a target that is only just below it.
    """

    def __init__(
        self,
        points: PointCosts,
        fixed: Mapping[int, int],
        is_zero: Bools,
        query: PricedQuery,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        """`check` is called between passes, each of which is slow on many long integers."""
        prices, self._target, rival = query
        if points.outcome_type is not object and max(prices) * MAX_SMALL_TOTAL >= MAX_INT64_SUM:
            raise SolverError(f"the prices {tuple(prices)} are too large for 64-bit sums")
        dearest = prices.cost(points.most_x + 1, points.most_y + 1)
        kind = np.int64 if 2 * dearest < MAX_INT64_SUM else object
        self._if_negative = prices.cost(*points.if_negative.astype(kind, copy=False))
        check()
        self._if_positive = prices.cost(*points.if_positive.astype(kind, copy=False))
        check()
        self._is_fixed = is_fixed = is_zero.copy()
        sides = np.zeros(len(points), np.int64)
        is_fixed[list(fixed)], sides[list(fixed)] = True, list(fixed.values())
        excess = np.where(is_fixed, 0, self._if_negative - self._if_positive)
        self._least = np.where(is_fixed, self._costs(sides), np.minimum(self._if_negative, self._if_positive))
        is_hard, sides = sides != 0, np.where(is_fixed, sides, np.where(excess > 0, 1, -1))
        check()

        room = max(0, self._target - int(self._least.sum()))
        self.scale = scale = 1 + 2 * room * len(points) // MAX_TOTAL_WEIGHT
        sizes = np.abs(excess)
        rounded = sizes // scale
        self.rounded_up = up = np.empty(0, np.int64)
        if scale > 1 and rival:
            is_wrong = points.rows.signs(rival) != sides
            self.rounded_up = up = np.flatnonzero(is_wrong & (rounded * scale < sizes))
            rounded[up] += 1
            self._least[up] -= rounded[up] * scale - sizes[up]
        self.certain = int(self._least.sum())
        self.cutoff = max(0, -((self.certain - self._target) // scale))
        weights = np.where(is_hard, self.cutoff, np.minimum(rounded, self.cutoff))
        self.chosen = np.flatnonzero(weights)
        self.sides, self.weights = sides[self.chosen], weights[self.chosen].astype(np.int64)
        check()

    def _costs(self, signs: Array) -> Array:
        return np.where(signs <= 0, self._if_negative, 0) + np.where(signs >= 0, self._if_positive, 0)

    def most_undercharged(self, signs: Array) -> int | None:
        """For a classifier that beats the cutoff but not the target, the point that is most to blame.

        That takes rounded weights, or a score of zero at a point with both labels.
        """
        costs = np.where(self._is_fixed, self._least, self._costs(signs))
        if costs.sum() < self._target:
            return None
        uncharged = costs - self._least
        is_wrong = signs[self.chosen] != self.sides
        uncharged[self.chosen] -= self.weights.astype(costs.dtype) * is_wrong * self.scale
        return int(np.argmax(uncharged))


class PricedSearch:
    """Answers a query within a node. `search` is None where that takes none."""

    def __init__(
        self,
        terms: Dataset,
        points: PointCosts,
        node: SideNode,
        query: PricedQuery,
        context: Context,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        self.node, self._query = node, query
        self._columns, self._space = node.family.narrowed()
        is_zero = points.zero_on(self._columns)
        self.weighting = weighting = Weighting(points, node.fixed, is_zero, query, check)
        self.search: Search | None = None
        if weighting.cutoff and len(weighting.chosen):
            rows = terms.take_rows(points.merged.first_rows[weighting.chosen]).take_columns(self._columns)
            priced = replace(rows, codes=(weighting.sides > 0).astype(np.int64), weights=weighting.weights)
            self.search = search_for(priced, self._space, context, weighting.cutoff)

    @property
    def bound(self) -> CostBound:
        return CostBound(self._query.prices, self.weighting.certain + self.weighting.scale * self.lower)

    @property
    def is_refuted(self) -> bool:
        return self.lower >= self.weighting.cutoff

    @property
    def lower(self) -> int:
        return self.search.bounds()[1] if self.search else 0

    @property
    def found(self) -> Direction | None:
        """A direction for all the terms that beats the cutoff."""
        if not self.weighting.cutoff:
            return None
        # Without a search, no point can be wrong.
        best = self.search.best if self.search else self._space.first_directions()[0]
        return None if best is None else self.node.family.space.widened(best, self._columns)

    def solve(self, is_brief: bool) -> None:
        """Unless it is brief or the run ends, this finds a direction or reaches the cutoff."""
        if (search := self.search) is None:
            return
        search.is_cutoff_tight = not is_brief
        brief_steps = BRIEF_STEPS if self._space.is_linear else BRIEF_SUBSET_STEPS
        steps, last = count(1), brief_steps if is_brief else math.inf

        def is_enough() -> bool:
            """A new classifier changes what is wanted, so then allow only as many steps again."""
            nonlocal last
            step = next(steps)
            if not is_brief and search.bounds()[0] is not None:
                last = min(last, 2 * step + brief_steps)
            return step >= last

        with search.context.run.stoppable():
            search.solve(is_enough)

    def record(self) -> PricedRecord:
        state = None if self.search is None else self.search.saved()
        return PricedRecord(self._query, self.bound.least, state)
