"""One thread's search: recording its proof, deciding what floats cannot, and giving parts away."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from operator import mul

import numpy as np

from exact01.base.arrays import Ints
from exact01.base.errors import SolverError
from exact01.engines.job import Job
from exact01.engines.pairs import layout
from exact01.engines.pairs.frame import SlopeFrame
from exact01.engines.pairs.layout import NO_AXIS, ONE, SOLUTION, SPREAD
from exact01.engines.pairs.units import Half, Region, faces
from exact01.engines.pairs.workspace import LOAD_WORK, Workspace
from exact01.exact.rows import Direction, dyadic_integers
from exact01.exact.separability import Conflict, separate
from exact01.problem.facts import PairRecord, Record
from exact01.proof.format import PAIR_CLEAR
from exact01.runtime.recording.fragments import FragmentWriter

SEPARATE_WORK = 2_000_000  # what Python costs, in the kernel's units of work
CHUNK_BYTES = 1 << 15
KEPT_CIRCUITS = 256  # conflicts found in exact arithmetic, which hold in every box


class PairWalker(Workspace):
    def __init__(self, job: Job, frame: SlopeFrame, sample_size: float = 0.0) -> None:
        log_bytes = 4 * CHUNK_BYTES if job.proof_log else 1
        super().__init__(frame.points, job.bounds.problem.weights, sample_size, log_bytes)
        self.job, self.frame = job, frame
        self._unit = Region(0)
        self._given: list[Region] = []
        self._writer: FragmentWriter | None = None
        self._circuits: deque[list[int]] = deque(maxlen=KEPT_CIRCUITS)

    def new_record(self) -> Record | None:
        if not self.job.proof_log:
            return None
        return PairRecord(faces(self.frame), [self.frame.basis], cube_side=ONE)

    def _begin(self, unit: Region, record: Record | None) -> None:
        self.load(unit)
        self._unit, self._given, self._writer = unit, [], None
        if record and self.job.proof_log:
            self._writer = FragmentWriter(self.job.proof_log, record.name, unit)
            state = self.state
            self._steps[0], state["is_recording"], state["logged"], state["committed"] = PAIR_CLEAR, 1, 1, 1

    def _path(self, depth: int) -> tuple[Half, ...]:
        sides, splits = self._tree.levels["side"][:depth].tolist(), self._tree.splits[:depth].tolist()
        halves = (
            Half(side, axis, other, cut, () if other == NO_AXIS else tuple(normal))
            for side, (axis, other, cut, *normal) in zip(sides, splits, strict=True)
        )
        return (*self._unit.path, *halves)

    def _proposed_direction(self) -> Direction:
        """The linear program's solution, with the shears of the oblique splits undone."""
        solution = np.nan_to_num(self._cases.vectors[SOLUTION, :-1], posinf=0, neginf=0)
        point = dyadic_integers(solution).tolist()
        point[-1] *= SPREAD
        for side, axis, other, _, normal in reversed(self._path(int(self.state["depth"]))):
            if normal:
                pivot = other if side else axis
                rest = sum(map(mul, normal, point)) - normal[pivot] * point[pivot]
                point = [abs(normal[pivot]) * weight for weight in point]
                point[pivot] -= rest if normal[pivot] > 0 else -rest
        return self.frame.to_original(point)

    def _kept_vertices(self) -> Ints:
        state, graph, neutral = self.state, self._graph, 2 * self._points.neutral
        is_kept = np.unpackbits(graph.masks[layout.KEPT].astype("<u4").view(np.uint8), bitorder="little")
        slots = np.r_[: state["sinks"], state["first_source"] : state["first_source"] + state["sources"]]
        neutral = np.concatenate([neutral, neutral + 1])
        return np.concatenate(
            [graph.vertices[slots[is_kept[slots] > 0]], neutral[self._network.spare[neutral] > 0]]
        )

    def _take_circuit(self, vertices: list[int]) -> None:
        conflict = self._cases.conflicts[self.state["cases"], :, : len(vertices)]
        conflict[0], conflict[1] = vertices, 0
        self.state["phase"], self.state["members"] = layout.CONFLICT, len(vertices)

    def _decide(self, reason: int) -> int:
        """The kept vertices either give a better direction or hold a conflict. Returns the work done."""
        state, bounds = self.state, self.job.bounds
        state["phase"] = layout.NO_CONFLICT
        if reason == layout.SEPARABLE:
            bounds.offer(self._proposed_direction())
        if min(state["cutoff"], bounds.upper) <= state["bound"] or not state["is_exact"]:
            return LOAD_WORK
        kept, conditioned = self._kept_vertices(), self.job.conditioned
        if known := next(filter(set(kept.tolist()).issuperset, self._circuits), None):
            self._take_circuit(known)
            return LOAD_WORK
        answer = separate(conditioned.rows.take(kept >> 1, 1 - 2 * (kept & 1)), self.job.run)
        if isinstance(answer, Conflict):
            self._circuits.appendleft(kept[list(answer.rows)].tolist())
            self._take_circuit(self._circuits[0])
        else:
            bounds.offer(conditioned.to_original(answer))
            if bounds.upper > state["bound"] and not state["packs"]:
                raise SolverError("a separating direction failed its exact recount")
        return SEPARATE_WORK + 10 * conditioned.whitened.size

    def _committed_steps(self) -> bytes:
        return self._steps[: self.state["committed"]].tobytes()

    def search(
        self, unit: Region, cap: int, on_pause: Callable[[], None], record: Record | None = None
    ) -> Iterator[int]:
        if unit.face >= 2 * self.frame.cube_axes:
            self.state["depth"] = -1
            return
        self._begin(unit, record)
        state, work = self.state, LOAD_WORK
        while True:
            reason, spent = self.advance(min(cap, self.job.bounds.upper))
            work += spent
            if reason == layout.DONE:
                if self._writer:
                    self._writer.seal(self._given[::-1], self._committed_steps())
                yield work
                return
            if self._writer and state["logged"] == state["committed"] >= CHUNK_BYTES:
                self._writer.write(self._committed_steps())
                state["logged"] = state["committed"] = 0
            elif reason == layout.FULL:
                self.make_room()
            if reason in (layout.SEPARABLE, layout.UNDECIDED):
                work += (deciding := self._decide(reason))
                state["counted_work"] -= deciding  # so that a sample weighs it too
            on_pause()
            yield work
            work = 0

    def _pending_depths(self) -> list[int]:
        return np.flatnonzero(self._tree.levels["is_pending"][: max(0, self.state["depth"])]).tolist()

    def _other_half(self, depth: int) -> Region:
        *above, last = self._path(depth + 1)
        return Region(self._unit.face, (*above, last._replace(side=1 - last.side)))

    def give_away(self) -> list[Region]:
        """Remove the largest half that is still to be visited, and return it."""
        for depth in self._pending_depths()[:1]:
            self._given.append(self._other_half(depth))
            self._tree.levels[depth]["is_pending"] = False
            return self._given[-1:]
        return []

    def remaining(self, seal: bool = True) -> list[Region]:
        """The regions that are still to be searched, the next one last. `seal` stores the proof so far."""
        depth = int(self.state["depth"])
        if depth <= 0:
            return [self._unit] if depth == 0 else []
        regions = [*map(self._other_half, self._pending_depths()), Region(self._unit.face, self._path(depth))]
        if self._writer and seal:
            self._writer.seal([*self._given, *regions][::-1], self._committed_steps())
        return regions
