"""Several classes: the exact arg-max model, or one class against the rest."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from exact01.base.classifiers import LinearClassifier
from exact01.base.dataset import Dataset
from exact01.base.errors import InputError
from exact01.base.numbers.thresholds import to_digits
from exact01.base.recount import Answer, Ending, count_errors, decide_status, why_unproved
from exact01.base.run import Run
from exact01.base.text import counted
from exact01.engines.options import EngineOptions
from exact01.exact.rows import Rows
from exact01.models.classifiers import ArgmaxClassifier, float_scores
from exact01.models.outcome import OneClass
from exact01.models.spec import Model
from exact01.problem.points import DistinctPoints
from exact01.search.choice import solve_linear
from exact01.search.fine_weights import solve_fine_weights
from exact01.search.multiclass.argmax import ArgmaxSearch
from exact01.search.multiclass.comparisons import Comparisons

# `auto` takes the arg-max model up to these sizes.
MAX_AUTO_WEIGHTS = 100
MAX_AUTO_COMPARISONS = 2_000
MAX_CELLS = 50_000_000
# The factors that are tried for each rule of one class against the rest.
SCALES = tuple(Fraction(10) ** power * digit for power in (-2, -1, 0, 1) for digit in (1, 2, 5))
Terms = tuple[Fraction, ...]


def solve_multiclass(data: Dataset, model: Model, options: EngineOptions, run: Run) -> Answer:
    count = len(data.classes)
    intercept = model.fit_intercept
    if choose_strategy(data, model.multiclass or "auto") == "argmax" or count == 1:
        answer = solve_fine_weights(
            lambda rounded, part, _: solve_argmax(rounded, intercept, options, part), data, run
        )
        return answer.described(model=f"arg-max of {counted(count, 'linear score')}")
    answer = solve_against_rest(data, intercept, options, run)
    return answer.described(model=f"each of {count} classes against the rest")


def choose_strategy(data: Dataset, strategy: str) -> str:
    n, d = data.features.shape
    others = len(data.classes) - 1
    if strategy == "argmax" and n * (d + 1) * others**2 * (others + 1) > MAX_CELLS:
        raise InputError(f"{n:,} rows in {others + 1} classes are too many for the arg-max model; use ovr")
    if strategy != "auto":
        return strategy
    is_small = others * (d + 1) <= MAX_AUTO_WEIGHTS and n * others <= MAX_AUTO_COMPARISONS
    return "argmax" if is_small or others < 2 else "ovr"


def solve_argmax(data: Dataset, intercept: bool, options: EngineOptions, run: Run) -> Answer:
    if len(data.classes) == 2:
        # Two scores matter only by their difference, which is the plain linear problem.
        pair = solve_linear(data.against_rest(1), intercept, options, run)
        rival = (*pair.classifier.weights, pair.classifier.intercept)
        return Answer(
            _classifier(data, [(Fraction(0),) * len(rival), rival]), pair.lower, pair.engine, pair.ending
        )
    merged = DistinctPoints(data)
    rows, weights = merged.by_label()
    unit = int(np.gcd.reduce(weights))
    codes = data.codes[rows]
    points = Rows.from_points(data.features.take_rows(rows), intercept)
    kept = np.arange(len(points)) if intercept else np.flatnonzero((points.integers() != 0).any(axis=1))
    # With several classes, the scores of the origin tie unless there are intercepts.
    forced = int(weights.sum() - weights[kept].sum()) if len(data.classes) > 1 else 0
    if len(data.classes) == 1 or not len(kept):
        zeros = [(Fraction(0),) * (len(data.feature_names) + 1)] * len(data.classes)
        return Answer(_classifier(data, zeros), forced, "argmax", "proved")
    comparisons = Comparisons(points.take(kept), codes[kept], len(data.classes))
    search = ArgmaxSearch(comparisons, weights[kept] // unit, options, run)
    if intercept:  # the largest class everywhere, in case time runs out at once
        scores = np.zeros((len(data.classes), points.width), np.int64)
        scores[np.bincount(codes, weights).argmax(), -1] = 1
        search.offer(tuple((scores[1:] - scores[0]).ravel().tolist()))
    unavoidable_errors = merged.unavoidable()

    def lower() -> int:
        return max(unavoidable_errors, forced + search.lower * unit)

    run.current_bounds = lambda: (forced + search.upper * unit, lower())
    with run.stoppable():
        search.solve()
    run.show_bounds(*run.current_bounds())  # to let go of the search
    terms = comparisons.polished(search.best, run.overtime())
    classifier = _classifier(data, terms if intercept else [(*row, Fraction(0)) for row in terms])
    return Answer(classifier, lower(), "argmax", "stopped" if run.reached else "proved")


def solve_against_rest(data: Dataset, intercept: bool, options: EngineOptions, run: Run) -> Answer:
    """Each class gets an equal share of the time that is left."""
    unavoidable_errors = DistinctPoints(data).unavoidable()
    rules = []
    parts = []
    run.show_bounds(None, unavoidable_errors)
    for code, label in enumerate(data.classes):
        pair = data.against_rest(code)
        share = run.part(run.remaining / (len(data.classes) - code))
        # A logistic fit in overtime for each of many classes would add up.
        answer = solve_linear(pair, intercept, options, share, fallback=not run.reached)
        errors = count_errors(answer.classifier, pair).weight
        bound = pair.true_weight(answer.lower)
        rules.append(answer.classifier)
        parts.append(OneClass(decide_status(errors, bound, why_unproved(share)), errors, bound, label))
    ending: Ending = "heuristic" if all(part.status == "optimal" for part in parts) else "stopped"
    return Answer(
        _combine_rules(data, rules),
        unavoidable_errors,
        answer.engine,
        ending,
        details={"against_rest": tuple(parts)},
    )


def _combine_rules(data: Dataset, rules: list[LinearClassifier]) -> ArgmaxClassifier:
    """The rules as one arg-max model. Scaling keeps a rule optimal, so each is scaled for fewest errors."""
    terms = [_at_unit_size(data, (*rule.weights, rule.intercept)) for rule in rules]
    scores = float_scores(data.features, terms)[0]
    factors = [Fraction(1)] * len(rules)

    def errors(code: int, factor: Fraction) -> tuple[int, float]:
        trial = np.array([*factors[:code], factor, *factors[code + 1 :]], float)
        return int(data.weights @ ((scores * trial).argmax(axis=1) != data.codes)), abs(np.log(float(factor)))

    if scores.size * len(rules) <= MAX_CELLS // 10:
        for code in range(len(rules)):
            factors[code] = min(SCALES, key=lambda factor: errors(code, factor))
    unscored = np.all([rule.signs(data.features) == 0 for rule in rules], axis=0)
    while True:
        classifier = _classifier(
            data, [tuple(f * term for term in row) for f, row in zip(factors, terms, strict=True)]
        )
        # Two nonzero scores tie at one ratio of their factors only, and no ratio comes twice.
        if not (classifier.winners(data.features)[1] & ~unscored).any():
            return classifier
        factors = [factor * (1 + Fraction(code, 1000)) for code, factor in enumerate(factors)]


def _at_unit_size(data: Dataset, terms: Terms) -> Terms:
    """`terms` times a short decimal that brings the typical score near 1."""
    largest = max(map(abs, terms)) or Fraction(1)
    typical = float(
        np.median(np.abs(float_scores(data.features, [tuple(term / largest for term in terms)])[0]))
    )
    size = largest * Fraction(typical if 0 < typical < np.inf else 1)
    factor = to_digits(1 / size, 1)
    return tuple(term * factor for term in terms)


def _classifier(data: Dataset, terms: list[Terms]) -> ArgmaxClassifier:
    weights, intercepts = tuple(row[:-1] for row in terms), tuple(row[-1] for row in terms)
    return ArgmaxClassifier(weights, intercepts, data.feature_names, data.classes)
