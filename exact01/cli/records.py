"""Lists of records as an aligned table or as CSV."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

from exact01.base.text import printable

Record = Mapping[str, object]

NUMBER = re.compile(r"-?\d[\d./]*(e[+-]?\d+)?")
FORMULA_STARTS = ("=", "+", "-", "@")


def table_text(records: Sequence[Record], columns: Sequence[str]) -> str:
    """A header and one line a record, with columns of numbers flush right."""
    padded = []
    for column in columns:
        cells = [_table_cell(record[column]) for record in records]
        width = max(map(len, [column, *cells]))
        pad = str.rjust if all(cell == "-" or NUMBER.fullmatch(cell) for cell in cells) else str.ljust
        padded.append([pad(cell, width) for cell in (column, *cells)])
    return "".join("  ".join(line).rstrip() + "\n" for line in zip(*padded, strict=True))


def csv_text(records: Sequence[Record], columns: Sequence[str]) -> str:
    """A header and one line a record, with no cell that a spreadsheet would run as a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_csv_cell(record[column]) for column in columns] for record in records)
    return text.getvalue()


def _table_cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else printable(value)


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
