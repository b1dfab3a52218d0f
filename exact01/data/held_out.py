"""How a classifier does on rows that it was not fitted to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from exact01.base.dataset import Dataset
from exact01.base.rules import Classifier


@dataclass(frozen=True)
class HeldOut:
    """An exact count of wrong rows. The rows are numbered as given, from 0."""

    n: int
    errors: int
    wrong_rows: list[int]
    boundary_rows: list[int]


def evaluate(classifier: Classifier, dataset: Dataset) -> HeldOut:
    """Count the rows that are not strictly on their own side, as in training."""
    signs = classifier.signs(dataset.features)
    wrong = dataset.source_rows[signs != np.where(dataset.is_positive, 1, -1)].tolist()
    return HeldOut(len(signs), len(wrong), wrong, dataset.source_rows[signs == 0].tolist())
