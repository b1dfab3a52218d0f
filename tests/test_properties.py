"""Every engine against the brute-force oracle and the checker. `--cases 5000` runs more."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import exact01
from exact01.linear.options import ENGINES
from tests.cases import FAMILIES, case_names, make_case
from tests.oracle import fewest_errors
from tests.recount import assert_recounts

pytestmark = pytest.mark.parametrize("engine", ENGINES)

# These sets take milliseconds: the limit only turns a search that never ends into a failure.
GIVE_UP_SECONDS = 20


@cache
def optimum(name):
    case = make_case(name)
    return fewest_errors(case.X, case.y, case.weights, case.fit_intercept)


def certified(case, **options):
    """With a certificate that must prove the result, unless the engine has none."""
    if options["engine"] == "mip":
        return solve(case, **options)
    with TemporaryDirectory() as folder:
        result = solve(case, certificate=Path(folder, "proof"), **options)
        verdict = exact01.verify(result.certificate, case.X, case.y, sample_weight=case.weights)
    claim = result.errors, result.lower_bound, case.fit_intercept
    assert (verdict.errors, verdict.lower_bound, verdict.fit_intercept) == claim, verdict.reason
    return result


def solve(case, **options):
    result = exact01.solve(
        case.X,
        case.y,
        sample_weight=case.weights,
        fit_intercept=case.fit_intercept,
        **{"time_limit": GIVE_UP_SECONDS, "threads": 1, **options},
    )
    assert_recounts(result, case.X, case.y, case.weights, case.fit_intercept)
    return result


def assert_proves(result, errors):
    assert (result.status, result.errors, result.lower_bound) == ("optimal", errors, errors)


def test_proves_the_optimum(case_name, engine):
    assert_proves(solve(make_case(case_name), engine=engine), optimum(case_name))


def test_row_order_threads_and_seed_leave_the_count(case_name, engine):
    seed = 1 + int(case_name.rpartition("-")[2])
    result = certified(make_case(case_name).shuffled(seed), engine=engine, threads=2 + seed % 3, seed=seed)
    assert_proves(result, optimum(case_name))


@pytest.mark.parametrize("name", case_names(len(FAMILIES)))
def test_one_thread_and_one_seed_repeat_the_classifier(name, engine):
    first, second = (solve(make_case(name), engine=engine, seed=7) for _ in range(2))
    assert first.classifier == second.classifier


@pytest.mark.parametrize("name", case_names(len(FAMILIES)))
def test_a_search_cut_short_brackets_the_optimum(name, engine):
    result = certified(make_case(name), engine=engine, time_limit=1e-6)
    assert result.lower_bound <= optimum(name) <= result.errors
