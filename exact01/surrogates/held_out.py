"""Running a comparison again on each training part, and testing it on the rows that were held out."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Bools
from exact01.base.classifiers import Classifier
from exact01.base.dataset import Dataset
from exact01.base.intervals import Resampling
from exact01.base.numbers.rationals import Exact
from exact01.base.recount import count_errors
from exact01.base.run import Progress
from exact01.data.splits import DEFAULT_OPTIMA, Splits, TrainTestSplit
from exact01.models.classifiers import BasisClassifier
from exact01.models.expansion import expanded
from exact01.models.space import WeightSpace, space_of
from exact01.models.spec import Model
from exact01.pipeline.settings import Settings
from exact01.surrogates.comparison import Comparison, fit_all_losses
from exact01.surrogates.sparse import chosen_columns
from exact01.surrogates.tuning import Recipe
from exact01.surrogates.validation import Fold, FoldErrors, Validation

NOTE_SECONDS = 2


class TestedSplit(NamedTuple):
    """Which test rows the optimum gets wrong, and which each loss does whose fit finished."""

    fold: Fold
    optimum_wrong: Bools
    wrong: dict[str, Bools]


def compare_model(
    dataset: Dataset, model: Model, recipe: Recipe, options: Settings, splits: Splits
) -> Comparison:
    """Ctrl-C in the validation keeps the splits that are done."""
    parts = splits.of(dataset, options.seed)  # first, to refuse an impossible split before the work
    comparison = fit_all_losses(dataset, model, recipe, options)
    if parts and not comparison.interrupted:
        done: list[TestedSplit] = []
        with suppress(KeyboardInterrupt):
            for tested in _test_each(dataset, model, comparison, options, splits, parts):
                done.append(tested)
        validation = _pooled(done, splits.test or dataset, splits, parts) if done else None
        comparison = replace(comparison, validation=validation, interrupted=len(done) < len(parts))
    return comparison._with_plot_data(dataset)


def _test_each(
    dataset: Dataset,
    model: Model,
    whole: Comparison,
    options: Settings,
    splits: Splits,
    parts: list[TrainTestSplit],
) -> Iterator[TestedSplit]:
    """Fit, tune and learn units anew on each training part."""
    source, recipe = splits.test or dataset, replace(whole.recipe, path=False)
    noted_at = -math.inf
    for number, part in enumerate(parts, 1):
        if options.progress and part.training is not None and time.monotonic() > noted_at + NOTE_SECONDS:
            noted_at = time.monotonic()
            options.progress(Progress(None, 0, 0.0, f"held-out split {number} of {len(parts)}"))
        training = dataset if part.training is None else dataset.take_rows(part.training)
        found = whole if part.training is None else fit_all_losses(training, model, recipe, options)
        if found.interrupted:
            raise KeyboardInterrupt
        test = source.take_rows(part.test)
        optima = _optimal_classifiers(training, model, found, options, splits.optima or DEFAULT_OPTIMA)
        finished = [gap for gap in found.surrogates if gap.finished]
        yield TestedSplit(
            _fold(part, training, test, found, optima),
            count_errors(found.optimum.classifier, test).is_wrong,
            {gap.loss: count_errors(gap.classifier, test).is_wrong for gap in finished},
        )


def _pooled(
    done: list[TestedSplit], source: Dataset, splits: Splits, parts: list[TrainTestSplit]
) -> Validation:
    """The errors on the held-out rows of the first `parts`, which are `done`."""
    folds = [split.fold for split in done]
    tested = [part.test for part in parts[: len(done)]]
    weights = (source.weights / source.weights.max()).astype(float)
    pooling = Resampling(tested, weights, [fold.n_training for fold in folds])
    reference = [split.optimum_wrong for split in done]
    complete = {
        loss: [split.wrong[loss] for split in done]
        for loss in done[0].wrong
        if all(loss in split.wrong for split in done)
    }
    return Validation(
        scheme=str(splits),
        holdout=None if splits.holdout is None else float(splits.holdout),
        folds=None if splits.folds is None else parts[-1].fold + 1,
        repeats=parts[-1].repeat + 1,
        n=len(np.unique(np.concatenate(tested))),
        optimum=pooling.rate(reference),
        rates={loss: pooling.rate(found) for loss, found in complete.items()},
        excess={loss: pooling.excess(found, reference) for loss, found in complete.items()},
        per_fold=tuple(folds),
        splits_left=len(parts) - len(done),
    )


def _optimal_classifiers(
    training: Dataset, model: Model, found: Comparison, options: Settings, count: int
) -> list[Classifier]:
    """The proved optimum, and what other seeds find. They stop on meeting it, with no second proof.

    With a limit on the features, they keep to those of the optimum.
    """
    from exact01.search.contract import Context
    from exact01.search.driver import drive
    from exact01.search.linear import LinearSearch

    if found.reference.status != "optimal":
        return []
    first = found.optimum.classifier
    optima, basis = [first], getattr(first, "basis", None)
    # The search below is for the fewest errors with free weights, of 64 bits.
    if training.has_fine_weights or model.signs or model.integer_weights or found.recipe.floors.criterion:
        return optima
    terms, bound = expanded(training, basis), int(found.reference.errors / training.weight_unit)
    columns = list(range(len(terms.feature_names)))
    if model.max_features is not None:
        columns = chosen_columns(space_of(terms, model), first.weights)
    space = WeightSpace.free(len(columns), model.fit_intercept)
    make = partial(LinearSearch, known_bound=bound)
    for seed in np.random.default_rng(options.seed).integers(2**63, size=count - 1).tolist():
        again = replace(options, seed=seed, engine="auto", solver=None)
        with again.start_run() as run:
            run.weight_unit = terms.weight_unit
            search = drive(make, terms.take_columns(columns), space, Context.local(again, run))
            layer = search.classifier(run.overtime()).widened(columns, terms.feature_names)
        if run.interrupted:
            raise KeyboardInterrupt
        if count_errors(layer, terms).units == bound:
            optima.append(layer if basis is None else BasisClassifier(basis, layer, first.feature_names))
    return optima


def _fold(
    part: TrainTestSplit, training: Dataset, test: Dataset, found: Comparison, optima: list[Classifier]
) -> Fold:
    def tested(classifier: Classifier) -> Exact:
        return count_errors(classifier, test).weight

    return Fold(
        repeat=part.repeat,
        fold=part.fold,
        n_training=len(training.codes),
        n_test=len(test.codes),
        test_weight=test.true_weight(test.total_weight),
        status=found.reference.status,
        optimum=FoldErrors(found.reference.errors, tested(found.optimum.classifier)),
        surrogates={
            gap.loss: FoldErrors(
                gap.errors, tested(gap.classifier), gap.fit.regularizer.penalty, gap.finished
            )
            for gap in found.surrogates
        },
        optima=tuple(map(tested, optima)),
        distinct_optima=len({count_errors(optimum, training).wrong_rows for optimum in optima}),
        stopped_fits=sum(gap.fit.was_stopped for gap in found.surrogates),
    )
