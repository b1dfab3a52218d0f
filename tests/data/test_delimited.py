import gzip
from fractions import Fraction

import pytest

from exact01 import InputError
from exact01.data.delimited import CHUNK_CELLS, Dialect
from exact01.data.reader import read_dataset, read_table
from tests.tables import cells

PLAIN = "a,b,y\n0.1,2,no\n-3,4.5,sí\n"
VALUES = [[Fraction(1, 10), 2], [-3, Fraction(9, 2)]]
SPELLINGS = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "semicolons": PLAIN.replace(",", ";"),
    "bars": PLAIN.replace(",", "|"),
    "aligned": PLAIN.replace(",", "   ").replace("\n", " \n "),
    "padded": PLAIN.replace(",", " , "),
    "padded with tabs": PLAIN.replace(",", ",\t"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last newline": PLAIN.rstrip(),
    "blank lines": "\n" + PLAIN.replace("\n", "\n \n,,\n"),
    "trailing delimiter": PLAIN.replace("\n", ",\n"),
    "quoted": '"a", "b" ,"y"\n"0.1",2,"no" \n-3,"4.5","sí"\n',
    "row names": '"",a,b,y\n"1",0.1,2,no\n"2",-3,4.5,sí\n',
    "comments": "# made today\n# by a, b, c, d\n" + PLAIN,
    "commented header": "# " + PLAIN,
    "declared delimiter": "sep=;\n" + PLAIN.replace(",", ";"),
    **{encoding: PLAIN.encode(encoding) for encoding in ["utf-8-sig", "utf-16", "utf-32", "cp1252"]},
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_the_same(write, spelling):
    dataset = read_dataset(write(SPELLINGS[spelling]))
    assert cells(dataset.features) == VALUES
    assert (dataset.feature_names, dataset.classes) == (("a", "b"), ("no", "sí"))
    assert dataset.source_rows.tolist() == [0, 1]


def test_quotes_protect_delimiters_and_line_breaks(write):
    table = read_table(write('"size, cm",note,y\n1,"two\nlines, ""quoted""",0\n2,plain,1\n'))
    assert table.names == ("size, cm", "note", "y")
    assert table.columns[1].tolist() == ['two\nlines, "quoted"', "plain"]


def test_an_unnamed_first_column_of_measurements_is_a_feature(write):
    assert read_dataset(write(",b,y\n0.5,1,0\n1.5,2,1\n")).feature_names == ("x1", "b")


@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_decimal_commas_are_read_only_on_request(write, delimiter):
    path = write("0,1;2;0\n-3;4,5;1\n".replace(";", delimiter))
    with pytest.raises(InputError, match="--decimal-comma"):
        read_dataset(path)
    assert cells(read_dataset(path, Dialect(decimal_comma=True)).features) == VALUES
    with pytest.raises(InputError, match="has a point"):
        read_dataset(write("1.250;0\n"), Dialect(decimal_comma=True))


def test_rows_are_counted_across_chunks(write):
    rows = "".join(f"{row},{row % 2}\n" for row in range(CHUNK_CELLS))
    assert read_dataset(write(rows)).features.floats[:, 0].tolist() == list(range(CHUNK_CELLS))
    with pytest.raises(InputError, match=rf"row {CHUNK_CELLS + 1} \(line {CHUNK_CELLS + 2}\)"):
        read_dataset(write(f"x,y\n{rows}1\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("a,y\n", "no rows"),
        ("a,b,y\n1,2,0\n\n1,1\n", r"row 2 \(line 4\), column 3: the row has 2 cells, but line 1 has 3"),
        ("1,0\n1,2,1\n", r"row 2 \(line 2\), column 3"),
        ("Report\na,y\n1,0\n2,1\n", "title"),
        ("a,y\ncm,kind\n1,0\n2,1\n3,1\n", "second header"),
        ('a,y\n1,"no\n2,yes\n3,no\n', "line 2: a quote"),
        ('a,y\n1,"no\n2,yes"\n3,no\n', "several lines"),
        ('a,y\n"1"2,0\n', "line 2: a quote"),
        (b"a,y\n1,\x000\n", "line 2 has a zero byte"),
        (b"\xff\xfea", "not valid utf-16"),
        (b"PK\x03\x04rest", "Excel"),
        (gzip.compress(b"1,0\n", mtime=0), "compressed"),
        ("% about\n\n@RELATION r\n@data\n1,0\n", "ARFF"),
        ("+1 1:0.5 3:1\n-1 2:1\n", "LIBSVM"),
        ('[{"a": 1}]', "JSON"),
    ],
)
def test_broken_and_foreign_files_are_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write(content))
