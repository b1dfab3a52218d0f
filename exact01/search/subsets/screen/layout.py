"""The state of the pair bound on one subset, as plain arrays.

The lighter class supplies the *sources* of a flow and the other its *sinks*. Scores are signed so that a
source is right above the threshold. The sinks come first among the points, and are padded to whole blocks of
`WIDTH`. A *generator* is a vector of whole weights, and lives in a *slot*.
"""

import math
import mmap
from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Array, Floats, Ints
from exact01.base.simd.lanes import WIDTH

MAX_AXES = 10  # a wider subset goes straight to an engine
MAX_DEPTH = 80
MAX_SLOT_CELLS = 1 << 23  # limits the depth on long tables
SAMPLES = 16  # the sinks that a source tries, when it votes for an edge
MAX_MATRIX_MASKS = 1 << 16  # sources times blocks of sinks
# With values below 2^26 on MAX_AXES axes, the difference of two scores stays below 2^62.
MAX_GENERATOR = 2**31 - 1

# The entries of `FlowNetwork.state`.
SINKS, FIRST_SOURCE, POINTS, AXES, ACTIVE, FLOW, CHANGES, WORK, SIDE, HAS_MATRIX = range(10)
# The columns of `FlowNetwork.changes`. One with a negative amount takes flow off the earlier change LINK.
SOURCE, SINK, AMOUNT, LINK = range(4)
# The columns of `ConeStack.levels`.
MARK, REACHED, STALE, FIRST, SECOND, FIRST_FACTOR, SECOND_FACTOR, MIDDLE, HALF = range(9)


class FlowNetwork(NamedTuple):
    state: Ints
    values: Array  # (axes, points)
    codes: Array  # (axes, points)
    is_rounded: Ints  # by axis
    spare: Ints  # the weight of each point that carries no flow
    homes: Array  # for a source, the number of sinks that come before it in lexicographic order

    generators: Ints  # (slots, axes)
    slacks: Ints  # the most by which rounding can have moved the difference of two of a slot's scores
    scores: Ints  # (slots, points)
    coarse: Array  # the same in 16 bits, flat. Their order is that of the scores, but for ties.
    peaks: Array  # (slots, blocks), flat: the greatest coarse score in each block of sinks
    active: Ints  # the slots that span the present cone

    # With HAS_MATRIX, by source and then by block: the sinks whose coarse score is as high as the source's.
    comparisons: Array  # (slots, masks)
    is_compared: Array  # by slot: whether those are up to date
    matrix: Array  # the same for all the active slots together

    changes: Ints  # (changes, 4): the flow, as a log that can be undone
    heads: Array  # for each sink, its latest change with a positive amount. LINK leads to the others.
    free: Array  # a mask of the sinks with spare weight, for each block
    has_free: Ints  # a mask of the blocks that have one
    unseen: Array  # likewise, the sinks that no search has reached
    has_unseen: Ints
    visited: Array  # by source
    exhausted: Array  # by source: it conflicts with no free sink
    parents: Array  # in a search, the source that led to a sink, or the change that led to a source
    waiting: Ints  # the sources with spare weight
    queue: Array
    reached: Array  # the sinks of the present search


class ConeStack(NamedTuple):
    """The path from the whole space to the present cone, and scratch for choosing the next cut."""

    slots: Ints  # (depth, 2 axes): the slot at each position of a cone, or -1 for a zero vector
    levels: Ints  # (depth, 9)
    covariance: Floats  # (axes, axes), with NaN first until it is needed
    norms: Floats  # by position
    images: Floats  # (positions, axes): each generator times the covariance
    centre: Floats  # the weights of the cone's middle, and then a threshold
    centre_scores: Floats
    sampled: Ints  # the sinks that a voter tries
    gaps: Floats  # (2, SAMPLES): the voter's greatest and least lead over each, among the generators
    votes: Floats  # (positions, positions)
    witnesses: Ints  # (positions, positions, 2): the pair that last voted for an edge


def _untouched_zeros(*shape: int, kind: type = np.int64) -> Array:
    """Pages that cost nothing until they are used. `np.zeros` may write them all."""
    pages = mmap.mmap(-1, math.prod(shape) * np.dtype(kind).itemsize, access=mmap.ACCESS_COPY)
    return np.ndarray(shape, kind, pages)


def new_network(rows: int) -> tuple[FlowNetwork, ConeStack]:
    blocks = (rows // WIDTH**2 + 1) * WIDTH
    points, positions = (rows // WIDTH + 3) * WIDTH, 2 * MAX_AXES
    depth = max(2 * MAX_AXES, min(MAX_DEPTH, MAX_SLOT_CELLS // points))
    slots = positions + depth
    masks = min(MAX_MATRIX_MASKS, (points // 2) * (points // 2 // WIDTH + 1))

    def whole(*shape: int, kind: type = np.int64) -> Array:
        return np.zeros(shape, kind)

    network = FlowNetwork(
        state=whole(10),
        values=whole(MAX_AXES, points, kind=np.int32),
        codes=whole(MAX_AXES, points, kind=np.int32),
        is_rounded=whole(MAX_AXES),
        spare=whole(points),
        homes=whole(points, kind=np.int32),
        generators=whole(slots, MAX_AXES),
        slacks=whole(slots),
        scores=_untouched_zeros(slots, points),
        coarse=_untouched_zeros(slots * points, kind=np.int16),
        peaks=whole(slots * blocks, kind=np.int16),
        active=whole(positions),
        comparisons=_untouched_zeros(slots, masks, kind=np.uint32),
        is_compared=whole(slots, kind=np.uint8),
        matrix=whole(masks + WIDTH, kind=np.uint32),
        changes=_untouched_zeros(16 * points + 4096, 4),
        heads=whole(points, kind=np.int32),
        free=whole(blocks, kind=np.uint32),
        has_free=whole(blocks // WIDTH),
        unseen=whole(blocks, kind=np.uint32),
        has_unseen=whole(blocks // WIDTH),
        visited=whole(points, kind=np.uint8),
        exhausted=whole(points, kind=np.uint8),
        parents=whole(points, kind=np.int32),
        waiting=whole(points),
        queue=whole(points, kind=np.int32),
        reached=whole(points, kind=np.int32),
    )
    stack = ConeStack(
        slots=whole(depth + 1, positions),
        levels=whole(depth + 1, 9),
        covariance=np.zeros((MAX_AXES, MAX_AXES)),
        norms=np.zeros(positions),
        images=np.zeros((positions, MAX_AXES)),
        centre=np.zeros(MAX_AXES + 1),
        centre_scores=np.zeros(points),
        sampled=whole(SAMPLES),
        gaps=np.zeros((2, SAMPLES)),
        votes=np.zeros((positions, positions)),
        witnesses=whole(positions, positions, 2),
    )
    return network, stack
