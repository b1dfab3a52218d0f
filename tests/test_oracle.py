"""The oracle against known answers and against a second method with nothing in common."""

from fractions import Fraction
from itertools import product

import pytest

from tests.cases import case_names, make_case
from tests.oracle import exact, fewest_errors, fewest_wrong, signed_rows


def is_separable(rows):
    """Whether some w has every a·w > 0, by Fourier–Motzkin elimination."""
    while rows and rows[0]:
        above = [[Fraction(a, row[0]) for a in row[1:]] for row in rows if row[0] > 0]
        below = [[Fraction(a, -row[0]) for a in row[1:]] for row in rows if row[0] < 0]
        sums = {tuple(a + b for a, b in zip(*pair, strict=True)) for pair in product(above, below)}
        rows = list(sums | {tuple(row[1:]) for row in rows if row[0] == 0})
    return not rows  # a row with no columns left says 0 > 0


def lightest_removal(rows, weights):
    """The least weight whose removal leaves separable rows."""

    def removed(kept):
        return sum(weight for weight, keep in zip(weights, kept, strict=True) if not keep)

    choices = sorted(product((True, False), repeat=len(rows)), key=removed)
    return next(
        removed(kept)
        for kept in choices
        if is_separable([row for row, keep in zip(rows, kept, strict=True) if keep])
    )


@pytest.mark.parametrize("name", case_names(220))
def test_agrees_with_removing_rows_until_the_rest_separate(name):
    case = make_case(name).shuffled(0)
    rows = [row[-4:] for row in signed_rows(case.X, case.y, case.fit_intercept)[:8]]
    weights = [exact(weight) for weight in case.weights or [1] * len(case.y)][:8]
    assert fewest_wrong(rows, weights) == lightest_removal(rows, weights)


@pytest.mark.parametrize(("d", "separable"), [(1, 4), (2, 14), (3, 104)])
def test_counts_the_threshold_functions_of_the_cube(d, separable):
    corners = list(product((0, 1), repeat=d))
    assert sum(fewest_errors(corners, y) == 0 for y in product((0, 1), repeat=2**d)) == separable


def test_floats_are_read_as_decimals():
    assert fewest_errors([[0.1, 0.3], [0.2, 0.6], [0.3, 0.9]], [0, 1, 0]) == 1


def test_zero_rows_are_always_wrong():
    assert fewest_wrong([[0, 0], [1, 0], [0, 0]], [2, 5, Fraction(1, 3)]) == Fraction(7, 3)


def test_no_rows_means_no_errors():
    assert fewest_wrong([], []) == 0
