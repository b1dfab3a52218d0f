"""The search of all subsets of one size. As an engine, it has threads, bounds, checkpoints and clusters."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

from exact01.base.dataset import Dataset
from exact01.base.run import Run
from exact01.engines.branch_and_bound import BranchAndBound, Searcher, ThresholdSearch
from exact01.engines.job import Job
from exact01.engines.options import EngineOptions
from exact01.models.space import WeightSpace
from exact01.problem.facts import Record
from exact01.runtime.recording.proof_log import ProofLog
from exact01.runtime.tasks import SOLO_WORK, WORK_PER_SECOND, in_longer_steps
from exact01.search.subsets import policy
from exact01.search.subsets.certificate import log_argument, log_cones
from exact01.search.subsets.numbering import Numbering
from exact01.search.subsets.path import SizeBounds, new_path
from exact01.search.subsets.screener import ScreenBudget, Screener
from exact01.search.subsets.selection import Selection
from exact01.search.subsets.solvers import RealWeightSolver, Saved, SubsetSolver, WholeWeightSolver
from exact01.search.whole_weights.points import IntegerPoints

RANGE_PARTS = 4  # into which an unfinished range is cut, so that a cluster can share it out
# Taking up a saved solver loses what its engines had learned, so it works this long between pauses.
MIN_TIME_SLICE = WORK_PER_SECOND // 5
MAX_TIME_SLICE = 10 * WORK_PER_SECOND


class SubsetRange(NamedTuple):
    """The subsets numbered from `start` to before `stop`. With `saved`, a part of the search of one."""

    start: int
    stop: int
    saved: Saved | None = None


@dataclass(frozen=True, eq=False)
class SizeJob(Job):
    """Each subset that needs a conditioned basis makes its own."""

    bounds: SizeBounds
    conditioned: Any = field(default=None, init=False)
    numbering: Numbering = field(kw_only=True)

    @property
    def roots(self) -> list[SubsetRange]:
        return [SubsetRange(0, self.numbering.count)]

    def basis_digest(self) -> str:
        """Its units refer to the order of the features instead."""
        return hashlib.sha256(repr([self.numbering.fixed, self.numbering.free]).encode()).hexdigest()


@dataclass(eq=False)
class Survivors:
    """What the searchers of one size share about the subsets that the first screen has left open."""

    count: int = 0
    running_solvers: dict[RealWeightSolver, int] = field(default_factory=dict)  # each with its thread


class SubsetSearcher:
    def __init__(self, job: SizeJob, selection: Selection, survivors: Survivors) -> None:
        self._job, self._selection, self._survivors = job, selection, survivors
        self._start = self._stop = 0
        self._solver: SubsetSolver | None = None  # of the subset before `_start`
        self._taken_up: SubsetRange | None = None  # until it has a solver
        self._points: IntegerPoints | None = None
        space = self._selection.space
        # The second screen leaves no proof, and knows no constraint on a weight.
        is_constrained = space.ranges is not None or space.cone or any(space.signs)
        self._may_screen_twice = not is_constrained and not self._job.proof_log
        self._budget = ScreenBudget(len(self._selection.table.nets))

    @property
    def _screens_twice(self) -> bool:
        return self._may_screen_twice and self._survivors.count >= policy.SURVIVORS_BEFORE_SECOND_SCREEN

    @cached_property
    def _screener(self) -> Screener:
        size, recording = self._job.bounds.size, self._job.proof_log is not None
        return Screener(self._selection, size, whole_size=True, recording=recording)

    def new_record(self) -> Record:
        return Record(self._job.roots)

    def search(
        self, unit: SubsetRange, cap: int, on_pause: Callable[[], None], record: Record | None
    ) -> Iterator[int]:
        self._start, self._stop, self._solver = unit.start, unit.stop, None
        if unit.saved is not None:
            self._taken_up = unit
            yield from self._settle(cap, on_pause, record, unit.saved)
        while self._start < self._stop:
            start, bounds, budget = self._start, self._job.bounds, self._budget.work(self._screens_twice)
            screened = self._screener.screen(self._job.numbering, start, self._stop, bounds, cap, budget)
            if record and self._job.proof_log and screened.refuted:
                log_cones(self._job.proof_log, record, start, screened.refuted, self._screener.take_proof())
            self._start += screened.refuted
            self._budget.note_refuted(screened.refuted)
            if screened.refuted:
                on_pause()
            yield screened.work
            if screened.found_open:
                spent = 0
                for work in in_longer_steps(self._settle_survivor(cap, on_pause, record), SOLO_WORK):
                    spent += work
                    yield work
                self._budget.note_solved(spent)
                on_pause()

    def _settle_survivor(
        self, cap: int, on_pause: Callable[[], None], record: Record | None
    ) -> Iterator[int]:
        """By the second screen if that can refute it, and else by a solver."""
        columns = self._selection.space.columns_of(self._job.numbering.features(self._start))
        self._survivors.count += 1
        if self._screens_twice:
            screen, survivor = self._selection.second_screen, self._screener.survivor(columns)
            if (yield from screen.refute(survivor, lambda: min(cap, self._job.bounds.upper))):
                self._start += 1
                return
        yield from self._settle(cap, on_pause, record, None)

    def _settle(
        self, cap: int, on_pause: Callable[[], None], record: Record | None, saved: Saved | None
    ) -> Iterator[int]:
        number, job, selection = self._start, self._job, self._selection
        columns = selection.space.columns_of(self._job.numbering.features(number))
        if selection.space.ranges is None:
            solver = RealWeightSolver(selection, columns, job.bounds, cap, job.run, job.proof_log, saved)
            self._start, self._solver, self._taken_up = number + 1, solver, None
            yield from self._real_steps(solver, on_pause, (saved or {}).get("work", 0))
            if record and job.proof_log:
                fact = solver.store_proof(job.proof_log)
                log_argument(job.proof_log, record, number, columns, solver.cutoff, fact)
        else:
            if self._points is None or self._points.columns != columns:
                self._points = IntegerPoints(selection.dataset, columns, selection.space, job.run.step)
            whole = WholeWeightSolver(self._points, job.bounds, cap, saved)
            if record and job.proof_log:
                log_cones(job.proof_log, record, number, 1, b"")  # the checker retraces these boxes
            self._start, self._solver, self._taken_up = number + 1, whole, None
            for work in whole.steps():
                on_pause()
                yield work
        self._solver = None

    def _real_steps(
        self, solver: RealWeightSolver, on_pause: Callable[[], None], earlier: int
    ) -> Iterator[int]:
        time_slice = min(MAX_TIME_SLICE, max(MIN_TIME_SLICE, earlier))
        self._survivors.running_solvers[solver] = threading.get_ident()
        try:
            for work in solver.steps():
                if solver.work > time_slice:
                    on_pause()
                yield work
        finally:
            del self._survivors.running_solvers[solver]

    def remaining(self, seal: bool = True) -> list[SubsetRange]:
        start, stop, solver = self._start, self._stop, self._solver
        if self._taken_up is not None:
            return [self._taken_up]
        ends = sorted({start + (stop - start) * part // RANGE_PARTS for part in range(RANGE_PARTS + 1)})
        units = [SubsetRange(*pair) for pair in pairwise(ends)][::-1]
        if solver is not None and seal:
            units += [SubsetRange(start - 1, start, saved) for saved in solver.saved()]
        elif solver is not None:
            units.append(SubsetRange(start - 1, start, {}))
        return units

    def give_away(self) -> list[SubsetRange]:
        # Unless a solver is running, the first subset may be about to need one.
        middle = (self._start + self._stop + (self._solver is None)) // 2
        if self._start < self._stop and middle < self._stop:
            unit, self._stop = SubsetRange(middle, self._stop), middle
            return [unit]
        parts = self._solver.give_away() if self._solver else []
        return [SubsetRange(self._start - 1, self._start, saved) for saved in parts]


class SubsetEngine(BranchAndBound[SubsetRange]):
    job: SizeJob

    def __init__(self, job: SizeJob, selection: Selection) -> None:
        self.job, self.selection, self.name = job, selection, f"subsets of {job.bounds.size}"  # type: ignore[misc]
        self.numbering = job.numbering
        self._survivors = Survivors()
        self.is_seeded = False  # whether swaps have given it a cutoff that is worth searching below
        self.begin(job.roots, partial(SubsetSearcher, job, selection, self._survivors), rise=1)

    def seeded(self) -> None:
        """Low thresholds cost nearly as much as middling ones, so the first is half way up."""
        bounds = self.job.bounds
        self._rise = max(1, (bounds.upper - bounds.lower) // 2)
        self.start_bound_searches(bounds.lower)
        self.is_seeded = True

    def _until_settled(self, steps: Iterator[int]) -> Iterator[int]:
        while not self.job.bounds.is_settled:
            work = next(steps, None) if self.is_seeded else 0
            if work is None:
                return
            yield work

    def main_steps(self) -> Iterator[int]:
        return self._until_settled(self._finish())

    def bound_steps(self) -> Iterator[int]:
        return self._until_settled(self._raise_bound())

    def solver_to_help(self) -> RealWeightSolver | None:
        """A long search by another thread, once there are no subsets left to take."""
        running = list(self._survivors.running_solvers.items())
        others = [own for own, thread in running if thread != threading.get_ident()]
        worthy = (own for own in others if own.work > 10 * SOLO_WORK and own.is_main)
        return None if self.main.waiting else next(worthy, None)

    def share_done(self) -> float:
        """The share of the subsets that are settled."""
        return 1.0 if self.job.bounds.is_settled else self._share_of(self.main)

    def bound_pass_progress(self) -> tuple[float, int]:
        """The share of the subsets that the present pass for a lower bound has refuted, and its work."""
        return self._share_of(self._bound_search), self._bound_search.work

    def _share_of(self, search: ThresholdSearch[SubsetRange]) -> float:
        left = {(unit.start, unit.stop) for unit in search.remaining(seal=False)}
        return max(0, self.numbering.count - sum(stop - start for start, stop in left)) / self.numbering.count

    def log_estimated_work(self) -> float:
        return 0.0

    def plan_of(self, search: ThresholdSearch[SubsetRange]) -> None:
        """The numbering follows from the data and the model."""

    def searcher_for(self, plan: Any) -> Callable[[], Searcher[SubsetRange]]:
        return self.searcher

    def unit_from(self, values: Any) -> SubsetRange:
        start, stop, saved = values
        unit = SubsetRange(int(start), int(stop), None if saved is None else dict(saved))
        if not 0 <= unit.start < unit.stop <= self.numbering.count:
            raise ValueError
        return unit

    def saved(self) -> dict[str, Any]:
        state, bounds = super().saved(), self.job.bounds
        best = [hex(term) for term in bounds.best or ()]
        return state | {"best": best, "lower": bounds.lower, "seeded": self.is_seeded}

    def restore(self, saved: dict[str, Any]) -> None:
        bounds = self.job.bounds
        if saved["best"]:
            bounds.offer([int(term, 16) for term in saved["best"]])
        if saved["lower"] > bounds.errors:
            raise ValueError
        bounds.prove(int(saved["lower"]), self.name)
        self.is_seeded = bool(saved["seeded"])
        super().restore(saved)


def size_engines(
    selection: Selection, path: list[SizeBounds], run: Run, proof_log: ProofLog | None
) -> list[SubsetEngine]:
    """One for each size. Only the largest records its proof. May raise OutOfTime."""
    engines = []
    for bounds in path:
        run.step()
        log, numbering = proof_log if bounds is path[-1] else None, selection.numbering(bounds.size)
        engines.append(
            SubsetEngine(SizeJob(bounds, run, log, selection.options, numbering=numbering), selection)
        )
    return engines


class SubsetRecipe(NamedTuple):
    """From this, a worker makes the same engines."""

    dataset: Dataset
    space: WeightSpace
    engine: str
    gap: int
    order: Sequence[int]

    def prepare(self, run: Run, proof_log: ProofLog | None) -> tuple[Job, Callable[[str], SubsetEngine]]:
        selection = Selection(self.dataset, self.space, EngineOptions(engine=self.engine), run, self.order)
        path = new_path(self.dataset, self.space, self.space.sizes, self.dataset.total_weight + 1, self.gap)
        engines = size_engines(selection, path, run, proof_log)
        return engines[-1].job, {engine.name: engine for engine in engines}.__getitem__
