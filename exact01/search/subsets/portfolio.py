"""Which searches run for the subsets of each size, and their shares of the work."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from exact01.base.run import Run
from exact01.engines.portfolio import Member, Portfolio
from exact01.runtime.tasks import Task
from exact01.search.subsets import policy
from exact01.search.subsets.engine import SizeJob, SubsetEngine
from exact01.search.subsets.relaxation import Relaxation
from exact01.search.subsets.solvers import WholeWeightSolver
from exact01.search.subsets.swaps import SwapSearch
from exact01.search.whole_weights.points import IntegerPoints


def _urgency(done: float) -> float:
    """A share that grows with the work that is left, as a multiple of the work so far."""
    return ((1 - done) / done / policy.WORK_LEFT_FOR_EQUAL_SHARES) ** 2


class PathPortfolio(Portfolio):
    """The largest size is searched beside the smaller ones, which take their turns in rising order."""

    def __init__(self, engines: list[SubsetEngine], run: Run) -> None:
        super().__init__([Member(engine) for engine in engines])
        *self._smaller, self._largest = self._engines = engines
        self._urgency, self._is_pass_faster = 0.0, True
        self._relaxation = Relaxation(self._largest)
        self._relaxation_urgency = policy.FIRST_RELAXATION_SHARE
        self._swaps = SwapSearch(self._largest.selection, self._largest.job.bounds.size, run)

    @property
    def job(self) -> SizeJob:
        return self._largest.job

    def reclaim(self) -> None:
        for engine in self._engines:
            engine.reclaim()
        self._relaxation.reclaim()

    def share_done(self) -> float:
        return self._largest.share_done()

    def _seed(self) -> Iterator[int]:
        if not self._largest.is_seeded:
            yield from self._swaps.forward([engine.job.bounds for engine in self._engines])
        first, later = self._smaller[: policy.SIZES_SEEDED_FIRST], self._smaller[policy.SIZES_SEEDED_FIRST :]
        for engine in (*first, self._largest, *later):
            if not engine.is_seeded:
                yield from self._swaps.swap(engine.job.bounds)
                engine.seeded()

    def _smaller_steps(self) -> Iterator[int]:
        for engine in self._smaller:
            yield from engine.main_steps()

    def _helping_steps(self) -> Iterator[int]:
        while True:
            solver = next(filter(None, (each.solver_to_help() for each in self._engines[::-1])), None)
            if solver:
                yield from solver.helping_steps()
            yield 0

    def _restart_steps(self) -> Iterator[int]:
        while not self._largest.is_seeded:
            yield 0
        yield from self._swaps.random_restarts(self._largest.job.bounds)

    def _review(self) -> None:
        """If the proof is far off, the bound and the best rule may be all that the user gets."""
        largest = self._largest
        work = largest.main.work
        if work < self._judged_at + policy.REVIEW_INTERVAL:
            return
        self._judged_at = work
        done = max(largest.share_done(), policy.MIN_SHARE_DONE)
        self._urgency = _urgency(done)
        pass_done, pass_work = largest.bound_pass_progress()
        self._relaxation_urgency = _urgency(max(done, pass_done))
        is_on_trial = pass_work < policy.REVIEW_INTERVAL
        self._is_pass_faster = (
            is_on_trial or pass_done * work >= policy.MIN_BOUND_PASS_SPEED * done * pass_work
        )
        self.out_of_reach = work > policy.MIN_WORK_FOR_OUT_OF_REACH and work > done * policy.OUT_OF_REACH_WORK

    def _urgent_share(self, least: float, most: float) -> Callable[[int], float]:
        def share(work: int) -> float:
            self._review()
            return min(most, max(least, self._urgency))

        return share

    def _bound_share(self, work: int) -> float:
        """The first bound is worth more than the later ones, as a search may be interrupted at any time."""
        bounds = self.job.bounds
        has_bound = self._has_passed() or bounds.lower >= policy.USEFUL_BOUND * bounds.upper
        least = policy.MIN_BOUND_SHARE if has_bound else policy.FIRST_BOUND_SHARE
        share = self._urgent_share(least, policy.MAX_BOUND_SHARE)(work)
        return share if self._is_pass_faster else policy.MIN_BOUND_SHARE

    def _has_passed(self) -> bool:
        return len(self._largest.proved_bounds) > 1

    def _relaxation_share(self, work: int) -> float:
        """Large while neither the proof nor a pass for a bound is near, and no pass has proved more."""
        self._review()
        if not self._relaxation.is_matched:
            return policy.FIRST_RELAXATION_SHARE
        if self._has_passed() and self._relaxation.lower < self._largest.own_bound:
            return policy.MIN_RELAXATION_SHARE
        return min(policy.MAX_RELAXATION_SHARE, max(policy.MIN_RELAXATION_SHARE, self._relaxation_urgency))

    def _joint_steps(self) -> Iterator[int]:
        """Boxes of whole weights on all the columns at once, which leave no record of the subsets.

        Where real weights would do far better than whole ones, this beats the screen many times over.
        """
        selection = self._largest.selection
        space, columns = selection.space, range(len(selection.space.signs))
        if space.ranges is None or space.required or space.has_groups or self._largest.job.proof_log:
            return
        if len(columns) > policy.MAX_JOINT_COLUMNS or self._engines[0].numbering.count == 1:
            return
        if (selection.table.levels <= 2).all():
            return
        points = IntegerPoints(selection.dataset, columns, space, self.job.run.step)
        for bounds in (engine.job.bounds for engine in self._engines):
            joint = WholeWeightSolver(points, bounds, bounds.problem.ceiling)
            for work in joint.steps():
                bounds.prove(joint.lower, "integers")
                yield work
                if bounds.is_settled:
                    break

    def tasks(self, thread: int) -> list[Task]:
        tasks = [
            Task(self._largest.main_steps(), lambda work: 1.0),
            Task(self._smaller_steps(), lambda work: policy.SMALLER_SIZES_SHARE),
            Task(self._largest.bound_steps(), self._bound_share, virtual_time=policy.BOUND_PASS_DELAY),
            Task(self._helping_steps(), lambda work: 1.0),
            Task(
                self._relaxation.steps(thread), self._relaxation_share, virtual_time=policy.RELAXATION_DELAY
            ),
        ]
        if thread:
            return tasks
        restart_share = self._urgent_share(policy.MIN_RESTART_SHARE, policy.MAX_RESTART_SHARE)
        return [
            *tasks,
            Task(self._joint_steps(), lambda work: policy.JOINT_SHARE),
            Task(self._seed(), lambda work: policy.SEEDING_SHARE),
            Task(self._restart_steps(), restart_share, virtual_time=policy.RESTART_DELAY),
        ]
