"""Depth-first searches cut into units that any thread may take, and the rising thresholds beside them."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, Protocol, TypeVar

from exact01.base.schedule import SOLO_WORK, WORK_PER_SECOND, Task
from exact01.linear.engine import Job
from exact01.linear.recording.facts import Tree

Unit = TypeVar("Unit")

# Each rising threshold should cost about this many times the last.
LADDER_GROWTH = 2.0
# Below this, the cost of a sweep is all overhead and says nothing about the next.
LEAST_TELLING_WORK = 100_000


class Searcher(Protocol[Unit]):
    """One thread's means of searching units of work, which are small and can be pickled."""

    def new_record(self) -> Tree | None:
        """Where all the searchers of one sweep put its proof, if the job asks for one."""

    def search(self, unit: Unit, cap: int, on_pause: Callable[[], None], record: Any) -> Iterator[int]:
        """Prove that nothing in `unit` beats both `cap` and the job's best, but for parts given away."""

    def give_away(self) -> list[Unit]:
        """During `on_pause`, remove some of the parts still to be searched, and return them."""


class Sweep(Generic[Unit]):
    """A search of `roots`, which cover all directions, for less than `cap` wrong."""

    def __init__(
        self, job: Job, name: str, roots: Sequence[Unit], cap: int, searcher: Callable[[], Searcher[Unit]]
    ) -> None:
        self.bounds, self.name, self.cap, self.searcher = job.bounds, name, cap, searcher
        self.abandoned = False
        self.waiting = list(reversed(roots))
        self.unfinished = len(self.waiting)
        self.work = 0
        self._record: Tree | None = None
        self._wanted = False
        self._lock = threading.Lock()

    def _share(self, searcher: Searcher[Unit]) -> None:
        if self._wanted:
            units = searcher.give_away()
            with self._lock:
                self.waiting += units
                self.unfinished += len(units)
                self._wanted = not self.waiting

    def steps(self) -> Iterator[int]:
        """One thread's part. It ends when the whole sweep is finished or abandoned."""
        searcher = self.searcher()
        with self._lock:
            self._record = self._record or searcher.new_record()
        while self.unfinished and not self.abandoned:
            with self._lock:
                unit = self.waiting.pop() if self.waiting else None
                self._wanted = unit is None
            if unit is None:
                yield 0
                continue
            for work in searcher.search(unit, self.cap, lambda: self._share(searcher), self._record):
                self.work += work
                yield work + 1
                if self.abandoned:
                    return
            with self._lock:
                self.unfinished -= 1
                # The cutoff only falls, so every unit has been searched to at least its present value.
                if not self.unfinished:
                    self.bounds.prove(min(self.cap, self.bounds.upper), self.name, self._record)


class Sweeps(Generic[Unit]):
    """An engine: one sweep for the optimum, and beside it a ladder of cheaper ones that raise the bound.

    Depth first gives no bound until it ends, hence the ladder. Its first threshold is `rise`.
    """

    def __init__(
        self,
        job: Job,
        name: str,
        roots: Sequence[Unit],
        searcher: Callable[[], Searcher[Unit]],
        rise: int,
    ) -> None:
        self.job, self.name, self.roots, self.searcher = job, name, roots, searcher
        self.main = self.sweep(searcher, job.bounds.problem.ceiling)
        self._rise = rise
        self.least_slope = 0.0  # a floor under the growth that `outlook` assumes
        self._lock = threading.Lock()
        self.start_ladder(0)

    def start_ladder(self, base: int) -> None:
        """Before any climbing, set the bound from which to climb."""
        self._rung = self.sweep(self.searcher, base + self._rise)
        self.climbed = [(base, 0)]  # each threshold proved, and what that took

    def sweep(self, searcher: Callable[[], Searcher[Unit]], cap: int) -> Sweep[Unit]:
        return Sweep(self.job, self.name, self.roots, cap, searcher)

    def restart(self, searcher: Callable[[], Searcher[Unit]], saving: float) -> None:
        """Begin again with searchers that take `saving` times the work. Units do not carry over."""
        with self._lock:
            abandoned = self.main, self._rung
            self.searcher = searcher
            self.main, self._rung = (self.sweep(searcher, sweep.cap) for sweep in abandoned)
            self.climbed = [(cap, int(work * saving)) for cap, work in self.climbed]
            for sweep in abandoned:
                sweep.abandoned = True

    def forecast(self) -> float:
        """The work of the main sweep if the ladder's cost keeps its present growth. It tends to be low."""
        cap, work = self.climbed[-1]
        if len(self.climbed) < 4 or work < LEAST_TELLING_WORK:
            return 0.0
        earlier_cap, earlier_work = self.climbed[-3]
        growth = math.log(work / max(earlier_work, 1)) / (cap - earlier_cap)
        return work * math.exp(min(200.0, max(0.0, growth) * (self.job.bounds.upper - cap)))

    def outlook(self) -> float:
        """The logarithm of a warier forecast, to compare engines by: a sweep that stalls raises it."""
        rungs = [*self.climbed[-3:], (self._rung.cap, self._rung.work)]
        points = [(cap, math.log(max(work, 10 * LEAST_TELLING_WORK))) for cap, work in rungs]
        slope, (cap, level) = self.least_slope, points[-2]
        for (earlier, low), (later, high) in ((points[0], points[-2]), points[-2:]):
            if later > earlier:
                slope = max(slope, (high - low) / (later - earlier))
        return max(level + slope * (self.job.bounds.upper - cap), math.log(2 * self.main.work + 1))

    def _next_rung(self, done: Sweep[Unit]) -> Sweep[Unit]:
        with self._lock:
            if self._rung is done:
                last_work = self.climbed[-1][1]
                growth = math.log(max(done.work / max(last_work, 1), 1.01))
                factor = min(2.0, max(0.5, math.log(LADDER_GROWTH) / growth)) if last_work else 1
                gap = self.job.bounds.upper - done.cap
                self._rise = max(1, min(round(self._rise * factor), gap // 3))
                self.climbed.append((done.cap, done.work))
                self._rung = self.sweep(self.searcher, done.cap + self._rise)
            return self._rung

    def _finish(self) -> Iterator[int]:
        while self.main.unfinished:
            yield from self.main.steps()

    def _climb(self) -> Iterator[int]:
        rung = self._rung
        while rung.cap < self.job.bounds.upper:
            yield from rung.steps()
            rung = self._next_rung(rung)

    def _ladder_share(self, work: int) -> float:
        """Little, unless the proof is far off: then the bound may be all that the user gets."""
        allowed = self.job.limits.seconds * WORK_PER_SECOND
        if self.forecast() > 10 * allowed:
            return 4.0
        if self.forecast() > 50 * work or work > allowed / 2:
            return 1.0
        return 0.4 if self.forecast() > allowed / 4 else 0.1

    def tasks(self, thread: int) -> list[Task]:
        head_start = min(5 * SOLO_WORK, self.job.limits.seconds * WORK_PER_SECOND / 5)
        return [
            Task(self._finish(), lambda work: 1.0),
            Task(self._climb(), self._ladder_share, served=head_start),
        ]
