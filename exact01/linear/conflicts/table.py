"""The kernel's view of a problem: whitened rows with proved errors, and the exact rows in limbs."""

from functools import cache

import numpy as np

from exact01.base.arrays import Array, Floats, Ints
from exact01.base.limits import Limits
from exact01.exact.bases import Conditioned
from exact01.exact.rows import Rows
from exact01.linear.conflicts.confirm import PRIME_BITS
from exact01.linear.conflicts.layout import LIMB_BITS, Table

# Beyond these sizes, conflicts of fewer than m + 1 rows are left to exact arithmetic in Python.
MAX_EXACT_CELLS, MAX_LIMBS = 150_000, 8


@cache
def _primes() -> Floats:
    """The first few hundred primes above 2 ** PRIME_BITS."""
    first, is_prime = 2**PRIME_BITS, np.ones(8192, dtype=bool)
    for divisor in (2, *range(3, int((first + len(is_prime)) ** 0.5) + 1, 2)):
        is_prime[-first % divisor :: divisor] = False
    return first + np.flatnonzero(is_prime).astype(float)


def _limbs(rows: Rows, limits: Limits) -> tuple[Array, Ints]:
    nothing = np.empty((0, 0, 0), dtype=np.float32), np.empty(0, dtype=np.int64)
    if rows.floats.size > MAX_EXACT_CELLS:
        return nothing
    parts = []
    for chosen in np.array_split(np.arange(len(rows)), min(len(rows), 1 + rows.floats.size // 10_000)):
        limits.check()
        part = rows.integers(chosen)
        parts.append(part // np.gcd.reduce(part, axis=1)[:, None])
    integers = np.concatenate(parts)
    bits = np.array([(square.bit_length() + 1) // 2 for square in (integers * integers).sum(axis=1)])
    count = -(-int(bits.max()) // LIMB_BITS)
    if count > MAX_LIMBS:
        return nothing
    # The highest limb carries the sign.
    limbs = [integers >> LIMB_BITS * (count - 1)]
    limbs += [(integers >> LIMB_BITS * place) & (2**LIMB_BITS - 1) for place in reversed(range(count - 1))]
    return np.ascontiguousarray(np.stack(limbs, axis=1), dtype=np.float32), bits.astype(np.int64)


def make_table(conditioned: Conditioned, weights: Ints, limits: Limits) -> Table:
    """Row i stands for a positive multiple of the exact a_i times the whitener, taken as exact."""
    floats, whitener = conditioned.rows.floats, conditioned.whitener
    product = floats @ whitener
    lengths = np.hypot.reduce(product, axis=1)
    # One rounding made each float and at most m more each sum; the constants stand for underflow.
    spread = ((np.abs(floats) + 1e-290) @ np.abs(whitener)).max(axis=1) + 1e-290
    errors = (len(whitener) + 2) * 2.0**-52 * spread / lengths + 2.0**-52
    white = product / lengths[:, None]
    return Table(
        np.ascontiguousarray(np.column_stack([white, np.ones(len(white))])),
        np.ascontiguousarray(white.T),
        errors,
        np.ascontiguousarray(weights),
        *_limbs(conditioned.rows, limits),
        _primes(),
    )
