"""The distinct points of a data set, and the errors of every threshold on their scores."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from exact01.base.arrays import Array, Bools, Ints
from exact01.base.dataset import Dataset
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.numbers.ordering import group_sums, row_hashes
from exact01.exact.rows import Rows


class DistinctPoints:
    """Equal rows of a data set, merged.

    Checkpoints and workers name points by their place, so the order depends on the data alone.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._order, self._starts_point = _runs_of_equal_rows(dataset.features)
        self._starts = np.flatnonzero(self._starts_point)
        self.first_rows: Ints = np.minimum.reduceat(self._order, self._starts)

    def __len__(self) -> int:
        return len(self._starts)

    @cached_property
    def groups(self) -> Ints:
        """For each row of the data, the number of its point."""
        groups = np.empty_like(self._order)
        groups[self._order] = np.cumsum(self._starts_point) - 1
        return groups

    def weights(self, code: int) -> Array:
        """The weight of one class at each point."""
        return self.sums(self._dataset.weights, code)

    def sums(self, values: Array, code: int) -> Array:
        """At each point, the sum over the rows of one class. The rows are the last axis of `values`."""
        own = values * (self._dataset.codes == code)
        return np.add.reduceat(own.take(self._order, axis=-1), self._starts, axis=-1)

    def by_label(self) -> tuple[Ints, Array]:
        """One row for each pair of a point and a label, and the weight of the rows that it stands for."""
        dataset = self._dataset
        pairs = self.groups * len(dataset.classes) + dataset.codes
        _, rows, places = np.unique(pairs, return_index=True, return_inverse=True)
        return rows, group_sums(places, dataset.weights, len(rows))

    def unavoidable(self) -> int:
        """The weight that every classifier gets wrong, because equal points have different labels."""
        rows, totals = self.by_label()
        heaviest = np.zeros(len(self), totals.dtype)
        np.maximum.at(heaviest, self.groups[rows], totals)
        return int(totals.sum() - heaviest.sum())

    def rows(self, intercept: bool) -> Rows:
        """Each point as (x, 1), or as x."""
        return Rows.from_points(self._dataset.features, intercept).take(self.first_rows)


def _runs_of_equal_rows(features: ExactMatrix) -> tuple[Ints, Bools]:
    """An order that puts equal rows together, and where each run starts."""
    hashes = row_hashes(features.floats)
    order = np.argsort(hashes)  # unstable, which only moves equal rows unless distinct ones share a hash
    same = hashes[order[1:]] == hashes[order[:-1]]
    if not _are_equal(features, order[1:][same], order[:-1][same]).all():
        ranks = [np.unique(cells, return_inverse=True)[1] for _, cells in sorted(features.spelled.items())]
        order = np.lexsort([*ranks, *features.floats.T, hashes])
        same[same] = _are_equal(features, order[1:][same], order[:-1][same])
    return order, np.concatenate([[True], ~same])


def _are_equal(features: ExactMatrix, rows: Ints, others: Ints) -> Bools:
    equal = (features.floats[rows] == features.floats[others]).all(axis=1)
    for cells in features.spelled.values():
        equal &= cells[rows] == cells[others]
    return equal


class Sweep(NamedTuple):
    """Threshold k lies above the k lowest of the distinct `scores`, and below the others."""

    scores: Array
    false_negatives: Array
    false_positives: Array

    @staticmethod
    def of(scores: Array, positive: Array, negative: Array) -> Sweep:
        """`positive` and `negative` are the weights at each score. It is exact if the scores are.

        >>> sweep = Sweep.of(np.array([4, 2, 1, 2]), np.array([1, 1, 0, 0]), np.array([0, 0, 1, 2]))
        >>> sweep.errors.tolist(), sweep.around(2, room=1)
        ([3, 2, 1, 2], (2, 4))
        """
        order = np.argsort(scores)
        scores = scores[order]
        ends = np.concatenate([scores[1:] != scores[:-1], [True]]).nonzero()[0]
        false_negatives, true_negatives = (
            np.concatenate([[0], weights[order].cumsum()[ends]]) for weights in (positive, negative)
        )
        return Sweep(scores[ends], false_negatives, true_negatives[-1] - true_negatives)

    @property
    def errors(self) -> Array:
        return self.false_negatives + self.false_positives

    def around(self, place: int, room: Any) -> tuple[Any, Any]:
        """The scores on either side of a threshold. Beyond the outermost, one that is `room` further."""
        low = self.scores.item(place - 1) if place else self.scores.item(0) - room
        high = self.scores.item(place) if place < len(self.scores) else self.scores.item(-1) + room
        return low, high
