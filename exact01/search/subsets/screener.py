"""One thread's use of the screen, seen from Python."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exact01.exact.rows import Direction, direction_of
from exact01.runtime.recording.encoding import many_numbers
from exact01.search.subsets import policy
from exact01.search.subsets.numbering import Numbering
from exact01.search.subsets.path import SizeBounds
from exact01.search.subsets.screen.cancelling import forced_beside, new_partitions
from exact01.search.subsets.screen.cones import IMPROVES, OPEN
from exact01.search.subsets.screen.families import NO_FAMILIES, new_stems
from exact01.search.subsets.screen.kernel import FINISHED, Rivals, ScreenState, screen_subsets
from exact01.search.subsets.screen.layout import SIDE, new_network
from exact01.search.subsets.selection import Selection
from exact01.search.subsets.survivors import Survivor

SLICE_WORK = 2_000_000  # a few milliseconds
CALL_WORK = 20_000
MIN_BUDGET = 1_000_000
BUDGET_PER_ROW = 150
MAX_BUDGET = 100_000_000  # caps the work for one subset, so that Ctrl-C stays prompt
MEMORY = 0.7  # the weight of all earlier subsets against the last
PROOF_NUMBERS = 1 << 22  # no subset's record may be longer than half of this
NO_RIVALS = Rivals(np.zeros((0, 0), bool), np.zeros(0, np.int64), np.zeros(0, np.int64))


class Screened(NamedTuple):
    """`refuted` subsets in a row cannot beat the cutoff. If `found_open`, the next one may."""

    refuted: int
    found_open: bool
    work: int
    has_candidate: bool = False  # whether the kernel has left a classifier on it that seems to


class ScreenBudget:
    """How much the screen may spend on one subset: what recent solvers took, less where most stay open.

    Cones are far cheaper than an engine on columns of few values, and far dearer on many distinct points.
    """

    def __init__(self, rows: int) -> None:
        self._least, self._solver_work, self._hit_rate = MIN_BUDGET + BUDGET_PER_ROW * rows, 0.0, 1.0

    def work(self, has_second_screen: bool = False) -> int:
        least, saving = self._least, self._hit_rate * self._solver_work
        if has_second_screen:
            return min(MAX_BUDGET, int(policy.LEAST_CONES_SHARE * least + policy.CONES_SHARE * saving))
        return min(MAX_BUDGET, int(least + saving))

    def note_refuted(self, subsets: int) -> None:
        self._hit_rate = 1 - (1 - self._hit_rate) * MEMORY ** min(subsets, 1000)

    def note_solved(self, work: int) -> None:
        self._hit_rate *= MEMORY
        self._solver_work = MEMORY * self._solver_work + (1 - MEMORY) * work


class Screener:
    """For subsets of at most `size` features.

    With `whole_size`, it takes only the numbering of all that have this size, and refutes families of them.
    """

    def __init__(self, selection: Selection, size: int, whole_size: bool, recording: bool = False) -> None:
        self._selection, table = selection, selection.table
        widest = sum(sorted(map(len, selection.space.features))[-size:])
        proof = np.zeros(PROOF_NUMBERS if recording else 0, np.int64)
        proof[:1] = 1
        picks = size - len(selection.fixed)
        families = selection.families if whole_size and 1 < picks < len(selection.free) else NO_FAMILIES
        self._state = ScreenState(
            families,
            new_stems(families, picks),
            *new_partitions(table, widest),
            *new_network(len(table.nets)),
            np.zeros(widest, np.int64),
            proof,
        )

    def refute(
        self,
        numbering: Numbering,
        start: int,
        stop: int,
        cutoff: int,
        budget: int,
        rivals: Rivals = NO_RIVALS,
    ) -> Screened:
        """Some subsets from `start` to before `stop`."""
        table, places, last = self._selection.table, numbering.places(start), numbering.places(stop - 1)
        verdict, work = screen_subsets(
            table, numbering.choices, rivals, self._state, places, last, cutoff, budget, SLICE_WORK
        )
        reached = stop if verdict == FINISHED else numbering.number(places)
        return Screened(reached - start, verdict in (OPEN, IMPROVES), work + CALL_WORK, verdict == IMPROVES)

    def screen(
        self, numbering: Numbering, start: int, stop: int, bounds: SizeBounds, cap: int, budget: int
    ) -> Screened:
        """`refute`, below both `cap` and the best. It may lower the best."""
        selection, cutoff = self._selection, min(cap, bounds.upper)
        screened = self.refute(numbering, start, stop, cutoff, budget)
        if screened.has_candidate and selection.space.ranges is None:
            features = numbering.features(start + screened.refuted)
            bounds.offer(self._centre(len(selection.space.columns_of(features))))
            if bounds.upper < cutoff:
                recount = selection.dataset.features.floats.size + 10 * CALL_WORK
                return Screened(screened.refuted, False, screened.work + recount)
        return screened

    def survivor(self, columns: list[int]) -> Survivor:
        """The subset, with these columns, on which the last call has stopped."""
        table, parts = self._selection.table, self._state.parts
        kept = np.flatnonzero(parts.nets[: parts.counts[len(columns)]])
        nets = parts.nets[kept]
        return Survivor(columns, parts.members[kept], nets, forced_beside(table, int(np.abs(nets).sum())))

    def _centre(self, width: int) -> Direction:
        """The classifier that the kernel has left, in the data's own units."""
        selection, state = self._selection, self._state
        centre = state.stack.centre.tolist()
        terms = [Fraction(0)] * len(selection.scaled)
        intercept = -Fraction(centre[width]) * int(state.net.state[SIDE])
        for column, weight in zip(state.columns[:width].tolist(), centre, strict=False):
            terms[column] = Fraction(weight) * selection.scaled[column].scale
            intercept -= terms[column] * selection.scaled[column].least
        terms += [intercept] * selection.space.intercept
        return direction_of(terms)

    def take_proof(self) -> bytes:
        """The records of the subsets that cones have refuted since the last call."""
        proof = self._state.proof
        numbers, proof[0] = proof[1 : proof[0]], 1
        return many_numbers(numbers)
