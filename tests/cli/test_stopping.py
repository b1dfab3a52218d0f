"""Every long command and model stops when it is told: at its time limit, at Ctrl-C and at SIGTERM.

Each case would run for minutes. The allowance is processor time, and far more than a stop takes.
"""

import signal
import threading
import time

import numpy as np
import pytest

import exact01
from exact01.base import compiling
from exact01.cli.main import COMMANDS, INTERRUPTED, main
from exact01.pipeline.compatibility import CAPABILITIES

STOP_SECONDS = 0.1
ALLOWED_SECONDS = 4

# By the row of the table of capabilities that each is for.
MODELS = {
    "plain": "",
    "hypothesis_class": "--class ball",
    "max_features": "--max-features 9",
    "feature_cost": "--feature-cost 0.1",
    "alternatives": "--max-features 9 --alternatives 5",
    "group_categories": "--max-features 9 --group-categories",
    "signs": "--signs x1=+",
    "integer_weights": "--integer-weights 9",
    "degree": "--degree 2",
    "cuts": "--cuts 20 --max-features 9 --integer-weights 5",
    "rbf": "--rbf 20",
    "hidden": "--hidden 4",
    "multiclass": "--multiclass ovr",
    "floors": "--min-recall 0.9 --max-features 9",
    "f1": "--objective f1",
    "max_positives": "--max-positives 50",
    "ranges": "--scale-by x1 --ranges",
    "fine weights": "--weights x12",
    "mip": "--engine mip",
    "folds": "--folds 50",
}
SOLVING = {name: f"solve wide.csv {options} --output model.json" for name, options in MODELS.items()}
OTHERS = {
    "rewards": "solve wide.csv --rewards x11",
    "roc": "roc wide.csv",
    "roc by rotation": "roc plane.csv",
    "compare": "compare wide.csv --loss logistic",
    "fit": "fit wide.csv --loss logistic --optimizer sgd --epochs 1000000",
    "bench": "bench wide.csv",
    "growth": "growth halfspace --points cube.csv --time-limit 1000",
    "vc": "vc box|box --dim 6 --time-limit 1000",
}
CASES = SOLVING | OTHERS
ONLY_IN_PYTHON = {"basis"}
# These have no search, or one that the tests of their own folder stop.
WITHOUT_A_SEARCH = {"predict", "export", "verify", "instances", "compile", "study", "bound"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("stopping"), np.random.default_rng(0)
    tables = {
        "wide": np.c_[rng.normal(size=(400, 11)).round(3), rng.random(400) ** 3, rng.integers(2, size=400)],
        "plane": np.c_[rng.normal(size=(6000, 2)).round(3), rng.integers(2, size=6000)],
        "cube": np.indices([2] * 8).reshape(8, -1).T,
    }
    for name, table in tables.items():
        header = ",".join(f"x{place + 1}" for place in range(table.shape[1]))
        np.savetxt(folder / f"{name}.csv", table, "%.17g", ",", header=header, comments="")
    return folder


def status_in_time(words):
    waited, used = time.perf_counter() - compiling.clock(), time.process_time()
    status = main(words)
    compiled = time.perf_counter() - compiling.clock() - waited
    assert time.process_time() - used - compiled < ALLOWED_SECONDS
    return status


def test_no_command_or_model_is_left_out():
    assert set(CAPABILITIES) - ONLY_IN_PYTHON <= set(CASES)
    assert {command.split()[0] for command in CASES.values()} == set(COMMANDS) - WITHOUT_A_SEARCH


@pytest.mark.parametrize("name", CASES)
def test_a_time_limit(name, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    assert status_in_time([*CASES[name].split(), "--time-limit", str(STOP_SECONDS)]) == 0
    printed = capsys.readouterr().out
    assert printed and "optimal (" not in printed


@pytest.mark.parametrize("name", CASES)
def test_a_signal(name, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    (folder / "model.json").unlink(missing_ok=True)
    number = (signal.SIGINT, signal.SIGTERM)[list(CASES).index(name) % 2]
    began, enter = threading.Event(), exact01.base.run.Run.__enter__
    monkeypatch.setattr("exact01.base.run.Run.__enter__", lambda run: (enter(run), began.set())[0])

    def send_during_the_work():
        began.wait()
        due = compiling.clock() + 3 * STOP_SECONDS
        while compiling.clock() < due or compiling.is_stopped():
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, number)

    threading.Thread(target=send_during_the_work, daemon=True).start()
    assert status_in_time(CASES[name].split()) == INTERRUPTED
    if name in SOLVING:
        assert "interrupted" in capsys.readouterr().out and exact01.load_model("model.json")
