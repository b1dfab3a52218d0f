"""Small distributions, built so that every convex loss fails. No classifier here has an intercept."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.random import Generator

from exact01.base.dataset import Dataset
from exact01.data.arrays import dataset_from_arrays
from exact01.studies.common import proved_contest, risks
from exact01.studies.runner import Measures, Panel, Study

GAMMAS = {"0.05": Fraction(1, 20), "0.1 (control)": Fraction(1, 10)}
FLIPPED = Fraction(1, 10)
SAMPLE_ROWS = 5000


def _weighted(points: Sequence[Any], labels: Sequence[int], masses: Any) -> Dataset:
    return dataset_from_arrays(points, labels, sample_weight=masses, positive=1)


def _drawn(masses: Sequence[Fraction], n: int, random: Generator) -> Any:
    """How often each atom occurs among n draws."""
    return random.multinomial(n, np.array(masses, float))


def _long_servedio(setting: str, random: Generator) -> Measures:
    gamma = GAMMAS[setting]
    points = [(1, 0), (gamma, 5 * gamma), (gamma, -gamma)]
    masses = [Fraction(1, 4), Fraction(1, 4), Fraction(1, 2)]
    noisy = [mass * share for share in (1 - FLIPPED, FLIPPED) for mass in masses]
    return [
        risks(
            proved_contest(_weighted(points * 2, [1, 1, 1, 0, 0, 0], weights), fit_intercept=False),
            _weighted(points, [1, 1, 1], masses),
        )
        for weights in (noisy, _drawn(noisy, SAMPLE_ROWS, random))
    ]


def _one_feature(setting: str, random: Generator) -> Measures:
    points, labels, masses = [0.01, 1], [1, 0], [Fraction(19, 20), Fraction(1, 20)]
    weights = _drawn(masses, int(setting), random) if setting.isdigit() else masses
    contest = proved_contest(_weighted(points, labels, weights), fit_intercept=False)
    return [risks(contest, _weighted(points, labels, masses))]


LONG_SERVEDIO = Study(
    "Long and Servedio's three points, with 10% of the labels flipped",
    "gamma",
    tuple(GAMMAS),
    _long_servedio,
    (
        Panel("Fitted to the noisy distribution", "clean mass wrong (%)"),
        Panel(f"Fitted to {SAMPLE_ROWS:,} draws from it", "clean mass wrong (%)"),
    ),
    "bars",
)
ONE_FEATURE = Study(
    "One feature: y·x is 0.01 with probability 0.95, and else -1",
    "training rows",
    ("20", "100", "1000", "the distribution"),
    _one_feature,
    (Panel("Error on the distribution", "true risk (%)"),),
    "bars",
)
