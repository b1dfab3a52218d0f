"""What the studies of linear classifiers share."""

from __future__ import annotations

from exact01.base.dataset import Dataset
from exact01.base.rules import LinearClassifier
from exact01.linear.options import Options
from exact01.surrogates.contest import Contest, Recipe, hold_contest
from exact01.surrogates.losses import LOSSES
from exact01.surrogates.training import recount

OPTIMUM = "0-1 optimum"
CALIBRATED = ("hinge", "logistic", "exponential", "squared")


def proved_contest(
    dataset: Dataset, losses: tuple[str, ...] = CALIBRATED, fit_intercept: bool = True
) -> Contest:
    """With no time limit, only Ctrl-C can leave the optimum unproved, and that ends the study."""
    recipe = Recipe(tuple(LOSSES[name] for name in losses))
    contest = hold_contest(dataset, recipe, Options(fit_intercept=fit_intercept, threads=1))
    if contest.optimum.status != "optimal":
        raise KeyboardInterrupt
    return contest


def percent_wrong(classifier: LinearClassifier, dataset: Dataset) -> float:
    return float(100 * recount(classifier, dataset)["errors"] / dataset.true_weight(dataset.weights.sum()))


def risks(contest: Contest, dataset: Dataset) -> dict[str, float]:
    """The percentage of `dataset` that the optimum and each surrogate get wrong."""
    fitted = {entry.untuned.loss: entry.chosen.classifier for entry in contest.entries}
    classifiers = {OPTIMUM: contest.optimum.classifier} | fitted
    return {name: percent_wrong(classifier, dataset) for name, classifier in classifiers.items()}
