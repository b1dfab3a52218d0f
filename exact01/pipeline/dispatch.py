"""The one way from a question to a result, under the command, `solve`, `compare` and the estimator."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from exact01.base.compiling import off_the_clock
from exact01.base.criterion import ObjectiveValue, Reward
from exact01.base.errors import InputError
from exact01.base.result import Result
from exact01.base.run import Run, TracePoint
from exact01.data.splits import Splits
from exact01.models.frontier import RocFrontier
from exact01.pipeline.advice import next_step, rare_class_warning
from exact01.pipeline.compatibility import check_question
from exact01.pipeline.compile_ahead import compiling_ahead
from exact01.pipeline.question import Question
from exact01.pipeline.settings import Settings

DEFAULTS = Settings()
SHARE_BEFORE_FOLDS = 0.5  # of a time limit


def solve_question(
    question: Question,
    settings: Settings = DEFAULTS,
    before_certificate: Callable[[Result[Any]], None] = lambda result: None,
) -> Result[Any]:
    """The model's best classifier or, at a time limit or Ctrl-C, the best so far.

    A certificate can take long to write, so `before_certificate` is shown the result first.
    """
    question = _with_class_resolved(question)
    check_question(question, settings)
    add_risk_bound, dataset = _risk_bound(question), question.dataset
    splits = Splits(folds=question.goal.folds, repeats=question.goal.repeats)
    splits.of(dataset, settings.seed)  # to refuse an impossible split before the work
    # The searches are imported last, so that bad input is refused without waiting for numba.
    with off_the_clock():
        from exact01.pipeline.files import certify
        from exact01.pipeline.searching import search_model

    with settings.start_run() as run, compiling_ahead(question, settings, run.threads), ExitStack() as files:
        run.weight_unit, run.trace = dataset.weight_unit, []
        run.warnings += dataset.warnings
        _ = dataset.digest  # the result needs it, and on a large table it should not come after the limit
        with run.limited_to(SHARE_BEFORE_FOLDS if splits.folds else 1):
            result, search = search_model(question, settings, run, files)
        result = _with_advice(_with_trace(add_risk_bound(result), run), question, settings, run)
        if splits.folds:
            result = _with_validation(result, question, splits, settings, run)
        if question.goal.objective and result.objective is None:
            result = replace(result, objective=ObjectiveValue("errors", result.errors, result.lower_bound))
        if dataset.has_rewards:
            result = replace(result, reward=Reward.of(result.classifier, dataset, result.lower_bound))
        if settings.certificate:
            assert search is not None
            before_certificate(result)
            result = certify(question, settings, search, result)
    return result


def roc_of(question: Question, settings: Settings = DEFAULTS) -> RocFrontier:
    """The model's undominated pairs of errors or, at a time limit or Ctrl-C, the best so far."""
    check_question(question, settings, also=["roc"])
    with off_the_clock():
        from exact01.pipeline.roc import trace_frontier

    with settings.start_run() as run, compiling_ahead(question, settings, run.threads), ExitStack() as files:
        run.warnings += question.dataset.warnings
        return trace_frontier(question, settings, run, files)


def _with_class_resolved(question: Question) -> Question:
    """A hypothesis class as an object. Halfspaces are the linear model under another name."""
    model = question.model
    if isinstance(model.hypothesis_class, str) and model.hypothesis_class == "linear":
        return question
    from exact01.classes.lifted import Halfspaces
    from exact01.classes.names import as_class

    family = as_class(model.hypothesis_class)
    if isinstance(family, Halfspaces):
        model = replace(model, hypothesis_class="linear", fit_intercept=model.fit_intercept and family.affine)
    else:
        model = replace(model, hypothesis_class=family)
    return replace(question, model=model)


def _risk_bound(question: Question) -> Callable[[Result[Any]], Result[Any]]:
    """What `delta` does to a result. The bound is worked out before the search, as it may be refused."""
    if question.goal.delta is None:
        return lambda result: result
    from exact01.pipeline.risk import model_deviation, with_risk_bound

    deviation = model_deviation(question.dataset, question.model, question.goal)
    return lambda result: with_risk_bound(result, deviation)


def _with_advice(result: Result[Any], question: Question, settings: Settings, run: Run) -> Result[Any]:
    if warning := rare_class_warning(result, question):
        return replace(result, warnings=(*result.warnings, warning))
    if result.status in ("time_limit", "interrupted"):
        return replace(result, advice=next_step(result, question, settings, run.share_done()))
    return result


def _with_validation(
    result: Result[Any], question: Question, splits: Splits, settings: Settings, run: Run
) -> Result[Any]:
    with off_the_clock():
        from exact01.pipeline.folds import cross_validate

    try:
        validation = cross_validate(question, splits, settings, run)
        cause = "the run ended before any fold did"
    except InputError as error:  # such as an option that names a condition which a training part lacks
        validation, cause = None, f"in a training part, {error}"
    warnings = result.warnings if validation else (*result.warnings, f"there is no validation: {cause}")
    return replace(result, validation=validation, warnings=warnings, seconds=run.elapsed)


def _with_trace(result: Result[Any], run: Run) -> Result[Any]:
    """The trace ends with the result's own bounds, which are those of its objective if that is a weight."""
    objective, trace = result.objective, run.trace or []
    last = TracePoint(result.seconds, result.errors if result.meets_floors else None, result.lower_bound)
    if objective is not None and objective.name != "f1":
        last = last._replace(errors=objective.value, lower_bound=objective.bound or 0)
    is_new = not trace or trace[-1][1:] != last[1:]
    return replace(result, trace=(*trace, last) if is_new else tuple(trace))
