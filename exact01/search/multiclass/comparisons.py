"""The arg-max model as linear inequalities: a row is right when its class outscores each other class."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from exact01.base.arrays import Array, Bools, Floats, Ints
from exact01.base.numbers.signs import scaled_floats
from exact01.base.run import Run
from exact01.exact.rows import Direction, Rows, direction_of
from exact01.problem.polish import polish


def _difference_rows(points: Rows, codes: Ints, rivals: Ints) -> Rows:
    others = rivals.shape[1]

    def differences(chosen: Ints, cells_of: Callable[[Ints], Array]) -> Array:
        owners, places = chosen // others, np.arange(len(chosen))
        cells = cells_of(owners)
        blocks = np.zeros((len(chosen), others + 1, points.width), cells.dtype)
        blocks[places, codes[owners]] = cells
        blocks[places, rivals.ravel()[chosen]] = -cells
        return blocks[:, 1:].reshape(len(chosen), others * points.width)

    floats = differences(np.arange(rivals.size), points.floats.__getitem__)
    return Rows(floats, lambda chosen: differences(chosen, points.integers))


class Comparisons:
    """A direction holds the weights of every class but the first, whose score is zero. No point is zero.

    Comparison `i * (count - 1) + t` sets point i's own class against `rivals[i, t]`.
    """

    def __init__(self, points: Rows, codes: Ints, count: int) -> None:
        self.points = points
        self.codes = codes
        self.count = count
        others = np.array([[other for other in range(count) if other != own] for own in range(count)])
        self.rivals = others[codes]
        self.rows = _difference_rows(points, codes, self.rivals)

    def owners(self, comparisons: Ints) -> Ints:
        return comparisons // (self.count - 1)

    def of_points(self, chosen: Bools) -> Ints:
        """The comparisons of the chosen points."""
        return np.flatnonzero(np.repeat(chosen, self.count - 1))

    def wrong(self, direction: Sequence[int]) -> Bools:
        return self.rows.signs(direction).reshape(self.rivals.shape).min(axis=1) <= 0

    def margins(self, direction: Sequence[int]) -> Floats:
        """About how far each point's own class is ahead of each rival. It only guides."""
        with np.errstate(all="ignore"):
            return np.nan_to_num(self.rows.floats @ scaled_floats(direction)).reshape(self.rivals.shape)

    def polished(self, direction: Direction, run: Run) -> list[tuple[Fraction, ...]]:
        """Each class's terms in few digits, with no tie, and no point wrong that `direction` gets right."""
        right = self.of_points(~self.wrong(direction))
        terms = polish(self.rows.take(right), direction, False, run)
        short = direction_of(terms)
        if self._has_tie(short):
            terms = polish(self._all_pairs(), short, False, run)
        width = self.points.width
        return [(Fraction(0),) * width, *(terms[at : at + width] for at in range(0, len(terms), width))]

    def _all_pairs(self) -> Rows:
        """Every difference of two classes' scores, at every point."""
        n = len(self.points)
        repeated = self.points.take(np.tile(np.arange(n), self.count))
        every = Comparisons(repeated, np.repeat(np.arange(self.count), n), self.count)
        return every.rows.take(np.flatnonzero(every.rivals > every.codes[:, None]))

    def _has_tie(self, direction: Direction) -> bool:
        blocks = np.array([*[0] * self.points.width, *direction], object).reshape(self.count, -1)
        return any(
            not self.points.signs((blocks[first] - blocks[second]).tolist()).all()
            for first in range(self.count)
            for second in range(first)
        )
