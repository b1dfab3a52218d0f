"""Recording the boxes that a search opens, as the steps of a certificate's box tree."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exact01.base.arrays import Array, BigInts, Ints
from exact01.base.errors import SolverError
from exact01.base.jit import inlined
from exact01.linear.boxes.layout import MAX_ROUND, Stack
from exact01.linear.recording.facts import Fact, Local
from exact01.linear.recording.spool import Extent, Spool
from exact01.proof.format import CITE, END, MAX_CHUNK_BYTES

if TYPE_CHECKING:
    from exact01.linear.boxes.frame import Frame
    from exact01.linear.boxes.walker import Box

SIZE, CITED, DRAINED = range(3)
MAX_STEP_BYTES = 8
MAX_LEMMAS = 1 << 24


class Log(NamedTuple):
    """What the kernel has noted since it was last drained."""

    counts: Ints  # bytes in `steps`, entries in `cited`, and bytes drained before
    steps: Array  # uint8
    cited: Ints  # (room, 2): where a citation's number goes, and the lemma's number in its store
    opened: Ints  # for each level, where the step that opened it stands among all those of the unit


@inlined
def is_full(log: Log) -> bool:
    return log.counts[SIZE] + MAX_STEP_BYTES > len(log.steps)


@inlined
def _put(log: Log, byte: int) -> None:
    log.steps[log.counts[SIZE]] = byte
    log.counts[SIZE] += 1


@inlined
def note_end(log: Log, stack: Stack, index: int) -> None:
    if index > 0:
        _put(log, END + stack.levels[index].cuts)


@inlined
def note_entry(log: Log, stack: Stack, index: int, is_open: bool) -> None:
    """Note what came of entering level `index`. A cell with enough wrong rows needs no step."""
    parent, level = stack.levels[index - 1], stack.levels[index]
    if not is_open and level.wrong >= stack.state[0].cutoff:
        if index == 1:
            _put(log, END)
        return
    log.opened[index] = log.counts[DRAINED] + log.counts[SIZE]
    if index > 1:
        _put(log, parent.cuts)
        _put(log, stack.pending[index - 1, parent.pending] & ((1 << MAX_ROUND) - 1))
    if not is_open:
        best = level.lemma_start
        for at in range(level.lemma_start, level.lemma_end):
            if stack.open_lemmas[at, 1] > stack.open_lemmas[best, 1]:
                best = at
        _put(log, CITE)
        log.cited[log.counts[CITED], 0] = log.counts[SIZE]
        log.cited[log.counts[CITED], 1] = stack.open_lemmas[best, 0]
        log.counts[CITED] += 1
        log.counts[SIZE] += 3


@dataclass
class _Unit:
    """The steps for one box, and the cells given away: where each belongs, the step to open it, its box."""

    extents: list[Extent] = field(default_factory=list)
    given: list[tuple[int, bytes, Box]] = field(default_factory=list)


class BoxRecord:
    """The box tree of one sweep, put together from the units that any threads have searched."""

    def __init__(self, spool: Spool, frame: Frame, faces: Sequence[Box]) -> None:
        self.spool = spool
        self.units: dict[Box, _Unit] = {}
        self._faces, self._matrices = faces, (frame.conditioned.basis, frame.matrix)
        self._numbers: dict[Fact | Local, int] = {}
        self._lock = threading.Lock()

    @property
    def basis(self) -> BigInts:
        first, second = self._matrices
        return second if first is None else first @ second

    @property
    def lemmas(self) -> list[Fact | Local]:
        return list(self._numbers)

    def number(self, lemma: Fact | Local | None) -> int:
        if lemma is None or len(self._numbers) >= MAX_LEMMAS:
            raise SolverError("a lemma cannot be put in the certificate")
        with self._lock:
            return self._numbers.setdefault(lemma, len(self._numbers))

    def faces(self) -> Iterator[Iterator[bytes]]:
        return map(self._steps, self._faces)

    def _steps(self, box: Box) -> Iterator[bytes]:
        unit, start = self.units[box], 0
        given = sorted(unit.given, key=lambda cell: -cell[0])
        for extent in unit.extents:
            data, used = self.spool.read(extent), 0
            while given and given[-1][0] < start + len(data):
                at, opening, cell = given.pop()
                yield data[used : at - start]
                yield opening
                yield from self._steps(cell)
                used = at - start
            yield data[used:]
            start += len(data)


class Trail:
    """One walker's record of one unit. `proofs` holds those of the walker's lemmas, by number."""

    def __init__(
        self, record: BoxRecord, box: Box, proofs: Sequence[Fact | Local | None], levels: int
    ) -> None:
        self._record, self._proofs = record, proofs
        self._unit = record.units[box] = _Unit()
        self.log = Log(
            np.zeros(3, np.int64),
            np.empty(MAX_CHUNK_BYTES // 2, np.uint8),
            np.empty((MAX_CHUNK_BYTES // 8, 2), np.int64),
            np.empty(levels, np.int64),
        )

    def _keep(self, steps: bytes) -> None:
        self._unit.extents.append(self._record.spool.add(steps))
        self.log.counts[DRAINED] += len(steps)

    def drain(self) -> None:
        size, cited, _ = self.log.counts.tolist()
        if cited:
            places, lemmas = self.log.cited[:cited].T
            distinct, codes = np.unique(lemmas, return_inverse=True)
            numbers = np.array([self._record.number(self._proofs[lemma]) for lemma in distinct.tolist()])
            for byte in range(3):
                self.log.steps[places + byte] = numbers[codes] >> 8 * byte & 255
        if size:
            self._keep(self.log.steps[:size].tobytes())
        self.log.counts[:DRAINED] = 0

    def close(self, lemma: Fact | Local | None) -> None:
        """Finish the open box by a lemma or, with None, by its wrong rows alone."""
        if lemma is None:
            self._keep(bytes([END]))
        else:
            self._keep(bytes([CITE]) + self._record.number(lemma).to_bytes(3, "little"))

    def give(self, index: int, cuts: int, cells: dict[int, Box]) -> None:
        """Other units will prove these entries of level `index`. Their steps go before the open cell's."""
        for entry, cell in cells.items():
            opening = bytes([cuts, entry & ((1 << MAX_ROUND) - 1)])
            self._unit.given.append((int(self.log.opened[index + 1]), opening, cell))
