"""The examples in the pages on usage give the output that they show."""

import doctest
import io
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

import exact01
from exact01.base.compiling import COMPILING
from exact01.cli.main import build_parser, main

DOCS = Path(__file__).parents[1] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name",
    [
        "python.md",
        "classes.md",
        "theory.md",
        "models.md",
        "saved-models.md",
        "scikit-learn.md",
        "certificates.md",
        "clusters.md",
    ],
)
def test_python_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(DOCS / name), module_relative=False, encoding="utf-8")
    assert attempted and not failed


@pytest.mark.parametrize(
    "name",
    [
        "cli.md",
        "data.md",
        "engines.md",
        "classes.md",
        "theory.md",
        "models.md",
        "saved-models.md",
        "certificates.md",
        "long-runs.md",
    ],
)
def test_console_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = "".join(re.findall(r"```console\n(.*?)```", page(name), re.DOTALL))
    steps = [step.split("\n", 1) for step in re.split(r"^\$ ", blocks, flags=re.MULTILINE)[1:]]
    assert steps
    for command, shown in steps:
        program, *words = shlex.split(command)
        if program == "cat":
            Path(words[0]).write_text(shown)
            continue
        with redirect_stdout(io.StringIO()) as output, redirect_stderr(output):
            main(words)
        printed = output.getvalue().replace(f"{COMPILING}\n", "")
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize("command", ["growth", "vc", "bound"])
def test_every_theory_option_is_documented(command, capsys):
    main([command, "--help"])
    options = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help"}
    assert options and {option for option in options if option not in page("cli.md")} == set()


def test_every_option_and_json_key_is_documented(capsys):
    with pytest.raises(SystemExit):
        build_parser("solve").parse_args(["solve", "--help"])
    options = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help"}
    assert {option for option in options if f"`{option}" not in page("cli.md")} == set()
    assert {key for key in exact01.solve([1], [1]).to_dict() if f"`{key}`" not in page("cli.md")} == set()
