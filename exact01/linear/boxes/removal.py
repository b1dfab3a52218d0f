"""Solving a few rows by branching on conflicts in exact arithmetic, which near-ties cannot slow."""

import numpy as np

from exact01.base.limits import Limits
from exact01.base.schedule import Steps
from exact01.exact.separability import Conflict, Separator
from exact01.linear.boxes.lemmas import Lemma
from exact01.linear.problem import Problem

SEPARATION_WORK = 250_000


def least_removal(problem: Problem, limits: Limits) -> Steps[Lemma]:
    """The least weight of rows to give up so that the rest can all be right, up to the problem's ceiling."""
    separator, weights = Separator(problem.rows), problem.weights.tolist()
    conflicts: list[frozenset[int]] = []
    best = Lemma(problem.ceiling, None)
    nodes = [(0, frozenset[int](), frozenset(np.flatnonzero(problem.hard).tolist()))]
    while nodes:
        cost, removed, kept = nodes.pop()
        choices = sorted((rows - kept for rows in conflicts if removed.isdisjoint(rows)), key=len)
        yield 1000 + 200 * len(conflicts)
        if cost + _packed_weight(choices, weights, problem.ceiling) >= best.least:
            continue
        if choices:
            rows = sorted(choices[0], key=lambda row: -weights[row])
            nodes += [
                (cost + weights[row], removed | {row}, kept.union(rows[k + 1 :]))
                for k, row in enumerate(rows)
            ]
            continue
        answer = separator.separate(np.delete(np.arange(len(weights)), list(removed)), limits)
        yield SEPARATION_WORK
        if isinstance(answer, Conflict):
            conflicts.append(frozenset(answer.rows))
            nodes.append((cost, removed, kept))
        else:
            best = Lemma(cost, answer)
    return best


def _packed_weight(choices: list[frozenset[int]], weights: list[int], ceiling: int) -> int:
    """A lower bound on the weight of a set that meets every one of `choices`."""
    left, packed = weights.copy(), 0
    for rows in choices:
        amount = min((left[row] for row in rows), default=ceiling)
        packed += amount
        for row in rows:
            left[row] -= amount
    return packed
