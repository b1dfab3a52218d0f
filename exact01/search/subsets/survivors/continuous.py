"""The kernel of `boxes`, for a subset with few ties."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from exact01.engines.boxes import layout
from exact01.engines.boxes.search import SLICE_WORK
from exact01.engines.boxes.shape import staggered
from exact01.engines.boxes.workspace import BoxWorkspace
from exact01.exact.algebra import is_invertible
from exact01.exact.rows import dyadic_integers
from exact01.runtime.tasks import Steps
from exact01.search.subsets import policy
from exact01.search.subsets.screen.table import ScreenTable
from exact01.search.subsets.survivors import Survivor
from exact01.search.subsets.survivors.framing import framed_rows

SETUP_WORK = 150_000
SETUP_WORK_PER_CELL = 5
CALL_WORK = 10_000
MAX_SIZE = 1e100  # of a frame, so that no product overflows or vanishes
MIN_MEAN_ENTRY = 1000  # rounded columns that are nearly dependent leave rows too coarse to decide


def refute_by_boxes(table: ScreenTable, survivor: Survivor, cutoff: Callable[[], int]) -> Steps[bool]:
    """True if no rule on the subset gets less than `cutoff()` wrong. That may fall meanwhile."""
    columns, lengths = np.array(survivor.columns), staggered(np.ones(len(survivor.columns) + 1))
    frame, rows = framed_rows(table, columns, survivor.rows, survivor.nets, lengths)
    yield SETUP_WORK + SETUP_WORK_PER_CELL * rows.size
    is_sound = 1 / MAX_SIZE < np.abs(frame).max() < MAX_SIZE and is_invertible(dyadic_integers(frame))
    if not is_sound or np.abs(rows).mean() < MIN_MEAN_ENTRY:
        return False
    workspace = BoxWorkspace(layout.BoxTable(rows, np.abs(survivor.nets), np.arange(len(rows))))
    budget, last_depth = policy.MAX_SECOND_SCREEN_WORK, layout.MAX_HALVINGS * len(survivor.columns)
    workspace.start_all_faces(cutoff() - survivor.forced)
    while budget > 0:
        reason, work = workspace.search_on(cutoff() - survivor.forced, SLICE_WORK)
        yield work + CALL_WORK
        budget -= work + CALL_WORK
        if workspace.take_find():
            return False
        if reason == layout.DONE:
            return True
        if reason == layout.TIED and workspace.box_at(workspace.state["top"]).depth >= last_depth:
            return False
    return False
