"""Depth-first searches cut into units that any thread may take, and the rising thresholds beside them."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, Protocol, TypeVar

from exact01.base.schedule import SOLO_WORK, WORK_PER_SECOND, Task
from exact01.linear.engine import Job

Unit = TypeVar("Unit")

# Each rising threshold should cost about this many times the last.
LADDER_GROWTH = 2.0
# Below this, the cost of a sweep is all overhead and says nothing about the next.
LEAST_TELLING_WORK = 100_000


class Searcher(Protocol[Unit]):
    """One thread's means of searching units of work, which are small and can be pickled."""

    def search(self, unit: Unit, cap: int, on_pause: Callable[[], None]) -> Iterator[int]:
        """Prove that nothing in `unit` beats both `cap` and the job's best, but for parts given away."""

    def give_away(self) -> list[Unit]:
        """During `on_pause`, remove some of the parts still to be searched, and return them."""


class Sweep(Generic[Unit]):
    """A search of `roots`, which cover all directions, for less than `cap` wrong."""

    def __init__(self, job: Job, name: str, roots: Sequence[Unit], cap: int) -> None:
        self.bounds, self.name, self.cap = job.bounds, name, cap
        self.waiting = list(reversed(roots))
        self.unfinished = len(self.waiting)
        self.work = 0
        self._wanted = False
        self._lock = threading.Lock()

    def _share(self, searcher: Searcher[Unit]) -> None:
        if self._wanted:
            units = searcher.give_away()
            with self._lock:
                self.waiting += units
                self.unfinished += len(units)
                self._wanted = not self.waiting

    def steps(self, searcher: Searcher[Unit]) -> Iterator[int]:
        while self.unfinished:
            with self._lock:
                unit = self.waiting.pop() if self.waiting else None
                self._wanted = unit is None
            if unit is None:
                yield 0
                continue
            for work in searcher.search(unit, self.cap, lambda: self._share(searcher)):
                self.work += work
                yield work + 1
            with self._lock:
                self.unfinished -= 1
                # The cutoff only falls, so every unit has been searched to at least its present value.
                if not self.unfinished:
                    self.bounds.prove(min(self.cap, self.bounds.upper), self.name)


class Sweeps(Generic[Unit]):
    """An engine: one sweep for the optimum, and beside it a ladder of cheaper ones that raise the bound.

    Depth first gives no bound until it ends, hence the ladder. Its first threshold is `base + rise`.
    """

    def __init__(
        self,
        job: Job,
        name: str,
        roots: Sequence[Unit],
        searcher: Callable[[], Searcher[Unit]],
        rise: int,
        base: int = 0,
    ) -> None:
        self.job, self.name, self._roots, self._searcher = job, name, roots, searcher
        self.main = Sweep(job, name, roots, job.bounds.problem.ceiling)
        self._rise = rise
        self._rung = Sweep(job, name, roots, base + rise)
        self._climbed = [(base, 0)]  # each threshold proved, and what that took
        self._lock = threading.Lock()

    def _next_rung(self, done: Sweep[Unit]) -> Sweep[Unit]:
        with self._lock:
            if self._rung is done:
                last_work = self._climbed[-1][1]
                growth = math.log(max(done.work / max(last_work, 1), 1.01))
                factor = min(2.0, max(0.5, math.log(LADDER_GROWTH) / growth)) if last_work else 1
                gap = self.job.bounds.upper - done.cap
                self._rise = max(1, min(round(self._rise * factor), gap // 3))
                self._climbed.append((done.cap, done.work))
                self._rung = Sweep(self.job, self.name, self._roots, done.cap + self._rise)
            return self._rung

    def _climb(self) -> Iterator[int]:
        searcher, rung = self._searcher(), self._rung
        while rung.cap < self.job.bounds.upper:
            yield from rung.steps(searcher)
            rung = self._next_rung(rung)

    def _ladder_share(self, work: int) -> float:
        # The nearer a time limit comes without a proof, the likelier the bound is all that the user gets.
        return 0.1 if work < self.job.limits.seconds * WORK_PER_SECOND / 5 else 1.0

    def tasks(self, thread: int) -> list[Task]:
        head_start = min(5 * SOLO_WORK, self.job.limits.seconds * WORK_PER_SECOND / 5)
        return [
            Task(self.main.steps(self._searcher()), lambda work: 1.0),
            Task(self._climb(), self._ladder_share, served=head_start),
        ]
