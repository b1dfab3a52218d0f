import random
from fractions import Fraction

import pytest

from exact01.base.numbers.thresholds import shortest_between


def coarsest_rounding(low, high):
    middle = (low + high) / 2
    roundings = (round(middle, places) for places in range(-40, 80))
    return next(short for short in roundings if abs(short - middle) <= (high - low) / 4)


@pytest.mark.parametrize("denominator", [1, 2, 3, 10, 200, 2**60, 10**30])
def test_the_threshold_is_the_coarsest_rounding_in_the_middle_half(denominator):
    draw = random.Random(denominator)
    for _ in range(100):
        reach = draw.choice([3, 30, 3000, 10**25])
        low = Fraction(draw.randint(-reach, reach), denominator)
        high = low + Fraction(draw.randint(1, draw.choice([2, 20, reach])), draw.choice([denominator, 10]))
        assert shortest_between(low, high) == coarsest_rounding(low, high)
