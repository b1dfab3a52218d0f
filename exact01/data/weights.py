"""Row and class weights, reduced exactly to integers times one unit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Array, BigInts, Bools, Floats, Ints
from exact01.base.dataset import MAX_TOTAL_WEIGHT
from exact01.base.errors import InputError
from exact01.base.numbers.columns import exact_column
from exact01.base.numbers.rationals import Exact
from exact01.base.numbers.scalars import CellError, named_number
from exact01.base.text import quoted
from exact01.data.coded import encode
from exact01.data.labels import Classes, Labels, find_label

ClassWeight = str | Mapping[object, object] | None

# Of the weights' common denominator. Products of floats stay far below it.
MAX_DENOMINATOR_BITS = 20_000


class Weights(NamedTuple):
    """Row i weighs `numerators[codes[i]] / denominators[codes[i]]`.

    A million floats are a million distinct weights, and arrays of integers are far quicker than Fractions.
    """

    numerators: BigInts
    denominators: BigInts
    codes: Ints

    @staticmethod
    def of(values: Iterable[Exact], codes: Ints) -> Weights:
        """Row i weighs `values[codes[i]]`."""
        numerators, denominators = np.array([value.as_integer_ratio() for value in values], object).T
        return Weights(numerators, denominators, codes)

    def total(self, rows: Bools) -> Fraction:
        counts = np.bincount(self.codes[rows], minlength=len(self.numerators)).astype(object)
        sums: Counter[int] = Counter()
        for numerator, denominator in zip(self.numerators * counts, self.denominators, strict=True):
            sums[denominator] += numerator
        return sum((Fraction(numerator, denominator) for denominator, numerator in sums.items()), Fraction(0))


def read_weights(cells: Array, signed: bool = False) -> Weights:
    """Raises `CellError` at a cell that is no number or, unless `signed`, is negative."""
    coded = encode(cells)
    examples = np.empty(len(coded.values), np.int64)
    examples[coded.codes] = np.arange(len(cells))
    # A date may be a feature, but as an object it is refused.
    distinct = np.fromiter(coded.values, object) if cells.dtype.kind in "mM" else cells[examples]
    try:
        column = exact_column(distinct)
    except CellError as error:
        raise coded.error_at(error.row, error) from None
    if not signed and (column.floats < 0).any():
        code = int(np.argmax(column.floats < 0))
        raise coded.error_at(code, f"the weight {quoted(coded.values[code])} is negative")
    return Weights(*column.ratios(), coded.codes)


def nonzero_rows(weights: Weights) -> Bools:
    return weights.numerators.astype(bool)[weights.codes]


def balanced(codes: Ints, used: Bools | None, classes: int | None) -> Weights:
    """Factors that give all `classes` the same total of `used` rows. None counts those that have one."""
    sizes = np.bincount(codes if used is None else codes[used], minlength=codes.max() + 1).tolist()
    classes = classes or max(1, sum(map(bool, sizes)))
    return Weights.of([Fraction(sum(sizes), classes * max(size, 1)) for size in sizes], codes)


def class_weights(
    class_weight: ClassWeight, labels: Labels, classes: Classes | None, used: Bools | None
) -> Weights:
    """The factor that each row gets from its class. Without two `classes`, every label is one."""
    if isinstance(class_weight, str) and class_weight == "balanced":
        if classes is None:
            return balanced(labels.codes, used, None)
        return balanced(labels.rows_with(classes.positive).astype(np.int64), used, 2)
    if not isinstance(class_weight, Mapping):
        raise InputError(
            f"class_weight must be 'balanced' or map labels to weights, not {quoted(class_weight)}"
        )
    given: dict[int, Fraction] = {}
    rest = Fraction(1)
    for label, value in class_weight.items():
        weight = named_number(f"class weight of {quoted(label)}", value)
        if weight < 0:
            raise InputError(f"class weight of {quoted(label)}: {quoted(value)} is negative")
        if classes and classes.negative is None and label is not None and label == classes.names[0]:
            rest = weight
            continue
        code = find_label(labels.keys, labels.names, label, "class weight")
        if code in given:
            raise InputError(f"class weight: the label {quoted(label)} is given twice")
        given[code] = weight
    defaults = [Fraction(1) if classes and key == classes.positive else rest for key in labels.keys]
    return Weights.of([given.get(code, default) for code, default in enumerate(defaults)], labels.codes)


def multiply(first: Weights, second: Weights) -> Weights:
    width = len(second.numerators)
    pairs, codes = np.unique(first.codes * width + second.codes, return_inverse=True)
    own, other = np.divmod(pairs, width)
    numerators = first.numerators[own] * second.numerators[other]
    return Weights(numerators, first.denominators[own] * second.denominators[other], codes)


def split_rewards(rewards: Weights, weights: Weights | None = None) -> tuple[Labels, Weights]:
    """Rewards as a weighted classification: the sign of each is the label, and its size the weight.

    A rule then earns all the positive rewards, less the weight of its errors.
    """
    labels = Labels([0, 1], [0, 1], (rewards.numerators > 0).astype(np.int64)[rewards.codes])
    sizes = rewards._replace(numerators=abs(rewards.numerators))
    return labels, sizes if weights is None else multiply(sizes, weights)


def as_frequencies(weights: Weights, source_rows: Ints) -> Floats:
    """How many cases each row stands for, by its source row: a whole weight, or else one on average."""
    frequencies = np.zeros(source_rows.max() + 1)
    if (weights.denominators == 1).all() and weights.numerators.max() < MAX_TOTAL_WEIGHT:
        frequencies[source_rows] = weights.numerators.astype(float)[weights.codes]
    else:
        relative = relative_weights(weights)
        frequencies[source_rows] = relative * np.count_nonzero(relative) / relative.sum()
    return frequencies


def relative_weights(weights: Weights) -> Floats:
    """As shares of the heaviest."""
    numerators, denominators, codes = weights
    heaviest = np.argmax(numerators / denominators)
    if not numerators[heaviest]:
        raise InputError("every row has weight zero")
    return (numerators * denominators[heaviest] / (denominators * numerators[heaviest])).astype(float)[codes]


def reduce_weights(weights: Weights) -> tuple[Ints, Fraction]:
    """The smallest integers in the same proportion, and the weight that 1 then stands for."""
    numerators, denominators, codes = weights
    counts = np.bincount(codes, minlength=len(numerators))
    common = _common_denominator(set(denominators[counts > 0]))
    multiples = numerators * (counts > 0) * (common // denominators)
    if not (divisor := gcd(*multiples)):
        raise InputError("every row has weight zero")
    if multiples @ counts.astype(object) <= MAX_TOTAL_WEIGHT * divisor:
        return (multiples // divisor).astype(np.int64)[codes], Fraction(divisor, common)
    # Dividing last makes the integers in the order of the rows, in which sums then find them in memory.
    return multiples[codes] // divisor, Fraction(divisor, common)


def _common_denominator(denominators: Iterable[int]) -> int:
    common = 1
    for denominator in denominators:
        common = lcm(common, denominator)
        # Stop early: unrelated denominators make the common one grow without end.
        if common.bit_length() > MAX_DENOMINATOR_BITS:
            raise InputError("the weights' common denominator has over 6,000 digits: give them as decimals")
    return common
