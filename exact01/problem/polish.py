"""From any direction to the classifier a person would want with the same signs: wide margin, few digits."""

from collections.abc import Iterator, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context
from fractions import Fraction
from itertools import islice

import numpy as np

from exact01.base.arrays import Array, Floats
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
NEAR_ROWS = 256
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


def _small_multiples(
    points: Rows, signs: Array, closeness: Floats, intercept: bool, run: Run
) -> Iterator[Terms]:
    """Roundings of the widest-margin classifier on standardised features, the coarsest first."""
    features = np.asfortranarray(points.floats[:, : points.width - intercept])
    centre = features.mean(axis=0) if intercept else np.zeros(features.shape[1])
    centred = features - centre
    extent = np.abs(centred).max(axis=0)
    varies = features.max(axis=0) > features.min(axis=0) if intercept else extent > 0
    extent[~varies] = np.inf
    spread = np.where(varies, extent * np.sqrt(((centred / extent) ** 2).mean(axis=0)), 1.0)
    standard = centred / np.where(varies, spread, np.inf)
    cell = (np.column_stack([standard, np.ones(len(signs))]) if intercept else standard) * signs[:, None]
    widest = widest_margin(cell, closeness, run) if np.isfinite(cell).all() else None
    if widest is None:
        return
    margins, slopes = cell @ widest, widest[: features.shape[1]]
    near = np.argpartition(margins, NEAR_ROWS)[:NEAR_ROWS] if len(signs) > NEAR_ROWS else slice(None)

    exponents = np.floor(np.log10(spread))
    mantissas = spread / 10.0**exponents
    digits = np.rint(np.outer(SIZES, slopes / mantissas / np.abs(slopes / mantissas).max()))
    effects = digits * mantissas
    needed = KEPT_MARGIN * margins.min() / np.linalg.norm(slopes) * np.linalg.norm(effects, axis=1)

    def gap(rows: Array | slice, tries: Array | slice) -> tuple[Floats, Floats]:
        """The scores of the last negative and the first positive row."""
        scores, above = effects[tries] @ standard[rows].T, signs[rows] > 0
        return np.where(above, -np.inf, scores).max(axis=1), np.where(above, scores, np.inf).min(axis=1)

    def is_wide(low: Floats, high: Floats, tries: Array | slice) -> Array:
        return ((high - low) / 2 if intercept else np.minimum(high, -low)) >= np.maximum(
            needed[tries], 1e-300
        )

    for first in range(0, len(SIZES), 48):
        batch = slice(first, first + 48)
        for size in first + np.flatnonzero(is_wide(*gap(near, batch), batch))[:3]:
            low, high = gap(slice(None), np.array([size]))
            if not is_wide(low, high, np.array([size]))[0]:
                continue
            used = exponents[digits[size] != 0]
            shift = int(used.max()) if np.ptp(used) <= 6 else 0  # whole numbers, unless they would be long
            scale = Fraction(10) ** shift
            weights = [
                int(k) * Fraction(10) ** (shift - int(e))
                for k, e in zip(digits[size], exponents, strict=True)
            ]
            if not intercept:
                yield tuple(weights)
                continue
            offset = sum(
                weight * Fraction(mean) for weight, mean in zip(weights, centre.tolist(), strict=True)
            )
            yield (*weights, shortest_between(*(-Fraction(end[0]) * scale - offset for end in (high, low))))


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
