"""CSV and TSV text as a `Table`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from exact01.base.arrays import Array, Ints
from exact01.base.columns import TEXT
from exact01.base.errors import InputError
from exact01.base.names import distinct_names
from exact01.base.text import counted, listed, quoted
from exact01.data.header import detect_header, looks_numeric
from exact01.data.records import SAMPLE_ROWS, Record, detect_delimiter, records
from exact01.data.source import to_utf8
from exact01.data.table import Table

CHUNK_CELLS = 1 << 17
ROW_NAME_HEADERS = ("", "Unnamed: 0")


@dataclass(frozen=True)
class Dialect:
    """How a text file is written. None means that it is worked out from the file."""

    delimiter: str | None = None
    header: bool | None = None
    decimal_comma: bool = False

    def __post_init__(self) -> None:
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(
                f"the delimiter must be one character and no quote, not {quoted(self.delimiter)}"
            )


def read_delimited(content: bytes, name: str, dialect: Dialect, expected: Collection[str] = ()) -> Table:
    """Read a table. A doubtful first row is a header if it holds one of the `expected` column names."""
    content, notes = to_utf8(content, name)
    declared = re.match(rb"sep=([\t;|,])(?=[\r\n])", content)  # a hint that Excel honours
    if declared:
        content = content[declared.end() :]
    delimiter = dialect.delimiter or (declared[1].decode() if declared else detect_delimiter(content))
    rows = records(content, delimiter, name)
    sample = _without_comments(list(islice(rows, SAMPLE_ROWS)), name)
    first = [cell.strip() for cell in sample[0][1]]
    has_header = _has_header(sample, name, expected) if dialect.header is None else dialect.header
    if has_header and len(sample) == 1:
        raise InputError(f"{name} has a header ({listed([quoted(cell) for cell in first], 6)}) but no rows")
    columns, lines = _read_columns(chain(sample[has_header:], rows), sample[0], name)

    titles = first if has_header else [""] * len(first)
    # A delimiter at the end of every line makes a last column that is no column.
    while len(columns) > 1 and not titles[-1] and (columns[-1] == "").all():
        del titles[-1], columns[-1]
    has_row_names = (
        has_header and len(columns) > 2 and titles[0] in ROW_NAME_HEADERS and _is_index(columns[0])
    )
    names = distinct_names(titles)
    return Table(name, names, tuple(columns), lines, has_header, has_row_names, dialect.decimal_comma, notes)


def _is_index(column: Array) -> bool:
    """Whether the cells could number or name the rows, where fractions or repeats would be measurements."""
    cells = column.tolist()
    return len(set(cells)) == len(cells) and all(cell.isdigit() or not looks_numeric(cell) for cell in cells)


def _without_comments(sample: list[Record], name: str) -> list[Record]:
    """Skip the `#` lines at the top, but keep the last if it is a header, as `numpy.savetxt` writes one."""
    if not sample:
        raise InputError(f"{name} is empty")
    width = Counter(len(cells) for _, cells in sample).most_common(1)[0][0]
    while len(sample) > 1 and re.match(r"#($|[ #])", sample[0][1][0]):
        line, cells = sample[0]
        if len(cells) == width and cells[0].strip() == "#":
            break  # a column called "#"
        cells = [cells[0].lstrip("# "), *cells[1:]] if cells[0].strip("# ") else cells[1:]
        below = sample[1][1]
        is_last = not below[0].startswith("#") and any(looks_numeric(cell.strip()) for cell in below)
        if is_last and len(cells) == len(below) and not any(looks_numeric(cell.strip()) for cell in cells):
            return [(line, cells), *sample[1:]]
        sample = sample[1:]
    return sample


def _has_header(sample: list[Record], name: str, expected: Collection[str]) -> bool:
    line, first = sample[0][0], [cell.strip() for cell in sample[0][1]]
    others = [cells for _, cells in sample[1:] if len(cells) == len(first)]
    verdict = detect_header(
        first, [[cells[index].strip() for cells in others] for index in range(len(first))]
    )
    if verdict is not None:
        return verdict
    words = [(place, cell) for place, cell in enumerate(first, 1) if cell and not looks_numeric(cell)]
    if any(cell in expected for _, cell in words):
        return True
    place, cell = words[0] if words else (len(first), first[-1])
    raise InputError(
        f"{name}, row 1 (line {line}), column {place}: {quoted(cell)} is unlike the cells below it, though "
        "the rest of the row looks like data. Correct it, or say --header or --no-header"
    )


def _read_columns(rows: Iterator[Record], first: Record, name: str) -> tuple[list[Array], Ints]:
    """Pack the cells a chunk at a time: a Python string takes four times the memory."""
    width = len(first[1])
    chunks: list[list[Array]] = [[] for _ in range(width)]
    line_chunks: list[Ints] = []
    while True:
        cells: list[str] = []
        lines: list[int] = []
        for line, row in islice(rows, CHUNK_CELLS // width + 1):
            if len(row) != width:
                place = f"row {sum(map(len, line_chunks)) + len(lines) + 1} (line {line})"
                advice = "; remove any title above the table" if width == 1 else ""
                raise InputError(
                    f"{name}, {place}, column {min(len(row), width) + 1}: the row has "
                    f"{counted(len(row), 'cell')}, but line {first[0]} has {width}{advice}"
                )
            cells += row
            lines.append(line)
        if not lines:
            break
        line_chunks.append(np.array(lines, np.int64))
        for index, column in enumerate(chunks):
            column.append(np.array(list(map(str.strip, cells[index::width])), TEXT))
    # Popping frees each column's chunks as soon as they are joined.
    return [np.concatenate(chunks.pop(0)) for _ in range(width)], np.concatenate(line_chunks)
