"""The limits t >= 0 for which the points with `z <= t` in every column gain most, by branch and bound.

A node allows each limit a range. Points under every lower end are in, points over some upper end are out,
and no choice in the node gains more than those that are in plus the undecided positives.
"""

from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Ints
from exact01.base.jit import bare_kernel, inlined
from exact01.base.numbers.ordering import group_sums
from exact01.base.run import Run

STEPS_PER_CALL = 1 << 21
RESTARTS = 30
PACKING_CELLS = 50_000  # caps the work for one conflict, so that Ctrl-C stays prompt
SIZE, SETTLED, UPPER = range(3)


class OrthantStack(NamedTuple):
    """The open nodes. A node's undecided points are a prefix of `order`, which its children only permute."""

    low: Ints  # (nodes, columns)
    high: Ints
    summary: Ints  # (nodes, 3): SIZE of the prefix, gain SETTLED so far, UPPER bound on the gain
    order: Ints
    best: Ints  # the best limits, then their gain
    scratch: Ints  # (3, columns)


@inlined
def _narrow(z: Ints, gains: Ints, stack: OrthantStack, node: int) -> int:
    """Settle the points that the node's ranges decide. Returns the gain at the upper ends."""
    low = stack.low[node]
    high = stack.high[node]
    order = stack.order
    reach, columns = stack.scratch[0], z.shape[1]
    for f in range(columns):
        reach[f] = low[f]
    kept = 0
    settled = stack.summary[node, SETTLED]
    positive = 0
    negative = 0
    for place in range(stack.summary[node, SIZE]):
        point = order[place]
        over = 0
        room = 0
        for f in range(columns):
            over |= high[f] - z[point, f]
            room |= low[f] - z[point, f]
        if over < 0:
            continue
        if room >= 0:
            settled += gains[point]
            continue
        order[place], order[kept] = order[kept], point
        kept += 1
        if gains[point] < 0:
            negative += gains[point]
            continue
        positive += gains[point]
        for f in range(columns):
            reach[f] = max(reach[f], z[point, f])
    stack.summary[node, SIZE], stack.summary[node, SETTLED] = kept, settled
    stack.summary[node, UPPER] = settled + positive
    # A limit beyond the last positive only lets in negatives, so the gain returned can only rise.
    for f in range(columns):
        high[f] = reach[f]
    return settled + positive + negative


@inlined
def _split(z: Ints, gains: Ints, stack: OrthantStack, node: int) -> None:
    """Halve the range that leaves the most points undecided. The wider box goes on top."""
    low = stack.low[node]
    high = stack.high[node]
    columns = z.shape[1]
    counts = stack.scratch[1]
    sums = stack.scratch[2]
    size = stack.summary[node, SIZE]
    for f in range(columns):
        counts[f] = sums[f] = 0
    for place in range(size):
        for f in range(columns):
            value = z[stack.order[place], f]
            undecided = (value > low[f]) & (value <= high[f])
            counts[f] += undecided
            sums[f] += undecided * value
    chosen = 0
    for f in range(columns):
        if counts[f] > counts[chosen]:
            chosen = f
    # Staying in the middle half of the range bounds the depth.
    quarter = (high[chosen] - low[chosen]) // 4
    middle = min(max(sums[chosen] // counts[chosen], low[chosen] + quarter), high[chosen] - 1 - quarter)
    following = high[chosen]
    for place in range(size):
        if gains[stack.order[place]] > 0 and z[stack.order[place], chosen] > middle:
            following = min(following, z[stack.order[place], chosen])
    for f in range(columns):
        stack.low[node + 1, f], stack.high[node + 1, f] = low[f], high[f]
    for field in range(3):
        stack.summary[node + 1, field] = stack.summary[node, field]
    high[chosen], stack.low[node + 1, chosen] = middle, following


@bare_kernel
def _search(z: Ints, gains: Ints, stack: OrthantStack, node: int, budget: int) -> int:
    """Returns the top node to resume at, or -1 when done."""
    columns = z.shape[1]
    while node >= 0 and budget > 0:
        if stack.summary[node, UPPER] > stack.best[columns]:
            budget -= (stack.summary[node, SIZE] + 1) * columns
            gain = _narrow(z, gains, stack, node)
            if gain > stack.best[columns]:
                for f in range(columns):
                    stack.best[f] = stack.high[node, f]
                stack.best[columns] = gain
        if stack.summary[node, UPPER] <= stack.best[columns]:
            node -= 1
            continue
        is_point = True
        for f in range(columns):
            is_point &= stack.low[node, f] == stack.high[node, f]
        if not is_point:  # otherwise the next narrowing decides everything
            _split(z, gains, stack, node)
            node += 1
    return node


def _coordinate_ascent(z: Ints, gains: Ints, limits: Ints, rng: np.random.Generator, run: Run) -> Ints:
    """Move one limit at a time to its best place. Returns the limits and then their gain."""
    excesses = (z > limits).sum(axis=1)
    gain = int(gains[excesses == 0].sum())
    columns = np.ascontiguousarray(z.T)
    highest = columns.max(axis=1).tolist()
    stalled = False
    while not stalled and not run.reached:
        before = gain
        for f in rng.permutation(len(columns)).tolist():
            column = columns[f]
            excesses -= column > limits[f]
            free = (excesses == 0).nonzero()[0]
            scores = group_sums(column[free], gains[free], highest[f] + 1).cumsum()
            limits[f] = limit = highest[f] - int(scores[::-1].argmax())
            gain = int(scores[limit])
            excesses += column > limit
        stalled = gain == before
    return np.append(limits, gain)


def _packed_conflicts(z: Ints, gains: Ints, run: Run) -> int:
    """A lower bound on the errors, for use after a stop, when the depth-first search's own bound is weak.

    If some positives together reach as far as a negative in every column, one of these points is wrong. Each
    such conflict uses up the same weight of all its points, so the conflicts add up.
    """
    left = np.abs(gains)
    total = 0
    positives, negatives = np.flatnonzero(gains > 0), np.flatnonzero(gains < 0)
    for negative in negatives[np.argsort(z[negatives].max(axis=1), kind="stable")]:
        while left[negative] and not run.reached:
            near = positives[: PACKING_CELLS // z.shape[1] + 1]
            reaches = z[near] >= z[negative]
            needed = z[negative] > 0
            conflict = [negative]
            if not reaches.any(axis=0)[needed].all():
                break
            while needed.any():
                chosen = reaches[:, needed].sum(axis=1).argmax()
                conflict.append(near[chosen])
                needed &= ~reaches[chosen]
            total += (used := int(left[conflict].min()))
            left[conflict] -= used
            positives = positives[left[positives] > 0]
        if run.reached:
            break
    return total


def best_orthant(z: Ints, gains: Ints, base: int, run: Run) -> tuple[Ints, int]:
    """The best limits found and a proved bound on the gain. A gain g means `base - g` errors."""
    top = z.max(axis=0)
    z, gains = np.ascontiguousarray(z[gains != 0]), gains[gains != 0]
    if not len(z):
        return top, 0
    rng = np.random.default_rng(run.seed)
    positives = z[gains > 0]
    starts = [np.zeros_like(top), top.copy()]
    for _ in range(min(RESTARTS, len(positives) // 8)):
        starts.append(positives[rng.integers(len(positives), size=rng.integers(1, 20))].max(axis=0))
    best = max(
        (_coordinate_ascent(z, gains, limits, rng, run) for limits in starts), key=lambda found: found[-1]
    )
    # A split leaves at most three quarters of a range, and (3/4)^3 < 1/2.
    nodes = 2 + sum(3 * int(end).bit_length() + 4 for end in top)
    low, high = np.zeros((2, nodes, len(top)), np.int64)
    stack = OrthantStack(
        low, high, np.zeros((nodes, 3), np.int64), np.arange(len(z)), best, np.zeros_like(low[:3])
    )
    high[0], stack.summary[0] = top, (len(z), 0, gains[gains > 0].sum())
    node = 0
    while True:
        ceiling = int(stack.summary[: node + 1, UPPER].max(initial=best[-1]))
        run.show_bounds(base - int(best[-1]), base - ceiling)
        if node < 0:
            return best[:-1], ceiling
        if not run.proceed():
            positive = int(gains[gains > 0].sum())
            return best[:-1], min(ceiling, positive - _packed_conflicts(z, gains, run.overtime()))
        node = _search(z, gains, stack, node, STEPS_PER_CALL)
