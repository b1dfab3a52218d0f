"""Helpers for tests of reading data."""

from fractions import Fraction


def cells(matrix):
    """An ExactMatrix as rows of Fractions."""
    return [[Fraction(*ratio) for ratio in matrix.ratios(row)] for row in range(matrix.shape[0])]


def true_weights(dataset):
    return [dataset.true_weight(units) for units in dataset.weights]


class Frame:
    """As much of a data frame as exact01 relies on."""

    def __init__(self, **columns):
        self._columns = columns
        self.columns = list(columns)

    def __len__(self):
        return len(self._columns[self.columns[0]])

    def __getitem__(self, name):
        return self._columns[name]
