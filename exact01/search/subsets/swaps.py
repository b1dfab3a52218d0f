"""Good subsets early: forward selection, and then swaps of one feature for another. It only proposes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from exact01.base.arrays import Array
from exact01.base.run import Run
from exact01.engines.heuristics.local_search import LocalSearch
from exact01.engines.job import Job
from exact01.exact.bases import condition
from exact01.runtime.tasks import SOLO_WORK
from exact01.search.restricted import Restricted
from exact01.search.subsets.numbering import Numbering
from exact01.search.subsets.path import SizeBounds
from exact01.search.subsets.screener import Screener
from exact01.search.subsets.selection import Selection
from exact01.search.subsets.solvers import RealWeightSolver, WholeWeightSolver
from exact01.search.whole_weights.points import IntegerPoints

MAX_RANKING_CELLS = 1_000_000
CANDIDATES = 48  # the best ranked features that are screened as the last of a subset
BRIEF_SEARCHES = 2  # how many of those, if they stay open, get a brief search
BRIEF_WORK = SOLO_WORK
ELITISM = 0.25  # the chance of stopping at each place, on the way down the ranking of subsets
# From this many columns, cutting boxes of whole weights is too slow a way to a first guess.
GUESSED_WIDTH = 5


class SwapSearch:
    def __init__(self, selection: Selection, largest: int, run: Run) -> None:
        self._selection, self._space, self._run = selection, selection.space, run
        self._screener = Screener(selection, largest, whole_size=False)
        self._random = np.random.default_rng(run.seed)
        self._tried: set[frozenset[int]] = set()
        self._annealed: dict[frozenset[int], int] = {}  # the fewest errors that each subset has had
        table = selection.table
        rows = slice(None, None, 1 + table.values.size // MAX_RANKING_CELLS)
        nets = table.nets[rows]
        # The row that stands for the lack of an intercept would outweigh all others.
        roots = np.sqrt(np.minimum(np.abs(nets), np.abs(nets).sum() / 2))
        self._ones, self._columns, self._target = roots, table.values[:, rows] * roots, np.sign(nets) * roots
        self._feature_of = np.array([self._space.feature_of[column] for column in range(len(table.values))])
        self._budget = BRIEF_WORK // 8 + 100 * len(table.nets)

    def _gains(self, stem: Sequence[int]) -> Array:
        """What each feature would add to a least-squares fit on `stem`."""
        basis = np.linalg.qr(np.vstack([self._ones, self._columns[self._space.columns_of(stem)]]).T)[0]
        left = self._target - basis @ (self._target @ basis)
        lengths = np.einsum("ij,ij->i", self._columns, self._columns)
        new = np.maximum(lengths - ((self._columns @ basis) ** 2).sum(axis=1), 1e-9 * lengths + 1)
        slopes = self._columns @ left
        gains = np.where(slopes * np.array(self._space.signs) < 0, 0, slopes**2 / new)
        return np.bincount(self._feature_of, gains)

    def _ranked(self, stem: Sequence[int]) -> list[int]:
        """The features that may come next, the most promising first. Required ones go before all others."""
        unmet = self._space.unmet(stem)
        allowed = set(unmet[0] if unmet else range(len(self._space.features))).difference(stem)
        return [
            feature
            for feature in np.argsort(-self._gains(stem), kind="stable").tolist()
            if feature in allowed
        ]

    def _filled(self, features: Sequence[int], size: int, choices: int = 1) -> list[int]:
        """With more features up to `size`, each one of the best few `choices`."""
        filled = list(features)
        while len(filled) < size:
            ranked = self._ranked(filled)[:choices]
            filled.append(ranked[self._random.integers(len(ranked))])
        return filled

    def _best_subset(self, bounds: SizeBounds) -> list[int]:
        return self._filled(self._best_features(bounds), bounds.size)

    def _best_features(self, bounds: SizeBounds) -> list[int]:
        direction = bounds.best or bounds.hint
        return sorted(self._space.features_used(direction)) if direction else []

    def _search_briefly(self, bounds: SizeBounds, features: Sequence[int], work: int) -> Iterator[int]:
        selection, columns, cap = self._selection, self._space.columns_of(features), bounds.problem.ceiling
        if self._space.ranges is None:
            steps = RealWeightSolver(selection, columns, bounds, cap, self._run).steps()
            work += next(steps, 0)
        else:
            points = IntegerPoints(selection.dataset, columns, self._space, self._run.step)
            if len(columns) >= GUESSED_WIDTH:
                for card, spent in points.guesses():
                    if card is not None and card.errors < bounds.errors:
                        bounds.offer(points.widened(card))
                    yield spent
            steps = WholeWeightSolver(points, bounds, cap).steps()
        yield BRIEF_WORK // 2
        for spent in steps:
            yield spent
            if (work := work - spent) <= 0:
                return

    def _extend(self, bounds: SizeBounds, stem: Sequence[int], work: int = BRIEF_WORK) -> Iterator[int]:
        """Try the subsets that are `stem` and one more feature."""
        ranked = [
            each for each in self._ranked(stem)[:CANDIDATES] if frozenset([*stem, each]) not in self._tried
        ]
        self._tried.update(frozenset([*stem, each]) for each in ranked)
        numbering, number, searches = Numbering(self._space, stem, ranked, 1), 0, 0
        yield 50_000 + self._columns.size
        while number < numbering.count and not bounds.is_settled:
            upper = bounds.upper
            screened = self._screener.screen(numbering, number, numbering.count, bounds, upper, self._budget)
            number += screened.refuted
            yield screened.work
            if screened.found_open:
                searches += 1
                if searches <= BRIEF_SEARCHES or bounds.upper < upper:
                    yield from self._search_briefly(bounds, numbering.features(number), work)
                number += 1

    def forward(self, path: Sequence[SizeBounds]) -> Iterator[int]:
        """Give each size a classifier, by adding a feature to the best of the size before."""
        first, start = path[0], self._best_features(path[0])
        start = start if len(start) + len(self._space.unmet(start)) < first.size else []
        stem = self._filled(start, first.size - 1) if first.size < len(self._space.features) else None
        for bounds in path:
            if stem is None:
                yield from self._search_briefly(bounds, range(bounds.size), BRIEF_WORK)
            else:
                yield from self._extend(bounds, stem)
                stem = self._best_subset(bounds)

    def swap(self, bounds: SizeBounds) -> Iterator[int]:
        """Until no swap of one feature helps."""
        upper = None
        while upper != bounds.upper and bounds.size < len(self._space.features):
            upper, best = bounds.upper, self._best_subset(bounds)
            for leaving in best:
                yield from self._extend(bounds, [feature for feature in best if feature != leaving])

    def _anneal(self, bounds: SizeBounds, features: Sequence[int], work: int) -> Iterator[int]:
        """Local search on one subset, without a cutoff, so that those near the best become known."""
        selection, run = self._selection, self._run.part()
        columns, run.seed = self._space.columns_of(features), int(self._random.integers(2**62))
        part = Restricted(selection.dataset, self._space, columns, run.step)
        own = part.below(selection.dataset.total_weight + 1)
        yield BRIEF_WORK + 500 * len(selection.dataset.weights)
        if own.closed or (job := Job(own, condition(own.problem.rows, run), run)).conditioned.rows.width < 2:
            return
        for spent in LocalSearch(job).steps():
            yield spent
            if (work := work - spent) <= 0:
                break
        key, errors = frozenset(features), part.forced + own.upper
        self._annealed[key] = min(errors, self._annealed.get(key, errors))
        if own.best is not None and errors < bounds.errors:
            bounds.offer(part.widened(own.best))

    def _good_subset(self, bounds: SizeBounds) -> list[int]:
        """The best subset, or one of those that have come nearest to it."""
        ranked = sorted(self._annealed, key=self._annealed.__getitem__)
        place = int(self._random.geometric(ELITISM)) - 2
        return sorted(ranked[place]) if 0 <= place < len(ranked) else self._best_subset(bounds)

    def random_restarts(self, bounds: SizeBounds) -> Iterator[int]:
        """While the size is open, search good subsets for longer, and swap their features at random."""
        search = self._anneal if self._space.ranges is None else self._search_briefly
        for turn in count(1):
            if bounds.is_settled:
                return
            good, upper = self._random.permutation(self._good_subset(bounds)).tolist(), bounds.upper
            # The ruler sequence 1, 2, 1, 4, ... gives searches of every length a like share of the work.
            length = min(turn & -turn, 32)
            if length < 8:
                kept = good[: max(0, bounds.size - int(self._random.geometric(0.6)))]
                good = self._filled(kept, bounds.size, choices=8)
            yield from search(bounds, good, 4 * BRIEF_WORK * length)
            if turn % 4 == 0:
                kept = good[: self._random.integers(len(good))]
                yield from self._extend(bounds, self._filled(kept, bounds.size - 1, choices=6))
            if bounds.upper < upper:
                yield from self.swap(bounds)
