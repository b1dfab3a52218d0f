import numpy as np
import pytest

from exact01.base.numbers.ordering import MANY_ROWS, distinct_rows, tie_measures


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize("repeats", [1, 50])
def test_distinct_rows_agree_with_sorted_tuples(seed, is_long, repeats):
    table = np.random.default_rng(seed).choice([-1.5, -0.0, 0.0, 2.0], (seed + 1, seed % 4))
    table = table.repeat(repeats, axis=1)  # so that the keys would overflow before the last column counts
    rows = list(map(tuple, table.tolist()))
    distinct = sorted(set(rows))
    copies = MANY_ROWS // len(table) + 1 if is_long else 1
    firsts, places = distinct_rows(np.tile(table, (copies, 1)))
    assert firsts.tolist() == [rows.index(row) for row in distinct]
    assert places.tolist() == [distinct.index(row) for row in rows] * copies


@pytest.mark.parametrize("seed", range(12))
def test_tie_measures_agree_with_a_count_of_all_pairs(seed):
    columns = np.random.default_rng(seed).choice([-1.5, -0.0, 0.0, 2.0, 7.0], (3, seed + 1))
    for column, measures in zip(columns, tie_measures(columns).T, strict=True):
        are_equal = column[:, None] == column
        assert measures == pytest.approx([are_equal.mean(), are_equal.mean(axis=0).max()])
        assert tie_measures(column).tolist() == measures.tolist()
