"""Which kernel takes a subset."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from exact01.engines.portfolio import has_many_ties
from exact01.runtime.tasks import Steps
from exact01.search.subsets.screen.layout import MAX_AXES
from exact01.search.subsets.screen.table import ScreenTable
from exact01.search.subsets.survivors import Survivor
from exact01.search.subsets.survivors.continuous import refute_by_boxes
from exact01.search.subsets.survivors.tied import column_axis, refute_by_pairs


class SurvivorScreen:
    """All threads may share one."""

    def __init__(self, table: ScreenTable) -> None:
        self._table = table
        self._axis = cache(lambda column: column_axis(table, column))

    def refute(self, survivor: Survivor, cutoff: Callable[[], int]) -> Steps[bool]:
        """True if no rule on the subset gets less than `cutoff()` wrong. That may fall meanwhile."""
        nets = survivor.nets
        if len(survivor.columns) > MAX_AXES or not nets.min(initial=0) < 0 < nets.max(initial=0):
            return False
        axes = list(map(self._axis, survivor.columns))
        if has_many_ties([axis.ties[0] for axis in axes]):
            return (yield from refute_by_pairs(axes, survivor, cutoff))
        return (yield from refute_by_boxes(self._table, survivor, cutoff))
