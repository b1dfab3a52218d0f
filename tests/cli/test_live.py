from fractions import Fraction

from exact01 import Progress
from exact01.cli.live import LiveProgress


def test_a_log_gets_notes_and_nothing_else(capsys):
    with LiveProgress() as show:
        show(Progress(None, 0, 0.0, note="compiling"))
        show(Progress(5, 3, 1.0))
    assert capsys.readouterr() == ("", "compiling\n")


def test_a_terminal_gets_a_throttled_line_that_is_erased(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("exact01.cli.live.REDRAW_SECONDS", 1000)
    with LiveProgress() as show:
        show(Progress(70, Fraction(1, 3), 1.26))
        show(Progress(69, 1, 1.27))
    _, line, blank, rest = capsys.readouterr().err.split("\r")
    assert line == "best 70  bound 0.333333  elapsed 1.3 s"
    assert blank.isspace() and len(blank) >= len(line) and not rest
