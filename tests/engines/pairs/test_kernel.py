"""The kernel's parts against slow and obvious ones, in the boxes that real searches reach."""

from fractions import Fraction
from itertools import islice, product

import networkx as nx
import numpy as np
import pytest
from numba import njit

from exact01.engines.pairs import layout
from exact01.engines.pairs.conflict_tests import is_conflict, is_long_conflict
from exact01.engines.pairs.kernel import advance
from exact01.engines.pairs.layout import HIGH, INFINITE, LOW
from exact01.engines.pairs.splits import cut_of
from exact01.engines.pairs.units import Region, faces
from exact01.engines.pairs.walker import PairWalker
from tests.engines.pairs.tables import frames_of, job_for, mixed

TABLES = [(0, 70, "acdd"), (1, 90, "acc"), (2, 60, "gzzd"), (3, 80, "cch"), (4, 60, "azcd")]


@njit
def conflicts(points, members, multipliers):
    if len(members) == 2:
        return is_conflict(points, members[0], members[1])
    return is_long_conflict(points, members, multipliers)


@pytest.fixture(autouse=True)
def short_slices(monkeypatch):
    monkeypatch.setattr("exact01.engines.pairs.workspace.SLICE_WORK", 3000)


def regions(job, frame, count=8):
    """Some that a search passes through, those with the most oblique splits first."""
    searcher, found = PairWalker(job, frame), set()
    for face in faces(frame):
        for _ in searcher.search(face, job.bounds.upper, lambda: None):
            found.update(searcher.remaining()[-1:])
    ranked = sorted(found, key=lambda region: (-sum(bool(half.normal) for half in region.path), region))
    return ranked[:count] + ranked[count :: len(ranked) // 4 + 1]


def loaded(job, frame, region):
    searcher = PairWalker(job, frame)
    searcher.load(region)
    return searcher


def true_points(job, frame, region):
    """In fractions, with the shears of the path done one by one."""
    rows = job.bounds.problem.rows.all_integers(job.run) @ frame.basis
    points = np.array([[Fraction(value, row[-1]) for value in row[:-1]] for row in rows])
    for side, axis, other, _, normal in region.path:
        if normal:
            pivot = other if side else axis
            moves = np.outer(points[:, pivot] / normal[pivot], np.array(normal, object))
            moves[:, pivot] = 0
            points = points - moves
    return points


def never_positive(vector, box):
    ends = [int(box[HIGH if value > 0 else LOW, axis]) if value else 0 for axis, value in enumerate(vector)]
    return INFINITE not in map(abs, ends) and vector @ np.array(ends, object) <= 0


@pytest.mark.parametrize("table", [*TABLES, (5, 220, "acd")], ids=str)
def test_the_flow_is_the_maximum_over_the_true_conflicts(table):
    X, y = mixed(*table)
    job = job_for(X, y, 1 + np.arange(len(y)) % 3)
    weights, frame = job.bounds.problem.weights.tolist(), frames_of(job)[0]
    for region in regions(job, frame, 3):
        searcher, points, graph = loaded(job, frame, region), true_points(job, frame, region), nx.DiGraph()
        sides, box = searcher._points.sides[:-2:2], searcher._points.box.copy()
        for row, weight in enumerate(weights):
            graph.add_edge(*(("in", row) if sides[row] > 0 else (row, "out")), capacity=weight)
        for source in np.flatnonzero(sides > 0):
            for sink in np.flatnonzero(sides < 0):
                is_true = never_positive(points[source] - points[sink], box)
                claimed = conflicts(searcher._points, 2 * np.array([source, sink]), np.ones(2, np.int64))
                assert claimed == is_true or (is_true and box[layout.ERROR].any())
                graph.add_edges_from([(source, sink)] * claimed)
        searcher.state["cutoff"] = sum(weights)
        arrays = searcher._points, searcher._graph, searcher._network, searcher._tree, searcher._cases
        while searcher.state["phase"] in (layout.ENTER, layout.AUGMENT):
            advance(searcher._states, *arrays, searcher._steps, 1)
        assert searcher.state["bound"] == nx.maximum_flow_value(graph, "in", "out")


def test_a_long_conflict_that_passes_is_one():
    rng, passed, jobs = np.random.default_rng(0), 0, [job_for(*mixed(*table)) for table in TABLES]
    for job, frame in [(each, own) for each in jobs for own in frames_of(each)[:2]]:
        for region in regions(job, frame, 3):
            points, truth = loaded(job, frame, region)._points, true_points(job, frame, region)
            sources, sinks = (np.flatnonzero(points.sides[:-2:2] == side) for side in (1, -1))
            for _ in range(60):
                rows, (a, b) = np.r_[rng.choice(sources, 2), rng.choice(sinks, 2)], rng.integers(1, 4, 2)
                multipliers = np.array([a, b, b, a + (rng.random() < 0.1)])
                if conflicts(points, 2 * rows, multipliers):
                    factors = (multipliers * [1, 1, -1, -1]).astype(object)
                    assert sum(factors) == 0 and never_positive(factors @ truth[rows], points.box)
                    passed += 1
    assert passed > 50


def test_the_halves_of_an_oblique_split_hold_every_weight_of_their_box():
    rng, obliques = np.random.default_rng(0), 0
    for table in TABLES:
        job = job_for(*mixed(*table))
        frame = frames_of(job)[0]
        for face, path in regions(job, frame):
            for depth, half in islice(((at, half) for at, half in enumerate(path) if half.normal), 4):
                box = loaded(job, frame, Region(face, path[:depth]))._points.box[:2].clip(-(2**30), 2**30)
                paths = [(*path[:depth], half._replace(side=side)) for side in (0, 1)]
                halves = [loaded(job, frame, Region(face, each))._points.box for each in paths]
                obliques += 1
                for _ in range(30):
                    inside = rng.integers(box[LOW], box[HIGH] + 1)
                    weights = np.choose(rng.integers(3, size=len(inside)), [*box, inside]).astype(object)
                    height = weights @ np.array(half.normal, object)
                    for side in [0] * (height <= half.cut) + [1] * (height >= half.cut):
                        moved, pivot = weights.copy(), half.other if side else half.axis
                        moved[pivot] = Fraction(height, half.normal[pivot])
                        assert (halves[side][LOW] <= moved).all() and (moved <= halves[side][HIGH]).all()
    assert obliques > 20


def test_a_forecast_is_the_lesser_weight_of_the_kept_sources_and_sinks_that_get_a_conflict():
    agreements = []
    for table in TABLES[:3]:
        X, y = mixed(*table)
        job = job_for(X, y, 1 + np.arange(len(y)) % 3)
        weights, frame = job.bounds.problem.weights, frames_of(job)[0]
        for region in regions(job, frame)[-4:]:
            searcher = loaded(job, frame, region)
            state, points, graph = searcher.state, searcher._points, searcher._graph
            state["cutoff"] = weights.sum()
            arrays = points, graph, searcher._network, searcher._tree, searcher._cases
            while state["phase"] in (layout.ENTER, layout.AUGMENT, layout.LOADED):
                advance(searcher._states, *arrays, searcher._steps, 1)
            is_unseen = np.unpackbits(graph.masks[layout.UNSEEN].view(np.uint8), bitorder="little") > 0
            slots = np.arange(state["sinks"]), state["first_source"] + np.arange(state["sources"])
            sinks = graph.vertices[slots[0][is_unseen[slots[0]]]].astype(np.int64)
            sources = graph.vertices[slots[1][~is_unseen[slots[1]]]].astype(np.int64)
            for half, forecast in enumerate(graph.gains):
                axis, box = half // 2, points.box.copy()
                box[HIGH - half % 2, axis] = cut = cut_of.py_func(points, axis)
                if points.box[LOW, axis] < cut < points.box[HIGH, axis]:
                    inside, ones = points._replace(box=box), np.ones(2, np.int64)
                    pairs = [
                        pair for pair in product(sources, sinks) if conflicts(inside, np.array(pair), ones)
                    ]
                    sides = ({pair[side] // 2 for pair in pairs} for side in (0, 1))
                    agreements.append(forecast == min(weights[list(rows)].sum() for rows in sides))
    # The forecast rounds to 16 bits.
    assert len(agreements) > 40 and np.mean(agreements) > 0.85
