"""From any direction to the classifier a person would want with the same signs: wide margin, few digits."""

from collections.abc import Iterator, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context
from fractions import Fraction
from itertools import islice

import numpy as np

from exact01.base.arrays import Array, Bools, Floats
from exact01.base.numbers.signs import scaled_floats
from exact01.base.numbers.thresholds import shortest_between
from exact01.base.run import OVERTIME_SECONDS, OutOfTime, Run
from exact01.exact.bases import condition
from exact01.exact.margin import widest_margin
from exact01.exact.rows import Direction, Rows, bit_size, direction_of

Terms = tuple[Fraction, ...]

# The sizes tried for the largest weight, in units of its column's leading digit.
SIZES = np.unique(np.rint(np.concatenate([np.arange(1, 41), 40 * 1.1 ** np.arange(330)])))
KEPT_MARGIN = 0.5  # the share of the widest margin that fewer digits must keep
NEAR_ROWS = 256  # on a long table, roundings are first tried on this many
SIZES_AT_ONCE, TRIES_AT_ONCE = 48, 3
MAX_TRIES = 13
CELLS_PER_SECOND = 10_000_000
DOUBLE_DIGITS = 17


def off_every_point(points: Rows, direction: Direction, sides: Sequence[int] = ()) -> tuple[Direction, Array]:
    """A direction with the same nonzero signs and no zero one, and its signs.

    A weight of zero moves down where `sides` has -1, and up otherwise.
    """
    sides = [side or 1 for side in sides] + [1] * (points.width - len(sides))
    signs, attempt = points.signs(direction), 0
    while not signs.all():
        # A nonzero row vanishes at fewer than m points of this curve.
        attempt += 1
        direction = points.nudge(direction, [side * attempt**power for power, side in enumerate(sides)])
        signs = points.signs(direction)
    return direction, signs


def _standardised(features: Floats, intercept: bool) -> tuple[Floats, Floats, Floats]:
    """The columns at a root mean square of 1, or else zero, and the centre and spread that each had."""
    features = np.asfortranarray(features)
    centre = features.sum(axis=0) / len(features) if intercept else np.zeros(features.shape[1])
    centred = features - centre
    extent = np.abs(centred).max(axis=0)
    varies = (features != features[0]).any(axis=0) if intercept else extent > 0
    within_one = centred / np.where(varies, extent, np.inf)  # so that no square overflows
    size = np.where(varies, np.sqrt((within_one**2).sum(axis=0) / len(features)), 1.0)
    return within_one / size, centre, size * np.where(varies, extent, 1.0)


class _Sides:
    """Rows parted by their signs."""

    def __init__(self, rows: Floats, signs: Array) -> None:
        self._negative, self._positive = (rows.T.compress(side, axis=1) for side in (signs < 0, signs > 0))

    def gaps(self, slopes: Floats) -> tuple[Floats, Floats]:
        """For each line of `slopes`, the scores of the last negative and the first positive row."""
        low = (slopes @ self._negative).max(axis=1, initial=-np.inf)
        return low, (slopes @ self._positive).min(axis=1, initial=np.inf)


def _wide_roundings(
    rows: Floats, signs: Array, widest: Floats, margins: Floats, mantissas: Floats, intercept: bool
) -> Iterator[tuple[Floats, float, float]]:
    """Whole multiples of `mantissas` with enough of the margin of the slopes `widest`, and their gaps."""
    all_rows, near_rows = _Sides(rows, signs), None
    if len(signs) > 2 * NEAR_ROWS:
        near = np.argpartition(margins, NEAR_ROWS)[:NEAR_ROWS]
        near_rows = _Sides(rows[near], signs[near])
    proportions = widest / mantissas
    proportions /= np.abs(proportions).max()
    kept_margin = KEPT_MARGIN * margins.min() / np.sqrt(widest @ widest)

    def are_wide(slopes: Floats, low: Floats, high: Floats) -> Bools:
        margin = (high - low) / 2 if intercept else np.minimum(high, -low)
        return margin >= np.maximum(kept_margin * np.sqrt((slopes**2).sum(axis=1)), 1e-300)

    for first in range(0, len(SIZES), SIZES_AT_ONCE):
        digits = np.rint(SIZES[first : first + SIZES_AT_ONCE, None] * proportions)
        if near_rows:
            slopes = digits * mantissas
            digits = digits[are_wide(slopes, *near_rows.gaps(slopes))][:TRIES_AT_ONCE]
        low, high = all_rows.gaps(slopes := digits * mantissas)
        for place in are_wide(slopes, low, high).nonzero()[0][:TRIES_AT_ONCE]:
            yield digits[place], float(low[place]), float(high[place])


def _small_multiples(
    points: Rows, signs: Array, closeness: Floats, intercept: bool, run: Run
) -> Iterator[Terms]:
    """Roundings of the widest-margin classifier on standardised features, the coarsest first."""
    standard, centre, spread = _standardised(points.floats[:, : points.width - intercept], intercept)
    cell = np.ones(points.floats.shape, order="F")
    cell[:, : len(centre)] = standard
    cell *= signs[:, None]
    widest = widest_margin(cell, closeness, run) if np.isfinite(cell).all() else None
    if widest is None:
        return
    exponents = np.floor(np.log10(spread))
    mantissas, slopes = spread / 10.0**exponents, widest[: len(centre)]
    for digits, low, high in _wide_roundings(standard, signs, slopes, cell @ widest, mantissas, intercept):
        places = [(int(digit), int(exponent)) for digit, exponent in zip(digits, exponents, strict=True)]
        used = [exponent for digit, exponent in places if digit]
        shift = max(used) if max(used) - min(used) <= 6 else 0  # whole numbers, unless they would be long
        weights = [digit * Fraction(10) ** (shift - exponent) for digit, exponent in places]
        if not intercept:
            yield tuple(weights)
            continue
        scale = Fraction(10) ** shift
        offset = sum(weight * Fraction(mean) for weight, mean in zip(weights, centre.tolist(), strict=True))
        yield (*weights, shortest_between(*(-Fraction(end) * scale - offset for end in (high, low))))


def _rounded(direction: Sequence[int], intercept: bool, run: Run) -> Iterator[Terms]:
    """`direction` to more and more significant digits, with one weight equal to ±1.

    Once the run is over, all that is left to try is the precision of a double.
    """
    pivot = max(abs(value) for value in direction[: len(direction) - intercept]) or 1
    digits, most = 1, bit_size(direction)
    while digits < most:
        if run.reached:
            if digits > DOUBLE_DIGITS:
                return
            digits = DOUBLE_DIGITS
        context = Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX)
        yield tuple(Fraction(context.divide(value, pivot)) for value in direction)
        digits += 1 + digits // 8


def _centred(points: Rows, signs: Array, direction: Direction, closeness: Floats, run: Run) -> Direction:
    """The widest margin in an exactly conditioned basis, for data that floats cannot resolve as it is."""
    try:
        cell = condition(points.take(np.arange(len(points)), signs), run)
    except OutOfTime:
        return direction
    widest = widest_margin(cell.whitened, closeness, run)
    if widest is None or not np.isfinite(cell.whitener @ widest).all():
        return direction
    centred = cell.from_whitened(widest)
    return centred if np.array_equal(points.signs(centred), signs) else direction


def polish(points: Rows, direction: Direction, intercept: bool, run: Run) -> Terms:
    """Terms that keep every nonzero sign of `direction` on `points`, and score none of them zero."""
    if not len(points):
        return (Fraction(0),) * points.width
    direction, signs = off_every_point(points, direction)
    if intercept and (signs == signs[0]).all():
        return (*[Fraction(0)] * (points.width - 1), Fraction(int(signs[0])))

    def keeps_signs(terms: Terms) -> bool:
        return bool(np.array_equal(points.signs(direction_of(terms)), signs))

    # Widening the margin of a large table cannot pause, so it is not begun too near the end.
    if points.floats.size / CELLS_PER_SECOND < max(run.remaining, OVERTIME_SECONDS):
        with np.errstate(all="ignore"), run.stoppable():
            closeness = np.abs(points.floats @ scaled_floats(direction))
            candidates = _small_multiples(points, signs, closeness, intercept, run)
            if (terms := next(filter(keeps_signs, islice(candidates, MAX_TRIES)), None)) is not None:
                return terms
            direction = _centred(points, signs, direction, closeness, run)
    return next(filter(keeps_signs, _rounded(direction, intercept, run)), tuple(map(Fraction, direction)))
