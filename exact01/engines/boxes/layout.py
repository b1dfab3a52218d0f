"""The state of one depth-first search, as plain arrays that numba kernels and Python both read.

A box lies on a face of the cube [-ONE, ONE]^m. Its d = m - 1 free axes are halved in rotation, so its
face, its depth (the number of halvings) and its centre describe it. A level of the stack is a box with
its undecided rows. For each of them it holds an affine function that is nowhere in the box below the
row's score, in 16-bit lanes: its largest value (TOP) and its change over half of each side (SLOPES).
"""

from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Array, Floats, Ints

ONE = 1 << 22
# Halvings of each axis after which the rounding of the rows is no longer small beside the box.
MAX_HALVINGS = 20
MAX_ROUND = 8  # halvings made in one breadth-first round
ROUND_VECTORS = 4096  # a round is shortened, to no fewer than MIN_ROUND halvings, to stay in this space
MIN_ROUND = 4
MAX_TAIL = 24  # halvings of a round, with those that go on to close its nearly closed cells
TAIL_VECTORS = 32768  # the space that they may take
MAX_LIVE = 1024  # boxes that are halved together

# The lanes of a level, in order; there is a slope for each free axis, and after those their reach.
TOP, WEIGHT, ROW_LOW, ROW_HIGH, SLOPES = range(5)

# Why the kernel returned.
DONE, PAUSED, TIED, FULL = range(4)


def tie_tolerance(depth: int, free: int, stalls: int) -> float:
    """Unit rows this close to a subspace look tied from a box. It widens the longer halving has stalled."""
    return max(2e-7, 0.5 ** (depth // free + max(3, 15 - 3 * stalls)))


def _record(*fields: str) -> np.dtype:
    return np.dtype([(name, np.int64) for name in fields])


LEVEL = _record(
    "depth",
    "wrong",  # exact weight of the rows that are wrong in the whole box
    "count",  # undecided rows
    "start",  # of its lanes in the arena
    "stride",  # from one lane to the next
    "age",  # halvings since the lanes were computed from the rows
    "shift",  # the WEIGHT lane holds weight >> shift
    "lossless",  # whether WEIGHT sums are exact for as long as they are below the cutoff
    "cuts",  # halvings in this level's round; 0 until the round is made
    "halved",  # the most halvings that it took to close a cell of the round
    "room",  # for boxes, in each generation of the round
    "pending",  # boxes of that round still to visit
    "lemma_start",
    "lemma_end",
    "lemmas_seen",  # lemmas learnt since then have none of their rows wrong in this box
    "stalls",  # rounds in a row, down to this one, that decided few rows
    "reported_count",  # the last box above that was returned as TIED
    "reported_depth",
    "work",  # spent at this level of the stack, over the whole search
)

STATE = _record(
    "top",  # the current level; -1 when the unit is finished
    "face",  # the axis that is fixed at ±ONE
    "later_faces",  # how many to search after this one, each whole, in the order of `Box.faces`
    "cutoff",  # only directions with less wrong weight than this are sought
    "found",  # whether `best` is new, in which case its wrong weight is at most `cutoff`
    "known",  # length of `Learnt.usable`
    "work",
    "width",  # of a vector; kept from the compiler, which would unroll the hot loop for its few turns
    "boxes",  # weighed so far
    "rows",  # in all the halvings so far
)


class BoxTable(NamedTuple):
    """The rows of a search, each within 1 in every entry of a positive multiple of the exact row."""

    rows: Array  # int32 (n, m)
    weights: Ints
    row_ids: Ints  # each row's index among the rows that lemmas speak of, ascending


class Learnt(NamedTuple):
    """Lemma k says that every direction gets at least `least[k]` wrong among the rows in `members[k]`."""

    members: Ints  # (lemmas, words) bit sets
    least: Ints
    usable: Ints  # (known, 2) each lemma taken up, and the level within whose box of that moment it holds
    weights: Ints  # by row id


class BoxStack(NamedTuple):
    state: Array  # one STATE
    levels: Array  # LEVEL records
    centres: Ints  # (levels, m)
    pending: Ints  # (levels, 2^MAX_ROUND): lane weight << MAX_ROUND | the side taken at each halving
    arena: Array  # int16 lanes of all levels
    open_lemmas: Ints  # (room, 2) lemma, and the weight it still adds to the bound
    scratch: Array  # int16
    live: Ints  # (3, 2 MAX_LIVE) two generations of a round, and the weights of their halves
    stays_open: Ints  # (2^MAX_ROUND,) for each of its cells
    masks: Ints  # (2, vectors) rows that stay and rows that fall
    fallen: Ints  # rows that have just become wrong
    words: Ints  # (words, 2) the same rows as (word, bits)
    halves: Ints  # (m,) half-sides of the current box
    basis: Floats  # (m + 1, m) working space of the rank test
    best: Ints  # (m,)
