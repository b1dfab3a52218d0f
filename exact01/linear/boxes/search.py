"""Searching boxes to the end, ties included.

Halving cannot close a box in which many rows vanish together. Its undecided rows are then solved as a
smaller problem by this same search. Every step is a generator that yields the work it has done, so a
search can pause at any depth of that recursion.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import TypeVar

import numpy as np

from exact01.base.arrays import Ints
from exact01.base.errors import SolverError
from exact01.base.limits import Limits
from exact01.exact.bases import Conditioned, condition
from exact01.linear.bounds import Bounds
from exact01.linear.boxes import layout, ties
from exact01.linear.boxes.frame import Frame
from exact01.linear.boxes.lemmas import Lemma, Lemmas
from exact01.linear.boxes.walker import Box, Walker
from exact01.linear.problem import Problem

Value = TypeVar("Value")
Steps = Generator[int, None, Value]

SLICE_WORK = 1_500_000  # a few milliseconds
# What the exact handling of a tie costs in Python, in the kernel's units of work.
TIE_WORK, TIE_ROW_WORK = 150_000, 2_000


class Goal:
    """A search for directions that get less than `cap` wrong, and less than the best one in `bounds`.

    `base` is the weight known to be wrong among the rows that the search does not see.
    """

    def __init__(self, bounds: Bounds, cap: int, base: int = 0) -> None:
        self.bounds, self.cap, self.base = bounds, cap, base

    @property
    def cutoff(self) -> int:
        return min(self.cap, self.bounds.upper) - self.base


def search_box(
    walker: Walker, box: Box, goal: Goal, limits: Limits, on_pause: Callable[[Walker], None] | None = None
) -> Steps[None]:
    """When this ends, no direction in `box` gets less than `goal.cutoff` wrong (but for parts given away)."""
    walker.load(box, goal.cutoff)
    while True:
        reason, work = walker.advance(goal.cutoff, SLICE_WORK)
        if find := walker.take_find():
            goal.bounds.offer(walker.frame.to_original(find))
            if goal.cutoff > walker.state["cutoff"]:
                raise SolverError("a direction found in a box failed its exact recount")
        if reason == layout.TIED:
            yield from _settle_tie(walker, goal, limits)
        if reason == layout.DONE:
            yield work
            return
        if on_pause:
            on_pause(walker)
        yield work


def _solve(
    conditioned: Conditioned, names: Ints, lemmas: Lemmas, cutoff: int, limits: Limits
) -> Steps[Lemma]:
    """The optimum of the named rows if it is below `cutoff`, else the proof that it is not."""
    bounds = Bounds(Problem(lemmas.problem.rows.take(names), lemmas.problem.weights[names], cutoff))
    yield TIE_WORK + TIE_ROW_WORK * len(names)
    if conditioned.rows.width == 1:
        for sign in (1, -1):
            bounds.offer(conditioned.to_original([sign]))
    else:
        walker = Walker(Frame.of(conditioned), names, lemmas)
        for box in Box.faces(conditioned.rows.width):
            if not bounds.closed:
                yield from search_box(walker, box, Goal(bounds, cutoff), limits)
    return Lemma(bounds.upper, bounds.best)


def _lemma(tie: ties.Tie, lemmas: Lemmas, gap: int, limits: Limits) -> Steps[Lemma]:
    """A lemma on the dependent rows of a tie that reaches `gap` or is their optimum."""
    names = tie.dependent_names
    known = lemmas.about(names)
    if known and (known.witness or known.least >= gap):
        return known
    lemma = tie.lemma_of_circuit(lemmas.problem)
    if lemma is None:
        # Neighbouring boxes will ask for a little more than this one, so prove more at once.
        cutoff = gap + gap // 4 + min(gap, int(lemmas.problem.weights[names].min()))
        lemma = yield from _solve(tie.conditioned(limits), names, lemmas, cutoff, limits)
    lemmas.add(names, lemma)
    return lemma


def _settle_tie(walker: Walker, goal: Goal, limits: Limits) -> Steps[None]:
    """Close the walker's top box if that can be proved; otherwise leave it to be halved again."""
    box, wrong, undecided = walker.top()
    frame, problem = walker.frame, walker.lemmas.problem
    yield TIE_WORK + TIE_ROW_WORK * len(undecided)
    least = 0
    tie = ties.Tie(problem, walker.names[undecided])
    width = len(box.centre)
    gap = goal.cutoff - wrong
    if tie.rank < width and gap > 0:
        lemma = Lemma(0, None)
        if len(tie.dependent_names):
            lemma = yield from _lemma(tie, walker.lemmas, gap, limits)
            walker.learn_within(undecided)
        least = lemma.least
        if least < gap:
            goal.bounds.offer(ties.lift(tie, lemma.witness, frame, undecided, box, problem.rows))

    # Each relaxation has fewer rows of data than the problem it came from, so the recursion ends.
    data_rows = int((walker.names[undecided] < walker.lemmas.data_rows).sum())
    gap = goal.cutoff - wrong
    if least < gap and data_rows < walker.lemmas.data_rows:
        near = ties.near_tie(frame, undecided, walker.weights[undecided], box, tie.rank, gap)
        if near:
            names = np.arange(len(near.rows))
            conditioned = condition(near.rows, limits, preferred=names < data_rows)
            local = yield from _solve(conditioned, names, Lemmas(near, data_rows), gap, limits)
            least = max(least, local.least)
            if local.witness:
                goal.bounds.offer(frame.to_original(local.witness))

    if wrong + least >= goal.cutoff:
        walker.close_top()
    elif box.depth >= layout.MAX_HALVINGS * (width - 1):
        yield from _zoom(walker, goal, limits)
        walker.close_top()


def _zoom(walker: Walker, goal: Goal, limits: Limits) -> Steps[None]:
    """Search a box that is too small for its frame as a whole face of a new one."""
    box, wrong, undecided = walker.top()
    zoom = np.diag(np.array(box.half_sides(), dtype=object))
    zoom[:, box.face] = box.centre
    inner = Walker(walker.frame.zoomed(undecided, zoom), walker.names[undecided], walker.lemmas)
    face = Box.faces(len(box.centre))[box.face]
    yield from search_box(inner, face, Goal(goal.bounds, goal.cap, goal.base + wrong), limits)
