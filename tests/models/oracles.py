"""Each model's optimum by brute force, in Fractions. Shares no code with exact01."""

import random
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, pairwise, product
from math import prod

from tests.oracle import exact, fewest_errors, signed_rows


def dot(a, b):
    return sum(p * q for p, q in zip(a, b, strict=True))


def is_feasible(strict, weak=()):
    """Whether some w has a·w > 0 for all `strict` rows and a·w >= 0 for all `weak` ones.

    It has not if a non-negative mix of the rows, with the strict ones summing to 1, is zero (Motzkin).
    The first phase of the simplex method, with Bland's rule, looks for that mix.
    """
    if not strict:
        return True
    columns = [[*row, 1] for row in strict] + [[*row, 0] for row in weak]
    height = len(columns[0])
    table = [[Fraction(c[r]) for c in columns] + [Fraction(r == height - 1)] for r in range(height)]
    basis = [len(columns) + r for r in range(height)]
    while True:
        artificial = [table[r] for r in range(height) if basis[r] >= len(columns)]
        entering = next((c for c in range(len(columns)) if sum(row[c] for row in artificial) > 0), None)
        if entering is None:
            return sum(row[-1] for row in artificial) > 0
        rows = [r for r in range(height) if table[r][entering] > 0]
        leaving = min(rows, key=lambda r: (table[r][-1] / table[r][entering], basis[r]))
        pivot = [cell / table[leaving][entering] for cell in table[leaving]]
        table = [[a - row[entering] * b for a, b in zip(row, pivot, strict=True)] for row in table]
        table[leaving], basis[leaving] = pivot, entering


def fewest_lost(groups, weights, weak=()):
    """The least weight of groups to give up, so that all rows of the others can be strictly positive."""
    choices = [lost for size in range(len(groups) + 1) for lost in combinations(range(len(groups)), size)]
    for lost in sorted(choices, key=lambda lost: sum(weights[i] for i in lost)):
        if is_feasible([row for i, group in enumerate(groups) if i not in lost for row in group], weak):
            return sum(weights[i] for i in lost)


def argmax_errors(X, y, weights, intercept):
    classes = sorted(set(y))

    def comparison(x, own, rival):
        return [((k == own) - (k == rival)) * a for k in classes for a in [*map(exact, x), *[1] * intercept]]

    groups = [[comparison(x, own, k) for k in classes if k != own] for x, own in zip(X, y, strict=True)]
    return fewest_lost(groups, weights)


def signed_errors(X, y, weights, intercept, signs):
    rows = signed_rows(X, y, intercept)
    weak = [[sign * (j == column) for j in range(len(rows[0]))] for column, sign in signs.items()]
    return fewest_lost([[row] for row in rows], weights, weak)


def subset_errors(X, y, weights, intercept, size, signs=None):
    def errors(columns):
        part = [[x[j] for j in columns] for x in X]
        held = {place: signs[j] for place, j in enumerate(columns) if j in (signs or {})}
        if held:
            return signed_errors(part, y, weights, intercept, held)
        return fewest_errors(part, y, weights, intercept)

    return min(map(errors, combinations(range(len(X[0])), size)))


def integer_errors(X, y, weights, intercept, largest, size, signs):
    sides, least = [1 if label == max(y) else -1 for label in y], sum(weights)
    points = [list(map(exact, x)) for x in X]
    for w in product(range(-largest, largest + 1), repeat=len(X[0])):
        if sum(map(bool, w)) <= size and all(w[j] * sign >= 0 for j, sign in signs.items()):
            scores = [dot(w, x) for x in points]
            ends = sorted({min(scores) - 1, *scores, max(scores) + 1})
            cuts = [(a + b) / 2 for a, b in pairwise(ends)] if intercept else [0]
            for cut in cuts:
                rows = zip(scores, sides, weights, strict=True)
                least = min(least, sum(weight for s, side, weight in rows if (s - cut) * side <= 0))
    return least


def monomials(x, degree):
    x = list(map(exact, x))
    return [prod(part) for size in range(1, degree + 1) for part in combinations_with_replacement(x, size)]


VALUES = (
    (0, 1),
    (-1, 0, 1),
    (-2, -1, 0, 1, 2, 3),
    (0.1, 0.2, 0.3, 0.4),
    (0.1, 0.2, 0.1 + 0.2, 0.3, -1 / 3),
    (0, 1e-12, 1, 1e9, -1e9),
    (Fraction(1, 3), Fraction(2, 3), 1, 10**20, 10**20 + 1),
)


def small_case(seed, most_rows, features, classes=2):
    """X, y, weights and whether there is an intercept. Few values make ties and repeats common."""
    rng = random.Random(seed)
    values, n, d = VALUES[seed % len(VALUES)], rng.randint(most_rows // 2, most_rows), rng.choice(features)
    X = [[rng.choice(values) for _ in range(d)] for _ in range(n)]
    weights = [rng.choice((1, 2, 5, Fraction(1, 2))) for _ in X] if rng.random() < 0.4 else [1] * n
    return X, [rng.randrange(classes) for _ in X], weights, rng.random() < 0.7


def random_signs(seed, d):
    rng = random.Random(-seed)
    return {column: rng.choice((1, -1)) for column in rng.sample(range(d), rng.randint(1, d))}


def recount(rule, X, y, weights):
    """The weight of the rows that a linear rule does not put strictly on their side."""
    rows = signed_rows(X, y)
    terms = (*rule.weights, rule.intercept)
    return sum(weight for row, weight in zip(rows, weights, strict=True) if dot(row, terms) <= 0)
