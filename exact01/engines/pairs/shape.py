"""Choosing the frames in which to search. Floats decide, as any basis of full rank is sound."""

from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

import numpy as np

from exact01.base.arrays import BigInts, Bools, Floats
from exact01.base.numbers.ordering import tie_measures
from exact01.base.numbers.signs import clear_denominators
from exact01.engines.job import Job
from exact01.engines.pairs.frame import SlopeFrame
from exact01.engines.pairs.layout import ONE, SPREAD, max_coordinate
from exact01.engines.pairs.mixing import tying_mix
from exact01.exact.algebra import independent_columns, is_invertible

# A column gets about this spread, and a mix of columns whole factors of about the other size. So a column of
# small whole numbers stays whole in every frame, and its ties stay exact.
COLUMN_SPREAD = 1 << 16
MIX_SIZE = SPREAD // COLUMN_SPREAD
MAX_MIXED_COLUMNS = 64
MAX_MIXED_STEPS = 1 << 20
MAX_FITTED_ROWS = 4096
NEWTON_STEPS = 8
NEAR_SHARE = 0.4  # of the rows that count as near the boundary
# Columns of few steps are stretched by a number with many divisors, so that oblique splits keep them whole.
STRETCH = Fraction(3 * 3 * 5 * 7, 256)
STRETCHED_BITS = 8
# A cell is outlying beyond this many times the size that this share of a column's cells keep to.
OUTLYING, USUAL_SHARE = 4, 0.9
# To make room for an outlier, all axes shrink alike by up to this factor. Whole numbers then stay whole.
MAX_COMMON_SHRINKING = 1 << 10
HEADROOM = 8  # above the largest coordinate, which oblique splits need
# A column is open if two rows agree on it with the first chance, or the second share of them has one value.
OPEN_RULES = (1 / 6, 0.45), (1 / 15, 0.3), (1 / 2, 0.6)
WEAK_CUBE = 3  # a column that is no indicator joins the cube if its effect is this many times the cube's
LEAST_TIE_CHANCE = 1 / 100  # of a column that may be open


class Shape(NamedTuple):
    is_open: tuple[bool, ...]  # for each column
    is_whitened: bool = False  # whether the other columns are mixed, or keep their own axes too
    unit_effect: float = 0.3  # of one unit of an open axis, in spreads of the cube's scores


def _intercept_column(floats: Floats) -> int:
    """The last of the columns whose entries are most nearly equal in size. Any can play that part."""
    sizes = np.abs(floats)
    evenness = (sizes / np.maximum(sizes.max(axis=0), 5e-324)).mean(axis=0)
    return len(evenness) - 1 - int(evenness[::-1].argmax())


def _common_multiple(divisors: list[int]) -> int:
    """Their least common multiple or, if that is huge, a number by which all quotients stay distinct."""
    multiple, enough = 1, 2 * max(divisors).bit_length() + 64
    for divisor in sorted(set(divisors)):
        if (multiple := lcm(multiple, divisor)).bit_length() > enough:
            return 1 << enough
    return multiple


def _whitener(columns: Floats, weights: Floats) -> Floats:
    values, vectors = np.linalg.eigh((columns.T * weights) @ columns)
    return vectors / np.sqrt(np.maximum(values, 1e-6 * values[-1] + 1e-12))


def _logistic_fit(columns: Floats, is_source: Bools, weights: Floats) -> Floats:
    """Slopes and an intercept. Unlike the best direction so far, they change smoothly with the data."""
    step = -(-len(columns) // MAX_FITTED_ROWS)
    rows = np.column_stack([columns[::step], np.ones(len(columns[::step]))])
    weights, terms = weights[::step] / weights[::step].mean(), np.zeros(rows.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-np.clip(rows @ terms, -30, 30)))
        curvature = (rows.T * (weights * chances * (1 - chances))) @ rows + 0.01 * np.identity(len(terms))
        terms += np.linalg.solve(curvature, rows.T @ (weights * (is_source[::step] - chances)) - 0.01 * terms)
    return terms


def without_outliers(steps: Floats, most_ratio: float) -> Floats:
    """A column that is centred on its median, with codes such as 99999 drawn in by at most that ratio."""
    sizes = np.sort(np.abs(steps[steps != 0]))
    if not len(sizes):
        return steps
    limit = max(OUTLYING * sizes[int(USUAL_SHARE * (len(sizes) - 1))], sizes[-1] / most_ratio)
    return np.clip(steps, -limit, limit)


def stretch_for(bits: int) -> Fraction:
    """For a column whose spread is about 2^bits steps."""
    return STRETCH if bits <= STRETCHED_BITS else Fraction(1)


def _open_by_rules(ties: Floats) -> list[Bools]:
    return [(ties[0] >= chance - 1e-3) | (ties[1] >= share) for chance, share in OPEN_RULES]


def _with_cube(is_open: Bools, ties: Floats, effects: Floats) -> Bools:
    """At least one column must be on the cube."""
    if not is_open.all():
        return is_open
    has_few_ties = 0.3 * ties[0] <= ties[0].min()
    return np.arange(len(is_open)) != ((effects + 1e-9) * has_few_ties).argmax()


def likeliest_open(ties: Floats, effects: Floats) -> Bools:
    """Which columns to leave open, given the `tie_measures` of each and the size of its effect on a score."""
    first, _, narrow = _open_by_rules(ties)
    # Beside a weak cube, the best weights of the open columns lie far out, where cuts are poor.
    is_weak = effects[first & ~narrow].max(initial=0) > WEAK_CUBE * np.linalg.norm(effects[~first]) > 0
    return _with_cube(narrow if is_weak else first, ties, effects)


class ColumnProfile:
    """A problem's independent columns, each divided by the intercept's and brought to a spread near 1."""

    def __init__(self, job: Job) -> None:
        problem, self._run = job.bounds.problem, job.run
        self.rows = problem.rows.all_integers(job.run)
        self._intercept = intercept = _intercept_column(problem.rows.floats)
        order = [intercept, *(column for column in range(problem.rows.width) if column != intercept)]
        if job.conditioned.rows.width < problem.rows.width:
            order = [order[place] for place in independent_columns(self.rows[:, order])]
        self._kept, has_intercept = order[1:], self.rows[:, intercept] != 0
        self._has_neutral, rows = not has_intercept.all(), self.rows[has_intercept]
        multiple = _common_multiple(abs(rows[:, intercept]).tolist())
        steps, maps = self._steps(rows, multiple)
        # A sign constraint is a side of a box only on its own axis.
        small = np.flatnonzero((abs(steps).max(axis=0) < MAX_MIXED_STEPS) & (not self._has_neutral))
        if 1 < len(small) <= MAX_MIXED_COLUMNS:
            mix = tying_mix(steps[:, small].astype(float), job.run)
            if (mix != np.identity(len(mix))).any():
                steps[:, small] = steps[:, small].astype(np.int64) @ mix
                maps[:, small] = maps[:, small] @ mix.astype(object)
        self._maps = maps
        self.columns, self._with_outliers = np.zeros((2, *steps.shape))
        self._ties = np.zeros((2, steps.shape[1]))
        for place in range(steps.shape[1]):
            job.run.step()
            self._standardise(place, steps[:, place])
        # The smaller class are the sources, from which the searches start.
        is_positive = rows[:, intercept] > 0
        self._sign = 1 if is_positive.mean() <= 0.5 else -1
        self._weights = np.minimum(problem.weights[has_intercept], max(1, job.bounds.upper)).astype(float)
        terms = _logistic_fit(self.columns, is_positive, self._weights)
        self._slopes, scores = self._sign * terms[:-1], self.columns @ terms[:-1] + terms[-1]
        self._nearness = self._weights / (1 + (scores / (np.quantile(abs(scores), NEAR_SHARE) + 1e-9)) ** 2)
        self._nearness /= self._nearness.sum()

    def _steps(self, rows: BigInts, multiple: int) -> tuple[BigInts, BigInts]:
        """Each column in whole steps from its median, and the matrix of fractions that takes rows there."""
        steps = rows[:, self._kept] * multiple // rows[:, [self._intercept]]
        maps = np.full((rows.shape[1], len(self._kept)), Fraction(0), object)
        for place, column in enumerate(self._kept):
            self._run.step()
            median = sorted(steps[:, place].tolist())[len(steps) // 2]
            step = gcd(*(steps[:, place] - median).tolist()) or 1
            steps[:, place] = (steps[:, place] - median) // step
            maps[column, place] = Fraction(multiple, step)
            maps[self._intercept, place] = Fraction(-median, step)
        return steps, maps

    def _standardise(self, place: int, steps: BigInts) -> None:
        step = gcd(*steps.tolist()) or 1  # a mix may have a longer one
        steps = steps // step if step > 1 else steps
        bits = int(abs(steps).max()).bit_length()
        floats = (steps / (1 << bits)).astype(float)
        room = MAX_COMMON_SHRINKING * max_coordinate(len(self._kept)) / SPREAD
        usual = without_outliers(floats, room / HEADROOM / OUTLYING)
        exponent = round(np.log2(usual.std() or 1.0))
        stretch = stretch_for(bits + exponent)
        factor = float(stretch) / 2.0**exponent
        self.columns[:, place], self._with_outliers[:, place] = factor * usual, factor * floats
        self._maps[:, place] *= stretch * COLUMN_SPREAD / Fraction(2) ** (bits + exponent) / step
        self._ties[:, place] = tie_measures(floats)

    def _shape(self, is_open: Bools, is_whitened: bool) -> Shape:
        is_open = _with_cube(is_open, self._ties, abs(self._slopes))
        # A sign constraint is a side of a box only on its own axis.
        can_mix = not self._has_neutral and int((~is_open).sum()) > 1
        return Shape(tuple(is_open.tolist()), is_whitened and can_mix)

    def usual_shapes(self) -> list[Shape]:
        """The likeliest first. Whitening hides a column's ties, so it comes first only if there are few."""
        first, wide, narrow = _open_by_rules(self._ties)
        has_ties = self._ties[0, ~first].max(initial=0) > 3 * LEAST_TIE_CHANCE or first.all()
        choices = [(first, not has_ties), (narrow, False), (wide, False), (wide, True), (first, False)]
        likeliest = likeliest_open(self._ties, abs(self._slopes) * self.columns.std(axis=0))
        if not first.all() and (likeliest != first).any():
            choices.insert(0, (likeliest, False))
        return list(dict.fromkeys(self._shape(*choice) for choice in choices))

    def neighbour(self, shape: Shape, random: np.random.Generator) -> Shape:
        """With one thing changed."""
        is_open, change = np.array(shape.is_open), random.integers(6)
        doubtful = np.flatnonzero(self._ties[0] >= LEAST_TIE_CHANCE)
        if change == 0 and is_open.any():
            return shape._replace(
                unit_effect=float(np.clip(shape.unit_effect * random.choice([0.5, 2]), 0.1, 4))
            )
        if change > 1 and len(doubtful):
            chances = 1.05 - self._ties[1, doubtful]
            is_open[random.choice(doubtful, p=chances**2 / (chances @ chances))] ^= True
            return self._shape(is_open, shape.is_whitened)._replace(unit_effect=shape.unit_effect)
        return self._shape(is_open, not shape.is_whitened)._replace(unit_effect=shape.unit_effect)

    def _whitening_mix(self, centred: Floats, is_open: Bools) -> Floats:
        """The cube's columns, less what the open ones explain. The first axis is the fitted direction."""
        mix, root = np.identity(len(is_open))[:, ~is_open], np.sqrt(self._nearness)[:, None]
        mix[is_open] = -np.linalg.lstsq(centred[:, is_open] * root, centred[:, ~is_open] * root, 1e-4)[0]
        change = _whitener(centred @ mix, self._weights / self._weights.sum())
        direction = np.linalg.solve(change, self._slopes[~is_open] + 1e-9)
        direction /= np.linalg.norm(direction)
        across = (
            mix @ change @ np.linalg.qr(np.column_stack([direction, np.identity(len(direction))]))[0][:, 1:]
        )
        for _ in range(3 if len(direction) > 1 else 0):
            sizes = ((centred @ across) ** 2).sum(axis=1) + 0.3 * across.shape[1]
            across = across @ _whitener(centred @ across, self._nearness / sizes * sizes.mean())
        return np.column_stack([mix @ change @ direction, across])

    def frame(self, shape: Shape) -> SlopeFrame:
        is_open, centred = np.array(shape.is_open), self.columns - self._nearness @ self.columns
        spreads = np.clip(np.sqrt(self._nearness @ centred**2), 1 / 32, 16)
        # The face of the most telling column comes first, on its fitted side.
        cube = [
            place for place in np.argsort(-abs(self._slopes * spreads), kind="stable") if not is_open[place]
        ]
        # Scales are powers of two, so that cuts fall on the ties between columns of whole numbers.
        own_axes = np.diag(
            np.where(is_open, 1, np.where(self._slopes < 0, -1, 1) / 2 ** np.rint(np.log2(spreads)))
        )
        mix = np.rint(MIX_SIZE * own_axes[:, [*cube, *np.flatnonzero(is_open)]])
        if shape.is_whitened:
            mixed = np.rint(MIX_SIZE * np.clip(self._whitening_mix(centred, is_open), -1e6, 1e6))
            if is_invertible(mixed[~is_open].astype(np.int64)):
                mix[:, : len(cube)] = mixed
        units = ONE * 2 ** np.rint(np.log2(shape.unit_effect / spreads[is_open]))
        return SlopeFrame.of(self.rows, self._basis(mix), [0] * len(cube) + [*map(int, units)], self._run)

    def _basis(self, mix: Floats) -> BigInts:
        axes = len(mix)
        basis = np.full((self.rows.shape[1], axes + 1), Fraction(0), object)
        columns = self._with_outliers
        sizes = (abs(columns @ mix) + 1e-9 * abs(columns) @ abs(mix)).max(axis=0)
        sizes *= COLUMN_SPREAD / max_coordinate(axes)
        common = min(MAX_COMMON_SHRINKING, 1 << int(HEADROOM * sizes.max()).bit_length())
        for axis in range(axes):
            shrinking = max(common, 1 << int(2 * sizes[axis]).bit_length())
            for place in np.flatnonzero(mix[:, axis]):
                used = np.flatnonzero(self._maps[:, place])
                basis[used, axis] += Fraction(int(mix[place, axis]), shrinking) * self._maps[used, place]
        basis[self._intercept, axes] = Fraction(self._sign)
        entries = clear_denominators([entry.as_integer_ratio() for entry in basis.flat])
        return np.array(entries, object).reshape(basis.shape)
