"""From what a search found to a `Result`: the one count of errors, and the one decision of the status."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from exact01.base.arrays import Bools, Ints
from exact01.base.classifiers import Classifier
from exact01.base.confusion import Confusion
from exact01.base.criterion import Budget, Criterion, Floor, ObjectiveValue, Outcome, rates_of
from exact01.base.dataset import Dataset
from exact01.base.errors import SolverError
from exact01.base.numbers.rationals import Exact, exact_text, simplest
from exact01.base.result import Result, RuleType, Status
from exact01.base.run import Run


class ClassifierWarning(str):
    """A warning about a result's classifier, which goes when another classifier takes its place."""


TRIVIAL_WARNING = ClassifierWarning(
    "the rule is trivial: the search stopped before it found one that beats predicting a single class"
)

Ending = Literal["proved", "stopped", "heuristic"]
ResultType = TypeVar("ResultType", bound=Result[Any])


@dataclass(frozen=True)
class Answer(Generic[RuleType]):
    """What every search returns: a classifier, and a proved bound in the data set's whole weights.

    `ending` is the search's own account: it "proved" the optimum, was "stopped" by its run, or finished as a
    "heuristic". That is a claim for `recount` to check, and never makes a result optimal.
    """

    classifier: RuleType
    lower: int
    engine: str
    ending: Ending
    is_exact: bool = True  # False if the bound rests on an external solver's word
    gap: int = 0  # by which a proof may leave the bounds apart
    details: Mapping[str, Any] = field(default_factory=dict)  # fields that a subclass of `Result` adds
    criterion: Criterion | None = None  # what was asked, if not just the fewest errors
    least_loss: Exact | None = None  # the proved bound on its loss; None if nothing meets its floors
    meets_constraints: bool = True  # the user's own, beyond the criterion, by an exact test
    penalty: Exact | None = None  # if features have a cost, the classifier's. Its loss adds the errors.

    def described(self, **details: Any) -> Answer[RuleType]:
        return replace(self, details={**self.details, **details})


@dataclass(frozen=True, eq=False)
class ErrorCount:
    """A classifier's exact errors on a data set. A row on a boundary is wrong, whatever its class."""

    dataset: Dataset
    units: int  # their sum in the data set's whole weights
    winners: Ints
    tied: Bools
    is_wrong: Bools  # even where a row has no weight, as only under a budget it may

    @property
    def weight(self) -> Exact:
        return self.dataset.true_weight(self.units)

    @cached_property
    def wrong_rows(self) -> tuple[int, ...]:
        return tuple(self.dataset.source_rows[self.is_wrong & self._has_weight].tolist())

    @property
    def boundary_rows(self) -> tuple[int, ...]:
        return tuple(self.dataset.source_rows[self.tied].tolist())

    @cached_property
    def confusion(self) -> Confusion | None:
        """For two classes."""
        if self.dataset.is_multiclass:
            return None
        return Confusion.of(self.dataset.is_positive[self._has_weight], self.is_wrong[self._has_weight])

    @cached_property
    def _has_weight(self) -> Bools:
        return self.dataset.weights.astype(bool)


def count_errors(classifier: Classifier, dataset: Dataset) -> ErrorCount:
    winners, tied = classifier.winners(dataset.features)
    is_wrong = tied | (winners != dataset.codes)
    return ErrorCount(dataset, int(dataset.weights[is_wrong].sum()), winners, tied, is_wrong)


def decide_status(errors: Exact, lower_bound: Exact, otherwise: Status, gap: Exact = 0) -> Status:
    """Only this says "optimal", and only when a recount meets a proved bound."""
    if lower_bound > errors:
        raise SolverError(
            f"a classifier makes {exact_text(errors)} errors, "
            f"which refutes the lower bound of {exact_text(lower_bound)}"
        )
    if errors == lower_bound:
        return "optimal"
    if errors - lower_bound <= gap:
        return "within_gap"
    return "heuristic" if otherwise == "optimal" else otherwise


def why_unproved(run: Run, ending: Ending = "stopped") -> Status:
    return "heuristic" if ending == "heuristic" else "interrupted" if run.interrupted else "time_limit"


def outcome_of(errors: ErrorCount, dataset: Dataset) -> Outcome:
    """The wrong weight in each of two classes."""
    false_negatives = int(dataset.weights[dataset.is_positive & errors.is_wrong].sum())
    return Outcome(false_negatives, errors.units - false_negatives)


def judge(
    dataset: Dataset, answer: Answer, errors: ErrorCount, run: Run
) -> tuple[Status, ObjectiveValue | None, tuple[Floor, ...]]:
    """The status of an answer whose classifier has these errors, and how it stands by its criterion."""
    criterion, least = answer.criterion, answer.least_loss
    otherwise = why_unproved(run, answer.ending)
    if answer.penalty is not None and least is not None:
        total = errors.units + answer.penalty
        ends = (simplest(end * dataset.weight_unit) for end in (total, least))
        return decide_status(total, least, otherwise, answer.gap), ObjectiveValue("cost", *ends), ()
    if criterion is None:
        lower_bound, gap = dataset.true_weight(answer.lower), dataset.true_weight(answer.gap)
        return decide_status(errors.weight, lower_bound, otherwise, gap), None, ()
    outcome = outcome_of(errors, dataset)
    totals = _totals(dataset)
    is_allowed = answer.meets_constraints and not criterion.shortfall(outcome, totals)
    if budget := _budget(criterion, errors):
        is_allowed &= budget.positives <= budget.max_positives
    loss = criterion.loss(outcome, totals) if is_allowed else None
    if loss is None:
        status = "infeasible" if least is None else otherwise
    elif least is None:
        raise SolverError("a classifier meets the floors, which refutes the proof that none does")
    else:
        status = decide_status(loss, least, otherwise, answer.gap)
    value, bound = (criterion.value_of(end, dataset.weight_unit) for end in (loss, least))
    return status, ObjectiveValue(criterion.objective, value, bound), _floors(criterion, outcome, totals)


def _totals(dataset: Dataset) -> Outcome:
    return Outcome(dataset.class_totals[1], dataset.class_totals[0])


def _floors(criterion: Criterion, outcome: Outcome, totals: Outcome) -> tuple[Floor, ...]:
    rates = rates_of(outcome, totals)
    return tuple(Floor(name, floor, rates[name]) for name, floor in criterion.floors.items())


def _budget(criterion: Criterion | None, errors: ErrorCount) -> Budget | None:
    if criterion is None or criterion.max_positives is None:
        return None
    return Budget(criterion.max_positives, int((errors.winners == 1).sum()))


def _classifier_fields(classifier: Classifier, dataset: Dataset, errors: ErrorCount) -> dict[str, Any]:
    warning = classifier.float_warning(dataset.features, errors.winners, errors.tied)
    return {
        "classifier": classifier,
        "errors": errors.weight,
        "wrong_rows": errors.wrong_rows,
        "boundary_rows": errors.boundary_rows,
        "confusion": errors.confusion,
        "float_safe": warning is None,
        "warnings": () if warning is None else (ClassifierWarning(warning),),
    }


def _trivial_errors(dataset: Dataset) -> Exact:
    """Those of always predicting the heaviest class."""
    return dataset.true_weight(dataset.total_weight - max(dataset.class_totals))


def recount(
    dataset: Dataset, answer: Answer, run: Run, kind: Any = Result, source: Dataset | None = None
) -> Any:
    """The answer as a `Result`, or as the subclass `kind` that takes its details.

    If `dataset` holds the terms of a basis, `source` is the data that they were made from.
    """
    errors, lower_bound = count_errors(answer.classifier, dataset), dataset.true_weight(answer.lower)
    counted = _classifier_fields(answer.classifier, dataset, errors)
    status, counted["objective"], counted["floors"] = judge(dataset, answer, errors, run)
    if answer.ending == "proved" and status not in ("optimal", "within_gap", "infeasible"):
        raise SolverError(
            f"the search ({answer.engine}) proved {exact_text(lower_bound)}, "
            f"but its classifier recounts to {exact_text(counted['errors'])}"
        )
    is_trivial = status in ("time_limit", "interrupted") and counted["errors"] >= _trivial_errors(dataset)
    is_trivial &= answer.criterion is None  # a floor may well cost more errors than a constant makes
    counted["warnings"] = (*run.warnings, *([TRIVIAL_WARNING] if is_trivial else []), *counted["warnings"])
    return kind(
        status=status,
        lower_bound=lower_bound,
        n=int(np.count_nonzero(dataset.weights)),
        budget=_budget(answer.criterion, errors),
        engine=answer.engine,
        proof="exact" if answer.is_exact else "solver",
        seed=run.seed,
        data_hash=(source or dataset).digest,
        seconds=run.elapsed,
        **counted,
        **answer.details,
    )


def restate(result: ResultType, **changes: Any) -> ResultType:
    """The result with other errors or another bound, and the status that follows from them."""
    errors, lower_bound = changes.get("errors", result.errors), changes.get("lower_bound", result.lower_bound)
    otherwise: Status = (
        "heuristic" if result.status == "within_gap" and lower_bound < result.lower_bound else result.status
    )
    return replace(result, status=decide_status(errors, lower_bound, otherwise), **changes)


def with_rival(
    result: ResultType, dataset: Dataset, rival: Classifier, criterion: Criterion | None = None
) -> ResultType:
    """The result with `rival`, if that recounts to fewer errors. It is of the model, within its floors."""
    errors = count_errors(rival, dataset)
    if result.meets_floors and errors.weight >= result.errors:
        return result
    counted = _classifier_fields(rival, dataset, errors)
    kept = [text for text in result.warnings if not isinstance(text, ClassifierWarning)]
    counted["warnings"] = (*kept, *counted["warnings"])
    if criterion is not None:
        counted["objective"] = ObjectiveValue("errors", errors.weight, result.lower_bound)
        counted["floors"] = _floors(criterion, outcome_of(errors, dataset), _totals(dataset))
    return restate(result, **counted)
