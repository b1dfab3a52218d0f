"""Compiling or loading the kernels before the clock starts."""

import threading
from collections.abc import Callable

import numpy as np
from numba.core import event

from exact01.base.compiling import FirstCompile
from exact01.base.limits import Limits
from exact01.exact.rows import Rows
from exact01.linear.bounds import Bounds
from exact01.linear.boxes.kernel import lemmas_within
from exact01.linear.options import Options
from exact01.linear.problem import Problem
from exact01.linear.search import search

_lock = threading.Lock()
_ready: set[str] = set()


def warm_up(engine: str, announce: Callable[[str], None]) -> None:
    """Run an engine's kernels once on a toy problem, and announce it if they have to be compiled."""
    with _lock:
        if engine in _ready:
            return
        with event.install_listener("numba:compile", FirstCompile(announce)):
            rows = Rows.from_integers(np.array([[1, 0], [0, 1], [-1, -1]], dtype=object))
            bounds = Bounds(Problem.of(rows, np.ones(3, dtype=np.int64)))
            search(bounds, Options(engine=engine, threads=1), Limits(), lambda: None)
            one_word = np.zeros(1, dtype=np.int64)
            lemmas_within(one_word[None], one_word, one_word.copy())
        _ready.add(engine)
