"""Whether the first row of a table names its columns."""

from collections import Counter
from collections.abc import Sequence

from exact01.base.scalars import DECIMAL, INFINITE, MISSING_WORDS

# With fewer rows than this, a label that appears only once is no surprise.
ENOUGH_ROWS = 10


def looks_numeric(cell: str) -> bool:
    """True for decimal commas too: they are refused or read later, but they are not names."""
    return bool(DECIMAL.fullmatch(cell.replace(",", ".").replace("−", "-")))


def detect_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool | None:
    """Judge the `first` row by a sample of each column `below` it. None means that it could be either.

    >>> columns = [["1.5", "2"], ["0", "1"]]
    >>> [detect_header(row, columns) for row in (["x", "y"], ["3", "0"], ["oops", "0"])]
    [True, False, None]
    """
    pairs = list(zip(first, below, strict=True))
    numbers = [cell for cell in first if looks_numeric(cell)]
    titles = [cell for cell, column in pairs if _is_word(cell) and _is_numeric_column(column)]
    recurs = any(_is_word(cell) and cell in column for cell, column in pairs)
    if not numbers:
        if not titles:
            return any(map(_is_word, first)) and not recurs
        return None if recurs and len(titles) == 1 else True
    if titles:
        return None
    # pandas and spreadsheets number the columns that have no name.
    places = [str(place) for place in range(len(numbers) + 1)]
    counts_up = len(numbers) > 1 and numbers in (places[:-1], places[1:])
    stands_out = any(_stands_out(cell, column) for cell, column in pairs if counts_up or _is_word(cell))
    return None if stands_out else False


def _is_word(cell: str) -> bool:
    return cell not in MISSING_WORDS and not looks_numeric(cell) and not INFINITE.fullmatch(cell)


def _is_numeric_column(column: Sequence[str]) -> bool:
    return sum(map(looks_numeric, column)) > sum(map(_is_word, column))


def _stands_out(cell: str, column: Sequence[str]) -> bool:
    """Whether `cell` would be a third label of its own above a column of two."""
    counts = Counter(column)
    return len(column) >= ENOUGH_ROWS and cell not in counts and len(counts) == 2
