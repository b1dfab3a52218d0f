"""The pairs engine on tables too large for the oracle. Costs are in units of work, never by the clock."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import exact01
from exact01.engines.heuristics.local_search import LocalSearch
from exact01.engines.pairs import engine as pairs_engine
from exact01.engines.pairs.engine import PairsEngine
from exact01.engines.pairs.units import faces, region_from
from exact01.engines.pairs.walker import PairWalker
from exact01.runtime.tasks import WORK_PER_SECOND
from tests.engines.pairs.tables import frames_of, job_for, mixed
from tests.supervision.long_runs import assert_certifies

KINDS = ["gdd", "acd", "gzd", "ach", "ccdd", "zzd", "aac", "gad", "dddh", "azc"]


def search(job, frame, sample_size=0.0):
    searcher, cap = PairWalker(job, frame, sample_size), job.bounds.upper
    return sum(sum(searcher.search(face, cap, lambda: None)) for face in faces(frame)), searcher.state


@pytest.mark.parametrize("seed", range(30))
def test_agrees_with_the_other_engines_and_the_checker(seed, tmp_path):
    X, y = mixed(seed, 150, KINDS[seed % len(KINDS)])
    X = (X - X.mean(axis=0)) / X.std(axis=0).clip(1e-9) if seed % 7 == 0 else X
    data = {"sample_weight": 1 + np.arange(len(y)) % 4 if seed % 3 == 0 else None}
    options = {"fit_intercept": seed % 4 > 0, "time_limit": 60, "threads": 1, **data}
    result = exact01.solve(X, y, engine="pairs", certificate=tmp_path / "proof", **options)
    other = exact01.solve(X, y, engine="conflicts" if seed % 10 == 8 else "boxes", **options)
    assert (result.status, other.status, result.errors) == ("optimal", "optimal", other.errors)
    assert_certifies(result, X, y, **data)


@pytest.mark.parametrize("seed", range(6))
def test_sign_constraints_are_hard_rows(seed):
    X, y = mixed(seed, 120, KINDS[seed])
    signs = {f"x{column + 1}": "+-"[(seed >> column) & 1] for column in range(2)}
    ours, other = (exact01.solve(X, y, signs=signs, engine=name, threads=1) for name in ("pairs", "boxes"))
    assert (ours.status, ours.errors) == ("optimal", other.errors)


@pytest.mark.parametrize("seed", range(4))
def test_every_usual_frame_finds_and_proves_the_same_optimum_unaided(seed):
    X, y = mixed(seed, 100, "agcd")
    optima = []
    for place in range(len(frames_of(job_for(X, y)))):
        job = job_for(X, y)
        search(job, frames_of(job)[place])
        optima.append(job.bounds.upper)
    assert len(optima) > 1 and set(optima) == {exact01.solve(X, y, engine="boxes").errors}


@pytest.mark.parametrize("seed", range(3))
def test_thousands_of_rows_on_a_lattice_do_not_stall_the_search(seed):
    job = job_for(*mixed(seed, 6000, "acdd"))
    assert search(job, frames_of(job)[0])[0] < WORK_PER_SECOND


def test_memory_is_linear_in_the_rows():
    job = job_for(*mixed(0, 30_000, "gdd"))
    frame = frames_of(job)[0]
    steps = PairWalker(job, frame).search(faces(frame)[0], 100, lambda: None)
    next(steps)
    tracemalloc.start()
    steps = PairWalker(job, frame).search(faces(frame)[0], job.bounds.upper, lambda: None)
    for _ in range(20):
        next(steps)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1500 * 30_000


def test_a_sample_estimates_the_work_at_a_fraction_of_it():
    job = job_for(*mixed(1, 300, "ggacddd"))
    frame = frames_of(job)[0]
    search(job, frame)
    (whole, _), (cost, state) = search(job, frame), search(job, frame, 1.0)
    assert whole / 3 < state["sampled_work"] < 3 * whole and cost < whole / 2


def test_a_search_that_changes_its_frame_proves_the_same(tmp_path, monkeypatch):
    X, y = mixed(2, 300, "ggacddd")
    expected, restart, restarts = exact01.solve(X, y, engine="pairs").errors, PairsEngine.restart, []

    def restart_once(self, *arguments):
        restarts.append(restart(self, *arguments))
        monkeypatch.setattr(pairs_engine, "REVIEW_SHARE", 0)

    eager = {"FIRST_REVIEW": 0, "UNREVIEWED_WORK": 0, "LEAST_GAIN": 1e-6, "REVIEW_SHARE": 1e6}
    for name, value in (eager | {"LEAST_SAMPLE_SIZE": 1e-6}).items():
        monkeypatch.setattr(pairs_engine, name, value)
    monkeypatch.setattr(PairsEngine, "restart", restart_once)
    result = exact01.solve(X, y, engine="pairs", threads=1, certificate=tmp_path / "proof")
    assert restarts and (result.status, result.errors) == ("optimal", expected)
    assert_certifies(result, X, y)


def test_auto_gives_a_mixed_table_to_pairs():
    result = exact01.solve(*mixed(0, 600, "gacddd"), threads=1)
    assert (result.status, result.engine) == ("optimal", "pairs")


@pytest.mark.parametrize("rows, engine", [(20, "boxes"), (600, "pairs")])
def test_auto_gives_a_narrow_mixed_table_to_pairs_if_many_rows_are_wrong(rows, engine):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=rows), rng.poisson(2, rows), rng.integers(2, size=rows)])
    assert exact01.solve(X, rng.integers(2, size=rows), threads=1).engine == engine


def test_a_stalled_search_soon_goes_over_to_another_frame(work_totals):
    """On the cube, no cut is fine enough to part the sizes 1 and 10 from the other columns' effects."""
    rng = np.random.default_rng(0)
    sizes = rng.choice([1, 10, 20, 100, 500, 1000, 5000, 10000], 2000)
    X = np.column_stack([rng.lognormal(size=2000), *rng.integers(21, size=(2, 2000)), sizes])
    y = rng.random(2000) < np.where(sizes == 1, 0.45, 0.09)
    assert exact01.solve(X, y, engine="pairs", threads=1).status == "optimal"
    assert work_totals[-1] < 1.5 * WORK_PER_SECOND


def test_a_region_survives_json():
    values = [3, [[0, 1, -1, -64, []], [1, 0, 2, 0, [1, 0, -3]]]]
    assert json.loads(json.dumps(region_from(values, 3))) == values


@pytest.mark.parametrize(
    "half",
    [
        [2, 0, -1, 0, []],
        [0, 3, -1, 0, []],
        [0, 0, -1, 2**30, []],
        [0, 0, 1, 0, [1, 0, 1]],
        [0, 0, 1, 0, [1, 1]],
    ],
)
def test_a_damaged_region_is_refused(half):
    with pytest.raises(ValueError, match="not a region"):
        region_from([0, [half]], 3)


def test_a_walker_that_was_left_in_mid_case_forgets_its_assumptions(short_slices):
    """As a cluster's worker does at the end of each batch."""
    job = job_for(*mixed(0, 120, "cccd"))
    frame = frames_of(job)[0]
    searcher = PairWalker(job, frame)
    searcher._cases.assumed[:] = True
    next(searcher.search(faces(frame)[0], job.bounds.upper, lambda: None))
    assert searcher._cases.assumed.sum() <= searcher.state["assumptions"]


def test_a_restored_search_is_saved_again_before_its_first_step():
    job = job_for(*mixed(0, 100, "acd"))
    first, second = (PairsEngine(job, LocalSearch(job)) for _ in range(2))
    assert first.saved() == {}
    first.searcher()
    second.restore(saved := json.loads(json.dumps(first.saved())))
    assert json.loads(json.dumps(second.saved())) == saved != {}


def test_a_frame_can_be_built_after_another_thread_has_separated_the_rows():
    job = job_for(*mixed(0, 100, "acd"))
    job.bounds.upper = 0
    assert frames_of(job)[0].cube_axes >= 1


def test_rows_that_differ_by_less_than_the_rounding_are_still_ordered(tmp_path):
    table = np.loadtxt(Path(__file__).with_name("huge_and_tiny.csv"), delimiter=",", skiprows=1)
    X, weights, y = table[:, :2], table[:, 2].astype(int), table[:, 3].astype(int)
    job = job_for(X, y, weights, fit_intercept=False)
    assert search(job, frames_of(job)[0])[0] < WORK_PER_SECOND / 10
    options = {"fit_intercept": False, "engine": "pairs", "certificate": tmp_path / "proof"}
    result = exact01.solve(X, y, sample_weight=weights, **options)
    assert (result.status, result.errors) == ("optimal", 81)
    assert_certifies(result, X, y, sample_weight=weights)
