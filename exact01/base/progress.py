"""What a running solver tells its caller."""

from collections.abc import Callable
from dataclasses import dataclass

from exact01.base.numbers import Exact


@dataclass(frozen=True)
class Progress:
    """A snapshot of a search. `note` is set when there is something to tell the user once."""

    errors: Exact | None
    lower_bound: Exact
    seconds: float
    note: str | None = None


ProgressCallback = Callable[[Progress], None]
