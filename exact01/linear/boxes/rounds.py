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

    # The scratch space holds what each half loses, then the tops of two generations of boxes.
    old, new = 2 * size, (2 + (1 << level.cuts)) * size
    for at in range(0, size, WIDTH):
        lanes.store(scratch, old + at, lanes.load(arena, level.start + TOP * level.stride + at))
    slots[0, 0], slots[1, 0] = old, 0
    live, halvings, axis = 1, 0, level.depth % free
    for step in range(level.cuts):
        for at in range(0, size, WIDTH):
            slope = lanes.load(arena, level.start + (SLOPES + axis) * level.stride + at)
            lanes.store(scratch, at, lanes.positive_part(slope))
            lanes.store(scratch, size + at, lanes.positive_part(lanes.subtract(zero, slope)))
        read, write = 2 * (step & 1), 2 - 2 * (step & 1)
        kept, to = 0, new
        for box in range(live):
            origin, sides = slots[read, box], slots[read + 1, box] & ((1 << MAX_ROUND) - 1)
            low_sums = high_sums = zero
            for at in range(0, size, WIDTH):
                top, weights = lanes.load(scratch, origin + at), lanes.load(arena, weights_at + at)
                low = lanes.subtract(top, lanes.load(scratch, at))
                high = lanes.subtract(top, lanes.load(scratch, size + at))
                low_sums = lanes.add_where_at_most(low_sums, weights, low, zero)
                high_sums = lanes.add_where_at_most(high_sums, weights, high, zero)
                lanes.store(scratch, to + at, low)
                lanes.store(scratch, to + size + at, high)
            low_wrong, high_wrong = lanes.total(low_sums), lanes.total(high_sums)
            slots[write, kept], slots[write + 1, kept] = to, low_wrong << MAX_ROUND | sides
            kept += low_wrong < enough
            slots[write, kept], slots[write + 1, kept] = (
                to + size,
                high_wrong << MAX_ROUND | sides | 1 << step,
            )
            kept += high_wrong < enough
            to += 2 * size
        halvings += live
        live, old, new = kept, new, old
        axis = axis + 1 if axis + 1 < free else 0
        if live == 0:
            break
    for box in range(live):
        stack.pending[index, box] = slots[1 + 2 * (level.cuts & 1), box]
    level.pending = live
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
