"""Floors as constraints of a mixed-integer model, whose proof shares nothing with the search by prices."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from math import gcd

import numpy as np

from exact01.base.arrays import Ints
from exact01.base.classifiers import LinearClassifier
from exact01.base.criterion import Criterion, HalfPlane, Outcome
from exact01.base.dataset import Dataset
from exact01.base.numbers.rationals import Exact
from exact01.base.recount import Answer
from exact01.base.run import Run
from exact01.engines.mip.cuts import ConstrainedBounds
from exact01.engines.mip.engine import search_constrained
from exact01.engines.mip.formulation import Inequality
from exact01.models.space import WeightSpace
from exact01.problem.problem import Problem
from exact01.search.contract import Context, never
from exact01.search.floors.points import PointCosts
from exact01.search.floors.search import FloorSearch

ALWAYS_WRONG = -1  # in place of a row, for a point that is zero


class Indicators:
    """A signed row for each label of each point, so that constraints can count the two kinds of error apart.

    `rows[places[label, point]]` scores above zero exactly where that label of that point is right.
    """

    def __init__(self, points: PointCosts) -> None:
        self.weights = np.array([points.if_positive[1], points.if_negative[0]], object)
        labels, chosen = np.nonzero((self.weights > 0) & ~points.rows.are_zero())
        self.rows = points.rows.take(chosen, 2 * labels - 1)
        self.places: Ints = np.full(self.weights.shape, ALWAYS_WRONG)
        self.places[labels, chosen] = np.arange(len(chosen))
        self.weights *= np.array(points.units[::-1], object)[:, None]

    def costs(self, per_false_negative: int, per_false_positive: int) -> dict[int, int]:
        """What being wrong costs at these prices, for each row and for ALWAYS_WRONG."""
        costs = self.weights * np.array([[per_false_positive], [per_false_negative]], object)
        by_place = dict(zip(self.places.ravel().tolist(), costs.ravel().tolist(), strict=True))
        return by_place | {ALWAYS_WRONG: costs[self.places == ALWAYS_WRONG].sum()}


def at_most(terms: Mapping[int, int], most: int) -> Inequality:
    """With what is always wrong moved to the right-hand side."""
    kept = {place: size for place, size in terms.items() if size and place != ALWAYS_WRONG}
    return Inequality(kept, most - terms.get(ALWAYS_WRONG, 0))


def proposing(context: Context) -> Context:
    """For the short weighted searches that only propose classifiers to a solver."""
    return context._replace(options=replace(context.options, engine="auto", solver=None))


class MipFloorSearch(FloorSearch):
    """F1 takes several rounds, by Dinkelbach's method. Without a criterion, only the signs constrain it."""

    criterion: Criterion

    def __init__(
        self,
        dataset: Dataset,
        space: WeightSpace,
        context: Context,
        criterion: Criterion | None,
        gap: int = 0,
    ) -> None:
        super().__init__(dataset, space, proposing(context), criterion or Criterion(), gap)
        self._options = context.options
        self._asked = criterion
        self._indicators = Indicators(self.points)
        self._least_loss: Exact = 0
        self._is_exact = True

    @property
    def is_finished(self) -> bool:
        return not self.open

    @property
    def engine(self) -> str:
        return self._options.engine

    @property
    def is_exact(self) -> bool:
        return self._is_exact or self._is_doubtful

    @property
    def _is_doubtful(self) -> bool:
        """A solver that did not finish proves no optimum."""
        loss = self.pool.best_loss
        return bool(self.open) and not self._is_exact and loss is not None and self._least_loss >= loss

    def solve(self, until: Callable[[], bool] = never) -> None:
        self.explore()
        while self.open:
            self.run.step()
            self._improve()

    def answer(self, run: Run) -> Answer[LinearClassifier]:
        return replace(super().answer(run), criterion=self._asked)

    def _lower_for_reports(self) -> int:
        """It falls back to 0 if the solver comes into doubt."""
        return int(self.least_loss() or 0)

    def least_loss(self) -> Exact | None:
        if self.open:
            return 0 if self._is_doubtful else self._least_loss
        return self.pool.best_loss

    def _improving(self) -> HalfPlane:
        """The outcomes that beat the best so far or, if there is none, all outcomes."""
        totals, loss = self.points.totals, self.pool.best_loss
        if loss is not None:
            return self.criterion.below(loss, totals)
        if self.criterion.objective == "f1":
            return HalfPlane(1, 1, sum(totals))
        return self.criterion.below(sum(totals) + 1, totals)

    def _improve(self) -> None:
        """Find the cheapest classifier within the floors, at the prices of the plane that it must be in."""
        indicators, plane = self._indicators, self._improving()
        costs = indicators.costs(*plane[:2])
        certain = costs.pop(ALWAYS_WRONG)
        unit = gcd(*costs.values()) or 1
        ceiling = max(0, (plane.most - certain) // unit + 1)
        rows = indicators.rows.stacked_signs(self.space.signs)
        weights = [costs[row] // unit if row in costs else ceiling for row in range(len(rows))]
        floors = self.criterion.half_planes(self.points.totals)
        bounds = ConstrainedBounds(
            Problem(rows, np.array(weights, object), ceiling),
            [at_most(indicators.costs(a, b), most) for a, b, most in floors],
        )
        try:
            search_constrained(bounds, self._options, self.run)
        finally:
            if bounds.best is not None:
                self.offer(bounds.best)
            least = self._loss_at_cost(plane, min(certain + unit * bounds.lower, plane.most + 1))
            self._least_loss = max(self._least_loss, least)
            self._is_exact &= bounds.is_exact
        if bounds.best is None or self.criterion.objective != "f1":
            self.open = []

    def _loss_at_cost(self, plane: HalfPlane, cost: int) -> Exact:
        """The least loss of an outcome that costs this much. It is at an end of the line of that cost."""
        (a, b, _), totals = plane, self.points.totals
        if self.criterion.objective != "f1":
            return cost
        ends = [(min(Fraction(cost, a), totals.false_negatives), 0), *([(0, Fraction(cost, b))] if b else [])]
        return min(self.criterion.loss(Outcome(*end), totals) for end in ends)  # type: ignore[arg-type]
