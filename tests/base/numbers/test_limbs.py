import math
import random

import numpy as np
import pytest

from exact01.base.numbers.limbs import Limbs


@pytest.mark.parametrize("bits", [3, 50, 61, 62, 63, 80, 130, 290, 900])
def test_sums_and_divisors_in_limbs_are_those_of_the_integers(bits):
    rng = random.Random(bits)
    for count in (1, 2, 255, 256):
        for unit in (1, 10, 2**31 - 1, 3**40):
            choices = [0, 2**bits - 1, rng.getrandbits(bits), rng.getrandbits(bits // 2)]
            # The last number alone may break a divisor that all the others share.
            numbers = [6 * unit * rng.choice(choices) for _ in range(count)] + [rng.choice([2 * unit, 1, 0])]
            limbs = Limbs.of(np.array(numbers, object))
            assert limbs.joined(limbs.parts).tolist() == numbers
            sums = limbs.joined(limbs.parts.cumsum(axis=1))
            assert sums.tolist() == [sum(numbers[: end + 1]) for end in range(len(numbers))]
            assert limbs.rough(limbs.parts.cumsum(axis=1)).tolist() == pytest.approx(sums.tolist(), rel=1e-14)
            assert limbs.gcd(limbs.parts) == math.gcd(*numbers)
