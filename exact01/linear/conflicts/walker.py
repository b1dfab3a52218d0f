"""One thread's search tree: loading a unit of work, settling what floats cannot, and giving parts away."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from exact01.base.arrays import Floats
from exact01.base.errors import SolverError
from exact01.base.schedule import Steps
from exact01.exact.separability import Conflict, separate
from exact01.linear.conflicts import layout
from exact01.linear.conflicts.kernel import advance
from exact01.linear.conflicts.layout import FREE, RIGHT, WRONG, Table
from exact01.linear.conflicts.vectors import padded
from exact01.linear.engine import Job

NAME = "conflicts"
SLICE_WORK = 1_000_000
MIN_SLOTS, MAX_SLOTS, POOL_BYTES = 64, 1024, 2**24
# What exact arithmetic in Python costs, in the kernel's units of work.
CALL_WORK, SEPARATE_WORK = 20_000, 200_000


@dataclass(frozen=True)
class Subtree:
    """The unit of work: the directions that get the rows `right` right, with the rows `wrong` written off."""

    wrong: tuple[int, ...] = ()
    right: tuple[int, ...] = ()


def _new_tree(count: int) -> layout.Tree:
    return layout.Tree(
        state=np.zeros(1, dtype=layout.STATE),
        trail=np.zeros(count, dtype=np.int64),
        ceded=np.zeros(count, dtype=bool),
        status=np.full(count, FREE, dtype=np.int8),
        spare=np.zeros(count, dtype=np.int64),
        demand=np.zeros(count, dtype=np.int32),
        blame=np.zeros(count),
    )


def _new_pool(count: int, size: int) -> layout.Pool:
    slots = min(MAX_SLOTS, max(MIN_SLOTS, POOL_BYTES // count))
    return layout.Pool(
        members=np.zeros((slots, size), dtype=np.int32),
        sizes=np.zeros(slots, dtype=np.int64),
        holds=np.zeros((count, slots), dtype=np.int8),
        spoilt=np.ones(slots, dtype=np.int32),
        used=np.zeros(slots, dtype=np.int64),
        order=np.zeros(slots, dtype=np.int64),
        keys=np.zeros((2, slots), dtype=np.int64),
        starts=np.zeros(layout.BUCKETS + 1, dtype=np.int64),
    )


def _new_basis(count: int, size: int) -> layout.Basis:
    return layout.Basis(
        costs=padded(np.zeros(count, dtype=np.float32), np.inf),
        reduced=padded(np.zeros(count, dtype=np.float32)),
        rows=np.zeros(size, dtype=np.int64),
        inverse=padded(np.zeros((size, size))),
        values=np.zeros(size),
        duals=np.zeros(size),
        prices=np.zeros(size, dtype=np.float32),
        step=padded(np.zeros(size)),
        scratch=padded(np.zeros((size, size))),
        support=np.zeros(size, dtype=np.int64),
    )


class Walker:
    def __init__(self, job: Job, table: Table, blame: Floats) -> None:
        self.job, self.table = job, table
        self._tree, self._basis = _new_tree(len(table.rows)), _new_basis(*table.rows.shape)
        self._pool = _new_pool(*table.rows.shape)
        self.state = self._tree.state[0]
        self.state["age"] = np.iinfo(np.int32).max  # there is no basis yet
        self.state["best"] = job.bounds.upper
        self._tree.blame[:] = blame

    def _load(self, unit: Subtree) -> None:
        status, state = np.full_like(self._tree.status, FREE), self.state
        status[list(unit.wrong)], status[list(unit.right)] = WRONG, RIGHT
        self._pool.spoilt[:] = self._pool.holds[list(unit.wrong)].sum(axis=0) + (self._pool.sizes == 0)
        self._tree.status[:] = status
        state["wrong"] = self.table.weights[list(unit.wrong)].sum()
        state["phase"], state["depth"], state["floor"] = layout.ENTER, 0, 0

    def _settle(self) -> int:
        """Decide exactly whether the rows not fixed wrong are separable. Returns the work done."""
        tree, state, bounds = self._tree, self.state, self.job.bounds
        kept = np.flatnonzero(tree.status != WRONG)
        answer = separate(self.job.conditioned.rows.take(kept), self.job.limits)
        if isinstance(answer, Conflict):
            self._basis.support[: len(answer.rows)] = kept[list(answer.rows)]
            state["phase"], state["proved"] = layout.STORE, len(answer.rows)
        else:
            bounds.offer(self.job.conditioned.to_original(answer))
            if bounds.upper > state["wrong"]:
                raise SolverError("a separating direction failed its exact recount")
        return SEPARATE_WORK + 10 * self.table.rows.size + 50 * self.table.rows.shape[1] ** 3

    def _advance(self, cap: int, work: int) -> tuple[bool, int]:
        """Search on. Returns whether the unit is finished, and the work done."""
        state, bounds = self.state, self.job.bounds
        state["cutoff"], state["best"] = min(cap, bounds.upper), min(state["best"], bounds.upper)
        before = int(state["work"])
        reason = advance(self.table, self._tree, self._pool, self._basis, work)
        done = int(state["work"]) - before + CALL_WORK
        if reason == layout.STUCK:
            done += self._settle()
        elif reason == layout.FOUND and np.isfinite(self._basis.duals).all():
            bounds.offer(self.job.conditioned.from_white(-self._basis.duals[:-1]))
        return reason == layout.DONE, done

    def new_record(self) -> None:
        return None

    def search(
        self, unit: Subtree, cap: int, on_pause: Callable[[], None], record: None = None
    ) -> Iterator[int]:
        self._load(unit)
        while True:
            finished, work = self._advance(cap, SLICE_WORK)
            if finished:
                yield work
                return
            on_pause()
            yield work

    def pack(self) -> Steps[int]:
        """Prove the bound of one packing, without branching, as it grows. Returns that bound."""
        self._load(Subtree())
        finished = False
        while not finished and self.state["depth"] == 0:
            finished, work = self._advance(self.job.bounds.upper, SLICE_WORK // 4)
            self.job.bounds.prove(int(self.state["floor"]), NAME)
            yield work
        return int(self.state["floor"])

    def give_away(self) -> list[Subtree]:
        """Remove the highest case that is still to be visited, and return it."""
        tree = self._tree
        trail = tree.trail[: self.state["depth"]]
        owed = np.flatnonzero((tree.status[trail] == WRONG) & ~tree.ceded[: len(trail)])
        if not len(owed):
            return []
        status, highest = tree.status.copy(), owed[0]
        tree.ceded[highest] = True
        status[trail[highest:]], status[trail[highest]] = FREE, RIGHT
        return [Subtree(*(tuple(np.flatnonzero(status == fixed).tolist()) for fixed in (WRONG, RIGHT)))]
