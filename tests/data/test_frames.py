"""Data frames go through the encoder of files."""

import json
import pickle
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import exact01
from exact01 import InputError
from exact01.cli.main import main
from exact01.data.arrays import Encoding, dataset_from_arrays
from exact01.io.reader import read_dataset
from tests.tables import cells

TEXT = """age,ward,smoker,outcome
31,north,no,well
45,South,yes,ill
,east,no,well
38,south,no,ill
61,.,yes,ill
29,north,yes,well
52,east,no,
50,south,yes,well
66,east,no,ill
44,north,no,ill
"""
KEPT = [0, 1, 3, 5, 7, 8, 9]
DROP = Encoding(missing="drop")


@pytest.fixture(params=["pandas", "nullable", "objects", "polars"])
def table(request, write):
    path = write(TEXT)
    if request.param == "polars":
        frame = pl.read_csv(path)
    else:
        frame = pd.read_csv(path)
        frame = {"pandas": frame, "nullable": frame.convert_dtypes(), "objects": frame.astype(object)}[
            request.param
        ]
    return frame[["age", "ward", "smoker"]], frame["outcome"], path


def rows_of(X, rows):
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def test_a_frame_is_the_same_data_as_its_file(table):
    X, y, path = table
    dataset, expected = dataset_from_arrays(X, y, encoding=DROP), read_dataset(path, missing="drop")
    assert (dataset.digest, dataset.feature_names) == (expected.digest, expected.feature_names)
    assert (dataset.source_rows.tolist(), dataset.classes) == (KEPT, ("ill", "well"))
    assert (
        "1 in 'age', 1 in 'ward', 1 in 'outcome'" in dataset.warnings[0] and "'South'" in dataset.warnings[1]
    )


def test_a_missing_value_is_refused_by_column_and_in_pythons_words(table):
    with pytest.raises(InputError, match=r"^X, row 2, column 0 \(from 0\), 'age'.*missing='drop'(?!.*--)"):
        exact01.solve(*table[:2])


TRAINERS = {
    "solve": lambda X, y: exact01.solve(X, y, missing="drop").classifier,
    "basis": lambda X, y: exact01.solve(X, y, missing="drop", degree=2).classifier,
    "class": lambda X, y: exact01.solve(X, y, missing="drop", hypothesis_class="box").classifier,
    "argmax": lambda X, y: exact01.solve(X, y, missing="drop", multiclass=True).classifier,
    "subset": lambda X, y: exact01.solve(X, y, missing="drop", max_features=2).classifier,
    "fit": lambda X, y: exact01.fit(X, y, "logistic", penalty=0.1, missing="drop"),
    "fit on a basis": lambda X, y: exact01.fit(X, y, "squared", degree=2, missing="drop"),
    "compare": lambda X, y: exact01.compare(X, y, "hinge", missing="drop").optimum.classifier,
    "estimator": lambda X, y: exact01.ExactLinearClassifier(missing="drop").fit(X, y),
}


@pytest.mark.filterwarnings("ignore:left out", "ignore:in 'ward'")
@pytest.mark.parametrize("table", ["pandas", "polars"], indirect=True)
@pytest.mark.parametrize("name", TRAINERS)
def test_what_was_trained_on_a_frame_takes_raw_rows(table, name, tmp_path, capsys):
    X, y, path = table
    model, new = TRAINERS[name](X, y), rows_of(X, KEPT)
    predictions = model.predict(new).tolist()
    assert pickle.loads(pickle.dumps(model)).predict(new).tolist() == predictions
    exact01.save_model(model, saved := str(tmp_path / "m.json"))
    assert exact01.load_model(saved).predict(new[["smoker", "ward", "age"]]).tolist() == predictions
    assert main(["predict", saved, str(path), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [report["predictions"][report["rows"].index(row)] for row in KEPT] == predictions


def test_a_certificate_holds_for_the_frame_and_its_file_alike(table, tmp_path):
    X, y, path = table
    result = exact01.solve(X, y, missing="drop", certificate=tmp_path / "frame")
    assert main(["solve", str(path), "--missing", "drop", "--certificate", str(tmp_path / "file")]) == 0
    for name in ("frame", "file"):
        assert exact01.verify(tmp_path / name, X, y, missing="drop").errors == result.errors


def test_regression_takes_categories():
    X = pd.DataFrame({"kind": list("abab"), "x": [0, 0, 1, None]})
    line = exact01.fit(X, [1.0, 3.0, 2.0, 9.5], "squared", missing="drop")
    assert line.predict(pd.DataFrame({"kind": ["b"], "x": [1]})).tolist() == pytest.approx([4])
    assert "left out 1 row" in line.notes[0].message


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"x": pd.array([2**60 + 1, None, 2**60], "Int64")}),
        pl.DataFrame({"x": [2**60 + 1, None, 2**60]}),
        pl.DataFrame({"x": [Decimal(2**60 + 1), None, Decimal(2**60)]}),
        np.ma.array([2**60 + 1, 0, 2**60], mask=[0, 1, 0]),
        [2**60 + 1, float("nan"), str(2**60)],
    ],
)
def test_a_gap_rounds_no_number_beside_it(X):
    assert cells(dataset_from_arrays(X, [0, 1, 1], encoding=DROP).features) == [[2**60 + 1], [2**60]]


@pytest.mark.parametrize(
    ("X", "options", "names"),
    [
        (pd.DataFrame({"x": pd.Categorical([1, 2, 3])}), {"categorical": "x"}, ("x=1", "x=2", "x=3")),
        (pd.DataFrame({"x": pd.Categorical(["NA", "a", "A"])}), {}, ("x=A", "x=NA", "x=a")),
        (pl.DataFrame({"x": pl.Series(["1", "b", "1"], dtype=pl.Categorical)}), {}, ("x=b",)),
        (pl.DataFrame({"x": pl.Series(["b", "a", "b"], dtype=pl.Enum(["b", "a"]))}), {}, ("x=b",)),
        (pd.DataFrame({"x": [1.0, 2.0, 1.0]}), {"categorical": ["x"]}, ("x=2",)),
        ([[1, 5], [2, 6], [1, 7]], {"categorical": [0]}, ("x1=2", "x2")),
        (pd.DataFrame({"x": ["NA", "EU", "NA"]}), {"missing_values": ["?"]}, ("x=NA",)),
        (
            pd.DataFrame({"x": ["1/3", "2", "0.5"], "k": list("aba"), "b": [True, False, True]}),
            {},
            ("x", "k=b", "b"),
        ),
    ],
)
def test_which_columns_are_categories(X, options, names):
    assert dataset_from_arrays(X, [0, 1, 1], encoding=Encoding(**options)).feature_names == names


def as_arrow(X, in_pandas=False):
    table = pytest.importorskip("pyarrow").table(X)
    return table.to_pandas(types_mapper=pd.ArrowDtype) if in_pandas else table


def as_polars(X):
    kind = pl.Enum(["10", "20", "30"]) if X["x"].cat.ordered else pl.Categorical
    return pl.DataFrame({"x": pl.Series([str(code) for code in X["x"]], dtype=kind)})


@pytest.mark.parametrize("convert", [pd.DataFrame, as_polars, as_arrow, lambda X: as_arrow(X, True)])
def test_declared_codes_are_categories_unless_they_are_ordered(convert):
    def solved(ordered):
        X = convert(pd.DataFrame({"x": pd.Categorical([10, 20, 30] * 2, ordered=ordered)}))
        result = exact01.solve(X, [0, 1, 0] * 2)
        assert (result.classifier.predict(X) != [0, 1, 0] * 2).sum() == result.errors
        return result

    assert (solved(False).errors, solved(False).warnings) == (0, ())
    assert solved(True).features == ("x",) and "read as numbers" in solved(True).warnings[0]


def test_an_older_certificate_reads_declared_codes_as_numbers():
    X = pd.DataFrame({"x": pd.Categorical([10, 20, 30] * 2)})
    assert exact01.verify(Path(__file__).parent / "declared_codes.cert", X, [0, 1, 0] * 2).errors == 2


@pytest.mark.parametrize("convert", [pd.DataFrame, as_arrow, lambda X: as_arrow(X, True)])
def test_a_declared_category_need_not_occur_in_training(convert, tmp_path):
    X = pd.DataFrame({"ward": pd.Categorical(list("ababc"))})
    result = exact01.solve(convert(X[:4]), [0, 1, 0, 1])
    exact01.save_model(result, tmp_path / "m.json")
    for model in (result.classifier, exact01.load_model(tmp_path / "m.json")):
        assert model.predict(convert(X)).tolist() == [0, 1, 0, 1, 0]


@pytest.mark.parametrize("options", [{}, {"missing": "drop"}])
@pytest.mark.parametrize(
    ("trained", "swapped"),
    [(["age", "bmi"], ["BMI", "A GE"]), ([2019, 2020], [2020, 2019]), ([0, 1], [1, 0])],
)
def test_frames_are_matched_by_name(trained, swapped, options, tmp_path):
    rows, y = np.array([[30, 31], [35, 22], [60, 25], [70, 30]]), [0, 0, 1, 1]
    X = pd.DataFrame(rows, columns=trained)
    result, fit = exact01.solve(X, y, **options), exact01.fit(X, y, "hinge", **options)
    exact01.save_model(result, tmp_path / "m.json")
    for model in (result.classifier, fit, exact01.load_model(tmp_path / "m.json")):
        assert model.predict(pd.DataFrame(rows[:, ::-1], columns=swapped)).tolist() == y
        assert model.predict(rows).tolist() == model.predict(pd.DataFrame(rows)).tolist() == y
        if trained != [0, 1]:
            with pytest.raises(InputError, match=r"no column .* only 'height', 'weight'"):
                model.predict(pd.DataFrame(rows, columns=["height", "weight"]))


def test_gaps_in_labels_and_weights_and_named_numbers_drop_rows():
    encoding = Encoding(missing="drop", missing_values=[-999])
    dataset = dataset_from_arrays(
        [1, -999.0, 3, 4, 5], [0, 1, None, 1, 1], sample_weight=[1, 1, 1, np.nan, 2], encoding=encoding
    )
    assert (dataset.source_rows.tolist(), dataset.weights.tolist()) == ([0, 4], [1, 2])


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (
            ["1", "2", "two"] * 4,
            {},
            r"row 2, column 0 \(from 0\), 'x': 'two' is not a number.*categorical=\['x'\]",
        ),
        ([f"name {row}" for row in range(12)], {}, "'x'.*looks like an ID"),
        ([1, np.inf] * 6, {}, "'x'.*not a finite number"),
        ([[1], [2]] * 6, {}, "'x'.*list"),
        ([None] * 12, {"missing": "drop"}, "every row.*'x'"),
        (range(12), {"categorical": ["z"]}, "no column 'z'"),
        (range(12), {"missing": "guess"}, "'error' or 'drop'"),
    ],
)
def test_errors_name_the_column(values, options, message):
    with pytest.raises(InputError, match=message) as caught:
        exact01.solve(pd.DataFrame({"x": values}), [0, 1] * 6, **options)
    assert "--" not in str(caught.value)


def test_new_rows_need_only_the_columns_in_use(tmp_path):
    X = pd.DataFrame({"age": [5, 5, 5, 5], "kind": list("abab")})
    estimator = exact01.ExactLinearClassifier().fit(X, [0, 1, 0, 1])
    exact01.save_model(estimator, tmp_path / "m.json")
    for model in (estimator, exact01.load_model(tmp_path / "m.json")):
        assert model.predict(pd.DataFrame({"age": [None], "kind": ["B "]})).tolist() == [1]
        with pytest.raises(InputError, match=r"row 1, column 1 \(from 0\), 'kind': the cell is empty$"):
            model.predict(pd.DataFrame({"age": [1, 1], "kind": ["a", None]}))
        with pytest.raises(InputError, match="'kind': the category 'c' did not occur"):
            model.predict(pd.DataFrame({"age": [1], "kind": ["c"]}))


def test_a_frames_booleans_are_read_from_a_file(tmp_path, capsys):
    X = pd.DataFrame({"smoker": [True, False]})
    exact01.save_model(exact01.solve(X, ["ill", "well"]), model := str(tmp_path / "m.json"))
    X.to_csv(data := str(tmp_path / "new.csv"), index=False)
    assert main(["predict", model, data, "--header"]) == 0
    assert capsys.readouterr().out == "row,prediction\n1,ill\n2,well\n"


def test_a_near_spelling_of_the_positive_label_is_a_warning():
    result = exact01.solve([1, 2, 3], ["very_low", "Very Low", "high"], positive="very_low")
    assert "'Very Low' (1 row) counts as negative" in result.warnings[0]


@pytest.mark.parametrize("y", [[b"no", b"\xff", b"\xff"], np.array([b"1", b"2", b"2"])])
def test_bytes_labels_come_back_as_given(y, tmp_path):
    X, path = [[1], [2], [3]], Path(tmp_path / "m.json")
    result = exact01.solve(X, y)
    exact01.save_model(result, path)
    models = [result.classifier, exact01.load_model(path), exact01.ExactLinearClassifier().fit(X, y)]
    models += [exact01.fit(X, y, "hinge"), exact01.solve(X, y, multiclass=True).classifier]
    assert all(model.predict(X).tolist() == list(y) for model in models)
    assert result.classes == (y[0], y[1]) and json.dumps([result.to_dict(), models[3].to_dict()])
