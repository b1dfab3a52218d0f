"""ARFF, KEEL, LIBSVM and Excel files."""

import datetime
import gzip
import io
import re
import tracemalloc
import zipfile
from fractions import Fraction
from random import Random

import pytest
from openpyxl import Workbook

from exact01 import InputError
from exact01.data.dialect import Dialect
from exact01.data.selection import ColumnSelection
from exact01.io.reader import held_out_set, read_dataset, read_table, training_set
from tests.tables import cells

VALUES = [[Fraction("0.10000000000000000001"), 0], [0, Fraction(9, 2)]]
ARFF = (
    "% about\n@RELATION r\n@attribute 'x1' NUMERIC\n@attribute x2 real % cm\n@attribute y { -1, 1}\n@data\n"
)
KEEL = (
    "@relation r\n@attribute y{-1.0,1.0}\n@attribute id integer [1, 2]\n@attribute x1 real[0,1]\n"
    "@attribute x2 real [0, 5]\n@inputs x1, x2\n@outputs y\n@data\n"
)
FORMS = {
    "arff": ARFF + "0.10000000000000000001,0,-1 % first\n\n% between\n'0', \"4.5\", 1\n",
    "sparse arff": ARFF + "{0 0.10000000000000000001}\n{1 4.5, 2 '1'}\n",
    "keel": KEEL + "-1,1,0.10000000000000000001,0\r\n1.0, 2, 0, 4.5\r\n",
    "arff with blanks": ARFF.replace("-1, 1", "-1 1") + "0.10000000000000000001\t0  -1\n'0' '4.5',1\n",
    "arff with final commas": ARFF + "0.10000000000000000001,0,-1,\n0,'4.5',1, % {2}\n",
    "sparse arff with blanks": ARFF + "{0 0.10000000000000000001} % {a}\n{1\t4.5 2 1}\n",
    "sparse and dense arff": ARFF + "{0 0.10000000000000000001}\n0, 4.5, 1\n",
    "svmlight": "-1\tqid:1\tsid:1\t1:0.10000000000000000001\n1\tqid:1\tsid:2\t2:4.5\t1:0\n",
    "libsvm": "# about\n-1 1:0.10000000000000000001 \n+1 qid:3 2:4.5 # second\n",
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_every_format_reads_the_same(write, form, pack):
    dataset = read_dataset(write(pack(FORMS[form].encode())))
    assert (cells(dataset.features), dataset.is_positive.tolist()) == (VALUES, [False, True])
    assert (dataset.feature_names, dataset.classes) == (("x1", "x2"), (-1, 1))


def test_nominal_attributes(write):
    header = (
        "@relation r\n@attribute 'a b' {1,2}\n@attribute c {2,'it\\'s, more'}\n@attribute y {n,p}\n@data\n"
    )
    table = read_table(write(header + "1,2,n\n2,'it\\'s, more',p\n"))
    assert training_set(table, ColumnSelection()).dataset.feature_names == ("a b=2", "c=it's, more")
    assert read_dataset(table.source, Dialect(reading_rules=2)).feature_names == ("a b", "c=it's, more")


def test_only_a_bare_question_mark_is_missing_among_declared_values(write):
    header = (
        "@relation r\n@attribute growth% {'?',NA,na,'a}b'}\n@attribute s string\n@attribute y {n,N}\n@data\n"
    )
    path = write(header + "'?',null,n\nNA,x,N\n?,x,n\nna,X,n\n'a}b',x,N\n")
    dataset = read_dataset(path, missing="drop")
    assert (dataset.source_rows.tolist(), dataset.classes) == ([0, 1, 3, 4], ("N", "n"))
    assert dataset.feature_names == (
        *(f"growth%={value}" for value in ("'?'", "NA", "a}b", "na")),
        "s=x",
    )
    named = read_dataset(path, Dialect(missing_values=("NA",), match_case=True), missing="drop")
    assert named.source_rows.tolist() == [0, 3, 4]


@pytest.mark.parametrize(
    ("attribute", "rows"),
    [
        ("{no,yes}", ["no", "Yes", "yes", "yes"]),
        ("{no,Yes}", ["NO", "NO", "no", "Yes"]),
        ("string", ["no", "Yes", "yes", "yes"]),
        ("{no,yes}", ["'no'", "'?'", "'yes'", "'yes'"]),
        ("real", ['"1"', '"?"', '"2"', '"2"']),
        ("{very low}", ["very low"] * 4),
    ],
)
@pytest.mark.parametrize("form", ["{},{}\n", "{{0 {}, 1 {}}}\n"])
def test_lax_arff_with_one_meaning_is_read_as_the_first_release_read_it(write, attribute, rows, form):
    header = f"@relation r\n@attribute a {attribute}\n@attribute y {{0,1}}\n@data\n"
    path = write(header + "".join(form.format(cell, row % 2) for row, cell in enumerate(rows)))
    old, new = (read_dataset(path, Dialect(reading_rules=rules), missing="drop") for rules in (1, 2))
    assert (new.digest, new.feature_names) == (old.digest, old.feature_names)
    assert len(new.feature_names) == 1


@pytest.mark.parametrize("seed", range(20))
def test_a_sparse_file_is_the_same_data_as_its_dense_table(write, seed):
    random = Random(seed)
    words = ["0"] * 6 + ["1", "-2.5", "0.10000000000000000001", "1e-3", "nan", "2"]
    rows = [["1"] * 4] + [random.choices(words, k=3) + random.choices("012") for _ in range(12)]
    labels = [row % 2 for row in range(len(rows))]

    def lines(form):
        return "".join(form(row, label) + "\n" for row, label in zip(rows, labels, strict=True))

    def pairs(row, start):
        return [(index, cell) for index, cell in enumerate(row, start) if cell != "0"]

    header = "".join(f"@attribute x{index} real\n" for index in range(1, 6))
    texts = [
        "x1,x2,x3,x4,label\n" + lines(lambda row, y: ",".join([*row, str(y)])),
        lines(lambda row, y: " ".join([str(y), *(f"{i}:{cell}" for i, cell in pairs(row, 1))])),
        f"{header}@data\n"
        + lines(lambda row, y: "{" + ",".join(f"{i} {cell}" for i, cell in pairs([*row, str(y)], 0)) + "}"),
    ]
    datasets = [read_dataset(write(text), missing="drop", weights="x4") for text in texts]
    assert len({dataset.digest for dataset in datasets}) == 1


def test_a_wide_sparse_file_takes_little_more_memory_than_its_numbers(write):
    path = write("".join(f"{row % 2} {row % 499 + 1}:0.5 500:{row}.5\n" for row in range(4000)))
    tracemalloc.start()
    try:
        size = read_dataset(path).features.floats.nbytes
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert size == 8 * 4000 * 500 and peak < 1.5 * size


def test_libsvm_indices_may_start_at_zero_and_rows_may_be_all_zero(write):
    dataset = read_dataset(write("1\n0 0:5 2:7\n"))
    assert (dataset.feature_names, cells(dataset.features)) == (("x0", "x1", "x2"), [[0, 0, 0], [5, 0, 7]])


def test_a_sparse_test_file_may_never_mention_a_feature(write):
    training = training_set(read_table(write(FORMS["libsvm"])), ColumnSelection())
    assert cells(held_out_set(read_table(write("1 1:3\n")), training).dataset.features) == [[3, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF, "no rows"),
        (ARFF.replace("@data", ""), "no @data"),
        (ARFF + "1,2\n", r"row 1 \(line 7\).*the header declares 3"),
        (ARFF + "1,2,1\n1,?,1\n", "'x2'.*missing value"),
        (ARFF + "1,low,1\n", "'low' is not a number"),
        (ARFF + "1,2,0\n", "'0' is not among the values"),
        (ARFF + "1,2,'1\n", "line 7: a quote"),
        (ARFF + "1,2,1,{5}\n", "weight in braces"),
        (ARFF + "{3 1}\n", "indices below 3"),
        (ARFF + "{0 1\n", "line 7: expected"),
        (ARFF.replace("real", "relational"), "line 4.*'relational'"),
        (KEEL + "1,1,<null>,0\n", "missing value"),
        (KEEL.replace("outputs y", "outputs z") + "1,1,1,0\n", "'z', which is no attribute"),
        ("1 1:2 1:3\n", "line 1: the index 1 occurs twice"),
        ("1 1:2\n0 3\n", "line 2: expected INDEX:VALUE"),
        ("1 1:2\n1:3\n", "line 2.*not with a label"),
        ("1 1:2\n0 1:x\n", "row 2.*'x' is not a number"),
        (ARFF + "1,'?',1\n", "has a missing value"),
        (ARFF.replace("-1, 1", "Yes,yes") + "1,2,YES\n", "'YES' is not among.*case matters"),
        (ARFF + "{0 1}\n1,2\n", "line 8: the row has 2 values"),
        ("1 1:2\n1,2 1:3\n", "line 2: the row has several labels"),
        ("1,2 1:2\n3,4 1:3\n 1:5\n", "line 3.*not with a label"),
        ("1:2 2:3\n1:4 3:1\n", "line 1.*not with a label"),
        ("1 cost:2 1:2\n-1 cost:1 1:3\n", "SVMlight's weight"),
        ("1 good:2 1:1\n-1 bad:1 1:2\n", "the index in 'good:2' is not a whole number"),
        ("2 3\n1 1:2\n0 3:1\n", "line 1.*the table's size"),
        ("1 999999999999:2\n", "limit is 100,000"),
    ],
)
def test_broken_files_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write(text))


def workbook(**sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


ROWS = [["a", "b", "y"], [0.1, "0.10000000000000000001", False], [-3, 1e-7, True]]


@pytest.mark.parametrize("rows", [ROWS, [[None, "Report"], [], *([None, *row] for row in ROWS), [" "]]])
def test_a_sheet_gives_the_numbers_as_typed(write, rows):
    dataset = read_dataset(write(workbook(data=rows)))
    assert cells(dataset.features) == [[Fraction(1, 10), VALUES[0][0]], [-3, Fraction(1, 10**7)]]
    assert (dataset.feature_names, dataset.classes) == (("a", "b"), ("False", "True"))


@pytest.mark.parametrize(
    ("column", "decimal_comma", "expected"),
    [
        ([950, "1.200", 1.234], None, "'1.200' can be read in two ways"),
        ([950, "1.200", 1.234], True, ["950", "1200", "1.234"]),
        ([950, "1.200", 1.234], False, ["950", "1.2", "1.234"]),
        ([950, "1,200", 1.234], None, "'1,200' can be read in two ways"),
        ([950, 1.2, 1.234], None, ["950", "1.2", "1.234"]),
        (["2,5", "1.200", 1.234], None, ["2.5", "1200", "1.234"]),
        (["2.5", "1.200", 950], None, ["2.5", "1.2", "950"]),
    ],
)
def test_separators_matter_only_in_the_text_cells_of_a_sheet(write, column, decimal_comma, expected):
    rows = [["a", "b", "y"], *([cell, 0.5, row % 2 / 2] for row, cell in enumerate(column))]
    path, dialect = write(workbook(data=rows)), Dialect(decimal_comma=decimal_comma)
    if isinstance(expected, str):
        with pytest.raises(InputError, match=rf"row 2 \(line 3\), column 1.*{expected}"):
            read_dataset(path, dialect)
    else:
        assert cells(read_dataset(path, dialect).features) == [[Fraction(cell), 0.5] for cell in expected]


@pytest.mark.parametrize("row", [3, 150, 201])
@pytest.mark.parametrize("column", [0, 3, 40])
def test_stray_cells_beside_a_table_are_ignored_with_a_note(write, row, column):
    rows = [[None, "x", "y"], *([None, at / 2, at % 2] for at in range(200)), []]
    rows[row] += [None] * 41
    rows[row][column] = "check"
    table = read_table(write(workbook(data=rows)))
    assert (table.names, len(table)) == (("x", "y"), 200)
    assert f"ignored 1 cell beside the table, from line {row + 1}: 'check'" in table.notes


def test_a_formula_gives_its_saved_value_and_matters_only_in_a_used_column(write):
    rows = [["a", "b", "y"], ["=1+1", "=2+2", 0], ["=3+3", 5, 1], [7, 5, 1]]
    with zipfile.ZipFile(io.BytesIO(workbook(data=rows))) as plain:
        parts = {name: plain.read(name) for name in plain.namelist()}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as saved:
        for name, part in parts.items():
            part = re.sub(rb"<f>1\+1</f><v ?(/>|></v>)", b"<f>1+1</f><v>2</v>", part)
            saved.writestr(name, part.replace(b"><f>3+3</f>", b' t="str"><f>3+3</f>'))
    path = write(content.getvalue())
    assert cells(read_dataset(path, drop=["b"], missing="drop").features) == [[2], [7]]
    with pytest.raises(InputError, match=r"column 2 \('b'\): the formula has no saved value"):
        read_dataset(path, missing="drop")


def test_one_of_several_sheets_must_be_named(write):
    path = write(workbook(first=ROWS, second=ROWS[:2]))
    with pytest.raises(InputError, match=r"several sheets \('first', 'second'\).*--sheet"):
        read_table(path)
    assert [len(read_table(path, Dialect(sheet=sheet))) for sheet in ("first", "second", "3")] == [2, 1, 1]
    with pytest.raises(InputError, match="no sheet 'third'"):
        read_table(path, Dialect(sheet="third"))


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (None, r"row 3 \(line 4\).*empty"),
        ("#DIV/0!", "is a missing value"),
        ("=1+1", r"row 3 \(line 4\), column 1.*the formula has no saved value"),
        (datetime.date(2024, 1, 31), "not a number"),
    ],
)
def test_cells_of_a_sheet_that_are_no_numbers(write, cell, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write(workbook(data=[*ROWS, [cell, 1, True]])))


@pytest.mark.parametrize("block_bytes", [1, 30, 1000])
@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("1 01:0.5 3:2\n0\n# note\n1 3:7 2:1e1\n\n0 2:-4 \n1 qid:1 1:3", [1, 2, 4, 6, 7]),
        (
            "@relation r\n@attribute a real\n@attribute b real\n@attribute c real\n@attribute y {0,1}\n"
            "@data\n0.5, 0, 2, 1\n{}\n% note\n0,1e1,7,'1'\n\n0 -4 0 0\n3,0,0,1",
            [7, 8, 10, 12, 13],
        ),
    ],
)
def test_quick_and_careful_blocks_agree(write, monkeypatch, block_bytes, text, lines):
    monkeypatch.setattr("exact01.io.source.BLOCK_SIZE", block_bytes)
    table = read_table(write(text))
    rows = [[0.5, 0, 2, 1], [0, 0, 0, 0], [0, 10, 7, 1], [0, -4, 0, 0], [3, 0, 0, 1]]
    assert [list(map(float, row)) for row in zip(*table.columns, strict=True)] == rows
    assert table.lines.tolist() == lines
