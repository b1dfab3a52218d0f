"""The gap as one property of the data varies."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from exact01.data import generators
from exact01.data.arrays import dataset_from_arrays
from exact01.data.generators import Sample
from exact01.studies.common import OPTIMUM, proved_contest, risks
from exact01.studies.runner import Measures, Panel, Study

ROWS = 200
FRESH_ROWS = 10_000
PANELS = (
    Panel("Gap on the training rows", "extra error (percentage points)"),
    Panel(f"Error on {FRESH_ROWS:,} fresh rows", "error (%)"),
)


def _measure(draw: Callable[..., Sample], n: int, random: Generator) -> Measures:
    training, fresh = (
        dataset_from_arrays(*draw(size, seed=int(random.integers(2**32)))) for size in (n, FRESH_ROWS)
    )
    contest = proved_contest(training)
    rates = risks(contest, training)
    optimum = rates.pop(OPTIMUM)
    return [{loss: rate - optimum for loss, rate in rates.items()}, risks(contest, fresh)]


def _imbalanced(n: int, share: float, seed: int) -> Sample:
    X, y = generators.gaussian(2 * n, 2, seed=seed)
    positives = round(share * n)
    kept = np.r_[np.flatnonzero(y == 1)[:positives], np.flatnonzero(y == 0)[positives:]]
    return Sample(X[kept], y[kept])


def _noise(percent: int, random: Generator) -> Measures:
    return _measure(partial(generators.label_noise, d=2, share=percent / 100), ROWS, random)


def _outliers(distance: int, random: Generator) -> Measures:
    return _measure(partial(generators.outliers, d=2, distance=distance), ROWS, random)


def _imbalance(percent: int, random: Generator) -> Measures:
    return _measure(partial(_imbalanced, share=percent / 100), ROWS, random)


def _sample_size(n: int, random: Generator) -> Measures:
    return _measure(partial(generators.gaussian, d=2), n, random)


def _dimension(d: int, random: Generator) -> Measures:
    return _measure(partial(generators.gaussian, d=d), ROWS // 2, random)


NOISE = Study(
    f"A halfplane with flipped labels, {ROWS} rows",
    "labels flipped (%)",
    (0, 5, 10, 20, 30, 40),
    _noise,
    PANELS,
)
OUTLIERS = Study(
    f"A halfplane with 5% of {ROWS} rows moved into the wrong side",
    "distance of the outliers (standard deviations)",
    (0, 2, 4, 6, 8, 12, 16, 20),
    _outliers,
    PANELS,
)
IMBALANCE = Study(
    f"Two Gaussian classes in the plane, {ROWS} rows",
    "positive rows (%)",
    (2, 5, 10, 20, 35, 50),
    _imbalance,
    PANELS,
)
SAMPLE_SIZE = Study(
    "Two Gaussian classes in the plane",
    "training rows",
    (20, 50, 100, 300, 1000, 3000),
    _sample_size,
    PANELS,
    "log",
)
DIMENSION = Study(
    f"Two Gaussian classes, {ROWS // 2} rows", "features", (1, 2, 3, 4, 5, 6), _dimension, PANELS
)
