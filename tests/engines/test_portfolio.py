"""The automatic choice of engine. Costs are compared in units of work, never by the clock."""

from types import SimpleNamespace

import numpy as np
import pytest

import exact01
from exact01.base.run import Run
from exact01.engines import portfolio
from exact01.engines import search as search_module
from exact01.engines.conflicts import engine as conflicts_engine
from exact01.engines.options import EngineOptions
from exact01.supervision.state import SearchState
from exact01.supervision.supervisor import OUT_OF_REACH, Supervisor
from tests.engines.conflicts.jobs import job_for, noisy_rows

# With this intercept all rows get one scale, as those of a table do, and no column seems to have ties.
NARROW = noisy_rows(0, 400, 5, flipped=90) * [64, 1, 1, 1, 1]
WIDE = noisy_rows(0, 150, 16, flipped=6)


def run(rows, engine="auto", threads=1, on_note=lambda note: None, stop=lambda bounds: False):
    bounds = job_for(rows).bounds
    with Run(
        60, threads, progress=lambda step: step.note and "compiling" not in step.note and on_note(step.note)
    ) as one:
        if plan := search_module.plan_search(bounds, EngineOptions(engine=engine), one, None):
            Supervisor(one).run_search(plan, SearchState(bounds, None), None, lambda: stop(bounds))
    return bounds


@pytest.mark.parametrize(("rows", "best"), [(NARROW, "boxes"), (WIDE, "conflicts")], ids=["narrow", "wide"])
def test_auto_finishes_with_the_better_engine_at_little_extra_work(rows, best, work_totals):
    alone = run(rows, best)
    work_alone, raced = work_totals[-1], run(rows)
    assert alone.closed
    assert (raced.prover, raced.lower, raced.upper) == (best, alone.upper, alone.upper)
    assert work_totals[-1] <= 3 * work_alone


def test_a_small_narrow_problem_never_builds_the_conflict_table(monkeypatch):
    monkeypatch.setattr(conflicts_engine, "make_table", None)
    assert run(noisy_rows(0, 300, 4, flipped=60)).closed


@pytest.mark.parametrize("engine", ["auto", "conflicts"])
def test_threads_share_a_long_search_for_conflicts(engine):
    rows = noisy_rows(1, 150, 12, flipped=12)
    alone, shared = run(rows, engine), run(rows, engine, threads=3)
    assert alone.lower == alone.upper == shared.lower == shared.upper


def test_a_hopeless_search_says_so_once_and_a_hopeful_one_does_not(early_verdict):
    notes, steps = [], iter(range(10**6))
    bounds = run(
        noisy_rows(0, 500, 15, 150), on_note=notes.append, stop=lambda _: next(steps) > (0 if notes else 5000)
    )
    assert notes == [OUT_OF_REACH]
    assert 0 < bounds.lower < bounds.upper
    assert run(noisy_rows(1, 150, 12, flipped=12), on_note=notes.append).closed
    assert len(notes) == 1


@pytest.mark.parametrize("engine", ["auto", "boxes", "conflicts", "pairs"])
@pytest.mark.parametrize("shape", [(40, 200), (300, 60)])
def test_separable_wide_data_needs_no_search(shape, engine, monkeypatch):
    monkeypatch.setattr(search_module, "Portfolio", None)
    X = np.random.default_rng(0).standard_normal(shape)
    result = exact01.solve(X, X.sum(axis=1) > 0, engine=engine)
    assert (result.status, result.errors) == ("optimal", 0)


def test_wide_data_with_one_hidden_conflict_has_one_error():
    X = np.random.default_rng(0).integers(-9, 10, (30, 80)) * 2
    X[2] = (X[0] + X[1]) // 2
    result = exact01.solve(X, [1, 1, 0, *[0, 1, 1] * 9])
    assert (result.status, result.errors, result.engine) == ("optimal", 1, "conflicts")


def member(name, delay, bound, log_work, rows=0, is_stalled=False):
    problem = SimpleNamespace(rows=range(rows))
    job = SimpleNamespace(bounds=SimpleNamespace(lower=65, upper=150_000, problem=problem))
    fields = {"name": name, "job": job, "own_bound": bound, "work": 10**9, "sampled_work": 0.0}
    engine = SimpleNamespace(log_estimated_work=lambda: log_work, is_stalled=is_stalled, **fields)
    return portfolio.Member(engine, delay)


@pytest.mark.parametrize("is_stalled", [False, True])
def test_a_stalled_leader_leaves_the_others_an_equal_share(is_stalled):
    race = portfolio.Portfolio([member("pairs", 0, 60, 20, is_stalled=is_stalled), member("boxes", 1, 9, 40)])
    race._judge(10**9)
    assert (race._shares[1] == 1) == is_stalled


def test_boxes_are_not_slowed_on_many_rows_where_every_forecast_looks_hopeless():
    for log_work in (40, 80):
        race = portfolio.Portfolio([member("boxes", 0, 0, log_work), member("conflicts", 1, 65, 50)])
        race._judge(10**10)
        assert race._shares[0] == 1

    for rows, is_out_of_reach in ((1000, True), (2_000_000, False)):
        race = portfolio.Portfolio([member("boxes", 0, 0, 80, rows)])
        race._judge(10**10)
        assert race.out_of_reach == is_out_of_reach


def test_a_wide_gap_takes_little_from_a_proof_that_a_sample_shows_to_be_short():
    def share(sampled_work):
        leader = member("boxes", 0, 0, 0).engine
        leader.sampled_work, leader.has_whole_sample = sampled_work, bool(sampled_work)
        return portfolio._narrowing_share(leader, work=2 * leader.work, full_work=2 * leader.work)

    assert share(0) == share(10**11) == 1
    assert share(10**9) < 0.05
