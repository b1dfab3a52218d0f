"""The pairs engine: for tables that mix a few continuous columns with indicators and counts."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from exact01.base.compiling import off_the_clock
from exact01.engines.branch_and_bound import BranchAndBound, ThresholdSearch
from exact01.engines.heuristics.local_search import LocalSearch
from exact01.engines.job import Job
from exact01.engines.pairs.frame import SlopeFrame
from exact01.engines.pairs.shape import ColumnProfile, Shape
from exact01.engines.pairs.units import Region, faces, region_from
from exact01.runtime.tasks import WORK_PER_SECOND, Steps, Task

if TYPE_CHECKING:
    from exact01.engines.pairs.walker import PairWalker

FIRST_REVIEW = WORK_PER_SECOND // 5  # the work after which the first sample is due
FIRST_ALLOWANCE = WORK_PER_SECOND // 2  # what that sample may take
STALLED_SHARE = 0.25  # of its allowance, after which a stalled sample is given up
STALLED_FACTOR = 8  # by which the work left in a stalled frame is taken to exceed its sample
LEAST_SAMPLE_SIZE = 1.0  # smaller samples come out several times too low
FRAME_WORK = 200  # for each cell of the table
# Trying frames may take this share of the work that the search is expected to take.
REVIEW_SHARE = 0.15
UNREVIEWED_WORK = 3 * WORK_PER_SECOND // 2  # in a shorter search no other frame pays for its samples
HALVING_LOSSES = 3  # that share has halved once this many frames in a row have lost
# Samples are noisy, so a frame must promise to divide what is left by this much.
LEAST_GAIN = 1.5


class _Walkers:
    """Makes walkers in one frame. It is built late, as many searches end before this engine joins."""

    def __init__(self, job: Job, build: Callable[[], SlopeFrame]) -> None:
        self._job, self._build, self._lock = job, build, threading.Lock()
        self.built: SlopeFrame | None = None

    @property
    def frame(self) -> SlopeFrame:
        with self._lock:  # two builds could differ, and units mean nothing outside their frame
            self.built = self.built or self._build()
        return self.built

    def __call__(self, sample_size: float = 0.0) -> PairWalker:
        with off_the_clock():
            from exact01.engines.pairs.walker import PairWalker
        return PairWalker(self._job, self.frame, sample_size)


class _Sample(NamedTuple):
    work: float  # of the whole search. Of a sample that was cut short, it is only a lower bound.
    cost: int
    is_complete: bool
    is_stalled: bool = False  # it was cut short far down one path, having found little but that


class PairsEngine(BranchAndBound[Region]):
    """Tries other frames on samples of the search, and begins again in one that is far better."""

    name = "pairs"

    def __init__(self, job: Job, guide: LocalSearch) -> None:
        super().__init__(job, guide)
        self._sampled_work = 0.0
        self._has_whole_sample = False
        self._review_work = 0
        self._sample_size = LEAST_SAMPLE_SIZE
        # The walkers must not refer to the engine: a cycle would keep its memory after the search.
        self._profile = profile = cache(lambda: ColumnProfile(job))
        walkers = _Walkers(job, lambda: profile().frame(profile().usual_shapes()[0]))
        roots = [Region(face) for face in range(2 * job.conditioned.rows.width - 2)]
        self.begin(roots, walkers, max(1, job.bounds.upper // 4))

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self.job.run.seed, 2])

    def plan_of(self, search: ThresholdSearch[Region]) -> Any:
        return cast(_Walkers, search.searcher).frame.plan()

    def searcher_for(self, plan: Any) -> _Walkers:
        walkers = _Walkers(self.job, lambda: frame)
        walkers.built = frame = SlopeFrame.from_plan(self._profile().rows, plan, self.job.run)
        return walkers

    def unit_from(self, values: Any) -> Region:
        return region_from(values, self.job.conditioned.rows.width - 1)

    def saved(self) -> dict[str, Any]:
        has_begun = cast(_Walkers, self.searcher).built is not None
        return super().saved() | {"surveyed": self._sampled_work} if has_begun else {}

    def restore(self, saved: dict[str, Any]) -> None:
        if saved:
            super().restore(saved)
            self._sampled_work = float(saved["surveyed"])

    @property
    def sampled_work(self) -> float:
        return self._sampled_work

    @property
    def has_whole_sample(self) -> bool:
        return self._has_whole_sample

    def _sample(self, walkers: _Walkers, allowed: float, enough: float = math.inf) -> Steps[_Sample]:
        """It is cut short once it has found more work than `enough`, or cost more than `allowed`.

        It may cost more while it finds far more, since then the search is large and not stalled.
        """
        walker, cost = walkers(self._sample_size), 0
        walker.state["random"] = self._random.integers(2**31)
        for face in faces(walkers.frame):
            for work in walker.search(face, self.job.bounds.problem.ceiling, lambda: None):
                cost, self._review_work = cost + work, self._review_work + work
                yield work
                found = float(walker.state["sampled_work"])
                is_stalled = found < 2 * cost and walker.is_deep
                most = STALLED_SHARE * allowed if is_stalled else np.clip(found / 8, allowed, 4 * allowed)
                if found > enough or cost > most:
                    return _Sample(max(cost, found), cost, False, is_stalled)
        return _Sample(max(cost, float(walker.state["sampled_work"])), cost, True)

    def _survey(self) -> Steps[_Sample]:
        """Sample the present frame. As the reviews go on, their samples grow."""
        allowed = max(FIRST_ALLOWANCE, self._review_work / 2)
        sample = yield from self._sample(cast(_Walkers, self.searcher), allowed)
        if sample.cost < self._review_work / 16:
            self._sample_size *= 2
        self._sampled_work = sample.work if sample.is_complete else max(self._sampled_work, 4 * sample.work)
        self._has_whole_sample, self.is_stalled = sample.is_complete, sample.is_stalled
        return sample

    def _try(self, shape: Shape, allowed: float) -> Steps[bool]:
        """Go over to a frame that wins twice, as the best of many samples is mostly a lucky one."""
        walkers = _Walkers(self.job, partial(self._profile().frame, shape))
        works: list[float] = []
        yield FRAME_WORK * walkers.frame.points.exact.size
        while len(works) < 2:
            # A search that has far outlasted its sample is stalled in a place that the sample missed.
            left = max(self._sampled_work - self.main.work, self._sampled_work / 3, self.main.work / 2)
            left *= STALLED_FACTOR if self.is_stalled else 1
            sample = yield from self._sample(walkers, allowed, left / LEAST_GAIN)
            if not sample.is_complete or sample.work > left / LEAST_GAIN:
                return False
            works.append(sample.work)
        self.restart(walkers, min(1.0, works[1] / self._sampled_work))
        self._sampled_work = sum(works) / 2
        self._has_whole_sample, self.is_stalled = True, False
        return True

    def _review(self) -> Iterator[int]:
        while self.main.work < FIRST_REVIEW:
            yield 0
        shape, *rivals = self._profile().usual_shapes()
        tried: set[Shape] = set()
        upper = self.job.bounds.upper  # at the last survey
        due = 0  # the work of the reviews at which to survey again
        allowed = 0.0  # for one sample
        losses = 0
        while True:
            is_better = self.job.bounds.upper < upper and self._review_work > 0.6 * due
            share = REVIEW_SHARE / (1 + losses / HALVING_LOSSES)
            expected = max(self._sampled_work, 2 * self.main.work)
            is_urgent = not due or (self.is_stalled and rivals)
            if not is_urgent and self._review_work > share * (expected - UNREVIEWED_WORK):
                yield 0
            elif self._review_work >= due or is_better:
                upper, sample = self.job.bounds.upper, (yield from self._survey())
                allowed = max(FIRST_ALLOWANCE, sample.cost * (3 if sample.is_complete else 1))
                due, tried = 2 * self._review_work + 3 * sample.cost, {shape}
            elif (
                rival := rivals.pop(0) if rivals else self._profile().neighbour(shape, self._random)
            ) in tried:
                self._review_work += due // 50  # so that it waits for more work once all are tried
            else:
                tried.add(rival)
                shape, losses = (rival, 0) if (yield from self._try(rival, allowed)) else (shape, losses + 1)

    def _review_share(self, work: int) -> float:
        """Large while the search looks long beside its reviews, until those have had a fair chance."""
        urgency = np.clip(self._sampled_work / (4 * self._review_work + WORK_PER_SECOND), 2, 8)
        return 0.25 + float(urgency) / (1 + self._review_work / (3 * WORK_PER_SECOND)) ** 2

    def tasks(self, thread: int) -> list[Task]:
        return super().tasks(thread) + ([] if thread else [Task(self._review(), self._review_share)])
