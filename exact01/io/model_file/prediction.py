"""A saved model applied to a table, and scored if the table has labels."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np

from exact01.base.arrays import Array, Bools, Floats, Ints
from exact01.base.confusion import Confusion
from exact01.base.dataset import json_label
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.numbers.rationals import Exact, simplest
from exact01.base.numbers.scalars import exact_number
from exact01.base.text import listed, quoted
from exact01.data.cells import looks_numeric
from exact01.data.encoder import BOOLEANS, ColumnEncoder
from exact01.data.gaps import Gaps
from exact01.data.labels import Labels, label_key, match_label, respell
from exact01.data.matching import Match, match_columns, present
from exact01.data.regression import numeric_target
from exact01.data.table import TextTable
from exact01.data.weights import Weights, balanced, multiply, nonzero_rows, relative_weights
from exact01.io.model_file.saved import SavedModel
from exact01.models.classifiers import ArgmaxClassifier
from exact01.models.probabilities import class_scores


class ErrorScore(NamedTuple):
    """Counted as in training: by weight, without the rows that weigh nothing, and a tie is wrong."""

    n: int
    errors: Exact
    wrong_rows: Ints
    confusion: Confusion | None  # for two classes, if no row has a third label


class Residuals(NamedTuple):
    n: int
    mean_squared_error: float
    mean_absolute_error: float


@dataclass(frozen=True, eq=False)
class Predictions:
    """For each of `rows` (from 0), `values` has a place in the classes or, for regression, a number."""

    rows: Ints
    left_out: Ints  # the other rows
    values: Array
    on_boundary: Bools
    features: ExactMatrix
    has_score: Bools  # false where a row lacks a value, and only its class is sure
    score: ErrorScore | Residuals | None
    notes: tuple[str, ...]


def predict_table(model: SavedModel, table: TextTable, missing: str) -> Predictions:
    """Only the columns that the rule uses need be there, and need be filled in."""
    schema = model.schema
    match = match_columns(table, schema, model.used_columns)
    table = match.table
    # A label column with nothing in it is there to be filled.
    is_labelled = not (match.label is None or match.label in table.faults or table.missing(match.label).all())
    answers = present([match.label, match.weights]) if is_labelled else []
    # Training on this table would have left these rows out.
    untrained = _lacking(table, answers + present(() if schema.missing == "indicator" else match.inputs))

    gaps = match.gaps()
    if missing == "drop":
        gaps = _with_unreadable_numbers(gaps, match, untrained)
    found = match.rows_to_predict(gaps, missing, None if model.is_regression else model.predictor)
    rows = found.rows
    features = found.features
    notes = list(found.notes)
    if model.is_regression:
        values, on_boundary = model.predict(features), np.zeros(len(rows), bool)
    else:
        values, on_boundary = model.predictor.winners(features)
        on_boundary = on_boundary & found.has_score

    left_out = np.setdiff1d(np.arange(len(table)), rows, assume_unique=True)
    scored = ~_lacking(table, answers)[rows] & is_labelled
    if table.fingerprint == schema.fingerprint and (unseen := scored & untrained[rows]).any():
        scored &= ~unseen
        notes.append(f"the score is for the rows of training, which left out {unseen.sum():,} of these")
    score = (
        _score(model, match, rows[scored], values[scored], on_boundary[scored], notes)
        if scored.any()
        else None
    )
    return Predictions(rows, left_out, values, on_boundary, features, found.has_score, score, tuple(notes))


def scores_and_probabilities(model: SavedModel, found: Predictions) -> dict[str, list[float | None]]:
    """Those of the positive class or, with several classes, of the predicted one."""
    if model.is_regression:
        return {"score": found.values.tolist()}
    has_several = isinstance(model.predictor, ArgmaxClassifier)
    chosen = np.arange(len(found.rows)), found.values if has_several else 1
    columns = {"score": class_scores(model.predictor, found.features)[0][chosen]}
    if model.has_probabilities:
        chances = model.probabilities(found.features)
        columns["probability"] = chances[chosen] if has_several else chances
    return {name: np.ma.array(values, mask=~found.has_score).tolist() for name, values in columns.items()}


def _lacking(table: TextTable, indices: list[int]) -> Bools:
    return reduce(np.logical_or, map(table.missing, indices), np.zeros(len(table), bool))


def _with_unreadable_numbers(gaps: Gaps, match: Match, rows: Bools) -> Gaps:
    """A word in place of a number is one more gap in these `rows`, which training drops without a look."""
    for index, known in zip(match.needed, match.schema.inputs, strict=True):
        if index is not None and known.categories is None and rows.any():
            is_word = rows.copy()
            cells = match.table.text(index)[rows].tolist()
            is_word[rows] = [not looks_numeric(cell) and cell.lower() not in BOOLEANS for cell in cells]
            gaps = gaps.adding(index, is_word)
    return gaps


def _score(
    model: SavedModel, match: Match, rows: Ints, values: Array, on_boundary: Bools, notes: list[str]
) -> ErrorScore | Residuals | None:
    assert match.label is not None
    # All the numbers are passed as witnesses of the decimal mark, and only the answers are converted.
    encoder = match._replace(needed=()).encoder(rows, match.label, match.weights)
    labels = encoder.labels(match.label)
    weights = Weights.of([1], np.zeros(len(rows), np.int64))
    if match.weights is not None:
        weights = encoder.weights(match.weights)
    elif model.schema.weights is not None:
        notes.append(f"there is no column {quoted(model.schema.weights)}, so the rows have equal weights")
    if model.is_regression:
        return _residuals(values, labels, weights, encoder, match.label)
    return _errors(model, np.where(on_boundary, -1, values), labels, weights, encoder, notes)


def _errors(
    model: SavedModel, chosen: Ints, labels: Labels, weights: Weights, cells: ColumnEncoder, notes: list[str]
) -> ErrorScore:
    """`chosen` is each row's predicted place in the classes, or -1 on a boundary."""
    schema = model.schema
    classes = tuple(map(json_label, model.predictor.classes))
    if not schema.match_case:
        labels = respell(labels, list(schema.labels) or classes)
    has_two = not isinstance(model.predictor, ArgmaxClassifier)
    is_rest = classes[0] in (None, f"not {classes[-1]}") and classes[0] not in schema.labels
    has_rest = has_two and is_rest
    # A file spells True as text.
    keys = [(label_key(label), str(label)) for label in classes]
    found = [next((place for place, same in enumerate(keys) if key in same), None) for key in labels.keys]
    unknown = 0 if has_rest else len(classes)
    places = [unknown if place is None else place for place in found]
    truth = np.array(places, np.int64)[labels.codes]

    if schema.class_weight == "balanced":
        weights = multiply(weights, balanced(truth, nonzero_rows(weights), 2 if has_two else None))
    elif isinstance(schema.class_weight, dict):
        rest = exact_number(schema.class_weight.get(str(classes[0]), 1)) if has_rest else Fraction(1)
        factors = [rest if place == 0 else Fraction(1) for place in places]
        for label, factor in schema.class_weight.items():
            if (code := match_label(labels.keys, label)) is not None:
                factors[code] = exact_number(factor)
        weights = multiply(weights, Weights.of(factors, labels.codes))

    used = nonzero_rows(weights)
    if other_labels := np.unique(labels.codes[used & (truth == len(classes))]).tolist():
        shown = listed([quoted(labels.names[code]) for code in other_labels], 5)
        notes.append(f"warning: rows labelled {shown} count as wrong, as the classes are {listed(classes)}")
    wrong = used & (chosen != truth)
    confusion = Confusion.of(truth[used] == 1, wrong[used]) if has_two and not other_labels else None
    return ErrorScore(int(used.sum()), simplest(weights.total(wrong)), cells.kept[wrong], confusion)


def _residuals(
    values: Floats, labels: Labels, weights: Weights, cells: ColumnEncoder, label: int
) -> Residuals | None:
    if not weights.numerators.any():
        return None
    with cells.placing_errors(label):
        target = numeric_target(labels)
        shares = relative_weights(weights)
    used = shares > 0
    with np.errstate(over="ignore"):
        gaps = np.abs(values - target)[used]
        means = [float(np.average(size, weights=shares[used])) for size in (gaps**2, gaps)]
    return Residuals(int(used.sum()), *means)
