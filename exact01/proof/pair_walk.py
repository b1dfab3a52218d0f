"""The inner loop of a pair tree, in 64-bit integers that cannot wrap. It runs with or without the JIT.

All that a case may change lies in one array of *cells*. The *trail* has their old values, to go back by.
"""

from typing import NamedTuple

from exact01.base.arrays import Array, Ints
from exact01.base.jit import bare_kernel, inlined, subroutine
from exact01.proof import format as f

INFINITE = 1 << 62
MAX_SIDE = 1 << 24  # the size of a finite side of a box
MAX_EXTENT = 1 << 37  # a coordinate times the number of axes
MAX_MULTIPLE = 1 << 20  # the sum of a conflict's multipliers
MAX_AXES = 1 << 12

FINISHED, UNFINISHED, NO_ROOM, UNSURE, MALFORMED, OVERCHARGED, UNCOVERED = range(7)
# The places in `PairWalk.counts`.
AT, TRAIL, WAITING, IS_CONFIRMED, HAS_FAILED, MEMBERS = range(6)
TOTAL, EDGES, BOX = range(3)  # the first cells. The box has the low and high side of each axis in turn.
MARK, KIND, SIDE, FIRST, SECOND, CUT, NORMAL = range(7)  # of a split. The mark is the trail's length.


class PairWalk(NamedTuple):
    """Vertex 2r is row r, and 2r + 1 its opposite. The last row is zero."""

    cells: Ints
    # Where the parts of the cells begin: each vertex's capacity, its load and its latest edge as a sink, and
    # then a line for each axis. A line has a whole number for each row, and a factor for each axis of the
    # first basis. A coordinate is that number, plus those multiples of what rounding took from its row.
    starts: Ints
    signs: Ints  # (rows + 1,): of the intercept
    inexact: Ints  # (rows + 1, axes): 0 for a whole coordinate, else equal only for equal ones
    rounded_axes: Ints  # those with a coordinate that is not whole
    max_coordinate: int
    trail: Ints  # (room, 2)
    edges: Ints  # (room, 3): the source, the amount, and the sink's edge before
    waiting: Ints  # (room, NORMAL + axes): the splits whose second case is still to come
    counts: Ints
    conflict: Ints  # (2, axes + 2): the vertices and their multipliers


@subroutine
def _set(walk: PairWalk, cell: int, value: int) -> None:
    if walk.cells[cell] != value:
        walk.trail[walk.counts[TRAIL], 0], walk.trail[walk.counts[TRAIL], 1] = cell, walk.cells[cell]
        walk.cells[cell] = value
        walk.counts[TRAIL] += 1


@subroutine
def _number(walk: PairWalk, steps: Array, limit: int) -> int:
    """The next number, which must be below `limit`."""
    value = 0
    for shift in range(0, min(63, 7 * (len(steps) - walk.counts[AT])), 7):
        byte = int(steps[walk.counts[AT]])
        value |= (byte & 127) << shift
        walk.counts[AT] += 1
        if byte < 128 and value < limit:
            return value
        if byte < 128:
            break
    walk.counts[HAS_FAILED] = 1
    return 0


@inlined
def _factor(walk: PairWalk, at: int) -> int:
    """The multiple of its row's point that a member adds to the conflict."""
    vertex = walk.conflict[0, at]
    return walk.conflict[1, at] * (1 - 2 * (vertex & 1)) * (walk.signs[vertex >> 1] or 1)


@inlined
def _fractions(walk: PairWalk, axis: int, scale: int) -> tuple[int, int]:
    """Bounds on `scale` times what rounding took from the conflict's sum on an axis of the first basis."""
    rows = walk.conflict[0]
    least = most = 0
    for at in range(walk.counts[MEMBERS]):
        name = walk.inexact[rows[at] >> 1, axis]
        net = 0
        is_first = True
        for other in range(walk.counts[MEMBERS] if name else 0):
            if walk.inexact[rows[other] >> 1, axis] == name:
                net, is_first = net + scale * _factor(walk, other), is_first and other >= at
        least, most = least + is_first * min(net, 0), most + is_first * max(net, 0)
    return least, most


@inlined
def _is_surely_conflict(walk: PairWalk) -> bool:
    """False may only mean that rounding or the size of the numbers leaves it open."""
    rows, axes = walk.inexact.shape
    size = walk.counts[MEMBERS]
    intercept = 0
    left = MAX_MULTIPLE
    highest = 0
    for at in range(size):
        if not 0 < walk.conflict[1, at] <= left:
            return False
        left -= walk.conflict[1, at]
        intercept += _factor(walk, at) * abs(walk.signs[walk.conflict[0, at] >> 1])
    for axis in range(axes):
        line = walk.starts[3] + axis * (rows + axes)
        least = 0
        for at in range(size):
            least += _factor(walk, at) * walk.cells[line + (walk.conflict[0, at] >> 1)]
        most, term = least, -INFINITE
        for rounded in walk.rounded_axes:
            if walk.cells[line + rows + rounded]:
                low, high = _fractions(walk, rounded, walk.cells[line + rows + rounded])
                least, most = least + low, most + high
        for coordinate in (least, most):
            weight = walk.cells[BOX + 2 * axis + (coordinate > 0)] if coordinate else 0
            is_large = abs(coordinate) > 2 * walk.max_coordinate  # which spares pairs the division
            if abs(weight) == INFINITE or (is_large and abs(weight) > INFINITE // axes // abs(coordinate)):
                return False
            term = max(term, coordinate * weight)
        highest += term
    return intercept == 0 and highest <= 0


@inlined
def _charge(walk: PairWalk, amount: int) -> bool:
    """The members pay for their conflict out of their capacities. A negative amount is paid back."""
    for vertex in walk.conflict[0, : walk.counts[MEMBERS]]:
        load = walk.cells[walk.starts[1] + vertex]
        if amount > walk.cells[walk.starts[0] + vertex] - load:
            return False
        _set(walk, walk.starts[1] + vertex, load + amount)
    if amount > INFINITE - walk.cells[TOTAL]:
        return False
    _set(walk, TOTAL, walk.cells[TOTAL] + amount)
    return True


@inlined
def _change_edge(walk: PairWalk, change: int) -> bool:
    """Only what a pair has paid can be paid back."""
    source = walk.conflict[0, 0]
    head = walk.starts[2] + walk.conflict[0, 1]
    new = walk.cells[EDGES] + 1
    edge = walk.cells[head]
    while edge and walk.edges[edge, 0] != source:
        edge = walk.edges[edge, 2]
    amount = walk.edges[edge, 1] + change
    walk.edges[new, 0], walk.edges[new, 1], walk.edges[new, 2] = source, amount, walk.cells[head]
    _set(walk, head, new)
    _set(walk, EDGES, new)
    return amount >= 0


@inlined
def _oblique(walk: PairWalk, sign: int, pivot: int, cut: int, normal: Ints) -> bool:
    """Keep `sign * (normal · w - cut) >= 0`, and put `normal · w / normal[pivot]` in place of that weight."""
    axes = len(normal)
    length = len(walk.inexact) + len(normal)
    divisor = normal[pivot]
    if not divisor or cut % divisor:
        return False
    slack = -sign * cut
    is_bounded = True
    for axis in range(axes):
        end = walk.cells[BOX + 2 * axis + (sign * normal[axis] > 0)] if normal[axis] else 0
        is_bounded &= abs(end) != INFINITE
        slack += sign * normal[axis] * end if is_bounded else 0
    for axis in range(axes):
        if not normal[axis]:
            continue
        outwards, reach = 1 if sign * normal[axis] > 0 else -1, -(-max(slack, 0) // abs(normal[axis]))
        outer, inner = BOX + 2 * axis + (outwards > 0), BOX + 2 * axis + (outwards < 0)
        if axis == pivot:
            _set(walk, inner, cut // divisor)
            _set(walk, outer, cut // divisor + outwards * reach if is_bounded else outwards * INFINITE)
        elif is_bounded and reach < outwards * (walk.cells[outer] - walk.cells[inner]):
            _set(walk, inner, walk.cells[outer] - outwards * reach)
        if MAX_SIDE < abs(walk.cells[inner]) < INFINITE or (is_bounded and abs(walk.cells[outer]) > MAX_SIDE):
            return False
        for at in range(length if axis != pivot else 0):
            cell = walk.starts[3] + axis * length + at
            moved = walk.cells[walk.starts[3] + pivot * length + at]
            quotient = moved if divisor == 1 else moved // divisor
            _set(walk, cell, walk.cells[cell] - quotient * normal[axis])
            if quotient * divisor != moved or abs(walk.cells[cell]) > walk.max_coordinate:
                return False
    return True


@subroutine
def _enter(walk: PairWalk, split: Ints, side: int) -> bool:
    """Enter one case of a split, if that is a split. Side 0 is below a cut, or has the row right."""
    if split[KIND] == f.PAIR_ASSUME:
        _set(walk, walk.starts[0] + 2 * split[FIRST] + side, INFINITE)
        return True
    if split[KIND] == f.PAIR_OBLIQUE:
        return _oblique(walk, 2 * side - 1, split[FIRST + side], split[CUT], split[NORMAL:])
    low, high = walk.cells[BOX + 2 * split[FIRST]], walk.cells[BOX + 2 * split[FIRST] + 1]
    _set(walk, BOX + 2 * split[FIRST] + 1 - side, split[CUT])
    return low <= split[CUT] <= high


@inlined
def _open_split(walk: PairWalk, steps: Array, step: int) -> bool:
    (rows, axes), split = walk.inexact.shape, walk.waiting[walk.counts[WAITING]]
    walk.counts[WAITING] += 1
    split[MARK], split[KIND], split[SIDE] = walk.counts[TRAIL], step & ~1, step & 1
    if step == f.PAIR_ASSUME:
        split[KIND], split[SIDE], split[FIRST] = step, 1, _number(walk, steps, rows - 1)
    else:
        is_oblique = split[KIND] == f.PAIR_OBLIQUE
        for at in range(FIRST, FIRST + 1 + is_oblique):
            split[at] = _number(walk, steps, axes)
        for at in range(CUT, NORMAL + axes * is_oblique):
            number = _number(walk, steps, 2 * MAX_SIDE + 2)
            split[at] = (number >> 1) * (1 - 2 * (number & 1))
    return not walk.counts[HAS_FAILED] and _enter(walk, split, split[SIDE])


@inlined
def _read_charge(walk: PairWalk, steps: Array, step: int) -> int:
    """Put the members in `conflict`, and return the amount."""
    (rows, axes), conflict = walk.inexact.shape, walk.conflict
    if step != f.PAIR_PACK:
        conflict[0, 0], conflict[0, 1] = (step - f.PAIR_FLOW) >> 1, _number(walk, steps, 2 * rows)
        conflict[1, 0], conflict[1, 1], walk.counts[MEMBERS] = 1, 1, 2
        # The origin is no row, so it pays only beside one.
        walk.counts[HAS_FAILED] |= min(conflict[0, 0], conflict[0, 1]) >= 2 * rows - 2
        return (1 - 2 * (step & 1)) * _number(walk, steps, INFINITE)
    amount = _number(walk, steps, INFINITE)
    walk.counts[MEMBERS] = _number(walk, steps, axes + 3)
    walk.counts[HAS_FAILED] |= walk.counts[MEMBERS] == 0
    for at in range(walk.counts[MEMBERS]):
        conflict[0, at] = _number(walk, steps, 2 * rows - 2)
        conflict[1, at] = _number(walk, steps, INFINITE)
    return amount


@bare_kernel
def follow_pairs(walk: PairWalk, steps: Array, bound: int) -> int:
    """Follow the steps from `counts[AT]` on. After NO_ROOM or UNSURE, the last one is to be taken again."""
    counts = walk.counts
    while counts[AT] < len(steps):
        # No step sets a cell more than twice.
        if counts[TRAIL] + 2 * len(walk.cells) > len(walk.trail) or counts[WAITING] == len(walk.waiting):
            return NO_ROOM
        start = counts[AT]
        step = _number(walk, steps, f.PAIR_FLOW + 4 * len(walk.signs))
        if step >= f.PAIR_FLOW or step == f.PAIR_PACK:
            amount = _read_charge(walk, steps, step)
            if counts[HAS_FAILED]:
                return MALFORMED
            if amount > 0 and not counts[IS_CONFIRMED] and not _is_surely_conflict(walk):
                counts[AT] = start
                return UNSURE
            counts[IS_CONFIRMED] = 0
            if (step != f.PAIR_PACK and not _change_edge(walk, amount)) or not _charge(walk, amount):
                return OVERCHARGED
        elif counts[HAS_FAILED]:
            return MALFORMED
        elif step == f.PAIR_CLEAR:
            _set(walk, TOTAL, 0)
            for cell in range(walk.starts[1], walk.starts[3]):
                _set(walk, cell, 0)
        elif step == f.PAIR_END:
            if walk.cells[TOTAL] < bound:
                return UNCOVERED
            if not counts[WAITING]:
                return FINISHED
            counts[WAITING] -= 1
            split = walk.waiting[counts[WAITING]]
            while counts[TRAIL] > split[MARK]:
                counts[TRAIL] -= 1
                walk.cells[walk.trail[counts[TRAIL], 0]] = walk.trail[counts[TRAIL], 1]
            if not _enter(walk, split, 1 - split[SIDE]):
                return MALFORMED
        elif not _open_split(walk, steps, step):
            return MALFORMED
    return UNFINISHED
