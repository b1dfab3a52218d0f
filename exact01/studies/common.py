"""What the studies share: distributions whose risks can be counted exactly, and proved optima."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from exact01.base.arrays import Ints
from exact01.base.classifiers import Classifier
from exact01.base.dataset import Dataset
from exact01.base.recount import count_errors
from exact01.data.arrays import dataset_from_arrays
from exact01.data.generators import Sample
from exact01.models.spec import Model
from exact01.pipeline.settings import Settings
from exact01.surrogates.comparison import Comparison, fit_all_losses
from exact01.surrogates.losses import LOSSES
from exact01.surrogates.tuning import Recipe

OPTIMUM = "0-1 optimum"
DELTA = 0.05
CALIBRATED = ("hinge", "logistic", "exponential", "squared")


class Distribution(NamedTuple):
    """Finitely many labelled points, each as likely as its whole-number mass."""

    points: Any
    labels: Any
    masses: Any

    @classmethod
    def noisy(cls, points: Any, labels: Any, masses: Any, noise: Fraction) -> Distribution:
        """Each label is flipped with the given probability."""
        labels, masses = np.asarray(labels, int), np.broadcast_to(masses, len(labels))
        flipped = np.r_[masses * (noise.denominator - noise.numerator), masses * noise.numerator]
        return cls(np.concatenate([points, points]), np.r_[labels, 1 - labels], flipped)

    def draw(self, n: int, random: Generator) -> Ints:
        """How often each point occurs among n independent draws."""
        return random.multinomial(n, np.divide(self.masses, np.sum(self.masses)))

    def dataset(self, counts: Ints | None = None) -> Dataset:
        """A sample with the given counts or, by default, the whole distribution."""
        weights = self.masses if counts is None else counts
        return dataset_from_arrays(self.points, self.labels, sample_weight=weights, positive=1)


def draw_dataset(generate: Callable[..., Sample], n: int, noise: Fraction, random: Generator) -> Dataset:
    """A fresh sample from one of `exact01.data.generators`, each label flipped with probability `noise`."""
    X, y = generate(n, seed=int(random.integers(2**32)))
    return dataset_from_arrays(X, y ^ (random.random(n) < float(noise)) if noise else y)


def proved_comparison(
    dataset: Dataset, losses: tuple[str, ...] = CALIBRATED, fit_intercept: bool = True
) -> Comparison:
    """With no time limit, only Ctrl-C can leave the optimum unproved, and that ends the study."""
    recipe = Recipe(tuple(LOSSES[name] for name in losses))
    comparison = fit_all_losses(dataset, Model(fit_intercept=fit_intercept), recipe, Settings(threads=1))
    if comparison.optimum.status != "optimal":
        raise KeyboardInterrupt
    return comparison


def percent_wrong(classifier: Classifier, dataset: Dataset) -> float:
    return float(100 * count_errors(classifier, dataset).weight / dataset.true_weight(dataset.total_weight))


def risks(comparison: Comparison, dataset: Dataset) -> dict[str, float]:
    """The percentage of `dataset` that the optimum and each surrogate get wrong."""
    fitted = {gap.loss: gap.classifier for gap in comparison.surrogates}
    classifiers = {OPTIMUM: comparison.optimum.classifier} | fitted
    return {name: percent_wrong(classifier, dataset) for name, classifier in classifiers.items()}
