"""A second screen, for the subsets that cones leave open: an engine's kernel, without the engine.

An engine's set-up in Python often takes longer than its kernel takes to prove a subset. These screens only
refute. A better rule, a tie that needs exact algebra or a long search sends the subset on to an engine.
"""

from typing import NamedTuple

from exact01.base.arrays import Ints


class Survivor(NamedTuple):
    """A subset that the screen has left open, by its distinct points whose labels do not cancel."""

    columns: list[int]
    rows: Ints  # of the screen's table, one for each point
    nets: Ints
    forced: int
