import random
from fractions import Fraction

import numpy as np
import pytest

from exact01.base.matrix import ExactMatrix
from exact01.base.signs import clear_denominators
from exact01.exact.rows import Rows

SIZES = [0, 5e-324, 1e-300, 1e-17, 0.1, 0.2, 0.3, 1, 3, 1 / 3, 123456.789, 1e15, 1e17, 1e300, 1.7e308]


@pytest.mark.parametrize("seed", range(60))
def test_signs_agree_with_fractions_where_sums_cancel_or_overflow(seed):
    rng = random.Random(seed)
    sizes = rng.sample(SIZES, 3)
    cells = [[float(rng.choice(sizes) * rng.choice((-1, 1))) for _ in range(3)] for _ in range(80)]
    exact = [[Fraction(repr(cell)) for cell in row] for row in cells]
    weights = [Fraction(repr(rng.choice([1, -1, 1, *sizes]))) for _ in range(3)]
    scores = [sum(cell * weight for cell, weight in zip(row, weights, strict=True)) for row in exact]
    offset = -rng.choice(scores)
    direction = clear_denominators([term.as_integer_ratio() for term in (*weights, offset)])
    signs = Rows.from_points(ExactMatrix(np.array(cells)), with_one=True).signs(direction)
    assert signs.tolist() == [(score + offset > 0) - (score + offset < 0) for score in scores]
