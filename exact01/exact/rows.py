"""Rows that matter only up to a positive factor, held as floats and made exact on demand."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from math import gcd

import numpy as np

from exact01.base.arrays import Array, BigInts, Bools, Floats, Ints
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.numbers.signs import clear_denominators, exact_signs, scaled_floats
from exact01.base.run import Run

Direction = tuple[int, ...]

# Ties ask for the same long decimals again and again, so this many rows are kept as integers.
MAX_KNOWN_ROWS = 100_000
CHUNK_CELLS = 50_000


class Rows:
    """Vectors a_i, shape (n, m). `floats[i]` is the nearest double to a positive multiple of a_i."""

    def __init__(self, floats: Floats, make_integers: Callable[[Ints], BigInts]) -> None:
        self.floats = floats
        self._make_integers = make_integers

    @staticmethod
    def from_integers(integers: BigInts) -> Rows:
        floats = np.array([scaled_floats(row) for row in integers.tolist()]).reshape(integers.shape)
        return Rows(floats, integers.__getitem__)

    @staticmethod
    def from_points(points: ExactMatrix, with_one: bool) -> Rows:
        """The rows (x, 1), or just x."""
        floats = np.column_stack([points.floats, np.ones(points.shape[0])]) if with_one else points.floats
        known: dict[int, list[int]] = {}
        return Rows(floats, lambda chosen: _point_integers(points, floats, chosen, known))

    def __len__(self) -> int:
        return len(self.floats)

    @property
    def width(self) -> int:
        return self.floats.shape[1]

    @cached_property
    def largest(self) -> Floats:
        """The greatest size in each column."""
        return np.abs(self.floats, order="F").max(axis=0, initial=0)

    def integers(self, chosen: Ints | None = None) -> BigInts:
        """Exact positive multiples of the chosen rows, or of all. Another call may give other multiples."""
        return self._make_integers(np.arange(len(self)) if chosen is None else chosen)

    def all_integers(self, run: Run) -> BigInts:
        """`integers` for a table that may be large. May raise OutOfTime."""
        numbers, parts = np.arange(len(self)), chunks(len(self), self.width, run)
        return np.concatenate([self.integers(numbers[part]) for part in parts])

    def pinned(self, run: Run) -> Rows:
        """The same rows, whose `integers` gives each the same multiple every time. May raise OutOfTime."""
        known: dict[int, BigInts] = {}

        def integers(chosen: Ints) -> BigInts:
            if new := [row for row in chosen.tolist() if row not in known]:
                known.update(zip(new, self.take(np.array(new)).all_integers(run), strict=True))
            return np.array([known[row] for row in chosen.tolist()], object).reshape(-1, self.width)

        return Rows(self.floats, integers)

    def take(self, chosen: Ints, signs: Array | None = None) -> Rows:
        """The chosen rows, each times its entry of `signs` (±1)."""
        floats = self.floats.take(chosen, axis=0)  # several times faster than indexing
        if signs is None:
            return Rows(floats, lambda picked: self.integers(chosen[picked]))
        floats *= signs[:, None]
        return Rows(floats, lambda picked: self.integers(chosen[picked]) * signs[picked, None].astype(object))

    def stacked(self, more: BigInts) -> Rows:
        """These rows, and then some given as integers."""

        def integers(chosen: Ints) -> BigInts:
            exact, is_old = np.empty((len(chosen), self.width), object), chosen < len(self)
            exact[is_old] = self.integers(chosen[is_old])
            exact[~is_old] = more[chosen[~is_old] - len(self)]
            return exact

        return Rows(np.vstack([self.floats, Rows.from_integers(more).floats]), integers)

    def stacked_signs(self, signs: Sequence[int]) -> Rows:
        """These rows, and then a unit row for each nonzero sign, which is positive where a weight has it."""
        held = np.flatnonzero(signs)
        if not len(held):
            return self
        rows = self.stacked(
            (np.identity(self.width, np.int64)[held] * np.array(signs)[held, None]).astype(object)
        )
        # As large as its column, so that the new row does not spoil the conditioning.
        exponents = np.clip(np.frexp(self.largest[held])[1], -1000, 1000)
        rows.floats[len(self) :] = np.ldexp(np.sign(rows.floats[len(self) :]), exponents[:, None])
        return rows

    def are_zero(self) -> Bools:
        is_zero = np.asarray(~self.floats.any(axis=1))
        # A product of features may be too small for a float.
        if len(suspects := np.flatnonzero(is_zero)):
            is_zero[suspects] = (self.integers(suspects) == 0).all(axis=1)
        return is_zero

    def take_columns(self, columns: Sequence[int]) -> Rows:
        return Rows(self.floats[:, columns], lambda picked: self.integers(picked)[:, columns])

    def signs(self, direction: Sequence[int]) -> Array:
        """The exact sign of each a_i · direction."""
        return exact_signs(self.floats, self.integers, direction, self.largest)

    def nudge(self, base: Sequence[int], step: Sequence[int]) -> Direction:
        """A direction with the signs of `base`, except that where those are zero it has those of `step`."""
        base_signs = self.signs(base)
        wanted = np.where(base_signs == 0, self.signs(step), base_signs)
        level = max(0, bit_size(step) - bit_size(base))
        extra = 4
        while True:
            moved = primitive([(far << (level + extra)) + near for far, near in zip(base, step, strict=True)])
            if np.array_equal(self.signs(moved), wanted):
                return moved
            extra *= 2


def chunks(count: int, width: int, run: Run) -> Iterator[slice]:
    """Slices of rows small enough that exact work on them keeps to a time limit."""
    step = max(1, CHUNK_CELLS // width)
    for start in range(0, count, step):
        run.step()
        yield slice(start, start + step)


def primitive(direction: Sequence[int]) -> Direction:
    """The same direction in the smallest integers."""
    divisor = gcd(*direction) or 1
    return tuple(int(value) // divisor for value in direction)


def direction_of(terms: Sequence[Fraction | float]) -> Direction:
    """Integers in exactly the proportions of the terms."""
    return tuple(clear_denominators([term.as_integer_ratio() for term in terms]))


def dyadic_integers(floats: Floats) -> BigInts:
    """Integers in exactly the proportions of the given doubles."""
    ratios = [value.as_integer_ratio() for value in floats.ravel().tolist()]
    return np.array(clear_denominators(ratios), dtype=object).reshape(floats.shape)


def bit_size(direction: Sequence[int]) -> int:
    return max(abs(value) for value in direction).bit_length()


def _fifteen_digits(floats: Floats) -> BigInts | None:
    """Each row times a power of ten, if every cell is a decimal of at most 15 digits and 22 places."""
    sizes = np.log10(np.abs(floats), where=floats != 0, out=np.zeros_like(floats))
    places = np.clip(14 - np.floor(sizes), 0, 22).astype(np.int64)
    powers = np.array([10**place for place in range(23)], dtype=object)
    scales = powers.astype(float)[places]  # all exact, so the division below is correctly rounded
    digits = np.rint(floats * scales)
    if np.abs(digits).max() >= 1e15 or not np.array_equal(digits / scales, floats):
        return None
    return digits.astype(np.int64).astype(object) * powers[places.max(axis=1, keepdims=True) - places]


def _point_integers(
    points: ExactMatrix, floats: Floats, chosen: Ints, known: dict[int, list[int]]
) -> BigInts:
    part = floats[chosen]
    if not points.spelled:
        # A decimal of at most 15 digits that rounds to a double is that double's shortest decimal.
        largest = float(np.abs(part).max(initial=0))
        for scale in (1.0, 1e3, 1e6, 1e9):
            if largest * scale < 1e15 and np.array_equal(np.rint(part * scale) / scale, part):
                return np.rint(part * scale).astype(np.int64).astype(object)
        if len(part) > 32 and (scaled := _fifteen_digits(part)) is not None:
            return scaled
    one = [(1, 1)] * (floats.shape[1] - points.shape[1])
    exact = [known.get(row) or clear_denominators(points.ratios(row) + one) for row in chosen.tolist()]
    if len(known) < MAX_KNOWN_ROWS:
        known.update(zip(chosen.tolist(), exact, strict=True))
    return np.array(exact, dtype=object).reshape(part.shape)
