"""The problem of choosing features, as all its searches share it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from math import comb
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from exact01.base.arrays import Ints
from exact01.base.compiling import off_the_clock
from exact01.base.dataset import Dataset
from exact01.base.run import Run
from exact01.engines.options import EngineOptions
from exact01.models.levels import column_levels
from exact01.models.space import WeightSpace
from exact01.search.subsets.numbering import Numbering
from exact01.search.subsets.screen.families import FamilyTable, family_table
from exact01.search.subsets.screen.table import ScreenTable, screen_table

if TYPE_CHECKING:
    from exact01.search.subsets.survivors.screen import SurvivorScreen

# Choosing an order pays from this many subsets. It looks at so many of the heaviest points of each class.
MIN_SUBSETS_TO_ORDER = 200_000
ORDERING_POINTS = 4096
ORDERING_BATCH = 512
MAX_ORDERED_FEATURES = 64
DISCOUNT = 3.0  # on a pair, for each further column that parts it

Value = TypeVar("Value")


def shared_by_searches(work_out: Callable[..., Value]) -> Callable[..., Value]:
    """For a function of a data set and an intercept. Its other arguments must not change its value."""
    known: WeakKeyDictionary[Dataset, dict[bool, Value]] = WeakKeyDictionary()

    def shared(dataset: Dataset, intercept: bool, *others: object) -> Value:
        if intercept not in known.setdefault(dataset, {}):
            known[dataset][intercept] = work_out(dataset, intercept, *others)
        return known[dataset][intercept]

    return shared


_shared_table = shared_by_searches(screen_table)


class Selection:
    """Every subset has the `fixed` features and some of the `free` ones. Making one may raise OutOfTime.

    Features of few values come first: sorted by them, rows that may conflict lie close together. Among
    equals they keep to `order`, which is chosen here unless a saved search has one.
    """

    def __init__(
        self,
        dataset: Dataset,
        space: WeightSpace,
        options: EngineOptions,
        run: Run,
        order: Sequence[int] | None = None,
    ) -> None:
        self.dataset, self.space, self.options = dataset, space, options
        self.table, self.scaled = _shared_table(dataset, space.intercept, run)
        for column in range(len(space.ranges or ())):
            run.step()
            column_levels(dataset.features, column, run.step)  # now, as the search could not pause for it
        self.order = self._chosen_order(run) if order is None else list(order)
        self.fixed = [choices[0] for choices in space.required if len(choices) == 1]
        self.free = sorted(
            (feature for feature in self.order if feature not in self.fixed),
            key=lambda feature: max(self.table.levels[column] for column in space.features[feature]),
        )

    def _chosen_order(self, run: Run) -> list[int]:
        space, table, count = self.space, self.table, len(self.space.features)
        if (
            comb(count, space.sizes[-1]) < MIN_SUBSETS_TO_ORDER
            or space.has_groups
            or (table.levels > 2).any()
        ):
            return list(range(count))
        return _by_importance(self.dataset, space.intercept, run)

    def numbering(self, size: int) -> Numbering:
        return Numbering(self.space, self.fixed, self.free, size - len(self.fixed))

    @cached_property
    def families(self) -> FamilyTable:
        free = [self.space.features[feature] for feature in self.free]
        return family_table(self.table, self.space.columns_of(self.fixed), free)

    @cached_property
    def second_screen(self) -> SurvivorScreen:
        with off_the_clock():
            from exact01.search.subsets.survivors.screen import SurvivorScreen
        return SurvivorScreen(self.table)


@shared_by_searches
def _by_importance(dataset: Dataset, intercept: bool, run: Run) -> list[int]:
    """Columns of two values, with those first that part the nearest opposite points.

    A good subset must part most of those, so families that lack these columns fall early. The score is that
    of Jeroslow and Wang for satisfiability, with a clause for each pair.
    """
    table, _ = _shared_table(dataset, intercept, run)
    positives, negatives = _nearest_opposites(table, run)
    parts = (table.codes[:, positives] != table.codes[:, negatives]).astype(np.float32)
    weights = np.minimum(table.nets[positives], -table.nets[negatives])
    left, order = np.ones(len(parts), bool), []
    for _ in range(min(len(parts), MAX_ORDERED_FEATURES)):
        run.step()
        widths = parts.sum(axis=0)
        scores = parts @ (weights * DISCOUNT ** -np.minimum(widths, 40)).astype(np.float32)
        order.append(int(np.where(left, scores, -1).argmax()))
        parts[order[-1]], left[order[-1]] = 0, False
    return order + np.flatnonzero(left).tolist()


def _nearest_opposites(table: ScreenTable, run: Run) -> tuple[Ints, Ints]:
    """Each of the heaviest positive points, and the negative one that shares most columns with it."""
    heaviest = np.argsort(-np.abs(table.nets), kind="stable")
    positives, negatives = (heaviest[table.nets[heaviest] * side > 0][:ORDERING_POINTS] for side in (1, -1))
    if not len(positives) or not len(negatives):
        return positives[:0], negatives[:0]
    signs, nearest = 2 * table.codes[:, negatives].astype(np.float32) - 1, []
    for start in range(0, len(positives), ORDERING_BATCH):
        run.step()
        batch = 2 * table.codes[:, positives[start : start + ORDERING_BATCH]].astype(np.float32) - 1
        nearest.append((batch.T @ signs).argmax(axis=1))
    return positives, negatives[np.concatenate(nearest)]
