"""Refuting whole families of subsets by cancelling, where the features have two values.

A *stem* is the first features of a subset. Its rows fall into groups that agree on it, and a group of one
class forces no errors, so it is dropped. Each stem has two things worked out from its groups:

- The errors that are forced even if all the features from some place on join it. A bound for a superset holds
  for its subsets, so the stem's next feature must come before the place where that reaches the cutoff.
- The net weight of the rows that have both of any two later features. These give the forced errors of all the
  ways to add the last two features, SINGLES at a time, with no pass over the rows.

Nets are whole numbers whose sizes total less than 2^24, so every sum of them is exact in single precision.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy import uint64 as index  # it spares numba the test for a negative index

from exact01.base.arrays import Array, Ints
from exact01.base.jit import inlined, subroutine
from exact01.base.numbers.ordering import distinct_rows
from exact01.base.simd.vectors import SINGLES, add_times, distance, least, load, masked, splat, store
from exact01.search.subsets.screen.table import ScreenTable

EXACT_BITS = 24
MAX_PAIR_NETS = 1 << 24  # for each thread
MAX_PAIR_CELLS = 1 << 33  # rows times pairs: caps the work for one stem, so that Ctrl-C stays prompt
CACHE_LINE = 64

START, STOP, SLOT, NET = range(4)  # the columns of `Stems.groups`
NO_SLOT = -1


class FamilyTable(NamedTuple):
    """The points, sorted so that those which agree on all the features from any place on are neighbours.

    The first `binary` places hold features of two values. Place p has lane `first_lane + p`, so that the last
    of them ends a vector.
    """

    binary: int
    first_lane: int
    places: int
    shift: int  # `nets` are those of the screen's table, less this many bits
    nets: Ints
    flags: Array  # (binary + 1, points): who has each feature's rarer value. The last line is all ones.
    lanes: Array  # (points, lanes): the flags times the nets
    last_differences: Array  # the last place at which each point differs from the one before
    starts: Ints  # of the groups that agree on the fixed columns, and then the end


class Stems(NamedTuple):
    """Line t is for the first t features of the present subset. Without lines, nothing is refuted here."""

    features: Ints  # the place that made each line from the one before, or -1 if the line is out of date
    rows: Array  # (lines, points), by group
    last_differences: Array  # (lines, points)
    groups: Ints  # those of line t are from `firsts[t]` to before `ends[t]`
    firsts: Ints  # also the line's first slot
    ends: Ints
    totals: Ints  # of the sizes of the nets in the groups
    forced: Ints  # (lines, places + 1): with all the features from each place on
    pair_nets: Array  # (slots, binary + 1, lanes), or no slots if that would be too much
    chosen: Array  # scratch: rows
    runs: Ints  # scratch: (places + 2, 2)
    scores: Array  # scratch: one vector


def _aligned(*shape: int) -> Array:
    """Zeros of single precision that start a cache line."""
    memory = np.zeros(prod(shape) + CACHE_LINE // 4, np.float32)
    return memory[-memory.ctypes.data % CACHE_LINE // 4 :][: prod(shape)].reshape(shape)


def family_table(table: ScreenTable, fixed: Sequence[int], free: Sequence[Sequence[int]]) -> FamilyTable:
    """For subsets with the `fixed` columns and some of the `free` features, each a list of columns."""
    binary = next(
        (place for place, own in enumerate(free) if len(own) > 1 or table.levels[own[0]] > 2), len(free)
    )
    if binary < 2:
        return NO_FAMILIES
    # The fixed columns count as one more place, the last.
    by_place = list(enumerate([*free, fixed]))[::-1]
    codes = table.codes[[column for _, own in by_place for column in own]]
    order = distinct_rows(codes.T)[0]
    codes = codes[:, order]
    place_of = np.array([place for place, own in by_place for _ in own], np.int32)
    differences = np.append(len(free), place_of[(codes[:, 1:] != codes[:, :-1]).argmax(axis=0)])[: len(order)]

    shift = max(0, table.total.bit_length() - EXACT_BITS)
    nets = (np.sign(table.nets) * (np.abs(table.nets) >> shift))[order]
    flags = np.ones((binary + 1, len(order)), np.uint8)
    flags[:binary] = codes[::-1][:binary]
    flags[:binary] ^= 2 * flags[:binary].sum(axis=1, keepdims=True) > len(order)
    first_lane = -binary % SINGLES
    lanes = _aligned(len(order), first_lane + binary)
    lanes[:, first_lane:] = flags[:binary].T * nets[:, None].astype(np.float32)
    starts = np.append(np.flatnonzero(differences == len(free)), len(order))
    return FamilyTable(
        binary, first_lane, len(free), shift, nets, flags, lanes, differences.astype(np.int32), starts
    )


NO_FAMILIES = FamilyTable(
    binary=0,
    first_lane=0,
    places=0,
    shift=0,
    nets=np.zeros(0, np.int64),
    flags=np.zeros((0, 0), np.uint8),
    lanes=_aligned(0, 0),
    last_differences=np.zeros(0, np.int32),
    starts=np.zeros(1, np.int64),
)


def new_stems(table: FamilyTable, picks: int) -> Stems:
    points, lanes = table.lanes.shape
    lines = max(0, picks - 1) if table.binary else 0
    firsts = np.cumsum([0, *(min((len(table.starts) - 1) << line, points) for line in range(lines))])
    pairs = (table.binary + 1) * lanes
    has_pairs = firsts[-1] * pairs <= MAX_PAIR_NETS and points * pairs <= MAX_PAIR_CELLS
    return Stems(
        features=np.full(lines, -1),
        rows=np.zeros((lines, points), np.int32),
        last_differences=np.zeros((lines, points), np.int32),
        groups=np.zeros((firsts[-1], 4), np.int64),
        firsts=firsts,
        ends=np.zeros(lines, np.int64),
        totals=np.zeros(lines, np.int64),
        forced=np.zeros((lines, table.places + 1), np.int64),
        pair_nets=_aligned(int(firsts[-1]) * has_pairs, table.binary + 1, lanes),
        chosen=np.zeros(points + 1, np.int32),
        runs=np.zeros((table.places + 2, 2), np.int64),
        scores=_aligned(SINGLES),
    )


@subroutine
def _sum_pairs(table: FamilyTable, stems: Stems, rows: Array, first: int, slot: int, parent: int) -> int:
    """The pair nets of `rows`, from the place `first` on. Returns the work.

    If they are a part of the group in the slot `parent`, the next slot gets the nets of the other part.
    """
    pair_nets, chosen, width, work = stems.pair_nets, stems.chosen, table.lanes.shape[1], 0
    stride = (table.binary + 1) * width
    for place in range(first, table.binary + 1 if len(pair_nets) else 0):
        flags, count = table.flags[place], 0
        for row in rows:
            chosen[index(count)] = row
            count += flags[index(row)]
        lane = table.first_lane + (place + 1 if place < table.binary else first)
        for start in range(lane & -SINGLES, width, SINGLES):
            nets, at = splat(np.float32(0)), place * width + start
            for member in range(count):
                nets = add_times(
                    nets, np.float32(1), load(table.lanes, chosen[index(member)] * width + start)
                )
            store(pair_nets, slot * stride + at, nets)
            if parent != NO_SLOT:
                rest = add_times(load(pair_nets, parent * stride + at), np.float32(-1), nets)
                store(pair_nets, (slot + 1) * stride + at, rest)
            work += 2 + count // 2
        work += 3 + len(rows) // 6
    return work


@subroutine
def _add_group(table: FamilyTable, stems: Stems, line: int, start: int, stop: int, slot: int) -> bool:
    """Only if it has both classes."""
    net = total = 0
    for row in stems.rows[line, start:stop]:
        net += table.nets[index(row)]
        total += abs(table.nets[index(row)])
    if abs(net) == total:
        return False
    group = stems.groups[stems.ends[line]]
    group[START], group[STOP], group[SLOT], group[NET] = start, stop, slot, net
    stems.ends[line] += 1
    stems.totals[line] += total
    return True


@inlined
def _start_line(table: FamilyTable, stems: Stems, line: int) -> int:
    """The line of the empty stem. Returns the work."""
    work = len(table.nets)
    for row in range(len(table.nets)):
        stems.rows[line, row], stems.last_differences[line, row] = row, table.last_differences[row]
    for slot in range(len(table.starts) - 1):
        start, stop = table.starts[slot], table.starts[slot + 1]
        if _add_group(table, stems, line, start, stop, slot):
            work += _sum_pairs(table, stems, stems.rows[line, start:stop], line, slot, NO_SLOT)
    return work


@inlined
def _split_line(table: FamilyTable, stems: Stems, line: int, place: int) -> int:
    """Split each group of the line before by the feature at `place`. Returns the work."""
    flags, slot, work = table.flags[place], stems.firsts[line], 0
    rows, differences = stems.rows[line - 1], stems.last_differences[line - 1]
    new_rows, new_differences = stems.rows[line], stems.last_differences[line]
    for group in stems.groups[stems.firsts[line - 1] : stems.ends[line - 1]]:
        start, stop, flagged = group[START], group[STOP], 0
        for row in rows[start:stop]:
            flagged += flags[index(row)]
        # The smaller part goes first. Only its rows are summed.
        small_flag = 2 * flagged <= stop - start
        middle = start + (flagged if small_flag else stop - start - flagged)
        small, large, small_difference, large_difference = start, middle, 0, 0
        for at in range(start, stop):
            is_small = flags[index(rows[index(at)])] == small_flag
            small_difference = max(small_difference, differences[index(at)])
            large_difference = max(large_difference, differences[index(at)])
            target = index(small if is_small else large)
            new_rows[target] = rows[index(at)]
            new_differences[target] = small_difference if is_small else large_difference
            small, small_difference = small + is_small, small_difference * (1 - is_small)
            large, large_difference = large + 1 - is_small, large_difference * is_small
        work += 5 + stop - start
        has_small = _add_group(table, stems, line, start, middle, slot)
        if _add_group(table, stems, line, middle, stop, slot + 1) or has_small:
            work += _sum_pairs(table, stems, new_rows[start:middle], place + 1, slot, group[SLOT])
            slot += 2
    return work


@inlined
def _bound_supersets(table: FamilyTable, stems: Stems, line: int) -> int:
    """As features leave from the front, runs of rows merge and cancel. Returns the work."""
    forced, runs, work = stems.forced[line], stems.runs, len(stems.forced[line])
    rows, differences = stems.rows[line], stems.last_differences[line]
    forced[:] = 0
    for group in stems.groups[stems.firsts[line] : stems.ends[line]]:
        open_runs = 0  # each with the place that parts it from the next, and its net
        for at in range(group[START], group[STOP]):
            net = table.nets[index(rows[index(at)])]
            difference = differences[index(at + 1)] if at + 1 < group[STOP] else table.places
            while open_runs and runs[index(open_runs - 1), 0] <= difference:
                open_runs -= 1
                place, earlier = runs[index(open_runs), 0], runs[index(open_runs), 1]
                forced[index(place + 1)] += (abs(earlier) + abs(net) - abs(earlier + net)) >> 1
                net += earlier
            runs[index(open_runs), 0], runs[index(open_runs), 1] = difference, net
            open_runs += 1
        work += 2 * (group[STOP] - group[START])
    for place in range(1, len(forced)):
        forced[place] += forced[place - 1]
    return work


@inlined
def _first_open(table: FamilyTable, stems: Stems, one: int, other: int, needed: int) -> tuple[int, int]:
    """The first place from `other` that forces less than `needed` with the stem and `one`; and the work."""
    line, pair_nets, width = len(stems.ends) - 1, stems.pair_nets, table.lanes.shape[1]
    groups = stems.groups[stems.firsts[line] : stems.ends[line]]
    stride, plus = (table.binary + 1) * width, np.float32(1)
    # What does not cancel is counted negatively, so that the best lane is the least.
    limit, first, work = 2 * needed - stems.totals[line], table.first_lane + other, 2
    for start in range(first & -SINGLES, width, SINGLES):
        scores = splat(np.float32(0))
        for group in groups:
            slot = index(group[SLOT])
            with_one = pair_nets[slot, index(table.binary), index(table.first_lane + one)]
            both = load(pair_nets, group[SLOT] * stride + one * width + start)
            with_other = load(pair_nets, group[SLOT] * stride + table.binary * width + start)
            only_other = add_times(with_other, -plus, both)
            has_one = add_times(distance(both, np.float32(0)), plus, distance(both, with_one))
            neither = distance(only_other, np.float32(group[NET]) - with_one)
            lacks_one = add_times(distance(only_other, np.float32(0)), plus, neither)
            scores = add_times(scores, -plus, add_times(has_one, plus, lacks_one))
        work += 2 + len(groups)
        scores = masked(scores, -1 << max(0, first - start))
        if least(scores) < limit:
            store(stems.scores, 0, scores)
            for lane in range(SINGLES):
                if stems.scores[lane] < limit:
                    return start + lane - table.first_lane, work
    return table.binary, work


@subroutine
def skip_families(table: FamilyTable, stems: Stems, places: Ints, needed: int) -> tuple[int, int]:
    """Show that the subset at `places`, and some that follow it, force `needed` more than all the columns do.

    Returns a length and the work. All later subsets that share a stem of that length are refuted too, and
    `places` may have moved on among them. If the length is -1, `places` has stopped at one that is open.
    """
    lines, work = len(stems.ends), 0
    needed = (needed + (1 << table.shift) - 1) >> table.shift
    for line in range(lines):
        feature = places[line - 1] if line else 0
        if feature >= table.binary:
            return -1, work
        if stems.features[line] != feature:
            stems.features[line:] = -1
            stems.features[line], stems.ends[line], stems.totals[line] = feature, stems.firsts[line], 0
            work += _split_line(table, stems, line, feature) if line else _start_line(table, stems, line)
            if line < lines - 1:
                work += _bound_supersets(table, stems, line)
        if stems.forced[line, places[line]] >= needed:
            return line, work
    if not lines or not len(stems.pair_nets):
        return -1, work
    while places[lines] < table.binary:
        other, spent = _first_open(table, stems, places[lines - 1], places[lines], needed)
        work += spent
        if other < table.places:
            places[lines] = other
            break
        if places[lines - 1] + 2 == table.places:
            return lines - 1, work
        places[lines - 1] += 1
        places[lines] = places[lines - 1] + 1
    return -1, work
