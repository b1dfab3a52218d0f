"""The second screen, against brute force and, on larger tables, the optima that `conflicts` proves."""

from fractions import Fraction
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
from exact01.search.subsets.survivors import screen
from exact01.search.subsets.survivors.framing import framed_rows
from tests.oracle import exact, fewest_errors

BRUTE_FORCE_ROWS = 16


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


def optimum(X, y, weights, intercept):
    if len(y) <= BRUTE_FORCE_ROWS:
        return fewest_errors(X.tolist(), y.tolist(), weights.tolist(), intercept)
    options = {"fit_intercept": intercept, "engine": "conflicts", "threads": 1}
    return exact01.solve(X, y, sample_weight=weights, **options).errors


def survivors_of(selection, size):
    screener, numbering = Screener(selection, size, whole_size=False), selection.numbering(size)
    cutoff = selection.dataset.total_weight + 1
    for number in range(numbering.count):
        assert screener.refute(numbering, number, number + 1, cutoff, 0).found_open
        yield screener.survivor(selection.space.columns_of(numbering.features(number)))


def refutations(seed, rows):
    """For each subset, whether it is refuted at its optimum. It must never be above that."""
    (X, y, weights), intercept, size = awkward_table(seed, rows), seed % 5 > 0, 1 + seed % 3
    selection = selection_of(X, y, weights, size, intercept)
    for survivor in survivors_of(selection, size):
        least = int(optimum(X[:, survivor.columns], y, weights, intercept) / selection.dataset.weight_unit)
        assert not verdict_of(selection.second_screen.refute(survivor, (least + 1).__int__))
        yield verdict_of(selection.second_screen.refute(survivor, least.__int__))


@pytest.mark.parametrize("rows", [9, BRUTE_FORCE_ROWS, 60])
@pytest.mark.parametrize("kernel, least_share", [("pairs", 0.5), ("boxes", 0.2)])
def test_a_subset_is_refuted_up_to_its_optimum_and_never_beyond(rows, kernel, least_share, monkeypatch):
    monkeypatch.setattr(screen, "has_many_ties", lambda rates: kernel == "pairs")
    verdicts = [verdict for seed in range(30) for verdict in refutations(seed, rows)]
    assert np.mean(verdicts) > least_share


@pytest.mark.parametrize("seed", range(20))
def test_each_framed_row_is_within_one_of_a_multiple_of_the_exact_row(seed):
    X, y, weights = awkward_table(seed, 40)
    selection = selection_of(X, y, weights, 3)
    table = selection.table
    # By its rank in a column, the exact value that a cell of the table was rounded from.
    values = [
        [(cell - least) * scale for cell in sorted(set(map(exact, column)))]
        for column, (least, scale) in zip(X.T.tolist(), selection.scaled, strict=True)
    ]
    for columns, rows, nets, _ in survivors_of(selection, 3):
        frame, framed = framed_rows(table, np.array(columns), rows, nets, np.ones(4))
        frame = np.vectorize(Fraction)(frame)
        for row, net, entries in zip(rows, nets.tolist(), framed.tolist(), strict=True):
            point = [*(values[column][table.codes[column, row]] for column in columns), 2**26]
            pairs = list(zip(entries, frame @ point * net, strict=True))
            ends = [sorted([(entry - 1) / own, (entry + 1) / own]) for entry, own in pairs if own]
            assert max(0, *(low for low, _ in ends)) < min(high for _, high in ends)
            assert all(abs(entry) <= 1 for entry, own in pairs if not own)


@pytest.mark.parametrize("seed", range(6))
def test_a_search_that_relies_on_it_finds_the_best_of_all_single_solves(seed, monkeypatch):
    monkeypatch.setattr(policy, "CONES_SHARE", 0)
    monkeypatch.setattr(policy, "LEAST_CONES_SHARE", 0)
    monkeypatch.setattr(policy, "SURVIVORS_BEFORE_SECOND_SCREEN", 0)
    verdicts, refute = set(), screen.SurvivorScreen.refute

    def watched(own, survivor, cutoff):
        is_refuted = yield from refute(own, survivor, cutoff)
        verdicts.add((min(survivor.columns) < 2, is_refuted))
        return is_refuted

    monkeypatch.setattr(screen.SurvivorScreen, "refute", watched)
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.integers(2, size=(150, 2)), rng.normal(size=(150, 5)).round(2)])
    y = rng.random(150) < 0.45
    result = exact01.solve(X, y, max_features=3, threads=1 + seed % 2)
    least = min(exact01.solve(X[:, own], y).errors for own in combinations(range(7), 3))
    assert (result.status, result.errors) == ("optimal", least)
    assert {(True, True), (False, True)} <= verdicts  # refuted with an indicator, and without


def test_a_waiting_thread_gets_subsets_even_if_the_screen_refutes_none():
    rng = np.random.default_rng(0)
    selection = selection_of(rng.normal(size=(1500, 6)), rng.integers(2, size=1500), None, 3)
    path = new_path(selection.dataset, selection.space, [3], 1501, 0)
    (engine,) = size_engines(selection, path, Run(threads=1), None)
    searcher, pauses = engine.searcher(), []
    for _ in searcher.search(engine.roots[0], 1501, lambda: pauses.append(engine._survivors.count), None):
        if engine._survivors.count > 3:
            break
    assert {1, 2, 3} <= set(pauses)
