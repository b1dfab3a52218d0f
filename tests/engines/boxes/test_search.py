"""The search with no first guess, where a box pruned wrongly cannot hide behind a lucky heuristic."""

import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from exact01.base.run import Run
from exact01.engines.boxes import layout, search
from exact01.engines.boxes.frame import Box, Frame
from exact01.engines.boxes.lemmas import LemmaStore
from exact01.engines.boxes.removal import least_removal
from exact01.engines.boxes.walker import BoxWalker
from exact01.engines.boxes.workspace import BoxWorkspace
from exact01.exact.bases import condition
from exact01.exact.rows import Rows
from exact01.problem.bounds import Bounds
from exact01.problem.problem import Problem
from tests.cases import FAMILIES, make_case
from tests.oracle import fewest_wrong, signed_rows, whole_numbers

WEIGHT_SCALES = [1, 3, 40_000, 2**45]


def problem_of(rows, weights, hard=None):
    return Problem.of(Rows.from_integers(np.array(rows, dtype=object)), np.array(weights), hard)


def case_rows(name):
    case = make_case(name)
    return [list(whole_numbers(row)) for row in signed_rows(case.X, case.y, case.fit_intercept) if any(row)]


def bare_search(problem, cap, split=False):
    """Search every face for less than `cap`, handing boxes back at each pause if `split`."""
    bounds, lemmas, conditioned = Bounds(problem), LemmaStore(problem), condition(problem.rows, Run())
    if conditioned.rows.width == 1:
        pytest.skip("two directions need no search")
    walker = BoxWalker(Frame.of(conditioned), np.arange(len(problem.rows)), lemmas)
    boxes = Box.faces(conditioned.rows.width)
    on_pause = (lambda paused: boxes.extend(paused.give_away())) if split else None
    while boxes:
        for _ in search.search_box(walker, boxes.pop(), search.Target(bounds, cap), Run(), on_pause):
            pass
    return bounds, lemmas


def best_in_the_plane(points, labels, weights):
    """Try the line through every two points, and on it every threshold."""
    best = min(weights[labels > 0].sum(), weights[labels < 0].sum())
    for first, second in combinations(np.unique(points, axis=0), 2):
        along = second - first
        sides = labels * np.sign((points - first) @ [along[1], -along[0]])
        places, on = (points @ along)[sides == 0], sides == 0
        above = np.sign(2 * places - (2 * places[:, None] + 1)) * labels[on]
        on_line = min(((above * sign < 0) @ weights[on]).min() for sign in (1, -1))
        best = min(best, on_line + min(weights[sides < 0].sum(), weights[sides > 0].sum()))
    return best


@pytest.mark.parametrize(
    "name", [f"{family}-{seed}" for family in FAMILIES for seed in (1000, 1001, 1002, 1003)]
)
def test_finds_the_optimum_and_learns_only_true_lemmas(name):
    rows, rng = case_rows(name), random.Random(name)
    if not rows:
        pytest.skip("only zero rows")
    scale = rng.choice(WEIGHT_SCALES)
    weights = [rng.randint(1, scale) for _ in rows]
    optimum = fewest_wrong(rows, weights)
    bounds, lemmas = bare_search(problem_of(rows, weights), optimum + 1)
    assert bounds.upper == optimum
    for lemma in lemmas.within(np.arange(len(rows)))[:5]:
        members = [row for row in range(len(rows)) if lemmas.members[lemma, row // 64] >> row % 64 & 1]
        assert lemmas.least[lemma] <= fewest_wrong(
            [rows[row] for row in members], [weights[row] for row in members]
        )


@pytest.mark.parametrize(
    "name", [f"{family}-{seed}" for family in ("rotated", "nudged") for seed in range(8)]
)
def test_near_ties_solved_as_searches_of_their_own(name, monkeypatch):
    monkeypatch.setattr(search, "FEW_ROWS", 5)
    monkeypatch.setattr(search, "FEW_WRONG", 1)
    rows = case_rows(name)
    optimum = fewest_wrong(rows)
    assert bare_search(problem_of(rows, [1] * len(rows)), optimum + 1)[0].upper == optimum


@pytest.mark.parametrize("seed", range(12))
def test_many_tied_rows_in_boxes_handed_back_and_forth(seed, short_slices):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, [rng.choice([2, 5, 9]), 9], (300, 2))
    labels = np.where(points.sum(axis=1) + rng.normal(0, 4, 300) > 6, 1, -1)
    weights = rng.integers(1, WEIGHT_SCALES[seed % 4] + 1, 300)
    rows = (np.column_stack([points, np.ones(300, int)]) * labels[:, None]).tolist()
    optimum = best_in_the_plane(points, labels, weights)
    assert bare_search(problem_of(rows, weights), optimum + 1, split=True)[0].upper == optimum


@pytest.mark.parametrize("scale", [1, 1000])
def test_more_rows_and_weight_than_a_lane_holds(scale):
    rng = np.random.default_rng(scale)
    labels = np.where(np.linspace(-1, 1, 200_000) + rng.normal(0, 3, 200_000) > 0, 1, -1)
    weights = rng.integers(1, scale + 1, len(labels))
    rows = np.column_stack([np.arange(len(labels)), np.ones(len(labels), int)]) * labels[:, None]
    rising = weights[labels < 0].sum() + np.concatenate([[0], np.cumsum(weights * labels)])
    optimum = min(rising.min(), weights.sum() - rising.max())
    problem = Problem.of(Rows(rows.astype(float), lambda chosen: rows[chosen].astype(object)), weights)
    assert bare_search(problem, optimum + 1)[0].upper == optimum


@pytest.mark.parametrize("seed", range(20))
def test_hard_rows_are_kept_right(seed):
    rows = case_rows(f"grid-{seed}")[:12]
    hard = np.arange(len(rows)) < 3
    problem = problem_of(rows, [1] * len(rows), hard)
    optimum = min(fewest_wrong(rows, problem.weights.tolist()), problem.ceiling)
    steps = least_removal(problem, Run())
    with pytest.raises(StopIteration) as end:
        while True:
            next(steps)
    assert end.value.value.least == optimum
    bounds = bare_search(problem, problem.ceiling)[0]
    assert bounds.upper == optimum
    assert bounds.best is None or (problem.rows.signs(bounds.best)[hard] > 0).all()


@pytest.mark.parametrize(
    "family", ["grid", "timestamps", "scaled_columns", "scaled_cells", "dependent_columns"]
)
@pytest.mark.parametrize("seed", range(4))
def test_quantised_rows_are_within_one_of_the_exact_rows(family, seed):
    rows = case_rows(f"{family}-{seed}")
    conditioned = condition(problem_of(rows, [1] * len(rows)).rows, Run())
    width = conditioned.rows.width
    nearly_singular = np.ones((width, width)) + 1e-9 * np.identity(width)
    for frame in (Frame.of(conditioned), Frame.of(conditioned, nearly_singular)):
        for exact, rounded in zip(
            frame.rows_of(np.array(rows, object)), frame.quantised.tolist(), strict=True
        ):
            factor = Fraction(2**30, max(abs(exact)))
            assert all(abs(factor * true - kept) <= 1 for true, kept in zip(exact, rounded, strict=True))


@pytest.mark.parametrize("face", Box.faces(4), ids=lambda face: str(face.centre))
def test_one_call_reaches_every_face(face):
    """Only a narrow cone around the centre of this face gets all the rows right."""
    axis = np.array(face.centre) // layout.ONE
    rows = np.array([axis + side * 5 * unit for unit in np.identity(4)[axis == 0] for side in (1, -1)])
    table = layout.BoxTable((rows * 2**20).astype(np.int32), np.ones(6, np.int64), np.arange(6))
    workspace = BoxWorkspace(table)
    workspace.start_all_faces(1)
    while workspace.search_on(1, 10**6)[0] != layout.DONE:
        pass
    assert (rows @ workspace.take_find() > 0).all()
