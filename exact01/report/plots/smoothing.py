"""The errors along the path of the smoothed loss, from logistic regression down to the 0-1 optimum."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from exact01.base.dataset import Dataset
from exact01.base.recount import count_errors, with_rival
from exact01.base.result import Result
from exact01.models.classifiers import output_layer
from exact01.models.spec import Model
from exact01.pipeline.dispatch import solve_question
from exact01.pipeline.question import Question
from exact01.report.plots.style import legend_beside, line_style
from exact01.surrogates.fits import ClassificationFit, FitInputs
from exact01.surrogates.regularizers import Regularizer
from exact01.surrogates.scaling import Scaled
from exact01.surrogates.smoothed import INNER_FOLDS, inner_folds
from exact01.surrogates.training import ClassificationTrainer

SEARCH_SECONDS = 10.0  # for the optimum and its inner folds together, unless the fit had a time limit


def draw_smoothing(axes: Axes, fit: ClassificationFit, inputs: FitInputs | None) -> None:
    """A pickle keeps no data, so its figure ends at the sharpest sigmoid."""
    names = [stop.name for stop in fit.stops]
    training = [stop.training_error for stop in fit.stops]
    held_out = [np.nan if stop.held_out_error is None else stop.held_out_error for stop in fit.stops]
    if inputs is not None:
        is_proved, training_error, held_out_error = _optimum_errors(fit, inputs)
        names.append("0-1 optimum" if is_proved else "0-1 best found")
        training.append(training_error)
        held_out.append(held_out_error)
    axes.plot(100 * np.array(training), label="training rows", **line_style(1))
    axes.plot(100 * np.array(held_out), label=f"held out, in {INNER_FOLDS} folds", **line_style(2))
    chosen = [stop.is_chosen for stop in fit.stops].index(True)
    axes.axvline(chosen, color="#777777", lw=1, label="this fit")
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right")
    axes.set(title="From the logistic loss to the 0-1 loss", xlabel="loss", ylabel="error (%)")
    legend_beside(axes)


def _optimum_errors(fit: ClassificationFit, inputs: FitInputs) -> tuple[bool, float, float]:
    """Whether it is proved, and its shares wrong on the training rows and on the fit's own inner folds."""
    assert isinstance(inputs.data, Dataset)
    trainer = ClassificationTrainer(inputs.data, fit.basis, inputs.fit_intercept)
    terms = trainer.terms
    seconds = SEARCH_SECONDS if inputs.options.time_limit is None else inputs.options.time_limit

    def solve(data: Dataset, share: float) -> Result:
        question = Question(data, Model(fit_intercept=inputs.fit_intercept))
        result = solve_question(question, replace(inputs.options, time_limit=share * seconds))
        if result.status == "interrupted":
            raise KeyboardInterrupt
        return result

    whole = with_rival(solve(terms, 1 / 2), terms, output_layer(fit.classifier))
    rows = Scaled(trainer.design, inputs.loss, Regularizer()).objective.rows
    folds = inner_folds(rows, inputs.options.seed)[1][trainer.design.places]
    total = terms.true_weight(terms.total_weight)
    is_proved, training = whole.status == "optimal", float(whole.errors / total)
    if not folds.any():
        return is_proved, training, np.nan
    held_out = 0.0
    for fold in np.unique(folds):
        classifier = solve(terms.take_rows(folds != fold), 1 / (2 * INNER_FOLDS)).classifier
        held_out += float(count_errors(classifier, terms.take_rows(folds == fold)).weight / total)
    return is_proved, training, held_out
