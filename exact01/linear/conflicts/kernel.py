"""The search: pack conflicts for a bound, and branch on which row of a conflict is the first wrong one."""

import numpy as np

from exact01.base.jit import bare_kernel, inlined
from exact01.linear.conflicts import confirm, simplex
from exact01.linear.conflicts.layout import (
    BRANCH,
    DONE,
    ENTER,
    FOUND,
    FREE,
    PAUSED,
    POSE,
    RIGHT,
    SOLVE,
    STORE,
    STUCK,
    WRONG,
    Basis,
    Pool,
    Table,
    Tree,
)
from exact01.linear.conflicts.pool import add, fix, repack
from exact01.linear.conflicts.trail import Log, is_full, note_branch, note_leaf

# The cost of a free row, beside 1 for a row that may not be used and 0 for one fixed right.
FREE_COST = 1e-3
# Both in pivots for each place of the basis.
MAX_PIVOTS, MAX_AGE = 100, 20
# How much of the blame is kept each time a new conflict takes its share.
MEMORY = 0.99


@inlined
def _pose(tree: Tree, basis: Basis) -> None:
    """Ask for a conflict among the rows with weight to spare, that avoids the free rows most in demand."""
    state = tree.state[0]
    for row in range(len(tree.spare)):
        if tree.status[row] == RIGHT:
            basis.costs[row] = 0.0
        elif tree.status[row] == FREE and tree.spare[row] > 0:
            basis.costs[row] = FREE_COST * state.thrifty * (0.02 + tree.blame[row])
        else:
            basis.costs[row] = np.inf
    if state.age > MAX_AGE * len(basis.rows):
        simplex.reset(basis)
        state.age = 0
    simplex.set_duals(basis)
    state.pivots = 0
    state.work += len(tree.spare) + len(basis.rows) ** 2


@inlined
def _prove_conflict(table: Table, tree: Tree, basis: Basis, count: int) -> bool:
    """Whether the support of the basis is proved to be a conflict. If so, it is ready to be stored."""
    state, size = tree.state[0], len(basis.rows)
    primes = confirm.primes_needed(table, basis, count)
    state.work += (2 + primes) * count * size * (size + 16) // 16
    if primes < 0 or not confirm.has_one_sign(table, basis, count):
        return False
    if not confirm.is_dependent(table, basis, count, primes):
        return False
    for row in range(len(tree.blame)):
        tree.blame[row] *= MEMORY
    for member in range(count):
        place = basis.support[member]
        basis.support[member] = basis.rows[place]
        tree.blame[basis.rows[place]] += (1 - MEMORY) * count * basis.inverse[size - 1, place]
    state.proved = count
    return True


@inlined
def _judge_direction(table: Table, tree: Tree, basis: Basis) -> bool:
    """Whether the direction that separates the rows left over seems to be the best so far."""
    state, wrong = tree.state[0], 0
    for row in range(len(basis.reduced)):
        basis.reduced[row] = 0.0
    simplex.add_scores(table, basis)
    for row in range(len(basis.reduced)):
        wrong += table.weights[row] * (not basis.reduced[row] > 1e-13)
    if wrong >= state.best:
        return False
    state.best = wrong
    return True


@inlined
def _choose(tree: Tree, pool: Pool, gap: int) -> int:
    """The conflict with the fewest children that the packing does not already close, or -1."""
    state, chosen, fewest = tree.state[0], -1, len(tree.spare) + 1
    for place in range(state.live):
        slot, children = pool.order[place], 0
        for at in range(pool.sizes[slot]):
            children += tree.spare[pool.members[slot, at]] < gap
        if children < fewest:
            chosen, fewest = slot, children
    state.work += state.live * pool.members.shape[1] // 2
    return chosen


@inlined
def _branch(table: Table, tree: Tree, pool: Pool) -> bool:
    """Go to the first open child of a conflict. False if there is no conflict.

    With a row wrong, the conflicts that avoid it still count, so the bound rises by the row's spare weight.
    """
    state = tree.state[0]
    gap = state.cutoff - state.wrong - state.packed
    slot = _choose(tree, pool, gap)
    if slot < 0:
        return False
    level, rows = tree.levels[state.depth], tree.branches[state.depth]
    level.at = level.end = 0
    for at in range(pool.sizes[slot]):
        row = pool.members[slot, at]
        if tree.status[row] == FREE and tree.spare[row] >= gap:
            rows[level.at] = row
            level.at += 1
            fix(tree, pool, row, RIGHT)
    # The likeliest culprit goes first: fixing it right then does most to close its siblings.
    level.end = level.at
    for at in range(pool.sizes[slot]):
        row, place = pool.members[slot, at], level.end
        if tree.status[row] == FREE:
            while place > level.at and tree.blame[rows[place - 1]] < tree.blame[row]:
                rows[place] = rows[place - 1]
                place -= 1
            rows[place] = row
            level.end += 1
    level.count, level.slot = level.end, slot
    # The packing is maximal, so some row of each conflict has nothing to spare and its child is open.
    fix(tree, pool, rows[level.at], WRONG)
    state.wrong += table.weights[rows[level.at]]
    state.depth += 1
    return True


@inlined
def _backtrack(table: Table, tree: Tree, pool: Pool) -> bool:
    """Go to the next node that is not below the current one. False if there is none."""
    state = tree.state[0]
    while state.depth:
        level, rows = tree.levels[state.depth - 1], tree.branches[state.depth - 1]
        fix(tree, pool, rows[level.at], RIGHT)
        state.wrong -= table.weights[rows[level.at]]
        level.at += 1
        if level.at < level.end:
            fix(tree, pool, rows[level.at], WRONG)
            state.wrong += table.weights[rows[level.at]]
            return True
        for at in range(level.at):
            fix(tree, pool, rows[at], FREE)
        state.depth -= 1
    return False


@bare_kernel
def advance(table: Table, tree: Tree, pool: Pool, basis: Basis, work: int, log: Log | None) -> int:
    """Search on for about `work`, and return the reason for stopping.

    FOUND: `-basis.duals[:m]` is worth a recount. STUCK: floats prove no conflict at this node, and the
    caller must lower the cutoff or hand one in, in the phase STORE.
    Without a `log`, numba compiles no recording.
    """
    state, size = tree.state[0], len(basis.rows)
    stop = state.work + work
    while state.work < stop:
        if log is not None and is_full(log):
            break
        if state.phase == ENTER:
            state.nodes += 1
            repack(table, tree, pool)
            state.phase, state.thrifty = POSE, 1
        if state.wrong + state.packed >= state.cutoff:
            if log is not None:
                note_leaf(log, tree, pool)
            if not _backtrack(table, tree, pool):
                return DONE
            state.phase = ENTER
        elif state.phase == POSE:
            _pose(tree, basis)
            state.phase = SOLVE
        elif state.phase == STORE:
            state.phase = POSE if add(tree, pool, basis.support[: state.proved]) else BRANCH
            state.thrifty = 1
        elif state.phase == BRANCH:
            if state.rooted and state.packed:
                return DONE
            if not _branch(table, tree, pool):
                return STUCK
            if log is not None:
                note_branch(log, tree, pool)
            state.phase = ENTER
        elif state.pivots < MAX_PIVOTS * size and simplex.pivot(table, basis):
            state.pivots += 1
            state.age += 1
            state.work += (len(tree.spare) + 2 * size + 32) * (size + 6) // 16
        else:
            count = simplex.find_support(basis)
            if count and _prove_conflict(table, tree, basis, count):
                state.phase = STORE
            elif state.thrifty:
                state.phase, state.thrifty = POSE, 0
                state.age += count * MAX_AGE * size  # an unconfirmed conflict casts doubt on the inverse
            else:
                state.phase = BRANCH
                if _judge_direction(table, tree, basis):
                    return FOUND
    return PAUSED
