"""Checking a certificate against a data set: its classifier, its presolve, and then its argument."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from exact01.base.arrays import BigInts, Ints
from exact01.base.classifiers import LinearClassifier
from exact01.base.criterion import Budget, Floor, ObjectiveValue
from exact01.base.dataset import Dataset
from exact01.base.display import Block, Displayable
from exact01.base.numbers.rationals import Exact, exact_text, to_fraction
from exact01.base.text import printable
from exact01.proof.facts import bound_on_points, class_weights, read_presolve
from exact01.proof.format import Reader, require


@dataclass(frozen=True)
class Verdict(Displayable):
    """If `valid`, the classifier in the certificate has `errors` and none has fewer than `lower_bound`.

    With `fit_intercept` False, that is a claim about the classifiers without an intercept only.
    With a `model`, it is about those that its lines describe, and `classifier` is the certified one.
    With an `objective`, it is about those within the `floors` or `budget`, and its bound is certified too.
    """

    valid: bool
    errors: Exact | None = None
    lower_bound: Exact | None = None
    fit_intercept: bool | None = None
    reason: str | None = None
    model: tuple[str, ...] = field(default=(), repr=False)
    classifier: LinearClassifier | None = field(default=None, repr=False)
    objective: ObjectiveValue | None = field(default=None, repr=False)
    floors: tuple[Floor, ...] = field(default=(), repr=False)
    budget: Budget | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        return self.valid

    def _ends(self) -> dict[str, Exact]:
        ends = {"errors": self.errors, "lower bound": self.lower_bound}
        return {name: end for name, end in ends.items() if end is not None}

    def _view(self) -> list[Block]:
        if not self.valid:
            return [{"certificate": "rejected", "reason": str(self.reason)}]
        scope = "valid" if self.fit_intercept else "valid, for classifiers without an intercept"
        ends = {name: exact_text(end) for name, end in self._ends().items()}
        return [{"certificate": scope} | self.model_lines() | ends]

    def model_lines(self) -> dict[str, str]:
        if not self.model:
            return {}
        lines = {"model": "\n".join(map(printable, self.model)), "classifier": str(self.classifier)}
        if self.floors:
            lines["floors"] = ", ".join(map(str, self.floors))
        if self.budget is not None:
            lines["budget"] = str(self.budget)
        return lines if self.objective is None else lines | {"objective": str(self.objective)}


def check(reader: Reader, dataset: Dataset) -> Verdict:
    """A valid verdict, or `Rejected`. The hash only makes a refusal quick: nothing below relies on it."""
    if isinstance(floors := reader.header.get("floors"), dict) and floors.get("max_positives") is not None:
        dataset = dataset.with_weightless_rows or dataset
    require(
        reader.header.get("data_hash") == dataset.digest,
        "the certificate is for other data: the cells, labels, weights or order of the rows differ",
    )
    intercept, errors, lower_bound = reader.number(), reader.number(), reader.number()
    require(intercept <= 1, "the intercept flag is neither 0 nor 1")
    require(Fraction(*_positive(reader.integers(2))) == dataset.weight_unit, "the unit of weight is wrong")
    verdict = Verdict(True, dataset.true_weight(errors), dataset.true_weight(lower_bound), bool(intercept))
    if "model" in reader.header:
        verdict = _check_model(reader, dataset, verdict, errors, lower_bound)
    else:
        classifier = reader.integers(dataset.features.shape[1] + intercept)
        points, positive, negative = _merge(reader, dataset, intercept)
        scores = points @ classifier
        recount = int(positive[scores <= 0].sum() + negative[scores >= 0].sum())
        require(recount == errors, "the classifier does not have the errors that the certificate states")
        proved = bound_on_points(reader, points, positive, negative)
        require(proved >= lower_bound, "the stated lower bound is above the one that is proved")
    require(reader.left == 0, "the certificate is oversized: it goes on after its proof")
    return verdict


def _check_model(reader: Reader, dataset: Dataset, claim: Verdict, errors: int, lower_bound: int) -> Verdict:
    # Imported here, so that a plain certificate does not wait for numba.
    from exact01.proof.models.cost import check_cost
    from exact01.proof.models.floors import FloorsChecker
    from exact01.proof.models.records import check_records, check_rule
    from exact01.proof.models.statement import StatedModel

    require(not dataset.has_fine_weights, "the weights of a problem are oversized")
    model = StatedModel(
        reader.header["model"], dataset, reader.header.get("thresholds_between_values") is True
    )
    intercept = bool(claim.fit_intercept)
    classifier, signs = check_rule(reader, model, dataset, intercept, errors)
    claim = replace(claim, model=tuple(model.lines()), classifier=classifier)
    if "floors" in reader.header:
        return replace(claim, **FloorsChecker(reader, model, dataset, intercept).check(signs, lower_bound))
    require(lower_bound <= errors, "the stated lower bound is above the errors of the classifier")
    if reader.header.get("objective") == "cost":
        line, total = check_cost(reader, model, dataset, intercept, classifier.weights, errors, lower_bound)
        return replace(claim, model=(*claim.model, line), objective=total)
    check_records(reader, model, dataset, intercept, lower_bound)
    return claim


def _positive(values: BigInts) -> BigInts:
    require(min(values) > 0, "the unit of weight is not positive")
    return values


def _merge(reader: Reader, dataset: Dataset, intercept: int) -> tuple[BigInts, Ints, Ints]:
    """For each group of equal points: a positive multiple of (x, 1) or of x, and its weight in each class."""
    n, d = dataset.features.shape
    firsts, groups = read_presolve(reader, n)
    numerators, denominators = np.ones((2, len(firsts), d + intercept), object)
    for column in range(d):
        cells = dataset.features.spelled.get(column, dataset.features.floats[:, column])
        distinct, codes = np.unique(cells, return_inverse=True)
        ratios = np.array([to_fraction(cell).as_integer_ratio() for cell in distinct.tolist()], object)
        others = np.flatnonzero(codes != codes[firsts][groups])
        same = ratios[codes[others]] == ratios[codes[firsts][groups[others]]]
        require(same.all(), "the presolve merges points that differ")
        numerators[:, column], denominators[:, column] = ratios[codes[firsts]].T
    points = numerators * (np.lcm.reduce(denominators, axis=1, initial=1)[:, None] // denominators)
    return points, *class_weights(dataset, groups, len(firsts))
