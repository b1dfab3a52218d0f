"""What the portfolio asks of an engine."""

from abc import ABC, abstractmethod
from functools import cache
from pkgutil import resolve_name
from typing import ClassVar

from exact01.base.compiling import off_the_clock
from exact01.engines import ENGINE_TABLE, policy
from exact01.engines.heuristics.local_search import LocalSearch
from exact01.engines.job import Job
from exact01.runtime.tasks import Task


class Engine(ABC):
    """Tightens `job.bounds` until they meet. `guide.point` is a good direction for the whitened rows.

    Only `tasks` must be written. An engine that supports checkpoints or clusters is a `BranchAndBound`.
    """

    name: ClassVar[str]  # its key in ENGINE_TABLE
    least_bound_share = 0.0  # the portfolio raises it where a proof is far off
    most_bound_share = policy.MAX_BOUND_SHARE  # and lowers this while forecasts are doubtful
    is_stalled = False  # whether it is held up at a tie, for which no forecast allows

    def __init__(self, job: Job, guide: LocalSearch) -> None:
        self.job, self.guide = job, guide

    @abstractmethod
    def tasks(self, thread: int) -> list[Task]:
        """Fresh tasks for one thread. Those of thread 0 must be enough to finish."""

    @property
    def work(self) -> int:
        """What the search for the optimum has taken so far."""
        return 0

    @property
    def own_bound(self) -> int:
        """The best lower bound that this engine has proved by itself."""
        return 0

    @property
    def sampled_work(self) -> float:
        """The work of its proof by a sample of its search, which is a fair guide, or 0 if it has none."""
        return 0.0

    @property
    def has_whole_sample(self) -> bool:
        """Whether `sampled_work` comes from a sample that was not cut short."""
        return bool(self.sampled_work)

    def log_estimated_work(self) -> float:
        """The logarithm of the work that its proof will take, by which the portfolio compares engines."""
        return 0.0

    def bound_share(self, work: int) -> float:
        """The claim of its searches for a lower bound, beside 1 for its proof, after so much work in all."""
        return 0.0

    def share_done(self) -> float | None:
        """A rough estimate of how much of its proof is behind, if there is one."""
        return None


@cache
def engine_class(name: str) -> type[Engine]:
    with off_the_clock():
        return resolve_name(f"exact01.engines.{ENGINE_TABLE[name].home}")
