"""Compiling or loading the kernels before the clock starts."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import event

from exact01.base.limits import Limits
from exact01.exact.rows import Rows
from exact01.linear.bounds import Bounds
from exact01.linear.boxes.kernel import lemmas_within
from exact01.linear.options import Options
from exact01.linear.problem import Problem
from exact01.linear.recording.spool import Spool
from exact01.linear.search import search

COMPILING = "compiling the solver for this machine; this happens once and takes some seconds"

_lock = threading.Lock()
_ready: set[tuple[str, bool]] = set()


class _FirstCompile(event.Listener):
    def __init__(self, announce: Callable[[str], None]) -> None:
        self._announce: Callable[[str], None] | None = announce

    def on_start(self, _: Any) -> None:
        announce, self._announce = self._announce, None
        if announce:
            announce(COMPILING)

    def on_end(self, _: Any) -> None:
        """numba requires this method."""


def warm_up(engine: str, announce: Callable[[str], None], spool: Spool | None = None) -> None:
    """Run an engine's kernels once on a toy problem, and announce it if they have to be compiled.

    The kernels that record a proof are compiled apart, and only when there is a `spool`.
    """
    with _lock:
        if (engine, spool is None) in _ready:
            return
        with event.install_listener("numba:compile", _FirstCompile(announce)):
            rows = Rows.from_integers(np.array([[1, 0], [0, 1], [-1, -1]], dtype=object))
            bounds = Bounds(Problem.of(rows, np.ones(3, dtype=np.int64)))
            search(bounds, Options(engine=engine, threads=1), Limits(), lambda: None, spool)
            one_word = np.zeros(1, dtype=np.int64)
            lemmas_within(one_word[None], one_word, one_word.copy())
        _ready.add((engine, spool is None))
