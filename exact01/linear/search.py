"""Tightening the bounds of a problem until they meet or time runs out."""

from collections.abc import Callable

import numpy as np

from exact01.base.limits import Limits, available_cores
from exact01.base.schedule import run_tasks
from exact01.exact.bases import condition
from exact01.exact.margin import widest_margin
from exact01.linear.bounds import Bounds
from exact01.linear.boxes.engine import NAME, Boxes
from exact01.linear.engine import Engine, Job
from exact01.linear.lines import LineSearch
from exact01.linear.options import Options


def search(bounds: Bounds, options: Options, limits: Limits, on_step: Callable[[], None]) -> None:
    """May raise OutOfTime or KeyboardInterrupt, which leave `bounds` valid."""
    if bounds.closed:
        return
    limits.check()
    job = Job(bounds, condition(bounds.problem.rows, limits), limits, options.seed)
    white = job.conditioned.white
    if white.shape[1] == 1:
        for sign in (1, -1):
            bounds.offer(job.conditioned.to_original([sign]))
        bounds.prove(bounds.upper, NAME)
        return
    limits.check()
    lines = LineSearch(job)
    limits.check()
    if not bounds.closed:
        separator = widest_margin(white, white @ lines.point, limits)
        if separator is not None and np.isfinite(separator).all():
            bounds.offer(job.conditioned.from_white(separator))
    if bounds.closed:
        return
    limits.check()
    engines: list[Engine] = [Boxes(job, lines), lines]
    run_tasks(
        lambda thread: [task for engine in engines for task in engine.tasks(thread)],
        options.threads or available_cores(),
        limits,
        lambda: bounds.closed,
        on_step,
    )
