"""The hot loop: halve a box along several axes, breadth first and without a branch on the outcome.

The scratch space holds what each half loses, for two halvings, then two generations of tops.
A box is its parent's tops less one loss, and is stored only when it is itself halved.
"""

from typing import Any

import numpy as np

from exact01.base.jit import inlined
from exact01.base.simd import lanes
from exact01.base.simd.lanes import LANE_MAX, WIDTH
from exact01.engines.boxes.layout import (
    MAX_HALVINGS,
    MAX_LIVE,
    MAX_ROUND,
    MAX_TAIL,
    MIN_ROUND,
    ROUND_VECTORS,
    SLOPES,
    TAIL_VECTORS,
    TOP,
    WEIGHT,
    BoxStack,
)
from exact01.engines.boxes.levels import padded

# A box of a round is one number. From the lowest bit: the sides of the cell that it lies in, whether it is
# an upper half, its parent's place in the generation before, and its lane weight.
SIDES = (1 << MAX_ROUND) - 1
UPPER = 1 << MAX_ROUND
PARENT_AT = MAX_ROUND + 1
WRONG_AT = PARENT_AT + (MAX_LIVE - 1).bit_length()
# A box is nearly closed if it lacks less than one part in this many of the level's undecided weight.
NEARLY = 10


@inlined
def _measure_reach(stack: BoxStack, index: int) -> None:
    """Fill the last lane with the sum of absolute slopes, which every cell of the round shares."""
    level, arena, free = stack.levels[index], stack.arena, len(stack.halves) - 1
    first_axis = level.depth % free
    for at in range(level.start, level.start + padded(level.count), WIDTH):
        reach = lanes.splat(0)
        for axis in range(free):
            size = lanes.magnitude(lanes.load(arena, at + (SLOPES + axis) * level.stride))
            was_cut = (axis - first_axis + free * (axis < first_axis)) < level.cuts
            reach = lanes.add(reach, lanes.halved(size) if was_cut else size)
        lanes.store(arena, at + (SLOPES + free) * level.stride, reach)


@inlined
def _begin(stack: BoxStack, level: Any) -> int:
    """Make the level's own box the only one of its generation, and return the weight of its lanes."""
    size, weights = padded(level.count), lanes.splat(0)
    for at in range(0, size, WIDTH):
        top = lanes.load(stack.arena, level.start + TOP * level.stride + at)
        weight = lanes.load(stack.arena, level.start + WEIGHT * level.stride + at)
        lanes.store(stack.scratch, (4 + level.room) * size + at, top)
        lanes.store(stack.scratch, 2 * size + at, lanes.splat(0))
        weights = lanes.add_where_at_most(weights, weight, top, top)
    stack.live[0, 0] = 0
    return lanes.total(weights)


@inlined
def _measure_losses(stack: BoxStack, level: Any, step: int, axis: int, turn: int) -> None:
    """What the tops lose in the lower and the upper half of an axis that was halved `turn` times before."""
    size = padded(level.count)
    for at in range(0, size, WIDTH):
        slope = lanes.load(stack.arena, level.start + (SLOPES + axis) * level.stride + at)
        for _ in range(turn):
            slope = lanes.halved(slope)
        loss = lanes.positive_part(slope)
        lanes.store(stack.scratch, 2 * (step & 1) * size + at, loss)
        lanes.store(stack.scratch, (2 * (step & 1) + 1) * size + at, lanes.subtract(loss, slope))


@inlined
def _weigh_halves(stack: BoxStack, level: Any, step: int, live: int, enough: int) -> None:
    """Weigh both halves of each of a generation's `live` boxes. A weight is exact if below `enough`."""
    arena, scratch, size, odd = stack.arena, stack.scratch, padded(level.count), step & 1
    boxes, weighed, weights_at = stack.live[odd], stack.live[2], level.start + WEIGHT * level.stride
    width = stack.state[0].width
    low_loss, earlier_loss = 2 * odd * size, 2 * (1 - odd) * size
    parents, to = (4 + (1 - odd) * level.room) * size, (4 + odd * level.room) * size
    for place in range(live):
        origin = parents + (boxes[place] >> PARENT_AT & (MAX_LIVE - 1)) * size
        lost = earlier_loss + (boxes[place] >> MAX_ROUND & 1) * size
        low_sums = high_sums = lanes.splat(0)
        at = 0
        while at != size:
            top = lanes.subtract(lanes.load(scratch, origin + at), lanes.load(scratch, lost + at))
            weights = lanes.load(arena, weights_at + at)
            low, high = lanes.load(scratch, low_loss + at), lanes.load(scratch, low_loss + size + at)
            low_sums = lanes.add_where_at_most(low_sums, weights, top, low)
            high_sums = lanes.add_where_at_most(high_sums, weights, top, high)
            lanes.store(scratch, to + at, top)
            at += width
        if enough <= LANE_MAX:
            weighed[place] = lanes.capped_totals(low_sums, high_sums)
        else:
            weighed[place] = lanes.total(low_sums) | lanes.total(high_sums) << 32
        to += size


@inlined
def _keep_halves(stack: BoxStack, level: Any, step: int, live: int, enough: int) -> int:
    """Make the next generation of the halves that weigh less than `enough`, and return their number.

    This is a loop of its own because a store to a place that depends on a weight holds up later loads.
    """
    boxes, halves, weighed = stack.live[step & 1], stack.live[1 - (step & 1)], stack.live[2]
    upper, bits = UPPER | (1 << step) * (step < level.cuts), 16 if enough <= LANE_MAX else 32
    kept = 0
    for place in range(live):
        half = place << PARENT_AT | boxes[place] & SIDES
        low_wrong, high_wrong = weighed[place] & ((1 << bits) - 1), weighed[place] >> bits
        # An unsigned index saves the test for counting from the end.
        halves[np.uint64(kept)] = low_wrong << WRONG_AT | half
        kept += low_wrong < enough
        halves[np.uint64(kept)] = high_wrong << WRONG_AT | half | upper
        kept += high_wrong < enough
    return kept


@inlined
def _give_up(stack: BoxStack, step: int, live: int, least: int) -> int:
    """Leave open every cell that holds a box with less than `least` wrong. Returns the boxes left."""
    boxes, kept, any_light = stack.live[step & 1], 0, False
    for place in range(live):
        any_light |= boxes[place] >> WRONG_AT < least
    if not any_light:
        return live
    for place in range(live):
        stack.stays_open[boxes[place] & SIDES] |= boxes[place] >> WRONG_AT < least
    for place in range(live):
        box = boxes[place]
        boxes[np.uint64(kept)] = box
        kept += 1 - stack.stays_open[box & SIDES]
    return kept


@inlined
def make_round(stack: BoxStack, index: int) -> None:
    """List the cells of a level whose surely wrong rows weigh less than the cutoff.

    Listing a cell's own rows costs as much as many halvings. So a cell that is nearly closed is first
    halved further on the level's rows, and is left out if that closes all of it.
    """
    state, level, pending = stack.state[0], stack.levels[index], stack.pending[index]
    free, blocks = len(stack.halves) - 1, padded(level.count) // WIDTH
    affordable = max(MIN_ROUND, lanes.bit_length(ROUND_VECTORS) - 1 - lanes.bit_length(blocks))
    deepest = min(MAX_TAIL, 4 * free, MAX_HALVINGS * free - level.depth)
    level.cuts = min(free, MAX_ROUND, affordable, deepest)
    level.room = min(MAX_LIVE, max(1 << MIN_ROUND, TAIL_VECTORS >> lanes.bit_length(blocks)) >> 1)
    enough = -(-(state.cutoff - level.wrong) >> level.shift)
    nearly = (_begin(stack, level) << 8) // NEARLY
    live, step, turn = 1, 0, 0
    cells = halvings = 0
    axis = first_axis = level.depth % free
    while 0 < live <= level.room and step < deepest:
        _measure_losses(stack, level, step, axis, turn)
        halvings += live
        _weigh_halves(stack, level, step, live, enough)
        live = _keep_halves(stack, level, step, live, enough)
        step, axis = step + 1, axis + 1 if axis + 1 < free else 0
        turn += axis == first_axis
        if step == level.cuts:
            cells = live
            for place in range(live):
                box = stack.live[step & 1, place]
                pending[place], stack.stays_open[box & SIDES] = box >> WRONG_AT << MAX_ROUND | box & SIDES, 0
        if step >= level.cuts:
            live = _give_up(stack, step, live, enough - (nearly >> 8))
            nearly -= nearly >> 4
    _give_up(stack, step, live, enough)
    level.halved, level.pending = max(step, level.cuts), 0
    for place in range(cells):
        pending[level.pending] = pending[place]
        level.pending += stack.stays_open[pending[place] & SIDES]
    if level.pending:
        _measure_reach(stack, index)
    work = (halvings + step) * (blocks + 2)
    level.work += work
    state.work += work
    state.boxes += 2 * halvings
    state.rows += halvings * level.count


@inlined
def order_round(stack: BoxStack, index: int) -> None:
    """Put the most promising box last, where it is taken first."""
    pending = stack.pending
    for place in range(1, stack.levels[index].pending):
        entry = pending[index, place]
        while place > 0 and pending[index, place - 1] < entry:
            pending[index, place] = pending[index, place - 1]
            place -= 1
        pending[index, place] = entry
