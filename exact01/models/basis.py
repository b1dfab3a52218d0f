"""Bases: maps from a row's features to the terms that a linear output layer weighs."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any, ClassVar

import numpy as np

from exact01.base.arrays import Bools, Floats
from exact01.base.dataset import Term
from exact01.base.errors import InputError
from exact01.base.numbers.arraylike import to_matrix
from exact01.base.numbers.columns import Column, stack_columns
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.numbers.rationals import Exact, exact_text
from exact01.base.numbers.thresholds import threshold_between
from exact01.base.text import counted, distinct_names, quoted
from exact01.exact.ratios import Ratios, column_ratios
from exact01.models.levels import column_order

Vector = tuple[float, ...]


class Basis(ABC):
    """A `learned` basis was fitted to the data, so a proof on its terms covers the output layer alone."""

    learned: ClassVar[bool] = False

    @abstractmethod
    def names(self, inputs: Sequence[str]) -> tuple[str, ...]:
        """What the terms are called, given the features' names."""

    @abstractmethod
    def apply(self, features: ExactMatrix) -> ExactMatrix:
        """The terms of each row."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The `basis` object of the JSON output."""

    def features_in(self, terms: Collection[int], d: int) -> set[int]:
        """Which of the `d` features these terms depend on."""
        return set(range(d)) if terms else set()

    def breakpoints(self, terms: Collection[int], feature: int) -> list[Exact] | None:
        """The constants with which these terms compare a feature. None if they compute with it."""
        return None


@dataclass(frozen=True)
class Polynomial(Basis):
    """Every product of 1 to `degree` features, without rounding.

    >>> Polynomial(2).names(["a", "sex=m"])
    ('a', 'sex=m', 'a^2', 'a*(sex=m)', '(sex=m)^2')
    """

    degree: int

    def products(self, d: int) -> list[tuple[int, ...]]:
        sizes = range(1, self.degree + 1)
        return [factors for size in sizes for factors in combinations_with_replacement(range(d), size)]

    def names(self, inputs: Sequence[str]) -> tuple[str, ...]:
        atoms = [name if re.fullmatch(r"[\w.]+", name) else f"({name})" for name in inputs]
        products = [
            "*".join(
                f"{atoms[j]}^{power}" if power > 1 else atoms[j] for j, power in Counter(factors).items()
            )
            for factors in self.products(len(inputs))[len(inputs) :]
        ]
        return distinct_names([*inputs, *products])

    def apply(self, features: ExactMatrix, step: Callable[[], None] = lambda: None) -> ExactMatrix:
        """Products of long decimals are slow, so `step` is called before each column."""
        n, d = features.shape
        made: dict[tuple[int, ...], Ratios] = {}
        for j in range(d):
            step()
            made[j,] = column_ratios(features, j, step)
        columns = [Column(features.floats[:, j], features.spelled.get(j)) for j in range(d)]
        for factors in self.products(d)[d:]:
            step()
            product = made[factors[:-1]].times(made[factors[-1:]])
            if len(factors) < self.degree:
                made[factors] = product
            columns.append(product.column(f"a term of degree {len(factors)}"))
        return stack_columns(columns, n)

    def features_in(self, terms: Collection[int], d: int) -> set[int]:
        return {j for term, factors in enumerate(self.products(d)) if term in terms for j in factors}

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "polynomial", "degree": self.degree}

    def __str__(self) -> str:
        return f"polynomial of degree {self.degree}"


@dataclass(frozen=True)
class CutBasis(Basis):
    """A 0/1 term `x >= t` for each of `thresholds`, which are pairs of a feature and an exact number.

    >>> ages = ExactMatrix(np.array([[20.0], [35], [35], [50], [61], [70]]))
    >>> CutBasis.of(ages, 2).names(["age"]), CutBasis.of(ages, None, {0: [Fraction(65)]}).names(["age"])
    (('age >= 35', 'age >= 61'), ('age >= 65',))
    """

    thresholds: tuple[tuple[int, Fraction], ...]

    @staticmethod
    def of(
        features: ExactMatrix, quantiles: int | None, given: Mapping[int, Sequence[Fraction]] | None = None
    ) -> CutBasis:
        """A feature has its `given` thresholds, or else up to so many `quantiles`."""
        thresholds = []
        for column in range(features.shape[1]):
            if given and column in given:
                thresholds += [(column, least) for least in given[column]]
            elif quantiles:
                thresholds += [(column, least) for least in _quantile_thresholds(features, column, quantiles)]
        return CutBasis(tuple(thresholds))

    def terms(self, inputs: Sequence[Term]) -> tuple[Term, ...]:
        return tuple(inputs[column]._replace(threshold=least) for column, least in self.thresholds)

    def names(self, inputs: Sequence[str]) -> tuple[str, ...]:
        return tuple(term.name for term in self.terms(list(map(Term, inputs))))

    def apply(self, features: ExactMatrix) -> ExactMatrix:
        terms = np.empty((len(self.thresholds), features.shape[0]), bool)
        for term, (column, least) in enumerate(self.thresholds):
            terms[term] = reaches(features, column, least)
        return ExactMatrix(terms.T.astype(float, order="C"))

    def features_in(self, terms: Collection[int], d: int) -> set[int]:
        return {self.thresholds[term][0] for term in terms}

    def breakpoints(self, terms: Collection[int], feature: int) -> list[Exact]:
        return [least for column, least in map(self.thresholds.__getitem__, terms) if column == feature]

    def to_dict(self) -> dict[str, Any]:
        conditions = [{"feature": column, "at_least": exact_text(least)} for column, least in self.thresholds]
        return {"kind": "cuts", "conditions": conditions}

    def __str__(self) -> str:
        return f"cuts of {counted(len({column for column, _ in self.thresholds}), 'feature')}"


def _quantile_thresholds(features: ExactMatrix, column: int, most: int) -> list[Fraction]:
    """The checker of certificates chooses the same, so this rule is a part of their format."""
    known = features.take_columns([column]).take_rows(features.has_value(column))
    codes, value_of = column_order(known, 0)
    chosen = np.arange(1, codes.max(initial=0) + 1)
    if len(chosen) > most:
        # Every row reaches the least value, so the next one stands in for it.
        chosen = np.unique(np.sort(codes)[np.arange(1, most + 1) * len(codes) // (most + 1)].clip(1))
    return [threshold_between(value_of(code - 1), value_of(code)) for code in chosen.tolist()]


def reaches(features: ExactMatrix, column: int, least: Fraction) -> Bools:
    """Which rows have a value in this column, of at least `least`."""
    return (features.compared_with(column, least) >= 0) & features.has_value(column)


@dataclass(frozen=True)
class FunctionBasis(Basis):
    """The user's own terms. Each function takes the (n, d) floats and gives one column or several."""

    functions: tuple[Callable[[Floats], Any], ...]
    terms: tuple[str, ...]

    @staticmethod
    def of(named: Sequence[tuple[str, Callable[[Floats], Any]]], features: ExactMatrix) -> FunctionBasis:
        """Try the functions on `features`, to learn how many terms each gives."""
        terms = []
        for name, function in named:
            width = _evaluate(function, name, features).shape[1]
            terms += [name] if width == 1 else [f"{name}[{place}]" for place in range(width)]
        return FunctionBasis(tuple(function for _, function in named), distinct_names(terms))

    def names(self, inputs: Sequence[str]) -> tuple[str, ...]:
        return self.terms

    def apply(self, features: ExactMatrix) -> ExactMatrix:
        columns: list[Column] = []
        for place, function in enumerate(self.functions, 1):
            part = _evaluate(function, f"number {place}", features)
            columns += [Column(part.floats[:, j], part.spelled.get(j)) for j in range(part.shape[1])]
        if len(columns) != len(self.terms):
            raise InputError(f"the basis gave {counted(len(columns), 'term')}, but {len(self.terms)} before")
        return stack_columns(columns, features.shape[0])

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "functions"}

    def __str__(self) -> str:
        return f"{counted(len(self.terms), 'term')} from your functions"


def _evaluate(function: Callable[[Floats], Any], name: str, features: ExactMatrix) -> ExactMatrix:
    values = function(features.floats.copy())
    n = features.shape[0]
    try:
        terms = to_matrix(values)
    except InputError as error:
        raise InputError(f"the output of basis function {quoted(name)}, read as X: {error}") from None
    if terms.shape[0] != n:
        raise InputError(
            f"basis function {quoted(name)} gave {counted(terms.shape[0], 'row')} for {n:,}: "
            "it takes the whole (n, d) array, as in lambda X: X[:, 0] ** 2"
        )
    return terms


@dataclass(frozen=True)
class RadialUnits(Basis):
    """Unit k is exp(-Σ_j ((x_j - centres[k][j]) / widths[j])²), to six decimals."""

    learned: ClassVar[bool] = True
    centres: tuple[Vector, ...]
    widths: Vector

    def names(self, inputs: Sequence[str]) -> tuple[str, ...]:
        return tuple(f"rbf{unit}" for unit in range(1, len(self.centres) + 1))

    def apply(self, features: ExactMatrix) -> ExactMatrix:
        distances = np.zeros((features.shape[0], len(self.centres)))
        with np.errstate(over="ignore"):
            for j, width in enumerate(self.widths):
                steps = (features.floats[:, j, None] - np.array([at[j] for at in self.centres])) / width
                distances += steps * steps
        return ExactMatrix(in_steps(decay(distances)))

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "rbf", "centres": [list(at) for at in self.centres], "widths": list(self.widths)}

    def __str__(self) -> str:
        return f"{counted(len(self.centres), 'RBF unit')} at k-means centres"


@dataclass(frozen=True)
class SigmoidUnits(Basis):
    """Unit k is 1 / (1 + exp(-weights[k] · x - biases[k])), to six decimals."""

    learned: ClassVar[bool] = True
    weights: tuple[Vector, ...]
    biases: Vector

    def names(self, inputs: Sequence[str]) -> tuple[str, ...]:
        return tuple(f"h{unit}" for unit in range(1, len(self.biases) + 1))

    def apply(self, features: ExactMatrix) -> ExactMatrix:
        # Summed column by column: a matrix product rounds differently from one batch or machine to the next.
        sums = np.tile(np.array(self.biases), (features.shape[0], 1))
        with np.errstate(over="ignore", invalid="ignore"):
            for j in range(features.shape[1]):
                sums += features.floats[:, j, None] * np.array([unit[j] for unit in self.weights])
        return ExactMatrix(in_steps(logistic(np.nan_to_num(sums))))

    def to_dict(self) -> dict[str, Any]:
        weights = [list(unit) for unit in self.weights]
        return {"kind": "sigmoid", "weights": weights, "biases": list(self.biases)}

    def __str__(self) -> str:
        return f"a hidden layer of {counted(len(self.biases), 'sigmoid')}"


# The outputs of units are the same to the last bit on every machine, because only IEEE's correctly rounded
# operations are used, in a fixed order. A library's `exp` varies by processor, and one bit could move a saved
# model's row across its boundary.
LOG_TWO = 0.6931471805599453
STEPS = 1e6
NEGLIGIBLE = 50.0  # exp(-50) is far below one step
SERIES_TERMS = 13


def decay(values: Floats) -> Floats:
    """exp(-values), for values of 0 or more.

    >>> decay(np.array([0.0, 1.0])).round(12).tolist()
    [1.0, 0.367879441171]
    """
    values = np.minimum(values, NEGLIGIBLE)
    halvings = np.rint(values / LOG_TWO)
    rest = halvings * LOG_TWO - values
    series = np.ones_like(rest)
    for term in range(SERIES_TERMS, 0, -1):
        series = 1 + series * rest / term
    return np.ldexp(series, -halvings.astype(np.int32))


def logistic(values: Floats) -> Floats:
    small = decay(np.abs(values))
    return np.where(values >= 0, 1.0, small) / (1 + small)


def in_steps(values: Floats) -> Floats:
    """Rounded to six decimals, so that no classifier rests on the last digits of a saturated unit."""
    return np.rint(values * STEPS) / STEPS
