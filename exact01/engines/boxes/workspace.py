"""The arrays that the kernel works on for one table of rows, and putting it at the start of a box."""

from __future__ import annotations

import numpy as np

from exact01.base.arrays import Array
from exact01.base.simd.lanes import WIDTH
from exact01.engines.boxes import layout
from exact01.engines.boxes.frame import Box
from exact01.engines.boxes.kernel import advance
from exact01.engines.boxes.layout import MAX_HALVINGS, MAX_ROUND, MIN_ROUND, SLOPES, TAIL_VECTORS
from exact01.engines.boxes.log import BoxSteps

NOTHING_LEARNT = layout.Learnt(*(np.empty(shape, np.int64) for shape in ((0, 1), 0, (0, 2), 0)))


def _aligned_lanes(size: int) -> Array:
    space = np.empty(size + WIDTH, dtype=np.int16)
    skip = -space.__array_interface__["data"][0] % (2 * WIDTH) // 2
    return space[skip : skip + size]


def _new_stack(count: int, width: int, words: int) -> layout.BoxStack:
    free, blocks = width - 1, -(-count // WIDTH)
    depth = MAX_HALVINGS * -(-free // MIN_ROUND) + 3
    generation = max(TAIL_VECTORS, blocks << MIN_ROUND)
    return layout.BoxStack(
        state=np.zeros(1, dtype=layout.STATE),
        levels=np.zeros(depth, dtype=layout.LEVEL),
        centres=np.empty((depth, width), dtype=np.int64),
        pending=np.empty((depth, 1 << MAX_ROUND), dtype=np.int64),
        arena=_aligned_lanes((SLOPES + free + 1) * (5 * blocks + 30) * WIDTH),
        open_lemmas=np.empty((1024, 2), dtype=np.int64),
        scratch=_aligned_lanes((4 * blocks + generation) * WIDTH),
        live=np.empty((3, 2 * layout.MAX_LIVE), dtype=np.int64),
        stays_open=np.zeros(1 << MAX_ROUND, dtype=np.int64),
        masks=np.empty((2, blocks), dtype=np.int64),
        fallen=np.empty(count, dtype=np.int64),
        words=np.empty((2 * words, 2), dtype=np.int64),
        halves=np.empty(width, dtype=np.int64),
        basis=np.empty((width + 1, width)),
        best=np.empty(width, dtype=np.int64),
    )


class BoxWorkspace:
    """`words` is the length of a lemma's bit set."""

    def __init__(self, table: layout.BoxTable, words: int = 1) -> None:
        self._table, (count, width) = table, table.rows.shape
        self._stack = _new_stack(count, width, words)
        self.state = self._stack.state[0]
        self.state["width"] = WIDTH
        root = self._stack.levels[0]
        root["count"], root["stride"] = count, -(-count // WIDTH) * WIDTH
        root["reported_count"] = count + 1
        numbers = np.arange(count)
        self._lane(0, layout.ROW_LOW)[:] = numbers & 0xFFFF
        self._lane(0, layout.ROW_HIGH)[:] = numbers >> 16

    def _lane(self, index: int, lane: int) -> Array:
        level = self._stack.levels[index]
        start = level["start"] + lane * level["stride"]
        return self._stack.arena[start : start + level["count"]].view(np.uint16)

    def start(self, box: Box, cutoff: int) -> None:
        self.state["top"], self.state["face"], self.state["cutoff"] = 0, box.face, cutoff
        root = self._stack.levels[0]
        root["depth"], root["pending"] = box.depth, 1
        self._stack.centres[0], self._stack.pending[0, 0] = box.centre, 0

    def start_all_faces(self, cutoff: int) -> None:
        width = len(self._stack.best)
        self.start(Box(0, 0, (layout.ONE, *[0] * (width - 1))), cutoff)
        self.state["later_faces"] = 2 * width - 1

    def search_on(
        self, cutoff: int, work: int, learnt: layout.Learnt = NOTHING_LEARNT, log: BoxSteps | None = None
    ) -> tuple[int, int]:
        """Returns why the kernel stopped (never FULL) and the work done."""
        self.state["cutoff"], self.state["known"] = min(cutoff, self.state["cutoff"]), len(learnt.usable)
        before = self.state["work"]
        while (reason := advance(self._table, learnt, self._stack, work, log)) == layout.FULL:
            self._make_room()
        return reason, int(self.state["work"] - before)

    def _make_room(self) -> None:
        stack = self._stack
        level = stack.levels[self.state["top"]]
        if level["lemma_end"] + self.state["known"] > len(stack.open_lemmas):
            self._stack = stack._replace(open_lemmas=np.concatenate([stack.open_lemmas] * 2))
        else:
            arena = _aligned_lanes(2 * len(stack.arena))
            arena[: len(stack.arena)] = stack.arena
            self._stack = stack._replace(arena=arena)

    def take_find(self) -> list[int] | None:
        """The point of the frame by which the kernel last lowered its cutoff, if it is new."""
        if not self.state["found"]:
            return None
        self.state["found"] = 0
        return list(self._stack.best.tolist())

    def box_at(self, index: int) -> Box:
        depth = int(self._stack.levels[index]["depth"])
        return Box(int(self.state["face"]), depth, tuple(self._stack.centres[index].tolist()))
