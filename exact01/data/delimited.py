"""CSV, TSV and aligned text as a `Table`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, repeat

import numpy as np

from exact01.base.scalars import MISSING_WORDS
from exact01.base.text import counted
from exact01.data.dialect import Dialect
from exact01.data.grid import Grid
from exact01.data.header import is_word, looks_numeric
from exact01.data.layout import build_table, find_layout, usual_width
from exact01.data.records import (
    BLANKS,
    COMMENT_STARTS,
    SAMPLE_ROWS,
    Record,
    Splitter,
    Syntax,
    detect_delimiter,
    detect_quote,
    sample_text,
)
from exact01.data.source import to_text
from exact01.data.table import Table

BLOCK_BYTES = 1 << 20


def read_delimited(content: bytes, name: str, dialect: Dialect, expected: Collection[str] = ()) -> Table:
    """Read a table. A doubtful first row is a header if it holds one of the `expected` column names."""
    content, notes = to_text(content, name, dialect)
    return split_table(content, name, dialect, expected, notes)


def split_table(
    content: bytes, name: str, dialect: Dialect, expected: Collection[str], notes: tuple[str, ...]
) -> Table:
    """`read_delimited`, for text that `to_text` gave."""
    declared = re.match(rb'"?sep=([\t;|,])"?(?=\n)', content)  # a hint that Excel honours
    if declared:
        content = content[declared.end() :]
    start = sample_text(content)
    quote = detect_quote(start)
    delimiter = dialect.delimiter or (declared[1].decode() if declared else detect_delimiter(start, quote))
    splitter = Splitter(Syntax(delimiter, '"' if delimiter == quote else quote), name)

    sample = list(islice(splitter.records(content), SAMPLE_ROWS))
    lines_read = sample[-1][0] if sample else 0
    splitter.comments = [comment for comment in splitter.comments if comment[0] < lines_read]
    if sample:
        sample = list(_without_comments(sample, usual_width(sample), splitter))
    if sample and dialect.header is not False:
        sample = _commented_header(sample, splitter) + sample
    layout = find_layout(sample, name, dialect, expected)
    grid = layout.grid(name)
    grid.add_records(layout.rows)
    _add_rest(grid, splitter, content, lines_read)
    if splitter.comments:
        first = min(splitter.comments)[0]
        notes += (f"skipped {counted(len(splitter.comments), 'comment line')}, from line {first}",)
    return build_table(grid, layout, dialect, notes)


def _without_comments(records: Iterable[Record], width: int, splitter: Splitter) -> Iterator[Record]:
    """A line such as `#note` is a comment only if it does not split as a row does."""
    for line, cells in records:
        if len(cells) != width and cells[0].startswith(COMMENT_STARTS) and cells[0] not in MISSING_WORDS:
            splitter.comments.append((line, ""))
        else:
            yield line, cells


def _commented_header(sample: list[Record], splitter: Splitter) -> list[Record]:
    """The last comment above the data, if it names the columns, as `numpy.savetxt` writes them."""
    top, below = sample[0]
    above = [comment for comment in splitter.comments if comment[0] < top]
    if not above or not any(looks_numeric(cell.strip()) for cell in below):
        return []
    line, text = max(above)
    delimiter = splitter.syntax.delimiter
    for names in (text.lstrip("#%/ "), text):  # the second is a column called `#`
        parts = names.split(None if delimiter == BLANKS else delimiter)
        cells = [cell.strip().strip(splitter.syntax.quote) for cell in parts]
        if len(cells) == len(below) and all(map(is_word, cells)) and not text.startswith("`"):
            splitter.comments.remove((line, text))
            return [(line, cells)]
    return []


def _add_rest(grid: Grid, splitter: Splitter, content: bytes, lines_read: int) -> None:
    """The rows below the sample, a block at a time."""
    begin = 0
    for _ in range(lines_read):
        begin = content.find(b"\n", begin) + 1 or len(content)
    while begin < len(content):
        end = content.find(b"\n", begin + BLOCK_BYTES) + 1 or len(content)
        if content.find(splitter.syntax.quote.encode(), begin, end) >= 0:
            end = len(content)  # a quoted cell may run past the end of any block
        block = content[begin:end]
        if cells := _plain_cells(block, splitter.syntax, grid.width):
            grid.add_cells(cells, np.arange(len(cells) // grid.width) + lines_read + 1)
        else:
            grid.add_records(_without_comments(splitter.records(block, lines_read), grid.width, splitter))
        begin, lines_read = end, lines_read + block.count(b"\n")


def _plain_cells(block: bytes, syntax: Syntax, width: int) -> list[str] | None:
    """The cells of a block in which every line is a whole row. This is twice as fast as a CSV parser."""
    delimiter = syntax.delimiter
    if delimiter == BLANKS or any(mark.encode() in block for mark in (syntax.quote, *COMMENT_STARTS)):
        return None
    lines = block.decode().removesuffix("\n").split("\n")
    if set(map(str.count, lines, repeat(delimiter))) != {width - 1}:
        return None
    cells = delimiter.join(lines).split(delimiter)
    return cells if all(map(str.strip, cells[::width])) else None
