"""Delimited text split into rows of cells."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from exact01.base.errors import InputError
from exact01.data.header import looks_numeric

# In order of preference: a file with semicolons or tabs may also have commas in its numbers.
DELIMITERS = "\t;|,"
BLANKS = " "  # as a delimiter, any run of spaces and tabs
SAMPLE_ROWS = 100
SAMPLE_BYTES = 1 << 20

Record = tuple[int, list[str]]  # the line on which a row ends, and its cells


def records(content: bytes, delimiter: str, name: str) -> Iterator[Record]:
    """The rows of UTF-8 text that have anything in them. Cells may still be padded."""
    lines: Iterable[str] = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    if delimiter == BLANKS:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    elif b'" ' in content:
        # A strict reader catches unclosed quotes, but it also objects to padding after a closed one.
        padding = re.compile(rf'(?<=") +(?={re.escape(delimiter)}|\r|$)')
        lines = (padding.sub("", line) for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 0
    try:
        for cells in reader:
            line = reader.line_num
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield line, cells
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line + 1}: a quote is misplaced or a cell is too long ({error})"
        ) from None


def detect_delimiter(content: bytes) -> str:
    """The delimiter that splits the first rows most evenly."""
    start = content[:SAMPLE_BYTES].decode(errors="ignore").encode()
    scores = {delimiter: _evenness(_sample(start, delimiter)) for delimiter in DELIMITERS}
    best = max(scores, key=lambda delimiter: scores[delimiter])
    if scores[best]:
        return best
    rows = _sample(start, BLANKS)
    return BLANKS if _evenness(rows) and any(looks_numeric(cell) for cells in rows for cell in cells) else ","


def _sample(content: bytes, delimiter: str) -> list[list[str]]:
    rows = []
    # Judge the rows before a fault. The full read reports it if this delimiter wins.
    with suppress(InputError):
        for _, cells in islice(records(content, delimiter, ""), SAMPLE_ROWS):
            rows.append(cells)
    return rows


def _evenness(rows: list[list[str]]) -> float:
    """The share of rows with the usual number of cells, or 0 if most rows were not split at all."""
    # A first cell that ends in a comma shows that the tab after it was only padding.
    widths = Counter(len(cells) for cells in rows if len(cells) > 1 and not cells[0].endswith((",", ";")))
    return max(widths.values()) / len(rows) if widths and 2 * widths.total() >= len(rows) else 0
