"""The kernel of `pairs`, for a subset with many ties.

Each column is an axis as it stands. Its coordinates are worked out once, so a subset only copies arrays.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Floats, Ints
from exact01.base.numbers.ordering import tie_measures
from exact01.engines.pairs import layout
from exact01.engines.pairs.frame import axis_box, point_set, raised_apart
from exact01.engines.pairs.shape import Shape, likeliest_open, stretch_for, without_outliers
from exact01.engines.pairs.units import Region
from exact01.engines.pairs.workspace import LOAD_WORK, Workspace
from exact01.runtime.tasks import Steps
from exact01.search.subsets import policy
from exact01.search.subsets.screen.layout import MAX_AXES
from exact01.search.subsets.screen.table import ScreenTable
from exact01.search.subsets.survivors import Survivor

SETUP_WORK = 250_000
SETUP_WORK_PER_CELL = 5
SPREAD_BITS = layout.SPREAD.bit_length() - 1
# The largest coordinate may have this many bits more than the usual one.
SPARE_BITS = layout.max_coordinate(MAX_AXES).bit_length() - SPREAD_BITS - 3
OPEN_UNIT = layout.ONE * 2 ** np.rint(np.log2(Shape(()).unit_effect))


class Axis(NamedTuple):
    coordinates: Ints  # by row of the table
    box: Ints
    ties: Floats
    effect: float  # its correlation with the label, but for a common factor


def column_axis(table: ScreenTable, column: int) -> Axis:
    codes, weights = table.codes[column], np.abs(table.nets).astype(float)
    _, examples, codes = np.unique(codes, return_index=True, return_inverse=True)
    levels, error = table.values[column, examples].astype(np.int64), 0
    if table.is_rounded[column]:
        levels, error = raised_apart(levels)
    levels -= levels[np.sort(codes)[len(codes) // 2]]
    if not error:
        levels //= np.gcd.reduce(levels) or 1
    steps = levels[codes]
    usual = without_outliers(steps.astype(float), 2**SPARE_BITS)
    spread = float(usual.std()) or 1.0
    bits = max(round(np.log2(spread)), int(np.abs(levels).max()).bit_length() - SPARE_BITS)
    scale = int(stretch_for(bits) * 2 ** max(0, SPREAD_BITS - bits))
    effect = table.nets @ (usual - np.average(usual, weights=weights)) / spread
    return Axis(
        scale * steps, axis_box(scale * steps, scale * error), tie_measures(steps), float(abs(effect))
    )


def _workspace(axes: Sequence[Axis], survivor: Survivor) -> tuple[Workspace, int]:
    """With the number of the cube's axes, which come first."""
    effects = np.array([axis.effect for axis in axes])
    is_open = likeliest_open(np.array([axis.ties for axis in axes]).T, effects)
    order = np.lexsort([-effects, is_open])
    exact = np.zeros((len(survivor.rows) + 1, len(axes)), np.int64)
    for place, own in enumerate(order):
        exact[:-1, place] = axes[own].coordinates[survivor.rows]
    box = np.column_stack([axes[own].box for own in order])
    # The smaller class are the sources. Exchanging the classes only negates every rule.
    sides = np.sign(survivor.nets)
    sides = -sides if sides.sum() > 0 else sides
    points = point_set(exact, box, sides, is_open[order] * OPEN_UNIT)
    return Workspace(points, np.abs(survivor.nets)), int((~is_open).sum())


def refute_by_pairs(axes: Sequence[Axis], survivor: Survivor, cutoff: Callable[[], int]) -> Steps[bool]:
    """True if no rule on the subset gets less than `cutoff()` wrong. That may fall meanwhile."""
    workspace, cube_axes = _workspace(axes, survivor)
    budget = policy.MAX_SECOND_SCREEN_WORK
    yield SETUP_WORK + SETUP_WORK_PER_CELL * len(survivor.nets) * len(axes)
    for face in range(2 * cube_axes):
        workspace.load(Region(face))
        reason, work = layout.PAUSED, LOAD_WORK
        while reason != layout.DONE:
            reason, spent = workspace.advance(cutoff() - survivor.forced)
            yield work + spent
            budget, work = budget - spent, 0
            if reason == layout.FULL:
                workspace.make_room()
            elif reason in (layout.SEPARABLE, layout.UNDECIDED) or budget < 0:
                return False
    return True
