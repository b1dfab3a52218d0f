"""Turning the linear program's multipliers into whole numbers that pass the exact test of a conflict."""

from typing import Any

import numpy as np

from exact01.base.arrays import Floats, Ints, int64
from exact01.base.jit import inlined, subroutine
from exact01.engines.pairs.conflict_tests import MAX_MULTIPLE, is_long_conflict, orientation
from exact01.engines.pairs.layout import (
    HIGH,
    INFINITE,
    LOW,
    MULTIPLIERS,
    NO_VERTEX,
    SPREAD,
    STEP,
    CaseTree,
    PointSet,
)

ROUNDED_SIZE = 1 << 12  # of the largest multiplier
# Coordinates with a step of this or more, as indicators and counts have, cancel with small denominators.
COARSE_STEP = SPREAD >> 4


@inlined
def _make_whole(values: Floats, multipliers: Ints) -> bool:
    """Scale by the least common denominator of the values, if continued fractions find a small one."""
    scale = 1.0
    for value in values:
        rest, earlier, denominator = value * scale, 0.0, 1.0
        while abs(value * scale * denominator - np.rint(value * scale * denominator)) > 1e-6:
            rest = 1 / (rest - np.floor(rest))
            earlier, denominator = denominator, np.floor(rest) * denominator + earlier
            if not scale * denominator * values[0] <= MAX_MULTIPLE:
                return False
        scale *= denominator
    for at in range(len(values)):
        multipliers[at] = np.rint(min(values[at] * scale, 2.0**40))
    return True


@inlined
def _add_equation(cases: CaseTree, count: int, values: Floats) -> bool:
    """Reduce the equation after the first `count` by those, and say whether anything is left of it."""
    equation, size, pivot = cases.equations[count], len(values), 0
    for earlier in range(count):
        factor = equation[cases.pivots[earlier]] / cases.equations[earlier, cases.pivots[earlier]]
        for at in range(size + 1):
            equation[at] -= factor * cases.equations[earlier, at]
    for at in range(size):
        pivot = at if abs(equation[at]) * values[at] > abs(equation[pivot]) * values[pivot] else pivot
    cases.pivots[count] = pivot
    return abs(equation[pivot]) > 1e-7


@inlined
def _round(points: PointSet, members: Ints, values: Floats, cases: CaseTree) -> None:
    """Keep the intercept at zero, and the infinite axes on which the members cancel.

    On a fine axis that would take large denominators, so the sum *leans* away from the infinite side instead.
    """
    size, axes, count, exact = len(members), points.exact.shape[1], 1, 0
    for at in range(size):
        cases.equations[0, at] = points.sides[members[at]]
    cases.equations[0, size] = 0.0
    count = int64(_add_equation(cases, 0, values))
    for may_lean in range(2):
        exact = count
        for axis in range(axes):
            rises, falls = points.box[HIGH, axis] == INFINITE, points.box[LOW, axis] == -INFINITE
            equation, total, extent = cases.equations[count], 0.0, 0.0
            for at in range(size):
                coordinate = points.exact[members[at] >> 1, axis]
                equation[at] = orientation(points, members[at]) * coordinate / SPREAD
                total, extent = total + equation[at] * values[at], extent + abs(equation[at])
            leans = points.box[STEP, axis] < COARSE_STEP and rises != falls
            if (rises or falls) and leans == may_lean and abs(total) < 1e-7 * ROUNDED_SIZE + leans * extent:
                equation[size] = leans * (extent if rises else -extent)
                count += _add_equation(cases, count, values)
    for at in range(size):
        values[at] = max(1.0, np.rint(values[at]))
    for line in range(count - 1, -1, -1):
        equation, pivot = cases.equations[line], cases.pivots[line]
        total = equation[size]
        for at in range(size):
            total += equation[at] * values[at]
        values[pivot] -= total / equation[pivot]
        if line >= exact:
            values[pivot] = np.rint(values[pivot])


@subroutine
def confirm(state: Any, points: PointSet, cases: CaseTree, has_room: bool) -> bool:
    """Put the basis's conflict at the present level, heaviest member first, if it passes the exact test.

    The multipliers of a tie must be found exactly. A conflict that `has_room` may have them rounded.
    """
    conflict, values, size = cases.conflicts[state.cases], cases.vectors[MULTIPLIERS], 0
    for at in range(len(cases.basis)):
        value = -cases.directions[at, -1]
        if cases.basis[at] != NO_VERTEX and value > 1e-9:
            for earlier in range(size):
                if conflict[0, earlier] == cases.basis[at]:  # by drift, and it would be charged twice
                    return False
            to, size = size, size + 1
            while to and values[to - 1] < value:
                conflict[0, to], values[to], to = conflict[0, to - 1], values[to - 1], to - 1
            conflict[0, to], values[to] = cases.basis[at], value
    members, multipliers, values, state.members = conflict[0, :size], conflict[1, :size], values[:size], size
    state.work += 10 * size * len(cases.basis)
    for turn in range((1 + has_room) * (size > 0)):
        factor = ROUNDED_SIZE / values[0] if turn else 1 / values[-1]
        for at in range(size):
            values[at] *= factor
        if turn:
            _round(points, members, values, cases)
        if _make_whole(values, multipliers) and is_long_conflict(points, members, multipliers):
            return True
    return False
