from itertools import count
from types import SimpleNamespace

import pytest


@pytest.fixture
def ticking_clock(monkeypatch):
    """A clock that gains a second whenever it is read, so that a time limit falls alike on every machine."""
    monkeypatch.setattr("exact01.base.limits.time", SimpleNamespace(perf_counter=count().__next__))
