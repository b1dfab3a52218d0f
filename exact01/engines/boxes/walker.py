"""One thread's stack of boxes: loading a unit of work into it, and handing parts of it back."""

from __future__ import annotations

import numpy as np

from exact01.base.arrays import Ints
from exact01.engines.boxes import layout
from exact01.engines.boxes.frame import Box, Frame
from exact01.engines.boxes.lemmas import Lemma, LemmaStore
from exact01.engines.boxes.recorder import BoxRecorder
from exact01.engines.boxes.workspace import BoxWorkspace
from exact01.problem.facts import Record


class BoxWalker(BoxWorkspace):
    """Searches boxes of `frame`, whose rows are those called `row_ids` in the problem of `lemmas`."""

    def __init__(self, frame: Frame, row_ids: Ints, lemmas: LemmaStore) -> None:
        self.frame, self.row_ids, self.lemmas = frame, row_ids, lemmas
        self.weights = lemmas.problem.weights[row_ids]
        super().__init__(layout.BoxTable(frame.quantised, self.weights, row_ids), lemmas.words)
        self._usable = np.empty((0, 2), dtype=np.int64)
        self._recorder: BoxRecorder | None = None

    def new_record(self) -> Record | None:
        matrices = self.frame.conditioned.basis, self.frame.matrix
        return Record(Box.faces(len(self._stack.best)), matrices) if self.lemmas.proof_log else None

    def load(self, box: Box, cutoff: int, record: Record | None = None) -> None:
        self._recorder = BoxRecorder(record, box, self.lemmas, len(self._stack.levels)) if record else None
        self._usable = self._usable[:0]
        self.take_up(self.lemmas.within(self.row_ids))
        self.start(box, cutoff)

    def advance(self, cutoff: int, work: int) -> tuple[int, int]:
        """`search_on`, with the lemmas and the record."""
        learnt = layout.Learnt(
            self.lemmas.members, self.lemmas.least, self._usable, self.lemmas.problem.weights
        )
        reason, done = self.search_on(cutoff, work, learnt, self._recorder.log if self._recorder else None)
        if self._recorder:
            self._recorder.drain()
            if reason == layout.DONE:
                self._recorder.seal([])
        return reason, done

    def top(self) -> tuple[Box, int, Ints]:
        """The current box, the weight wrong in all of it, and its undecided rows."""
        index = self.state["top"]
        high = self._lane(index, layout.ROW_HIGH).astype(np.int64)
        rows = high << 16 | self._lane(index, layout.ROW_LOW)
        return self.box_at(index), int(self._stack.levels[index]["wrong"]), rows

    def count_data(self, rows: Ints) -> int:
        """How many of `rows` are data, and not sides of a box. They come first."""
        return int((self.row_ids[rows] < self.lemmas.data_rows).sum())

    def close_top(self, lemma: Lemma) -> None:
        if self._recorder:
            self._recorder.close(lemma.proof)
        self.state["top"] -= 1

    def tie_tolerance(self) -> float:
        level = self._stack.levels[self.state["top"]]
        return layout.tie_tolerance(int(level["depth"]), len(self._stack.best) - 1, int(level["stalls"]))

    def take_up(self, lemmas: Ints, level: int = 0) -> None:
        """Use lemmas from now on within the box at `level`.

        None of their rows may be wrong in the current box, and so none is in any box above it.
        """
        if len(lemmas):
            known = set(self._usable[:, 0].tolist())
            new = [(lemma, level) for lemma in lemmas.tolist() if lemma not in known]
            self._usable = np.concatenate([self._usable, np.array(new, dtype=np.int64).reshape(-1, 2)])

    def give_away(self) -> list[Box]:
        """Remove half of the largest boxes that are still to be visited, and return them."""
        for index in range(1, self.state["top"]):
            level = self._stack.levels[index]
            if level["pending"]:
                entries = self._stack.pending[index, : level["pending"]].tolist()
                level["pending"] = len(entries[1::2])
                self._stack.pending[index, : level["pending"]] = entries[1::2]
                box = self.box_at(index)
                cells = {entry: box.part(int(level["cuts"]), entry) for entry in entries[::2]}
                if self._recorder:
                    self._recorder.give(index, int(level["cuts"]), cells)
                return list(cells.values())
        return []

    def remaining(self, seal: bool = True) -> list[Box]:
        """The boxes that are still to be searched, the next one last. `seal` stores the proof so far."""
        top, open_levels = int(self.state["top"]), []
        if (top == 0 and self._stack.levels[0]["pending"]) or (
            top == 1 and not self._stack.levels[1]["cuts"]
        ):
            return [self.box_at(0)]
        for index in range(1, top + 1):
            box, level = self.box_at(index), self._stack.levels[index]
            cuts = int(level["cuts"])
            entries = self._stack.pending[index, : level["pending"]].tolist() if cuts else [0]
            open_levels.append(
                (cuts, int(level["halved"]), {entry: box.part(cuts, entry) for entry in entries})
            )
        if self._recorder and seal:
            self._recorder.seal(open_levels)
        return [cell for *_, cells in open_levels for cell in cells.values()]
