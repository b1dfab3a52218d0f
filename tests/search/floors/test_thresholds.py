"""Many thresholds by one sort agree with counting each in fractions, and frontiers of many points."""

import random
import tracemalloc
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

import exact01
from exact01.base.criterion import Criterion
from exact01.data.arrays import dataset_from_arrays
from exact01.data.generators import gaussian
from exact01.exact.rows import Rows
from exact01.models.space import WeightSpace
from exact01.search.floors.points import PlaneCriterion, PointCosts
from exact01.search.floors.pool import SolutionPool
from exact01.search.floors.thresholds import ThresholdSweep
from exact01.search.floors.tree import SubsetFamily
from tests.oracle import exact

from . import oracle
from .test_against_oracle import pairs

COLUMNS = {
    "ties": lambda draw: draw.randint(-3, 3),
    "doubles": lambda draw: draw.gauss(0, 1),
    "neighbouring doubles": lambda draw: draw.randint(0, 9) / 10 + draw.randint(0, 9) / 10,
    "every size": lambda draw: draw.choice([1, -1]) * 10.0 ** draw.randint(-320, 308),
    "beyond doubles": lambda draw: 10**18 + draw.randint(0, 400),
    "thirds": lambda draw: Fraction(draw.randint(-40, 40), 3),
}


def outcomes_of(directions, X, y):
    def signs(direction):
        return [oracle.sign(sum(w * exact(v) for w, v in zip(direction, [*x, 1], strict=True))) for x in X]

    return [oracle.outcome(signs(direction), y, [1] * len(y)) for direction in directions]


@pytest.mark.parametrize("column", COLUMNS)
def test_a_sweep_proposes_and_recounts_exactly(column):
    draw = random.Random(column)
    for _ in range(8):
        X = [[COLUMNS[column](draw), COLUMNS[column](draw)] for _ in range(20)]
        y, slopes = [k % 2 for k in range(20)], (draw.randint(1, 4), draw.randint(-3, 3))
        rows = Rows.from_points(dataset_from_arrays(X, y).features, True)
        costs = np.array([y, [0] * 20]), np.array([[0] * 20, [1 - label for label in y]])
        sweep = ThresholdSweep(rows, WeightSpace.free(2, True), (*slopes, 0))
        proposed = sweep.directions(sweep.cuts)
        assert list(map(tuple, sweep.sums(sweep.cuts, *costs).T)) == outcomes_of(proposed, X, y)

        # Thresholds on the points themselves, and far beyond all doubles.
        scores = [sum(slope * exact(value) for slope, value in zip(slopes, x, strict=True)) for x in X]
        common = np.lcm.reduce(np.array([score.denominator for score in scores], object))
        tied = [(*(common * slope for slope in slopes), -int(score * common)) for score in [*scores, 10**400]]
        for directions in (proposed, tied):
            assert list(map(tuple, sweep.recount(directions, *costs)[0].T)) == outcomes_of(directions, X, y)


@pytest.mark.parametrize("column", COLUMNS)
def test_the_frontier_of_one_feature(column):
    draw = random.Random(column)
    X = [[COLUMNS[column](draw)] for _ in range(80)]
    y, weights = [draw.randint(0, 1) for _ in X], [draw.choice([1, 2, 0.3]) for _ in X]
    levels = sorted({exact(x) for (x,) in X})
    thresholds = [levels[0] - 1, *((low + high) / 2 for low, high in pairwise(levels))]
    labellings = [[way * oracle.sign(exact(x) - t) for (x,) in X] for t in thresholds for way in (1, -1)]
    frontier = exact01.roc(X, y, sample_weight=weights)
    assert frontier.status == "optimal"
    assert pairs(frontier) == oracle.frontier({oracle.outcome(signs, y, weights) for signs in labellings})
    features = dataset_from_arrays(X, y).features
    for point, pair in zip(frontier.points, pairs(frontier), strict=True):
        rule, signs = point.classifier, oracle.signs_of(point.classifier, X)
        assert oracle.outcome(signs, y, weights) == pair
        confusion = point.confusion.false_negatives, point.confusion.false_positives
        assert oracle.outcome(signs, y, [1] * len(y)) == confusion
        assert point.float_safe == (rule.float_warning(features, *rule.winners(features)) is None)


@pytest.mark.parametrize("limit", [{"min_recall": Fraction(9, 10)}, {"max_positives": 700}], ids=str)
def test_the_best_of_thousands_of_thresholds_is_taken_with_long_weights(limit):
    rng = np.random.default_rng(0)
    x = np.arange(5000)
    y, weights = rng.normal(x, 2000) > 2500, rng.random(len(x))
    dataset, space = dataset_from_arrays(x[:, None], y, sample_weight=weights), WeightSpace.free(1, True)
    points = PointCosts(dataset, True, has_budget="max_positives" in limit)
    pool = SolutionPool(points, space, PlaneCriterion(Criterion(**limit), points))
    pool.offer((2, -1), SubsetFamily(space))
    missed, cleared = (np.cumsum([0, *(dataset.weights * own)]) for own in (y, ~y))
    is_allowed = missed * 10 <= missed[-1] if "min_recall" in limit else np.arange(5001) >= 5000 - 700
    assert dataset.has_fine_weights
    assert pool.best_loss == min((missed + cleared[-1] - cleared)[is_allowed])


def test_scores_that_overflow_on_both_sides_offer_no_threshold():
    X, space = [[1.7e308, 1.7e308], [-1.7e308, -1.7e308], [0, 1]], WeightSpace.free(2, True)
    pool = SolutionPool(PointCosts(dataset_from_arrays(X, [1, 0, 1]), True), space)
    assert not len(pool.sweep((7, 6, 1)).cuts)
    pool.offer((7, 6, 1), SubsetFamily(space))
    assert (pool.x[0], pool.y[0]) == (0, 0)


def test_one_feature_takes_memory_in_proportion_to_its_rows():
    sample = gaussian(20_000, 1, decimals=None)
    exact01.roc(sample.X[:50], sample.y[:50])
    tracemalloc.start()
    frontier = exact01.roc(*sample)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert frontier.status == "optimal" and len(frontier.points) > 1000
    assert peak < 1500 * len(sample.y)


def test_a_stopped_frontier_has_short_weights_and_is_never_below_its_logistic_curve():
    sample = gaussian(20_000, 3, decimals=None)
    frontier = exact01.roc(*sample, time_limit=0)
    assert frontier.status == "time_limit" and len(frontier.logistic) > 1000
    found = np.array(pairs(frontier))
    for false_negatives, false_positives in frontier.logistic:
        assert found[np.searchsorted(found[:, 0], false_negatives, "right") - 1, 1] <= false_positives
    for point in frontier.points:
        assert max(map(len, point.classifier.to_dict()["weights"])) <= 12
    for point in frontier.points[::200]:
        is_wrong = point.classifier.predict(sample.X) != sample.y
        assert is_wrong.sum() == point.false_negatives + point.false_positives
