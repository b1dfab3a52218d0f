import math
import random
from fractions import Fraction

import numpy as np
import pytest

from exact01 import InputError
from exact01.base.dataset import MAX_TOTAL_WEIGHT
from exact01.data.arrays import dataset_from_arrays
from exact01.data.weights import read_weights
from tests.tables import cells, true_weights


def weighted(y, **options):
    return dataset_from_arrays(range(len(y)), y, **options)


def test_row_and_class_weights_multiply_exactly_in_lowest_terms():
    rng = random.Random(0)
    for _ in range(200):
        y = [1, 0, *rng.choices([0, 1], k=6)]
        rows = [1, *(Fraction(rng.randint(0, 6), rng.randint(1, 9)) for _ in y[1:])]
        factors = {0: Fraction(rng.randint(0, 4), 7), 1: Fraction(rng.randint(1, 9), 10)}
        products = [weight * factors[label] for weight, label in zip(rows, y, strict=True)]
        kept = [row for row, product in enumerate(products) if product]
        dataset = weighted(y, sample_weight=rows, class_weight=factors)
        assert true_weights(dataset) == [products[row] for row in kept]
        assert dataset.source_rows.tolist() == kept
        assert cells(dataset.features) == [[row] for row in kept]
        assert math.gcd(*dataset.weights.tolist()) == 1


def test_balanced_counts_the_rows_that_are_used():
    dataset = weighted([0, 0, 0, 1, 1], sample_weight=[1, 1, 3, 1, 0], class_weight="balanced")
    assert true_weights(dataset) == [Fraction(2, 3), Fraction(2, 3), 2, 2]
    assert true_weights(weighted([1, 1], class_weight="balanced")) == [Fraction(1, 2)] * 2


def test_one_against_the_rest_may_weigh_a_label_or_the_rest():
    dataset = weighted(["a", "b", "c"], positive="a", class_weight={"not a": 5, "c": 2})
    assert true_weights(dataset) == [1, 5, 2]


def test_only_the_ratios_of_weights_are_limited():
    assert true_weights(weighted([0, 1], sample_weight=[1e300, 3e300])) == [10**300, 3 * 10**300]
    assert true_weights(weighted([0], sample_weight=np.float32([0.1]))) == [Fraction(1, 10)]
    assert weighted([0, 1], sample_weight=[MAX_TOTAL_WEIGHT - 1, 1]).weights.sum() == MAX_TOTAL_WEIGHT


@pytest.mark.parametrize("weights", [[MAX_TOTAL_WEIGHT, 1], [5e-324, 1.7e308], [0.1 + 0.2, 10 / 3]])
def test_weights_beyond_64_bits_stay_exact(weights):
    dataset = weighted([0, 1], sample_weight=weights)
    assert dataset.has_fine_weights and true_weights(dataset) == [
        Fraction(repr(weight)) for weight in weights
    ]
    assert dataset.digest != weighted([0, 1], sample_weight=weights[::-1]).digest


@pytest.mark.parametrize("kind", [float, str, Fraction, lambda number: f"{number:.25f}"])
def test_weights_of_any_type_and_their_totals_match_fractions(kind):
    rng = np.random.default_rng(0)
    given = [kind(number) for number in rng.choice([0.0, 2.0, 1e-7, *rng.random(20)], 200).tolist()]
    expected = [Fraction(str(cell)) for cell in given]
    chosen = rng.random(200) < 0.5
    assert read_weights(np.array(given)).total(chosen) == sum(np.array(expected)[chosen])
    assert true_weights(weighted([0, 1] * 100, sample_weight=np.array(given))) == list(filter(None, expected))


def test_a_duration_is_no_weight():
    with pytest.raises(InputError, match=r"sample_weight, row 0.*not a real number"):
        weighted([0, 1], sample_weight=np.array([1, 2], "m8[s]"))


def test_a_runaway_common_denominator_is_refused():
    with pytest.raises(InputError, match="common denominator"):
        weighted([0, 1] * 50, sample_weight=[Fraction(1, 10**100 + row) for row in range(100)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": [1, -1]}, "row 1.*negative"),
        ({"sample_weight": np.array([1, np.nan])}, "row 1.*missing"),
        ({"sample_weight": [0, 0]}, "weight zero"),
        ({"class_weight": {0: 0, 1: 0}}, "weight zero"),
        ({"class_weight": {0: -1}}, "negative"),
        ({"class_weight": {0: "heavy"}}, "not a number"),
        ({"class_weight": {2: 1}}, "no row has the label '2'"),
        ({"class_weight": {1: 1, "1.0": 2}}, "twice"),
        ({"class_weight": "even"}, "balanced"),
    ],
)
def test_unusable_weights(options, message):
    with pytest.raises(InputError, match=message):
        weighted([0, 1], **options)
