"""The boxes engine: one sweep for the optimum, and beside it cheaper sweeps that raise the lower bound."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator

import numpy as np

from exact01.base.arrays import Floats
from exact01.base.schedule import SOLO_WORK, WORK_PER_SECOND, Task
from exact01.linear.boxes.frame import Frame
from exact01.linear.boxes.lemmas import Lemmas
from exact01.linear.boxes.search import Goal, search_box
from exact01.linear.boxes.shape import turn_towards
from exact01.linear.boxes.walker import Box, Walker
from exact01.linear.engine import Job

NAME = "boxes"
# Each rising threshold should cost about this many times the last.
LADDER_GROWTH = 2.0


class Sweep:
    """A search of all directions for less than `cap` wrong, as boxes that any thread may take."""

    def __init__(self, job: Job, cap: int) -> None:
        self.job, self.goal = job, Goal(job.bounds, cap)
        self.waiting = Box.faces(job.conditioned.rows.width)[::-1]
        self.unfinished = len(self.waiting)
        self.work = 0
        self._wanted = False
        self._lock = threading.Lock()

    def _share(self, walker: Walker) -> None:
        if self._wanted:
            boxes = walker.give_away()
            with self._lock:
                self.waiting += boxes
                self.unfinished += len(boxes)
                self._wanted = not self.waiting

    def steps(self, walker: Walker) -> Iterator[int]:
        while self.unfinished:
            with self._lock:
                box = self.waiting.pop() if self.waiting else None
                self._wanted = box is None
            if box is None:
                yield 0
                continue
            for work in search_box(walker, box, self.goal, self.job.limits, self._share):
                self.work += work
                yield work + 1
            with self._lock:
                self.unfinished -= 1
                # The cutoff only falls, so every box has been searched to at least its present value.
                if not self.unfinished:
                    self.job.bounds.prove(self.goal.cutoff, NAME)


class Boxes:
    def __init__(self, job: Job, point: Floats) -> None:
        """`point` is a good direction for the job's whitened rows."""
        self.job = job
        problem = job.bounds.problem
        turn = turn_towards(job.conditioned.white, problem.weights.astype(float), point)
        self.frame = Frame.of(job.conditioned, turn)
        self.lemmas = Lemmas(problem)
        self.main = Sweep(job, problem.ceiling)
        self._rise = max(1, job.bounds.upper // 8)
        self._rung = Sweep(job, self._rise)
        self._last_work = 0
        self._lock = threading.Lock()

    def _walker(self) -> Walker:
        return Walker(self.frame, np.arange(len(self.frame.quantised)), self.lemmas)

    def _next_rung(self, done: Sweep) -> Sweep:
        with self._lock:
            if self._rung is done:
                growth = math.log(max(done.work / max(self._last_work, 1), 1.01))
                factor = min(2.0, max(0.5, math.log(LADDER_GROWTH) / growth)) if self._last_work else 1
                bounds = self.job.bounds
                self._rise = max(1, min(round(self._rise * factor), (bounds.upper - bounds.lower) // 3))
                self._rung, self._last_work = Sweep(self.job, bounds.lower + self._rise), done.work
            return self._rung

    def _climb(self) -> Iterator[int]:
        """Depth first gives no bound until it ends, so prove rising thresholds too."""
        walker, rung = self._walker(), self._rung
        while rung.goal.cap < self.job.bounds.upper:
            yield from rung.steps(walker)
            rung = self._next_rung(rung)

    def _ladder_share(self, work: int) -> float:
        # The nearer a time limit comes without a proof, the likelier the bound is all that the user gets.
        return 0.1 if work < self.job.limits.seconds * WORK_PER_SECOND / 5 else 1.0

    def tasks(self, thread: int) -> list[Task]:
        head_start = min(5 * SOLO_WORK, self.job.limits.seconds * WORK_PER_SECOND / 5)
        return [
            Task(self.main.steps(self._walker()), lambda work: 1.0),
            Task(self._climb(), self._ladder_share, served=head_start),
        ]
