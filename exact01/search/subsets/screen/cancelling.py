"""The errors that a subset of columns cannot avoid, because rows of both labels agree on all of them.

Subsets come in lexicographic order, so most share all but their last column with the one before. What was
worked out for that stem is kept.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32  # as an index, it spares numba the test for a negative one

from exact01.base.arrays import Array, Ints
from exact01.base.jit import inlined
from exact01.base.simd.lanes import popcount
from exact01.search.subsets.screen.table import ScreenTable


def forced_beside(table: ScreenTable, kept: int) -> int:
    """The forced errors, if this much weight is left once opposite rows have cancelled."""
    return table.forced + (table.total - kept) // 2


_forced_beside = inlined(forced_beside)


class Partitions(NamedTuple):
    """Line t divides the rows into the groups that agree on the first t of `columns`.

    The groups are in lexicographic order. `nets` and `members` are those of the last line that was made.
    """

    columns: Ints  # -1 where the line below is out of date
    counts: Ints
    groups: Array  # (lines, rows)
    starts: Array  # (lines, rows): how many rows the earlier groups have
    nets: Ints
    members: Array  # a row of each group
    order: Array  # scratch
    cursors: Array  # scratch


class BitPartitions(NamedTuple):
    """The same for columns of two values. The groups of the first t columns start at line 2^t of `groups`."""

    columns: Ints
    counts: Ints
    groups: Ints  # (lines, words)


def new_partitions(table: ScreenTable, most_columns: int) -> tuple[Partitions, BitPartitions]:
    rows, lines = len(table.nets) + 1, most_columns + 1
    groups, starts = np.zeros((2, lines, rows), np.int32)
    members, order, cursors = np.zeros((3, rows), np.int32)
    unknown, counts, nets = np.full(lines, -1), np.ones(lines, np.int64), np.zeros(rows, np.int64)
    bit_groups = np.zeros((2 << max(0, min(table.bit_set_stem, most_columns)), len(table.all_rows)), np.int64)
    bit_groups[1] = table.all_rows
    return (
        Partitions(unknown, counts, groups, starts, nets, members, order, cursors),
        BitPartitions(unknown.copy(), counts.copy(), bit_groups),
    )


@inlined
def _shared_stem(known: Ints, columns: Ints) -> int:
    """How many columns need no work. The last always does. What follows them is marked as out of date."""
    shared = 0
    while shared < len(columns) - 1 and known[shared] == columns[shared]:
        shared += 1
    for line in range(shared, len(known)):
        known[line] = columns[line] if line < len(columns) - 1 else -1
    return shared


@inlined
def _refine(table: ScreenTable, parts: Partitions, line: int, column: int) -> None:
    """Make the line below `line`, by a counting sort of the column's own order."""
    groups, finer, starts, codes = (
        parts.groups[line],
        parts.groups[line + 1],
        parts.starts[line + 1],
        table.codes[column],
    )
    for group in range(parts.counts[line]):
        parts.cursors[group] = parts.starts[line, group]
    for row in table.by_code[column]:
        own = uint32(groups[uint32(row)])
        parts.order[uint32(parts.cursors[own])] = row
        parts.cursors[own] += 1
    last, last_group, last_code, net, start = -1, -1, -1, 0, 0
    for place in range(len(table.nets)):
        row = uint32(parts.order[place])
        is_new = (groups[row] != last_group) | (codes[row] != last_code)
        last, last_group, last_code = last + is_new, groups[row], codes[row]
        net, start = table.nets[row] + (0 if is_new else net), place if is_new else start
        finer[row], starts[uint32(last)] = last, start
        parts.nets[uint32(last)], parts.members[uint32(last)] = net, row
    parts.counts[line + 1] = last + 1


@inlined
def forced_by_sorting(table: ScreenTable, parts: Partitions, columns: Ints) -> tuple[int, int]:
    """The forced errors, and the work. `parts` is left with the subset's distinct points."""
    shared = _shared_stem(parts.columns, columns)
    for line in range(shared, len(columns)):
        _refine(table, parts, line, columns[line])
    kept = 0
    for group in range(parts.counts[len(columns)]):
        kept += abs(parts.nets[group])
    return _forced_beside(table, kept), 2 * len(table.nets) * (len(columns) - shared)


@inlined
def suits_bit_sets(table: ScreenTable, columns: Ints) -> bool:
    most_levels = 0
    for column in columns:
        most_levels = max(most_levels, table.levels[column])
    return most_levels <= 2 and len(columns) - 1 <= table.bit_set_stem


@inlined
def _split(table: ScreenTable, parts: BitPartitions, line: int, column: int) -> None:
    bits, count = table.bits[column], 0
    for group in range(1 << line, (1 << line) + parts.counts[line]):
        for flip in range(-1, 1):
            source, target, any_row = parts.groups[group], parts.groups[(2 << line) + count], 0
            for word in range(len(bits)):
                target[word] = source[word] & (bits[word] ^ flip)
                any_row |= target[word]
            count += any_row != 0
    parts.counts[line + 1] = count


@inlined
def forced_by_bit_sets(table: ScreenTable, parts: BitPartitions, columns: Ints) -> tuple[int, int]:
    """The forced errors, and the work."""
    last = len(columns) - 1
    for line in range(_shared_stem(parts.columns, columns), last):
        _split(table, parts, line, columns[line])
    bits, kept = table.bits[columns[last]], 0
    for group in range(1 << last, (1 << last) + parts.counts[last]):
        rows, whole, upper = parts.groups[group], 0, 0
        for word in range(len(bits)):
            whole += popcount(rows[word]) * table.word_nets[word]
            upper += popcount(rows[word] & bits[word]) * table.word_nets[word]
        kept += abs(upper) + abs(whole - upper)
    return _forced_beside(table, kept), parts.counts[last] * len(bits) // 2
