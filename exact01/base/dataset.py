"""A training set, checked and ready to solve."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Array, Bools, Floats, Ints
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.numbers.rationals import Exact, exact_text, simplest

Label = str | bytes | int | float | bool | None

# Leaves room in 64-bit sums for hard rows, each of which outweighs all the others.
MAX_TOTAL_WEIGHT = 2**56
ROUGH_TOTAL_WEIGHT = 2**32


def json_label(label: Label) -> Label:
    """The label as JSON can hold it: bytes become text."""
    return label.decode(errors="surrogateescape") if isinstance(label, bytes) else label


class Term(NamedTuple):
    """What a column of a data set stands for. Its name cannot tell, as users may call a column anything."""

    source: str  # the column of the user's table
    category: str | None = None  # the term is 1 where the source has this value
    marks_missing: bool = False  # the term is 1 where the source has no value
    threshold: Fraction | None = None  # the term is 1 where what the other fields describe is at least this

    @property
    def name(self) -> str:
        """
        >>> Term("sex", "m").name, Term("age", threshold=Fraction(65)).name
        ('sex=m', 'age >= 65')
        """
        value = "missing" if self.marks_missing else self.category
        feature = self.source if value is None else f"{self.source}={value}"
        return feature if self.threshold is None else f"{feature} >= {exact_text(self.threshold)}"

    @property
    def condition(self) -> str:
        """Where a 0/1 term is 1, in the words of a scorecard.

        >>> Term("sex", "m", threshold=Fraction(1)).condition, Term("age", marks_missing=True).condition
        ('sex=m', 'age is missing')
        """
        if self.threshold in (None, 1):
            if self.marks_missing:
                return f"{self.source} is missing"
            if self.category is not None:
                return f"{self.source}={self.category}"
        return self.name


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with positive weight. Row i is of `classes[codes[i]]`, and weighs `weights[i] * weight_unit`.

    Unless `is_multiclass`, the classes are the negative and then the positive one.
    """

    features: ExactMatrix
    codes: Ints
    weights: Ints
    weight_unit: Fraction
    feature_names: tuple[str, ...]
    classes: tuple[Label, ...]
    source_rows: Ints  # where each row stood in the user's data, from 0
    is_multiclass: bool = False  # every label is a class of its own, however many there are
    weights_given: bool = False  # even if they came out equal, they may have chosen the rows
    warnings: tuple[str, ...] = ()  # about data from Python, for the result to pass on
    has_rewards: bool = False  # a row's weight is gained, or for a negative one lost, by predicting positive
    # The rows' weights without those of their classes, by `source_rows`. None if every row counts once.
    frequencies: Floats | None = None
    # The same with its rows of weight zero, if it had any. Only a budget counts those.
    with_weightless_rows: Dataset | None = None
    # If the columns are conditions `x >= t`: for each feature x of the data, the columns of its conditions.
    conditions: Mapping[str, Sequence[int]] | None = None
    # What each column stands for. None if the names say all that is known.
    origins: tuple[Term, ...] | None = None

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.origins or tuple(map(Term, self.feature_names))

    @cached_property
    def is_positive(self) -> Bools:
        return self.codes == 1

    @cached_property
    def class_totals(self) -> tuple[int, ...]:
        """The sum of `weights` in each class."""
        return tuple(int(self.weights[self.codes == code].sum()) for code in range(len(self.classes)))

    @property
    def total_weight(self) -> int:
        return sum(self.class_totals)

    @cached_property
    def is_weighted(self) -> bool:
        return self.weights_given or self.weight_unit != 1 or bool((self.weights != 1).any())

    @property
    def has_fine_weights(self) -> bool:
        """Whether `weights` holds Python integers, as they total more than MAX_TOTAL_WEIGHT."""
        return self.weights.dtype == object

    def with_rough_weights(self) -> Dataset:
        """With weights of 64 bits, rounded if need be, for a heuristic that proves nothing."""
        if not self.has_fine_weights:
            return self
        step = -(-self.total_weight // ROUGH_TOTAL_WEIGHT)
        weights = np.maximum((self.weights // step).astype(np.int64), 1)
        return replace(self, weights=weights, weight_unit=self.weight_unit * step)

    def take_rows(self, rows: Array) -> Dataset:
        return replace(
            self,
            features=self.features.take_rows(rows),
            codes=self.codes[rows],
            weights=self.weights[rows],
            source_rows=self.source_rows[rows],
            with_weightless_rows=None,
        )

    def take_columns(self, columns: Sequence[int]) -> Dataset:
        return replace(
            self,
            features=self.features.take_columns(columns),
            feature_names=tuple(self.feature_names[column] for column in columns),
            origins=self.origins and tuple(self.origins[column] for column in columns),
            with_weightless_rows=None,
            conditions=None,
        )

    def against_rest(self, code: int) -> Dataset:
        """Two classes, of which the positive one is `classes[code]`."""
        names = f"not {json_label(self.classes[code])}", self.classes[code]
        return replace(self, codes=(self.codes == code).astype(np.int64), classes=names, is_multiclass=False)

    def true_weight(self, units: int) -> Exact:
        """A sum of `weights` in the user's own scale."""
        return simplest(int(units) * self.weight_unit)

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the cells, labels and weights, in their order. Saved files hold it, so it is fixed."""
        if self.is_multiclass:
            first = self.against_rest(0).digest.encode()
            return hashlib.sha256(first + self.codes.astype("<i8").tobytes()).hexdigest()
        digest = hashlib.sha256(f"{self.features.shape} {self.weight_unit}".encode())
        digest.update(np.ascontiguousarray(self.features.floats + 0.0, "<f8").ravel().data)
        digest.update(self.is_positive.tobytes())
        if self.has_fine_weights:
            digest.update(b"%x," * len(self.weights) % tuple(self.weights))
        else:
            digest.update(self.weights.astype("<i8").tobytes())
        for column, cells in sorted(self.features.spelled.items()):
            texts = (
                cells.tolist() if cells.dtype.kind == "S" else [exact_text(cell).encode() for cell in cells]
            )
            digest.update(b"%d:" % column + b",".join(texts))
        return digest.hexdigest()
