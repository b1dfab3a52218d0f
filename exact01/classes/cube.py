"""What the classes on 0/1 coordinates share."""

import numpy as np

from exact01.base.arrays import Ints
from exact01.classes.points import Points, as_points
from exact01.classes.protocol import HypothesisClass

MAX_LISTED_DIM = 12


class OnCube(HypothesisClass):
    def bits(self, points: Points) -> Ints:
        return points.whole(2, f"the class {self.name} needs coordinates that are 0 or 1")

    def domain(self, dim: int) -> Points | None:
        return (
            as_points((np.arange(2**dim)[:, None] >> np.arange(dim)) & 1) if dim <= MAX_LISTED_DIM else None
        )

    def draw(self, n: int, dim: int, rng: np.random.Generator) -> Ints:
        return rng.integers(0, 2, (n, dim))
