"""Shared fixtures, and the `--cases` option: how many seeded sets to check against the oracle."""

import errno
import io
import shlex
import signal
from contextlib import chdir
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest

from exact01.cli.main import main
from exact01.engines import policy
from exact01.pipeline import dispatch
from exact01.runtime import tasks
from exact01.runtime.recording.proof_log import ProofLog
from tests.cases import FAMILIES, case_names
from tests.supervision.long_runs import short_steps


def pytest_addoption(parser):
    parser.addoption(
        "--cases",
        type=int,
        default=10 * len(FAMILIES),
        help="how many seeded sets to check against the brute-force oracle (default: %(default)s)",
    )


def pytest_configure():
    # A shell makes its background jobs ignore Ctrl-C, which some tests send.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_generate_tests(metafunc):
    if "case_name" in metafunc.fixturenames:
        metafunc.parametrize("case_name", case_names(metafunc.config.getoption("cases")))


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes as a file and returns its path."""

    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def ticking_clock(monkeypatch):
    """A clock that gains a second whenever it is read, so that a time limit falls alike on every machine."""
    monkeypatch.setattr("exact01.base.compiling.time", SimpleNamespace(perf_counter=count().__next__))


@pytest.fixture(autouse=True)
def silent_compiling(monkeypatch):
    """Otherwise a test's notes would depend on which kernels the tests before it had compiled."""
    monkeypatch.setattr("exact01.base.compiling.announce_kernel", lambda module, records_proof: None)


@pytest.fixture
def stepping(monkeypatch):
    short_steps(monkeypatch.setattr)


@pytest.fixture
def in_tmp_path(tmp_path):
    with chdir(tmp_path):
        yield


@pytest.fixture
def cli(in_tmp_path, capsys):
    """Runs a command line in the test's folder, checks its exit status, and returns what it printed."""

    def run(line, status=0):
        code = main(shlex.split(line))
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed

    return run


@pytest.fixture
def eager_reports(monkeypatch):
    """Progress is reported at every step."""
    monkeypatch.setattr("exact01.base.run.REPORT_SECONDS", 0)
    monkeypatch.setattr("exact01.base.run.WORK_PER_REPORT", 0)


@pytest.fixture
def short_slices(monkeypatch):
    """Even a small search then takes many steps."""
    for module, work in (("boxes.search", 200), ("conflicts.walker", 2000), ("pairs.workspace", 200)):
        monkeypatch.setattr(f"exact01.engines.{module}.SLICE_WORK", work)


@pytest.fixture
def work_totals(monkeypatch):
    """Lists the work done so far, after each step of each search."""
    totals, take_turns = [], tasks._take_turns
    monkeypatch.setattr(tasks, "_take_turns", lambda own: (totals.append(t) or t for t in take_turns(own)))
    return totals


@pytest.fixture
def early_verdict(monkeypatch):
    """A hopeless search says so after a moment's work."""
    monkeypatch.setattr(policy, "MIN_WORK_FOR_OUT_OF_REACH", policy.SECOND // 10)


@pytest.fixture
def change_results(monkeypatch):
    """Once it is called with some fields, every result of the pipeline has those."""
    honest = dispatch.solve_question

    def change(**fields):
        monkeypatch.setattr(dispatch, "solve_question", lambda *given: replace(honest(*given), **fields))

    return change


@pytest.fixture
def full_disk(monkeypatch):
    """Nothing can be written to a certificate's proof log."""

    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(ProofLog, "temporary", lambda folder: ProofLog(Full()))


@pytest.fixture
def replies(monkeypatch, stepping):
    """A cluster's batches are short. Lists each one that was accepted, by its slot."""
    pytest.importorskip("distributed")
    from exact01.supervision.cluster.dispatch import Cluster

    for name, seconds in (("SHORT", 0.002), ("LONG", 0.005), ("HANDLING", 0.0001)):
        monkeypatch.setattr(f"exact01.supervision.cluster.bundles.{name}_SECONDS", seconds)
    receive, slots = Cluster._receive, []

    def noted(self, slot, future):
        if future.status == "finished":
            slots.append(slot)
        receive(self, slot, future)

    monkeypatch.setattr(Cluster, "_receive", noted)
    return slots
