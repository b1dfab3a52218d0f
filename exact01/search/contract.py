"""What every search for a linear rule offers, so that drivers and loops need not know which one they have."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from exact01.base.classifiers import LinearClassifier
from exact01.base.dataset import Dataset
from exact01.base.recount import Answer, Ending, count_errors
from exact01.base.run import Run
from exact01.engines.options import EngineOptions
from exact01.exact.rows import Direction
from exact01.models.space import WeightSpace
from exact01.runtime.recording.proof_log import ProofLog
from exact01.search.simplest import plain_classifier, simplest_classifier
from exact01.supervision.supervisor import Supervisor

Saved = dict[str, Any]


class Context(NamedTuple):
    """What a search works with."""

    options: EngineOptions
    run: Run
    supervisor: Supervisor

    @staticmethod
    def local(options: EngineOptions, run: Run) -> Context:
        """With no checkpoint, cluster or proof log."""
        return Context(options, run, Supervisor(run))


def never() -> bool:
    return False


class Search(ABC):
    """The search for the best direction of `space` on `dataset`, whose features are the model's terms.

    A direction has a whole number for each term and then, if the space has one, for the intercept. Bounds
    are in the data set's whole weights, and hold at every moment.

    With a `cutoff`, only directions that get less than that wrong are looked for, so a row of that weight is
    a hard row, which must be right. With a `gap`, only those that beat the best by more than that are.
    """

    def __init__(
        self, dataset: Dataset, space: WeightSpace, context: Context, cutoff: int | None = None, gap: int = 0
    ) -> None:
        self.dataset, self.space, self.context = dataset, space, context
        self.cutoff = dataset.total_weight + 1 if cutoff is None else cutoff
        self.gap = gap
        self.is_cutoff_tight = False  # a hint that little or nothing beats it

    @property
    @abstractmethod
    def best(self) -> Direction | None:
        """None only if nothing below the cutoff is known."""

    @abstractmethod
    def bounds(self) -> tuple[int | None, int]:
        """What `best` gets wrong, and a proved lower bound that is at most the cutoff."""

    @property
    def is_finished(self) -> bool:
        upper, lower = self.bounds()
        return lower >= (self.cutoff if upper is None else upper - self.gap)

    @property
    def ending(self) -> Ending:
        return "proved" if self.is_finished else "stopped"

    @property
    @abstractmethod
    def engine(self) -> str:
        """The name of the method behind the lower bound."""

    @property
    def is_exact(self) -> bool:
        """False while the lower bound rests on an external solver's word."""
        return True

    @abstractmethod
    def offer(self, direction: Direction) -> None:
        """Recount a direction of the space, and keep it if it is the best so far."""

    @abstractmethod
    def solve(self, until: Callable[[], bool] = never) -> None:
        """Search until finished, the run is over, or `until()`, which is asked every few milliseconds.

        It may raise OutOfTime or KeyboardInterrupt. After `until()`, it may be called again.
        """

    def cut_off_at(self, cutoff: int) -> None:
        """Lower the cutoff, between calls of `solve`. A search may still look as far as the old one."""
        self.cutoff = cutoff

    def errors_of(self, direction: Direction) -> int:
        return count_errors(plain_classifier(self.dataset, self.space, direction), self.dataset).units

    def classifier(self, run: Run) -> LinearClassifier:
        """`best` as a person would want it."""
        assert self.best is not None
        return simplest_classifier(self.dataset, self.space, self.best, run)

    def answer(self, run: Run) -> Answer[LinearClassifier]:
        """For `recount`. The `run` is for tidying the classifier."""
        return Answer(
            self.classifier(run), self.bounds()[1], self.engine, self.ending, self.is_exact, self.gap
        )

    # `pipeline/compatibility.py` refuses a certificate or a checkpoint where a search lacks these.

    def proof(self, proof_log: ProofLog) -> Iterator[bytes]:
        """The records of a certificate that prove the lower bound."""
        raise NotImplementedError

    def saved(self) -> Saved:
        """As JSON, between two steps. The proof of the bound is then in the proof log."""
        raise NotImplementedError

    def restore(self, saved: Saved) -> None:
        """Before `solve`. Raises ValueError, TypeError or LookupError if `saved` is damaged."""
        raise NotImplementedError
