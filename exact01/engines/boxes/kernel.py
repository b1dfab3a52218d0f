"""The resumable depth-first search over boxes."""

import math
from typing import Any

from exact01.base.arrays import Ints
from exact01.base.jit import bare_kernel, inlined
from exact01.base.simd import lanes
from exact01.base.simd.lanes import WIDTH
from exact01.engines.boxes.layout import (
    DONE,
    FULL,
    MAX_HALVINGS,
    MAX_ROUND,
    ONE,
    PAUSED,
    SLOPES,
    TIED,
    BoxStack,
    BoxTable,
    Learnt,
    tie_tolerance,
)
from exact01.engines.boxes.levels import (
    classify,
    fetched_row_at,
    list_fallen,
    pack,
    padded,
    rebuild,
    row_at,
)
from exact01.engines.boxes.log import BoxSteps, is_full, note_end, note_entry
from exact01.engines.boxes.rounds import make_round, order_round

# Lanes lose a bit with each halving of all axes. They are rebuilt after this many at the latest,
# and sooner at levels that take so little of the work that it costs nothing.
MAX_AGE = 6
LIGHT_SHARE = 64

_tie_tolerance = inlined(tie_tolerance)


@inlined
def _lemma_bound(table: BoxTable, learnt: Learnt, stack: BoxStack, index: int, fallen: int) -> int:
    """Carry the parent's lemmas into a level, and return the most that one adds to its wrong weight."""
    parent, level, words = stack.levels[index - 1], stack.levels[index], stack.words
    used = 0
    for place in range(fallen):
        name = table.row_ids[stack.fallen[place]]
        if used == 0 or words[used - 1, 0] != name >> 6:
            words[used, 0], words[used, 1] = name >> 6, 0
            used += 1
        words[used - 1, 1] |= 1 << (name & 63)
    most = 0
    inherited = parent.lemma_end - parent.lemma_start
    candidates = inherited + level.lemmas_seen - parent.lemmas_seen
    for entry in range(candidates):
        if entry < inherited:
            at = parent.lemma_start + entry
            lemma, adds = stack.open_lemmas[at, 0], stack.open_lemmas[at, 1]
        else:
            at = parent.lemmas_seen + entry - inherited
            lemma = learnt.usable[at, 0]
            adds = learnt.least[lemma] if learnt.usable[at, 1] < index else 0
        for word in range(used):
            shared = learnt.members[lemma, words[word, 0]] & words[word, 1]
            while shared and adds > 0:
                adds -= learnt.weights[words[word, 0] * 64 + lanes.lowest_bit(shared)]
                shared &= shared - 1
        if adds > 0:
            stack.open_lemmas[level.lemma_end, 0], stack.open_lemmas[level.lemma_end, 1] = lemma, adds
            level.lemma_end += 1
            most = max(most, adds)
    stack.state[0].work += candidates * (used + 2) // 2
    return most


@inlined
def _try_centre(table: BoxTable, stack: BoxStack, index: int) -> None:
    """Take the centre as the best direction if the rows not proved right there weigh less than the cutoff."""
    state, level, m = stack.state[0], stack.levels[index], len(stack.best)
    wrong = level.wrong
    for place in range(level.count):
        row = fetched_row_at(table, stack, level, place)
        score = 0
        for axis in range(m):
            score += table.rows[row, axis] * stack.centres[index, axis]
        wrong += table.weights[row] * (score <= m * ONE)
    state.work += level.count * m // 2
    if wrong < state.cutoff:
        state.cutoff, state.found = wrong, 1
        for axis in range(m):
            stack.best[axis] = stack.centres[index, axis]


@inlined
def _looks_tied(table: BoxTable, stack: BoxStack, level: Any) -> bool:
    """Whether the undecided rows seem dependent and short of full rank. This only guides the search."""
    basis, m = stack.basis, len(stack.best)
    tolerance = _tie_tolerance(level.depth, m - 1, level.stalls) ** 2
    rank = 0
    for place in range(level.count):
        row = row_at(stack, level, place)
        before = after = 0.0
        for axis in range(m):
            basis[rank, axis] = table.rows[row, axis]
            before += basis[rank, axis] ** 2
        for earlier in range(rank):
            overlap = 0.0
            for axis in range(m):
                overlap += basis[earlier, axis] * basis[rank, axis]
            for axis in range(m):
                basis[rank, axis] -= overlap * basis[earlier, axis]
        for axis in range(m):
            after += basis[rank, axis] ** 2
        if after > tolerance * before:
            for axis in range(m):
                basis[rank, axis] /= math.sqrt(after)
            rank += 1
            if rank == m:
                return False
    # Independent rows can all be right, but halving may creep along one of them for long.
    return rank < level.count or level.stalls > 3


@inlined
def _needs_report(table: BoxTable, stack: BoxStack, parent: Any, level: Any) -> bool:
    free = len(stack.best) - 1
    stalled = 4 * level.count >= 3 * parent.count
    level.stalls = parent.stalls + 1 if stalled else 0
    if level.depth >= MAX_HALVINGS * free:
        return True
    news = level.count < level.reported_count or level.depth >= level.reported_depth + 4 * free
    return stalled and news and _looks_tied(table, stack, level)


@inlined
def _move_centre(stack: BoxStack, index: int, sides: int, centre: Ints) -> None:
    """Write the centre of the box that `sides` picks from a level's round."""
    level, face, free = stack.levels[index], stack.state[0].face, len(centre) - 1
    for axis in range(free + 1):
        centre[axis] = stack.centres[index, axis]
    axis, move = level.depth % free, ONE >> (level.depth // free + 1)
    for step in range(level.cuts):
        centre[axis + (axis >= face)] += move * (2 * (sides >> step & 1) - 1)
        axis += 1
        if axis == free:
            axis, move = 0, move >> 1


@inlined
def _enter(table: BoxTable, learnt: Learnt, stack: BoxStack, index: int, entry: int) -> bool:
    """Build level `index` from an entry of its parent's round. False if the box is pruned."""
    state, parent, level = stack.state[0], stack.levels[index - 1], stack.levels[index]
    free = len(stack.best) - 1
    level.wrong = parent.wrong + (entry >> MAX_ROUND << parent.shift)
    if level.wrong >= state.cutoff:
        return False
    level.depth, level.age, level.cuts = parent.depth + parent.cuts, parent.age + parent.cuts, 0
    level.shift, level.lossless = parent.shift, parent.lossless
    level.reported_count, level.reported_depth = parent.reported_count, parent.reported_depth
    level.lemma_start = level.lemma_end = parent.lemma_end
    level.lemmas_seen = state.known
    has_lemmas = parent.lemma_end > parent.lemma_start or parent.lemmas_seen < state.known
    level.start = parent.start + (SLOPES + free + 1) * parent.stride
    _move_centre(stack, index - 1, entry, stack.centres[index])

    fallen = doubtful = 0
    if index == 1:
        # Level 0 only lists the rows, so that a unit starts like any other box.
        level.count, level.stride = parent.count, parent.stride
        for at in range(SLOPES * parent.stride):
            stack.arena[level.start + at] = stack.arena[at]
    else:
        level.count, doubtful = classify(stack, parent, entry)
        level.stride = padded(level.count) + WIDTH
        pack(stack, parent, level)
        if has_lemmas or not parent.lossless:
            fallen = list_fallen(stack, parent)
        if not parent.lossless:
            level.wrong = parent.wrong
            for place in range(fallen):
                level.wrong += table.weights[stack.fallen[place]]
    work = (SLOPES + free) * (parent.stride // WIDTH + 2)
    level.work += work
    state.work += work
    work = level.count * (free + 1)
    is_light = level.age >= free and (level.work + work) * LIGHT_SHARE < state.work
    if level.wrong < state.cutoff and (index == 1 or is_light or level.age >= MAX_AGE * free):
        level.work += work
        state.work += work
        fallen = rebuild(table, stack, index, fallen)
    if level.wrong >= state.cutoff:
        return False
    if has_lemmas and level.wrong + _lemma_bound(table, learnt, stack, index, fallen) >= state.cutoff:
        return False
    if level.count == 0 or parent.wrong + (doubtful << parent.shift) < state.cutoff:
        _try_centre(table, stack, index)
    return level.wrong < state.cutoff


@inlined
def _start_next_face(stack: BoxStack) -> None:
    state, centre = stack.state[0], stack.centres[0]
    side, centre[state.face] = centre[state.face], 0
    state.face = (state.face + 1) % len(centre)
    centre[state.face] = side if state.face else -side
    state.later_faces -= 1
    state.top, stack.levels[0].pending = 0, 1


@bare_kernel
def advance(table: BoxTable, learnt: Learnt, stack: BoxStack, work: int, log: BoxSteps | None) -> int:
    """Search on for about `work` vector operations, and say why it stopped.

    After TIED the top level is the tied box: the caller may close it by lowering `top`, and must do so
    at the greatest depth. After FULL the caller enlarges the arena and the list of open lemmas.
    Without a `log`, numba compiles none of the recording.
    """
    state, free = stack.state[0], len(stack.best) - 1
    stop = state.work + work
    while state.top >= 0:
        index = state.top
        level = stack.levels[index]
        if index > 0 and level.cuts == 0:
            make_round(stack, index)
            if level.age == 0:
                order_round(stack, index)
        if log is not None and is_full(log):
            return PAUSED
        if level.pending == 0:
            if log is not None:
                note_end(log, stack, index)
            state.top -= 1
            if state.top < 0 and state.later_faces:
                _start_next_face(stack)
            continue
        if state.work >= stop:
            return PAUSED
        lanes_end = level.start + 2 * (SLOPES + free + 1) * (level.stride + WIDTH)
        if lanes_end > len(stack.arena) or level.lemma_end + state.known > len(stack.open_lemmas):
            return FULL
        level.pending -= 1
        is_open = _enter(table, learnt, stack, index + 1, stack.pending[index, level.pending])
        if log is not None:
            note_entry(log, stack, index + 1, is_open)
        if is_open:
            state.top += 1
            child = stack.levels[index + 1]
            if _needs_report(table, stack, level, child):
                child.reported_count, child.reported_depth = child.count, child.depth
                return TIED
    return DONE


@bare_kernel
def lemmas_within(members: Ints, rows: Ints, found: Ints) -> int:
    """Put in `found` the lemmas that speak only of the bit set `rows`, and return their number."""
    count = 0
    for lemma in range(len(members)):
        word = 0
        while word < len(rows) and members[lemma, word] & ~rows[word] == 0:
            word += 1
        found[count] = lemma
        count += word == len(rows)
    return count
