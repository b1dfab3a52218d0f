"""Tightening the bounds of a problem until they meet or time runs out."""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from exact01.base.blas import one_blas_thread
from exact01.base.run import OutOfTime, Run
from exact01.engines import policy
from exact01.engines.blocks.bound import BlockBound
from exact01.engines.heuristics.local_search import LocalSearch
from exact01.engines.job import Job
from exact01.engines.options import EngineOptions
from exact01.engines.portfolio import NARROW, Difficulty, Portfolio, choose_members, first_engine
from exact01.exact.bases import condition, truncated
from exact01.exact.margin import widest_margin
from exact01.exact.separability import Conflict, separate
from exact01.problem.bounds import Bounds
from exact01.problem.facts import Line
from exact01.runtime.recording.proof_log import ProofLog
from exact01.runtime.tasks import Task, run_tasks

# Narrow rows of which a first guess gets this share wrong, or misses the cutoff, go straight to the search.
FAR_FROM_SEPARABLE = 0.1


def _try_few_rows(bounds: Bounds, run: Run) -> None:
    """Fewer rows than columns are mostly separable, which is cheaper to find out than a basis."""
    rows = bounds.problem.rows
    if NARROW < len(rows) < rows.width and not isinstance(answer := separate(rows, run), Conflict):
        bounds.offer(answer)


def _search_truncated(bounds: Bounds, run: Run) -> None:
    """Exact elimination can take seconds, as when a column is a rounded total. A classifier comes first."""
    cells = bounds.problem.rows.floats.size
    if cells < policy.MIN_CELLS_TO_SEARCH_BEFORE_ELIMINATION or not (part := truncated(bounds.problem.rows)):
        return
    steps = LocalSearch(Job(bounds, part, run)).steps()
    work_left = min(policy.OPENING_WORK, policy.FRAME_WORK_PER_CELL * cells)
    while work_left > 0 and not bounds.closed:
        run.step()
        work_left -= next(steps)


def _try_widest_margin(job: Job, guide: LocalSearch) -> None:
    whitened = job.conditioned.whitened
    is_far = job.bounds.best is None or guide.wrong > FAR_FROM_SEPARABLE * guide.weights.sum()
    if whitened.shape[1] <= NARROW and is_far:
        return
    separator = widest_margin(whitened, whitened @ guide.point, job.run)
    if separator is not None and np.isfinite(separator).all():
        job.bounds.offer(job.conditioned.from_whitened(separator))


def _opening_work(job: Job, guide: LocalSearch) -> float:
    """For how long the local search goes first: longer if a proof is far off."""
    if job.bounds.best is None or job.conditioned.rows.width <= policy.MAX_NARROW_WIDTH:
        return 0
    return policy.OPENING_WORK * min(1, Difficulty(guide).remoteness(0) / policy.REMOTENESS_FOR_OPENING)


def _local_task(guide: LocalSearch, portfolio: Portfolio, thread: int, opening: float) -> Task:
    # With few features the engines soon find good points themselves.
    is_wide = guide.whitened.shape[1] >= policy.MIN_WIDTH_FOR_EARLY_LOCAL_SEARCH
    first_factor = 1.0 if is_wide else policy.LEAST_LOCAL_FACTOR

    def share(work: int) -> float:
        if work < opening and guide.repeats < policy.REPEATS_TO_HALVE_LOCAL_SHARE:
            return policy.OPENING_SHARE
        if portfolio.out_of_reach:
            return guide.doubt() * policy.LOCAL_SHARE_OUT_OF_REACH
        need = portfolio.need_for_classifier
        factor = first_factor if need is None else max(policy.LEAST_LOCAL_FACTOR, need)
        return guide.doubt() * guide.fading_share() * factor

    # On a large table an engine's first step can be long, so an opening begins before it.
    first_step = policy.FRAME_WORK_PER_CELL * guide.whitened.size
    head_start = min(opening, policy.OPENING_HEAD_START * opening + first_step) / policy.OPENING_SHARE
    # Without an opening, the first guess counts as its first turn.
    delay = (guide.guess_work + policy.LOCAL_SEARCH_DELAY) / first_factor
    return Task(guide.steps(thread), share, -head_start if opening else delay)


class Plan(NamedTuple):
    """The engines and heuristics of a search that is ready to run."""

    job: Job
    portfolio: Portfolio
    tasks_for: Callable[[int], list[Task]]


def plan_search(bounds: Bounds, options: EngineOptions, run: Run, proof_log: ProofLog | None) -> Plan | None:
    """None if the first attempts close the bounds. It may raise OutOfTime."""
    leader = first_engine(options.engine, bounds.problem.rows.width)
    bounds.prover = bounds.prover or leader
    if not bounds.closed:
        _try_few_rows(bounds, run)
    if bounds.closed:
        return None
    run.step()
    conditioned = condition(bounds.problem.rows, run, partial(_search_truncated, bounds, run))
    job = Job(bounds, conditioned, run, proof_log, options)
    if job.conditioned.rows.width == 1:
        for sign in (1, -1):
            bounds.offer(job.conditioned.to_original([sign]))
        bounds.prove(bounds.upper, leader, Line(job.conditioned.basis))
        return None
    run.step()
    guide = LocalSearch(job)
    run.step()
    if not bounds.closed:
        _try_widest_margin(job, guide)
    if bounds.closed:
        return None
    run.step()
    portfolio = Portfolio(choose_members(job, guide), BlockBound.if_useful(job))
    opening = _opening_work(job, guide)

    def tasks_for(thread: int) -> list[Task]:
        return [*portfolio.tasks(thread), _local_task(guide, portfolio, thread, opening)]

    return Plan(job, portfolio, tasks_for)


@one_blas_thread()
def search(
    bounds: Bounds, options: EngineOptions, run: Run, until: Callable[[], bool] = lambda: False
) -> None:
    """Search a bare problem until the bounds meet, the run is over, or `until()` after a step.

    It may raise OutOfTime or KeyboardInterrupt, which leave `bounds` valid.
    """
    if plan := plan_search(bounds, options, run, None):
        run_tasks(plan.tasks_for, run.threads, run, lambda: bounds.closed or until(), run.report)


def search_to_end(bounds: Bounds, options: EngineOptions, run: Run) -> None:
    """Search until the bounds meet. Anything short of that raises, so it cannot pass for a proof."""
    run.step()
    search(bounds, options, run)
    if not bounds.closed:
        raise OutOfTime


def search_briefly(bounds: Bounds, options: EngineOptions, run: Run, steps: int) -> None:
    """Search for some steps of a few milliseconds, on one thread. Unlike seconds, that is reproducible."""
    taken = count(1)
    run.step()
    search(bounds, options, run.part(threads=1), until=lambda: next(taken) >= steps)
