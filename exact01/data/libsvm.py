"""The sparse format of LIBSVM and SVMlight as a `Table`: `LABEL INDEX:VALUE ...` on each line."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator

from exact01.base.errors import InputError
from exact01.base.text import quoted
from exact01.data.caps import check_cells
from exact01.data.dialect import Dialect
from exact01.data.grid import Grid
from exact01.data.records import SAMPLE_ROWS, Record, sample_text
from exact01.data.table import Table

PAIR = re.compile(r"(\d{1,18}):(\S+)", re.ASCII)
ROW = re.compile(r"[^\s:,;]+(\s+qid:\d+)?(\s+\d+:[^\s:,;]+)*+", re.ASCII)


def is_libsvm(content: bytes) -> bool:
    """Whether the first line is such a row, and most of the next ones are."""
    start = sample_text(content)
    lines = [text for _, text in _lines(b"\n".join(start.split(b"\n", SAMPLE_ROWS)[:SAMPLE_ROWS]))]
    rows = [text for text in lines if ROW.fullmatch(text)]
    has_pairs = any(":" in text for text in rows)
    # A table with a column of times, such as 09:30, has pairs too.
    has_times = all(re.fullmatch(r"\S+\s+\d\d:\d\d", text) for text in rows)
    return has_pairs and not has_times and rows[0] == lines[0] and 2 * len(rows) >= len(lines)


def read_libsvm(content: bytes, name: str, dialect: Dialect, notes: tuple[str, ...]) -> Table:
    """Index i becomes the column `xi`, and the label comes last."""
    rows, first, last = 0, 1, 0
    # The size is checked before any zero is filled in.
    for number, text in _lines(content):
        indices = _pairs(text, name, number)
        rows, first, last = rows + 1, min([first, *indices]), max([last, *indices])
        check_cells(rows, last - first + 2, f"{name}, up to line {number},")
    width = last - first + 1

    def records() -> Iterator[Record]:
        for number, text in _lines(content):
            cells = ["0"] * width + text.split(None, 1)[:1]
            for index, value in _pairs(text, name, number).items():
                cells[index - first] = value
            yield number, cells

    grid = Grid(name, width + 1, "the largest index makes")
    grid.add_records(records())
    columns, lines = grid.finish()
    return Table(
        name,
        (*(f"x{index}" for index in range(first, last + 1)), "label"),
        tuple(columns),
        lines,
        has_header=True,
        dialect=dialect,
        notes=notes,
        is_numeric=dict.fromkeys(range(width), True),
        is_sparse=True,
    )


def _lines(content: bytes) -> Iterator[tuple[int, str]]:
    stream = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="\n")
    for number, text in enumerate(stream, 1):
        if row := text.partition("#")[0].strip():
            yield number, row


def _pairs(text: str, name: str, number: int) -> dict[int, str]:
    label, *items = text.split()
    if ":" in label:
        raise InputError(f"{name}, line {number}: the row starts with {quoted(label)} and not with a label")
    pairs: dict[int, str] = {}
    for item in items:
        if found := PAIR.fullmatch(item):
            if int(found[1]) in pairs:
                raise InputError(f"{name}, line {number}: the index {found[1]} occurs twice")
            pairs[int(found[1])] = found[2]
        elif not item.startswith("qid:"):
            raise InputError(f"{name}, line {number}: expected INDEX:VALUE, but found {quoted(item)}")
    return pairs
