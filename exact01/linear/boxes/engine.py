"""The boxes engine: branch and bound over boxes of directions. For few features and any number of rows."""

from collections.abc import Callable, Iterator

import numpy as np

from exact01.base.arrays import Floats
from exact01.linear.boxes.frame import Frame
from exact01.linear.boxes.lemmas import Lemmas
from exact01.linear.boxes.search import Goal, search_box
from exact01.linear.boxes.shape import QUICK, turn_towards
from exact01.linear.boxes.walker import Box, Walker
from exact01.linear.engine import Job
from exact01.linear.sweep import Sweeps

NAME = "boxes"


class _Searcher:
    def __init__(self, job: Job, frame: Frame, lemmas: Lemmas) -> None:
        self.job = job
        self.walker = Walker(frame, np.arange(len(frame.quantised)), lemmas)

    def search(self, unit: Box, cap: int, on_pause: Callable[[], None]) -> Iterator[int]:
        goal = Goal(self.job.bounds, cap)
        return search_box(self.walker, unit, goal, self.job.limits, lambda walker: on_pause())

    def give_away(self) -> list[Box]:
        return self.walker.give_away()


def boxes(job: Job, point: Floats) -> Sweeps[Box]:
    """`point` is a good direction for the job's whitened rows."""
    problem = job.bounds.problem
    turn = turn_towards(job.conditioned.white, problem.weights.astype(float), point, QUICK)
    frame, lemmas = Frame.of(job.conditioned, turn), Lemmas(problem)
    faces = Box.faces(job.conditioned.rows.width)
    return Sweeps(job, NAME, faces, lambda: _Searcher(job, frame, lemmas), max(1, job.bounds.upper // 8))
