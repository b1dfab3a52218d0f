"""Choosing the frame in which boxes are cut. Floating point: any invertible choice is sound.

A box's bound falls short by the rows that cross it, and a row crosses it in proportion to the sum of its
absolute entries. So the frame centres the first face on a good direction, and at equal volume shrinks
that sum for the rows near this direction's boundary.
"""

from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Floats

MAX_ROWS = 4096


class FrameRecipe(NamedTuple):
    near: float  # the share of the rows that count as near the boundary
    rounding_steps: int  # steps that make those rows isotropic
    floor: float  # added to their unit covariance, since a nearly constant column would be stretched for ever
    sparsing_steps: int  # steps that then lower their sum of absolute entries


QUICK = FrameRecipe(0.3, 3, 0.005, 0)
# For problems that take about as long to solve as a frame takes to make.
ROUGH = FrameRecipe(0.3, 1, 0.005, 0)
# Which of these is best varies several-fold on discrete data, so long searches try them all.
THOROUGH = (
    FrameRecipe(0.3, 10, 0.002, 0),
    FrameRecipe(0.1, 4, 0.02, 40),
    FrameRecipe(0.5, 1, 0.02, 40),
    FrameRecipe(0.2, 10, 0.002, 20),
)


def first_recipe(rows: Floats) -> FrameRecipe:
    return ROUGH if rows.shape[1] <= 5 and rows.size < 5000 else QUICK


def _pull(scores: Floats, sizes: Floats, weights: Floats, near: float) -> Floats:
    """How much each row counts: little once it is far from the boundary."""
    distances = np.abs(scores) / sizes
    rank = int(near * len(sizes))
    return weights / (1 + (distances / (np.partition(distances, rank)[rank] + 1e-9)) ** 2)


def _lengths(rows: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows)) + 1e-9


def transform_towards(whitened: Floats, weights: Floats, point: Floats, recipe: FrameRecipe) -> Floats:
    """A change of basis for `whitened` whose first vector is along the unit vector `point`."""
    step = -(-len(whitened) // MAX_ROWS)
    rows, weights, free = whitened[::step], weights[::step], len(point) - 1
    axes = np.eye(free + 1)
    mirror = point + np.copysign(axes[0], point[0])
    others = (axes - mirror[:, None] * mirror / abs(mirror[0]))[:, 1:]
    scores, across, identity = rows @ point, rows @ others, axes[1:, 1:]
    for _ in range(recipe.rounding_steps):
        sizes = _lengths(across)
        gram = (across.T * (_pull(scores, sizes, weights, recipe.near) / sizes**2)) @ across
        values, vectors = np.linalg.eigh(gram * (free / (gram.trace() + 1e-300)) + recipe.floor * identity)
        others = others @ (vectors / np.sqrt(values))
        across = rows @ others
    for _ in range(recipe.sparsing_steps):
        sizes = np.abs(across) @ np.ones(free) + 1e-9
        gradient = (across.T * (_pull(scores, sizes, weights, recipe.near) / sizes)) @ np.sign(across)
        gradient = gradient * (free / (gradient.trace() + 1e-300)) - identity
        others = others @ (identity - 0.5 * gradient / max(1.0, float(np.linalg.norm(gradient, 2))))
        across = rows @ others
    # The first face should reach about as far as the typical row's boundary.
    distances = np.abs(scores) / _lengths(across)
    typical = np.partition(distances, len(rows) // 2)[len(rows) // 2] * np.sqrt(free)
    return np.column_stack([point / min(max(typical, 1e-3), 1e3), others])


def staggered(transform: Floats) -> Floats:
    """Lengthen the axes that are halved first, so that every box has the same nearly even shape."""
    free = len(transform) - 1
    return transform * [1, *(2 ** (0.2 - axis / free) for axis in range(free))]
