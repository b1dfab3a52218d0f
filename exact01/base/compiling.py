"""Telling the user why a first run is slow."""

from collections.abc import Callable
from typing import Any

from numba.core import event

COMPILING = "compiling the solver for this machine; this happens once and takes some seconds"


class FirstCompile(event.Listener):
    def __init__(self, announce: Callable[[str], None]) -> None:
        self._announce: Callable[[str], None] | None = announce

    def on_start(self, _: Any) -> None:
        announce, self._announce = self._announce, None
        if announce:
            announce(COMPILING)

    def on_end(self, _: Any) -> None:
        """numba requires this method."""
