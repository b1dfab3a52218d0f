"""The exact arg-max model, by branching on conflicts under a bound from two-class problems.

Ask of each row only that it beat one chosen rival, and let each pair of classes have a boundary of its own.
That relaxation falls apart into ordinary linear problems, and the sum of their optima is a lower bound. If
the rows that it gets right can all be right in one arg-max model, the bound is attained. If not, they hold a
conflict, and each branch gives up one of the conflict's rows and insists on those before it.
"""

from __future__ import annotations

import heapq
from itertools import combinations, count
from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Bools, Ints
from exact01.exact.rows import Direction
from exact01.exact.separability import Conflict, Separator
from exact01.linear.bounds import Bounds
from exact01.linear.problem import Problem
from exact01.models.comparisons import Comparisons
from exact01.models.run import Run
from exact01.models.softmax import proposals

Pair = tuple[int, int]


class Boundary(NamedTuple):
    """A lower bound for one pair of classes, and a direction that attained it when it was last solved."""

    least: int
    direction: Direction | None


class Node(NamedTuple):
    """The models that get the `held` points right, charged in full for the `lost` ones."""

    lost: tuple[int, ...]
    held: tuple[int, ...]
    boundaries: dict[Pair, Boundary]


class ArgmaxSearch:
    """`best` gets exactly `upper` wrong, and no model gets less than `lower` wrong."""

    def __init__(self, run: Run, comparisons: Comparisons, weights: Ints) -> None:
        self.run, self.comparisons, self.weights = run, comparisons, weights
        self.best: Direction = (1,) * comparisons.rows.width
        self.upper, self.lower = int(weights[comparisons.wrong(self.best)].sum()), 0
        self._rival = comparisons.rivals[:, 0]

    def offer(self, direction: Direction) -> None:
        wrong = int(self.weights[self.comparisons.wrong(direction)].sum())
        if wrong < self.upper:
            self.best, self.upper = direction, wrong

    def _marked(self, points: tuple[int, ...]) -> Bools:
        marks = np.zeros(len(self.weights), bool)
        marks[list(points)] = True
        return marks

    def _pair_of(self, point: int) -> Pair:
        own, rival = int(self.comparisons.codes[point]), int(self._rival[point])
        return min(own, rival), max(own, rival)

    def _relax(self, node: Node, floor: int) -> tuple[int, Bools] | None:
        """The node's bound and the points that its relaxation gets right, if that is below `upper`."""
        codes, lost, held = self.comparisons.codes, self._marked(node.lost), self._marked(node.held)
        total = int(self.weights[lost].sum()) + sum(known.least for known in node.boundaries.values())
        right = ~lost
        for pair, known in node.boundaries.items():
            if total >= self.upper:
                return None
            inside = (codes == pair[0]) | (codes == pair[1])
            faces = (self._rival == pair[0]) | (self._rival == pair[1])
            members = np.flatnonzero(inside & (held | (faces & ~lost)))
            if not len(members):
                continue
            rows = self.comparisons.points.take(members, np.where(codes[members] == pair[0], 1, -1))
            cutoff = min(self.upper - total + known.least, int(self.weights[members].sum()) + 1)
            bounds = Bounds(Problem.of(rows, self.weights[members], held[members], cutoff))
            bounds.prove(known.least, "argmax")
            if known.direction is not None:
                bounds.offer(known.direction)
            try:
                self.run.close(bounds)
            finally:
                if not node.lost:  # the root's bound holds for every model, even if it is unfinished
                    proved = total - known.least + min(bounds.lower, bounds.upper)
                    self.lower = max(self.lower, min(proved, self.upper))
            if bounds.best is None:
                return None
            total += bounds.upper - known.least
            node.boundaries[pair] = Boundary(bounds.upper, bounds.best)
            right[members[rows.signs(bounds.best) <= 0]] = False
        return (max(total, floor), right) if total < self.upper else None

    def _conflict(self, right: Bools) -> list[int] | None:
        """Points among `right` that cannot all be right. If there are none, their model is offered."""
        found = self._separator.separate(self.comparisons.of(right), self.run.limits)
        if isinstance(found, Conflict):
            return [int(point) for point in np.unique(self.comparisons.owners(np.array(found.rows)))]
        self.offer(found)
        return None

    def _repair(self, right: Bools) -> None:
        """Look for a better model: drop the weakest point of each conflict until none is left."""
        right, leads = right.copy(), self.comparisons.leads(self.best).min(axis=1)
        while self.weights[~right].sum() < self.upper and (conflict := self._conflict(right)):
            self.run.step()
            right[min(conflict, key=lambda point: leads[point])] = False

    def _children(self, node: Node, conflict: list[int]) -> list[Node]:
        leads = self.comparisons.leads(self.best).min(axis=1)
        free = sorted((point for point in conflict if point not in node.held), key=lambda point: leads[point])
        children = []
        for place, point in enumerate(free):
            pair = self._pair_of(point)
            known = node.boundaries[pair]
            eased = known._replace(least=max(0, known.least - int(self.weights[point])))
            children.append(
                Node((*node.lost, point), (*node.held, *free[:place]), node.boundaries | {pair: eased})
            )
        return children

    def solve(self) -> None:
        """May raise OutOfTime or KeyboardInterrupt, which leave the bounds valid."""
        comparisons = self.comparisons
        self._separator = Separator(comparisons.rows)
        if self._conflict(np.ones(len(self.weights), bool)) is None:
            return
        self.lower = int(self.weights.min())
        for direction in proposals(comparisons, self.weights, self.run):
            self.offer(direction)
        nearest = comparisons.leads(self.best).argmin(axis=1)
        self._rival = comparisons.rivals[np.arange(len(nearest)), nearest]
        pairs = dict.fromkeys(combinations(range(comparisons.count), 2), Boundary(0, None))
        ticket = count()
        # The least bound first, and among equals the newest, which dives towards a model that attains it.
        waiting = [(self.lower, 0, Node((), (), pairs))]
        while waiting and waiting[0][0] < self.upper:
            floor, _, node = heapq.heappop(waiting)
            self.lower = max(self.lower, floor)
            self.run.step()
            if (relaxed := self._relax(node, floor)) is None:
                continue
            bound, right = relaxed
            if bound > floor and node.lost:
                heapq.heappush(waiting, (bound, -next(ticket) - 1, node))
            elif conflict := self._conflict(right):
                self._repair(right)
                for child in reversed(self._children(node, conflict)):
                    heapq.heappush(waiting, (bound, -next(ticket) - 1, child))
        self.lower = self.upper
