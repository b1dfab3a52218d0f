"""Branch and bound on the sides of points, with Lagrangian bounds from weighted searches.

A weighted search reaches only the supported outcomes, those on the convex hull. An outcome that is wanted
but lies inside the hull is dominated by a convex combination of two classifiers, so the search fixes the side
of a point on which they differ. That separates them, and each branch has a hull of its own.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from exact01.base.arrays import Array, Bools
from exact01.base.classifiers import LinearClassifier
from exact01.base.criterion import Criterion
from exact01.base.dataset import Dataset
from exact01.base.errors import SolverError
from exact01.base.numbers.rationals import Exact
from exact01.base.recount import Answer
from exact01.base.run import Run
from exact01.engines.portfolio import first_engine
from exact01.exact.rows import Direction
from exact01.models.space import WeightSpace
from exact01.runtime.recording.proof_log import ProofLog
from exact01.search.contract import Context, Saved, Search, never
from exact01.search.floors.branching import NodeOutcomes, wanted_corners
from exact01.search.floors.certificate import tree_records
from exact01.search.floors.exhaustive import exhaust, exhausting_cost
from exact01.search.floors.points import PlaneCriterion, PointCosts
from exact01.search.floors.pool import SolutionPool
from exact01.search.floors.priced import PricedSearch
from exact01.search.floors.prices import log_ratio
from exact01.search.floors.region import Prices
from exact01.search.floors.thresholds import simplest_in_time
from exact01.search.floors.tree import (
    PricedQuery,
    PricedRecord,
    SideNode,
    SubsetFamily,
    restored_tree,
    saved_tree,
)

EXPLORING_ROUNDS = 4  # of brief searches, before any long one
EXPLORED_PRICES = 6  # in each round, for the frontier
FEW_SEARCHES = 8  # before which trying every labelling is not considered
SEARCHES_AHEAD_PER_SEARCH = 4  # for the frontier. By a criterion, it is 1.
SEARCHES_PER_FRONTIER_POINT = 10
REPORTED_BOUNDS = 3


class FloorSearch(Search):
    """Finds the best outcome by a criterion or, without one, every undominated outcome.

    Whatever is attainable and still wanted lies in one of the `open` nodes. It ignores `until`.
    """

    def __init__(
        self,
        dataset: Dataset,
        space: WeightSpace,
        context: Context,
        criterion: Criterion | None,
        gap: int = 0,
    ) -> None:
        super().__init__(dataset, space, context, gap=gap)
        self.criterion, self.run = criterion, context.run
        has_budget = criterion is not None and criterion.max_positives is not None
        self.points = points = PointCosts(dataset, space.intercept, has_budget)
        self.pool = SolutionPool(points, space, PlaneCriterion(criterion, points) if criterion else None, gap)
        self.root = SideNode(SubsetFamily(space), {}, (0, points.most_x), _first_ratio(points, has_budget))
        self.open = [self.root]
        self.searches = 0
        self._is_recording = context.supervisor.proof_log is not None
        self._engine = first_engine(context.options.engine, space.width)
        self._is_explored = False
        self._reported_lower = 0
        self._under_way: PricedSearch | None = None
        for direction in space.first_directions():
            self.offer(direction)

    # What is known

    @property
    def best(self) -> Direction:
        """If nothing that meets the floors is known, the direction that comes closest."""
        return self.pool.closest()

    def offer(self, direction: Direction) -> None:
        self.pool.offer(direction, self.root.family)

    def bounds(self) -> tuple[int | None, int]:
        """The objective's two ends. F1 is no weight, so for it they are the best classifier's errors and 0.

        For the whole frontier, they are None and the number of its points that are proved.
        """
        pool = self.pool
        if self.criterion is None:
            return None, int(self.are_proved(pool.x[pool.frontier], pool.y[pool.frontier]).sum())
        if self.criterion.objective == "f1":
            best = pool.best
            return None if best is None else sum(self.points.in_weights(pool.x[best], pool.y[best])), 0
        return None if (loss := pool.best_loss) is None else int(loss), self._lower_for_reports()

    def _lower_for_reports(self) -> int:
        """With long integers, each bound of a node would cost a report a millisecond."""
        least = self._least_loss_by(REPORTED_BOUNDS if self.points.outcome_type is object else None)
        self._reported_lower = 0 if least is None else max(self._reported_lower, int(least))
        return self._reported_lower

    @property
    def is_finished(self) -> bool:
        return not any(len(wanted_corners(self.pool, node).top) for node in self.open)

    @property
    def engine(self) -> str:
        return self._engine

    def least_loss(self) -> Exact | None:
        """No classifier that meets the floors has less. None if there is no such classifier."""
        return self._least_loss_by(None)

    def _least_loss_by(self, latest: int | None) -> Exact | None:
        """Going by only the `latest` bounds of each node is quicker, and may give less."""
        criterion, best_loss, priced = self.pool.criterion, self.pool.best_loss, self._under_way
        assert criterion is not None
        losses = [] if best_loss is None else [max(0, best_loss - self.gap)]
        for node in self.open:
            bounds = [*node.bounds, priced.bound] if priced and priced.node is node else node.bounds
            steps = self.pool.wanted.between(*node.span).surviving(bounds)
            if len(steps.top):
                x, y = steps.least_outcomes(bounds[-latest:] if latest else bounds)
                place = criterion.best(x, y)
                losses.append(criterion.loss(x[place], y[place]))
        return min(losses, default=None)

    def are_proved(self, x: Array, y: Array) -> Bools:
        """Of outcomes that no member of the pool dominates, those that no classifier does."""
        is_proved = np.ones(len(x), bool)
        for node in self.open:
            is_proved &= ~(node.may_attain(x - 1, y) | node.may_attain(x, y - 1))
        return is_proved

    def classifier(self, run: Run) -> LinearClassifier:
        return simplest_in_time(self.dataset, self.space, self.best, run)

    def answer(self, run: Run) -> Answer[LinearClassifier]:
        assert self.criterion is not None
        least_loss = self.least_loss()
        counts_errors = self.criterion.objective == "errors" and least_loss is not None
        lower = int(least_loss or 0) if counts_errors else self.points.merged.unavoidable()
        answer = Answer(self.classifier(run), lower, self.engine, self.ending, self.is_exact, self.gap)
        return replace(answer, criterion=self.criterion, least_loss=least_loss)

    # The search

    def solve(self, until: Callable[[], bool] = never) -> None:
        if self._under_way:  # from a checkpoint
            self._branch(self._under_way.node, self._finish(self._under_way))
        cost = self._exhausting_cost()
        if cost and not self._is_explored:
            self.explore()
        while self.open:
            if self._searches_ahead() < cost or not len(wanted_corners(self.pool, self.open[-1]).top):
                self._step(self.open[-1])
            elif method := exhaust(self.pool, self.dataset, self.run):
                self._engine = method
                self.open = []
            else:
                cost = math.inf
            self.context.supervisor.save_if_due()

    def _exhausting_cost(self) -> float:
        """Trying every labelling proves nothing until it ends, and leaves no record."""
        if self._is_recording or self.context.options.engine != "auto":
            return math.inf
        most_seconds = min(self.run.remaining / 2, self.context.supervisor.seconds_between_saves)
        cost = exhausting_cost(self.pool, most_seconds)
        # Whole weights have no kernel to wait for, so a short enumeration need not follow any search.
        return 0 if cost < FEW_SEARCHES and self.space.ranges is not None else cost

    def _searches_ahead(self) -> int:
        """A guess at how many weighted searches are yet to come. It is 0 while they are still few."""
        if self.searches < FEW_SEARCHES and self.space.ranges is None:
            return 0
        if self.criterion:
            return self.searches
        points = len(self.pool.frontier)
        return SEARCHES_AHEAD_PER_SEARCH * self.searches + SEARCHES_PER_FRONTIER_POINT * points

    def explore(self) -> None:
        """Brief searches along the hull, so that a time limit finds good classifiers everywhere."""
        tried: set[Prices] = set()
        for _ in range(EXPLORING_ROUNDS):
            if not len((corners := wanted_corners(self.pool, self.root)).top):
                break
            self.run.check()
            outcomes = NodeOutcomes(self.pool, self.root, corners)
            for prices in (
                [outcomes.hull_prices()] if self.criterion else outcomes.prices_along_hull(EXPLORED_PRICES)
            ):
                if prices not in tried:
                    tried.add(prices)
                    self._search(self.root, self._to_beat_the_pool(prices), is_brief=True)
        self._is_explored = True

    def _to_beat_the_pool(self, prices: Prices) -> PricedQuery:
        costs = prices.cost(self.pool.x, self.pool.y)
        return PricedQuery(prices, int(costs.min()), self.pool.directions[costs.argmin()])

    def _step(self, node: SideNode) -> None:
        """Close the node, find a classifier in it, prove a bound for it, or branch."""
        corners = wanted_corners(self.pool, node)
        if not len(corners.top):
            self.open.pop()
            return
        self.run.step()
        if self.criterion:  # what is wanted only shrinks, so the rest need not be looked at again
            node.span = int(corners.first[0]), int(corners.last[-1])
        outcomes = NodeOutcomes(self.pool, node, corners)
        if prices := outcomes.separating_prices():
            self._branch(node, self._search(node, outcomes.query(prices)))
        elif query := self._unproved_hull_edge(node, outcomes):
            self._branch(node, self._search(node, query))
        else:
            self._branch(node, outcomes.split())

    def _unproved_hull_edge(self, node: SideNode, outcomes: NodeOutcomes) -> PricedQuery | None:
        """The root's bound is all that its unvisited branches would have at a time limit."""
        if node is not self.root or self.criterion is None:
            return None
        query = self._to_beat_the_pool(outcomes.hull_prices())
        is_proved = any(prices == query.prices and least >= query.target for prices, least in node.bounds)
        return None if is_proved else query

    def _branch(self, node: SideNode, children: list[SideNode]) -> None:
        if not children:
            return
        if self._is_recording:
            node.children = children
        self.open[-1:] = children[::-1]

    def _restored(self, node: SideNode, query: PricedQuery, saved: Saved | None) -> PricedSearch:
        context = self.context._replace(run=self.run.part())
        priced = PricedSearch(self.dataset, self.points, node, query, context)
        if priced.search and saved:
            priced.search.restore(saved)
        return priced

    def _search(self, node: SideNode, query: PricedQuery, is_brief: bool = False) -> list[SideNode]:
        """If the search can neither find nor rule out anything, it returns children that can."""
        self.run.step()
        node.usual_ratio = log_ratio(query.prices)
        context = self.context._replace(run=self.run.part(threads=1 if is_brief else None))
        priced = PricedSearch(self.dataset, self.points, node, query, context, self.run.check)
        return self._finish(priced, is_brief)

    def _finish(self, priced: PricedSearch, is_brief: bool = False) -> list[SideNode]:
        node, self._under_way = priced.node, priced
        priced.solve(is_brief)
        if priced.search:
            self._engine, self.searches = priced.search.engine, self.searches + 1
        if self._is_recording:
            node.searches.append(priced.record().without_engines())
        node.bounds.append(priced.bound)
        found = priced.found and self.pool.offer(priced.found, node.family)
        self.run.check()  # a search that was stopped stays under way, for a checkpoint
        self._under_way = None
        if is_brief or priced.is_refuted:
            return []
        if found is None:
            raise SolverError("a weighted search ended with neither a classifier nor a proof")
        if (point := priced.weighting.most_undercharged(self.points.rows.signs(found))) is None:
            return []
        return node.split_on_subset(found) if node.family.count > 1 else node.split_on_point(point)

    # Certificates and checkpoints

    def proof(self, proof_log: ProofLog) -> Iterator[bytes]:
        return tree_records(self.root, self.pool, self.least_loss(), self._restored, proof_log)

    def saved(self) -> Saved:
        priced = self._under_way
        return saved_tree(self.root, self.open) | {
            "directions": [[hex(term) for term in direction] for direction in self.pool.directions],
            "under_way": priced.record().saved() if priced and self._is_explored else None,
            "explored": self._is_explored,
            "searches": self.searches,
            "gap": self.gap,
        }

    def restore(self, saved: Saved) -> None:
        directions = [tuple(int(term, 16) for term in direction) for direction in saved["directions"]]
        space = self.space
        if not all(len(each) == space.width and space.admits(each, space.sizes[-1]) for each in directions):
            raise ValueError
        self.pool.add(directions)
        if saved["gap"] > self.gap:  # that run has closed nodes which this one must search
            return
        self.root, self.open = restored_tree(saved, self.root.family)
        self._is_explored, self.searches = bool(saved["explored"]), int(saved["searches"])
        if saved["under_way"]:
            record = PricedRecord.restored(saved["under_way"])
            self._under_way = self._restored(self.open[-1], record.query, record.state)


def _first_ratio(points: PointCosts, has_budget: bool) -> float:
    """The log2 of the price ratio to start from: equal weights, or a row's mean weight for its place."""
    if has_budget:
        return math.log2(points.most_y) - math.log2(points.most_x)
    ratio = math.log2(points.units[0]) - math.log2(points.units[1])
    # Beyond this, one class outweighs all of the other already, and a price might not fit in 64 bits.
    return min(max(ratio, -math.log2(points.most_x + 1)), math.log2(points.most_y + 1))
