"""A data set as the screen reads it: ranks, bit sets and 26-bit integers, for a classifier with an intercept.

Without an intercept, each negative row is mirrored and made positive, and the origin becomes a negative row
that outweighs them all. That is the same problem.
"""

from __future__ import annotations

from fractions import Fraction
from math import floor, frexp, gcd, ldexp, ulp
from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Array, Floats, Ints
from exact01.base.dataset import Dataset
from exact01.base.numbers.ordering import distinct_rows
from exact01.base.numbers.rationals import to_fraction
from exact01.base.run import Run
from exact01.models.levels import ColumnLevels, column_levels

VALUE_BITS = 26
MAX_BIT_SET_STEM = 10
MANY_LEVELS = 100


class ScreenTable(NamedTuple):
    """The distinct points whose labels do not cancel. Arrays with two axes are by column, then by row."""

    codes: Array  # the rank of each cell in its column
    by_code: Array  # the rows in that order
    values: Array  # each cell above its column's least, times the column's scale, rounded down
    is_rounded: Ints
    levels: Ints  # how many values each column has
    nets: Ints  # the positive weight at each point, less the negative
    forced: int  # the weight that has cancelled
    total: int  # of the sizes of `nets`
    bits: Ints  # for columns of two values: their codes, 64 rows of one net weight to a word
    word_nets: Ints
    all_rows: Ints  # the bits in use
    bit_set_stem: int  # up to this many columns, splitting bit sets is quicker than sorting rows


class ScaledColumn(NamedTuple):
    """A cell x has the value `(x - least) * scale` in the table."""

    least: Fraction
    scale: Fraction


def _mirrored(levels: ColumnLevels, dataset: Dataset) -> ColumnLevels:
    """With the negative rows mirrored, and the origin as a last row."""
    count = len(levels.numerators)
    cells = np.append(np.where(dataset.is_positive, levels.codes, levels.codes + count), 2 * count)
    used, cells = np.unique(cells, return_inverse=True)
    candidates = np.concatenate([levels.numerators, -levels.numerators, np.zeros(1, object)])
    numerators, codes = np.unique(candidates[used], return_inverse=True)
    return ColumnLevels(numerators, levels.denominator, codes[cells])


def _scaled(levels: ColumnLevels) -> tuple[Array, bool, ScaledColumn]:
    """The value of each level, and whether any was rounded. Evenly spaced levels never are."""
    offsets = levels.numerators - levels.numerators[0]
    step = gcd(*offsets.tolist()) or 1
    steps = offsets.astype(np.int64 if offsets[-1] < 2**63 else object) // step
    shift = VALUE_BITS - int(steps[-1]).bit_length()
    values = steps << shift if shift >= 0 else steps >> -shift
    least = Fraction(levels.numerators[0], levels.denominator)
    scale = Fraction(levels.denominator, step) * Fraction(2) ** shift
    return values.astype(np.int32), shift < 0, ScaledColumn(least, scale)


def _scaled_doubles(doubles: Floats) -> tuple[Array, bool, ScaledColumn]:
    """`_scaled` for many long decimals, given their ascending doubles. Few need their exact values."""
    least, shift = to_fraction(doubles[0]), VALUE_BITS - 1 - frexp(doubles[-1] - doubles[0])[1]
    estimates = np.ldexp(doubles - doubles[0], shift)
    # Each of two decimals is within half a unit in the last place, and their difference within one more.
    error = ldexp(4 * ulp(max(-doubles[0], doubles[-1])), shift)
    values, scale = np.floor(estimates).astype(np.int32), Fraction(2) ** shift
    for level in np.flatnonzero(np.abs(estimates - np.rint(estimates)) <= error).tolist():
        values[level] = floor((to_fraction(doubles[level]) - least) * scale)
    return values, True, ScaledColumn(least, scale)


def _scaled_column(dataset: Dataset, column: int, intercept: bool) -> tuple[Ints, Array, bool, ScaledColumn]:
    """The code of each row, and then as `_scaled`."""
    cells = dataset.features.floats[:, column]
    sample = cells[:: 1 + len(cells) // 16].tolist()
    if column not in dataset.features.spelled and any(float(f"{cell:.15g}") != cell for cell in sample):
        cells = cells if intercept else np.append(np.where(dataset.is_positive, cells, -cells), 0.0)
        doubles, codes = np.unique(cells, return_inverse=True)
        if len(doubles) > MANY_LEVELS and np.abs(doubles).max() < 1e300:
            return codes, *_scaled_doubles(doubles)
    levels = column_levels(dataset.features, column)
    levels = levels if intercept else _mirrored(levels, dataset)
    return levels.codes, *_scaled(levels)


def _bit_sets(codes: Array, nets: Ints) -> tuple[Ints, Ints, Ints]:
    """The bits of each line of `codes`, the net weight of each word's rows, and the bits in use."""
    weights, kinds, counts = np.unique(nets, return_inverse=True, return_counts=True)
    words, order = (counts + 63) // 64, np.argsort(kinds, kind="stable")
    padding = 64 * (np.cumsum(words) - words) - (np.cumsum(counts) - counts)
    flags = np.zeros((len(codes) + 1, 64 * words.sum()), bool)
    flags[:, np.arange(len(nets)) + padding[kinds[order]]] = np.vstack([codes, np.ones_like(nets)])[:, order]
    bits = np.packbits(flags, axis=1).view(np.int64)
    return bits[:-1], np.repeat(weights, words), bits[-1]


def screen_table(dataset: Dataset, intercept: bool, run: Run) -> tuple[ScreenTable, list[ScaledColumn]]:
    """May raise OutOfTime."""
    d, weights = dataset.features.shape[1], dataset.weights
    signed = np.where(dataset.is_positive, weights, -weights)
    if not intercept:
        signed = np.append(weights, -weights.sum() - 1)
    codes, values = np.empty((2, d, len(signed)), np.int32)
    levels, is_rounded, scaled = np.zeros(d, np.int64), np.zeros(d, np.int64), []
    for column in range(d):
        run.step()
        codes[column], level_values, is_rounded[column], scaling = _scaled_column(dataset, column, intercept)
        values[column], levels[column] = level_values[codes[column]], len(level_values)
        scaled.append(scaling)

    run.step()
    firsts, points = distinct_rows(codes.T)
    nets = np.zeros(len(firsts), np.int64)
    np.add.at(nets, points, signed)
    rows, nets = firsts[nets != 0], nets[nets != 0]
    codes, values, total = codes.take(rows, axis=1), values.take(rows, axis=1), int(np.abs(nets).sum())
    run.step()
    # With many different weights, most bits of a word would go to waste.
    words = len(np.unique(nets)) + len(nets) // 64
    stem = min(MAX_BIT_SET_STEM, (4 * len(nets) // max(words, 1)).bit_length() - 1)
    if not (levels <= 2).any() or stem < 3:
        stem = -1
    kept = slice(None if stem >= 0 else 0)
    orders = np.empty_like(codes)
    for column in range(d):
        run.step()
        orders[column] = np.argsort(codes[column])
    table = ScreenTable(
        codes,
        orders,
        values,
        is_rounded,
        levels,
        nets,
        (int(np.abs(signed).sum()) - total) // 2,
        total,
        *_bit_sets(codes[:, kept], nets[kept]),
        stem,
    )
    return table, scaled
