"""Seeded synthetic training sets.

A seed gives the same set everywhere. NumPy has frozen the streams of `RandomState`, unlike those of
`Generator`, and rounding the features hides last-place differences between maths libraries.
"""

from __future__ import annotations

from collections.abc import Callable
from math import sqrt
from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Bools, Floats, Ints
from exact01.base.errors import InputError

DECIMALS = 6


class Sample(NamedTuple):
    """Features of shape (n, d), and labels that are 0 or 1."""

    X: Floats
    y: Ints


def gaussian(n: int, d: int, *, seed: int = 0, decimals: int | None = DECIMALS) -> Sample:
    """Two equal classes with unit variance and means 2 apart. `decimals=None` keeps every digit.

    >>> gaussian(4, 3).y.tolist()
    [0, 1, 0, 1]
    """
    random = _stream(n, d, seed)
    y = np.arange(n, dtype=np.int64) % 2
    X = random.standard_normal((n, d))
    X += (2 * y[:, None] - 1) / sqrt(d)
    return Sample(X if decimals is None else X.round(decimals), y)


def label_noise(n: int, d: int, *, share: float = 0.05, seed: int = 0) -> Sample:
    """One Gaussian cloud cut by a plane, with `share` of the labels flipped: at most that many errors."""
    random = _stream(n, d, seed)
    X = random.standard_normal((n, d)).round(DECIMALS)
    return Sample(X, _labels(_above_diagonal(X) ^ _chosen(random, n, share)))


def outliers(n: int, d: int, *, share: float = 0.05, distance: float = 20, seed: int = 0) -> Sample:
    """Separable classes, but for `share` of the rows: negatives lying `distance` into the positive side.

    A convex loss tilts the plane towards them, where the 0-1 loss gives them up.
    """
    random = _stream(n, d, seed)
    X = random.standard_normal((n, d)).round(DECIMALS)
    far = _chosen(random, n, share)
    y = _above_diagonal(X) & ~far
    X[far] += distance / sqrt(d)
    return Sample(X.round(DECIMALS), _labels(y))


def grid(n: int, d: int, *, levels: int = 5, share: float = 0.1, seed: int = 0) -> Sample:
    """Draws from {0, ..., levels - 1}^d cut by a plane, with `share` of the labels flipped: full of ties."""
    if levels < 1:
        raise InputError(f"a grid needs at least one level, not {levels}")
    random = _stream(n, d, seed)
    X = random.randint(levels, size=(n, d), dtype=np.int64).astype(np.float64)
    return Sample(X, _labels(_above_diagonal(X - (levels - 1) / 2) ^ _chosen(random, n, share)))


def xor(n: int, d: int, *, seed: int = 0) -> Sample:
    """Uniform points in [-1, 1]^d, positive where an odd number of coordinates is."""
    X = _stream(n, d, seed).uniform(-1, 1, (n, d)).round(DECIMALS)
    return Sample(X, _labels((X > 0).sum(axis=1) % 2 == 1))


def nested_squares(n: int, d: int, *, seed: int = 0) -> Sample:
    """Uniform points in [-1, 1]^d, positive inside the central cube of half the volume."""
    X = _stream(n, d, seed).uniform(-1, 1, (n, d)).round(DECIMALS)
    return Sample(X, _labels(np.abs(X).max(axis=1) < 0.5 ** (1 / d)))


GENERATORS: dict[str, Callable[..., Sample]] = {
    "gaussian": gaussian,
    "label_noise": label_noise,
    "outliers": outliers,
    "grid": grid,
    "xor": xor,
    "nested_squares": nested_squares,
}


def _stream(n: int, d: int, seed: int) -> np.random.RandomState:
    if n < 1 or d < 1:
        raise InputError(f"a set needs at least one row and one feature, not {n} by {d}")
    if not 0 <= seed < 2**32:
        raise InputError(f"the seed must be from 0 to 2^32 - 1, not {seed}")
    return np.random.RandomState(seed)


def _chosen(random: np.random.RandomState, n: int, share: float) -> Bools:
    if not 0 <= share <= 1:
        raise InputError(f"the share of rows must be from 0 to 1, not {share}")
    return random.permutation(n) < round(share * n)


def _above_diagonal(X: Floats) -> Bools:
    # Summed as integers, so that the labels are exactly those of a halfspace.
    return np.rint(X * 10**DECIMALS).astype(np.int64).sum(axis=1) > 0


def _labels(is_positive: Bools) -> Ints:
    return is_positive.astype(np.int64)
