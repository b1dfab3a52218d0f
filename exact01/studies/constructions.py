"""Small distributions, built so that every convex loss fails. No classifier here has an intercept."""

from __future__ import annotations

from numpy.random import Generator

from exact01.studies.common import Distribution, proved_contest, risks
from exact01.studies.runner import Measures, Panel, Study

GAMMAS = {"0.05": 0.05, "0.1 (control)": 0.1}
SAMPLE_ROWS = 5000


def _long_servedio(setting: str, random: Generator) -> Measures:
    gamma = GAMMAS[setting]
    clean = Distribution([(1, 0), (gamma, 5 * gamma), (gamma, -gamma)], [1, 1, 1], [1, 1, 2])
    noisy = Distribution.noisy(*clean, percent=10)
    return [
        risks(proved_contest(noisy.dataset(counts), fit_intercept=False), clean.dataset())
        for counts in (None, noisy.draw(SAMPLE_ROWS, random))
    ]


def _one_feature(setting: str, random: Generator) -> Measures:
    truth = Distribution([0.01, 1], [1, 0], [19, 1])
    counts = truth.draw(int(setting), random) if setting.isdigit() else None
    return [risks(proved_contest(truth.dataset(counts), fit_intercept=False), truth.dataset())]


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
