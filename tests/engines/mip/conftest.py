from copy import deepcopy
from pathlib import Path

import highspy
import pytest

from exact01.engines.mip import engine, worker
from exact01.engines.mip.cuts import Cuts


@pytest.fixture
def unaided(monkeypatch):
    """No warm start and no conflicts in advance: on small sets they would leave the solver nothing to do."""
    monkeypatch.setattr(engine, "_warm_start", lambda job, guide, cuts: None)
    monkeypatch.setattr("exact01.engines.heuristics.local_search.LocalSearch._offer_best", lambda *_: None)
    monkeypatch.setattr("exact01.engines.search._try_widest_margin", lambda job, guide: None)
    monkeypatch.setattr("exact01.search.fallback.logistic_terms", lambda *_: None)
    monkeypatch.setattr(Cuts, "tighten", lambda self: None)


@pytest.fixture
def in_process(monkeypatch, in_tmp_path):
    """The real solvers without a new Python for each round."""

    def run_solver(model, budget, solver, is_tuned, run):
        highspy.Highs.resetGlobalScheduler(True)
        return worker.answer(worker.Request(model, budget, deepcopy(solver), None, is_tuned, float("inf")))

    Path(worker.LOG).touch()
    monkeypatch.setattr(engine, "run_solver", run_solver)
