"""The ψ-transform: what a small excess in a surrogate risk implies for the 0-1 risk.

For any score f, ψ(R(f) - R*) ≤ Rφ(f) - Rφ*. Both stars are over all functions, so this does not bound the gap
to the best linear classifier.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from exact01.surrogates.losses import Loss

REACH = 40.0  # margins beyond this change no loss that falls exponentially


def least_conditional_risk(loss: Loss, positive: float) -> float:
    """The least expected loss at a point that is positive with the given probability."""

    def risk(score: float) -> float:
        return float(np.array([positive, 1 - positive]) @ loss.value(np.array([score, -score])))

    found = minimize_scalar(risk, bounds=(-REACH, REACH), method="bounded", options={"xatol": 1e-12})
    return min(float(found.fun), risk(0))


def psi(loss: Loss, excess: float) -> float:
    """The least excess surrogate risk that a given excess 0-1 risk brings with it, for a convex loss."""
    return float(loss.value(np.zeros(1))[0]) - least_conditional_risk(loss, (1 + excess) / 2)


def excess_risk_bound(loss: Loss, surrogate_excess: float) -> float:
    """The inverse of `psi`, or 1 where that says nothing."""
    if psi(loss, 1) <= max(surrogate_excess, 0):
        return 1.0
    return (
        float(brentq(lambda excess: psi(loss, excess) - surrogate_excess, 0, 1))
        if surrogate_excess > 0
        else 0.0
    )
