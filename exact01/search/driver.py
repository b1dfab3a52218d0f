"""The one way in which a search is run: its starts, its progress, its checkpoint and its fallback."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import TypeVar

from exact01.base.blas import one_blas_thread
from exact01.base.dataset import Dataset
from exact01.exact.rows import Direction
from exact01.models.space import WeightSpace
from exact01.search.contract import Context, Search
from exact01.search.fallback import logistic_direction

# On a smaller table, logistic regression takes so little that it can wait until the search has stopped.
EARLY_FIT_CELLS = 100_000
EARLY_FIT_SHARE = 0.25  # of a time limit
LATE_FIT_MOMENTS = 2  # of overtime

SearchType = TypeVar("SearchType", bound=Search)


@one_blas_thread()
def drive(
    make: Callable[[Dataset, WeightSpace, Context], SearchType],
    dataset: Dataset,
    space: WeightSpace,
    context: Context,
    starts: Iterable[Direction] = (),
    fallback: bool = True,
) -> SearchType:
    """Make a search and run it to its end, the time limit or Ctrl-C.

    With `fallback`, a stopped search is no worse than logistic regression, as far as the space allows.
    """
    run, starts = context.run, list(starts)
    run.show_bounds(None, 0)
    # Setting a search up on a large table may use all of a short time limit, so the fit goes first.
    fits_early = fallback and run.time_limit < math.inf and dataset.features.floats.size > EARLY_FIT_CELLS
    if fits_early:
        starts += logistic_direction(dataset, space, run.part(run.remaining * EARLY_FIT_SHARE).overtime())
    search = make(dataset, space, context)
    for direction in starts:
        search.offer(direction)
    run.current_bounds = search.bounds
    with context.supervisor.watching(search):
        run.report()
        search.solve()
    if fallback and not fits_early and not search.is_finished:
        for direction in logistic_direction(dataset, space, run.overtime(LATE_FIT_MOMENTS)):
            search.offer(direction)
    # The run must let go of the search, or the two would keep each other's memory.
    run.show_bounds(*search.bounds())
    return search
