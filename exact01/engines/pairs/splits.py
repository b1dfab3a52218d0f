"""The two ways to split a box.

A *cut* divides one axis at a weight. An *oblique split* divides the box along a hyperplane
`normal · w = cut`, as a tie needs: rows that tie on it are ordered in each half, which no cut achieves. A
shear then makes the normal an axis, in place of the half's *pivot*, and the half is widened to a box again.
"""

from math import gcd
from typing import Any

import numpy as np
from numpy import uint64

from exact01.base.arrays import Array, Ints, int64
from exact01.base.jit import bare_kernel, inlined, subroutine
from exact01.engines.pairs.conflict_tests import MAX_MIXED
from exact01.engines.pairs.layout import (
    AXIS,
    CUT,
    ERROR,
    HIGH,
    INFINITE,
    LOW,
    MAX_SIDE,
    MIXED,
    NO_AXIS,
    NORMAL,
    OTHER,
    SIZE,
    STEP,
    TYPICAL,
    Graph,
    PointSet,
)

MAX_NORMAL = 1 << 24


@inlined
def cut_of(points: PointSet, axis: int) -> int:
    low, high, unit = points.box[LOW, axis], points.box[HIGH, axis], points.units[axis]
    if unit and low < 0 < high:
        return 0
    if high == INFINITE:
        return low + max(low, unit)
    return high - max(-high, unit) if low == -INFINITE else (low + high) // 2


@inlined
def _inexact_axes(points: PointSet, axis: int) -> int:
    return points.box[MIXED, axis] or (points.box[ERROR, axis] > 0) << min(axis, MAX_MIXED)


@inlined
def _slack(points: PointSet, split: Ints, side: int) -> int:
    """How far `normal · w` reaches beyond the cut in a half, or -1 if without end."""
    sign, slack = 2 * side - 1, 0
    for axis in range(points.box.shape[1]):
        factor = sign * split[NORMAL + axis]
        end = points.box[HIGH if factor > 0 else LOW, axis] if factor else 0
        if abs(end) == INFINITE:
            return -1
        slack += factor * end
    return max(0, slack - sign * split[CUT])


@subroutine
def is_oblique_possible(state: Any, points: PointSet, split: Ints) -> bool:
    """Whether both halves keep their coordinates whole, and their numbers small enough for 64 bits."""
    box, is_possible = points.box, True
    for side in range(2):
        pivot = split[AXIS + side]
        divisor, slack = abs(split[NORMAL + pivot]), _slack(points, split, side)
        is_possible &= divisor == 1 or (box[STEP, pivot] % divisor == 0 and not box[ERROR, pivot])
        for axis in range(box.shape[1]):
            factor = abs(split[NORMAL + axis])
            if factor > MAX_NORMAL or (factor and _inexact_axes(points, axis) >> MAX_MIXED):
                return False
            if factor and box[HIGH, axis] - box[LOW, axis] > INFINITE // 2:  # it may get a second end
                is_possible &= min(abs(box[LOW, axis]), abs(box[HIGH, axis])) + slack < MAX_SIDE
            is_possible &= box[SIZE, axis] + box[SIZE, pivot] // divisor * factor <= state.max_coordinate
        is_possible &= split[CUT] % divisor == 0
        is_possible &= abs(split[CUT]) + slack < MAX_SIDE * divisor
    return is_possible


@subroutine
def shear(state: Any, points: PointSet, graph: Graph, split: Ints, side: int, sign: int) -> None:
    """Change the coordinates for a half of an oblique split or, with the sign -1, change them back."""
    pivot, exact = split[AXIS + side], points.exact
    inverse = sign / split[NORMAL + pivot]
    for axis in range(exact.shape[1]):
        if axis != pivot and split[NORMAL + axis]:
            for row in range(len(exact)):
                # The quotient is whole and far below 2^53, so rounding makes it exact.
                exact[row, axis] -= int64(np.rint(exact[row, pivot] * inverse)) * split[NORMAL + axis]
            for first, count in ((int64(0), state.sinks), (state.first_source, state.sources)):
                for slot in range(first, first + count):
                    graph.columns[axis, uint64(slot)] = exact[graph.vertices[uint64(slot)] >> 1, axis]
            graph.factors[2 * axis] = graph.factors[2 * axis + 1] = 0
            state.work += len(exact)


@subroutine
def enter_half(state: Any, points: PointSet, graph: Graph, split: Ints, side: int) -> None:
    """Side 0 is below the cut."""
    box = points.box
    if split[OTHER] == NO_AXIS:
        box[HIGH - side, split[AXIS]] = split[CUT]
        return
    pivot, slack = split[AXIS + side], _slack(points, split, side)
    divisor = abs(split[NORMAL + pivot])
    shear(state, points, graph, split, side, 1)
    for axis in range(box.shape[1]):
        factor = (2 * side - 1) * split[NORMAL + axis]
        if not factor:
            continue
        sign, outer = (1, HIGH) if factor > 0 else (-1, LOW)
        reach = -(-slack // abs(factor))
        if axis == pivot:
            box[1 - outer, axis] = split[CUT] // split[NORMAL + pivot]
            box[outer, axis] = sign * INFINITE if slack < 0 else box[1 - outer, axis] + sign * reach
            continue
        if slack >= 0 and reach < box[HIGH, axis] - box[LOW, axis]:
            box[1 - outer, axis] = box[outer, axis] - sign * reach
        box[MIXED, axis] = _inexact_axes(points, axis) | _inexact_axes(points, pivot)
        box[STEP, axis] = gcd(box[STEP, axis], box[STEP, pivot] // divisor * factor)
        for line in (SIZE, TYPICAL, ERROR):
            box[line, axis] += box[line, pivot] // divisor * abs(factor)


@bare_kernel
def follow_path(states: Array, points: PointSet, graph: Graph, path: Ints) -> bool:
    """Enter the halves in turn, each given by its side and then its split. Returns whether they are such."""
    for depth in range(len(path)):
        half = path[depth]  # iterating would give another type of array, for which the helpers compile again
        if half[1 + OTHER] != NO_AXIS and not is_oblique_possible(states[0], points, half[1:]):
            return False
        enter_half(states[0], points, graph, half[1:], half[0])
    return True
