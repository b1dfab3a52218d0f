"""The limits, threads and progress of one count or search, and the refusal of what cannot finish."""

from __future__ import annotations

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import Any

from numba.core import event

from exact01.base.compiling import FirstCompile
from exact01.base.errors import InputError
from exact01.base.limits import Limits, available_cores
from exact01.base.progress import Progress, ProgressCallback

# Hours of machine steps. More is attempted only under a time limit.
MAX_STEPS = 10**13
MAX_LIST_BYTES = 2**28
REPORT_SECONDS = 0.1


class TooLarge(InputError):
    """The work would not finish, or its result would not fit in memory."""


def roughly(number: int) -> str:
    """
    >>> roughly(12345), roughly(2**60)
    ('12,345', '1.15e+18')
    """
    return f"{number:,}" if number < 10**12 else f"{Decimal(number):.3g}"


def most_listed(n: int, extra_bytes: int = 16) -> int:
    """How many labellings of n points may be held at once."""
    return MAX_LIST_BYTES // (8 * ((n + 63) // 64) + extra_bytes)


def check_listable(count: int, n: int, estimate: str = "", extra_bytes: int = 16) -> None:
    if count > (most := most_listed(n, extra_bytes)):
        raise TooLarge(
            f"these {n:,} points have {estimate}{roughly(count)} labellings, "
            f"and at most {most:,} can be listed"
        )


class _CompileClock(event.Listener):
    """Adds up the time that numba spends compiling or loading kernels."""

    def __init__(self) -> None:
        self._total = 0.0
        self._starts: list[float] = []

    def on_start(self, _: Any) -> None:
        self._starts.append(time.perf_counter())

    def on_end(self, _: Any) -> None:
        if len(self._starts) == 1:
            self._total = self.seconds
        del self._starts[-1:]

    @property
    def seconds(self) -> float:
        return self._total + sum(time.perf_counter() - start for start in self._starts[:1])


class Work(Limits):
    """Inside `with`, compiling is off the clock and Ctrl-C acts as a time limit. A second Ctrl-C raises.

    A search for few errors keeps `standing`, its errors and lower bound, up to date for `progress`.
    Other work reports how many things it has found.
    """

    def __init__(
        self,
        time_limit: float | None = None,
        threads: int | None = None,
        seed: int = 0,
        progress: ProgressCallback | None = None,
    ) -> None:
        super().__init__(time_limit)
        self.threads = threads or available_cores()
        self.seed = seed
        self.progress = progress
        self.interrupted = False
        self.standing: tuple[int | None, int] | None = None
        self._raises = False
        self._compiling = _CompileClock()
        self._exit = ExitStack()
        self._reported = 0.0

    def __enter__(self) -> Work:
        self._exit.enter_context(event.install_listener("numba:compiler_lock", self._compiling))
        if (progress := self.progress) is not None:
            announcer = FirstCompile(lambda note: progress(Progress(None, 0, 0.0, note)))
            self._exit.enter_context(event.install_listener("numba:compile", announcer))
        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            self._exit.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, self._interrupt))
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def _interrupt(self, *_: object) -> None:
        must_raise = self.interrupted or self._raises
        self.interrupted = self.stopped = True
        if must_raise:
            raise KeyboardInterrupt

    @contextmanager
    def raising(self) -> Iterator[None]:
        """For code that catches KeyboardInterrupt itself."""
        self._raises = True
        try:
            yield
        finally:
            self._raises = False

    @contextmanager
    def partial(self) -> Iterator[None]:
        """For a search of part of the class, whose lower bound says nothing about the whole."""
        progress = self.progress
        if progress is not None:
            self.progress = lambda part: progress(replace(part, lower_bound=0))
        try:
            yield
        finally:
            self.progress = progress

    @property
    def elapsed(self) -> float:
        return super().elapsed - self._compiling.seconds

    @property
    def reached(self) -> bool:
        if self.seconds != math.inf and self.elapsed >= self.seconds:
            self.stopped = True
        return self.stopped

    def afford(self, steps: int, task: str) -> None:
        """Refuse a task of about `steps` machine steps, unless a time limit will end it."""
        if steps > MAX_STEPS and self.seconds == math.inf:
            raise TooLarge(f"{task} would not finish; with a time limit you get the best found by then")

    def proceed(self, found: int = 0) -> bool:
        """Report progress, and tell whether to go on."""
        if self.progress is not None and self.elapsed >= self._reported + REPORT_SECONDS:
            self._reported = self.elapsed
            self.progress(Progress(*(self.standing or (None, found)), self._reported))
        return not self.reached

    def on_all_threads(self, worker: Callable[[], None], report: Callable[[], object]) -> None:
        """Run `worker` on each thread, and `report` on this one until all have returned."""
        with ThreadPoolExecutor(self.threads) as pool:
            futures = [pool.submit(worker) for _ in range(self.threads)]
            try:
                while True:
                    done, running = wait(futures, REPORT_SECONDS, FIRST_EXCEPTION)
                    for future in done:
                        future.result()
                    if not running:
                        return
                    report()
            except BaseException:
                self.stopped = True
                raise
