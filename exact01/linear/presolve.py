"""From a data set to its problem: merge equal points, and cancel opposite labels into forced errors."""

from dataclasses import dataclass

import numpy as np

from exact01.base.arrays import Bools, Ints
from exact01.base.dataset import Dataset
from exact01.base.matrix import ExactMatrix
from exact01.exact.rows import Rows
from exact01.linear.problem import Problem


@dataclass(frozen=True, eq=False)
class Presolved:
    """A direction that gives none of `points` a zero score gets `forced` more wrong than in `problem`."""

    problem: Problem
    forced: int
    points: Rows  # the distinct nonzero (x, 1), without their labels
    origins: Ints  # for each row of `problem`, the first row of the data set at that point


def _runs_of_equal_points(features: ExactMatrix) -> tuple[Ints, Bools]:
    """An order that puts equal points together, and where each run starts. A missed merge is harmless."""
    floats = features.floats + 0.0  # turns -0.0 into 0.0
    key = np.zeros(len(floats), dtype=np.uint64)
    for column in floats.view(np.uint64).T:
        key = (key ^ column) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    order = np.argsort(key)
    same = key[order[1:]] == key[order[:-1]]
    later, earlier = order[1:][same], order[:-1][same]
    equal = (floats[later] == floats[earlier]).all(axis=1)
    for cells in features.spelled.values():
        equal &= cells[later] == cells[earlier]
    same[same] = equal
    return order, np.concatenate([[True], ~same])


def presolve(dataset: Dataset, fit_intercept: bool) -> Presolved:
    order, starts_run = _runs_of_equal_points(dataset.features)
    starts = np.flatnonzero(starts_run)
    weights = dataset.weights[order]
    positive = np.add.reduceat(weights * dataset.is_positive[order], starts)
    negative = np.add.reduceat(weights, starts) - positive
    everything = Rows.from_points(dataset.features, fit_intercept)
    distinct = order[starts]

    is_zero = np.zeros(len(distinct), dtype=bool)
    if not fit_intercept:
        suspects = np.flatnonzero(~everything.floats[distinct].any(axis=1))
        is_zero[suspects] = (everything.integers(distinct[suspects]) == 0).all(axis=1)
    forced = np.where(is_zero, positive + negative, np.minimum(positive, negative))
    excess = np.where(is_zero, 0, positive - negative)
    kept = np.flatnonzero(excess)
    rows = everything.take(distinct[kept], np.sign(excess[kept]))
    return Presolved(
        Problem.of(rows, np.abs(excess[kept])),
        int(forced.sum()),
        everything.take(distinct[~is_zero]),
        np.minimum.reduceat(order, starts)[kept],
    )
