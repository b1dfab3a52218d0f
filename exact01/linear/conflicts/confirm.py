"""Proving that the rows which the simplex method proposes are a conflict.

It takes two facts. The rows are dependent: by their number, or by elimination modulo primes. And every
dependence has multipliers of one sign: by an error bound. A conflict so proved has, up to a factor, just
one set of multipliers, which exact elimination can recover from its rows alone.
"""

import numpy as np

from exact01.base.jit import inlined
from exact01.linear.conflicts.layout import LIMB_BITS, Basis, Table
from exact01.linear.conflicts.simplex import express

# Each prime lies between 2 ** PRIME_BITS and twice that, so all integers below stay under 2 ** 53.
PRIME_BITS = 25


@inlined
def has_one_sign(table: Table, basis: Basis, count: int) -> bool:
    """True only if any nonzero x that sums the exact rows of the support to zero has entries of one sign.

    Let M have those rows, each with a 1 added, as columns. Let R be the matching part of the computed
    inverse, r its last column, and E = I - R M. Then x = sum(x) r + E x. If |E| < 1, then sum(x) is not 0;
    scale it to 1, and |x_k - r_k| <= |E_k| max|r| / (1 - |E|), where |E_k| is the sum of a line's sizes.
    """
    size = len(basis.rows)
    deviations = basis.scratch[0]
    for place in range(size):
        deviations[place] = 0.0
    # For each unit of size in a line of R: the error in the rows, and the rounding of the products.
    blur, largest = 0.0, 0.0
    for member in range(count):
        own = basis.support[member]
        express(table, basis, basis.rows[own])
        basis.step[own] -= 1.0
        for place in range(size):
            deviations[place] += abs(basis.step[place])
        blur += table.errors[basis.rows[own]] + (size + 1) * 2.0**-52
        largest += basis.inverse[size - 1, own]
    for member in range(count):
        place, line = basis.support[member], 0.0
        for axis in range(size):
            line += abs(basis.inverse[axis, place])
        error = deviations[place] + line * blur
        # 4 / 3 would do for the 2; the rest covers the rounding of this very bound.
        if not (error < 0.25 and basis.inverse[size - 1, place] > 2 * error * largest):
            return False
    return True


@inlined
def _residue(value: float, prime: float, reciprocal: float) -> float:
    """An integer congruent to `value` and at most about half of `prime` in size. Every step is exact."""
    return value - np.rint(value * reciprocal) * prime


@inlined
def _dependent_modulo(table: Table, basis: Basis, count: int, prime: float) -> bool:
    width, work, reciprocal = len(table.columns), basis.scratch, 1 / prime
    for member in range(count):
        line, limbs = work[member], table.limbs[basis.rows[basis.support[member]]]
        for axis in range(width):
            line[axis] = 0.0
        for limb in range(len(limbs)):
            for axis in range(width):
                line[axis] = _residue(line[axis] * 2.0**LIMB_BITS + limbs[limb, axis], prime, reciprocal)
    for member in range(count):
        source, lead = work[member], 0
        while lead < width and source[lead] == 0:
            lead += 1
        if lead == width:
            return True
        for other in range(member + 1, count):
            line = work[other]
            keep, take = source[lead], line[lead]
            for axis in range(width):
                line[axis] = _residue(keep * line[axis] - take * source[axis], prime, reciprocal)
    return False


@inlined
def primes_needed(table: Table, basis: Basis, count: int) -> int:
    """Enough for their product to exceed Hadamard's bound on every minor. -1 if there are too few."""
    if count > len(table.columns):
        return 0
    if len(table.bits) == 0:
        return -1
    bits = 0
    for member in range(count):
        bits += table.bits[basis.rows[basis.support[member]]]
    needed = bits // PRIME_BITS + 1
    return needed if needed <= len(table.primes) else -1


@inlined
def is_dependent(table: Table, basis: Basis, count: int, primes: int) -> bool:
    """Every full minor is a multiple of all the primes and smaller than their product, so it is zero."""
    passed = 0
    while passed < primes and _dependent_modulo(table, basis, count, table.primes[passed]):
        passed += 1
    return passed == primes
