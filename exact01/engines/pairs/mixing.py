"""Combining columns in whole numbers, so that more pairs of rows tie on each.

The powers of a count become Lagrange's basis on its commonest values, and dummies get a commoner reference
level. Floats decide, as any invertible mix is sound.
"""

from fractions import Fraction

import numpy as np

from exact01.base.arrays import Floats, Ints
from exact01.base.run import Run

SAMPLED_PAIRS = 1024
PRIOR_PAIRS = 10  # added to those that tie and to the others, so that a few decide nothing
MIN_EXPLAINED = 0.5  # of a column's variance by the others. Less leaves no new ties to find.
MIN_GAIN = 1.3  # the factor by which a step must raise the odds that two rows tie on a column
MIN_ODDS = 0.25  # after a step. Continuous columns tie by chance, and are better whitened.
MAX_FACTOR = 1 << 12
MAX_DENOMINATOR = 10
REFITS = 4
LEAST_MISS = 0.1  # of a step, so that no pair weighs without limit


def tying_mix(steps: Floats, run: Run) -> Ints:
    """An invertible matrix by which to multiply columns of whole numbers below 2^20."""
    mix = np.identity(steps.shape[1], np.int64)
    first, second = np.random.default_rng(0).integers(len(steps), size=(2, SAMPLED_PAIRS))
    differences = steps[first] - steps[second]
    dependent = np.flatnonzero(_explained(differences) >= MIN_EXPLAINED)
    # The largest columns first, so that high powers are reduced by low ones.
    dependent = dependent[np.argsort(-differences[:, dependent].std(axis=0), kind="stable")]
    is_changed = len(dependent) > 0
    while is_changed:
        is_changed = False
        for column in dependent.tolist():
            run.step()
            combinations = _combinations(differences @ mix, column, dependent) @ mix.T
            combinations //= np.gcd.reduce(combinations, axis=1, keepdims=True)
            combinations = combinations[abs(combinations).max(axis=1) <= MAX_FACTOR]
            ties = np.count_nonzero(differences @ combinations.T == 0, axis=0)
            odds = (ties + PRIOR_PAIRS) / (SAMPLED_PAIRS - ties + PRIOR_PAIRS)
            if odds.max() > max(MIN_ODDS, MIN_GAIN * odds[0]):
                mix[:, column] = combinations[odds.argmax()]
                is_changed = True
    return mix


def _explained(differences: Floats) -> Floats:
    """The share of each column's variance that the others explain."""
    scaled = differences / (np.linalg.norm(differences, axis=0) + 1e-9)
    return 1 - 1 / np.linalg.inv(scaled.T @ scaled + 1e-6 * np.identity(scaled.shape[1])).diagonal()


def _robust_fit(others: Floats, own: Floats) -> Floats:
    """Least squares, with ever less weight on the pairs that it misses. A sum may hold in most rows only."""
    roots = np.ones(len(own))
    for _ in range(REFITS):
        fitted = np.linalg.lstsq(others * roots[:, None], own * roots, 1e-9)[0]
        roots = 1 / np.sqrt(np.abs(own - others @ fitted) + LEAST_MISS)
    return fitted.astype(float)


def _combinations(differences: Floats, column: int, dependent: Ints) -> Ints:
    """Lines of whole factors that may replace a column. The first is the column itself."""
    own, others = differences[:, column], dependent[dependent != column]
    lines = np.zeros((1 + len(others) + MAX_DENOMINATOR, differences.shape[1]), np.int64)
    lines[:, column] = 1
    # The columns of a sum may be in different steps, which makes its factors fractions.
    fitted = _robust_fit(differences[:, others], own).clip(-MAX_FACTOR, MAX_FACTOR)
    for denominator, line in enumerate(lines[-MAX_DENOMINATOR:], 1):
        line[column], line[others] = denominator, -np.rint(denominator * fitted)
    for line, other in zip(lines[1:], others, strict=False):
        # Cancel the commonest ratio of the two columns.
        both = np.flatnonzero(own * differences[:, other])
        if len(both):
            ratios = own[both] / differences[both, other]
            _, places, counts = np.unique(ratios, return_index=True, return_counts=True)
            pair = both[places[counts.argmax()]]
            ratio = Fraction(int(own[pair]), int(differences[pair, other]))
            if max(abs(ratio.numerator), ratio.denominator) <= MAX_FACTOR:
                line[column], line[other] = ratio.denominator, -ratio.numerator
    return lines
