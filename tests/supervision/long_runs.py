"""Searches that take many short steps, and what their checkpoints hold."""

import json
from functools import cache

import numpy as np

import exact01
from exact01.base import run
from exact01.engines.boxes import search as box_search
from exact01.engines.conflicts import walker
from exact01.engines.pairs import workspace
from exact01.supervision import supervisor

ENGINES = ["boxes", "conflicts", "pairs", "auto"]


def short_steps(set_attribute=setattr):
    """Pause, report and save all the time."""
    set_attribute(box_search, "SLICE_WORK", 3000)
    set_attribute(walker, "SLICE_WORK", 30_000)
    set_attribute(workspace, "SLICE_WORK", 3000)
    set_attribute(supervisor, "SAVE_SECONDS", 0.02)
    set_attribute(run, "REPORT_SECONDS", 0)
    set_attribute(run, "WORK_PER_REPORT", 0)


@cache
def noisy(n, d, values=None, flips=0.25):
    rng = np.random.default_rng([n, d])
    X = rng.normal(size=(n, d)).round(3) if values is None else rng.integers(values, size=(n, d))
    scores = X @ rng.normal(size=d)
    return X, ((scores > np.median(scores)) ^ (rng.random(n) < flips)).astype(int)


@cache
def optimum(*shape):
    result = exact01.solve(*noisy(*shape), threads=1)
    assert result.status == "optimal"
    return result.errors


def write_csv(path, X, y):
    np.savetxt(path, np.column_stack([X, y]), fmt="%g", delimiter=",")


def state_in(path):
    return json.loads(path.read_bytes().split(b"\n")[1])


def work_in(path):
    engines = state_in(path)["engines"].values() if path.exists() else []
    return sum(engine["main"]["work"] for engine in engines if engine and "main" in engine)


def stop_after(steps):
    """A progress callback that presses Ctrl-C."""
    calls = iter(range(10**9))

    def progress(step):
        if step.note is None and next(calls) == steps:
            raise KeyboardInterrupt

    return progress


def assert_certifies(result, X, y, **data):
    verdict = exact01.verify(result.certificate, X, y, **data)
    assert (verdict.errors, verdict.lower_bound) == (result.errors, result.lower_bound), verdict.reason
