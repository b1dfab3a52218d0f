"""One data set, solved exactly and fitted by each surrogate, and how far each falls from the optimum."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from operator import truediv
from typing import Any

import numpy as np

from exact01.base.blas import one_blas_thread
from exact01.base.dataset import Dataset
from exact01.base.display import Block, Displayable, Tabulated
from exact01.base.errors import InputError
from exact01.base.numbers.rationals import Exact, decimal_text, exact_text, json_number, simplest
from exact01.base.recount import with_rival
from exact01.base.result import Result
from exact01.base.run import Run
from exact01.models.classifiers import output_layer
from exact01.models.space import WeightSpace, describe, space_of
from exact01.models.spec import Model
from exact01.pipeline import dispatch
from exact01.pipeline.question import Question
from exact01.pipeline.settings import Settings
from exact01.surrogates.constrained import OutsideModel, adjustments, fit_within
from exact01.surrogates.fits import FitInputs, json_float
from exact01.surrogates.losses import Loss
from exact01.surrogates.minimize import TOO_THIN
from exact01.surrogates.objective import Note
from exact01.surrogates.separation import NotSeparable
from exact01.surrogates.sparse import L1_SUFFIX, chosen_columns, fit_on_columns, fit_on_l1_path
from exact01.surrogates.training import ClassificationTrainer, make_basis
from exact01.surrogates.tuning import Recipe, TunedFit, fit_tuned
from exact01.surrogates.validation import Validation

# A limit meant for the search, such as 0, should not cut short a fit that takes a moment.
LEAST_FIT_SECONDS = 1.0
SPARSE_FITS = f"each loss is fitted on the optimum's features, and with {L1_SUFFIX} on those of its L1 path"
LAYER_ONLY = "the optimum and the gaps cover the output layer only: other units may do better"

Fitter = tuple[Loss, str, Callable[[Run], TunedFit]]  # a row of the comparison: its loss, name and fit


@dataclass(frozen=True, repr=False)
class Gap(Displayable, TunedFit):
    """One surrogate against the optimum. Each pair is (low, high), and equal once the optimum is proved.

    A fit that the time limit stopped has None for its gaps. Rows index the data as given, from 0.
    """

    gap_low: Exact | None
    gap_high: Exact | None
    points: tuple[float, float] | None  # the gap as a percentage of the total weight
    ratio: tuple[float, float] | None  # errors over the optimum, with 0/0 = 1
    lost_rows: tuple[int, ...]  # wrong here, and right in the optimum
    won_rows: tuple[int, ...]  # right here, and wrong in the optimum

    @property
    def loss(self) -> str:
        return self.fit.loss

    @property
    def objective(self) -> float:
        return self.fit.objective

    @property
    def finished(self) -> bool:
        return self.gap_low is not None

    @property
    def gap(self) -> Exact | None:
        """None while the optimum is unproved."""
        return self.gap_low if self.gap_low == self.gap_high else None

    def _view(self) -> list[Block]:
        ends = dict.fromkeys(decimal_text(end) for end in (self.gap_low, self.gap_high) if end is not None)
        lines = {"loss": self.loss, "errors": decimal_text(self.errors)}
        lines["gap"] = " to ".join(ends) or "none, since the fit did not finish"
        return [lines | {"regulariser": str(self.fit.regularizer), "classifier": str(self.classifier)}]

    def _records(self) -> list[dict[str, object]]:
        return self.classifier.weight_records()

    def to_dict(self) -> dict[str, Any]:
        record = self.fit.to_dict()
        for key in ("task", "n", "d", "features", "classes", "version", "wrong_rows", "boundary_rows"):
            del record[key]
        record |= {
            "errors": json_number(self.errors),
            "untuned_errors": json_number(self.untuned_errors),
            "weights": [exact_text(weight) for weight in self.classifier.weights],
            "intercept": exact_text(self.classifier.intercept),
            "finished": self.finished,
        }
        for name, count in (("gap", self.gap), ("gap_low", self.gap_low), ("gap_high", self.gap_high)):
            record[name] = None if count is None else json_number(count)
        for name, ends in (("points", self.points), ("ratio", self.ratio)):
            low, high = ends or (None, None)
            record[name] = None if self.gap is None else json_float(low)
            record |= {f"{name}_low": json_float(low), f"{name}_high": json_float(high)}
        record["path"] = [
            {"penalty": step.fit.regularizer.penalty, "errors": json_number(step.errors)}
            for step in self.path
        ]
        return record | {"lost_rows": list(self.lost_rows), "won_rows": list(self.won_rows)}


@dataclass(frozen=True, repr=False)
class Comparison(Tabulated):
    """The optimum and each surrogate's gap. `skipped` says why a loss has none."""

    optimum: Result
    reference: Result  # what the gaps are measured from: the optimum, or with a basis that of its terms
    surrogates: tuple[Gap, ...]
    total_weight: Exact
    recipe: Recipe
    skipped: dict[str, str]
    scope: str  # with a basis or few features, what the reference covers
    interrupted: bool
    validation: Validation | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The earliest pickles call the reference `layer`, and have None there without a basis."""
        vars(self).update({"reference": state.pop("layer", None) or state["optimum"]} | state)

    def __getitem__(self, loss: str) -> Gap:
        return {gap.loss: gap for gap in self.surrogates}[loss]

    def to_dict(self) -> dict[str, Any]:
        """The object that `exact01 compare --json` prints."""
        record = {
            "optimum": self.optimum.to_dict(),
            "surrogates": [gap.to_dict() for gap in self.surrogates],
            "skipped": self.skipped,
        }
        return record if self.validation is None else record | {"validation": self.validation.to_dict()}


@one_blas_thread()
def fit_all_losses(dataset: Dataset, model: Model, recipe: Recipe, options: Settings) -> Comparison:
    """Every loss gets the same terms as the optimum. Ctrl-C in the search leaves each gap an interval."""
    if recipe.best_threshold and not model.fit_intercept:
        raise InputError("the best threshold is an intercept, but the classifiers are to have none")
    with options.start_run() as run:
        basis = make_basis(dataset, model, run)
    if run.interrupted:
        raise KeyboardInterrupt
    trainer = ClassificationTrainer(dataset, basis, model.fit_intercept)
    left = run.remaining if model.is_learned else options.time_limit
    space, criterion = space_of(trainer.terms, model), recipe.floors.criterion
    layer_model = replace(model, degree=1, cuts=None, basis=None, rbf=None, rbf_width=None, hidden=None)
    # The search is told nothing of the fits, so each is an independent check of its bound.
    question = Question(trainer.terms, layer_model, recipe.floors)
    search = partial(dispatch.solve_question, question, replace(options, time_limit=left))
    reference: Any = search() if model.max_features else None
    fits, skipped = _fit_each_loss(list(_fitters(space, recipe, trainer, reference)), options)
    reference = reference or search()
    if reference.status == "infeasible":
        raise InputError("no classifier of the model meets the floors, so there is nothing to compare")
    scopes = [*([SPARSE_FITS] if model.max_features else []), *adjustments(space, criterion)]
    if model.is_constrained:
        reference = replace(reference, model=describe(space, trainer.terms, model))
        scopes.insert(0, f"model: {reference.model}")
    if reference.errors == 0 and recipe.descent is None and not scopes:
        fits = [(loss, _checked_on_separable_data(tuned, loss)) for loss, tuned in fits]
    if best := min((tuned for _, tuned in fits), key=lambda tuned: tuned.errors, default=None):
        found = reference
        reference = with_rival(found, trainer.terms, output_layer(best.classifier), criterion)
        if reference is not found and model.is_constrained:
            reference = replace(reference, path=(), totals=())
    optimum = reference
    if basis is not None:
        from exact01.pipeline.searching import as_model_result, with_basis

        optimum = with_basis(
            basis, reference if model.is_constrained else as_model_result(reference), dataset
        )
        scopes.insert(0, f"basis: {basis}; {LAYER_ONLY}" if basis.learned else f"basis: {basis}")
    scope = "; ".join(scopes)
    for loss, tuned in fits:
        tuned.fit._with_plot_data(
            FitInputs(dataset, loss, recipe.descent, model.fit_intercept, replace(options, progress=None))
        )
    optimum._with_plot_data(dataset)
    total = dataset.true_weight(dataset.total_weight)
    gaps = tuple(_gap(tuned, reference, total) for _, tuned in fits)
    return Comparison(
        optimum, reference, gaps, total, recipe, skipped, scope, reference.status == "interrupted"
    )


def _fitters(
    space: WeightSpace, recipe: Recipe, trainer: ClassificationTrainer, sparse_optimum: Result | None
) -> Iterator[Fitter]:
    for loss in recipe.losses:
        ways = {loss.name: partial(fit_tuned, loss, recipe, trainer)}
        if sparse_optimum is not None:
            columns = chosen_columns(space, sparse_optimum.classifier.weights)
            ways[loss.name] = partial(fit_on_columns, columns, loss, recipe, trainer)
            if loss.takes_penalty:
                ways[loss.name + L1_SUFFIX] = partial(fit_on_l1_path, space, loss, recipe, trainer)
        for name, fit in ways.items():
            yield loss, name, partial(fit_within, space, fit, loss, recipe, trainer)


def _fit_each_loss(
    fitters: list[Fitter], options: Settings
) -> tuple[list[tuple[Loss, TunedFit]], dict[str, str]]:
    """The fits, which share one time limit, and why any loss has none."""
    fits, skipped = [], {}
    limit = math.inf if options.time_limit is None else options.time_limit
    with replace(options, time_limit=None).start_run() as run:
        for done, (loss, name, fit) in enumerate(fitters):
            run.share_done = partial(truediv, done, len(fitters))
            seconds = max((limit - run.elapsed) / (len(fitters) - done), LEAST_FIT_SECONDS)
            try:
                fits.append((loss, fit(run.part(seconds))))
            except (NotSeparable, OutsideModel) as error:
                skipped[name] = str(error)
            if run.interrupted:
                raise KeyboardInterrupt
    return fits, skipped


def _checked_on_separable_data(tuned: TunedFit, loss: Loss) -> TunedFit:
    """There a loss that vanishes at large margins makes no errors at its minimum, whatever the residual."""
    fit = tuned.fit
    with np.errstate(all="ignore"):
        at_zero, far = loss.value(np.array([0, 1e3]))
    if not fit.errors or fit.regularizer.is_active or fit.was_stopped or not far == 0 < at_zero:
        return tuned
    return replace(tuned, fit=fit.with_notes(Note("not_converged", TOO_THIN), converged=False))


def _gap(tuned: TunedFit, optimum: Result, total: Exact) -> Gap:
    low, high = (simplest(Fraction(tuned.errors - end)) for end in (optimum.errors, optimum.lower_bound))
    wrong, reference = set(tuned.wrong_rows), set(optimum.wrong_rows)
    gap = Gap(
        **vars(tuned),
        gap_low=low,
        gap_high=high,
        points=(float(100 * low / total), float(100 * high / total)),
        ratio=(_ratio(tuned.errors, optimum.errors), _ratio(tuned.errors, optimum.lower_bound)),
        lost_rows=tuple(sorted(wrong - reference)),
        won_rows=tuple(sorted(reference - wrong)),
    )
    return (
        replace(gap, gap_low=None, gap_high=None, points=None, ratio=None) if tuned.fit.was_stopped else gap
    )


def _ratio(errors: Exact, optimum: Exact) -> float:
    return float(errors / optimum) if optimum else math.inf if errors else 1.0
