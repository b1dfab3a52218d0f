"""Exact changes of basis that leave rows of full rank and well enough conditioned for floats to guide."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from flint import fmpz_mat

from exact01.base.arrays import BigInts, Bools, Floats, Ints
from exact01.base.run import Run
from exact01.exact.algebra import independent_columns, surely_independent_columns
from exact01.exact.rows import Direction, Rows, chunks, dyadic_integers, primitive

# Whitening then loses at most five of a double's sixteen digits.
MIN_EIGENVALUE_RATIO = 1e-10
# A cell is an outlier if it is this many times the size that most of some rows keep to.
OUTLYING, USUAL_SHARE, SAMPLED_ROWS = 1000, 0.9, 100
SLICE_WORK = 5_000_000  # in the units of the scheduler


@dataclass(frozen=True, eq=False)
class Conditioned:
    """Rows in a new basis. They take exactly the same sign patterns as the rows they came from."""

    rows: Rows
    basis: BigInts | None  # (old width, new width); None where nothing had to change
    whitener: Floats  # `rows.floats @ whitener` has about orthogonal columns of equal length
    whitened: Floats  # that product, each row scaled to length 1

    def digest(self) -> str:
        """A hash of the basis. The whitener is left out, because it is floating point."""
        entries = (
            [] if self.basis is None else [[hex(entry) for entry in line] for line in self.basis.tolist()]
        )
        return hashlib.sha256(str(entries).encode()).hexdigest()

    def to_original(self, direction: Sequence[int]) -> Direction:
        return primitive(direction if self.basis is None else self.basis @ np.array(direction, dtype=object))

    def from_whitened(self, point: Floats) -> Direction:
        """A direction for the original rows that has about the scores `whitened @ point`."""
        return self.to_original(dyadic_integers(self.whitener @ point).tolist())


def unit_rows(floats: Floats) -> Floats:
    return floats / np.sqrt(np.einsum("ij,ij->i", floats, floats))[:, None]


def _without_outliers(largest: Floats, floats: Floats) -> Floats:
    """A scale for each column. If a code such as 99999999 set it, all the other rows would nearly tie."""
    sample = np.sort(np.abs(floats[:: 1 + len(floats) // SAMPLED_ROWS]), axis=0)
    usual = sample[int(USUAL_SHARE * (len(sample) - 1))]
    return np.where((largest > OUTLYING * usual) & (usual > 1e-100), usual, largest)


def _whitened(
    rows: Rows, basis: BigInts | None, min_ratio: float = MIN_EIGENVALUE_RATIO, truncate: bool = False
) -> Conditioned | None:
    if len(rows) < rows.width or not 1e-100 < rows.largest.min() <= rows.largest.max() < 1e100:
        return None
    scales = _without_outliers(rows.largest, rows.floats)
    scaled = np.divide(rows.floats, scales, order="F")  # operations along short rows are slow
    row_sizes = np.abs(scaled).max(axis=1)
    if row_sizes.min() < 1e-100:
        return None
    scaled /= row_sizes[:, None]
    values, vectors = np.linalg.eigh(scaled.T @ scaled)
    if (is_weak := values < min_ratio * values[-1]).any():
        if not truncate:
            return None
        values, vectors = values[~is_weak], vectors[:, ~is_weak]
    whitener = vectors / np.sqrt(np.maximum(values, 1e-16 * values[-1]))
    return Conditioned(rows, basis, whitener / scales[:, None], unit_rows(scaled @ whitener))


def truncated(rows: Rows) -> Conditioned | None:
    """Whitened without the directions that floats cannot resolve. It misses some rules, so it only guides."""
    with np.errstate(invalid="ignore"):
        part = _whitened(rows, None, truncate=True)
    return part if part and part.whitened.shape[1] > 1 and np.isfinite(part.whitened).all() else None


def _spanning_columns(rows: Rows, run: Run) -> list[int]:
    """Independent columns on which all others depend exactly.

    Exact elimination cannot pause, so it comes last, and only on a matrix whose longer side is the width.
    """
    if len(rows) <= rows.width:
        integers = rows.all_integers(run)
        columns = surely_independent_columns(integers)
        run.step()
        return columns if len(columns) == len(rows) else independent_columns(integers)
    # The columns have the same dependences as their Gram matrix.
    gram = fmpz_mat(rows.width, rows.width)
    numbers = np.arange(len(rows))
    next_rank_check = rows.width
    for chunk in chunks(len(rows), rows.width, run):
        part = fmpz_mat(rows.integers(numbers[chunk]).tolist())
        gram += part.transpose() * part
        if chunk.stop >= min(next_rank_check, len(rows)):
            next_rank_check = 4 * chunk.stop
            square = np.array(gram.tolist(), dtype=object)
            if len(columns := surely_independent_columns(square)) == rows.width:
                return columns
    run.step()
    return independent_columns(square)


def _without_dependent_columns(rows: Rows, run: Run) -> Conditioned | None:
    """The rows without their dependent columns, if floats can whiten what is left."""

    def with_columns(columns: list[int]) -> Conditioned | None:
        selection = np.identity(rows.width, dtype=int)[:, columns].astype(object)
        return _whitened(rows.take_columns(columns), selection)

    columns = _spanning_columns(rows, run)
    if len(columns) == rows.width:
        return None
    if first := with_columns(columns):
        return first
    from scipy.linalg import qr

    # The first independent columns may be so only by a rounding error, as standardised indicators are.
    scaled = rows.floats / np.maximum(np.abs(rows.floats).max(axis=0), 1e-300)
    order = qr(scaled.T @ scaled, mode="r", pivoting=True)[1].tolist()
    return with_columns([order[place] for place in _spanning_columns(rows.take_columns(order), run)])


def _bit_lengths(integers: BigInts) -> Ints:
    return np.fromiter(map(int.bit_length, integers.flat), np.int64, integers.size).reshape(integers.shape)


def _balancing_shifts(bit_lengths: Floats) -> BigInts:
    """Left shifts that bring the columns to a common size, whatever factor each row carries."""
    present = bit_lengths > 0
    columns = np.zeros(bit_lengths.shape[1])
    for _ in range(50):
        rows = ((bit_lengths - columns) * present).sum(axis=1) / present.sum(axis=1)
        columns = ((bit_lengths - rows[:, None]) * present).sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    return np.rint(columns.max() - columns).astype(np.int64).astype(object)


def _slices(count: int, width: int, bits: int) -> Iterator[tuple[slice, int]]:
    """Slices of rows of long integers that take milliseconds to multiply and divide, and their work."""
    row_work = max(1, width) * (100 + 2 * (bits // 30) ** 2)  # Python's digits have 30 bits
    size = max(1, SLICE_WORK // row_work)
    for start in range(0, count, size):
        yield slice(start, start + size), min(size, count - start) * row_work


def _eliminate(integers: BigInts, preferred: Bools) -> Generator[int, None, tuple[BigInts, BigInts]]:
    """Column elimination with complete pivoting, without fractions (Bareiss). Returns rows and basis.

    In the result each column's pivot is its largest entry, and the pivot rows form a triangle.
    """
    count, width = integers.shape
    work = np.concatenate([integers, np.identity(width, dtype=int).astype(object)])
    work = work << _balancing_shifts(_bit_lengths(integers[:: 1 + count // 1000]).astype(float))
    row_bits = _bit_lengths(work[:count]).max(axis=1)
    columns = []
    pivot_bits = []
    previous = 1
    while work.shape[1]:
        lengths = _bit_lengths(work[:count])
        sizes = np.where(lengths > 0, lengths - row_bits[:, None], -np.inf)
        if np.isfinite(sizes[preferred]).any():
            sizes[~preferred] = -np.inf
        row, column = divmod(int(sizes.argmax()), sizes.shape[1])
        if not np.isfinite(sizes[row, column]):
            break
        pivots = work[:, column]
        rest = np.delete(work, column, axis=1)
        columns.append(pivots)
        pivot_bits.append(int(sizes[row, column]))
        work = np.empty_like(rest)
        for chunk, cost in _slices(len(work), rest.shape[1], int(lengths.max())):
            yield cost
            work[chunk] = (rest[chunk] * pivots[row] - pivots[chunk, None] * rest[row]) // previous
        previous = pivots[row]
    levelled = [column << (max(pivot_bits) - size) for column, size in zip(columns, pivot_bits, strict=True)]
    result = np.column_stack(levelled)
    if not preferred.all():
        # A pivot outside the preferred rows may be small beside that row's entries in earlier columns.
        for column in range(len(levelled)):
            yield 50 * result.size
            lengths = _bit_lengths(result[:count])
            shortfalls = lengths.max(axis=1) - lengths[:, column]
            result[:, column] <<= int(shortfalls[lengths[:, column] > 0].min())
    return result[:count], result[count:]


def condition(rows: Rows, run: Run, before_elimination: Callable[[], None] = lambda: None) -> Conditioned:
    """Condition nonzero `rows`. May raise OutOfTime."""
    if cheaply := _whitened(rows, None) or _without_dependent_columns(rows, run):
        return cheaply
    before_elimination()
    steps = condition_in_steps(rows, np.ones(len(rows), dtype=bool), run)
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value
        run.step()


def condition_in_steps(rows: Rows, preferred: Bools, run: Run) -> Generator[int, None, Conditioned]:
    """By exact elimination, which spreads out the `preferred` rows before the others. It yields its work."""
    integers, basis = yield from _eliminate(rows.all_integers(run), preferred)
    floats = []
    for chunk, cost in _slices(len(rows), rows.width, 0):
        yield cost
        floats.append(Rows.from_integers(integers[chunk]).floats)
    eliminated = _whitened(Rows(np.concatenate(floats), integers.__getitem__), basis, min_ratio=-1)
    if eliminated is None:
        raise AssertionError("pivoting leaves every row and column of about unit size")
    return eliminated
