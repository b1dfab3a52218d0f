"""Which splits of a box to try.

Cuts are ranked by their forecast gains. A sample of the pairs that only just fail to conflict decides among
cuts that gain nothing yet, and votes for oblique splits.
"""

from math import gcd
from typing import Any

import numpy as np
from numpy import float32

from exact01.base.arrays import Floats, Ints, int64
from exact01.base.jit import inlined, subroutine
from exact01.base.simd import lanes, vectors
from exact01.base.simd.lanes import WIDTH
from exact01.engines.pairs.flow import QUEUE
from exact01.engines.pairs.gains import forecast_gains
from exact01.engines.pairs.graph import ALL, blocks_of, centre_of, higher_blocks
from exact01.engines.pairs.layout import (
    AXIS,
    CENTRE_SCORE,
    CORNER,
    CUT,
    ERROR,
    HIGH,
    INFINITE,
    LOW,
    MAX_SIDE,
    NO_AXIS,
    NORMAL,
    ONE,
    OTHER,
    SAMPLED_SOURCES,
    STEP,
    TIE,
    TYPICAL,
    UNSEEN,
    Graph,
    PointSet,
    SplitTree,
)
from exact01.engines.pairs.splits import cut_of, is_oblique_possible

# An axis is tried only with this share of the best one's merit.
LEAST_MERIT = 0.2
LEAST_LEAD = 5e-5  # of a usual score: what a sink that ties with a sampled source is taken to lead by
WIDTH_POWER = 0.3  # of an axis's width, in the sample's vote for it
VOTE_GAIN = 0.35  # how many rows of gain one vote is worth
GAIN_RATE = 1.5  # what is left to prove in a half falls by the factor e when it gains the gap over this
INFINITE_DISCOUNT = 0.85  # of the merit of an infinite axis, whose forecasts are the least reliable
# The shares of the votes that put an oblique split on trial.
CORNER_VOTES = 0.5
TIE_VOTES = 0.6
STALE_VOTES = 0.15  # taken from TIE_VOTES for each split without a rise in the bound
LEAST_PIVOT_SHARE = 0.25  # an oblique split widens its pivot by the inverse of that axis's share
ZERO_SIDE_DISCOUNT = 0.5  # a pivot gives up its sides, and a side at zero settles ties
# Walking out on one infinite axis alone repeats the same search at every scale, so it waits for the others.
FAR = 8  # units from which an axis waits
PARTNER_MERIT = 0.02  # the share of its merit that another needs
# The columns of `SplitTree.ballots`.
KIND, KEY, VOTE, FIRST, SECOND = range(5)


@inlined
def _outwards(points: PointSet, axis: int) -> int:
    """The direction in which an axis leads away from its *anchor*: the finite end that is the rounder number.

    Cuts that close in on a tie keep that end.
    """
    low, high = points.box[LOW, axis], points.box[HIGH, axis]
    is_rounder = low == 0 or (high != 0 and low & -low > high & -high)
    return 1 if high == INFINITE or (low != -INFINITE and is_rounder) else -1


@inlined
def _anchor(points: PointSet, axis: int) -> int:
    return points.box[LOW if _outwards(points, axis) > 0 else HIGH, axis]


@inlined
def _is_infinite(points: PointSet, axis: int) -> bool:
    return points.box[HIGH, axis] - points.box[LOW, axis] > INFINITE // 2


@inlined
def _angle(weight: int, unit: int) -> float:
    """A cheap stand-in for the arctangent, from -1 to 1."""
    return weight / (unit + abs(weight)) if unit else weight / ONE


@inlined
def _nearest_miss(state: Any, graph: Graph, source: int, margin: float) -> tuple[int, float]:
    """The kept sink whose lead over the source is largest beside its uncertainty, and that ratio."""
    stride, axes, best, least = len(graph.vertices), graph.weights.shape[1], -1, float32(0)
    score = vectors.splat(float32(graph.columns[axes, source] - margin))
    for group in range(blocks_of(blocks_of(state.sinks))):
        blocks = higher_blocks(graph, source, group)
        while blocks:
            block = group * WIDTH + lanes.lowest_bit(blocks)
            blocks &= blocks - 1
            spread = vectors.splat(float32(1))
            for axis in range(axes):
                values = vectors.load(graph.columns, axis * stride + block * WIDTH)
                values = vectors.distance(values, graph.columns[axis, source])
                spread = vectors.add_times(spread, graph.weights[0, axis], values)
            lag = vectors.load(graph.columns, axes * stride + block * WIDTH)
            ratios = vectors.quotient(vectors.add_times(score, float32(-1), lag), spread)
            ratios = vectors.masked(ratios, int64(graph.masks[UNSEEN, block]))
            ratio = vectors.least(ratios)
            if ratio < least:
                best, least = block * WIDTH + vectors.find(ratios, ratio), ratio
            state.work += 8 + 2 * axes
    return best, -float(least)


@inlined
def _fill_ballot(points: PointSet, row: int, other: int, ballot: Floats) -> None:
    """Name the oblique split that would order a pair. Pairs that name the same one get the same kind and key.

    A pair that ties at the corner of the anchors names the two axes that pull it hardest each way. Any other
    names its own hyperplane, if that is exact and finite. Its key then depends on the direction alone.
    """
    first = second = 0
    most = least = 0.0  # the pulls of those two axes
    at_corner = 0.0
    is_whole = True
    upper = lower = 0.0  # two arbitrary sums of the differences, whose quotient identifies their direction
    for axis in range(points.box.shape[1]):
        difference = points.exact[row, axis] - points.exact[other, axis]
        if difference:
            # Beside the axis's own scale, or one that oblique splits have enlarged would always be named.
            pull = _outwards(points, axis) * difference / points.box[TYPICAL, axis]
            pull *= points.box[LOW, axis] < points.box[HIGH, axis]
            first, most = (axis, pull) if pull > most else (first, most)
            second, least = (axis, pull) if pull < least else (second, least)
            at_corner += difference * float(_anchor(points, axis))
            is_whole &= not points.box[ERROR, axis] and not _is_infinite(points, axis)
            upper, lower = upper + difference * np.sqrt(axis + 0.7), lower + difference / (axis + 1.3)
    ballot[KIND] = TIE if is_whole else 0
    ballot[KEY] = upper / lower
    ballot[FIRST], ballot[SECOND] = row, other
    # Rounding that is sheared into an axis would count against every tie, unless its weight is zero there.
    is_rounded = points.box[ERROR, first] or points.box[ERROR, second]
    is_spoilt = is_rounded and (_anchor(points, first) or _anchor(points, second))
    if at_corner == 0 and most and least and not is_spoilt:
        ballot[KIND], ballot[FIRST], ballot[SECOND] = CORNER, first, second
        ballot[KEY] = max(first, second) * points.box.shape[1] + min(first, second)


@inlined
def _elect_obliques(ballots: Floats, merits: Floats) -> None:
    """End `merits` with each kind's share of the votes, and the two numbers of its best oblique split."""
    total = 1e-9
    for at in range(len(ballots)):
        total += ballots[at, VOTE]
    for kind in (CORNER, TIE):
        merits[kind] = best = 0.0
        for at in range(len(ballots)):
            if ballots[at, KIND] == kind:
                votes = 0.0
                for other in range(at, len(ballots)):
                    is_same = abs(ballots[other, KEY] - ballots[at, KEY]) <= 1e-12 * abs(ballots[at, KEY])
                    votes += ballots[other, VOTE] * (is_same and ballots[other, KIND] == kind)
                if votes > best:
                    best, merits[kind + 1], merits[kind + 2] = votes, ballots[at, FIRST], ballots[at, SECOND]
                merits[kind] = merits[kind] + ballots[at, VOTE] / total if kind == CORNER else best / total


@inlined
def progress(state: Any, gap: int, gain: float) -> float:
    """The share of a half's search that a gain in its bound is expected to save."""
    return float(-np.expm1(-GAIN_RATE * gain / (gap + state.typical_weight)))


@subroutine
def rank_axes(state: Any, points: PointSet, graph: Graph, ballots: Floats, merits: Floats) -> None:
    """After a maximum flow: a merit for the cut of each axis, by the `progress` that it promises."""
    axes = points.box.shape[1]
    scores = graph.lanes[CENTRE_SCORE * len(graph.vertices) :]
    halves, sample = graph.weights[0], graph.paths[QUEUE]
    for axis in range(axes):
        width = points.box[HIGH, axis] - points.box[LOW, axis]
        endless = 1.5 * max(abs(centre_of(points, axis)), 1.3 * points.units[axis])
        merits[axis], halves[axis] = 1e-6, width / 2 if width < INFINITE // 2 else endless
    top = -1  # the highest score of a kept sink
    for block in range(blocks_of(state.sinks)):
        if graph.tops[block] > top:
            kept = lanes.masked(lanes.load(scores, block * WIDTH), int64(graph.masks[UNSEEN, block]))
            top = max(top, lanes.largest(kept))
    count = 0
    for slot in range(state.first_source, state.first_source + state.sources, WIDTH):
        low = lanes.at_most(lanes.load(scores, slot), lanes.splat(min(top + 1, 32767)))
        low &= graph.masks[UNSEEN, slot >> 5] ^ ALL
        while low:
            sample[count], count, low = slot + lanes.lowest_bit(low), count + 1, low & low - 1
    forecast_gains(state, points, graph, sample[:count])
    size = min(count, SAMPLED_SOURCES)
    for turn in range(size):
        source = int64(sample[(2 * turn + 1) * count // (2 * size)])
        sink, ratio = _nearest_miss(state, graph, source, LEAST_LEAD * ONE * points.box[TYPICAL, 0])
        ballots[turn, KIND], ballots[turn, VOTE] = 0, min(ratio, 1.0)
        if sink >= 0:
            _fill_ballot(points, graph.vertices[source] >> 1, graph.vertices[sink] >> 1, ballots[turn])
            whole = 1e-9
            for axis in range(axes):
                whole += halves[axis] * abs(graph.columns[axis, source] - graph.columns[axis, sink])
            for axis in range(axes):
                share = halves[axis] * abs(graph.columns[axis, source] - graph.columns[axis, sink]) / whole
                merits[axis] += min(ratio, 1.0) * share
    for axis in range(axes):
        low, high, unit = points.box[LOW, axis], points.box[HIGH, axis], points.units[axis]
        cut = cut_of(points, axis)
        width = _angle(high, unit) - _angle(low, unit)
        voted = VOTE_GAIN * state.typical_weight * merits[axis] * width**WIDTH_POWER
        merit = 0.0
        for half in range(2 * axis, 2 * axis + 2):
            saved = progress(state, state.cutoff - state.bound, graph.gains[half] + voted)
            merit += saved * np.sqrt(saved)  # one large gain is worth more than two small ones
        merit *= INFINITE_DISCOUNT if _is_infinite(points, axis) else 1.0
        merits[axis] = merit if low < cut < high and abs(cut) <= MAX_SIDE else -1.0
    _elect_obliques(ballots[:size], merits)
    state.work += 100 + 2 * count + 3 * size * axes


@inlined
def _distance_out(points: PointSet, axis: int) -> float:
    """In units, where an axis that is infinite on one side begins. It is negative for other axes."""
    low, high = points.box[LOW, axis], points.box[HIGH, axis]
    if (low == -INFINITE) == (high == INFINITE):
        return -1.0
    return (low if high == INFINITE else -high) / points.units[axis]


@inlined
def _diagonal(state: Any, points: PointSet, axis: int, other: int, split: Ints) -> bool:
    """The oblique split that says which of two axes lies further out from their corner."""
    for at in range(points.box.shape[1]):
        split[NORMAL + at] = 0
    split[AXIS], split[OTHER], split[CUT] = axis, other, 0
    for at, sign in ((axis, -1), (other, 1)):
        split[NORMAL + at] = sign * _outwards(points, at)
        split[CUT] += split[NORMAL + at] * _anchor(points, at)
    return is_oblique_possible(state, points, split)


@inlined
def _hyperplane(state: Any, points: PointSet, row: int, other: int, split: Ints) -> bool:
    """The split on which two rows tie. Its pivot is the axis that does most to leave their order open."""
    box = points.box
    pivot = NO_AXIS
    divisor = count = 0
    best = whole = 0.0  # the spread of the pivot, and of all axes
    for axis in range(box.shape[1]):
        divisor = gcd(divisor, points.exact[row, axis] - points.exact[other, axis])
    for axis in range(box.shape[1]):
        factor = split[NORMAL + axis] = (points.exact[row, axis] - points.exact[other, axis]) // divisor
        if factor:
            spread = abs(factor) * float(box[HIGH, axis] - box[LOW, axis])
            whole, count = whole + spread, count + 1
            spread *= 1.0 if box[LOW, axis] and box[HIGH, axis] else ZERO_SIDE_DISCOUNT
            if spread > best and box[STEP, axis] % factor == 0:
                pivot, best = axis, spread
    split[AXIS], split[OTHER], split[CUT] = pivot, pivot, 0
    return count > 1 and best > LEAST_PIVOT_SHARE * whole and is_oblique_possible(state, points, split)


@inlined
def next_split(state: Any, points: PointSet, tree: SplitTree) -> bool:
    """Put the best split that has not been tried on trial, if one is worth trying."""
    merits, untried, split = tree.ranking[0], tree.ranking[1], tree.splits[state.depth + 1]
    axes, stale, best = points.box.shape[1], tree.levels[state.depth].stale, 0.0
    for kind in (CORNER, TIE):
        share = untried[kind]
        first, second = int(untried[kind + 1]), int(untried[kind + 2])
        untried[kind] = 0.0
        if kind == CORNER:
            if share >= CORNER_VOTES and _diagonal(state, points, first, second, split):
                return True
        elif share > max(0.0, TIE_VOTES - STALE_VOTES * stale) and _hyperplane(
            state, points, first, second, split
        ):
            state.tries -= 1  # it takes no cut's turn
            return True
    for axis in range(axes):
        best = max(best, merits[axis])
    while True:
        axis, other = 0, NO_AXIS
        for candidate in range(axes):
            axis = candidate if untried[candidate] > untried[axis] else axis
        if untried[axis] < LEAST_MERIT * best or untried[axis] < 0:
            return False
        untried[axis], distance = -1.0, _distance_out(points, axis)
        if distance >= FAR:
            least = PARTNER_MERIT * merits[axis] if distance < 8 * FAR else 0.0
            for candidate in range(axes):
                if candidate != axis and _is_infinite(points, candidate) and merits[candidate] > least:
                    other, least = candidate, merits[candidate]
        if other != NO_AXIS:
            was_tried, untried[other] = untried[other] < 0, -1.0
            if _distance_out(points, other) < FAR:
                if was_tried:
                    continue
                axis = other
            elif _diagonal(state, points, axis, other, split):
                return True
        split[AXIS], split[OTHER], split[CUT] = axis, NO_AXIS, cut_of(points, axis)
        return True
