"""Running resumable tasks side by side on several threads.

A task is a generator that yields the work it has just done, or 0 if it is waiting for another thread.
Turns go by work and not by the clock, so a run on one thread is reproducible.
"""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TypeVar

from exact01.base.run import OutOfTime, Run

# A unit of work is about one vector operation of the box kernel. This rate only paces the tasks.
WORK_PER_SECOND = 500_000_000
# Small problems end before a second thread would pay for its start.
SOLO_WORK = WORK_PER_SECOND // 500
IDLE_SECONDS = 0.0002

Value = TypeVar("Value")
# Part of a task that ends with a value.
Steps = Generator[int, None, Value]


@dataclass
class Task:
    """`share` gives the task's claim on a thread from the work that the thread has done so far."""

    steps: Iterator[int]
    share: Callable[[int], float]
    virtual_time: float = 0.0  # its work so far, each step divided by its share then


class Pause:
    """Lets one thread hold all the others between two steps, where their state can be read."""

    def __init__(self) -> None:
        self.is_broken = False  # a step was cut short, so its state is not to be trusted
        self._turnstile = threading.Lock()
        self._busy: list[threading.Lock] = []

    def guarded(self, steps: Iterator[int]) -> Iterator[int]:
        """One thread's steps, of which none is taken while `held`."""
        with self._turnstile:
            self._busy.append(busy := threading.Lock())
        while True:
            with self._turnstile:
                pass
            with busy:
                try:
                    step = next(steps, None)
                except BaseException as failure:
                    self.is_broken |= not isinstance(failure, OutOfTime)
                    raise
            if step is None:
                return
            yield step

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._turnstile, ExitStack() as locks:
            for busy in self._busy:
                locks.enter_context(busy)
            yield


def interleaved(tasks: list[Task]) -> Iterator[int]:
    """The tasks as one: each step is of the task that is furthest behind its share."""
    total = 0
    while tasks:
        tasks.sort(key=lambda task: task.virtual_time)
        for place, task in enumerate(tasks):
            work = next(task.steps, None)
            if work is None:
                del tasks[place]
                work = 1
                break
            if work:
                # Tasks that were waiting do not save up their turns.
                for waiting in tasks[:place]:
                    waiting.virtual_time = task.virtual_time
                task.virtual_time += work / task.share(total)
                total += work
                break
        yield work or 0


def in_longer_steps(steps: Iterator[int], least: int) -> Iterator[int]:
    """Join short steps, as each costs a turn through all the tasks. A wait is passed on at once."""
    total = 0
    for work in steps:
        total += work
        if total >= least or not work:
            yield total
            total = 0
    if total:
        yield total


def _take_turns(tasks: list[Task]) -> Iterator[int]:
    """One thread's steps, each with the total work so far."""
    total = 0
    for work in interleaved(tasks):
        if not work:
            time.sleep(IDLE_SECONDS)
        total += work
        yield total


def run_tasks(
    tasks_for: Callable[[int], list[Task]],
    threads: int,
    run: Run,
    is_done: Callable[[], bool],
    on_step: Callable[[], None],
    pause: Pause | None = None,
) -> None:
    """Run each thread's tasks until `is_done` or the run is over. `on_step` runs on this thread alone."""
    failures: list[BaseException] = []
    finished = threading.Event()

    def must_stop() -> bool:
        return finished.is_set() or is_done() or run.reached

    def turns(number: int) -> Iterator[int]:
        steps = _take_turns(tasks_for(number))
        return pause.guarded(steps) if pause else steps

    def help_out(number: int) -> None:
        try:
            for _ in turns(number):
                if must_stop():
                    return
        except OutOfTime:
            return
        except BaseException as failure:
            failures.append(failure)
            finished.set()

    helpers: list[threading.Thread] = []
    try:
        for total in turns(0):
            on_step()
            if must_stop():
                break
            while total > SOLO_WORK and len(helpers) < threads - 1:
                helpers.append(threading.Thread(target=help_out, args=(len(helpers) + 1,), daemon=True))
                helpers[-1].start()
        while not must_stop() and any(helper.is_alive() for helper in helpers):
            on_step()
            time.sleep(IDLE_SECONDS)
    except KeyboardInterrupt:
        run.interrupt()
        raise
    finally:
        finished.set()
        for helper in helpers:
            if helper.is_alive():
                helper.join()
    if failures:
        raise failures[0]
