"""Closing a box that cuts do not close, by cases on which rows are wrong.

Where rows tie, no box is small enough to order them. But the kept rows weigh too much to be all right, so
they hold a conflict of more than two rows. It is *packed*, which takes an amount from each member's capacity
and adds it to the bound. If that does not lead to the cutoff, each member in turn is assumed wrong and then
right. Every such case settles a row, so this always ends.
"""

from typing import Any

from exact01.base.arrays import Array, int64
from exact01.base.jit import inlined, subroutine
from exact01.engines.pairs.flow import note, replay
from exact01.engines.pairs.graph import mark_spare, place
from exact01.engines.pairs.layout import UNLIMITED, CaseTree, Flow, Graph, PointSet
from exact01.engines.pairs.log import write, write_changes
from exact01.proof.format import PAIR_ASSUME, PAIR_END, PAIR_PACK

PACKED = -1
# With very unequal weights, packing could go on in tiny amounts.
MAX_PACKS = 2000


@inlined
def _is_assumed(network: Flow, vertex: int) -> bool:
    return network.spare[vertex] > UNLIMITED // 2


@subroutine
def _assume(state: Any, points: PointSet, graph: Graph, network: Flow, vertex: int, sign: int) -> None:
    """Give a vertex unlimited capacity or, with the sign -1, take the latest such assumption back."""
    network.spare[vertex] += sign * UNLIMITED
    state.assumptions += sign
    if vertex & 1 and points.sides[vertex]:
        is_source = points.sides[vertex] > 0
        if sign > 0:
            place(
                points,
                graph,
                network,
                state.first_source + state.sources if is_source else state.sinks,
                vertex,
            )
            graph.factors[:] = 0
        state.sources += sign * is_source
        state.sinks += sign * (not is_source)
    mark_spare(graph, network, vertex)


@inlined
def _write_pack(state: Any, cases: CaseTree, steps: Array, depth: int, amount: int) -> None:
    write(state, steps, PAIR_PACK)
    write(state, steps, amount)
    write(state, steps, cases.levels[depth].members)
    for at in range(cases.levels[depth].members):
        write(state, steps, cases.conflicts[depth, 0, at])
        write(state, steps, cases.conflicts[depth, 1, at])


@inlined
def _charge(state: Any, graph: Graph, network: Flow, cases: CaseTree, depth: int, amount: int) -> None:
    for vertex in cases.conflicts[depth, 0, : cases.levels[depth].members]:
        network.spare[vertex] -= amount
        mark_spare(graph, network, vertex)
    state.bound += amount


@inlined
def _edge_at(state: Any, network: Flow, vertex: int) -> int:
    for edge in range(1, 1 if network.first_edge[vertex] else state.edges + 1):
        if network.edges[edge].amount and network.edges[edge].source == vertex:
            return edge
    return int64(network.first_edge[vertex])


@subroutine
def pack(state: Any, graph: Graph, network: Flow, cases: CaseTree, steps: Array) -> None:
    """Open a level for the latest conflict, and pack it. A saturated member gives up flow for that."""
    level, members = cases.levels[state.cases], cases.conflicts[state.cases, 0, : state.members]
    level.members, level.place, level.amount = state.members, PACKED, state.cutoff - state.bound
    level.bound, level.journal, level.logged = state.bound, state.journal, state.logged
    for vertex in members:
        available = network.spare[vertex] or network.edges[_edge_at(state, network, vertex)].amount
        level.amount = min(level.amount, available)
    for vertex in members:
        if not network.spare[vertex]:
            edge = network.edges[_edge_at(state, network, vertex)]
            note(state, network, int64(edge.source), int64(edge.sink), -min(level.amount, edge.amount))
            replay(state, graph, network, state.journal - 1, state.journal, 1)
        level.amount = min(level.amount, network.spare[vertex])
    write_changes(state, network, steps, level.journal, state.journal)
    _write_pack(state, cases, steps, state.cases, level.amount)
    _charge(state, graph, network, cases, state.cases, level.amount)
    state.cases += 1
    state.packs += 1


@subroutine
def _leave_case(state: Any, points: PointSet, graph: Graph, network: Flow, cases: CaseTree) -> None:
    """Go back to the flow and the assumptions from which the deepest level's present case began."""
    level = cases.levels[state.cases - 1]
    if level.place == PACKED:
        _charge(state, graph, network, cases, state.cases - 1, -level.amount)
        state.packs -= 1
    replay(state, graph, network, level.journal, state.journal, -1)
    state.journal = level.journal
    if level.place != PACKED:
        _assume(state, points, graph, network, cases.conflicts[state.cases - 1, 0, level.place] ^ 1, -1)


@subroutine
def _drop_level(state: Any, points: PointSet, graph: Graph, network: Flow, cases: CaseTree) -> None:
    state.cases -= 1
    for at in range(cases.levels[state.cases].members):
        if cases.assumed[state.cases, at]:
            cases.assumed[state.cases, at] = False
            _assume(state, points, graph, network, cases.conflicts[state.cases, 0, at], -1)


@subroutine
def next_case(
    state: Any,
    points: PointSet,
    graph: Graph,
    network: Flow,
    cases: CaseTree,
    steps: Array,
    is_closed: bool,
) -> bool:
    """Leave the present case, and return whether there is another to evaluate.

    If the case is not closed, the deepest packed conflict is split into cases instead. There must be one.
    """
    while state.cases:
        depth = state.cases - 1
        level, members = cases.levels[depth], cases.conflicts[depth, 0]
        _leave_case(state, points, graph, network, cases)
        if is_closed == (level.place == PACKED):
            _drop_level(state, points, graph, network, cases)
            continue
        if is_closed:
            cases.assumed[depth, level.place] = True
            _assume(state, points, graph, network, members[level.place], 1)
        else:
            state.logged = level.logged
        level.place += 1
        while level.place < level.members and _is_assumed(network, members[level.place]):
            level.place += 1
        if level.place < level.members:
            write(state, steps, PAIR_ASSUME)
            write(state, steps, members[level.place] >> 1)
            _assume(state, points, graph, network, members[level.place] ^ 1, 1)
            return True
        # All the members are assumed right, which cannot be.
        _write_pack(state, cases, steps, depth, max(1, state.cutoff - state.bound))
        write(state, steps, PAIR_END)
        _drop_level(state, points, graph, network, cases)
        is_closed = True
    return False


@subroutine
def give_up(state: Any, points: PointSet, graph: Graph, network: Flow, cases: CaseTree) -> None:
    while state.cases:
        _leave_case(state, points, graph, network, cases)
        _drop_level(state, points, graph, network, cases)
    state.logged = state.committed
