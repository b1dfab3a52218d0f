"""Pairs of a positive and a negative row that few features tell apart.

A rule gets one row of a pair wrong unless it uses a feature on which the two differ. So the pairs' weight,
less that of the K features which separate the most, is a lower bound for any K features.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from exact01.base.arrays import Array, Floats, Ints
from exact01.base.dataset import Dataset
from exact01.models.levels import column_order
from exact01.models.space import WeightSpace

MAX_LEVELS = 32  # a feature with more separates nearly every pair
MAX_INDICATORS = 2000
MAX_CANDIDATES = 16_384
MAX_PARTNERS = 64  # of one heavy row
BATCHES = 64  # the prices of the features are set afresh for each
MAX_BATCH = 128
TEMPERATURE = 0.3  # times the square root of the number of pairs
BISECTIONS = 20
PAIR_WORK = 3000
WORK_PER_PRODUCT = 1 / 100


def feature_codes(dataset: Dataset, space: WeightSpace) -> Array | None:
    """For each row and feature, a number for its value. None if the features have too many values."""
    codes = np.empty((len(dataset.weights), len(space.features)), np.int8)
    for feature, columns in enumerate(space.features):
        own = np.zeros(len(codes), np.int64)
        for column in columns:
            levels, _ = column_order(dataset.features, column)
            own = np.unique(own * len(codes) + levels, return_inverse=True)[1] if own.any() else levels
        if own.max() >= MAX_LEVELS:
            return None
        codes[:, feature] = own
    return codes if codes.max(axis=0).sum() <= MAX_INDICATORS else None


def _prices(separated: Floats, size: int, temperature: float) -> Floats:
    """A smooth choice of the `size` features that separate the most: shares from 0 to 1 that add up to it."""
    low, high = separated.min() - 30 * temperature, separated.max() + 30 * temperature
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        prices = (1 + np.tanh((separated - middle) / (2 * temperature))) / 2
        low, high = (middle, high) if prices.sum() > size else (low, middle)
    return prices


class Matching:
    """Each row of the lighter class takes the partner whose differing features cost the least, if under 1.

    Floats choose the pairs, and the bound is counted in integers.
    """

    def __init__(self, dataset: Dataset, codes: Array, size: int, seed: int) -> None:
        self.pairs: list[tuple[int, int, int]] = []  # two rows, and the weight that each gives to the pair
        self._codes, self._size, self._random = codes, size, np.random.default_rng(seed)
        self._spare = dataset.weights.copy()
        is_heavier = dataset.class_totals[1] > dataset.class_totals[0]
        self._seeks = dataset.is_positive != is_heavier
        self._total, self._separated = 0, np.zeros(codes.shape[1], np.int64)
        # An indicator for each value of each feature but its first.
        levels = codes.max(axis=0)
        self._features = np.repeat(np.arange(len(levels)), levels)
        self._values = np.concatenate([np.arange(1, count + 1, dtype=np.int8) for count in levels])

    @property
    def lower(self) -> int:
        return self._total - sum(np.sort(self._separated)[-self._size :].tolist())

    def _costs(self, rows: Ints, indicators: Array, prices: Array) -> Array:
        """For each of `rows` and each line of `indicators`, the price of the features that differ."""
        codes = self._codes[rows][:, self._features]
        changes = ((codes != self._values).astype(np.float32) - (codes != 0)) * prices[self._features]
        return changes @ indicators.T + ((self._codes[rows] != 0) @ prices)[:, None]

    def _match(self, row: int, candidates: Ints, costs: Array, place: int) -> None:
        for _ in range(MAX_PARTNERS):
            best = int(costs[place].argmin())
            if not self._spare[row] or costs[place, best] >= 1:
                return
            partner = int(candidates[best])
            amount = int(min(self._spare[row], self._spare[partner]))
            self._spare[row] -= amount
            self._spare[partner] -= amount
            if not self._spare[partner]:
                costs[:, best] = np.inf
            self.pairs.append((row, partner, amount))
            self._total += amount
            self._separated += amount * (self._codes[row] != self._codes[partner])

    def steps(self) -> Iterator[int]:
        seekers = self._random.permutation(np.flatnonzero(self._seeks))
        others = self._random.permutation(np.flatnonzero(~self._seeks))
        temperature = TEMPERATURE * self._spare[seekers].sum() / np.sqrt(max(1, len(seekers)))
        batch = min(MAX_BATCH, 1 + len(seekers) // BATCHES)
        candidates, indicators = others[:0], np.empty((0, 0))
        for start in range(0, len(seekers), batch):
            if np.count_nonzero(self._spare[candidates]) <= 0.8 * len(candidates):
                others = others[self._spare[others] > 0]
                if not len(candidates := others[:MAX_CANDIDATES]):
                    return
                indicators = (self._codes[candidates][:, self._features] == self._values).astype(np.float32)
            rows, before = seekers[start : start + batch], len(self.pairs)
            prices = _prices(self._separated.astype(float), self._size, temperature).astype(np.float32)
            costs = self._costs(rows, indicators, prices)
            costs[:, self._spare[candidates] == 0] = np.inf
            for place, row in enumerate(rows.tolist()):
                self._match(row, candidates, costs, place)
            products = WORK_PER_PRODUCT * len(rows) * indicators.size
            yield int(products) + costs.size + PAIR_WORK * (BISECTIONS + len(self.pairs) - before)
