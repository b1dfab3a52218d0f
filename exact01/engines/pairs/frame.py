"""The rows as whole-number points in a basis whose last axis is the intercept."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from exact01.base.arrays import Array, BigInts, Ints
from exact01.base.run import Run
from exact01.engines.pairs.layout import (
    BOX_LINES,
    ERROR,
    HIGH,
    INFINITE,
    LOW,
    MAX_SIDE,
    ONE,
    SIZE,
    STEP,
    TYPICAL,
    PointSet,
    max_coordinate,
)
from exact01.exact.rows import Direction, chunks, primitive
from exact01.proof.format import NEUTRAL_SIZE


@dataclass(frozen=True, eq=False)
class SlopeFrame:
    """The weights of the first axes lie on the faces of a cube. The others are *open*, and have a unit."""

    basis: BigInts  # (width of the rows, axes + 1)
    points: PointSet

    @staticmethod
    def of(rows: BigInts, basis: BigInts, units: Sequence[int], run: Run) -> SlopeFrame:
        """All of this is exact, so the same basis gives the same frame on any machine."""
        changed, axes = _product(rows, basis, run), len(units)
        signs = (changed[:, -1] > 0).astype(np.int8) - (changed[:, -1] < 0)
        neutral = np.flatnonzero(signs == 0)
        numerators, denominators = changed[:, :-1] * np.where(signs, signs, 1)[:, None], abs(changed[:, -1])
        if len(neutral):
            numerators = numerators.astype(object)
            denominators[neutral] = abs(numerators[neutral]).max(axis=1)
            numerators[neutral] *= NEUTRAL_SIZE
        exact = np.zeros((len(rows) + 1, axes), np.int64)
        box = np.zeros((BOX_LINES, axes), np.int64)
        for axis in range(axes):
            run.step()
            exact[:-1, axis], error = _rounded(numerators[:, axis], denominators)
            box[:, axis] = axis_box(exact[:, axis], error)
        return SlopeFrame(basis, point_set(exact, box, signs, units))

    @property
    def cube_axes(self) -> int:
        return int(np.count_nonzero(self.points.units == 0))

    def plan(self) -> dict[str, Any]:
        basis = [[hex(entry) for entry in line] for line in self.basis.tolist()]
        return {"basis": basis, "units": self.points.units.tolist()}

    @staticmethod
    def from_plan(rows: BigInts, plan: dict[str, Any], run: Run) -> SlopeFrame:
        basis = np.array([[int(entry, 16) for entry in line] for line in plan["basis"]], object)
        units = [int(unit) for unit in plan["units"]]
        return SlopeFrame.of(rows, basis.reshape(rows.shape[1], len(units) + 1), units, run)

    def to_original(self, point: Sequence[int]) -> Direction:
        return primitive((self.basis @ np.array(point, object)).tolist())


def axis_box(coordinates: Ints, error: int) -> Ints:
    """The lines of a box that describe one axis. They hold for any part of these points too."""
    box, sizes = np.zeros(BOX_LINES, np.int64), np.sort(np.abs(coordinates))
    sizes = sizes[sizes > 0] if sizes[-1] else sizes + 1
    box[SIZE], box[TYPICAL] = sizes[-1], sizes[int(0.95 * len(sizes))]
    box[STEP], box[ERROR] = np.gcd.reduce(coordinates), error
    return box


def point_set(exact: Ints, box: Ints, signs: Array, units: Sequence[int] | Array) -> PointSet:
    """`exact` ends with the origin, and `signs` are those of the rows' intercepts."""
    is_open = np.array(units) > 0
    if (
        box[SIZE].max() > max_coordinate(len(units))
        or is_open[0]
        or not 0 <= min(units) <= max(units) < MAX_SIDE
    ):
        raise ValueError("not a frame")
    box[HIGH] = np.where(is_open, INFINITE, ONE)
    box[LOW] = -box[HIGH]
    sides = np.zeros(2 * len(exact), np.int8)
    sides[:-2:2], sides[1:-2:2] = signs, -signs
    return PointSet(exact, exact, sides, np.flatnonzero(signs == 0), np.array(units, np.int64), box)


def raised_apart(floors: Ints) -> tuple[Ints, int]:
    """Distinct whole numbers for rising numbers with these floors, and a bound on a difference's error."""
    steps = np.arange(len(floors))
    raised = np.maximum.accumulate(floors - steps) + steps
    return raised, 1 + int((raised - floors).max())


def _product(rows: BigInts, basis: BigInts, run: Run) -> Array:
    """In 64 bits where no sum can overflow."""
    if (np.maximum(abs(rows).max(axis=0), 1) @ abs(basis)).max() < 2**62:
        return rows.astype(np.int64) @ basis.astype(np.int64)
    return np.concatenate([rows[part] @ basis for part in chunks(len(rows), basis.size, run)])


def _rounded(numerators: Array, denominators: Array) -> tuple[Ints, int]:
    """Whole numbers in the order of the fractions, with zero for zero, and a bound on their error."""
    floors = numerators // denominators
    if not (numerators - floors * denominators).any():
        return floors.astype(np.int64), 0
    if (denominators != denominators[0]).any():
        # Distinct fractions differ by at least the inverse product of their denominators.
        shift = 2 * int(denominators.max()).bit_length()
        numerators = (numerators.astype(object) << shift) // denominators.astype(object)
    keys = [*numerators.tolist(), 0]
    places = {key: place for place, key in enumerate(sorted(set(keys)))}
    ranks, lowest = np.array([places[key] for key in keys]), np.zeros(len(places), np.int64)
    lowest[ranks[:-1]] = floors.astype(np.int64)
    raised, error = raised_apart(lowest)
    return raised[ranks[:-1]] - raised[ranks[-1]], error
