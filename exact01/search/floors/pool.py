"""The classifiers that a search has met, and which outcomes would still improve on them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from exact01.base.arrays import Array, BigInts, Bools, Ints
from exact01.base.numbers.rationals import Exact
from exact01.base.numbers.signs import exact_signs, scaled_floats
from exact01.exact.rows import Direction
from exact01.models.space import WeightSpace
from exact01.problem.polish import off_every_point
from exact01.search.floors.points import PlaneCriterion, PointCosts
from exact01.search.floors.region import spread, still_wanted, undominated
from exact01.search.floors.thresholds import ThresholdSweep, is_worth_sorting, with_equal_slopes
from exact01.search.floors.tree import SubsetFamily
from exact01.search.simplest import shortened

MAX_THRESHOLDS = 2048  # that one offer adds for its slopes


class SolutionPool:
    """Member k is `directions[k]`, and has the outcome (`x[k]`, `y[k]`). It takes memory for no row.

    `frontier` lists the undominated members by rising x, and `best` is the best by the criterion that keeps
    to its limits. Any outcome that would beat `best` by more than the gap is in `wanted`. Without a
    criterion, any is that no member matches.
    """

    def __init__(
        self, points: PointCosts, space: WeightSpace, criterion: PlaneCriterion | None = None, gap: int = 0
    ) -> None:
        self.points, self.space, self.criterion, self._gap = points, space, criterion, gap
        self.directions: list[Direction] = []
        self.x = self.y = np.empty(0, points.outcome_type)
        self.frontier = np.empty(0, np.int64)
        self.best: int | None = None
        self._known: set[Direction] = set()
        # What the tree asks about the members, worked out when it first does.
        self._floats = np.empty((0, space.width))
        self._signs_at: dict[int, Array] = {}
        self._supports: dict[frozenset[int], int] = {}  # each set of features in use, numbered
        self._support_of: list[int] = []
        self._review()

    @property
    def best_loss(self) -> Exact | None:
        if self.best is None or self.criterion is None:
            return None
        return self.criterion.loss(self.x[self.best], self.y[self.best])

    def closest(self) -> Direction:
        """The best member or, if none keeps to the limits, the one that comes closest."""
        if self.best is not None:
            return self.directions[self.best]

        def rank(member: int) -> tuple[Exact, int]:
            x, y = self.x[member], self.y[member]
            return self.criterion.shortfall(x, y) if self.criterion else 0, sum(self.points.in_weights(x, y))

        return self.directions[min(self.frontier.tolist(), key=rank)]

    # Adding members

    def offer(self, direction: Direction, family: SubsetFamily) -> Direction:
        """Take in a classifier of the family, and the other thresholds that improve on the pool.

        Returns it as it was taken in: off the points where it can be, and in few digits.
        """
        direction = shortened(self.points.rows, self.space, self._off_the_boundary(direction, family))
        self.add([direction])
        if self.points.intercept and any(direction[:-1]):
            self._add_thresholds(self.sweep(direction))
        return direction

    def sweep(self, direction: Direction) -> ThresholdSweep:
        """With one nonzero slope, it misses no threshold."""
        used = [column for column, slope in enumerate(direction[:-1]) if slope]
        sort_key = None
        if len(used) == 1:
            sort_key = self.points.sort_key(used[0]) * (1 if direction[used[0]] > 0 else -1)
        return ThresholdSweep(self.points.rows, self.space, direction, sort_key)

    def _add_thresholds(self, sweep: ThresholdSweep) -> None:
        points, cuts = self.points, sweep.cuts
        sums = sweep.sums(cuts, *points.in_limbs)
        if len(cuts) > MAX_THRESHOLDS:
            shortlist = undominated(*points.rough(sums))
            cuts, sums = cuts[shortlist], sums[:, shortlist]
        x, y = points.joined(sums).astype(points.outcome_type)
        places = self.unmatched(x, y)
        if len(places) > MAX_THRESHOLDS:
            best = self.improving(x[places], y[places]) if self.criterion else []
            places = places[np.unique([*spread(len(places), MAX_THRESHOLDS), *best])]
        self.add_cuts(sweep, cuts[places])

    def add_cuts(self, sweep: ThresholdSweep, cuts: Ints) -> None:
        if len(cuts):
            directions = sweep.directions(cuts)
            self._keep(directions, self._recounted(sweep, directions))

    def _recounted(self, sweep: ThresholdSweep, directions: Sequence[Direction]) -> Array:
        return self.points.joined(sweep.recount(directions, *self.points.in_limbs)[0])

    def add(self, directions: Sequence[Direction]) -> None:
        """Recount these, and keep them as they are."""
        points = self.points
        kept = []
        outcomes = []
        for group in with_equal_slopes([each for each in directions if each not in self._known]):
            kept += group
            if is_worth_sorting(self.space, group):
                outcomes.append(self._recounted(self.sweep(group[0]), group))
            else:
                outcomes += [points.outcome(points.rows.signs(each)) for each in group]
        if kept:
            self._keep(kept, np.hstack(outcomes))

    def unmatched(self, x: Array, y: Array) -> Ints:
        """The places of the outcomes that would join the frontier."""
        known = self.frontier
        places = undominated(np.concatenate([self.x[known], x]), np.concatenate([self.y[known], y]))
        return places[places >= len(known)] - len(known)

    def improving(self, x: Array, y: Array) -> list[int]:
        """The places of the outcomes that the answer needs, which by a criterion is at most one."""
        places = np.flatnonzero(self.wanted.holds(x, y))
        places = places[undominated(x[places], y[places])]
        if self.criterion is None:
            return places.tolist()
        best = self.criterion.best_allowed(x[places], y[places])
        return [] if best is None else [int(places[best])]

    def _keep(self, directions: Sequence[Direction], outcomes: Array) -> None:
        x, y = outcomes.astype(self.points.outcome_type, copy=False)
        rivals = np.concatenate([self.frontier, len(self.x) + np.arange(len(x))])
        self.directions += directions
        self._known.update(directions)
        self.x, self.y = np.concatenate([self.x, x]), np.concatenate([self.y, y])
        frontier = rivals[undominated(self.x[rivals], self.y[rivals])]
        if not np.array_equal(frontier, self.frontier):
            self.frontier = frontier
            self._review()

    def _review(self) -> None:
        criterion = self.criterion
        x, y = self.x[self.frontier], self.y[self.frontier]
        planes = [] if criterion is None else [*criterion.limits]
        if criterion and (place := criterion.best_allowed(x, y)) is not None:
            self.best = int(self.frontier[place])
            wants_ties = criterion.breaks_ties and not self._gap
            planes.append(criterion.below(criterion.loss(x[place], y[place]) + wants_ties - self._gap))
        self.wanted = still_wanted(x, y, self.points.most_x, self.points.most_y, planes)

    def _off_the_boundary(self, direction: Direction, family: SubsetFamily) -> Direction:
        """The same nonzero signs and, where the family allows, no score of zero."""
        rows, space = self.points.rows, self.space
        if (space.ranges and not space.intercept) or rows.signs(direction).all():
            return direction
        if space.intercept:
            # Downwards, since a score of zero predicts negative and so spends none of a budget.
            return rows.nudge(direction, [*[0] * len(space.signs), -1])
        columns = space.columns_of(family.subset_of(direction))
        signs = [space.signs[column] for column in columns]
        movable = rows.take(np.flatnonzero(~self.points.zero_on(columns))).take_columns(columns)
        own = tuple(direction[column] for column in columns)
        return space.widened(off_every_point(movable.stacked_signs(signs), own, signs)[0], columns)

    # For the tree

    def signs_at(self, point: int) -> Array:
        """Each member's exact sign at a point."""
        known = self._signs_at.get(point, np.empty(0, np.int8))
        if (start := len(known)) == len(self.directions):
            return known
        if new := self.directions[len(self._floats) :]:
            self._floats = np.vstack([self._floats, *map(scaled_floats, new)])

        def integers(members: Ints) -> BigInts:
            return np.array([self.directions[start + member] for member in members.tolist()], object)

        (coordinates,) = self.points.rows.integers(np.array([point])).tolist()
        self._signs_at[point] = np.append(known, exact_signs(self._floats[start:], integers, coordinates))
        return self._signs_at[point]

    def are_within(self, family: SubsetFamily) -> Bools:
        """Which members are on a subset of this family."""
        if not family.kept and not family.dropped:
            return np.ones(len(self.directions), bool)
        for direction in self.directions[len(self._support_of) :]:
            used = frozenset(self.space.features_used(direction))
            self._support_of.append(self._supports.setdefault(used, len(self._supports)))
        return np.array([family.subset_with(used) is not None for used in self._supports])[self._support_of]
