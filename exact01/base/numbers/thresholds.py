"""Short decimals: between two neighbouring values, or near one."""

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from itertools import count
from math import ceil, floor, log10

import numpy as np

FLOAT32_MAX = float(np.finfo(np.float32).max)


def threshold_between(below: Fraction, value: Fraction) -> Fraction:
    """A short t with `below < t <= value`, which stays true if both are stored as float32 or as doubles.

    It is `value` itself if float32 holds that exactly, and otherwise a decimal near the middle.

    >>> pairs = [("124", "125"), ("0.5", "0.7"), ("30", "30.1"), ("-0.31", "0.27")]
    >>> [float(threshold_between(Fraction(below), Fraction(value))) for below, value in pairs]
    [125.0, 0.6, 30.05, 0.0]
    """
    forms = _stored_forms(value)
    if len(set(forms)) == 1 and abs(value) <= FLOAT32_MAX:
        return value
    low, high = max(_stored_forms(below)), min(forms)
    if low >= high:  # float32 does not tell them apart
        low, high = below, value
    gap, middle = high - low, (low + high) / 2
    coarsest = -1 - floor(log10(gap.numerator) - log10(gap.denominator))
    roundings = (round(middle, places) for places in count(coarsest))
    threshold = next(short for short in roundings if abs(short - middle) <= gap / 4)
    return threshold if float(below) < float(threshold) else value


def _stored_forms(number: Fraction) -> list[Fraction]:
    """The number, the nearest float32, and the shortest decimal of that."""
    if abs(number) > FLOAT32_MAX:
        return [number]
    narrow = np.float32(float(number))
    return [number, Fraction(float(narrow)), Fraction(np.format_float_scientific(narrow, unique=True))]


def shortest_between(low: Fraction, high: Fraction) -> Fraction:
    """A decimal of few digits in the middle half of the interval."""
    # Whole numbers over one denominator, as fractions would take most of the time of a scorecard's recount.
    low_part, high_part = low.numerator * high.denominator, high.numerator * low.denominator
    middle, room = 2 * (low_part + high_part), high_part - low_part
    scale = 4 * low.denominator * high.denominator
    if abs(middle) <= room:
        return Fraction(0)
    places = -1 - ceil(log10(room) - log10(scale))
    while True:
        finer, coarser = 10 ** max(0, places), 10 ** max(0, -places)
        digits, rest = divmod(middle * finer, unit := scale * coarser)
        if 2 * rest > unit or (2 * rest == unit and digits % 2):  # a half goes to the even neighbour
            digits += 1
        if abs(digits * unit - middle * finer) <= room * finer:
            return Fraction(digits * coarser, finer)
        places += 1


def to_digits(value: Fraction | Decimal, digits: int) -> Fraction:
    """The nearest decimal of so many significant digits, however large or small."""
    return Fraction(Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX).divide(*value.as_integer_ratio()))
