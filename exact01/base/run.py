"""One search or count from start to end: its clock, threads and seed, its progress reports, and Ctrl-C."""

from __future__ import annotations

import math
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from traceback import walk_stack
from types import FrameType
from typing import Any, NamedTuple

from exact01.base import compiling
from exact01.base.arguments import seconds_or_none, whole_between
from exact01.base.errors import InputError
from exact01.base.numbers.rationals import Exact, simplest
from exact01.base.text import quoted


@dataclass(frozen=True)
class Progress:
    """A snapshot of a search. `note` is set when there is something to tell the user once.

    `share_done` is a rough estimate, from 0 to 1, of how much of the proof is behind, if there is one yet.
    """

    errors: Exact | None
    lower_bound: Exact
    seconds: float
    note: str | None = None
    share_done: float | None = None


class TracePoint(NamedTuple):
    """The two bounds of a search from this moment on."""

    seconds: float
    errors: Exact | None
    lower_bound: Exact


ProgressCallback = Callable[[Progress], None]


def share_text(share: float) -> str:
    """
    >>> share_text(0.374), share_text(1e-9)
    ('about 37% done', 'under 1% done')
    """
    return "under 1% done" if share < 0.01 else f"about {share:.0%} done"


MAX_THREADS = 1024
MAX_SEED = 2**63 - 1
REPORT_SECONDS = 0.1
# A search runs at least this many times as long as its last report took.
WORK_PER_REPORT = 60
# How long an answer may still be tidied up once the time is over.
OVERTIME_SECONDS = 0.3


class OutOfTime(Exception):
    """Unwinds work that cannot pause, once its run has reached the time limit or is interrupted."""


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What a caller may say of any run. `threads=None` uses every core."""

    time_limit: float | None = None
    threads: int | None = None
    seed: int = 0
    progress: ProgressCallback | None = None

    def __post_init__(self) -> None:
        if self.progress is not None and not callable(self.progress):
            raise InputError(
                f"progress must be a function that takes a Progress, not {quoted(self.progress)}"
            )
        vars(self).update(
            time_limit=seconds_or_none("time_limit", self.time_limit),
            threads=None if self.threads is None else whole_between("threads", self.threads, 1, MAX_THREADS),
            seed=whole_between("seed", self.seed, 0, MAX_SEED),
        )

    def start_run(self) -> Run:
        return Run(self.time_limit, self.threads, self.seed, self.progress)


class Run:
    """Made once and handed down. Its clock starts when it is made, and stands still while kernels compile.

    Inside `with`, Ctrl-C acts as a time limit: the work sees it as `reached`, and returns what it has.
    A second Ctrl-C raises KeyboardInterrupt, and so does one during a compilation.

    A search for few errors sets `current_bounds` to a function that gives its errors and its lower bound, in
    multiples of `weight_unit`, and may set `share_done` likewise. Only reports and the `trace` call them.
    """

    def __init__(
        self,
        time_limit: float | None = None,
        threads: int | None = None,
        seed: int = 0,
        progress: ProgressCallback | None = None,
    ) -> None:
        self.time_limit = math.inf if time_limit is None else time_limit
        self.threads, self.seed = threads or available_cores(), seed
        self.current_bounds: Callable[[], tuple[int | None, int]] | None = None
        self.share_done: Callable[[], float | None] = lambda: None
        self.weight_unit = Fraction(1)
        self.warnings: list[str] = []
        self.trace: list[TracePoint] | None = None  # a list, if one is wanted
        self._next_report = -math.inf  # by the wall clock
        self._traced: tuple[int | None, int] = None, 0
        self._progress, self._thread = progress, threading.get_ident()
        self._whole: Run | None = None  # the run that this is a part of
        self._notes: list[str] = []
        self._notes_told, self._reported_at = 0, -math.inf
        self._interrupted = self._raises_at_once = self._hides_bound = False
        self._exit = ExitStack()
        self._start = compiling.clock()

    def __enter__(self) -> Run:
        self._exit.enter_context(self._catching_signals(signal.default_int_handler))
        if self._progress is not None:
            self._exit.enter_context(compiling.announcing_to(self.note))
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    # The clock

    @property
    def elapsed(self) -> float:
        return compiling.clock() - self._start

    @property
    def remaining(self) -> float:
        return 0.0 if self.interrupted else max(0.0, self.time_limit - self.elapsed)

    @property
    def reached(self) -> bool:
        """Whether to stop."""
        return self.interrupted or (self.time_limit != math.inf and self.elapsed >= self.time_limit)

    def check(self) -> None:
        if self.reached:
            raise OutOfTime

    def stop(self) -> None:
        """End the time now."""
        self.time_limit = 0.0

    def part(self, seconds: float = math.inf, threads: int | None = None) -> Run:
        """A run for one step of this one, which it cannot outlast. Reports still show this one's bounds."""
        part = Run(min(seconds, self.remaining), threads or self.threads, self.seed)
        part._whole = self
        return part

    @contextmanager
    def limited_to(self, share: float) -> Iterator[None]:
        """Within the block, the time limit is this share of what it was."""
        whole, self.time_limit = self.time_limit, self.time_limit * share
        try:
            yield
        finally:
            self.time_limit = whole

    def overtime(self, moments: float = 1) -> Run:
        """A run for finishing an answer, which ends a moment or a few after this one."""
        return _Overtime(self, moments * OVERTIME_SECONDS)

    # Ctrl-C

    @property
    def interrupted(self) -> bool:
        return self._interrupted if self._whole is None else self._whole.interrupted

    def interrupt(self) -> None:
        if self._whole is None:
            self._interrupted = True
        else:
            self._whole.interrupt()

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        """A block that OutOfTime and KeyboardInterrupt leave quietly."""
        try:
            yield
        except KeyboardInterrupt:
            self.interrupt()
        except OutOfTime:
            pass
        finally:
            compiling.set_cancelled(False)  # finishing the answer may need a kernel

    @contextmanager
    def defer_signals(self, at_once: bool = False) -> Iterator[None]:
        """A signal that would end the process only interrupts the block, and ends the process after it.

        With `at_once` any signal raises KeyboardInterrupt, for work that does not watch the run.
        """
        self._raises_at_once = at_once
        try:
            with self._catching_signals(signal.SIG_DFL):
                yield
        finally:
            self._raises_at_once = False

    @contextmanager
    def _catching_signals(self, usual: Any) -> Iterator[None]:
        """Take over SIGINT and SIGTERM if their handler is `usual`. A program's own are left alone."""
        if threading.current_thread() is not threading.main_thread():  # no other may set a handler
            yield
            return
        numbers = [each for each in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(each) == usual]
        caught = []

        def handle(number: int, frame: FrameType | None) -> None:
            # A second Ctrl-C stops at once. Schedulers repeat SIGTERM, and follow it with SIGKILL anyway.
            is_second = self.interrupted and number == signal.SIGINT
            caught.append(number)
            self.interrupt()
            compiling.set_cancelled(compiling.is_stopped())
            if (is_second or self._raises_at_once) and _can_raise(frame):
                raise KeyboardInterrupt

        for number in numbers:
            signal.signal(number, handle)
        try:
            yield
        finally:
            for number in numbers:
                signal.signal(number, usual)
            if caught:
                compiling.set_cancelled(False)
            if caught and usual == signal.SIG_DFL:
                signal.raise_signal(caught[0])

    # Progress

    def show_bounds(self, errors: int | None, lower_bound: int) -> None:
        self.current_bounds = lambda: (errors, lower_bound)

    @contextmanager
    def partial(self) -> Iterator[None]:
        """For a search among some of the classifiers, whose lower bound says nothing of the others."""
        before, self._hides_bound = self._hides_bound, True
        try:
            yield
        finally:
            self._hides_bound = before

    def note(self, text: str) -> None:
        """Tell the user something, once. From another thread, it waits for the next report."""
        if self._whole is not None:
            self._whole.note(text)
        elif text not in self._notes:
            self._notes.append(text)
            self._tell_notes()

    def warn(self, text: str) -> None:
        """A note now, as the run may go on for long, and a warning in its result."""
        if self._whole is not None:
            self._whole.warn(text)
        elif text not in self.warnings:
            self.warnings.append(text)
            self.note(text)

    def note_long_wait(self, text: str) -> None:
        """A note that the run may never end. A caller who would not hear of it gets a Python warning."""
        if self._whole is not None:
            self._whole.note_long_wait(text)
            return
        if self._progress is None and self.time_limit == math.inf and text not in self._notes:
            warnings.warn(text, RuntimeWarning, stacklevel=1)
        self.note(text)

    def _tell_notes(self) -> None:
        while (
            self._progress and self._notes_told < len(self._notes) and threading.get_ident() == self._thread
        ):
            self._notes_told += 1
            self._progress(Progress(None, 0, 0.0, self._notes[self._notes_told - 1]))

    def report(self, found: int = 0) -> None:
        """Call `progress` if that is due. Work without `current_bounds` says how many things it has found."""
        if self._whole is not None:
            self._whole.report(found)
        if threading.get_ident() != self._thread:
            return
        self._tell_notes()
        if self.trace is None and self._progress is None:
            return
        if (start := time.perf_counter()) < self._next_report:
            return
        progress = self._trace_bounds(found)
        self._next_report = start + WORK_PER_REPORT * (time.perf_counter() - start)
        try:
            if progress and self._progress:
                self._progress(progress)
        except KeyboardInterrupt:
            # From the callback it is a first Ctrl-C, which must not tear a step apart.
            if self.interrupted:
                raise
            self.interrupt()

    def _trace_bounds(self, found: int) -> Progress | None:
        """Extend the trace, and return the progress if that is due."""
        now = self.elapsed
        is_due = self._progress and not self.interrupted and now >= self._reported_at + REPORT_SECONDS
        if self.trace is None and not is_due:
            return None
        bounds = self._shown_bounds(found)
        if self.trace is not None and self.current_bounds and bounds != self._traced:
            self._traced = bounds
            self.trace.append(TracePoint(now, *self._true_weights(*bounds)))
        if not is_due:
            return None
        self._reported_at = now
        return Progress(*self._true_weights(*bounds), now, None, self.share_done())

    def _shown_bounds(self, found: int) -> tuple[int | None, int]:
        errors, lower = self.current_bounds() if self.current_bounds else (None, found)
        return errors, 0 if self._hides_bound else lower

    def _true_weights(self, errors: int | None, lower: int) -> tuple[Exact | None, Exact]:
        unit = self.weight_unit
        return None if errors is None else simplest(errors * unit), simplest(lower * unit)

    def proceed(self, found: int = 0) -> bool:
        """Report, and tell whether to go on."""
        self.report(found)
        return not self.reached

    def step(self) -> None:
        """Report, and raise OutOfTime if it is time to stop."""
        self.report()
        self.check()


def _can_raise(frame: FrameType | None) -> bool:
    """Python prints and then ignores what is raised in a destructor, or in a callback from LLVM."""
    return not any(own.f_code.co_name.startswith(("__del__", "_raw_object_")) for own, _ in walk_stack(frame))


class _Overtime(Run):
    def __init__(self, regular: Run, seconds: float) -> None:
        super().__init__(regular.remaining + seconds, regular.threads, regular.seed)
        self._regular, self._seconds = regular, seconds

    def report(self, found: int = 0) -> None:
        self._regular.report(found)

    @property
    def reached(self) -> bool:
        if self._regular.interrupted:
            self.time_limit = min(self.time_limit, self.elapsed + self._seconds)
        return super().reached
