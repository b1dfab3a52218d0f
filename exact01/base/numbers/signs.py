"""Exact signs of dot products: floats settle the clear cases under a proved bound, integers the rest."""

from collections.abc import Callable, Sequence
from math import lcm

import numpy as np

from exact01.base.arrays import Array, BigInts, Floats, Ints

UNIT_ROUNDOFF = 2.0**-53
# Far above the absolute error of any rounding or flush to zero among the subnormals.
TINY = 2.0**-1000


def clear_denominators(ratios: Sequence[tuple[int, int]]) -> list[int]:
    """Integers that are a positive multiple of the given (numerator, denominator) pairs."""
    scale = lcm(*[denominator for _, denominator in ratios])
    return [numerator * (scale // denominator) for numerator, denominator in ratios]


def scaled_floats(integers: Sequence[int]) -> Floats:
    """The doubles nearest to `integers` divided by one power of two, all below 1 in size."""
    scale = 1 << max((abs(value) for value in integers), default=0).bit_length()
    return np.array([value / scale for value in integers], dtype=np.float64)


def _product_error(sizes: Floats, right: Floats) -> Floats:
    terms = sizes.shape[-1]
    return sizes @ (np.abs(right) * (2 * (terms + 2) * UNIT_ROUNDOFF) + 2 * TINY) + 4 * terms * TINY


def product_with_error(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """`left @ right` and a bound on its distance from the exact product of the numbers they round.

    Each input is within a relative 2^-53 or an absolute TINY of its true value, and |right| <= 1. A sum of
    m products in any order adds a relative m·2^-53 (Higham, Accuracy and Stability, §3.1). The factor 2
    covers higher-order terms and the rounding of the bound. Overflow gives inf or NaN, which prove nothing.
    """
    with np.errstate(all="ignore"):
        product, error = left @ right, _product_error(np.abs(left), right)
        return product, np.where(np.isfinite(product), error, np.inf)


def exact_signs(
    floats: Floats,
    integers: Callable[[Ints], BigInts],
    direction: Sequence[int],
    largest: Floats | None = None,
) -> Array:
    """The sign (int8) of each row times `direction`; `integers` gives positive multiples of chosen rows.

    `largest`, if known, is at least the size of every entry in each column, and saves a pass.
    """
    point = scaled_floats(direction)
    if largest is None:
        scores, error = product_with_error(floats, point)
    else:
        with np.errstate(all="ignore"):
            scores, error = floats @ point, _product_error(largest, point)
        # One bound serves all rows, unless it is so large that some row's sum may have overflowed.
        error = error if error < 1e280 else np.array(np.inf)
    signs = (scores > error).view(np.int8) - (scores < -error).view(np.int8)
    unsure = (signs == 0).nonzero()[0]
    if len(unsure) > 16 and largest is not None:
        signs[unsure] = exact_signs(floats[unsure], lambda chosen: integers(unsure[chosen]), direction)
    elif len(unsure):
        exact = integers(unsure) @ np.array(direction, dtype=object)
        signs[unsure] = (exact > 0).astype(np.int8) - (exact < 0).astype(np.int8)
    return signs
