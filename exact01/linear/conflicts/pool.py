"""Keeping conflicts for other nodes, and packing them.

A packing gives each conflict an integer amount, so that the amounts through a free row add up to at most
its weight. Each conflict has a wrong row, so the wrong free rows weigh at least the sum of the amounts.
"""

from exact01.base.arrays import Array
from exact01.base.jit import inlined
from exact01.linear.conflicts.layout import FREE, WRONG, Pool, Table, Tree

# The load of a row fixed wrong, and of an empty slot: more than all the free rows of a conflict.
DEAD = 1 << 15


@inlined
def _load(status: int) -> int:
    return (status == FREE) + DEAD * (status == WRONG)


@inlined
def fix(tree: Tree, pool: Pool, row: int, status: int) -> None:
    """Change a row's status."""
    change, holds = _load(status) - _load(tree.status[row]), pool.holds[row]
    tree.status[row] = status
    for slot in range(len(holds)):
        pool.loads[slot] += change * holds[slot]


@inlined
def _pack(tree: Tree, pool: Pool, slot: int) -> None:
    """Add a conflict with no row fixed wrong to the packing, with as large an amount as fits and helps."""
    state, members = tree.state[0], pool.members[slot]
    amount = state.cutoff - state.wrong - state.packed
    for at in range(pool.sizes[slot]):
        amount = tree.spare[members[at]] if tree.spare[members[at]] < amount else amount
        if amount <= 0:
            return
    state.packed += amount
    pool.used[slot], pool.amounts[slot] = state.nodes, amount
    for at in range(pool.sizes[slot]):
        tree.spare[members[at]] -= amount * (tree.status[members[at]] == FREE)


@inlined
def repack(table: Table, tree: Tree, pool: Pool) -> None:
    """Start a node's packing from the pool, greedily, taking conflicts with fewer free rows first."""
    state, starts = tree.state[0], pool.starts
    state.packed = 0
    for row in range(len(tree.spare)):
        tree.spare[row] = table.weights[row] if tree.status[row] == FREE else state.cutoff
    for size in range(len(starts)):
        starts[size] = 0
    for slot in range(len(pool.loads)):
        if pool.loads[slot] < DEAD:
            starts[pool.loads[slot] + 1] += 1
    for size in range(1, len(starts)):
        starts[size] += starts[size - 1]
    state.live = starts[len(starts) - 1]
    for slot in range(len(pool.loads)):
        if pool.loads[slot] < DEAD:
            pool.order[starts[pool.loads[slot]]] = slot
            starts[pool.loads[slot]] += 1
    for place in range(state.live):
        _pack(tree, pool, pool.order[place])
        if state.wrong + state.packed >= state.cutoff:
            break
    state.work += len(tree.spare) // 2 + len(pool.loads) + 4 * state.live


@inlined
def add(tree: Tree, pool: Pool, rows: Array) -> bool:
    """Store and pack a proved conflict with no row fixed wrong. False if the packing fills the pool."""
    state, slot, oldest = tree.state[0], 0, pool.used[0]
    for other in range(len(pool.used)):
        if pool.used[other] < oldest:
            slot, oldest = other, pool.used[other]
    if oldest == state.nodes:
        return False
    for at in range(pool.sizes[slot]):
        pool.holds[pool.members[slot, at], slot] = 0
    if pool.loads[slot] >= DEAD:
        pool.order[state.live] = slot
        state.live += 1
    pool.sizes[slot], pool.loads[slot], pool.noted[slot] = len(rows), 0, -1
    for at in range(len(rows)):
        pool.members[slot, at], pool.holds[rows[at], slot] = rows[at], 1
        pool.loads[slot] += _load(tree.status[rows[at]])
    _pack(tree, pool, slot)
    state.work += len(pool.used) // 2
    return True
