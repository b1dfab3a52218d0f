import numpy as np
import pytest

from exact01 import solve
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.run import OutOfTime, Run
from exact01.exact import algebra, bases
from exact01.exact import rows as rows_module
from exact01.exact.algebra import PRIME
from exact01.exact.margin import widest_margin
from exact01.exact.rows import Rows
from tests.oracle import independent_columns


@pytest.mark.parametrize("seed", range(60))
def test_spanning_columns_are_a_basis_even_where_the_prime_hides_one(seed, monkeypatch):
    monkeypatch.setattr(rows_module, "CHUNK_CELLS", 12)
    random = np.random.default_rng(seed)
    count, width, rank = random.integers(1, (20, 8, 8))
    integers = (random.integers(-2, 3, (count, rank)) @ random.integers(-2, 3, (rank, width))).astype(object)
    integers[-1, -1] += PRIME * (seed % 2)
    columns = bases._spanning_columns(Rows.from_integers(integers), Run())
    assert len(columns) == len(independent_columns(integers.tolist()))
    assert len(columns) == len(independent_columns(integers[:, columns].tolist()))


@pytest.mark.parametrize("shape", [(6, 30), (30, 6)])
def test_full_rank_needs_no_exact_elimination(shape, monkeypatch):
    monkeypatch.delattr(algebra, "echelon")
    integers = np.random.default_rng(0).integers(-99, 99, shape).astype(object)
    assert bases._spanning_columns(Rows.from_integers(integers), Run()) == list(range(6))


def test_long_steps_are_not_begun_after_the_limit():
    rows = np.identity(800)
    assert widest_margin(rows, np.zeros(800), Run(0)) is None
    assert widest_margin(rows[:9, :9], np.zeros(9), Run(0)) == pytest.approx(np.ones(9))
    with pytest.raises(OutOfTime):
        Rows.from_integers(np.ones((3, 2), dtype=object)).all_integers(Run(0))


@pytest.mark.parametrize("seed", range(4))
def test_standardised_indicators_have_the_optimum_of_plain_ones_without_elimination(seed, monkeypatch):
    random = np.random.default_rng(seed)
    X = np.hstack([np.identity(3)[random.integers(3, size=60)] for _ in range(2)])
    y = random.integers(2, size=60)
    plain = solve(X, y, engine="conflicts")
    monkeypatch.delattr(bases, "_eliminate")
    result = solve((X - X.mean(axis=0)) / X.std(axis=0), y, engine="conflicts")
    assert (result.status, result.errors) == ("optimal", plain.errors)


def test_elimination_of_long_integers_yields_between_short_slices():
    rng = np.random.default_rng(0)
    integers = rng.integers(1, 2**62, (40, 6)).astype(object) ** 300 + rng.integers(9, size=(40, 6)).astype(
        object
    )
    works = list(bases.condition_in_steps(Rows.from_integers(integers), np.arange(40) < 30, Run()))
    # The numbers lengthen with each pivot, so the slices shrink, in the end to single rows.
    assert len(works) > 3 * 40 and sum(works) > 100 * bases.SLICE_WORK and max(works) < sum(works) / 40


@pytest.mark.parametrize("code", [1e5, 1e9, 1e90])
def test_a_few_outliers_do_not_flatten_the_other_rows(code):
    floats = np.column_stack([np.random.default_rng(0).integers(1, 90, (200, 3)), np.ones(200)])
    floats[[3, 4, 5], [0, 2, 2]] = code
    whitened = bases.condition(Rows.from_points(ExactMatrix(floats), False), Run()).whitened
    assert np.linalg.cond(whitened[6:]) < 3
