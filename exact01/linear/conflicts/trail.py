"""Recording the nodes that a search closes, as the steps of a certificate's conflict tree."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from exact01.base.arrays import Ints
from exact01.base.jit import inlined
from exact01.linear.conflicts.layout import Pool, Tree
from exact01.linear.recording.conflict_tree import chunk_of
from exact01.linear.recording.pieces import Pen
from exact01.proof.format import KEEP, PACKING, SPLIT

STEPS, CONFLICTS, DRAINED, LAST_DEPTH = range(4)
# A chunk ends once it has this many numbers in its steps, or this many conflicts.
CHUNK_STEPS, CHUNK_CONFLICTS = 1 << 16, 1 << 11


class Log(NamedTuple):
    """The chunk that the kernel is writing."""

    counts: Ints  # what `steps` and `conflicts` hold, the conflicts drained before, and the last leaf's depth
    steps: Ints
    conflicts: Ints
    branched: Ints  # for each level, the number of its conflict


@inlined
def is_full(log: Log) -> bool:
    return log.counts[STEPS] >= CHUNK_STEPS or log.counts[CONFLICTS] >= CHUNK_CONFLICTS


@inlined
def _put(log: Log, first: int, second: int) -> None:
    at = log.counts[STEPS]
    log.steps[at], log.steps[at + 1] = first, second
    log.counts[STEPS] = at + 2


@inlined
def _name(log: Log, pool: Pool, slot: int) -> int:
    """How the steps name a conflict. It is noted when they first need it."""
    if pool.noted[slot] < 0:
        pool.noted[slot] = log.counts[DRAINED] + log.counts[CONFLICTS]
        line = log.conflicts[log.counts[CONFLICTS]]
        log.counts[CONFLICTS] += 1
        for at in range(len(line)):
            line[at] = pool.members[slot, at] if at < pool.sizes[slot] else -1
    return ~pool.noted[slot]


@inlined
def _note_packing(log: Log, tree: Tree, pool: Pool, step: int) -> None:
    state, start = tree.state[0], log.counts[STEPS]
    _put(log, step, 0)
    for place in range(state.live):
        slot = pool.order[place]
        if pool.used[slot] == state.nodes:
            _put(log, _name(log, pool, slot), pool.amounts[slot])
            log.steps[start + 1] += 1


@inlined
def note_branch(log: Log, tree: Tree, pool: Pool) -> None:
    """Just after a branching, while the packing is still that of the node above."""
    index = tree.state[0].depth - 1
    level, rows = tree.levels[index], tree.branches[index]
    log.branched[index] = _name(log, pool, level.slot)
    if level.at:
        _note_packing(log, tree, pool, KEEP)
        start = log.counts[STEPS]
        log.steps[start] = level.at
        for at in range(level.at):
            log.steps[start + 1 + at] = rows[at]
        log.counts[STEPS] += 1 + level.at
    _put(log, SPLIT, rows[level.at])


@inlined
def note_leaf(log: Log, tree: Tree, pool: Pool) -> None:
    """Close this node and lead to the next. After the last one, `Trail.finish` ends the open levels."""
    state = tree.state[0]
    _note_packing(log, tree, pool, PACKING)
    index = state.depth - 1
    while index >= 0 and tree.levels[index].at + 1 == tree.levels[index].end:
        index -= 1
    log.counts[LAST_DEPTH] = state.depth
    if index >= 0:
        for finished in range(state.depth - 1, index, -1):
            # In the last case every row of the conflict is right, so it can be charged anything.
            _put(log, PACKING, 1)
            _put(log, log.branched[finished], state.cutoff)
        _put(log, SPLIT, tree.branches[index, tree.levels[index].at + 1])


class Trail:
    """One walker's piece of a record. Only the highest levels give children away, so its gaps come last."""

    def __init__(self, pen: Pen, tree: Tree, pool: Pool) -> None:
        self._pen, self._tree = pen, tree
        (slots, size), levels = pool.members.shape, len(tree.levels)
        pool.noted[:] = -1
        self.log = Log(
            np.zeros(4, np.int64),
            np.empty(CHUNK_STEPS + 2 * slots + 4 * levels + size + 8, np.int64),  # and room for one more node
            np.empty((CHUNK_CONFLICTS + slots + 1, size), np.int64),
            np.empty(levels, np.int64),
        )

    def _chunk(self, tail: list[int]) -> Any:
        log = self.log
        steps = np.concatenate([log.steps[: log.counts[STEPS]], np.array(tail, np.int64)])
        return chunk_of(log.conflicts[: log.counts[CONFLICTS]], steps)

    def drain(self) -> None:
        counts = self.log.counts
        if counts[STEPS] >= CHUNK_STEPS or counts[CONFLICTS] >= CHUNK_CONFLICTS:
            self._pen.write(*self._chunk([]))
            counts[DRAINED] += counts[CONFLICTS]
            counts[:DRAINED] = 0

    def finish(self, child: Callable[[int, int], Any]) -> None:
        self.seal(child, int(self.log.counts[LAST_DEPTH]), is_closed=True)

    def seal(self, child: Callable[[int, int], Any], depth: int, is_closed: bool) -> None:
        """Store the piece so far, which ends at a node of `depth`. `child` names the unit for each gap."""
        tree, start, tail = self._tree, int(self.log.counts[STEPS]), list[int]()
        gaps = [] if is_closed else [(start, child(depth - 1, int(tree.levels[depth - 1]["at"])))]
        for index in reversed(range(depth)):
            level = tree.levels[index]
            for place in range(min(level["at"] + 1, level["end"]), level["count"]):
                tail += [SPLIT, tree.branches[index, place]]
                gaps.append((start + len(tail), child(index, place)))
            tail += [PACKING, 1, self.log.branched[index], tree.state[0]["cutoff"]]
        self._pen.seal(gaps, *self._chunk(tail))
