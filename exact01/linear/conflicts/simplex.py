"""A small dense simplex method that proposes conflicts. Floating point: `confirm` has the last word.

A row that may not be used is priced like an artificial one, so any basis can start the next program.
"""

import numpy as np

from exact01.base.jit import inlined
from exact01.linear.conflicts.layout import Basis, Table, add_multiple

NUDGE = 1e-12
LEAST_PIVOT = 1e-9
LEAST_GAIN = 1e-11
LEAST_MULTIPLIER = 1e-10


@inlined
def reset(basis: Basis) -> None:
    """Start from the artificial rows e_1, ..., e_m and -(e_1 + ... + e_m)."""
    size = len(basis.rows)
    for place in range(size):
        basis.rows[place] = -1
        basis.values[place] = 1 / size + NUDGE * (place * 0.618034 - int(place * 0.618034))
        for axis in range(size - 1):
            basis.inverse[axis, place] = (axis == place) - 1 / size
        basis.inverse[size - 1, place] = 1 / size


@inlined
def is_usable(basis: Basis, place: int) -> bool:
    return basis.rows[place] >= 0 and basis.costs[basis.rows[place]] < np.inf


@inlined
def set_duals(basis: Basis) -> None:
    size = len(basis.rows)
    for place in range(size):
        basis.step[place] = basis.costs[basis.rows[place]] if is_usable(basis, place) else 1.0
    for axis in range(size):
        total = 0.0
        for place in range(size):
            total += basis.inverse[axis, place] * basis.step[place]
        basis.duals[axis] = total


@inlined
def express(table: Table, basis: Basis, row: int) -> None:
    """Set `step` to the row's coordinates in the basis."""
    for place in range(len(basis.step)):
        basis.step[place] = 0.0
    for axis in range(len(basis.step)):
        add_multiple(basis.step, table.rows[row, axis], basis.inverse[axis])


@inlined
def add_scores(table: Table, basis: Basis) -> None:
    """Add to `reduced` each row's score for the direction `-duals[:m]`."""
    for axis in range(len(table.columns)):
        add_multiple(basis.reduced, -basis.duals[axis], table.columns[axis])


@inlined
def pivot(table: Table, basis: Basis, hopeless: float) -> bool:
    """Bring in the row that lowers the cost fastest.

    False once the basis holds a conflict, or the cost cannot fall, or not below `hopeless`. Going on to
    the cheapest conflict would take more pivots than it saves.
    """
    if find_support(basis):
        return False
    size, reduced, step = len(basis.rows), basis.reduced, basis.step
    offset = basis.duals[size - 1]
    for row in range(len(reduced)):
        reduced[row] = basis.costs[row] - offset
    add_scores(table, basis)
    entering, gain = -1, -LEAST_GAIN
    for row in range(len(reduced)):
        if reduced[row] < gain:
            entering, gain = row, reduced[row]
    # The multipliers add up to 1, so the cost can fall by no more than the best rate.
    if entering < 0 or offset + gain > hopeless:
        return False
    express(table, basis, entering)
    leaving, length = -1, np.inf
    for place in range(size):
        if step[place] > LEAST_PIVOT and basis.values[place] < length * step[place]:
            leaving, length = place, basis.values[place] / step[place]
    if leaving < 0:
        return False
    length, scale = (length if length > 0 else 0.0), 1 / step[leaving]
    add_multiple(basis.values, -length, step)
    basis.values[leaving], basis.rows[leaving] = length, entering
    for axis in range(size):
        factor = basis.inverse[axis, leaving] * scale
        add_multiple(basis.inverse[axis], -factor, step)
        basis.inverse[axis, leaving] = factor
        basis.duals[axis] += gain * factor
    return True


@inlined
def find_support(basis: Basis) -> int:
    """List the places with a positive multiplier. Returns how many, or 0 if one may not be used."""
    size, count = len(basis.rows), 0
    for place in range(size):
        if basis.inverse[size - 1, place] > LEAST_MULTIPLIER:
            if not is_usable(basis, place):
                return 0
            basis.support[count] = place
            count += 1
    return count
