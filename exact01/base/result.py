"""The answer of a solver."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from exact01.base.dataset import Label
from exact01.base.errors import SolverError
from exact01.base.numbers import Exact, exact_text, json_number
from exact01.base.rules import LinearClassifier
from exact01.base.version import __version__

Status = Literal["optimal", "time_limit", "interrupted", "heuristic"]


@dataclass(frozen=True)
class Result:
    """A classifier, its exactly recounted errors, and a proved bound below which no classifier goes.

    `wrong_rows` and `boundary_rows` index the rows as given, from 0.
    """

    status: Status
    errors: Exact
    lower_bound: Exact
    classifier: LinearClassifier
    wrong_rows: tuple[int, ...]
    boundary_rows: tuple[int, ...]
    n: int
    engine: str
    seconds: float
    seed: int
    data_hash: str
    proof: Literal["exact", "solver"] = "exact"
    float_safe: bool = True
    warnings: tuple[str, ...] = ()
    version: str = __version__

    def __post_init__(self) -> None:
        if self.lower_bound > self.errors or (self.status == "optimal") != (self.lower_bound == self.errors):
            raise SolverError(
                f"inconsistent result: {self.status}, {self.errors} errors, lower bound {self.lower_bound}"
            )

    @property
    def features(self) -> tuple[str, ...]:
        return self.classifier.feature_names

    @property
    def classes(self) -> tuple[Label, Label]:
        return self.classifier.classes

    @property
    def d(self) -> int:
        return len(self.features)

    def to_dict(self) -> dict[str, Any]:
        """The object that `exact01 solve --json` prints."""
        return {
            "status": self.status,
            "proof": self.proof,
            "errors": json_number(self.errors),
            "lower_bound": json_number(self.lower_bound),
            "wrong_rows": list(self.wrong_rows),
            "boundary_rows": list(self.boundary_rows),
            "n": self.n,
            "d": self.d,
            "features": list(self.features),
            "classes": list(self.classes),
            "weights": [exact_text(weight) for weight in self.classifier.weights],
            "intercept": exact_text(self.classifier.intercept),
            "float_safe": self.float_safe,
            "warnings": list(self.warnings),
            "engine": self.engine,
            "seconds": self.seconds,
            "seed": self.seed,
            "data_hash": self.data_hash,
            "version": self.version,
        }
