"""The arrays that the kernel works on for one set of points, and putting it at the start of a region."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

from exact01.base.arrays import Ints
from exact01.base.errors import SolverError
from exact01.engines.pairs import layout
from exact01.engines.pairs.kernel import advance
from exact01.engines.pairs.layout import HIGH, LOW, ONE, UNLIMITED, PointSet
from exact01.engines.pairs.splits import follow_path
from exact01.engines.pairs.units import Region

SLICE_WORK = 2_000_000
# What Python costs, in the kernel's units of work.
CALL_WORK = 15_000
LOAD_WORK = 50_000
DEEP = 5  # splits for each axis. A longer path leads to a place where the bound has stalled.
LASTING = "work", "counted_work", "sampled_work", "random"  # from one region to the next

Arrays = TypeVar("Arrays", bound=tuple[Any, ...])


def _doubled(arrays: Arrays, *names: str) -> Arrays:
    longer = {name: getattr(arrays, name) for name in names}
    longer = {name: np.concatenate([array, np.zeros_like(array)]) for name, array in longer.items()}
    return arrays._replace(**longer)  # type: ignore[attr-defined]


class Workspace:
    """With a `sample_size` the kernel searches only a sample of the boxes, and so proves nothing."""

    def __init__(self, points: PointSet, weights: Ints, sample_size: float = 0.0, log_bytes: int = 1) -> None:
        rows, axes = len(weights), len(points.units)
        self._root, self._weights = points, weights
        self._points = points._replace(exact=points.exact.copy(), box=points.box.copy())
        self._graph, self._network = layout.new_graph(rows, axes), layout.new_network(rows)
        self._tree, self._cases = layout.new_split_tree(axes), layout.new_case_tree(axes)
        self._steps = np.zeros(log_bytes, np.uint8)
        self._graph.capacities[:-1] = weights
        self._states, self._first_states = np.zeros((2, 1), layout.STATE)
        self.state, first = self._states[0], self._first_states[0]
        first["first_source"], first["max_coordinate"] = layout.side_slots(rows), layout.max_coordinate(axes)
        self._sides = []  # the slots of each side, and what is in them at first
        for name, side, start in (("sinks", -1, 0), ("sources", 1, first["first_source"])):
            own = np.flatnonzero(points.sides[::2] == side)
            first[name] = len(own)
            self._sides.append((slice(start, start + len(own)), 2 * own, points.exact.take(own, axis=0).T))
        # Sorting the slots, which is due at once, fills in the rest of the graph.
        first["sorted_at"], first["sample_size"] = -UNLIMITED, sample_size
        first["phase"], first["after"] = layout.ENTER, layout.LOADED
        ordered = np.sort(weights)
        first["least_weight"] = ordered[0]
        first["typical_weight"] = ordered[rows // 2] / 2 + ordered[(rows - 1) // 2] / 2

    def load(self, unit: Region) -> None:
        points, graph, network, axes = self._points, self._graph, self._network, len(self._root.units)
        for name in LASTING:
            self._first_states[name] = self.state[name]
        self._states[:] = self._first_states
        for array in (*network[:-1], graph.masks, graph.factors, self._cases.assumed):
            array.view(np.uint8).fill(0)  # an array of records would be cleared a field at a time
        points.exact[:], points.box[:] = self._root.exact, self._root.box
        points.box[LOW, unit.face // 2] = points.box[HIGH, unit.face // 2] = -ONE if unit.face % 2 else ONE
        network.spare[:-2:2], network.spare[-2] = np.minimum(self._weights, UNLIMITED // 2), UNLIMITED
        for slots, vertices, columns in self._sides:
            graph.vertices[slots], graph.columns[:-1, slots] = vertices, columns
        path = np.array([(*half[:-1], *(half.normal or [0] * axes)) for half in unit.path], np.int64)
        if not follow_path(self._states, points, graph, path.reshape(-1, 1 + layout.NORMAL + axes)):
            raise SolverError("a unit of work does not fit its frame")
        root = self._tree.levels[0]
        root["multiplicity"] = 1
        # The first splits seldom raise the bound.
        root["stale"] = min(0, len(unit.path) - axes) + max(0, len(unit.path) - DEEP * axes)

    @property
    def is_deep(self) -> bool:
        return bool(self.state["depth"] > DEEP * len(self._root.units))

    def advance(self, cutoff: int) -> tuple[int, int]:
        """Search on for a few milliseconds. Returns why the kernel stopped, and the work."""
        self.state["cutoff"], before = cutoff, int(self.state["work"])
        arrays = self._points, self._graph, self._network, self._tree, self._cases
        reason = advance(self._states, *arrays, self._steps, SLICE_WORK)
        return reason, int(self.state["work"]) - before + CALL_WORK

    def make_room(self) -> None:
        """After FULL."""
        state, room = self.state, len(self._network.spare) + 8
        if state["depth"] + 2 >= len(self._tree.levels):
            self._tree = _doubled(self._tree, "levels", "boxes", "halves", "merits", "splits", "strata")
        elif state["cases"] + 1 >= len(self._cases.levels):
            self._cases = _doubled(self._cases, "levels", "conflicts", "assumed")
        elif state["journal"] + room > len(self._network.journal):
            self._network = _doubled(self._network, "journal")
        elif state["edges"] + room > len(self._network.edges):
            self._network = _doubled(self._network, "edges")
        else:
            self._steps = np.concatenate([self._steps] * 2)
