"""The boxes engine: branch and bound over boxes of directions. For few features and any number of rows."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from exact01.base.schedule import Steps, Task
from exact01.linear.boxes.frame import Frame
from exact01.linear.boxes.lemmas import Lemmas
from exact01.linear.boxes.search import Goal, search_box
from exact01.linear.boxes.shape import QUICK, THOROUGH, Recipe, turn_towards
from exact01.linear.boxes.walker import Box, Walker
from exact01.linear.engine import Job
from exact01.linear.lines import LineSearch
from exact01.linear.recording.facts import Record
from exact01.linear.sweep import Searcher, Sweeps

NAME = "boxes"
# Frames are compared once a threshold costs this much, and again each time that has grown this many times.
FIRST_TRIAL_WORK, TRIAL_GROWTH = 1_500_000, 12


class _Searcher:
    def __init__(self, job: Job, frame: Frame, lemmas: Lemmas) -> None:
        self.job = job
        self.walker = Walker(frame, np.arange(len(frame.quantised)), lemmas)

    def new_record(self) -> Record | None:
        return self.walker.new_record()

    def search(
        self, unit: Box, cap: int, on_pause: Callable[[], None], record: Record | None
    ) -> Iterator[int]:
        goal = Goal(self.job.bounds, cap, record)
        return search_box(self.walker, unit, goal, self.job.limits, lambda walker: on_pause())

    def give_away(self) -> list[Box]:
        return self.walker.give_away()

    def remaining(self) -> list[Box]:
        return self.walker.remaining()


class Boxes(Sweeps[Box]):
    """Starts in a quickly made frame, and as the search grows long, tries better ones on a low threshold."""

    def __init__(self, job: Job, lines: LineSearch) -> None:
        self.job, self._lines, self._lemmas = job, lines, Lemmas(job.bounds.problem, spool=job.spool)
        faces = Box.faces(job.conditioned.rows.width)
        super().__init__(job, NAME, faces, self._searcher_for(QUICK), max(1, job.bounds.upper // 8))

    def _searcher_for(self, recipe: Recipe) -> Callable[[], _Searcher]:
        job = self.job
        turn = turn_towards(job.conditioned.white, self._lines.weights, self._lines.point, recipe)
        return partial(_Searcher, job, Frame.of(job.conditioned, turn), self._lemmas)

    def _trial(self, searcher: Callable[[], Searcher[Box]], cap: int, allowed: float) -> Steps[float]:
        """The work of a sweep, or infinity if it is more than allowed."""
        sweep = self.sweep(searcher, cap)
        for work in sweep.steps():
            yield work
            if sweep.work > allowed:
                return math.inf
        return sweep.work + 1

    def _reframe(self) -> Iterator[int]:
        rows = len(self.job.conditioned.rows)
        telling = FIRST_TRIAL_WORK + 20 * rows
        while True:
            cap, work = self.climbed[-1]
            # A restart throws away the main sweep, so it can pay only while most of that is ahead.
            if work < telling or self.forecast() < 2 * self.main.work:
                yield 0
                continue
            telling = TRIAL_GROWTH * work
            present = least = yield from self._trial(self.searcher, cap, 2 * work)
            best = None
            for recipe in THOROUGH:
                candidate = self._searcher_for(recipe)
                yield 40 * rows + (recipe.rounding_steps + recipe.sparsing_steps) * 30 * min(rows + 500, 4096)
                cost = yield from self._trial(candidate, cap, min(least, 2 * work))
                if cost < least:
                    best, least = candidate, cost
            saving = least / min(present, 2 * work)
            if best and (0.95 - saving) * self.forecast() > self.main.work:
                self.restart(best, saving)

    def tasks(self, thread: int) -> list[Task]:
        return super().tasks(thread) + ([] if thread else [Task(self._reframe(), lambda work: 4.0)])
