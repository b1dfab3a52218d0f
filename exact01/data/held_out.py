"""How a classifier does on rows that it was not fitted to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from exact01.base.dataset import Dataset
from exact01.data.multiclass import MulticlassSet


@dataclass(frozen=True)
class HeldOut:
    """An exact count of wrong rows. The rows are numbered as given, from 0."""

    n: int
    errors: int
    wrong_rows: list[int]
    boundary_rows: list[int]


def evaluate(classifier: Any, data: Dataset | MulticlassSet) -> HeldOut:
    """Count the rows that are not strictly on their own side, as in training."""
    places, tied = classifier.winners(data.features)
    wrong = data.source_rows[tied | (places != data.codes)].tolist()
    return HeldOut(len(places), len(wrong), wrong, data.source_rows[tied].tolist())
