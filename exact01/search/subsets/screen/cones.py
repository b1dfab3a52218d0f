"""Refuting one subset: the space of its weights is cut into cones, until the pair bound closes each.

A cone is all non-negative combinations of its generators. The first has both unit vectors of each axis, or
one where a sign is given. For generators a and b, and any m = αa + βb with positive factors, it is the union
of the cone with m in place of a and the cone with m in place of b. Where m is zero, that decides a sign.
"""

import math

import numpy as np
from numpy import uint64 as index  # it spares numba the test for a negative index

from exact01.base.arrays import Ints
from exact01.base.jit import inlined, subroutine
from exact01.base.simd.lanes import WIDTH, bit_length
from exact01.search.subsets.screen import layout as at
from exact01.search.subsets.screen.cancelling import Partitions
from exact01.search.subsets.screen.cuts import CUT, SEPARATED, choose_cut
from exact01.search.subsets.screen.flow import consider_matrix, grow_flow, undo_to
from exact01.search.subsets.screen.layout import ConeStack, FlowNetwork
from exact01.search.subsets.screen.table import ScreenTable

REFUTED, OPEN, IMPROVES = range(3)
FLOWS_BEFORE_MATRIX = 4  # most subsets fall sooner
POINTS_PER_GROUP = 8  # with fewer, a flow is not worth its cost before all signs are decided


@inlined
def _load_points(net: FlowNetwork, table: ScreenTable, parts: Partitions, columns: Ints) -> None:
    """The subset's distinct points, as `parts` has them, without flow."""
    nets, balance, sinks = parts.nets[: parts.counts[len(columns)]], 0, 0
    for weight in nets:
        balance += weight
    side = 1 if balance <= 0 else -1
    for weight in nets:
        sinks += weight * side < 0
    first_source = (sinks + WIDTH - 1) & -WIDTH
    rows, sink, source = net.queue, 0, first_source
    for group in range(len(nets)):
        if nets[group]:
            is_source = nets[group] * side > 0
            place = index(source if is_source else sink)
            rows[place], net.spare[place], net.homes[place] = parts.members[group], abs(nets[group]), sink
            source, sink = source + is_source, sink + 1 - is_source
    rows[sinks:first_source], net.spare[sinks:first_source], net.heads[:sinks] = rows[0], 0, -1
    for axis, column in enumerate(columns):
        values, codes = table.values[column], table.codes[column]
        net.is_rounded[axis] = table.is_rounded[column]
        for point in range(source):
            net.values[axis, point] = side * values[index(rows[point])]
        for point in range(source if table.is_rounded[column] else 0):
            net.codes[axis, point] = codes[index(rows[point])]
    state = net.state
    state[at.SINKS], state[at.FIRST_SOURCE], state[at.POINTS] = sinks, first_source, source
    state[at.AXES], state[at.SIDE], state[at.FLOW], state[at.CHANGES] = len(columns), side, 0, 0
    state[at.HAS_MATRIX] = False
    state[at.WORK] += source * (1 + len(columns)) // 2


@subroutine
def _score_slot(net: FlowNetwork, slot: int) -> None:
    scores, stride = net.scores[slot, : net.state[at.POINTS]], net.scores.shape[1]
    scores[:], net.slacks[slot], net.is_compared[slot] = 0, 0, False
    for axis in range(net.state[at.AXES]):
        weight = np.int32(net.generators[slot, axis])
        if weight != 0:
            net.slacks[slot] += abs(weight) * net.is_rounded[axis]
            values = net.values[axis]
            for point in range(len(scores)):
                scores[point] += weight * values[point]
    least, most = 2**62, -(2**62)
    for point in range(len(scores)):
        least, most = min(least, scores[point]), max(most, scores[point])
    coarse, shift = net.coarse[slot * stride :], max(0, bit_length(most - least) - 15)
    for point in range(len(scores)):
        coarse[point] = index(scores[point] - least) >> index(shift)
    peaks = net.peaks[slot * len(net.free) :]
    for block in range(net.state[at.FIRST_SOURCE] // WIDTH):
        lanes = coarse[WIDTH * block :]
        peak = lanes[0]
        for lane in range(WIDTH):
            peak = max(peak, lanes[lane])
        peaks[block] = peak
    net.state[at.WORK] += 20 + len(scores) // 2


@inlined
def _start_cones(net: FlowNetwork, stack: ConeStack, columns: Ints, signs: Ints) -> None:
    stack.covariance[0, 0] = np.nan
    for position in range(2 * len(columns)):
        axis, sign = position >> 1, 1 - 2 * (position & 1)
        stack.slots[0, position] = -1
        if signs[columns[axis]] != -sign:
            net.generators[position] = 0
            net.generators[position, axis], stack.slots[0, position] = sign, position
            _score_slot(net, position)


@inlined
def _unsigned_axis(table: ScreenTable, slots: Ints, columns: Ints) -> tuple[int, float]:
    """Of the axes whose sign is open, the one with most values or -1, and how many groups they can make."""
    chosen, groups = -1, 1.0
    for axis, column in enumerate(columns):
        if slots[2 * axis] >= 0 and slots[2 * axis + 1] >= 0:
            groups *= table.levels[column]
            if chosen < 0 or table.levels[column] >= table.levels[columns[chosen]]:
                chosen = axis
    return chosen, groups


@inlined
def _activate(net: FlowNetwork, slots: Ints) -> None:
    count = 0
    for slot in slots:
        if slot >= 0:
            net.active[count], count = slot, count + 1
    net.state[at.ACTIVE] = count


@inlined
def _make_middle(net: FlowNetwork, stack: ConeStack, depth: int) -> bool:
    """The generator at the level's cut, in lowest terms. False if it is too large."""
    level, slot, divisor, largest = stack.levels[depth], 2 * net.state[at.AXES] + depth, 0, 0
    first, second = stack.slots[depth, level[at.FIRST]], stack.slots[depth, level[at.SECOND]]
    middle = net.generators[slot, : net.state[at.AXES]]
    for axis in range(len(middle)):
        middle[axis] = level[at.FIRST_FACTOR] * net.generators[first, axis]
        middle[axis] += level[at.SECOND_FACTOR] * net.generators[second, axis]
        divisor, largest = math.gcd(divisor, middle[axis]), max(largest, abs(middle[axis]))
    level[at.MIDDLE] = slot if divisor else -1
    if divisor:
        if largest // divisor > at.MAX_GENERATOR:
            return False
        for axis in range(len(middle)):
            middle[axis] //= divisor
        _score_slot(net, slot)
    return True


@inlined
def _enter_half(stack: ConeStack, depth: int, half: int) -> None:
    level = stack.levels[depth]
    for position in range(stack.slots.shape[1]):
        stack.slots[depth + 1, position] = stack.slots[depth, position]
    level[at.HALF], stack.slots[depth + 1, level[at.FIRST + half]] = half, level[at.MIDDLE]


@inlined
def write_number(proof: Ints, number: int) -> None:
    """`proof[0]` is the next place. It goes on counting past the end, which shows that there was no room."""
    if proof[0] < len(proof):
        proof[proof[0]] = number
    proof[0] += 1


@inlined
def _step_code(step: int) -> int:
    return 2 * step if step >= 0 else -2 * step - 1


@inlined
def _write_changes(net: FlowNetwork, proof: Ints, mark: int) -> None:
    """The changes from `mark` on, with the amounts that they were made with."""
    changes, last_positive, last_negative = net.changes[: net.state[at.CHANGES]], 0, 0
    for direction in (-1, 1):
        for place in range(mark, len(changes)):
            if changes[place, at.AMOUNT] < 0 and changes[place, at.LINK] >= mark:
                changes[changes[place, at.LINK], at.AMOUNT] += direction * changes[place, at.AMOUNT]
        if direction > 0:
            return
        write_number(proof, len(changes) - mark)
        for place in range(mark, len(changes)):
            write_number(proof, _step_code(changes[place, at.AMOUNT]))
            if changes[place, at.AMOUNT] < 0:
                write_number(proof, place - changes[place, at.LINK])
                continue
            source, sink = changes[place, at.SOURCE] - net.state[at.FIRST_SOURCE], changes[place, at.SINK]
            positive, negative = (source, sink) if net.state[at.SIDE] > 0 else (sink, source)
            write_number(proof, _step_code(positive - last_positive))
            write_number(proof, _step_code(negative - last_negative))
            last_positive, last_negative = positive, negative


@inlined
def refute(
    table: ScreenTable,
    parts: Partitions,
    net: FlowNetwork,
    stack: ConeStack,
    columns: Ints,
    signs: Ints,
    needed: int,
    most_work: int,
    proof: Ints,
) -> int:
    """REFUTED if all weights get `needed` wrong among the points of `parts`. `proof` may be empty.

    IMPROVES leaves weights and a threshold in `stack.centre` that seem to do better.
    """
    _load_points(net, table, parts, columns)
    _start_cones(net, stack, columns, signs)
    state, levels, depth, flows = net.state, stack.levels, 0, 0
    while True:
        slots, level, mark = stack.slots[depth, : 2 * len(columns)], levels[depth], state[at.CHANGES]
        axis, groups = _unsigned_axis(table, slots, columns)
        # While an axis has both signs, only points that agree on it conflict.
        if axis < 0 or (depth > 0 and groups * POINTS_PER_GROUP <= state[at.POINTS]):
            _activate(net, slots)
            before, flows = state[at.WORK], flows + 1
            if not grow_flow(net, needed, most_work):
                return OPEN
            if flows >= FLOWS_BEFORE_MATRIX:
                consider_matrix(net, state[at.WORK] - before)
        if len(proof):
            _write_changes(net, proof, mark)
        if state[at.FLOW] >= needed:
            if len(proof):
                write_number(proof, 0)
            while depth and levels[depth - 1, at.HALF]:
                depth -= 1
            if not depth:
                return REFUTED
            undo_to(net, levels[depth - 1, at.MARK])
            _enter_half(stack, depth - 1, 1)
            continue

        is_stale = axis < 0 and depth > 0 and state[at.FLOW] == levels[depth - 1, at.REACHED]
        level[at.MARK], level[at.REACHED] = state[at.CHANGES], state[at.FLOW]
        level[at.STALE] = levels[depth - 1, at.STALE] + 1 if is_stale else 0
        if axis >= 0:
            level[at.FIRST], level[at.SECOND] = 2 * axis, 2 * axis + 1
            level[at.FIRST_FACTOR] = level[at.SECOND_FACTOR] = 1
        else:
            choice = choose_cut(net, stack, depth)
            if choice != CUT:
                return IMPROVES if choice == SEPARATED else OPEN
        if depth + 1 == len(levels) or state[at.WORK] > most_work or not _make_middle(net, stack, depth):
            return OPEN
        if len(proof):
            write_number(proof, 1 + level[at.FIRST])
            for column in range(at.SECOND, at.SECOND_FACTOR + 1):
                write_number(proof, level[column])
        _enter_half(stack, depth, 0)
        depth += 1
