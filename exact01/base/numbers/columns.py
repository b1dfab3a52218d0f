"""One column of numbers, in any type or as text, made exact without a Python object for each cell."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

import numpy as np
from fastnumbers import try_array

from exact01.base.arrays import Array, BigInts, Floats
from exact01.base.errors import InputError
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.numbers.rationals import Exact, simplest, to_fraction
from exact01.base.numbers.scalars import MAX_NUMBER_LENGTH, CellError, exact_number

TEXT = np.dtypes.StringDType()
CHUNK = 1 << 15
# A decimal with at most this many digits is the shortest decimal of its (normal) double.
SAFE_DIGITS = 15
SAFE_INTEGER = 2**53
# A bytes array is as wide as its longest cell, so past this width Fractions take less memory.
MAX_SPELLED_WIDTH = 64
# Checking that a long cell is its double's shortest decimal costs twice as much as reading it. Where a column
# heads for more than this many, keeping their text is cheaper, and as exact.
MAX_CHECKED_CELLS = 100_000
TICKS_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9, "ps": 10**12, "fs": 10**15, "as": 10**18}


class Column(NamedTuple):
    """One column of an `ExactMatrix`. `spelled` is None where the doubles say it all."""

    floats: Floats
    spelled: Array | None = None

    def ratios(self) -> tuple[BigInts, BigInts]:
        """The cells' numerators and denominators, in lowest terms."""
        numbers: Iterable[Exact | Decimal]
        if self.spelled is None:
            numbers = map(Decimal, map(repr, self.floats.tolist()))
        elif self.spelled.dtype.kind == "S":
            numbers = map(Decimal, self.spelled.astype(TEXT).tolist())
        else:
            numbers = self.spelled
        terms = np.fromiter(chain.from_iterable(number.as_integer_ratio() for number in numbers), object)
        return terms[::2], terms[1::2]


def stack_columns(columns: Sequence[Column], n: int) -> ExactMatrix:
    floats = np.empty((n, len(columns)))
    for index, column in enumerate(columns):
        floats[:, index] = column.floats
    spelled = {index: column.spelled for index, column in enumerate(columns) if column.spelled is not None}
    return ExactMatrix(floats, spelled)


def exact_column(cells: Array) -> Column:
    """The exact values of a 1-D array of any dtype. Raises `CellError` at the first bad cell."""
    kind, size = cells.dtype.kind, cells.dtype.itemsize
    if kind in "biu":
        return _integer_column(cells)
    if kind == "f" and size <= 8:
        return _float_column(cells)
    if kind in "mM":
        return _time_column(cells)
    if kind in "UT":
        return decimal_column(np.strings.strip(cells.astype(TEXT)), ratios=True)
    return _object_column(list(cells), ratios=True)


def cell_number(row: int, cell: object, *, ratios: bool = True) -> Fraction:
    try:
        return exact_number(cell, ratios=ratios)
    except InputError as error:
        raise CellError(row, str(error)) from None


def decimal_column(cells: Array, *, ratios: bool = False) -> Column:
    """The exact values of an array of unpadded text."""
    floats = np.empty(len(cells))
    lengths = np.strings.str_len(cells)
    shortest, checked = True, 0
    allowed_share = (
        MAX_CHECKED_CELLS / max(len(cells), 1) if lengths.max(initial=0) <= MAX_SPELLED_WIDTH else 1
    )
    for begin in range(0, len(cells), CHUNK):
        part = slice(begin, begin + CHUNK)
        texts = cells[part].tolist()
        doubles = _plain_doubles(texts) if lengths[part].max() <= MAX_NUMBER_LENGTH else None
        if doubles is None:
            for row, text in enumerate(texts, begin):
                cell_number(row, text, ratios=ratios)
            return _object_column(cells.tolist(), ratios=ratios)
        floats[part] = doubles
        extreme = (np.abs(doubles) < sys.float_info.min) | np.isinf(doubles)
        shortest &= _check_extremes(texts, np.flatnonzero(extreme).tolist(), begin)
        if shortest:
            suspects = np.flatnonzero(~extreme & (lengths[part] > SAFE_DIGITS)).tolist()
            long = [row for row in suspects if len(texts[row].replace(".", "").lstrip("+-0")) > SAFE_DIGITS]
            checked += len(long)
            is_cheap = checked <= allowed_share * (begin + len(texts))
            shortest = is_cheap and _all_shortest([texts[row] for row in long], doubles[long].tolist())
    if shortest:
        return Column(floats)
    if lengths.max() > MAX_SPELLED_WIDTH:
        return _object_column(cells.tolist(), ratios=ratios)
    spelled = cells.astype(f"S{lengths.max()}")
    spelled[floats == 0] = b"0"  # zero may be written with an exponent too large for Decimal
    return Column(floats, spelled)


def _plain_doubles(texts: list[str]) -> Floats | None:
    """The nearest doubles, or None unless every text is a decimal number."""
    # The parser alone would also accept "nan", "1_000" and digits of other scripts.
    if "".join(texts).encode(errors="replace").translate(None, b"0123456789+-.eE"):
        return None
    try:
        return try_array(texts, dtype=np.float64)  # rounds as float() does, six times as fast
    except ValueError:
        return None


def _check_extremes(texts: list[str], rows: list[int], offset: int) -> bool:
    """Refuse overflow and underflow, and tell whether the subnormals are their doubles' shortest decimals."""
    exact: dict[str, Fraction] = {}
    for row in rows:
        if texts[row] not in exact:
            exact[texts[row]] = cell_number(offset + row, texts[row])
    return all(number == to_fraction(float(text)) for text, number in exact.items())


def _all_shortest(texts: list[str], doubles: list[float]) -> bool:
    pairs = zip(texts, map(repr, doubles), strict=True)
    return all(text == short or Decimal(text) == Decimal(short) for text, short in pairs)


def _integer_column(cells: Array) -> Column:
    safe = not len(cells) or (int(cells.min()) >= -SAFE_INTEGER and int(cells.max()) <= SAFE_INTEGER)
    return Column(cells.astype(np.float64), None if safe else cells.astype(object))


def _float_column(cells: Array) -> Column:
    finite = np.isfinite(cells)
    if not finite.all():
        row = int(finite.argmin())
        cell_number(row, cells[row])
    if cells.dtype.itemsize == 8:
        return Column(cells)
    # A narrow float has at most nine digits, so the double read from them has the same shortest decimal.
    distinct, codes = np.unique(cells, return_inverse=True)
    with np.printoptions(legacy=False):
        return Column(distinct.astype(np.bytes_).astype(np.float64)[codes])


def _time_column(cells: Array) -> Column:
    """Seconds (since 1970, for dates), so that a classifier does not depend on the array's unit."""
    if np.isnat(cells).any():
        cell_number(int(np.isnat(cells).argmax()), "NaT")
    unit = np.datetime_data(cells.dtype)[0]
    unit = unit if unit in TICKS_PER_SECOND else "s"
    ticks = cells.astype(f"{cells.dtype.kind}8[{unit}]").astype(np.int64)
    per_second = TICKS_PER_SECOND.get(unit, 1)
    if not (ticks % per_second).any():
        return _integer_column(ticks // per_second)
    return _rational_column([simplest(Fraction(tick, per_second)) for tick in ticks.tolist()])


def _object_column(cells: list[object], *, ratios: bool) -> Column:
    types = set(map(type, cells))
    if types <= {float, np.float64}:
        return _float_column(np.array(cells, np.float64))
    if types <= {int, bool, float}:
        try:
            doubles = np.array(cells, np.float64)
        except OverflowError:
            pass  # refused below, with its row
        else:
            if np.abs(doubles).max() < SAFE_INTEGER:
                return Column(doubles)
    return _rational_column(
        [simplest(cell_number(row, cell, ratios=ratios)) for row, cell in enumerate(cells)]
    )


def _rational_column(numbers: list[Exact]) -> Column:
    doubles = [float(number) for number in numbers]
    shortest = all(number == to_fraction(double) for number, double in zip(numbers, doubles, strict=True))
    return Column(np.array(doubles, np.float64), None if shortest else np.array(numbers, object))
