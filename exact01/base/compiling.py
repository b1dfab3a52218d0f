"""Keeping compile time off the clock, and telling the user about it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# What the user hears of the kernels in a module or folder, and the seconds that they take to compile.
# A kernel that is not listed is announced by its module's name.
DESCRIPTIONS = {
    "exact01.exact": ("the test of separability", 2),
    "exact01.engines.heuristics": ("the local search", 5),
    "exact01.engines.boxes.tree_size": ("the estimate of a search's size", 2),
    "exact01.engines.boxes": ("the boxes engine", 4),
    "exact01.engines.blocks": ("the bound from blocks", 6),
    "exact01.engines.conflicts": ("the conflicts engine", 4),
    "exact01.engines.pairs": ("the pairs engine", 20),
    "exact01.runtime.recording": ("the writer of certificates", 2),
    "exact01.proof": ("the checker of certificates", 3),
    "exact01.search.subsets.survivors": ("the frames of subsets", 3),
    "exact01.search.subsets": ("the screen of subsets", 12),
    "exact01.search.whole_weights": ("the search for whole weights", 3),
    "exact01.search.floors": ("the rotation", 4),
    "exact01.classes": ("the search of this class", 3),
}
UNLISTED_SECONDS = 5
ADVICE = "later runs reuse it, and `exact01 compile` does everything ahead of time"

_lock = threading.Lock()
_compilers = 0  # the blocks that are off the clock now, on any thread
_stopped_at = 0.0
_is_cancelled = False
_seconds_stopped = 0.0
_listeners: list[Callable[[str], None]] = []
_delegates: list[Callable[[str], bool]] = []
_announced: set[str] = set()
_unsaved_reason: str | None = None


def clock() -> float:
    """Seconds from an arbitrary start. It stands still while any thread compiles or loads a kernel."""
    with _lock:
        return (_stopped_at if _compilers else time.perf_counter()) - _seconds_stopped


def is_stopped() -> bool:
    """Whether `clock` stands still. It takes no lock, so a signal handler may ask."""
    return _compilers > 0


def set_cancelled(is_cancelled: bool) -> None:
    """While it is set, whoever compiles a kernel or waits for one gets a KeyboardInterrupt."""
    global _is_cancelled
    _is_cancelled = is_cancelled


def check_not_cancelled() -> None:
    if _is_cancelled:
        raise KeyboardInterrupt


@contextmanager
def off_the_clock() -> Iterator[None]:
    """Stop `clock` for a block that compiles or imports."""
    global _compilers, _stopped_at, _seconds_stopped
    with _lock:
        if not _compilers:
            _stopped_at = time.perf_counter()
        _compilers += 1
    try:
        yield
    finally:
        with _lock:
            _compilers -= 1
            if not _compilers:
                _seconds_stopped += time.perf_counter() - _stopped_at


@contextmanager
def announcing_to(listener: Callable[[str], None]) -> Iterator[None]:
    """Within the block, `listener` gets a note before anything is compiled, on the thread that compiles."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@contextmanager
def delegating_to(delegate: Callable[[str], bool]) -> Iterator[None]:
    """Within the block, `delegate` says whether another process is compiling a missing kernel's module."""
    _delegates.append(delegate)
    try:
        yield
    finally:
        _delegates.remove(delegate)


def is_delegated(module: str) -> bool:
    return any(delegate(module) for delegate in _delegates[-1:])


def announce_kernel(module: str, records_proof: bool) -> None:
    known = (description for prefix, description in DESCRIPTIONS.items() if module.startswith(prefix))
    title, seconds = next(known, (module, UNLISTED_SECONDS))
    if records_proof:
        title += " for certificates"
    note = f"compiling {title} (about {seconds} s)"
    _announce_once(title, note if _announced else f"{note}; {ADVICE}")


def unsaved_reason() -> str | None:
    """Why this process could not keep a kernel that it compiled, if so."""
    return _unsaved_reason


def announce_unsaved(reason: str) -> None:
    global _unsaved_reason
    _unsaved_reason = reason
    advice = "set NUMBA_CACHE_DIR to a folder with room"
    _announce_once("unsaved", f"compiling will be repeated in the next run: {reason}; {advice}")


def _announce_once(subject: str, note: str) -> None:
    # The latest listener is the innermost: a run's progress function, rather than the command's console.
    for listener in _listeners[-1:]:
        if subject not in _announced:
            _announced.add(subject)
            listener(note)
