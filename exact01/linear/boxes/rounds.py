"""The hot loop: halve a box along several axes, breadth first and without a branch on the outcome."""

from exact01.base.jit import inlined
from exact01.linear.boxes import lanes
from exact01.linear.boxes.lanes import WIDTH
from exact01.linear.boxes.layout import (
    MAX_HALVINGS,
    MAX_ROUND,
    MIN_ROUND,
    ROUND_VECTORS,
    SLOPES,
    TOP,
    WEIGHT,
    Stack,
)
from exact01.linear.boxes.levels import padded


@inlined
def _measure_reach(stack: Stack, index: int) -> None:
    """Fill the last lane with the sum of absolute slopes, which every box of the round shares."""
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
def make_round(stack: Stack, index: int) -> None:
    """List the sub-boxes of a level whose surely wrong rows weigh less than the cutoff."""
    state, level = stack.state[0], stack.levels[index]
    arena, scratch, slots = stack.arena, stack.scratch, stack.slots
    free, size = len(stack.halves) - 1, padded(level.count)
    blocks = size // WIDTH
    affordable = max(MIN_ROUND, lanes.bit_length(ROUND_VECTORS) - 1 - lanes.bit_length(blocks))
    level.cuts = min(free, MAX_ROUND, affordable, MAX_HALVINGS * free - level.depth)
    enough = -(-(state.cutoff - level.wrong) >> level.shift)
    weights_at = level.start + WEIGHT * level.stride
    zero = lanes.splat(0)

    # The scratch space holds what each half loses, for two halvings, then two generations of tops.
    # A box is its parent's tops less one loss, and is stored only when it is itself halved.
    old, new = 4 * size, (4 + (1 << (level.cuts - 1))) * size
    for at in range(0, size, WIDTH):
        lanes.store(scratch, old + at, lanes.load(arena, level.start + TOP * level.stride + at))
        lanes.store(scratch, 2 * size + at, zero)
    slots[0, 0], slots[1, 0] = old, 0
    live, halvings, axis = 1, 0, level.depth % free
    for step in range(level.cuts):
        read, write = 2 * (step & 1), 2 - 2 * (step & 1)
        low_loss, high_loss = read * size, (read + 1) * size
        for at in range(0, size, WIDTH):
            slope = lanes.load(arena, level.start + (SLOPES + axis) * level.stride + at)
            lanes.store(scratch, low_loss + at, lanes.positive_part(slope))
            lanes.store(scratch, high_loss + at, lanes.positive_part(lanes.subtract(zero, slope)))
        # The last generation has no children to store for, so it writes over one spare place.
        kept, to, spacing = 0, new, size * (step < level.cuts - 1)
        for box in range(live):
            origin, sides = slots[read, box], slots[read + 1, box] & ((1 << MAX_ROUND) - 1)
            lost = (write + (2 * sides >> step & 1)) * size
            low_sums = high_sums = zero
            for at in range(0, size, WIDTH):
                top = lanes.subtract(lanes.load(scratch, origin + at), lanes.load(scratch, lost + at))
                weights = lanes.load(arena, weights_at + at)
                low_sums = lanes.add_where_at_most(low_sums, weights, top, lanes.load(scratch, low_loss + at))
                high_sums = lanes.add_where_at_most(
                    high_sums, weights, top, lanes.load(scratch, high_loss + at)
                )
                lanes.store(scratch, to + at, top)
            low_wrong, high_wrong = lanes.total(low_sums), lanes.total(high_sums)
            slots[write, kept], slots[write + 1, kept] = to, low_wrong << MAX_ROUND | sides
            kept += low_wrong < enough
            slots[write, kept], slots[write + 1, kept] = to, high_wrong << MAX_ROUND | sides | 1 << step
            kept += high_wrong < enough
            to += spacing
        halvings += live
        live, old, new = kept, new, old
        axis = axis + 1 if axis + 1 < free else 0
        if live == 0:
            break
    for box in range(live):
        stack.pending[index, box] = slots[1 + 2 * (level.cuts & 1), box]
    level.pending = live
    if live:
        _measure_reach(stack, index)
    work = (halvings + free) * (blocks + 2)
    level.work += work
    state.work += work
    state.boxes += 2 * halvings


@inlined
def order_round(stack: Stack, index: int) -> None:
    """Put the most promising box last, where it is taken first."""
    pending = stack.pending
    for place in range(1, stack.levels[index].pending):
        entry = pending[index, place]
        while place > 0 and pending[index, place - 1] < entry:
            pending[index, place] = pending[index, place - 1]
            place -= 1
        pending[index, place] = entry
