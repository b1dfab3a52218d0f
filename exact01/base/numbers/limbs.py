"""Long integers in parts of 64 bits, which NumPy adds far faster than it adds Python integers."""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Array

SUM_BITS = 62
MAX_MODULUS = 2**31  # so that a product of two remainders fits
FIRST_FEW = 100
MAX_LIMBS = 6  # more would take far more memory than the integers themselves


class Limbs(NamedTuple):
    """Each number is the sum over k of `parts[k] << shifts[k]`. The most significant part comes first.

    Any of the numbers can be added part by part, without overflow.

    >>> limbs = Limbs.of(np.array([2**70 + 1, 2**69 + 2], object))
    >>> limbs.parts.dtype.name, limbs.joined(limbs.parts.sum(axis=1, keepdims=True)) - 3 * 2**69
    ('int64', array([3], dtype=object))
    """

    parts: Array
    shifts: tuple[int, ...]

    @staticmethod
    def of(numbers: Array) -> Limbs:
        """None may be negative. Those that are too long to split stay whole, as one part."""
        excess = max(0, int(numbers.sum()).bit_length() - SUM_BITS)
        shifts = (*range(excess, 0, numbers.size.bit_length() - SUM_BITS), 0)
        if not excess or len(shifts) > MAX_LIMBS:
            return Limbs(numbers.astype(object if excess else np.int64, copy=False)[None], (0,))
        parts = np.empty((len(shifts), *numbers.shape), np.int64)
        for part, shift in zip(parts, shifts[:-1], strict=False):
            part[:], numbers = numbers >> shift, numbers & ((1 << shift) - 1)
        parts[-1] = numbers
        return Limbs(parts, shifts)

    def joined(self, parts: Array) -> Array:
        """The numbers that some sums of the parts stand for."""
        if len(self.shifts) == 1:
            return parts[0]
        shifted = [part.astype(object) << shift for part, shift in zip(parts, self.shifts, strict=True)]
        return sum(shifted[1:], shifted[0])

    def rough(self, parts: Array) -> Array:
        """The same, but in floats where joining would be slow."""
        return parts[0] if len(self.shifts) == 1 else np.tensordot(np.ldexp(1.0, self.shifts), parts, 1)

    def gcd(self, parts: Array) -> int:
        """Of the numbers that these parts stand for. Once a few have a small one, remainders will do."""
        parts = parts.reshape(len(parts), -1)
        divisor = gcd(*self.joined(parts[:, :FIRST_FEW]).tolist())
        if divisor == 1:
            return 1
        if 0 < divisor < MAX_MODULUS:
            places = np.array([pow(2, shift, divisor) for shift in self.shifts])[:, None]
            return gcd(divisor, np.gcd.reduce((parts % divisor * places % divisor).sum(axis=0)))
        return int(np.gcd.reduce(self.joined(parts)))
