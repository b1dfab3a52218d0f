"""The best few sets of features, among those that beat every proper subset of themselves.

The screen of subsets passes over each size, below the errors of the worst set that is still wanted. A set
that it leaves open gets a search of its own, below those of its subsets too.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np

from exact01.base.blas import one_blas_thread
from exact01.base.recount import count_errors
from exact01.base.run import OutOfTime, Run
from exact01.exact.rows import Direction
from exact01.models.outcome import Alternative
from exact01.models.space import WeightSpace
from exact01.search.choice import search_for
from exact01.search.contract import Context, Search
from exact01.search.simplest import simplest_classifier
from exact01.search.subsets.numbering import Numbering
from exact01.search.subsets.screen.kernel import Rivals
from exact01.search.subsets.screener import NO_RIVALS, SLICE_WORK, ScreenBudget, Screener
from exact01.search.subsets.selection import Selection

SCREENED_TOTAL = 2**40  # fine weights are rounded down to about this, for the screen
FIRST_MARGIN = 50  # the first neighbours that are looked for have at most one part in this more errors
BRIEF_STEPS = 20  # for each set, if the list cannot be proved anyway

Features = frozenset[int]


class Found(NamedTuple):
    errors: int
    direction: Direction


class AlternativeSearch:
    """After `main`, the search for the best set. If that was stopped, this only looks near its best."""

    def __init__(self, main: Search, wanted: int) -> None:
        self._main, self._wanted = main, wanted
        self._dataset, self._space, self._is_exact = main.dataset, main.space, main.is_finished
        self._step = 1 + self._dataset.total_weight // SCREENED_TOTAL if main.dataset.has_fine_weights else 1
        self._found: dict[Features, Found] = {}  # the best first
        self._rivals = NO_RIVALS  # the same, for the screen
        self._searched: dict[Features, int] = {}  # the cutoff below which each set is known
        self._is_complete = False
        self._run = main.context.run.overtime() if main.context.run.interrupted else main.context.run
        # Every set must beat the empty one, unless some feature is required.
        constants = [] if self._space.required else self._space.first_directions(0)
        self._ceiling = min(map(main.errors_of, constants), default=self._dataset.total_weight + 1)

    @one_blas_thread()
    def solve(self) -> tuple[Alternative, ...]:
        """The best that is found is also offered to the main search."""
        run = self._main.context.run
        with run.stoppable():
            self._prepare()
            self._search_neighbours()
            if self._is_exact:
                for size in self._space.sizes:
                    screener = Screener(self._selection, size, whole_size=True)
                    self._search_open(screener, self._selection.numbering(size), self._ceiling)
                self._is_complete = True
        return self._listed(run.overtime())

    def _prepare(self) -> None:
        dataset, run = self._dataset, self._run
        if dataset.has_fine_weights:
            dataset = replace(dataset, weights=(dataset.weights // self._step).astype(np.int64))
        self._selection = Selection(dataset, self._space, self._main.context.options, run)
        self._screener = Screener(self._selection, self._space.sizes[-1], whole_size=False)
        self._budget = ScreenBudget(len(self._selection.table.nets))

    def _features_of(self, direction: Direction) -> Features:
        fixed = (choices[0] for choices in self._space.required if len(choices) == 1)
        return frozenset([*fixed, *self._space.features_used(direction)])

    def _cutoff(self, cap: int, features: Features = frozenset()) -> int:
        """What a set with these features must beat, to be listed."""
        ranked = list(self._found.values())
        subsets = (found.errors for own, found in self._found.items() if own <= features)
        return min([cap, self._ceiling, *(last.errors for last in ranked[self._wanted - 1 :]), *subsets])

    def _search_neighbours(self) -> None:
        """Fill the list by changing one feature at a time, so that the passes start with a low cutoff."""
        space = self._space
        best = self._main.best
        errors = self._main.bounds()[0]
        assert best is not None and errors is not None
        cap, margin = errors, max(errors // FIRST_MARGIN, int(self._dataset.weights.min()))
        while cap < self._cutoff(self._ceiling):
            cap, margin = errors + margin, 2 * margin
            stems: dict[Features, None] = {}
            for features in (self._features_of(best), *self._found):
                stems |= dict.fromkeys(features - {feature} for feature in features)
                stems |= {features: None} if len(features) < space.sizes[-1] else {}
            for stem in stems:
                others = [feature for feature in range(len(space.features)) if feature not in stem]
                self._search_open(self._screener, Numbering(space, sorted(stem), others, 1), cap)

    def _search_open(self, screener: Screener, numbering: Numbering, cap: int) -> None:
        """Search each of these sets that the screen cannot refute."""
        number = 0
        while number < numbering.count and (cutoff := self._cutoff(cap)) > self._main.bounds()[1]:
            self._run.step()
            steps, budget = -(-cutoff // self._step), self._budget.work()
            screened = screener.refute(numbering, number, numbering.count, steps, budget, self._rivals)
            self._budget.note_refuted(screened.refuted)
            number += screened.refuted
            if screened.found_open:
                self._search_set(frozenset(numbering.features(number)), cap)
                number += 1

    def _search_set(self, features: Features, cap: int) -> None:
        """Its subsets go first. So a listed set is never displaced by one of them, and cutoffs only fall."""
        for feature in features:
            subset = features - {feature}
            if subset and self._is_unknown(features, cap) and self._is_unknown(subset, cap):
                self._search_open(self._screener, Numbering(self._space, sorted(subset), [], 0), cap)
        if not self._is_unknown(features, cap):
            return
        columns, cutoff = self._space.columns_of(features), self._cutoff(cap, features)
        context = Context.local(self._main.context.options, self._run.part())
        search = search_for(self._dataset.take_columns(columns), _on(self._space, columns), context, cutoff)
        steps, most_steps = count(1), inf if self._is_exact else BRIEF_STEPS
        if not search.is_finished:
            search.solve(until=lambda: next(steps) >= most_steps)
        if self._is_exact and not search.is_finished:
            raise OutOfTime
        self._budget.note_solved(next(steps) * SLICE_WORK)
        self._searched[features], errors = cutoff, search.bounds()[0]
        if errors is not None and search.best is not None:
            self._searched[features] = self._ceiling
            self._add(Found(errors, self._without_idle_choices(self._space.widened(search.best, columns))))

    def _without_idle_choices(self, direction: Direction) -> Direction:
        """Sets that differ only in which term meets a requirement, at weight zero, are to be listed once."""
        if all(len(choices) == 1 for choices in self._space.required):
            return direction
        rule = simplest_classifier(self._dataset, self._space, direction, self._run)
        return self._space.direction_of(rule)

    def _is_unknown(self, features: Features, cap: int) -> bool:
        return self._searched.get(features, 0) < self._cutoff(cap, features)

    def _add(self, found: Found) -> None:
        features = self._features_of(found.direction)
        kept = self._found
        if not self._is_exact:  # a brief search may have missed that a subset is as good
            kept = {own: it for own, it in kept.items() if not features <= own or it.errors < found.errors}
        ranked = sorted((kept | {features: found}).items(), key=lambda entry: entry[1].errors)
        self._found = dict(ranked[: self._wanted])
        members = np.zeros((len(self._found), len(self._space.signs)), bool)
        for line, own in zip(members, self._found, strict=True):
            line[self._space.columns_of(own)] = True
        errors = np.array([-(-each.errors // self._step) for each in self._found.values()], np.int64)
        self._rivals = Rivals(members, members.sum(axis=1), errors)

    def _listed(self, run: Run) -> tuple[Alternative, ...]:
        main = self._main
        dataset = self._dataset
        checked = dict(self._found)
        for found in list(checked.values())[:1]:
            main.offer(found.direction)
        best, (errors, lower) = main.best, main.bounds()
        assert best is not None and errors is not None
        if errors < min([self._ceiling, *(found.errors for found in checked.values())]):
            self._add(Found(errors, best))
        listed = []
        for features, found in self._found.items():
            rule = simplest_classifier(dataset, self._space, found.direction, run)
            is_a_best = self._is_exact and checked.get(features) == found and found.errors == lower
            listed.append(
                Alternative(count_errors(rule, dataset).weight, rule, self._is_complete or is_a_best)
            )
        return tuple(sorted(listed, key=lambda alternative: alternative.errors))


def _on(space: WeightSpace, columns: list[int]) -> WeightSpace:
    """The space of these columns alone, all of which may be used at once."""
    return replace(
        WeightSpace.free(len(columns), space.intercept),
        signs=tuple(space.signs[column] for column in columns),
        ranges=space.ranges and tuple(space.ranges[column] for column in columns),
    )
