"""What is known about the optimum for each number of features."""

from __future__ import annotations

from collections.abc import Sequence
from weakref import WeakSet

import numpy as np

from exact01.base.dataset import Dataset
from exact01.base.errors import SolverError
from exact01.exact.rows import Direction, Rows
from exact01.models.space import WeightSpace
from exact01.problem.bounds import Bounds
from exact01.problem.facts import Record, Tree
from exact01.problem.problem import Problem
from exact01.search.subsets.selection import shared_by_searches


class SizeBounds(Bounds):
    """The bounds for at most `size` features. Directions have a weight for every column of the data.

    A classifier also serves larger sizes, and a lower bound smaller ones. The proof of `lower` is the label
    under which its search has written to the proof log.
    """

    def __init__(
        self, problem: Problem, space: WeightSpace, size: int, smaller: Sequence[SizeBounds], gap: int
    ) -> None:
        super().__init__(problem, gap)
        self.space, self.size, self._smaller = space, size, tuple(smaller)
        self.hint: Sequence[int] = ()  # the last direction offered, even if it missed the cutoff
        self._larger: WeakSet[SizeBounds] = WeakSet()  # a cycle would keep the rows after the search
        for other in smaller:
            other._larger.add(self)

    @property
    def is_settled(self) -> bool:
        return self.lower >= self.upper

    @property
    def closed(self) -> bool:
        """Whether this size and all smaller ones are settled."""
        return self.is_settled and all(other.is_settled for other in self._smaller)

    def offer(self, direction: Sequence[int]) -> bool:
        if not self.space.admits(direction, self.size):
            raise SolverError("a classifier was offered that is not of the model")
        self.hint = direction
        return super().offer(direction)

    def _keep(self, direction: Direction, wrong: int) -> bool:
        improves = super()._keep(direction, wrong)
        if improves:
            for other in self._larger:
                Bounds._keep(other, direction, wrong)
        return improves

    def prove(self, lower: int, engine: str, tree: Tree | None = None, exact: bool = True) -> None:
        with self._lock:
            if lower > self.lower:
                self.fact = bytes.fromhex(tree.name) if isinstance(tree, Record) else None
                self.lower, self.prover = lower, engine
        for other in self._smaller:
            if lower > other.lower:
                other.prove(lower, engine)


@shared_by_searches
def _signed_rows(dataset: Dataset, intercept: bool) -> Rows:
    """No row is merged or cancelled here, as whole weights may have to leave a point on the boundary."""
    points = Rows.from_points(dataset.features, intercept)
    return points.take(np.arange(len(points)), np.where(dataset.is_positive, 1, -1))


def new_path(
    dataset: Dataset, space: WeightSpace, sizes: Sequence[int], cutoff: int, gap: int
) -> list[SizeBounds]:
    problem = Problem.of(_signed_rows(dataset, space.intercept), dataset.weights, ceiling=cutoff)
    path: list[SizeBounds] = []
    for size in sizes:
        path.append(SizeBounds(problem, space, size, path, gap))
    return path
