import os
import subprocess
import sys

import pytest

from exact01 import InputError, SolverError, __version__
from exact01.cli.main import COMMANDS, main


@pytest.mark.parametrize("words", [[], *([command] for command in COMMANDS)])
def test_help_loads_nothing_heavy(words):
    code = (
        "import sys; from exact01.cli.main import main; "
        f"assert main({[*words, '--help']}) == 0; assert 'numpy' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("usage: exact01")


def test_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"exact01 {__version__}\n"


@pytest.mark.parametrize("words", [[], ["slove"], ["solve"], ["solve", "haberman", "--time", "1"]])
def test_bad_usage(words, capsys):
    assert main(words) == 2
    out, err = capsys.readouterr()
    assert not out and "usage:" in err


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (InputError("bad \x1b"), 2, r"error: bad \x1b"),
        (SolverError("recount"), 3, "failed: recount"),
        (MemoryError(), 3, "out of memory"),
        (KeyError("k"), 3, "this is a bug"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_failures_become_one_line_and_a_status(error, status, message, monkeypatch, capsys):
    def fail(args):
        raise error

    monkeypatch.delenv("EXACT01_DEBUG", raising=False)
    monkeypatch.setattr("exact01.cli.solve.run", fail)
    assert main(["solve", "haberman"]) == status
    out, err = capsys.readouterr()
    assert not out and message in err and err.count("\n") == 1


@pytest.mark.skipif(os.name != "posix", reason="a closed pipe is another error on Windows")
def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        command = [sys.executable, "-m", "exact01", "instances"]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")
