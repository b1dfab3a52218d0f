"""Unit outputs that are the same to the last bit on every machine.

Only IEEE's correctly rounded operations are used, in a fixed order. A library's `exp` varies by processor,
and one bit could move a saved model's row across its boundary.
"""

import numpy as np

from exact01.base.arrays import Floats

LOG_TWO = 0.6931471805599453
STEPS = 1e6
NEGLIGIBLE = 50.0  # exp(-50) is far below one step
SERIES_TERMS = 13


def decay(values: Floats) -> Floats:
    """exp(-values), for values of 0 or more.

    >>> decay(np.array([0.0, 1.0])).round(12).tolist()
    [1.0, 0.367879441171]
    """
    values = np.minimum(values, NEGLIGIBLE)
    halvings = np.rint(values / LOG_TWO)
    rest = halvings * LOG_TWO - values
    series = np.ones_like(rest)
    for term in range(SERIES_TERMS, 0, -1):
        series = 1 + series * rest / term
    return np.ldexp(series, -halvings.astype(np.int32))


def logistic(values: Floats) -> Floats:
    small = decay(np.abs(values))
    return np.where(values >= 0, 1.0, small) / (1 + small)


def in_steps(values: Floats) -> Floats:
    """Rounded to six decimals, so that no classifier rests on the last digits of a saturated unit."""
    return np.rint(values * STEPS) / STEPS
