"""Floors on recall, specificity and precision, budgets, rewards, and what is optimised under them."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from math import floor
from typing import TYPE_CHECKING, Any, NamedTuple

from exact01.base.errors import InputError
from exact01.base.numbers.rationals import Exact, decimal_text, exact_text, json_number, simplest
from exact01.base.text import counted, listed, quoted

if TYPE_CHECKING:
    from exact01.base.classifiers import Classifier
    from exact01.base.dataset import Dataset

OBJECTIVES = ("errors", "false-positives", "false-negatives", "f1")
RATES = ("recall", "specificity", "precision")


class Outcome(NamedTuple):
    """A classifier's wrong weight in each class, in a data set's whole weights.

    The outcome of getting every row wrong is called `totals`.
    """

    false_negatives: int
    false_positives: int


class HalfPlane(NamedTuple):
    """The outcomes whose cost, at these two prices, is at most `most`."""

    per_false_negative: int
    per_false_positive: int
    most: int


def checked_floor(name: str, value: object) -> Fraction:
    from exact01.base.numbers.scalars import named_number

    if isinstance(value, bool) or not 0 <= (share := named_number(name, value)) <= 1:
        raise InputError(f"{name} must be a share from 0 to 1, such as 0.9 or 2/3, not {quoted(value)}")
    return share


def checked_objective(value: object) -> str:
    name = value.replace("_", "-") if isinstance(value, str) else None
    if name is None or name not in OBJECTIVES:
        raise InputError(f"objective must be one of {listed(OBJECTIVES)}, not {quoted(value)}")
    return name


def rates_of(outcome: Outcome, totals: Outcome) -> dict[str, Fraction | None]:
    """Each of RATES, or None where no row enters it."""
    hits, rejections = (total - wrong for total, wrong in zip(totals, outcome, strict=True))
    shares = [
        (hits, totals.false_negatives),
        (rejections, totals.false_positives),
        (hits, hits + outcome.false_positives),
    ]
    return {name: Fraction(*share) if share[1] else None for name, share in zip(RATES, shares, strict=True)}


@dataclass(frozen=True)
class Criterion:
    """Which outcomes are acceptable, and which of those is best. A floor of zero is no floor.

    Fewer false negatives or fewer false positives never break a floor, and never raise the loss.
    `max_positives` is a budget of rows that may be predicted positive. It goes with nothing else.
    """

    min_recall: Fraction = Fraction(0)
    min_specificity: Fraction = Fraction(0)
    min_precision: Fraction = Fraction(0)
    objective: str = "errors"
    max_positives: int | None = None

    def stated(self) -> dict[str, str]:
        """As a certificate and a checkpoint state it."""
        return {name: str(value) for name, value in vars(self).items() if value is not None}

    @property
    def floors(self) -> dict[str, Fraction]:
        return {name: least for name in RATES if (least := getattr(self, f"min_{name}"))}

    def shortfall(self, outcome: Outcome, totals: Outcome) -> Exact:
        """By how much the rates miss their floors together. A floor on precision needs a prediction."""
        rates = rates_of(outcome, totals)
        rates["precision"] = rates["precision"] or Fraction(0)
        gaps = [least - rate for name, least in self.floors.items() if (rate := rates[name]) is not None]
        return sum(gap for gap in gaps if gap > 0)

    def half_planes(self, totals: Outcome) -> list[HalfPlane]:
        """An outcome meets the floors exactly if it lies in all of these."""
        positive, negative = totals
        planes = []
        if self.min_recall:
            planes.append(HalfPlane(1, 0, floor((1 - self.min_recall) * positive)))
        if self.min_specificity:
            planes.append(HalfPlane(0, 1, floor((1 - self.min_specificity) * negative)))
        if self.min_precision:
            part, whole = self.min_precision.as_integer_ratio()
            planes += [
                HalfPlane(whole - part, part, (whole - part) * positive),
                HalfPlane(1, 0, positive - 1),
            ]
        return planes

    def loss(self, outcome: Outcome, totals: Outcome) -> Exact:
        """What is minimised: a weight, or 1 - F1."""
        false_negatives, false_positives = outcome
        if self.objective == "f1":
            positive = totals.false_negatives
            if not positive:
                return 1
            return Fraction(
                false_negatives + false_positives, 2 * positive - false_negatives + false_positives
            )
        return {
            "errors": false_negatives + false_positives,
            "false-positives": false_positives,
            "false-negatives": false_negatives,
        }[self.objective]

    def value_of(self, loss: Exact | None, weight_unit: Fraction) -> Exact | None:
        """A loss as the objective that the user named."""
        if loss is None:
            return None
        return simplest(Fraction(1 - loss) if self.objective == "f1" else loss * weight_unit)

    def loss_of(self, value: Exact | None, weight_unit: Fraction) -> Exact | None:
        """The inverse of `value_of`."""
        return None if value is None else 1 - value if self.objective == "f1" else value / weight_unit

    def below(self, loss: Exact, totals: Outcome) -> HalfPlane:
        """The outcomes of less loss than this."""
        if self.objective == "f1":
            part, whole = loss.as_integer_ratio()
            return HalfPlane(whole + part, whole - part, 2 * part * totals.false_negatives - 1)
        counts = self.objective != "false-positives", self.objective != "false-negatives"
        return HalfPlane(int(counts[0]), int(counts[1]), int(loss) - 1)


@dataclass(frozen=True)
class ObjectiveValue:
    """No classifier that meets the floors has a better `value` than `bound`: a lower one, or a higher F1.

    `value` is None if no such classifier was found, and `bound` if it is proved that there is none.
    """

    name: str
    value: Exact | None
    bound: Exact | None

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "value": _json(self.value), "bound": _json(self.bound)}

    def __str__(self) -> str:
        value = "none found" if self.value is None else decimal_text(self.value)
        if self.bound is None or self.bound == self.value:
            return f"{self.name}: {value}"
        side, rounding = ("at most", ROUND_CEILING) if self.name == "f1" else ("at least", ROUND_FLOOR)
        return f"{self.name}: {value} (the best is {side} {decimal_text(self.bound, rounding)})"


@dataclass(frozen=True)
class Floor:
    """A floor on one rate, and that rate of the classifier, by weight."""

    name: str
    least: Fraction
    value: Fraction | None

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "least": json_number(self.least), "value": _json(self.value)}

    def __str__(self) -> str:
        value = "undefined" if self.value is None else f"{float(self.value):.4g}"
        return f"{self.name} {value} (floor {exact_text(self.least)})"


@dataclass(frozen=True)
class Budget:
    """The classifier predicts `positives` rows positive, and may so predict `max_positives`."""

    max_positives: int
    positives: int

    def to_dict(self) -> dict[str, Any]:
        return {"max_positives": self.max_positives, "positives": self.positives}

    def __str__(self) -> str:
        return f"{counted(self.positives, 'row')} predicted positive (at most {self.max_positives:,})"


def _json(value: Exact | None) -> int | str | None:
    return None if value is None else json_number(value)


@dataclass(frozen=True)
class Reward:
    """`value` is the total over the rows that the rule predicts positive. No rule earns more than `bound`."""

    value: Exact
    bound: Exact

    @staticmethod
    def of(classifier: Classifier, dataset: Dataset, least_errors: Exact) -> Reward:
        gains = dataset.true_weight(dataset.class_totals[1])
        return Reward(total_reward(classifier, dataset), simplest(Fraction(gains - least_errors)))

    def to_dict(self) -> dict[str, Any]:
        return {"value": json_number(self.value), "bound": json_number(self.bound)}

    def __str__(self) -> str:
        if self.value == self.bound:
            return decimal_text(self.value)
        return f"{decimal_text(self.value)} (the best is at most {decimal_text(self.bound, ROUND_CEILING)})"


def total_reward(classifier: Classifier, dataset: Dataset) -> Exact:
    """An exact sum over the rows that `predict` calls positive."""
    is_chosen = classifier.winners(dataset.features)[0] == 1
    gained, lost = (dataset.weights[is_chosen & (dataset.codes == code)].sum() for code in (1, 0))
    return dataset.true_weight(int(gained) - int(lost))
