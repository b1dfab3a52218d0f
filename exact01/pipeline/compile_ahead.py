"""Compiling on the other cores, in processes of their own, what a first run is likely to need next.

They only fill the cache, so a run finds the same whether they help it or not.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from subprocess import DEVNULL, Popen
from threading import Lock, Thread

from exact01.base.compiling import delegating_to
from exact01.engines.policy import MAX_NARROW_WIDTH
from exact01.pipeline.question import Question
from exact01.pipeline.settings import Settings


class Compilers:
    """Runs parts of `exact01 compile`, from the moment that a kernel is first found missing.

    `parts` gives the part that compiles each package's kernels. They are started in that order.
    """

    def __init__(self, parts: dict[str, str], processes: int) -> None:
        self._waiting = dict(parts)
        self._processes = processes
        self._threads = 0
        self._started: dict[str, Popen[bytes]] = {}
        self._lock = Lock()

    def is_compiling(self, module: str) -> bool:
        """If not, the caller compiles it, so no process is started for its package later."""
        with self._lock:
            for package in filter(module.startswith, list(self._waiting)):
                del self._waiting[package]
            own = (process for package, process in self._started.items() if module.startswith(package))
            must_wait = any(process.returncode is None for process in own)
            # A caller that waits leaves its own core free.
            while self._threads < min(self._processes + must_wait, len(self._waiting) + len(self._started)):
                self._threads += 1
                Thread(target=self._compile_in_turn, daemon=True).start()
        return must_wait

    def _compile_in_turn(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    return
                package = next(iter(self._waiting))
                process = self._started[package] = _start(self._waiting.pop(package))
            process.wait()

    def close(self) -> None:
        with self._lock:
            self._waiting.clear()
        for process in self._started.values():
            process.kill()
            process.wait()


def _start(part: str) -> Popen[bytes]:
    # It must import this very copy of the package, and nothing from the current folder.
    paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    command = [sys.executable, "-P", "-m", "exact01", "compile", "--jobs", "1", "--only", part]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    return Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, env=environment)


def likely_parts(question: Question, settings: Settings) -> dict[str, str]:
    """For `Compilers`, the slowest to compile first, unless it is unlikely to be needed."""
    if "hypothesis_class" in question.model.chosen:
        return {}
    parts = {"exact01.search.subsets": "subsets"} if question.model.selects_features else {}
    if question.model.integer_weights is not None:
        parts["exact01.search.whole_weights"] = "whole-weights"
    suffix = "-certificates" if settings.certificate else ""
    is_narrow = question.model.is_plain and len(question.dataset.feature_names) < MAX_NARROW_WIDTH
    for engine in ("boxes", "conflicts", "pairs") if is_narrow else ("pairs", "boxes", "conflicts"):
        if settings.engine in ("auto", engine):
            # One kernel of pairs serves with and without a certificate.
            parts[f"exact01.engines.{engine}"] = engine if engine == "pairs" else engine + suffix
    return parts | {"exact01.engines.blocks": "blocks"} if settings.engine == "auto" else parts


@contextmanager
def compiling_ahead(question: Question, settings: Settings, threads: int) -> Iterator[None]:
    compilers = Compilers(likely_parts(question, settings), threads - 1)
    with closing(compilers), delegating_to(compilers.is_compiling):
        yield
