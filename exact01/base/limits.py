"""When a search must stop."""

import math
import os
import time


class OutOfTime(Exception):
    """Unwinds work that cannot pause, once its limits are reached."""


class Limits:
    """A clock with a time limit and a stop flag, shared by all threads of one search."""

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = math.inf if seconds is None else seconds
        self.stopped = False
        self._start = time.perf_counter()

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._start

    @property
    def remaining(self) -> float:
        return 0.0 if self.stopped else max(0.0, self.seconds - self.elapsed)

    @property
    def reached(self) -> bool:
        return self.stopped or self.elapsed >= self.seconds

    def check(self) -> None:
        if self.reached:
            raise OutOfTime


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
