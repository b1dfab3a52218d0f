"""The function that every optimiser minimises, free of the data's units."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from exact01.base.arrays import Floats
from exact01.surrogates.losses import Loss


class Note(NamedTuple):
    """An awkward case: a fixed `name` for programs and a `message` for people."""

    name: str
    message: str


@dataclass(frozen=True, eq=False)
class Solution:
    """`multiplier` is the factor on `Objective.size` that would do the work of the constraint."""

    point: Floats
    residual: float
    residual_kind: Literal["gradient", "duality_gap", "optimization_error"]
    multiplier: float = 0.0
    notes: list[Note] = field(default_factory=list)

    @property
    def converged(self) -> bool:
        """The loss is about 1 and the columns have unit spread, so a gradient g leaves about g² to gain."""
        return self.residual <= (1e-4 if self.residual_kind == "gradient" else 1e-6)


@dataclass(frozen=True, eq=False)
class Objective:
    """`shares @ loss(rows @ u + offsets) + size(u)`, or if `constrained` the first term with size(u) ≤ 1."""

    loss: Loss
    rows: Floats  # (m, k)
    offsets: Floats  # (m,)
    shares: Floats  # (m,), positive with sum 1
    costs: Floats  # (k,), at most 1; zero where a coordinate is not regularised
    norm: float
    constrained: bool

    @property
    def is_penalized(self) -> bool:
        return bool(self.costs.any()) and not self.constrained

    @property
    def mean_row(self) -> Floats:
        return self.shares @ self.rows

    def margins(self, point: Floats) -> Floats:
        return self.rows @ point + self.offsets

    def mean_loss(self, point: Floats) -> float:
        """Infinite where the loss overflows, which a line search then rejects."""
        with np.errstate(all="ignore"):
            value = float(self.shares @ self.loss.value(self.margins(point)))
        return np.inf if np.isnan(value) else value

    def size(self, point: Floats) -> float:
        with np.errstate(over="ignore"):
            return float((np.abs(self.costs * point) ** self.norm).sum())

    def size_gradient(self, point: Floats) -> Floats:
        return self.norm * self.costs * np.sign(point) * np.abs(self.costs * point) ** (self.norm - 1)

    def penalty(self, point: Floats) -> float:
        return self.size(point) if self.is_penalized else 0.0

    def value(self, point: Floats) -> float:
        return self.mean_loss(point) + self.penalty(point)

    def loss_gradient(self, point: Floats) -> Floats:
        return (self.shares * self.loss.slope(self.margins(point))) @ self.rows

    def loss_hessian(self, point: Floats) -> Floats:
        return (self.rows.T * (self.shares * np.maximum(self.loss.bend(self.margins(point)), 0))) @ self.rows

    def length(self, point: Floats) -> float:
        """The p-th root of `size`, computed without overflow."""
        terms = np.abs(self.costs * point)
        top = terms.max(initial=0)
        return float(top * np.linalg.norm(terms / top, self.norm)) if top else 0.0

    def shrunk(self, point: Floats) -> Floats:
        """`point` with its weights scaled down, if need be, to meet the constraint."""
        length = self.length(point) if self.constrained else 0.0
        return np.where(self.costs > 0, point / length, point) if length > 1 else point

    def whitened(self) -> tuple[Objective, Floats]:
        """The same problem on orthonormal columns, and the matrix that takes its points back.

        Dependent columns vanish. A regulariser is tied to its axes, so with one nothing changes.
        """
        if self.costs.any() or not self.rows.size:
            return self, np.eye(len(self.costs))
        _, spreads, axes = np.linalg.svd(self.rows * np.sqrt(self.shares)[:, None], full_matrices=False)
        kept = spreads > spreads[0] * 1e-13
        basis = axes[kept].T / spreads[kept]
        return replace(self, rows=self.rows @ basis, costs=np.zeros(basis.shape[1])), basis
