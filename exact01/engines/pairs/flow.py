"""A maximum flow from the sources to the sinks that they conflict with, by augmenting paths.

Each unit of flow pays for a conflict, so the flow is a lower bound. A smaller box keeps every conflict, and
so starts from its parent's flow. A search that finds no path keeps its marks, since no later path can pass
through what it has seen. In the end the unseen sources and the seen sinks are a minimum cover: the others are
*kept*.
"""

from typing import Any

import numpy as np
from numpy import uint64

from exact01.base.arrays import int64
from exact01.base.jit import inlined, subroutine
from exact01.base.simd import lanes
from exact01.base.simd.lanes import WIDTH
from exact01.engines.pairs.conflict_tests import is_conflict
from exact01.engines.pairs.graph import (
    ALL,
    blocks_of,
    has_bit,
    higher_blocks,
    mark_spare,
    neighbours,
    toggle,
)
from exact01.engines.pairs.layout import (
    CASE,
    CENTRE_SCORE,
    DONE,
    FULL,
    KEPT,
    PAUSED,
    UNSATURATED,
    UNSEEN,
    WAITING,
    Flow,
    Graph,
    PointSet,
)

# The lines of `Graph.paths`. The last two list the sinks reached, as blocks and their masks.
PARENT, VIA, QUEUE, REACHED, REACHED_MASK = range(5)
NOWHERE = -1
SINKS_PER_SCAN = 4  # that the search follows to their sources
# Once this many roots in a row have no neighbour, those of higher scores are taken to have none either.
# Any flow is a bound, but cases need the maximum.
MAX_MISSES = 100
MAX_FREE_SINKS = 48  # the highest ones, from which the search in reverse starts
VISIT_WORK = 7  # for a source or a sink
CHANGE_WORK = 6  # for an edge
MARK_WORK = 4  # for a block


@inlined
def _change(state: Any, graph: Graph, network: Flow, source: int, sink: int, change: int) -> None:
    edges, before, edge = network.edges, np.uint32(0), network.first_edge[uint64(sink)]
    while edge and edges[edge].source != source:
        before, edge = edge, edges[edge].next
    if not edge:
        if state.free_edge:
            edge, state.free_edge = np.uint32(state.free_edge), edges[state.free_edge].next
        else:
            state.edges += 1
            edge = np.uint32(state.edges)
        edges[edge].source, edges[edge].sink = source, sink
        edges[edge].next, network.first_edge[uint64(sink)] = network.first_edge[uint64(sink)], edge
    edges[edge].amount += change
    if not edges[edge].amount:
        if before:
            edges[before].next = edges[edge].next
        else:
            network.first_edge[uint64(sink)] = edges[edge].next
        edges[edge].next, state.free_edge = state.free_edge, edge
    for vertex in (source, sink):
        network.spare[uint64(vertex)] -= change
        mark_spare(graph, network, vertex)
    state.bound += change
    state.work += CHANGE_WORK


@subroutine
def replay(state: Any, graph: Graph, network: Flow, start: int, end: int, sign: int) -> None:
    """Make a stretch of the journal's changes or, with the sign -1, undo them."""
    for step in range(end - start):
        entry = network.journal[uint64(start + step if sign > 0 else end - 1 - step)]
        _change(state, graph, network, entry[0], entry[1], sign * entry[2])


@inlined
def note(state: Any, network: Flow, source: int, sink: int, change: int) -> None:
    """Add a change to the journal. `replay` makes it."""
    entry = network.journal[uint64(state.journal)]
    entry[0], entry[1], entry[2] = source, sink, change
    state.journal += 1


@inlined
def has_room(state: Any, network: Flow) -> bool:
    """For any one path, and for all the neutral vertices."""
    room = len(network.spare) + 8
    return state.journal + room <= len(network.journal) and state.edges + room <= len(network.edges)


@subroutine
def start_flow(state: Any, points: PointSet, graph: Graph, network: Flow) -> None:
    """Pay for the neutral vertices that are wrong throughout the box, or whose opposite is assumed right."""
    origin, start, gap = len(network.spare) - 2, state.journal, state.cutoff - state.bound
    for row in points.neutral:
        own, opposite = 2 * row, 2 * row + 1
        amount = min(network.spare[own], gap)
        if amount > 0 and (network.spare[opposite] or is_conflict(points, own, origin)):
            note(state, network, own, opposite if network.spare[opposite] else origin, amount)
            gap -= amount
        if gap > 0 and network.spare[opposite] and is_conflict(points, origin, opposite):
            note(state, network, origin, opposite, gap)
            gap = 0
    replay(state, graph, network, start, state.journal, 1)
    state.work += len(points.neutral) * points.exact.shape[1]
    state.block = (state.first_source >> 5) + blocks_of(state.sources) - 1
    state.queued = state.is_strict = state.misses = 0


@inlined
def _first_conflict(state: Any, points: PointSet, graph: Graph, source: int, block: int, sinks: int) -> int:
    """Of some sinks of a block, the first that passes the exact test."""
    while sinks:
        sink, sinks = block * WIDTH + lanes.lowest_bit(sinks), sinks & sinks - 1
        if is_conflict(points, int64(graph.vertices[uint64(source)]), int64(graph.vertices[uint64(sink)])):
            return sink
        # Where the lanes are too coarse for a box, these tests take nearly all the time.
        state.work += 2 + points.exact.shape[1]
    return NOWHERE


@inlined
def _scan(state: Any, points: PointSet, graph: Graph, source: int) -> tuple[int, int]:
    """An unsaturated sink that conflicts with the source, or else how many blocks hold other neighbours.

    Those are listed in `graph.found` without a branch, as no processor could predict it.
    """
    open_terms, terms, count, tested = state.open_terms, state.terms, 0, 0
    for group in range(blocks_of(blocks_of(state.sinks)) - 1, -1, -1):
        blocks = higher_blocks(graph, source, group)
        while blocks:
            # The lowest scores first, as those sinks are the likeliest to be unsaturated.
            bit = lanes.bit_length(blocks) - 1
            blocks, block, tested = blocks ^ 1 << bit, group * WIDTH + bit, tested + 1
            found = neighbours(graph, open_terms, terms, source, block, True)
            found &= graph.masks[UNSEEN, uint64(block)]
            if found & graph.masks[UNSATURATED, uint64(block)]:
                end = _first_conflict(
                    state, points, graph, source, block, found & graph.masks[UNSATURATED, uint64(block)]
                )
                if end != NOWHERE:
                    state.work += 2 * VISIT_WORK + tested * (1 + (terms >> 1))
                    return end, 0
                found &= ~graph.masks[UNSATURATED, uint64(block)]
            graph.found[uint64(count)] = block << WIDTH | found
            count += found != 0
    state.work += VISIT_WORK + tested * (1 + (terms >> 1))
    return NOWHERE, count


@inlined
def _true_conflicts(state: Any, points: PointSet, graph: Graph, source: int, block: int, sinks: int) -> int:
    untested = sinks
    while untested:
        bit, untested = untested & -untested, untested & untested - 1
        sinks ^= bit * (_first_conflict(state, points, graph, source, block, bit) == NOWHERE)
    return sinks


@inlined
def _take_lowest(graph: Graph, block: int) -> int:
    """Remove the waiting slot of the lowest score. There must be one, in `block` or before it."""
    while not graph.masks[WAITING, uint64(block)]:
        block -= 1
    slot = block * WIDTH + lanes.bit_length(int64(graph.masks[WAITING, uint64(block)])) - 1
    toggle(graph, WAITING, slot)
    return slot


@inlined
def _search(state: Any, points: PointSet, graph: Graph, network: Flow, stop: int) -> int:
    """Go on from the waiting slots, and return an unsaturated sink if one is reached.

    Such sinks score low, so the lowest slots go first. Breadth first would scan several times as many.
    """
    scanned, queued, reached, waiting = state.scanned, state.queued, state.reached, state.waiting
    masks, paths, is_strict, end = graph.masks, graph.paths, state.is_strict, NOWHERE
    source_block, sink_block = state.block, 0
    if scanned:
        source_block, sink_block = (state.first_source + state.sources - 1) >> 5, (state.sinks - 1) >> 5
    while (scanned < queued or waiting) and state.work < stop:
        followed = min(waiting, SINKS_PER_SCAN)
        for _ in range(followed):
            sink = _take_lowest(graph, sink_block)
            sink_block, edge = sink >> 5, network.first_edge[graph.vertices[uint64(sink)]]
            while edge:
                partner = int64(graph.slots[network.edges[edge].source])
                if has_bit(graph, UNSEEN, partner):
                    toggle(graph, UNSEEN, partner)
                    toggle(graph, WAITING, partner)
                    source_block = max(source_block, partner >> 5)
                    paths[PARENT, uint64(partner)], paths[VIA, uint64(partner)] = sink, edge
                    paths[QUEUE, uint64(queued)], queued = partner, queued + 1
                edge = network.edges[edge].next
        waiting -= followed
        state.work += VISIT_WORK * followed
        if scanned == queued:
            continue
        source, scanned = _take_lowest(graph, source_block), scanned + 1
        source_block = source >> 5
        end, count = _scan(state, points, graph, source)
        if end != NOWHERE:
            paths[PARENT, uint64(end)] = source
            break
        for at in range(count):
            block, found = graph.found[uint64(at)] >> WIDTH, graph.found[uint64(at)] & ALL
            if is_strict:
                found = _true_conflicts(state, points, graph, source, block, found)
                if not found:
                    continue
            masks[UNSEEN, uint64(block)] ^= found
            masks[WAITING, uint64(block)] |= found
            graph.tops[uint64(block)] ^= -int64(masks[UNSEEN, uint64(block)] == 0)
            lanes.fill_chosen(paths[PARENT], block * WIDTH, source, found)
            paths[REACHED, uint64(reached)], paths[REACHED_MASK, uint64(reached)] = block, found
            reached, waiting = reached + 1, waiting + lanes.popcount(found)
            sink_block = max(sink_block, block)
        state.work += MARK_WORK * count
    state.scanned, state.queued, state.reached, state.waiting = scanned, queued, reached, waiting
    return end


@inlined
def _augment(state: Any, points: PointSet, graph: Graph, network: Flow, end: int) -> bool:
    """Send flow along the path to `end`, unless one of its edges fails the exact test."""
    paths, vertices, root = graph.paths, graph.vertices, int64(graph.paths[QUEUE, 0])
    amount = min(network.spare[vertices[end]], network.spare[vertices[root]], state.cutoff - state.bound)
    source = int64(paths[PARENT, end])
    while source != root:
        amount, sink = min(amount, network.edges[paths[VIA, source]].amount), paths[PARENT, source]
        source = int64(paths[PARENT, sink])
        if not is_conflict(points, int64(vertices[source]), int64(vertices[sink])):
            return False
    start, source = state.journal, NOWHERE
    while source != root:
        source = int64(paths[PARENT, end])
        vertex, previous = int64(vertices[source]), int64(paths[PARENT, source])
        if source != root:  # the old edge goes first, so that no capacity is ever exceeded
            note(state, network, vertex, int64(vertices[previous]), -amount)
        note(state, network, vertex, int64(vertices[end]), amount)
        end = previous
    replay(state, graph, network, start, state.journal, 1)
    return True


@inlined
def _unmark(state: Any, graph: Graph) -> None:
    for at in range(state.queued):
        toggle(graph, UNSEEN, int64(graph.paths[QUEUE, at]))
        graph.masks[WAITING, graph.paths[QUEUE, at] >> 5] = 0
    for at in range(state.reached):
        block = graph.paths[REACHED, at]
        graph.masks[UNSEEN, block] |= graph.paths[REACHED_MASK, at]
        graph.masks[WAITING, block], graph.tops[block] = 0, max(graph.tops[block], ~graph.tops[block])


@inlined
def _lower_tops(state: Any, graph: Graph) -> None:
    """After a search that failed. The sinks that it saw no longer draw sources to their blocks."""
    for at in range(state.reached):
        block = int64(graph.paths[REACHED, at])
        scores = lanes.load(graph.lanes, CENTRE_SCORE * len(graph.vertices) + block * WIDTH)
        unseen = int64(graph.masks[UNSEEN, uint64(block)])
        graph.tops[uint64(block)] = lanes.largest(lanes.masked(scores, unseen))
    state.work += MARK_WORK * state.reached


@subroutine
def maximise(state: Any, points: PointSet, graph: Graph, network: Flow, stop: int) -> int:
    """Augment until the flow is maximal or reaches the cutoff. It can be resumed unless it returns DONE."""
    first = state.first_source >> 5
    while state.bound < state.cutoff:
        if not state.queued:
            if state.block < first:
                return DONE
            roots = graph.masks[UNSATURATED, uint64(state.block)] & graph.masks[UNSEEN, uint64(state.block)]
            if not roots:
                state.block -= 1
                continue
            if state.misses > MAX_MISSES and state.after != CASE:
                graph.masks[UNSEEN, uint64(state.block)] ^= roots
                continue
            if not has_room(state, network):
                return FULL
            root = state.block * WIDTH + lanes.bit_length(int64(roots)) - 1
            if state.sinks <= WIDTH * WIDTH and not higher_blocks(graph, root, 0):
                toggle(graph, UNSEEN, root)
                state.work += 2
                continue
            toggle(graph, UNSEEN, root)
            toggle(graph, WAITING, root)
            graph.paths[QUEUE, 0], state.queued = root, 1
            state.scanned = state.reached = state.waiting = 0
        end = _search(state, points, graph, network, stop)
        if end != NOWHERE:
            state.is_strict = not _augment(state, points, graph, network, end)
            state.misses = 0
            _unmark(state, graph)
        elif state.scanned < state.queued or state.waiting:
            return PAUSED
        else:
            state.is_strict = 0
            state.misses = 0 if state.reached else state.misses + 1
            _lower_tops(state, graph)
        state.queued = 0
    return DONE


@subroutine
def mark_kept(state: Any, graph: Graph, network: Flow, only_freeable: bool) -> None:
    """After `maximise`, mark the kept slots or, of those, the ones that some maximum flow leaves unsaturated.

    Assuming one of the latter wrong is sure to raise the flow. The sinks among them are found by the same
    search in reverse.
    """
    masks, paths, edges = graph.masks, graph.paths, network.edges
    first, scores = state.first_source >> 5, graph.lanes[CENTRE_SCORE * len(graph.vertices) :]
    last, queued = first + blocks_of(state.sources), 0
    for block in range(first, last):
        masks[KEPT, block] = masks[UNSEEN, block] ^ ALL
    for block in range(blocks_of(state.sinks)):
        masks[KEPT, block] = masks[UNSATURATED, block]
    paths[VIA, state.first_source : state.first_source + state.sources] = 0
    lowest = 1 << 15
    for edge in range(1, state.edges + 1):
        sink, source = int64(graph.slots[edges[edge].sink]), int64(graph.slots[edges[edge].source])
        if edges[edge].amount and sink < state.sinks and has_bit(graph, UNSEEN, sink):
            edges[edge].link, paths[VIA, source] = paths[VIA, source], edge
            lowest = min(lowest, scores[source])
            if not only_freeable and not has_bit(graph, KEPT, sink):
                toggle(graph, KEPT, sink)
    state.work += 4 * state.edges
    if not only_freeable:
        return
    for sink in range(state.sinks):
        paths[QUEUE, uint64(queued)] = sink
        queued += has_bit(graph, KEPT, sink) & (scores[sink] + 2 >= lowest)
        if queued == MAX_FREE_SINKS:
            break
    unreached = paths[REACHED]
    for block in range(first, last):
        unreached[block] = masks[UNSEEN, block] & ALL >> max(0, (block + 1 - first) * WIDTH - state.sources)
    while queued:
        queued -= 1
        sink = int64(paths[QUEUE, queued])
        for block in range(first, last):
            state.work += 1
            found = lanes.at_most(
                lanes.load(scores, block * WIDTH), lanes.splat(min(scores[sink] + 2, 32767))
            )
            found &= unreached[block]
            if found:
                found &= neighbours(graph, state.open_terms, state.terms, sink, block, False)
                state.work += 2 + (state.terms >> 1)
            unreached[block] ^= found
            while found:
                link = paths[VIA, block * WIDTH + lanes.lowest_bit(found)]
                found &= found - 1
                while link:
                    partner = int64(graph.slots[edges[link].sink])
                    if not has_bit(graph, KEPT, partner):
                        toggle(graph, KEPT, partner)
                        paths[QUEUE, queued], queued = partner, queued + 1
                    link = edges[link].link
