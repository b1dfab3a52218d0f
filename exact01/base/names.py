"""Column names that tell every column apart."""

from collections import Counter
from collections.abc import Sequence


def distinct_names(names: Sequence[str]) -> tuple[str, ...]:
    """Name blank columns after their position from 1, and add the position to names that repeat.

    >>> distinct_names(["age", "", "size", "size"])
    ('age', 'x2', 'size[3]', 'size[4]')
    """
    result = [name or f"x{place}" for place, name in enumerate(names, 1)]
    while len(set(result)) < len(result):
        counts = Counter(result)
        result = [f"{name}[{place}]" if counts[name] > 1 else name for place, name in enumerate(result, 1)]
    return tuple(result)
