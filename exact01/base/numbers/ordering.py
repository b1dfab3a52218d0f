"""The distinct rows of a table, in order, and sums over the rows that are equal."""

import numpy as np

from exact01.base.arrays import Array, Floats, Ints

MANY_ROWS = 10_000


def row_hashes(floats: Floats) -> Array:
    """A 64-bit hash of each row's doubles. Checkpoints depend on its value, so it must never change."""
    hashes = np.zeros(len(floats), dtype=np.uint64)
    for column in (floats + 0.0).view(np.uint64).T:  # adding zero turns -0.0 into 0.0
        hashes = (hashes ^ column) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _row_keys(table: Array) -> Ints:
    """Integers that compare as the rows do. Once they all differ, the other columns need no sorting."""
    keys, span = np.zeros(len(table), np.int64), 1
    for column in table.T:
        values, ranks = np.unique(column, return_inverse=True)
        if span * len(values) >= 2**63:
            distinct, keys = np.unique(keys, return_inverse=True)
            span = len(distinct)
            if span == len(table):
                break
        keys, span = keys * len(values) + ranks, span * len(values)
        if len(values) == len(table):
            break
    return keys


def distinct_rows(table: Array) -> tuple[Ints, Ints]:
    """The first of each distinct row, in lexicographic order, and each row's place among them.

    `np.unique(table, axis=0)` gives the same, several times more slowly.

    >>> [part.tolist() for part in distinct_rows(np.array([[2, 0], [1, 5], [2, 0], [1, 3]]))]
    [[3, 1, 0], [2, 1, 2, 0]]
    """
    if len(table) >= MANY_ROWS:
        table = _row_keys(table)[:, None]
    order = np.lexsort(table.T[::-1]) if table.shape[1] else np.arange(len(table))
    ordered, is_first = table[order], np.ones(len(table), bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    places = np.empty_like(order)
    places[order] = is_first.cumsum() - 1
    return order[is_first], places


def group_sums(groups: Ints, values: Array, count: int) -> Array:
    """The sum of the rows of `values` in each of `count` groups. `np.bincount` would round it.

    >>> group_sums(np.array([1, 0, 1]), np.array([2**60, 5, 1]), 3).tolist()
    [5, 1152921504606846977, 0]
    """
    sums = np.zeros((count, *values.shape[1:]), np.promote_types(values.dtype, np.int64))
    np.add.at(sums, groups, values)
    return sums


def tie_measures(values: Array) -> Floats:
    """Along the last axis: the chance that two values agree, and the share of the commonest one.

    >>> tie_measures(np.array([[5, 7, 5, 5], [1, 2, 3, 4]])).tolist()
    [[0.625, 0.25], [0.75, 0.25]]
    """
    ordered, count = np.sort(values), values.shape[-1]
    places = np.arange(1, count)
    run_starts = np.maximum.accumulate(places * (ordered[..., 1:] != ordered[..., :-1]), axis=-1)
    equals_before = places - run_starts
    equal_pairs, commonest = count + 2 * equals_before.sum(axis=-1), 1 + equals_before.max(axis=-1, initial=0)
    return np.array([equal_pairs / count**2, commonest / count])
