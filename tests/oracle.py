"""The fewest errors by brute force, in Python integers. Shares no code with exact01.

Suppose the rows span all r columns. Some optimal w lies inside a cell of the arrangement of their
hyperplanes, and that cell has an edge: a ray on which r - 1 independent rows vanish. Next to the ray, every
row that does not vanish on it keeps its sign, and those that do are the same problem with rank r - 1.
So try every ray, and recurse on its ties.
"""

from fractions import Fraction
from functools import cache
from itertools import combinations
from math import gcd, lcm


def exact(value):
    """The number a cell says: a float is its shortest decimal."""
    return Fraction(str(value))


def signed_rows(X, y, fit_intercept=True):
    """The rows y·(x, 1). The greater label, or a lone one, is positive."""
    positive = max(y)
    rows = [[*map(exact, x), *[1] * fit_intercept] for x in X]
    return [row if label == positive else [-a for a in row] for row, label in zip(rows, y, strict=True)]


def fewest_errors(X, y, weights=None, fit_intercept=True):
    """The least weight of rows that a linear classifier fails to put strictly on their own side."""
    return fewest_wrong(signed_rows(X, y, fit_intercept), weights)


def fewest_wrong(rows, weights=None):
    """The least weight of rows with a·w <= 0, over all real w."""
    rows = [whole_numbers(row) for row in rows]
    weights = [1] * len(rows) if weights is None else [exact(weight) for weight in weights]
    scale = lcm(*(weight.denominator for weight in weights))
    totals = {}
    for row, weight in zip(rows, weights, strict=True):
        totals[row] = totals.get(row, 0) + int(weight * scale)

    @cache
    def least(group):
        columns = independent_columns(group)
        if len(columns) == len(group):
            return 0  # independent rows can take any signs
        short = {row: [row[column] for column in columns] for row in group}
        best = sum(totals[row] for row in group)
        for chosen in combinations(short.values(), len(columns) - 1):
            ray = normal(chosen)
            if not any(ray):
                continue
            scores = {row: sum(a * w for a, w in zip(short[row], ray, strict=True)) for row in group}
            below = sum(totals[row] for row in group if scores[row] < 0)
            above = sum(totals[row] for row in group if scores[row] > 0)
            if min(below, above) < best:
                ties = tuple(row for row in group if scores[row] == 0)
                best = min(best, min(below, above) + least(ties))
        return best

    hopeless = sum(weight for row, weight in totals.items() if not any(row))
    answer = Fraction(hopeless + least(tuple(row for row in totals if any(row))), scale)
    return int(answer) if answer.denominator == 1 else answer


def whole_numbers(row):
    """The shortest integer vector in the direction of `row`."""
    row = [value if isinstance(value, int | Fraction) else exact(value) for value in row]
    scale = lcm(*(value.denominator for value in row))
    row = [int(value * scale) for value in row]
    divisor = gcd(*row) or 1
    return tuple(value // divisor for value in row)


def independent_columns(rows):
    """Columns that span all the others, by Gaussian elimination."""
    columns = []
    for column in range(len(rows[0]) if rows else 0):
        pivot = next((row for row in rows if row[column]), None)
        if pivot is not None:
            columns.append(column)
            rows = [
                whole_numbers([a * pivot[column] - p * row[column] for a, p in zip(row, pivot, strict=True)])
                for row in rows
            ]
    return columns


def normal(rows):
    """The cross product of k rows of length k + 1: orthogonal to them, and zero if they are dependent."""
    return [
        (-1) ** column * determinant([row[:column] + row[column + 1 :] for row in rows])
        for column in range(len(rows) + 1)
    ]


def determinant(matrix):
    """By Bareiss's elimination, whose divisions are all exact."""
    sign, previous = 1, 1
    while matrix:
        at = next((index for index, row in enumerate(matrix) if row[0]), None)
        if at is None:
            return 0
        pivot, others = matrix[at], matrix[:at] + matrix[at + 1 :]
        matrix = [
            [(a * pivot[0] - p * row[0]) // previous for a, p in zip(row[1:], pivot[1:], strict=True)]
            for row in others
        ]
        sign, previous = sign * (-1) ** at, pivot[0]
    return sign * previous
