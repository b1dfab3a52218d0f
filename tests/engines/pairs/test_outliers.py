"""Codes such as 99999 must not flatten the other cells of their column."""

import numpy as np
import pytest

import exact01
from exact01.base.run import Run
from exact01.data.arrays import dataset_from_arrays
from exact01.engines.job import Job
from exact01.engines.pairs.layout import ERROR, TYPICAL
from exact01.engines.pairs.shape import ColumnProfile
from exact01.exact.bases import condition
from exact01.problem.bounds import Bounds
from exact01.problem.presolve import presolve
from tests.oracle import fewest_errors


def with_codes(seed, rows, code):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.integers(2, size=rows), rng.poisson(3, rows), rng.integers(18, 70, rows)])
    X[[0, 1], rng.integers(3, size=2)] = code, -code if seed % 2 else code
    return X, np.append([0, 1], rng.integers(2, size=rows - 2))


@pytest.mark.parametrize("code", [999, 99999, 999999])
@pytest.mark.parametrize("seed", range(4))
def test_the_axes_keep_like_sizes_and_their_exact_ties(seed, code):
    problem = presolve(dataset_from_arrays(*with_codes(seed, 400, code)), True).problem
    profile = ColumnProfile(Job(Bounds(problem), condition(problem.rows, Run()), Run()))
    box = profile.frame(profile.usual_shapes()[0]._replace(is_whitened=False)).points.box
    assert box[TYPICAL].max() <= 8 * box[TYPICAL].min()
    assert not box[ERROR].any()


@pytest.mark.parametrize("code", [9999, 10**7, 10**9, 10**15])
@pytest.mark.parametrize("seed", range(4))
def test_the_optimum_is_that_of_brute_force(seed, code, tmp_path):
    X, y = with_codes(seed, 24, code)
    result = exact01.solve(X, y, engine="pairs", threads=1, certificate=tmp_path / "proof")
    assert (result.status, result.errors) == ("optimal", fewest_errors(X.tolist(), y.tolist()))
    assert exact01.verify(tmp_path / "proof", X, y)
