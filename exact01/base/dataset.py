"""A two-class training set, checked and ready to solve."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from exact01.base.arrays import Bools, Ints
from exact01.base.matrix import ExactMatrix
from exact01.base.numbers import Exact, simplest

Label = str | int | float | bool | None

# Leaves room in 64-bit sums for hard rows, each of which outweighs all the others.
MAX_TOTAL_WEIGHT = 2**56


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with positive weight. Row i weighs `weights[i] * weight_unit`."""

    features: ExactMatrix
    is_positive: Bools
    weights: Ints
    weight_unit: Fraction
    feature_names: tuple[str, ...]
    classes: tuple[Label, Label]  # negative, positive
    source_rows: Ints  # where each row stood in the user's data, from 0

    def true_weight(self, units: int) -> Exact:
        """A sum of `weights` in the user's own scale."""
        return simplest(int(units) * self.weight_unit)
