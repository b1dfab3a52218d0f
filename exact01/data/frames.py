"""Data frames and arrays as tables, so that the encoder of files handles their categories and gaps too."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from exact01.base.arrays import Array, Bools
from exact01.base.classifiers import Classifier
from exact01.base.dataset import json_label
from exact01.base.errors import InputError
from exact01.base.numbers.arraylike import (
    are_default_names,
    column_names,
    no_such_column,
    select_features,
    split_columns,
    to_vector,
)
from exact01.base.numbers.columns import TEXT, Column, exact_column
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.numbers.scalars import MISSING_WORDS, RATIO, CellError
from exact01.base.spelling import match_names
from exact01.base.text import counted, distinct_names, listed, quoted
from exact01.data.assemble import LabelledRows
from exact01.data.cells import is_text
from exact01.data.coded import encode
from exact01.data.dialect import READING_RULES, RULES, Dialect, ReadingRules
from exact01.data.encoder import ColumnEncoder, EncodingNote, extract_rows
from exact01.data.labels import Labels, group_labels
from exact01.data.matching import Match, known_values
from exact01.data.schema import Schema, feature_names, feature_spans
from exact01.data.selection import Roles
from exact01.data.table import SAMPLE_ROWS, TextTable
from exact01.data.weights import Weights, read_weights


class EncodedNames(tuple[str, ...]):
    """The names of features, with the `schema` by which they were made from a frame's columns.

    Every classifier and fit keeps its feature names, and so can take raw rows and be saved with its encoding.
    """

    schema: Schema

    def encode_rows(self, X: Any, rule: Any = None) -> ExactMatrix:
        return encode_rows(X, self.schema, rule)


class FrameColumn(NamedTuple):
    """Values in their own type. Where `is_null`, they are mere placeholders."""

    values: Array
    is_null: Bools
    levels: list[Any] | None = None  # if its dtype makes it a column of categories
    has_ordered_codes: bool = False  # its dtype is categorical, but it is read as numbers

    @property
    def may_be_text(self) -> bool:
        return self.values.dtype.kind in "OSUT"


def frame_column(values: Any, name: str, rules: ReadingRules = RULES[READING_RULES]) -> FrameColumn:
    import narwhals

    series = narwhals.from_native(values, series_only=True, pass_through=True)
    levels = None
    has_ordered_codes = False
    if isinstance(series, narwhals.Series):
        # Beside a null, a library would turn integers into floats, and round the long ones.
        is_null = np.array(series.is_null().to_numpy(), bool)
        known = np.asarray(series.drop_nulls().to_native())
        array = np.zeros(len(is_null), known.dtype)
        array[~is_null] = to_vector(known, name)
        if series.dtype in (narwhals.Categorical, narwhals.Enum):
            is_ordered = series.dtype == narwhals.Enum or getattr(_arrow_type(values), "ordered", False)
            may_be_numbers = is_ordered or not rules.declared_codes_are_categories
            has_ordered_codes = may_be_numbers and _are_numbers(known)
            if not has_ordered_codes:
                levels = list(getattr(series.dtype, "categories", None) or _declared_levels(values))
    elif isinstance(values, np.ma.MaskedArray):
        array, is_null = to_vector(values.data, name), np.ma.getmaskarray(values).ravel()
    else:
        array = to_vector(values, name)
        is_null = np.zeros(len(array), bool)
    if array.dtype.kind == "O":
        is_null = is_null | np.array([_is_null(value) for value in array], bool)
    elif array.dtype.kind in "fmM":
        is_null = is_null | np.isnan(array)
    return FrameColumn(array, is_null, levels, has_ordered_codes)


def has_categorical_dtype(X: Any) -> bool:
    dtypes = X.schema.types if hasattr(X, "num_columns") else getattr(X, "dtypes", ())
    return any(str(dtype).lower().startswith(("categor", "enum", "dictionary")) for dtype in dtypes)


def _arrow_type(values: Any) -> Any:
    """That of an Arrow column, or of a pandas column that holds one. None for any other."""
    return getattr(values.dtype, "pyarrow_dtype", None) if hasattr(values, "dtype") else values.type


def _declared_levels(values: Any) -> list[Any]:
    """Those of a pandas or Arrow column, with any that no row has. A polars `Categorical` declares none."""
    if _arrow_type(values) is None:
        return list(values.dtype.categories) if hasattr(values, "iloc") else []
    column = values.array.__arrow_array__() if hasattr(values, "iloc") else values
    return [level for chunk in column.chunks for level in chunk.dictionary.to_pylist()]


def _are_numbers(values: Array) -> bool:
    try:
        exact_column(values)
    except CellError:
        return False
    return True


def _is_null(value: object) -> bool:
    return value is None or (not isinstance(value, str | bytes | int) and str(value) in MISSING_WORDS)


def _cell_text(value: Any) -> str:
    return str(json_label(value)).strip()


@dataclass(frozen=True, eq=False)
class FrameTable(TextTable):
    """Its columns become text only when they are taken as categories, or may hold a missing mark."""

    typed: Mapping[int, FrameColumn] = field(default_factory=dict)
    arguments: Mapping[int, str] = field(default_factory=dict)  # for the columns that are not from X
    texts: dict[int, Array] = field(default_factory=dict)

    KIND: ClassVar[str] = "data"
    FIRST_ROW: ClassVar[int] = 0
    OPTIONS: ClassVar[Mapping[str, str]] = {
        "drop_rows": "missing='drop'",
        "indicator": "missing='indicator'",
        "missing_values": "missing_values=",
        "drop": "X.drop",
        "categorical": "categorical=[{name}]",
        "match_case": "a categorical dtype",
    }

    def text(self, index: int) -> Array:
        if index not in self.texts:
            column = self.typed[index]
            try:
                values, codes = encode(column.values)
            except CellError as error:
                raise InputError(f"{self.place(error.row, index)}: {error}") from None
            self.texts[index] = np.array(list(map(_cell_text, values)), TEXT)[codes]
            self.texts[index][column.is_null] = ""
        return self.texts[index]

    def missing(self, index: int) -> Bools:
        column = self.typed[index]
        if column.may_be_text or self.dialect.missing_values:
            return super().missing(index)
        return column.is_null

    def column_title(self, index: int) -> str:
        return f"the column {quoted(self.names[index])}"

    def place(self, row: int, column: int) -> str:
        if column in self.arguments:
            return f"{self.arguments[column]}, row {row} (from 0)"
        name = f", {quoted(self.names[column])}" if self.has_header else ""
        return f"X, row {row}, column {column} (from 0){name}"


class FrameEncoder(ColumnEncoder):
    """Takes numbers, labels and weights in their own types, where a file has only text."""

    table: FrameTable

    def _values(self, index: int) -> Array:
        return self.table.typed[index].values[self.rows(index)]

    def is_text(self, index: int) -> bool:
        column = self.table.typed[index]
        if column.levels is not None or not column.may_be_text:
            return column.levels is not None
        sample = [json_label(value) for value in column.values[self.rows(index)[:SAMPLE_ROWS]].tolist()]
        words = [value.strip() for value in sample if isinstance(value, str)]
        return sum(is_text(word) and not RATIO.fullmatch(word) for word in words) > 0.5 * len(sample)

    def read_separators(self, numeric: Iterable[int], label: int | None, others: Sequence[int] = ()) -> None:
        """Python's numbers have none."""

    def numbers(self, index: int, *, ratios: bool = True) -> Column:
        try:
            return exact_column(self._values(index))
        except CellError as error:
            raise self.no_number(error, index) from None

    def labels(self, index: int) -> Labels:
        with self.placing_errors(index):
            return group_labels(encode(self._values(index)), from_file=False)

    def weights(self, index: int, signed: bool = False) -> Weights:
        with self.placing_errors(index):
            return read_weights(self._values(index), signed)


def encoded_rows(
    n: int,
    columns: Sequence[Any],
    names: Sequence[str],
    answers: Mapping[str, Any],
    missing: str,
    missing_values: Any,
    categorical: Any,
    reading_rules: int,
) -> LabelledRows:
    """Training rows, encoded as those of a file are. `answers` has `y` or `rewards`, then any weights."""
    d = len(columns)
    titles = list(names)
    typed = dict(enumerate(frame_column(column, "X", RULES[reading_rules]) for column in columns))
    for (argument, values), usual in zip(answers.items(), ("label", "weight"), strict=False):
        typed[len(titles)] = column = frame_column(values, argument)
        if len(column.values) != n:
            raise InputError(f"X has {counted(n, 'row')}, but {argument} has {len(column.values):,}")
        title = getattr(values, "name", None)
        title = title if isinstance(title, str) and title else usual
        while title in titles:
            title += "_"
        titles.append(title)
    dialect = Dialect(
        missing_values=None if missing_values is None else tuple(map(str, _as_list(missing_values))),
        reading_rules=reading_rules,
    )
    table = FrameTable(
        "X",
        tuple(titles),
        (),
        np.arange(n),
        has_header=not are_default_names(names),
        dialect=dialect,
        is_numeric={index: False for index in range(d) if typed[index].levels is not None},
        typed=typed,
        arguments=dict(enumerate(answers, d)),
    )
    declared = {
        index: {*table.text(index).tolist(), *map(_cell_text, column.levels)}
        for index, column in typed.items()
        if column.levels is not None
    }
    if missing == "error" and typed[d].may_be_text:
        declared[d] = set(table.text(d).tolist()) - MISSING_WORDS  # as without the encoder
    asked = frozenset(
        _position(column, names) for column in _as_list(() if categorical is None else categorical)
    )
    roles = Roles(tuple(range(d)), d, d + 1 if len(answers) > 1 else None, asked, "rewards" in answers)
    rows = extract_rows(replace(table, declared=declared), roles, missing, FrameEncoder)
    assert rows.schema is not None
    encoded = EncodedNames(rows.feature_names)
    # New rows come without their weights.
    encoded.schema = replace(rows.schema, columns=rows.schema.columns[: d + 1], weights=None)
    # Python prints no notes, so those that matter become the result's warnings.
    doubts = [note.removeprefix("warning: ") for note in rows.notes if not isinstance(note, EncodingNote)]
    if ordered := [
        quoted(names[index]) for index in range(d) if typed[index].has_ordered_codes and index not in asked
    ]:
        doubts.append(
            f"{listed(ordered, 6)}: of a categorical dtype, but read as numbers, since it is ordered"
        )
    return replace(rows, feature_names=encoded, warnings=tuple(doubts))


def _as_list(values: Any) -> list[Any]:
    return [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)


def _position(column: Any, names: Sequence[str]) -> int:
    if isinstance(column, str) and column in names:
        return names.index(column)
    if isinstance(column, int | np.integer) and not isinstance(column, bool) and 0 <= column < len(names):
        return int(column)
    known = listed([quoted(name) for name in names])
    raise InputError(
        f"categorical: X has no column {quoted(column)}; give positions from 0, or some of {known}"
    )


def encode_rows(X: Any, schema: Schema, rule: Any = None, *, needs_scores: bool = False) -> ExactMatrix:
    """The features of new rows. With a `rule`, only the inputs that it uses are read, and the rest are zeros.

    Columns are matched by name, unless `X` or the training data has no names. No row is left out. One that
    lacks a value is refused, unless the schema indicates gaps or, short of `needs_scores`, its class is sure.
    """
    if isinstance(X, ExactMatrix):
        return X
    inputs = [known.name for known in schema.inputs]
    features = feature_names(schema.inputs)
    titles = distinct_names(column_names(X) or ())
    n, columns = split_columns(X)
    is_encoded = set(features) <= set(titles) if titles else len(columns) == len(features) != len(inputs)
    if n == 0 or (is_encoded and list(features) != inputs):
        return _with_gaps(select_features(X, features), schema)
    needed = inputs if rule is None else schema.columns_of(rule.used_features())
    places = match_names(inputs, titles)
    is_named = bool(titles) and (schema.has_header or bool(places))
    if not is_named:
        if len(columns) != len(inputs):
            wanted = counted(len(inputs), "feature")
            raise InputError(f"X has {counted(len(columns), 'column')}, but the model has {wanted}")
        places = {name: index for index, name in enumerate(inputs)}
    if absent := [name for name in needed if name not in places]:
        raise no_such_column(absent[0], titles)
    table = FrameTable(
        "X",
        titles if is_named else tuple(inputs),
        (),
        np.arange(n),
        has_header=is_named,
        dialect=schema.for_new_rows(Dialect()),
        declared=known_values(schema, places),
        typed={places[name]: frame_column(columns[places[name]], "X") for name in needed},
    )
    indices = tuple(places[name] if name in needed else None for name in inputs)
    match = Match(table, schema, indices, indices, kind=FrameEncoder)
    is_indicated = schema.missing == "indicator"
    may_decide = isinstance(rule, Classifier) and (is_indicated or not needs_scores)
    found = match.rows_to_predict(
        match.gaps(), "indicator" if is_indicated else None, rule if may_decide else None
    )
    for note in found.notes:
        warnings.warn(note.removeprefix("warning: "), UserWarning, stacklevel=2)
    return found.features


def _with_gaps(features: ExactMatrix, schema: Schema) -> ExactMatrix:
    """Features that a caller has encoded, with gaps where their indicators say so."""
    gaps = np.zeros(features.shape, bool)
    for known, span in zip(schema.inputs, feature_spans(schema.inputs), strict=True):
        if known.has_indicator and known.categories is None:
            gaps[:, span.start] = features.floats[:, span[-1]] == 1
    return replace(features, gaps=gaps)
