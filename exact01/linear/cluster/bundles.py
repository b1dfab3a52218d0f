"""How one sweep's units are dealt out in batches."""

from collections import deque
from typing import Any

from exact01.linear.sweep import Sweep

# The bounds on a batch's length, for a small cluster and few rows. A round trip takes some 10 ms.
SHORT_SECONDS, LONG_SECONDS = 0.05, 1.0
# They grow beyond these, so that the coordinator keeps up and loading a unit stays cheap beside them.
EASY_LANES, EASY_ROWS = 100, 100_000


class Bundles:
    """The holder of all of a sweep's units while a cluster runs it.

    What a batch leaves stays together and is searched on, depth first, so their number is bounded.
    """

    def __init__(self, sweep: Sweep[Any], now: float) -> None:
        self.sweep, self._began = sweep, now
        self.ready = deque([units] if (units := sweep.take(self, max(1, len(sweep.waiting)))) else [])
        self.unpaid = 0  # work sent out that the sweep's task has yet to count against its share
        self._out: dict[int, list[Any]] = {}

    def remaining(self, seal: bool = True) -> list[Any]:
        return [unit for units in (*self.ready, *self._out.values()) for unit in units]

    def deal(self, lanes: int, now: float) -> tuple[list[Any], float]:
        """A batch's units and seconds. If other lanes might run dry, the bundle is first split evenly."""
        units = self.ready.pop()
        hands = 1 + max(0, min(lanes - len(self.ready), len(units) // 2))
        units, *spare = (units[(len(units) - 1 - hand) % hands :: hands] for hand in range(hands))
        self.ready.extendleft(spare)
        self._out[id(units)] = units
        scale = max(1, lanes / EASY_LANES, len(self.sweep.job.bounds.problem.rows) / EASY_ROWS)
        # A short batch splits a large unit soon. A long one should not be a large part of the whole sweep.
        seconds = 0 if 2 * len(self.ready) < lanes else min(scale * LONG_SECONDS, (now - self._began) / 10)
        return units, max(scale * SHORT_SECONDS, seconds)

    def settle(self, units: list[Any], rest: list[Any]) -> None:
        """The batch of `units` has come back with `rest` unsearched."""
        del self._out[id(units)]
        if rest:
            self.ready.append(rest)
        if not self.ready and not self._out:
            self.sweep.release(self)
