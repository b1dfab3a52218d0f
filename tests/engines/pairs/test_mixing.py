"""Whole-number mixes of columns, on which more rows tie."""

import numpy as np
import pytest

import exact01
from exact01.base.run import Run
from exact01.engines.pairs.mixing import tying_mix
from exact01.exact.algebra import is_invertible
from tests.supervision.long_runs import assert_certifies


def powers(seed, n):
    counts = np.random.default_rng(seed).choice(np.arange(9, 15), n, p=[0.05, 0.15, 0.2, 0.4, 0.15, 0.05])
    return np.column_stack([counts, counts**2, counts**3]).astype(float)


def test_the_powers_of_a_count_each_become_equal_on_three_of_its_values():
    mix = tying_mix(powers(0, 2000), Run())
    values = np.arange(9, 15)[:, None] ** np.arange(1, 4) @ mix
    assert is_invertible(mix)
    assert [np.unique(column, return_counts=True)[1].max() for column in values.T] == [3, 3, 3]


def test_dummies_whose_reference_level_is_rare_get_another():
    levels = np.random.default_rng(0).choice(5, 2000, p=[0.02, 0.2, 0.4, 0.2, 0.18])
    mixed = np.identity(5)[:, 1:] @ tying_mix(np.identity(5)[levels, 1:], Run())
    assert any(column[0] != column[1] and len(set(column[1:])) == 1 for column in mixed.T)


def test_shares_in_different_steps_that_add_up_in_most_rows_give_their_sum():
    rng = np.random.default_rng(0)
    first, second = 2 * rng.integers(100, size=(2, 400))
    rest = (1000 - 5 * first - 5 * second) // 2 + rng.integers(-200, 1, 400) * (rng.random(400) < 0.15)
    mix = tying_mix(np.column_stack([first, second, rest]).astype(float), Run())
    assert is_invertible(mix) and [5, 5, 2] in abs(mix.T).tolist()


def test_independent_columns_and_continuous_ones_stay_as_they_are():
    rng = np.random.default_rng(0)
    ages = rng.integers(1000, size=500)
    columns = np.column_stack([rng.poisson(1, (500, 3)), ages, ages + rng.integers(30, size=500)])
    assert (tying_mix(columns.astype(float), Run()) == np.identity(5)).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_mixed_frame_proves_the_optimum(seed, tmp_path):
    rng = np.random.default_rng([seed, 1])
    X, y = np.column_stack([powers(seed, 90), rng.normal(size=90)]), rng.integers(2, size=90)
    result = exact01.solve(X, y, engine="pairs", threads=1, certificate=tmp_path / "proof")
    assert (result.status, result.errors) == ("optimal", exact01.solve(X, y, engine="boxes").errors)
    assert_certifies(result, X, y)
