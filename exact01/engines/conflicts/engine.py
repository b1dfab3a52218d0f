"""The conflicts engine: branch and bound over which rows are wrong. For many features and few errors."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from exact01.base.arrays import Floats
from exact01.engines.branch_and_bound import BranchAndBound, ThresholdSearch
from exact01.engines.conflicts.layout import ConflictTable
from exact01.engines.conflicts.table import make_table
from exact01.engines.conflicts.walker import NAME, ConflictWalker, Subtree
from exact01.engines.heuristics.local_search import LocalSearch
from exact01.engines.job import Job
from exact01.runtime.tasks import Task

# Until the bound searches show more, each row of the gap is taken to multiply the work by e^this.
LEAST_GROWTH = 0.3


class _ConflictWalkers:
    """Makes walkers that blame the rows near a good direction's boundary. Their table is built late."""

    def __init__(self, job: Job, guide: LocalSearch) -> None:
        self._job, self._guide = job, guide

    @cached_property
    def _table(self) -> ConflictTable:
        return make_table(self._job.conditioned, self._job.bounds.problem.weights, self._job.run)

    def __call__(self, point: Floats | None = None) -> ConflictWalker:
        scores = self._job.conditioned.whitened @ (self._guide.point if point is None else point)
        ranks = np.argsort(np.argsort(scores)) / len(scores)
        self._job.run.report()
        return ConflictWalker(self._job, self._table, blame=(np.exp(-5 * ranks) + (scores <= 0)) / 2)


class ConflictsEngine(BranchAndBound[Subtree]):
    """Packs conflicts once for a first bound, and starts its searches from there. It is cheap to build."""

    name = NAME

    def __init__(self, job: Job, guide: LocalSearch) -> None:
        super().__init__(job, guide)
        self._packed, self._walker = False, _ConflictWalkers(job, guide)
        typical = max(1, int(job.bounds.problem.weights.min()))
        self.begin([Subtree()], self._walker, typical)
        self.least_slope = LEAST_GROWTH / float(guide.weights.mean())

    def plan_of(self, search: ThresholdSearch[Subtree]) -> Any:
        """Subtrees mean the same everywhere. A good direction only guides the search."""
        return self.guide.point.tolist()

    def searcher_for(self, plan: Any) -> Callable[[], ConflictWalker]:
        return partial(self._walker, np.array(plan, float).reshape(self.guide.point.shape))

    def unit_from(self, values: Any) -> Subtree:
        unit = Subtree(*(tuple(map(int, rows)) for rows in values))
        if not all(0 <= row < len(self.guide.weights) for row in unit.wrong + unit.right):
            raise ValueError("not a subtree")
        return unit

    def saved(self) -> dict[str, Any]:
        return super().saved() | {"packed": self._packed}

    def restore(self, saved: dict[str, Any]) -> None:
        super().restore(saved)
        self.searcher, self._packed = self._walker, bool(saved["packed"])

    def _pack(self) -> Iterator[int]:
        yield 50 * self.job.conditioned.whitened.size  # paid first, so that a large table waits for its turn
        base = yield from self._walker().pack()
        self.start_bound_searches(base)
        self._packed = True

    def _once_packed(self, steps: Iterator[int]) -> Iterator[int]:
        while not self._packed:
            yield 0
        yield from steps

    def forecast(self) -> float:
        return math.exp(min(200.0, self.log_estimated_work()))

    def tasks(self, thread: int) -> list[Task]:
        tasks = [
            Task(self._once_packed(task.steps), task.share, task.virtual_time)
            for task in super().tasks(thread)
        ]
        return tasks if thread or self._packed else [Task(self._pack(), lambda work: 1.0), *tasks]
