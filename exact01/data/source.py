"""The bytes of a file or of standard input, and what kind of file they are."""

from __future__ import annotations

import codecs
import os
import re
import sys
from pathlib import Path

from exact01.base.errors import InputError

Source = str | os.PathLike[str]

EXPORT = "export it as CSV"
UNPACK = "unpack it first, or pipe it in and give - as the file"
# What a file starts with, what that makes it, and what to do about it.
OTHER_FORMATS = (
    (rb"PK\x03\x04", "an Excel workbook or a zip archive", EXPORT),
    (rb"\xd0\xcf\x11\xe0", "an Excel workbook", EXPORT),
    (rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd", "compressed", UNPACK),
    (rb"PAR1\x15", "a Parquet file", EXPORT),
    (rb"\x93NUMPY", "a NumPy file", "load it in Python and call exact01.solve"),
    (rb"(?i)(%[^\n]*\n|\s)*+@relation\s", "an ARFF or KEEL file", EXPORT),
    (rb"[+-]?[\d.]+( +\d+:[\d.eE+-]+)+ *(\r?\n|\Z)", "a LIBSVM file", EXPORT),
    (rb'\s*(\[\s*[\[{]|\{\s*")', "JSON", EXPORT),
    (rb"(?i)\s*<(\?xml|!doctype|html)", "HTML or XML", EXPORT),
)
# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def source_name(source: Source) -> str:
    return "standard input" if source == "-" else os.fspath(source)


def read_bytes(source: Source) -> bytes:
    if source == "-" and sys.stdin is None:
        raise InputError("standard input is closed")
    try:
        return sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {source_name(source)}: {error.strerror}") from None


def refuse_other_formats(content: bytes, name: str) -> None:
    start = content[: 1 << 16].removeprefix(codecs.BOM_UTF8)
    for pattern, kind, advice in OTHER_FORMATS:
        if re.match(pattern, start):
            raise InputError(f"{name} is {kind}, and only CSV and TSV text can be read: {advice}")


def to_utf8(content: bytes, name: str) -> tuple[bytes, tuple[str, ...]]:
    """The text as UTF-8 with no byte-order mark, and a note if its encoding had to be assumed."""
    notes: tuple[str, ...] = ()
    if not content.isascii():
        marked = next((encoding for mark, encoding in BYTE_ORDER_MARKS if content.startswith(mark)), None)
        try:
            content = content.decode(marked or "utf-8").encode()
        except UnicodeDecodeError as error:
            if marked:
                raise InputError(f"{name} is not valid {error.encoding} at byte {error.start}") from None
            # Numbers read the same either way. Escapes keep undefined bytes, and so labels, distinct.
            content = content.decode("cp1252", errors="backslashreplace").encode()
            notes = (f"{name} is not UTF-8, so it was read as Windows-1252",)
    if b"\0" in content:
        line = content.count(b"\n", 0, content.index(b"\0")) + 1
        raise InputError(f"{name} is not text: line {line} has a zero byte. Save it as CSV in UTF-8")
    return content, notes
