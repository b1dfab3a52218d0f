"""Exact optima for weights whose sums do not fit the engines' 64 bits, such as floats of 17 digits.

The searches see only rounded weights, and each proved bound is turned into one for the true weights:

- Rounding down lowers every classifier's errors, so that bound holds as it is, but falls just short.
- Rounding up the wrong rows of one classifier, and down the others, can only favour its rivals. If it is
  still the best, the bound less what was added is exactly its true weight.
- With few distinct weights, rivals tie with it. The true weights are then an average of a few roundings,
  and the same average of their bounds holds.
- Whatever is left is settled by branching on a row: either it is right, or its weight is conceded.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from exact01.base.arrays import BigInts, Bools, Ints
from exact01.base.dataset import Dataset
from exact01.base.errors import SolverError
from exact01.base.recount import Answer, Ending, count_errors
from exact01.base.run import Run
from exact01.engines.portfolio import first_engine
from exact01.exact.rows import Direction
from exact01.models.space import WeightSpace
from exact01.search.contract import Context, Search, never
from exact01.search.driver import drive
from exact01.search.simplest import plain_classifier

# Solves a data set with 64-bit weights. It is also given the best classifier so far, if there is one.
RoundedSearch = Callable[[Dataset, Run, Any], Answer]

STEPS = 2**32  # into which the best errors so far are divided
MAX_AVERAGED = 12  # distinct weights
SAMPLED_WEIGHTS = 1000  # which mostly show that there are more
# A row of fewer steps than this is weighed too coarsely to branch on.
COARSE_STEPS = 2**10


def solve_fine_weights(search: RoundedSearch, dataset: Dataset, run: Run) -> Answer:
    """What `search` would answer if it could add any weights. Others are passed straight to it."""
    if not dataset.has_fine_weights:
        return search(dataset, run, None)
    return _RoundingSearch(search, dataset, run).solve()


class FineWeightSearch(Search):
    """A loop around the searches that `make` gives for rounded weights.

    It heeds `until` only in a first search, which shows whether anything comes near the cutoff.
    If the space has a cone, a direction within it must be offered first.
    """

    def __init__(
        self,
        dataset: Dataset,
        space: WeightSpace,
        context: Context,
        cutoff: int | None,
        gap: int,
        make: Callable[..., Search],
    ) -> None:
        super().__init__(dataset, space, context, cutoff, gap)
        self._make = make
        self._best: Direction | None = None
        self._upper, self._lower = dataset.total_weight + 1, 0
        self._engine, self._is_exact = first_engine(context.options.engine, space.width), True
        for direction in space.first_directions():
            self.offer(direction)

    @property
    def best(self) -> Direction | None:
        return self._best if self._upper < self.cutoff else None

    def bounds(self) -> tuple[int | None, int]:
        return self._upper if self._upper < self.cutoff else None, min(self.cutoff, self._lower)

    @property
    def engine(self) -> str:
        return self._engine

    @property
    def is_exact(self) -> bool:
        return self._is_exact

    def offer(self, direction: Direction) -> None:
        if not self.space.admits(direction, self.space.sizes[-1]):
            return
        wrong = self.errors_of(direction)
        if wrong < self._upper:
            self._best, self._upper = direction, wrong

    def solve(self, until: Callable[[], bool] = never) -> None:
        run, total = self.context.run, self.dataset.total_weight
        step = -(-total // STEPS)
        try:
            if self.cutoff <= min(self._upper, total) and not self._try_cutoff(step, until):
                return
            # Rounding down takes less than a step off each row, and a wide enough gap allows for that.
            if (gap := self.gap // step - len(self.dataset.weights)) > 0:
                answer = self._solve_rounded(self._rounded_down(step), run.part(), None, gap)
                self._take(replace(answer, lower=answer.lower * step))
            if not self.is_finished and not run.reached:
                self._take(solve_fine_weights(self._solve_rounded, self.dataset, run))
        finally:
            run.current_bounds = self.bounds

    def _rounded_down(self, step: int) -> Dataset:
        rounded = replace(self.dataset, weights=(self.dataset.weights // step).astype(np.int64))
        return rounded.take_rows(np.flatnonzero(rounded.weights))

    def _try_cutoff(self, step: int, until: Callable[[], bool]) -> bool:
        """Search below it with the weights rounded down. Returns whether the exact search must follow."""
        context = Context.local(self.context.options, self.context.run.part())
        search = self._make(self._rounded_down(step), self.space, context, -(-self.cutoff // step))
        with context.run.stoppable():
            search.solve(until)
        if search.best is not None:
            self.offer(search.best)
        self._lower = max(self._lower, search.bounds()[1] * step)
        self._engine, self._is_exact = search.engine, self._is_exact and search.is_exact
        return search.is_finished and not self.is_finished

    def _take(self, answer: Answer) -> None:
        self._lower = max(self._lower, answer.lower)
        self._engine, self._is_exact = answer.engine, self._is_exact and answer.is_exact

    def _solve_rounded(self, rounded: Dataset, part: Run, _: object, gap: int = 0) -> Answer:
        def make(dataset: Dataset, space: WeightSpace, context: Context) -> Search:
            return self._make(dataset, space, context, gap=gap)

        starts = [] if self._best is None else [self._best]
        search = drive(
            make, rounded, self.space, Context.local(self.context.options, part), starts, fallback=False
        )
        assert search.best is not None
        self.offer(search.best)
        rule = plain_classifier(self.dataset, self.space, search.best)
        return Answer(rule, search.bounds()[1], search.engine, search.ending, search.is_exact)


@dataclass
class _Case:
    """The classifiers that get the `right` rows right and the `conceded` rows wrong."""

    right: Bools
    conceded: Bools
    guess: Bools  # the wrong rows of a classifier that may be the best of them
    lower: int


class _RoundingSearch:
    def __init__(self, search: RoundedSearch, dataset: Dataset, run: Run) -> None:
        self.search, self.dataset, self.run = search, dataset, run
        self.weights: BigInts = dataset.weights
        n = len(self.weights)
        self.steps = max(min(STEPS, 2**52 // n), 2 * n)
        # Enough to lose to the best so far, even after a step is taken off for every row.
        self.heaviest = self.steps + n + 1
        self.best: Answer | None = None
        self.upper = dataset.total_weight
        self.best_wrong = no_rows = np.zeros(n, bool)
        self.cases = [_Case(no_rows, no_rows, no_rows, 0)]
        self.is_exact = True
        self.earlier_bounds = run.current_bounds or (lambda: (None, 0))  # of whoever calls this loop
        self.ending: Ending = "proved"  # as long as every search has finished

    @property
    def lower(self) -> int:
        return min([self.upper, *(case.lower for case in self.cases)])

    def solve(self) -> Answer:
        distinct = set(self.weights[:SAMPLED_WEIGHTS])
        if len(distinct) <= MAX_AVERAGED:
            distinct = set(self.weights)
        if len(distinct) <= 2:
            self._solve_two_weights(min(distinct), max(distinct))
        elif len(distinct) <= MAX_AVERAGED:
            self._average_roundings(self.cases[0])
        while self.cases and self.ending == "proved":
            if self.best is not None and self.cases[-1].lower >= self.upper:
                self.cases.pop()
            elif self.best is not None and self.run.reached:
                self.ending = "stopped"
            else:
                self._examine(self.cases[-1])
        assert self.best is not None
        self.run.show_bounds(self.upper, self.lower)
        ending: Ending = "proved" if self.lower == self.upper else self.ending
        return replace(self.best, lower=self.lower, ending=ending, is_exact=self.is_exact)

    def _solve_two_weights(self, light: int, heavy: int) -> None:
        """One search does, with small weights that order all sets of rows as the true ones do."""
        is_heavy = self.weights > light
        small, large = equivalent_pair(light, heavy, int((~is_heavy).sum()), int(is_heavy.sum()))
        lower, _ = self._search(np.where(is_heavy, large, small), 0)
        scaled = min(lower * light // small, lower * heavy // large)
        self._raise(self.cases[0], self.upper if self.ending == "proved" else scaled)

    def _average_roundings(self, root: _Case) -> None:
        """Rounding up where the remainder reaches a level, for each level, averages to the true weights."""
        step = self._step(root)
        floors, remainders = (self.weights // step).astype(np.int64), self.weights % step
        levels = sorted({0, step, *remainders.tolist()})
        floor_bound, _ = self._search(floors, step)
        total = step * floor_bound
        self._raise(root, total)
        for below, level in pairwise(levels[:-1]):
            if self.ending != "proved" or self.run.reached:
                break
            lower, _ = self._search(floors + (remainders >= level), 0)
            total += (level - below) * (max(lower, floor_bound) - floor_bound)
            self._raise(root, total)
        root.guess = self.best_wrong

    def _examine(self, case: _Case) -> None:
        """One search with the rounding against the guess. It closes the case, or finds a rival."""
        paid, upper = int(self.weights[case.conceded].sum()), self.upper
        if self.best is not None and paid >= upper:
            self._raise(case, paid)
            return
        step, free = self._step(case), ~(case.right | case.conceded)
        rounded, raised = self.weights // step, case.guess & free
        rounded[raised] = -(-self.weights[raised] // step)
        rounded = np.minimum(rounded, self.heaviest)
        added = int(np.maximum(rounded[raised] * step - self.weights[raised], 0).sum())
        units = np.where(free, rounded.astype(np.int64), case.right * self.heaviest)
        is_first = self.best is None
        lower, rival = self._search(units, step if is_first else 0)
        self._raise(case, paid + lower * step - added)
        if self.upper < upper or is_first:
            case.guess = rival
        elif case.lower < self.upper and self.ending == "proved":
            self._branch(case, rival, step)

    def _branch(self, case: _Case, rival: Bools, step: int) -> None:
        free = ~(case.right | case.conceded)
        rows = np.flatnonzero(free & (case.guess != rival))
        if max(self.weights[rows]) < COARSE_STEPS * step:
            # Conceding the heavy rows that both get wrong leaves less to divide into steps.
            rows = np.flatnonzero(free & (case.guess | rival))
        chosen = np.arange(len(free)) == rows[self.weights[rows].argmax()]
        wrong, right = (case.guess, rival) if case.guess[chosen] else (rival, case.guess)
        self.cases[-1:] = [
            _Case(case.right, case.conceded | chosen, wrong, case.lower),
            _Case(case.right | chosen, case.conceded, right & ~chosen, case.lower),
        ]

    def _step(self, case: _Case) -> int:
        return -(-(self.upper - int(self.weights[case.conceded].sum())) // self.steps)

    def _raise(self, case: _Case, lower: int) -> None:
        case.lower = max(case.lower, lower)

    def _search(self, units: Ints, shown_step: int) -> tuple[int, Bools]:
        """The proved bound for these weights, and the wrong rows of the classifier that was found.

        With a `shown_step`, the weights are the true ones rounded down to it, and progress is shown.
        """
        part, n = self.run.part(), len(units)

        def current_bounds() -> tuple[int | None, int]:
            errors, lower = part.current_bounds() if shown_step and part.current_bounds else (None, 0)
            uppers = [self.earlier_bounds()[0], self.upper if self.best else None]
            uppers.append(None if errors is None else (errors + n) * shown_step)
            return min((own for own in uppers if own is not None), default=None), max(
                self.lower, lower * shown_step
            )

        self.run.current_bounds = current_bounds
        rounded = replace(self.dataset, weights=units).take_rows(np.flatnonzero(units))
        answer = self.search(rounded, part, self.best and self.best.classifier)
        errors = count_errors(answer.classifier, self.dataset)
        wrong = errors.is_wrong
        if self.best is None or errors.units < self.upper:
            self.best, self.upper, self.best_wrong = answer, errors.units, wrong
        self.is_exact &= answer.is_exact
        if answer.lower != units[wrong].sum():
            if answer.ending == "proved":
                raise SolverError(
                    f"the search ({answer.engine}) proved a bound that its classifier does not meet"
                )
            self.ending = answer.ending
        return answer.lower, wrong


def equivalent_pair(light: int, heavy: int, lights: int, heavies: int) -> tuple[int, int]:
    """Small weights under which up to `lights` light rows compare with up to `heavies` heavy ones as before.

    The Stern-Brocot search for heavy/light stops at the first fraction that those counts cannot make.

    >>> equivalent_pair(10**20, 15 * 10**19 + 1, 6, 4)
    (5, 8)
    """
    below, above = (0, 1), (1, 0)
    while True:
        large, small = middle = below[0] + above[0], below[1] + above[1]
        if large > lights or small > heavies or large * light == small * heavy:
            return small, large
        below, above = (middle, above) if large * light < small * heavy else (below, middle)
