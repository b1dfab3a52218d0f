"""Orders of n points whose ends are as many different subsets as possible: good points for stumps."""

from itertools import combinations
from math import comb

import numpy as np

from exact01.base.arrays import Ints

Subset = frozenset[int]


def _middles(n: int, dim: int, both_signs: bool, rng: np.random.Generator) -> list[tuple[Subset, Subset]]:
    """For each order its upper and its lower part, with as few repeats as may be."""
    import networkx as nx

    everyone, half = frozenset(range(n)), n // 2
    pairs: list[tuple[Subset, Subset]] = []
    if comb(n, half) > 8 * dim:
        used: set[Subset] = set()
        while len(pairs) < dim:
            order = rng.permutation(n).tolist()
            if used.isdisjoint(pair := (frozenset(order[:half]), frozenset(order[-half:]))):
                used.update(pair)
                pairs.append(pair)
        return pairs
    halves = [frozenset(subset) for subset in combinations(rng.permutation(n).tolist(), half)]
    halves = [halves[index] for index in rng.permutation(len(halves))]
    if both_signs:
        apart = nx.Graph((a, frozenset(b)) for a in halves for b in combinations(everyone - a, half))
        pairs = list(nx.max_weight_matching(apart))
        matched = {subset for pair in pairs for subset in pair}
        halves.sort(key=matched.__contains__)
    elif n % 2:
        # Upper parts and lower parts must each be distinct, but the one may repeat the other.
        pairs = list(zip(halves, _distinct([everyone - a for a in halves]), strict=True))
    pairs += [(a, frozenset(sorted(everyone - a)[:half])) for a in halves]
    return [pairs[index % len(pairs)] for index in range(dim)]


def _distinct(subsets: list[Subset]) -> list[Subset]:
    """Remove one member from each subset, so that the most different ones remain: a maximum matching."""
    import networkx as nx

    graph = nx.Graph((index, subset - {member}) for index, subset in enumerate(subsets) for member in subset)
    matching = nx.bipartite.maximum_matching(graph, range(len(subsets)))
    return [matching.get(index, subset - {min(subset)}) for index, subset in enumerate(subsets)]


def covering_orders(n: int, dim: int, both_signs: bool, rng: np.random.Generator) -> Ints:
    """Coordinates of shape (n, dim), built from the middle of each order towards both ends."""
    upper, lower = map(list, zip(*_middles(n, dim, both_signs, rng), strict=True))
    coordinates = np.full((n, dim), n // 2)
    for size in range(n // 2, 0, -1):
        smaller = _distinct(upper + lower) if both_signs else _distinct(upper) + _distinct(lower)
        for index, (before, after) in enumerate(zip(upper + lower, smaller, strict=True)):
            coordinates[min(before - after), index % dim] = n - size if index < dim else size - 1
        upper, lower = smaller[:dim], smaller[dim:]
    return coordinates
