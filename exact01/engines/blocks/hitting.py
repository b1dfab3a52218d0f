"""Depth-first search for a set of members that is lighter than the target and meets every known conflict.

The wrong rows of any direction meet every conflict. So if there is no such set, the target is a lower bound.
Members and conflicts may be added and shares raised during the search, as a closed case stays closed.
"""

from exact01.base.jit import inlined
from exact01.engines.blocks import row_sets as sets
from exact01.engines.blocks.layout import ROOT, GrowingBlock, Path
from exact01.engines.blocks.row_sets import RowSet

NODE_WORK = 10


@inlined
def restart(block: GrowingBlock, path: Path) -> None:
    block.state[0].depth = 0
    sets.put(path.untried, 0, sets.only(ROOT))
    sets.put(path.kept, 0, sets.nothing())


@inlined
def add_conflict(block: GrowingBlock, path: Path, conflict: RowSet) -> None:
    state = block.state[0]
    sets.put(block.conflicts, state.conflicts, conflict)
    state.conflicts += 1
    # Each depth at which it is unmet makes room by moving its first met conflict outwards.
    place = path.unmet[0]
    path.unmet[0] += 1
    for depth in range(1, state.depth + 1):
        if not sets.are_disjoint(conflict, sets.get(path.removed, depth)):
            break
        sets.put(path.conflicts, place, sets.get(path.conflicts, path.unmet[depth]))
        place = path.unmet[depth]
        path.unmet[depth] += 1
    sets.put(path.conflicts, place, conflict)


@inlined
def next_case(path: Path, depth: int) -> RowSet:
    """The members that are removed in the next child of the node at `depth`."""
    return sets.union(sets.get(path.removed, depth), sets.only(sets.lowest(sets.get(path.untried, depth))))


@inlined
def pass_child(path: Path, depth: int) -> None:
    member = sets.only(sets.lowest(sets.get(path.untried, depth)))
    sets.put(path.untried, depth, sets.without(sets.get(path.untried, depth), member))
    sets.put(path.kept, depth, sets.union(sets.get(path.kept, depth), member))


@inlined
def _needs_two_more(path: Path, count: int, member: RowSet, free: RowSet) -> tuple[bool, int]:
    """Whether the conflicts without `member` have no free row in common, and how many were read."""
    for place in range(count - 1, -1, -1):
        conflict = sets.get(path.conflicts, place)
        if sets.are_disjoint(conflict, member):
            free = sets.common(free, conflict)
            if sets.is_empty(free):
                return True, count - place
    return False, count


@inlined
def _move_unmet_forward(path: Path, count: int, member: RowSet) -> int:
    unmet = 0
    for place in range(count):
        conflict = sets.get(path.conflicts, place)
        sets.put(path.conflicts, place, sets.get(path.conflicts, unmet))
        sets.put(path.conflicts, unmet, conflict)
        unmet += sets.are_disjoint(conflict, member)
    return unmet


@inlined
def _fewest_free(path: Path, count: int, free: RowSet) -> RowSet:
    """The free members of the conflict that has the fewest."""
    best, least = free, sets.size(free)
    for place in range(count):
        members = sets.common(sets.get(path.conflicts, place), free)
        if sets.size(members) < least:
            best, least = members, sets.size(members)
    return best


@inlined
def _count_disjoint(path: Path, count: int, free: RowSet, used: RowSet) -> int:
    """Packs conflicts greedily beside one whose free members are `used`. Each needs a removal of its own."""
    packed = 1
    for place in range(count):
        members = sets.common(sets.get(path.conflicts, place), free)
        if sets.are_disjoint(members, used):
            used = sets.union(used, members)
            packed += 1
    return packed


@inlined
def search(block: GrowingBlock, path: Path, stop: int) -> bool:
    """Search until the work reaches `stop`. True if it stops early, as `next_case` meets every conflict."""
    state = block.state[0]
    depth, work, meets_all = state.depth, state.work, False
    while depth >= 0 and work < stop:
        if sets.is_empty(sets.get(path.untried, depth)):
            depth -= 1
            continue
        row, count = sets.lowest(sets.get(path.untried, depth)), path.unmet[depth]
        member, kept = sets.only(row), sets.get(path.kept, depth)
        spent = path.spent[depth] + block.shares[row]
        budget = state.target - 1 - spent
        free = sets.without(sets.get(block.affordable, max(budget, 0)), kept)
        is_closed = budget < 0
        work += NODE_WORK
        if 0 <= budget <= 1:
            is_closed, read = _needs_two_more(path, count, member, free)
            work += read
        if not is_closed:
            count = _move_unmet_forward(path, count, member)
            work += path.unmet[depth] + count
            if not count:
                meets_all = True
                break
            free = _fewest_free(path, count, free)
            if sets.size(free) * (budget + 1) <= state.members:
                all_free = sets.without(sets.get(block.affordable, budget), kept)
                is_closed = _count_disjoint(path, count, all_free, free) > budget
        pass_child(path, depth)
        if not is_closed:
            depth += 1
            sets.put(path.removed, depth, sets.union(sets.get(path.removed, depth - 1), member))
            sets.put(path.kept, depth, kept)
            sets.put(path.untried, depth, free)
            path.spent[depth], path.unmet[depth] = spent, count
    state.depth, state.work = depth, work
    return meets_all
