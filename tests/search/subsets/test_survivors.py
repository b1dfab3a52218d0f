"""The second screen, against the optima that `boxes` proves."""

from itertools import combinations

import numpy as np
import pytest

import exact01
from exact01.base.run import Run
from exact01.data.arrays import dataset_from_arrays
from exact01.engines.options import EngineOptions
from exact01.models.space import space_of
from exact01.models.spec import Model
from exact01.search.subsets import policy
from exact01.search.subsets.engine import size_engines
from exact01.search.subsets.path import new_path
from exact01.search.subsets.screener import Screener
from exact01.search.subsets.selection import Selection
from exact01.search.subsets.survivors.screen import SurvivorScreen


def awkward_table(seed, rows):
    """With ties, near ties that 26 bits cannot part, an outlier, a constant and a repeated column."""
    rng = np.random.default_rng(seed)
    draws = (
        lambda: rng.integers(2, size=rows),
        lambda: rng.poisson(1.5, rows),
        lambda: rng.normal(size=rows).round(1),
        lambda: rng.normal(size=rows),
        lambda: rng.integers(3, size=rows) + rng.integers(3, size=rows) * 1e-11,
        lambda: np.append(rng.integers(4, size=rows - 1), 1e12),
        lambda: np.full(rows, 3),
    )
    X = np.column_stack([draws[kind]() for kind in rng.integers(len(draws), size=4)]).astype(float)
    X = X[:, [0, 1, 2, 0 if seed % 7 == 0 else 3]]
    y = np.append([0, 1], rng.integers(2, size=rows - 2))
    return X, y, rng.integers(1, 2 + seed % 2 * 5, rows)


def selection_of(X, y, weights, size, intercept=True):
    dataset = dataset_from_arrays(X, y, sample_weight=weights)
    space = space_of(dataset, Model(max_features=size, fit_intercept=intercept))
    return Selection(dataset, space, EngineOptions(), Run(threads=1))


def verdict_of(steps):
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def refutations(seed, rows):
    """For each subset, whether it is refuted at its optimum. It must never be above that."""
    (X, y, weights), intercept, size = awkward_table(seed, rows), seed % 5 > 0, 1 + seed % 3
    selection = selection_of(X, y, weights, size, intercept)
    screener, numbering = Screener(selection, size, whole_size=False), selection.numbering(size)
    for number in range(numbering.count):
        columns = selection.space.columns_of(numbering.features(number))
        options = {"sample_weight": weights, "fit_intercept": intercept, "engine": "boxes", "threads": 1}
        least = int(exact01.solve(X[:, columns], y, **options).errors / selection.dataset.weight_unit)
        assert screener.refute(numbering, number, number + 1, least + 1, 0).found_open
        survivor, screen = screener.survivor(columns), SurvivorScreen(selection.table)
        assert not verdict_of(screen.refute(survivor, (least + 1).__int__))
        yield verdict_of(screen.refute(survivor, least.__int__))


@pytest.mark.parametrize("rows", [9, 30, 70])
def test_a_subset_is_refuted_up_to_its_optimum_and_never_beyond(rows):
    verdicts = [verdict for seed in range(30) for verdict in refutations(seed, rows)]
    assert np.mean(verdicts) > 0.5


@pytest.mark.parametrize("seed", range(6))
def test_a_search_that_relies_on_it_finds_the_best_of_all_single_solves(seed, monkeypatch):
    monkeypatch.setattr(policy, "SURVIVORS_BEFORE_SECOND_SCREEN", 0)
    monkeypatch.setattr(policy, "CONES_SHARE", 0)
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.integers(2, size=(150, 3)), rng.normal(size=(150, 3)).round(1)])
    y = rng.random(150) < 0.45
    result = exact01.solve(X, y, max_features=3, threads=1 + seed % 2)
    least = min(exact01.solve(X[:, own], y).errors for own in combinations(range(6), 3))
    assert (result.status, result.errors) == ("optimal", least)


def test_a_waiting_thread_gets_subsets_even_if_the_screen_refutes_none():
    rng = np.random.default_rng(0)
    selection = selection_of(rng.normal(size=(1500, 6)), rng.integers(2, size=1500), None, 3)
    path = new_path(selection.dataset, selection.space, [3], 1501, 0)
    (engine,) = size_engines(selection, path, Run(threads=1), None)
    searcher, pauses = engine.searcher(), []
    for _ in searcher.search(engine.roots[0], 1501, lambda: pauses.append(engine.survivors), None):
        if engine.survivors > 3:
            break
    assert {1, 2, 3} <= set(pauses)
