"""The local searches, which only propose directions."""

from functools import cache
from itertools import islice

import numba
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import exact01
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.run import OutOfTime, Run
from exact01.engines.heuristics import band, edges
from exact01.engines.heuristics.descent import descend, loss_and_gradient
from exact01.engines.heuristics.local_search import LocalSearch
from exact01.engines.heuristics.population import Individual, Population
from exact01.engines.heuristics.smoothing import sharpen
from exact01.engines.job import Job
from exact01.exact import bases
from exact01.exact.bases import unit_rows
from exact01.exact.rows import Rows
from exact01.problem.bounds import Bounds
from exact01.problem.problem import Problem
from tests.engines.conflicts.jobs import job_for, noisy_rows, tied_rows
from tests.oracle import fewest_wrong

single = np.float32


@cache
def callable_from_python(subroutine):
    return numba.njit(subroutine.py_func, error_model="numpy")


def plain_loss(rows, costs, point, power):
    right = expit(rows @ point)
    return costs @ (1 - right**power) / power, -(costs * right**power * (1 - right)) @ rows


def random_table(seed, count=200, width=5):
    random = np.random.default_rng(seed)
    rows = unit_rows(random.standard_normal((count, width)) + 0.4)
    return rows, np.ascontiguousarray(rows.T, single), random.integers(1, 4, count).astype(single)


def searched(job, steps):
    assert all(islice(LocalSearch(job).steps(), steps))
    return job.bounds.upper


@pytest.mark.parametrize("power", [0.01, 0.35, 1])
@pytest.mark.parametrize("sharpness", [0, 1, 10, 1000])
def test_the_compiled_loss_is_the_formula(power, sharpness):
    rows, columns, costs = random_table(0)
    point = sharpness * rows[0].astype(single)
    margins = rows @ point
    kept = np.exp(-power * np.logaddexp(0, -margins))
    value, gradient = callable_from_python(loss_and_gradient)(columns, costs, point, single(power))
    assert value == pytest.approx(costs @ (1 - kept) / power, rel=1e-3)
    assert gradient == pytest.approx(-(costs * kept * expit(-margins)) @ rows, abs=0.01)


@pytest.mark.parametrize("power", [0.01, 0.5, 1])
def test_the_descent_ends_where_scipy_does(power):
    rows, columns, costs = random_table(1)

    def objective(point):
        value, gradient = plain_loss(rows, costs, point, power)
        return value + point @ point / 2, gradient + point

    zero, inverse = np.zeros(5, single), np.identity(5, single) / 20
    point, _ = descend(columns, costs, zero, single(power), zero + 1, zero, inverse, 100, 1e-5)
    assert objective(point)[0] == pytest.approx(minimize(objective, zero, jac=True).fun, abs=0.01)


@pytest.mark.parametrize("count", [1, 30, 150, 500])
def test_the_reach_holds_enough_rows_and_few_more(count):
    scores = (np.random.default_rng(0).standard_normal(200) ** 3 + 0.001).astype(single)
    reach = band.reach_of(scores, count)
    assert band.rows_within(scores, reach).tolist() == np.flatnonzero(abs(scores) < reach).tolist()
    assert count > 200 or reach / 1.03 < np.sort(abs(scores))[count - 1] < reach


def test_whitening_spreads_the_band_and_keeps_every_sign():
    rows, _, _ = random_table(2)
    columns = np.ascontiguousarray(unit_rows(rows * [1, 1, 0.05, 0.05, 1]).T, single)
    point = np.array([5, 0, 1, -1, 0], single)
    whitened, moved, back = callable_from_python(band.whiten_band)(columns, point, 0.99)
    assert moved @ back == pytest.approx(point, abs=1e-4)
    assert pytest.approx(unit_rows((back @ columns).T), abs=1e-5) == whitened.T
    assert np.linalg.cond(whitened) < np.linalg.cond(columns) / 2


@pytest.mark.parametrize("seed", range(5))
def test_sharpening_counts_the_rows_that_it_dropped(seed):
    rows, columns, weights = random_table(seed, count=2000)
    start = 3 * rows.mean(axis=0).astype(single)
    point, wrong, _ = sharpen(columns, np.array([weights, weights, 0 * weights], float), start, 0.5, np.inf)
    assert wrong == weights @ (rows @ point <= 0) < weights @ (rows @ start <= 0)


@pytest.mark.parametrize("seed", range(10))
def test_the_walk_keeps_its_tableau_true(seed):
    random = np.random.default_rng(seed)
    rows, weights = (part.astype(float) for part in tied_rows(3 * seed + 1, 40, 5))
    start, draws = random.standard_normal(5), random.integers(2**62, size=200)
    tableau = edges.first_tableau(rows, start, draws)
    margins = rows @ start - tableau[-1, :40]
    best, pivots = edges.walk_edges(tableau, weights, draws, random.gumbel(size=99), 1.0)
    last = tableau[-1, 40:]
    assert pivots > 10
    assert tableau[-1, :40] == pytest.approx(rows @ last - margins, abs=1e-9)
    assert weights @ (rows @ best <= 0) <= weights @ (tableau[-1, :40] < 0)


def test_a_population_keeps_the_best_of_those_that_differ():
    def member(wrong, bits):
        return Individual(np.zeros(4), np.zeros(0), wrong, bits)

    population = Population(2, [])
    for wrong, bits in [(5, 0b0011), (6, 0b0111), (7, 0b1100), (8, 0b110000), (4, 0b0001)]:
        population.add(member(wrong, bits))
    assert [each.wrong for each in population.members] == [4, 7]


@pytest.mark.parametrize("seed", [1, 2, 4, 5, 7, 8, 10, 11])
@pytest.mark.parametrize("hard_rows", [0, 2])
def test_the_search_reaches_the_optimum_on_tied_rows(seed, hard_rows):
    rows, weights = tied_rows(seed, 13, 4)
    job = job_for(rows, weights, np.arange(13) < hard_rows)
    problem = job.bounds.problem
    assert searched(job, 100) == min(problem.ceiling, fewest_wrong(rows.tolist(), problem.weights.tolist()))


def test_the_search_beats_the_planted_direction_on_wide_rows():
    assert searched(job_for(noisy_rows(0, 400, 40, flipped=20)), 20) <= 20


def test_the_search_finds_a_small_corner_of_a_rare_class():
    random = np.random.default_rng(0)
    points = np.column_stack([random.integers(-99, 100, (3000, 8)), np.ones(3000, int)])
    in_corner = points[:, :8].sum(axis=1) > 400
    is_positive = in_corner | (random.random(3000) < 0.04)
    rows = points * np.where(is_positive, 1, -1)[:, None]
    assert in_corner.sum() > 10
    assert searched(job_for(rows), 100) <= (is_positive & ~in_corner).sum()


def test_the_first_guess_on_a_tall_table_is_near_what_a_long_search_finds():
    random = np.random.default_rng(0)
    signs = random.choice([-1, 1], (600_000, 1))
    cells = np.hstack([random.normal(0.6, 1, (len(signs), 3)), signs])
    rows = Rows.from_points(ExactMatrix(cells), with_one=False)
    bounds, run = Bounds(Problem.of(rows, np.ones(len(rows), np.int64))), Run(60)
    search = LocalSearch(Job(bounds, bases.condition(rows, run), run))
    guess = search.wrong
    assert all(islice(search.steps(), 40))
    assert guess <= search.wrong + 20


def test_under_a_cutoff_that_nothing_meets_the_search_offers_nothing_but_still_guides():
    job = job_for(noisy_rows(0, 400, 4, flipped=20))
    job.bounds.cut_off_at(3)
    search = LocalSearch(job)
    assert all(islice(search.steps(), 20))
    assert job.bounds.best is None
    assert search.wrong <= 20


def test_a_rounded_total_does_not_keep_the_classifier_waiting_for_exact_elimination(monkeypatch):
    def out_of_time(*_):
        raise OutOfTime

    monkeypatch.setattr(bases, "condition_in_steps", out_of_time)
    random = np.random.default_rng(0)
    parts = random.standard_normal((2000, 5))
    labels = parts @ [3, -2, 1, 1, 0] > 2
    outliers = np.argsort(parts[:, 0])[:100]
    labels[outliers] = True
    result = exact01.solve(np.column_stack([parts, parts.sum(axis=1)]), labels, threads=1)
    assert result.status != "optimal"
    assert result.errors <= len(outliers)
