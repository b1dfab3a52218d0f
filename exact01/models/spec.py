"""Which model to fit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

STRATEGIES = ("auto", "argmax", "ovr")


@dataclass(frozen=True)
class Model:
    """The default is the plain linear classifier. At most one basis is set.

    `max_features`, `signs` and `integer_weights` constrain the weights of the basis's terms, if there is one.
    A key of `signs` is a name, or a whole number for a position from 0.
    """

    max_features: int | None = None
    signs: tuple[tuple[str | int, int], ...] = ()
    integer_weights: int | None = None
    degree: int = 1
    functions: tuple[tuple[str, Callable[[Any], Any]], ...] = ()
    rbf: int | None = None
    rbf_width: float = 1.0
    hidden: int | None = None
    multiclass: str | None = None

    @property
    def is_learned(self) -> bool:
        return self.rbf is not None or self.hidden is not None

    @property
    def has_basis(self) -> bool:
        return self.degree > 1 or bool(self.functions) or self.is_learned

    @property
    def is_constrained(self) -> bool:
        return self.max_features is not None or bool(self.signs) or self.integer_weights is not None

    @property
    def chosen(self) -> list[str]:
        """The names of the options that are set."""
        options = {
            "max_features": self.max_features,
            "signs": self.signs,
            "integer_weights": self.integer_weights,
            "degree": self.degree > 1,
            "basis": self.functions,
            "rbf": self.rbf,
            "hidden": self.hidden,
            "multiclass": self.multiclass,
        }
        return [name for name, value in options.items() if value]

    @property
    def is_plain(self) -> bool:
        return not self.chosen
