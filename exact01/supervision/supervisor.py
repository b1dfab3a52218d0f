"""Running a search's tasks here or on a cluster, and saving them as they go."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, Protocol

from exact01.base.errors import InputError
from exact01.base.run import Run, share_text
from exact01.runtime.tasks import Pause, Task, run_tasks

if TYPE_CHECKING:
    from exact01.engines.search import Plan
    from exact01.runtime.recording.proof_log import ProofLog
    from exact01.supervision.checkpoint import Checkpoint
    from exact01.supervision.cluster.dispatch import Cluster
    from exact01.supervision.state import SearchRecipe, SearchState

SAVE_SECONDS = 2.0
OUT_OF_REACH = (
    "a proof looks out of reach on this data; use --time-limit to stop with the best classifier"
    " and a proved bound, or try fewer features"
)


class Resumable(Protocol):
    """The part of a `Search` that a checkpoint needs."""

    @property
    def is_finished(self) -> bool: ...

    def saved(self) -> dict[str, Any]: ...

    def restore(self, saved: dict[str, Any]) -> None: ...


class Supervisor:
    """Holds what a search uses beyond its own threads: a proof log, a checkpoint and a cluster, or none."""

    def __init__(
        self,
        run: Run,
        proof_log: ProofLog | None = None,
        checkpoint: Checkpoint | None = None,
        cluster: Cluster | None = None,
    ) -> None:
        self.proof_log, self._checkpoint, self._cluster = proof_log, checkpoint, cluster
        self._run = run
        self._watched: Resumable | None = None
        self._pause = Pause()
        self._next_save = math.inf

    @property
    def seconds_between_saves(self) -> float:
        return SAVE_SECONDS if self._checkpoint else math.inf

    @contextmanager
    def watching(self, search: Resumable) -> Iterator[None]:
        """Around a whole search, which the time limit and Ctrl-C leave quietly."""
        run, checkpoint = self._run, self._checkpoint
        with run.defer_signals() if checkpoint else nullcontext():
            if checkpoint:
                checkpoint.begin(search.saved, search.restore)
                self._watched, self._next_save = search, run.elapsed + SAVE_SECONDS
            with run.stoppable():
                yield
            if checkpoint and self._save() and not search.is_finished:
                self._tell(f"saved {checkpoint}")
        self._watched = None

    def _tell(self, news: str) -> None:
        share = self._run.share_done()
        self._run.note(news if share is None else f"{news}: {share_text(share)}")

    def save_if_due(self) -> None:
        """A loop around searches calls this between them."""
        if self._watched and self._run.elapsed >= self._next_save:
            self._save()
            self._next_save = self._run.elapsed + SAVE_SECONDS

    def _save(self) -> bool:
        assert self._checkpoint is not None and self._watched is not None
        try:
            with self._pause.held():
                if self._pause.is_broken:
                    return False
                state = self._checkpoint.with_proof(self._watched.saved())
            self._checkpoint.write(state)
        except InputError as error:
            self._run.warn(f"a checkpoint was not saved: {error}")
            return False
        return True

    def run_search(
        self, plan: Plan, state: SearchState, recipe: SearchRecipe, until: Callable[[], bool]
    ) -> None:
        """Until the job's bounds meet, its run is over, or `until()`, which is asked after each step."""
        try:
            self._run_plan(plan, state, recipe, until)
        finally:
            # The run must let go of the engines, or they would keep each other's memory.
            share = None if plan.job.bounds.closed else plan.job.run.share_done()
            plan.job.run.share_done = lambda: share

    def _run_plan(
        self, plan: Plan, state: SearchState, recipe: SearchRecipe, until: Callable[[], bool]
    ) -> None:
        job, portfolio, tasks_for = plan
        bounds, run, checkpoint, cluster = job.bounds, job.run, self._checkpoint, self._cluster
        with checkpoint.refusing() if checkpoint else nullcontext():
            is_resumed = state.resume(job, portfolio)
        run.share_done = portfolio.share_done
        if is_resumed:
            self._tell(f"resuming {checkpoint}")
        is_enough = False

        def after_step() -> None:
            nonlocal is_enough
            if self.proof_log and (failure := self.proof_log.failure):
                run.warn(f"the proof cannot be recorded, so there will be no certificate: {failure.strerror}")
            self.save_if_due()
            if portfolio.out_of_reach:
                run.note_long_wait(OUT_OF_REACH)
            run.report()
            is_enough = until()

        def run_until(
            changed: Callable[[], bool], threads: int, tasks: Callable[[int], list[Task]] = tasks_for
        ) -> bool:
            """Whether the search is over."""
            self._pause = Pause()
            pause = self._pause if checkpoint else None
            run_tasks(tasks, threads, run, lambda: bounds.closed or is_enough or changed(), after_step, pause)
            if bounds.closed or is_enough or run.reached:
                return True
            for engine in state.resumable:
                engine.reclaim()
            return bounds.closed

        if cluster is None:
            run_until(lambda: False, run.threads)
            return

        def coordinating(thread: int) -> list[Task]:
            return [cluster.giving_way_to_dispatch(task) for task in tasks_for(thread)]

        while True:
            with cluster.running(job, recipe, state.resumable):
                if run_until(lambda: cluster.why_unusable() is not None, 1, coordinating):
                    return
            if reason := cluster.why_unusable():
                run.warn(f"{reason}, so the search went on here")
            if run_until(lambda: cluster.why_unusable() is None, run.threads):
                return
            run.note("the cluster has workers again")
