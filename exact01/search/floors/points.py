"""What each distinct point adds to the two totals, and a criterion in terms of those totals."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import gcd

import numpy as np

from exact01.base.arrays import Array, Bools
from exact01.base.criterion import Criterion, HalfPlane, Outcome
from exact01.base.dataset import Dataset
from exact01.base.numbers.limbs import Limbs
from exact01.base.numbers.rationals import Exact
from exact01.models.levels import column_order
from exact01.problem.points import DistinctPoints

# Totals below this, times any price that the search sets, fit in 64 bits.
MAX_SMALL_TOTAL = 2**26
MAX_INT64_SUM = 2**62


class PointCosts:
    """The distinct points of a data set. Unlike in the presolve, opposite labels do not cancel.

    Point i adds `if_negative[:, i]` to (x, y) unless it scores above zero, and `if_positive[:, i]` unless it
    scores below. Each total is counted in its own unit, the greatest common divisor of its terms. So the
    outcome next below an attained one is a whole row away, however the classes are weighted.
    """

    def __init__(self, dataset: Dataset, intercept: bool, has_budget: bool = False) -> None:
        self.intercept = intercept
        self.merged = merged = DistinctPoints(dataset)
        self.rows = merged.rows(intercept)
        self._features = dataset.features
        self._limbs = limbs = Limbs.of(dataset.weights)
        positive, negative = merged.sums(limbs.parts, 1), merged.sums(limbs.parts, 0)
        costs = np.zeros((2, len(positive), 2, len(merged)), positive.dtype)  # by side, limb, total and point
        if has_budget:
            costs[1, -1, 0], costs[0, :, 1], costs[1, :, 1] = np.bincount(merged.groups), positive, negative
            self.units = int(np.gcd.reduce(costs[1, -1, 0])), gcd(limbs.gcd(positive), limbs.gcd(negative))
        else:
            costs[0, :, 0], costs[1, :, 1] = positive, negative
            self.units = limbs.gcd(positive) or 1, limbs.gcd(negative) or 1
        # The two tables with a line for each limb of each total, in whole weights. Sums go through `joined`.
        self.in_limbs = costs.reshape(2, -1, len(merged))
        self.most_x, self.most_y = self.joined(self.in_limbs.sum(axis=(0, 2))).ravel().tolist()
        largest = self.most_x + self.most_y
        self._cost_type = np.int64 if largest < MAX_INT64_SUM else object
        self.outcome_type = np.int64 if largest < MAX_SMALL_TOTAL else object

    @cached_property
    def if_negative(self) -> Array:
        return self.joined(self.in_limbs[0]).astype(self._cost_type, copy=False)

    @cached_property
    def if_positive(self) -> Array:
        return self.joined(self.in_limbs[1]).astype(self._cost_type, copy=False)

    def _by_limb(self, sums: Array) -> Array:
        return sums.reshape(len(self._limbs.shifts), 2, -1)

    def joined(self, sums: Array) -> Array:
        """The x and y of each column of sums of `in_limbs`."""
        totals = self._limbs.joined(self._by_limb(sums))
        return totals if self.units == (1, 1) else totals // np.array(self.units, totals.dtype)[:, None]

    def rough(self, sums: Array) -> Array:
        """About in proportion to `joined`, and quicker. It only guides."""
        return self._limbs.rough(self._by_limb(sums))

    def __len__(self) -> int:
        return len(self.rows)

    def in_weights(self, x: int, y: int) -> Outcome:
        """From the totals' own units to the data set's whole weights."""
        return Outcome(int(x) * self.units[0], int(y) * self.units[1])

    @property
    def totals(self) -> Outcome:
        return self.in_weights(self.most_x, self.most_y)

    def outcome(self, signs: Array) -> Array:
        """Its x and y, as a column."""
        if_negative, if_positive = self.in_limbs
        return self.joined(if_negative @ (signs <= 0) + if_positive @ (signs >= 0))

    def zero_on(self, columns: Sequence[int]) -> Bools:
        """The points that score zero under every direction on these columns."""
        return np.zeros(len(self), bool) if self.intercept else self.rows.take_columns(columns).are_zero()

    def sort_key(self, column: int) -> Array:
        """Numbers that compare exactly as the points do in this column."""
        doubles = self.rows.floats[:, column]
        if (cells := self._features.spelled.get(column)) is None:
            return doubles
        order = np.argsort(doubles)
        cells = cells[self.merged.first_rows[order]]
        if ((np.diff(doubles[order]) != 0) | (cells[1:] == cells[:-1])).all():
            return doubles
        return column_order(self._features, column)[0][self.merged.first_rows]


class PlaneCriterion:
    """A criterion for outcomes in the points' own units. Losses are in the data set's whole weights."""

    def __init__(self, criterion: Criterion, points: PointCosts) -> None:
        self._points = points
        if criterion.max_positives is None:
            self._on_plane, limits = criterion, criterion.half_planes(points.totals)
        else:
            # This objective is y, which under a budget stands for the errors.
            self._on_plane = Criterion(objective="false-positives")
            limits = [HalfPlane(1, 0, criterion.max_positives)]
        self._has_budget = criterion.max_positives is not None
        self.limits = list(map(self._in_units, limits))
        # Where only one kind of error counts, a tie with fewer of the other kind is wanted too.
        self.breaks_ties = criterion.objective.startswith("false")

    def _in_units(self, plane: HalfPlane) -> HalfPlane:
        (per_x, per_y, most), units = plane, self._points.units
        return HalfPlane(per_x * units[0], per_y * units[1], most)

    def loss(self, x: int, y: int) -> Exact:
        return self._on_plane.loss(self._points.in_weights(x, y), self._points.totals)

    def below(self, loss: Exact) -> HalfPlane:
        return self._in_units(self._on_plane.below(loss, self._points.totals))

    def shortfall(self, x: int, y: int) -> Exact:
        """Orders the outcomes beyond the limits by how far they are from them."""
        if self._has_budget:
            return int(x)
        return self._on_plane.shortfall(self._points.in_weights(x, y), self._points.totals)

    def best_allowed(self, x: Array, y: Array) -> int | None:
        """The place of the best of these outcomes that keeps to the limits."""
        is_allowed = np.ones(len(x), bool)
        for per_x, per_y, most in self.limits:
            is_allowed &= per_x * x.astype(object) + per_y * y.astype(object) <= most
        places = np.flatnonzero(is_allowed)
        return int(places[self.best(x[places], y[places])]) if len(places) else None

    def best(self, x: Array, y: Array) -> int:
        """The place of the outcome of least loss. F1 is a ratio, and takes Dinkelbach's few rounds."""
        x, y = x.astype(object), y.astype(object)
        place = 0
        while True:
            per_x, per_y, most = self.below(self.loss(x[place], y[place]))
            costs = per_x * x + per_y * y
            if costs[cheapest := int(costs.argmin())] > most:
                return place
            place = cheapest
