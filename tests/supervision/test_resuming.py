"""Searches that are stopped and resumed. A valid certificate shows that no unit was lost on the way."""

import itertools
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import exact01
from exact01.cli.main import main
from exact01.engines.boxes.walker import BoxWalker
from tests.supervision.long_runs import (
    ENGINES,
    assert_certifies,
    noisy,
    optimum,
    state_in,
    stop_after,
    work_in,
    write_csv,
)

ROOT = Path(__file__).parents[2]
PLAIN, TIED = (90, 4), (110, 4, 4)
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.mark.parametrize("certified", [False, True], ids=["bare", "certified"])
@pytest.mark.parametrize("shape", [PLAIN, TIED], ids=["plain", "tied"])
@pytest.mark.parametrize("engine", ENGINES)
def test_many_short_runs_on_any_threads_add_up_to_one(engine, shape, certified, tmp_path, stepping):
    X, y = noisy(*shape)
    files = {"checkpoint": tmp_path / "run", "certificate": tmp_path / "proof" if certified else None}
    results = []
    for run in range(300):
        stop = stop_after(run + run * run // 4)
        results.append(
            exact01.solve(X, y, engine=engine, threads=1 + run % 3, seed=run, progress=stop, **files)
        )
        if certified:
            assert_certifies(results[-1], X, y)
        if results[-1].status == "optimal":
            break
    assert len(results) > 4 and results[-1].lower_bound == optimum(*shape)
    for earlier, later in itertools.pairwise(results):
        assert earlier.lower_bound <= later.lower_bound and earlier.errors >= later.errors


@pytest.mark.parametrize("engine", ["boxes", "conflicts", "pairs"])
def test_any_save_of_a_running_search_can_be_resumed(engine, tmp_path, stepping, monkeypatch):
    """Each is taken with the longer proof that the run went on to write, as after a kill."""
    monkeypatch.setattr("exact01.supervision.supervisor.SAVE_SECONDS", 0)
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    (X, y), path, saves = noisy(*TIED), tmp_path / "run", {}
    weights = 1 + np.arange(len(y)) % 3
    options = {
        "engine": engine,
        "sample_weight": weights,
        "checkpoint": path,
        "certificate": tmp_path / "proof",
    }

    def keep(step):
        if path.exists():
            saves[path.read_bytes()] = None

    whole = exact01.solve(X, y, threads=3, progress=keep, **options)
    proof = (tmp_path / "run.proof").read_bytes()
    monkeypatch.undo()
    assert len(saves) > 6
    for save in list(saves)[:: len(saves) // 6]:
        path.write_bytes(save)
        (tmp_path / "run.proof").write_bytes(proof)
        resumed = exact01.solve(X, y, threads=1, **options)
        assert resumed.lower_bound == resumed.errors == whole.errors
        assert_certifies(resumed, X, y, sample_weight=weights)


@pytest.mark.parametrize("engine", ["boxes", "conflicts", "pairs"])
def test_resuming_does_not_repeat_the_work(engine, tmp_path, stepping, work_totals):
    X, y = noisy(*PLAIN)
    exact01.solve(X, y, engine=engine, time_limit=0)
    work_totals.clear()
    exact01.solve(X, y, engine=engine, threads=1)
    steps, options = len(work_totals), {"engine": engine, "threads": 1, "checkpoint": tmp_path / "run"}
    work_totals.clear()
    stop = stop_after(0)
    late = exact01.solve(
        X, y, progress=lambda step: len(work_totals) >= 0.8 * steps and stop(step), **options
    )
    assert late.status == "interrupted"
    work_totals.clear()
    assert exact01.solve(X, y, **options).status == "optimal" and len(work_totals) < steps / 2
    work_totals.clear()
    assert exact01.solve(X, y, **options).status == "optimal" and not work_totals


def test_another_engine_takes_up_the_bounds_and_keeps_what_it_cannot_use(tmp_path, stepping):
    (X, y), path = noisy(150, 6), tmp_path / "run"
    first = exact01.solve(X, y, engine="conflicts", threads=1, checkpoint=path, progress=stop_after(60))
    saved = state_in(path)["engines"]["conflicts"]
    for options in ({"time_limit": 0}, {"engine": "boxes", "progress": stop_after(20)}):
        later = exact01.solve(X, y, checkpoint=path, **options)
        assert later.lower_bound >= first.lower_bound > 0 and later.errors <= first.errors
        assert state_in(path)["engines"]["conflicts"] == saved


def test_a_step_that_is_cut_short_is_not_saved(tmp_path, stepping, monkeypatch):
    (X, y), path, advance, calls = noisy(*PLAIN), tmp_path / "run", BoxWalker.advance, itertools.count()
    exact01.solve(X, y, engine="boxes", threads=1, checkpoint=path, progress=stop_after(10))
    before = path.read_bytes()

    def cut_short(self, *arguments):
        answer = advance(self, *arguments)
        if next(calls) == 0:
            raise KeyboardInterrupt
        return answer

    monkeypatch.setattr(BoxWalker, "advance", cut_short)
    monkeypatch.setattr("exact01.supervision.supervisor.SAVE_SECONDS", 1000)
    assert exact01.solve(X, y, engine="boxes", threads=1, checkpoint=path).status == "interrupted"
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "engine, shape", [("boxes", (450, 6)), ("boxes", (300, 5, 4)), ("conflicts", (120, 4))]
)
def test_the_share_done_rises_through_the_search(engine, shape, eager_reports):
    steps = []
    exact01.solve(*noisy(*shape), engine=engine, threads=1, progress=steps.append)
    shares = [step.share_done for step in steps if step.share_done is not None]
    assert 0 <= min(shares) < 0.3 and 0.45 < shares[-1] < 1


# The command, slowed so that a signal finds it in mid-search on any machine.
SLOWED = """
import sys, time
from exact01.cli import live, main
from tests.supervision.long_runs import short_steps
short_steps()
live.LiveProgress.__call__ = lambda self, step: time.sleep(0.01)
sys.exit(main.main(sys.argv[1:]))
"""


def signalled(arguments, path, number):
    """Run Python until it has saved some further work, and then send it a signal."""
    earlier = state_in(path) if path.exists() else None
    child = subprocess.Popen(
        [sys.executable, "-c", *map(str, arguments)],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with child:
        try:
            while not work_in(path) or state_in(path) == earlier:
                assert child.poll() is None
                time.sleep(0.005)
            child.send_signal(number)
            return child.communicate(timeout=60)[0], child.returncode
        finally:
            child.kill()


@needs_signals
@pytest.mark.parametrize("engine", ENGINES)
def test_the_same_command_resumes_after_kill_9(engine, tmp_path, capsys):
    write_csv(tmp_path / "t.csv", *noisy(*PLAIN))
    path, proof = tmp_path / "run", tmp_path / "proof"
    words = ["solve", tmp_path / "t.csv", "--engine", engine, "--checkpoint", path, "--certificate", proof]
    assert signalled([SLOWED, *words, "--threads", 1], path, signal.SIGKILL) == ("", -signal.SIGKILL)
    assert main([*map(str, words), "--threads", "2", "--json"]) == 0
    output = capsys.readouterr()
    assert "resuming" in output.err and json.loads(output.out)["lower_bound"] == optimum(*PLAIN)
    assert main(["verify", str(proof), str(tmp_path / "t.csv")]) == 0
    assert "is optimal" in capsys.readouterr().out


@needs_signals
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_a_signal_saves_and_prints_the_best_so_far(name, tmp_path):
    write_csv(tmp_path / "t.csv", *noisy(*PLAIN))
    path = tmp_path / "run"
    words = ["solve", tmp_path / "t.csv", "--checkpoint", path, "--threads", 1, "--json"]
    # After its first save in the search, only the signal can cause another.
    script = SLOWED.replace("sys.exit", ONE_SAVE + "sys.exit")
    output, status = signalled([script, *words], path, getattr(signal, name))
    assert status == 130 and json.loads(output)["status"] == "interrupted"
    assert Path(f"{path}.saves").read_text() == "++"
    assert exact01.solve(*noisy(*PLAIN), checkpoint=path).lower_bound == optimum(*PLAIN)


ONE_SAVE = """
from exact01.supervision import checkpoint
from exact01.supervision import supervisor
write = checkpoint.Checkpoint.write
def counted(self, state):
    write(self, state)
    if any(engine["main"]["work"] for engine in state["engines"].values()):
        supervisor.SAVE_SECONDS = 1000
        print("+", end="", file=open(f"{self.path}.saves", "a"), flush=True)
checkpoint.Checkpoint.write = counted
"""


@needs_signals
def test_sigterm_still_ends_a_python_program_once_it_has_saved(tmp_path):
    script = f"""
import sys, time, exact01
from tests.supervision.long_runs import noisy, short_steps
short_steps()
{ONE_SAVE}
exact01.solve(*noisy{PLAIN}, threads=1, checkpoint=sys.argv[1], progress=lambda step: time.sleep(0.01))
print("went on")
"""
    assert signalled([script, tmp_path / "run"], tmp_path / "run", signal.SIGTERM) == ("", -signal.SIGTERM)
    assert (tmp_path / "run.saves").read_text() == "++"
