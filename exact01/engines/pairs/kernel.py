"""The resumable search of one unit: depth first over boxes, with strong branching."""

from typing import Any

import numpy as np

from exact01.base.arrays import Array, Ints, int64
from exact01.base.jit import bare_kernel, inlined, subroutine
from exact01.engines.pairs import flow, log
from exact01.engines.pairs.branching import next_split, progress, rank_axes
from exact01.engines.pairs.cases import MAX_PACKS, PACKED, give_up, next_case, pack
from exact01.engines.pairs.flow import mark_kept, maximise, replay, start_flow
from exact01.engines.pairs.graph import enter_box
from exact01.engines.pairs.layout import (
    AUGMENT,
    AXIS,
    CASE,
    CONFLICT,
    DONE,
    ENTER,
    FULL,
    IDLE,
    LOADED,
    NO_AXIS,
    NO_CONFLICT,
    OTHER,
    PAUSED,
    SEPARABLE,
    SKIP,
    TRIED,
    VISIT,
    CaseTree,
    Flow,
    Graph,
    PointSet,
    SplitTree,
)
from exact01.engines.pairs.log import write, write_changes, write_split
from exact01.engines.pairs.sampling import count_work, is_drawn
from exact01.engines.pairs.simplex import FOUND, find_conflict
from exact01.engines.pairs.splits import enter_half, shear
from exact01.proof.format import PAIR_END

START, END, BOUND = range(3)  # of a half, in `SplitTree.halves`
TRIED_SPLITS = 2
# Forecasts are too high, so the next cut is tried only if it promises this many times what the last achieved.
RETRY_RATIO = 1.8
STALE = 3  # cases are tried once this many splits have not raised the bound
EXACT_STALE = 7  # from then on, they may ask for exact arithmetic
FIRST_BUDGET = 12.0  # of steps for the cases
BUDGET_GROWTH = 1.1  # with each further split
FRUITLESS_WEIGHT = 3  # a split that has doubled the boxes for nothing counts as this many more
STEPS_PER_ROW = 3  # of the gap, that cases take at the least
IDLE_DISCOUNT = 0.5  # of an axis's merit, for each of its splits that did not raise the bound


@subroutine
def _leave_half(state: Any, points: PointSet, graph: Graph, tree: SplitTree, split: Ints, side: int) -> None:
    if split[OTHER] != NO_AXIS:
        shear(state, points, graph, split, side, -1)
    for line in range(points.box.shape[0]):
        for at in range(points.box.shape[1]):
            points.box[line, at] = tree.boxes[state.depth, line, at]


@subroutine
def _descend(
    state: Any, points: PointSet, graph: Graph, network: Flow, tree: SplitTree, steps: Array
) -> None:
    """Enter the half `side` of the present box's split."""
    level, child = tree.levels[state.depth], tree.levels[state.depth + 1]
    half = tree.halves[state.depth, level.side]
    child.stale, child.journal = 0 if half[BOUND] > state.bound else level.stale + 1, state.journal
    is_fruitless = tree.halves[state.depth, 1 - level.side, BOUND] == state.bound
    child.fruitless = level.fruitless + is_fruitless if child.stale > 0 else 0
    enter_half(state, points, graph, tree.splits[state.depth], level.side)
    replay(state, graph, network, half[START], half[END], 1)
    write_changes(state, network, steps, half[START], half[END])
    points.box[IDLE, tree.splits[state.depth, AXIS]] += 1
    for axis in range(tree.ranking.shape[1]):
        tree.ranking[0, axis] = tree.merits[state.depth, level.side, axis]
    for axis in range(points.box.shape[1]):
        points.box[IDLE, axis] *= child.stale > 0
        tree.ranking[0, axis] *= IDLE_DISCOUNT ** min(float(points.box[IDLE, axis]), 60.0)
    state.depth += 1
    state.phase, state.committed, state.tries = VISIT, state.logged, 0
    child.multiplicity = level.multiplicity
    if state.sample_size and not is_drawn(state, tree):
        state.phase = SKIP


@subroutine
def _backtrack(
    state: Any, points: PointSet, graph: Graph, network: Flow, tree: SplitTree, steps: Array
) -> None:
    """The present box is closed: go to the next one. The depth is -1 if there is none."""
    state.committed = state.logged
    while True:
        state.journal = tree.levels[state.depth].journal
        state.depth -= 1
        if state.depth < 0:
            return
        level = tree.levels[state.depth]
        half = tree.halves[state.depth, level.side]
        replay(state, graph, network, half[START], half[END], -1)
        _leave_half(state, points, graph, tree, tree.splits[state.depth], level.side)
        if level.is_pending:
            level.side, level.is_pending = 1 - level.side, False
            _descend(state, points, graph, network, tree, steps)
            return


@inlined
def _split(state: Any, points: PointSet, graph: Graph, network: Flow, tree: SplitTree, steps: Array) -> bool:
    """Take the best split tried, and return whether a half is open.

    A closed half comes first, so that the halves which are still pending are the end of the unit's proof.
    """
    level, halves = tree.levels[state.depth], tree.halves[state.depth]
    higher = int64(halves[1, BOUND] > halves[0, BOUND])
    level.is_pending = halves[higher, BOUND] < state.cutoff
    level.side = 1 - higher
    first = level.side if level.is_pending else higher
    write_split(state, steps, tree.splits[state.depth], first)
    for side in (higher, 1 - higher):
        if halves[side, BOUND] < state.cutoff:
            _descend(state, points, graph, network, tree, steps)
            return True
        write_changes(state, network, steps, halves[side, START], halves[side, END])
        write(state, steps, PAIR_END)
    return False


@inlined
def _try_half(state: Any, points: PointSet, graph: Graph, tree: SplitTree, side: int) -> None:
    state.side, tree.halves[state.depth + 1, side, START] = side, state.journal
    enter_half(state, points, graph, tree.splits[state.depth + 1], side)
    state.phase, state.after = ENTER, TRIED


@inlined
def _cost(state: Any, tree: SplitTree) -> float:
    """What the half on trial promises to cost.

    Near a tie, every cut closes one half and leaves the other as it was. That looks cheap but never ends, so
    the longer the bound has stood still, the more is an oblique split preferred that raises it.
    """
    level, split = tree.levels[state.depth], tree.splits[state.depth + 1]
    if state.bound >= state.cutoff:
        return 0.0
    cost = ((state.cutoff - state.bound) / state.least_weight + 1) ** 2
    if split[AXIS] != split[OTHER]:
        return cost
    return cost * 0.5 ** min(max(0.0, level.stale), 60.0) if state.bound > level.bound else 2 * cost


@inlined
def _is_worth_another_try(state: Any, tree: SplitTree) -> bool:
    """Unless the bound has stalled, a split will do if it closes a half or the next promises little."""
    level, halves = tree.levels[state.depth], tree.halves[state.depth]
    if level.cost == np.inf:
        return True
    if state.tries > TRIED_SPLITS or level.cost == 0:
        return False
    if tree.splits[state.depth, AXIS] == tree.splits[state.depth, OTHER]:
        return True  # a split along a tie widens the box, so it must beat a cut
    if max(halves[0, BOUND], halves[1, BOUND]) >= state.cutoff:
        return level.stale >= STALE - 1
    achieved = promised = 0.0
    for side in range(2):
        achieved += progress(state, state.cutoff - level.bound, float(halves[side, BOUND] - level.bound))
    for axis in range(tree.boxes.shape[2]):
        promised = max(promised, tree.ranking[1, axis])
    return level.stale > 0 or promised >= RETRY_RATIO * achieved


@inlined
def _judge_half(state: Any, points: PointSet, graph: Graph, network: Flow, tree: SplitTree) -> bool:
    """After the flow in a half on trial. Returns whether the other half is to be tried."""
    level, trial, side = tree.levels[state.depth], tree.levels[state.depth + 1], state.side
    half = tree.halves[state.depth + 1, side]
    half[END], half[BOUND] = state.journal, state.bound
    trial.cost = (trial.cost if side else 0.0) + _cost(state, tree)
    if trial.cost < level.cost and state.bound < state.cutoff:
        rank_axes(state, points, graph, tree.ballots, tree.merits[state.depth + 1, side])
    replay(state, graph, network, half[START], half[END], -1)
    _leave_half(state, points, graph, tree, tree.splits[state.depth + 1], side)
    if trial.cost >= level.cost:
        state.journal = tree.halves[state.depth + 1, 0, START]
    elif side:
        level.cost = trial.cost
        for at in range(tree.splits.shape[1]):
            tree.splits[state.depth, at] = tree.splits[state.depth + 1, at]
        for each in range(2):
            for at in range(3):
                tree.halves[state.depth, each, at] = tree.halves[state.depth + 1, each, at]
            for axis in range(tree.merits.shape[2]):
                tree.merits[state.depth, each, axis] = tree.merits[state.depth + 1, each, axis]
    else:
        return True
    return False


@inlined
def _begin_visit(state: Any, points: PointSet, tree: SplitTree) -> bool:
    """Returns whether to try cases before any split."""
    level, can_split = tree.levels[state.depth], False
    for axis in range(tree.ranking.shape[1]):
        tree.ranking[1, axis] = tree.ranking[0, axis]
    for axis in range(points.box.shape[1]):
        can_split |= tree.ranking[0, axis] >= 0
        for line in range(points.box.shape[0]):
            tree.boxes[state.depth, line, axis] = points.box[line, axis]
    level.cost, level.bound, state.tries, state.steps = np.inf, state.bound, 1, 0
    patience = level.stale + FRUITLESS_WEIGHT * max(0, level.fruitless - 1)
    state.is_exact = patience >= EXACT_STALE or not can_split
    state.budget = FIRST_BUDGET * BUDGET_GROWTH ** float(min(patience - STALE, 1000)) if can_split else np.inf
    gap = (state.cutoff - state.bound) / state.typical_weight
    if can_split and gap <= 1 and 0 <= level.stale < STALE:  # one conflict would close the box
        state.budget = STEPS_PER_ROW * gap
        return True
    return (level.stale >= STALE and state.budget >= STEPS_PER_ROW * gap) or not can_split


@inlined
def _evaluate_case(state: Any) -> None:
    state.phase, state.after, state.case_start = ENTER, CASE, state.journal
    state.steps += 1


@inlined
def _look_for_conflict(state: Any, points: PointSet, graph: Graph, network: Flow, cases: CaseTree) -> int:
    verdict = FOUND
    for turn in range(2):
        mark_kept(state, graph, network, turn == 0)
        verdict = find_conflict(state, points, graph, network, cases)
        state.steps += 1
        if verdict == FOUND:
            break
    return verdict


@bare_kernel
def advance(
    states: Array,
    points: PointSet,
    graph: Graph,
    network: Flow,
    tree: SplitTree,
    cases: CaseTree,
    steps: Array,
    work: int,
) -> int:
    """Search on for about `work`, and return the reason for stopping."""
    state = states[0]
    stop = state.work + work
    while state.depth >= 0:
        count_work(state, tree)
        if state.work >= stop:
            return PAUSED
        has_levels = state.depth + 2 < len(tree.levels) and state.cases + 1 < len(cases.levels)
        if not (
            has_levels and flow.has_room(state, network) and log.has_room(state, steps, len(points.units))
        ):
            return FULL
        phase, is_closed, next_half, is_leaving_case = state.phase, False, -1, False
        if phase == ENTER:
            enter_box(state, points, graph, network)
            start_flow(state, points, graph, network)
            state.phase = AUGMENT
            state.evaluations += 1
        elif phase == AUGMENT:
            reason = maximise(state, points, graph, network, stop)
            if reason != DONE:
                return reason
            state.phase = state.after
        elif phase == LOADED:
            write_changes(state, network, steps, 0, state.journal)
            if state.bound < state.cutoff:
                rank_axes(state, points, graph, tree.ballots, tree.ranking[0])
            state.phase, state.committed, tree.levels[0].journal = VISIT, state.logged, state.journal
        elif phase == SKIP:
            is_closed = True
        elif phase == TRIED:
            state.phase = VISIT
            next_half = 1 if _judge_half(state, points, graph, network, tree) else -1
        elif phase == VISIT:
            if state.bound >= state.cutoff:
                write(state, steps, PAIR_END)
                is_closed = True
            elif not state.tries and _begin_visit(state, points, tree):
                state.cases_start = state.journal
                _evaluate_case(state)
            elif _is_worth_another_try(state, tree) and next_split(state, points, tree):
                state.tries += 1
                next_half = 0
            else:
                is_closed = not _split(state, points, graph, network, tree, steps)
        elif phase == CONFLICT and state.bound < state.cutoff:
            pack(state, graph, network, cases, steps)
            if state.packs > MAX_PACKS:
                is_leaving_case = True
            else:
                _evaluate_case(state)
        else:
            if phase == CASE:
                write_changes(state, network, steps, state.case_start, state.journal)
            deepest = cases.levels[max(0, state.cases - 1)]
            has_gained = not state.cases or deepest.place != PACKED or state.bound > deepest.bound
            if (
                state.bound >= state.cutoff
                or phase == NO_CONFLICT
                or not has_gained
                or state.steps > state.budget
            ):
                is_leaving_case = True
            else:
                verdict = _look_for_conflict(state, points, graph, network, cases)
                if verdict == FOUND:
                    state.phase = CONFLICT
                elif not state.packs if verdict == SEPARABLE else state.is_exact:
                    return verdict
                else:
                    is_leaving_case = True
        if is_leaving_case:
            is_closed = state.bound >= state.cutoff
            if is_closed:
                write(state, steps, PAIR_END)
            if not is_closed and (state.steps > state.budget or not state.packs):
                give_up(state, points, graph, network, cases)
            elif next_case(state, points, graph, network, cases, steps, is_closed):
                _evaluate_case(state)
                continue
            else:
                is_closed = True
            replay(state, graph, network, state.cases_start, state.journal, -1)
            state.phase, state.journal = VISIT, state.cases_start
        if next_half >= 0:
            _try_half(state, points, graph, tree, next_half)
        if is_closed:
            _backtrack(state, points, graph, network, tree, steps)
    return DONE
