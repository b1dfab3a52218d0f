"""The search among subsets of the features, or among whole weights."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from exact01.base.classifiers import LinearClassifier
from exact01.base.dataset import Dataset
from exact01.base.recount import Answer, count_errors
from exact01.base.run import Run
from exact01.engines.search import Plan
from exact01.exact.rows import Direction
from exact01.models.outcome import Level
from exact01.models.space import WeightSpace
from exact01.runtime.recording.proof_log import ProofLog
from exact01.search.contract import Context, Saved, Search, never
from exact01.search.simplest import simplest_classifier
from exact01.search.subsets import policy
from exact01.search.subsets.certificate import subset_records
from exact01.search.subsets.engine import SubsetRecipe, size_engines
from exact01.search.subsets.path import new_path
from exact01.search.subsets.portfolio import PathPortfolio
from exact01.search.subsets.selection import Selection
from exact01.supervision.state import SearchState


class SubsetSearch(Search):
    """With `every_size`, the smaller numbers of features are searched beside the largest, for a path."""

    def __init__(
        self,
        dataset: Dataset,
        space: WeightSpace,
        context: Context,
        cutoff: int | None = None,
        gap: int = 0,
        every_size: bool = False,
    ) -> None:
        super().__init__(dataset, space, context, cutoff, gap)
        self._every_size = every_size
        self._path = new_path(
            dataset, space, space.sizes if every_size else space.sizes[-1:], self.cutoff, gap
        )
        self._largest = self._path[-1]
        self._state = SearchState(self._largest, context.supervisor.proof_log)
        self._order: list[int] | None = None  # of the features, once it is chosen
        self._portfolio: PathPortfolio | None = None
        for direction in space.first_directions(self._path[0].size):
            self.offer(direction)

    @property
    def best(self) -> Direction | None:
        return self._largest.best

    def bounds(self) -> tuple[int | None, int]:
        largest = self._largest
        return None if largest.best is None else largest.errors, min(self.cutoff, largest.lower)

    @property
    def is_finished(self) -> bool:
        return self._largest.closed

    @property
    def engine(self) -> str:
        return "subsets" if self.space.ranges is None else "integers"

    def offer(self, direction: Direction) -> None:
        """To the smallest size that has it, which passes it on to the larger ones."""
        fitting = (bounds for bounds in self._path if self.space.admits(direction, bounds.size))
        next(fitting, self._largest).offer(direction)

    def cut_off_at(self, cutoff: int) -> None:
        self.cutoff = cutoff
        self._largest.cut_off_at(cutoff)

    def solve(self, until: Callable[[], bool] = never) -> None:
        (options, run, supervisor), largest = self.context, self._largest
        run.step()
        if self._portfolio is None:
            selection = Selection(self.dataset, self.space, options, run, self._order)
            self._order = selection.order
            engines = size_engines(selection, self._path, run, supervisor.proof_log)
            # A checkpoint has given only the largest size its bound.
            largest.prove(max(largest.lower, selection.table.forced), self.engine)
            if largest.closed:
                return
            if self.is_cutoff_tight and engines[-1].numbering.count <= policy.MAX_SUBSETS_WITHOUT_SEEDING:
                engines[-1].seeded()
            self._portfolio = PathPortfolio(engines, run)
        else:
            # The engines go on from where they stopped, and not from the checkpoint.
            self._state = SearchState(largest, supervisor.proof_log)
            self._portfolio.reclaim()
        if not largest.closed:
            plan = Plan(self._portfolio.job, self._portfolio, self._portfolio.tasks)
            recipe = SubsetRecipe(self.dataset, self.space, options.engine, self.gap, self._order or ())
            supervisor.run_search(plan, self._state, recipe, until)
        if largest.closed:
            # A loop may keep many finished searches, which need none of their engines' memory.
            self._portfolio, self._state = None, SearchState(largest, supervisor.proof_log)

    def answer(self, run: Run) -> Answer[LinearClassifier]:
        if not self._every_size:
            return super().answer(run)
        # The largest size is tidied first, in case there is no time for all.
        directions = dict.fromkeys(bounds.best for bounds in self._path[::-1] if bounds.best is not None)
        rules = {own: simplest_classifier(self.dataset, self.space, own, run) for own in directions}
        errors = {own: count_errors(rule, self.dataset).weight for own, rule in rules.items()}
        path: list[Level] = []
        answer = None
        for bounds in self._path:
            assert bounds.best is not None
            rule = rules[bounds.best]
            # Tidying may have left a smaller size with the better rule.
            if path and path[-1].errors <= errors[bounds.best]:
                rule = path[-1].classifier
            lower = max(other.lower for other in self._path if other.size >= bounds.size)
            previous = answer
            answer = Answer(
                rule, lower, self.engine, "proved" if bounds.is_settled else "stopped", gap=self.gap
            )
            if answer == previous:  # as it is for most of a long path, which would be slow to recount
                path.append(replace(path[-1], max_features=bounds.size))
            else:
                path.append(Level.of(self.dataset, answer, bounds.size, self.context.run))
        assert answer is not None
        return answer.described(path=tuple(path))

    def proof(self, proof_log: ProofLog) -> Iterator[bytes]:
        return subset_records(self.dataset, self.space, self._order, self._largest, proof_log)

    def saved(self) -> Saved:
        return self._state.saved() | {"order": self._order}

    def restore(self, saved: Saved) -> None:
        features = list(range(len(self.space.features)))
        self._order = saved.get("order", features)
        if self._order is not None and sorted(self._order) != features:
            raise ValueError
        self._state.restore(saved)
