"""Turning Ctrl-C and SIGTERM into a stop between two steps, where a search can be saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from exact01.base.limits import Limits


@contextmanager
def stopping_gently(limits: Limits) -> Iterator[None]:
    """The first signal only stops `limits`. One that would have ended the process does so after the block.

    Handlers that the program has set for itself are left alone.
    """
    usual: dict[int, Any] = {}
    if threading.current_thread() is threading.main_thread():
        found = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        usual = {
            key: old for key, old in found.items() if old in (signal.SIG_DFL, signal.default_int_handler)
        }
    fatal = []

    def stop(number: int, frame: object) -> None:
        limits.stopped = True
        if usual[number] == signal.SIG_DFL:
            fatal.append(number)
        # A second Ctrl-C means it. Schedulers repeat SIGTERM, and follow it with SIGKILL anyway.
        if number == signal.SIGINT:
            signal.signal(number, usual[number])

    for number in usual:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        for number in fatal:
            signal.raise_signal(number)


@contextmanager
def sigterm_as_ctrl_c() -> Iterator[None]:
    """For a command, which has its best result to print before it ends."""
    is_main = threading.current_thread() is threading.main_thread()
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler) if is_main else None
    try:
        yield
    finally:
        if usual is not None:
            signal.signal(signal.SIGTERM, usual)
