import pytest

from tests.long_runs.tools import short_steps


@pytest.fixture
def stepping(monkeypatch):
    short_steps(monkeypatch.setattr)
