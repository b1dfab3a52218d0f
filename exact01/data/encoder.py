"""The chosen columns of a table as checked numbers and labels, with errors that name the cell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from exact01.base.arrays import Array, Bools, Ints
from exact01.base.errors import InputError
from exact01.base.numbers.columns import MAX_CHECKED_CELLS, SAFE_DIGITS, Column, decimal_column
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.numbers.scalars import MISSING_WORDS, CellError
from exact01.base.spelling import fold, spelt_alike
from exact01.base.text import listed, quoted
from exact01.data.assemble import LabelledRows
from exact01.data.categories import (
    canonical_numbers,
    category_codes,
    check_categories,
    check_category_count,
    check_not_garbled,
    check_repeats,
    looks_like_id,
    merge_spellings,
)
from exact01.data.cells import is_text
from exact01.data.coded import Coded, encode
from exact01.data.decimal_separators import NumberCells
from exact01.data.gaps import Gaps
from exact01.data.labels import Labels, group_labels, label_spellings
from exact01.data.schema import Input, Schema, feature_names, feature_spans
from exact01.data.selection import Roles
from exact01.data.table import SAMPLE_ROWS, TextTable, check_cells
from exact01.data.weights import Weights, read_weights, split_rewards

BOOLEANS = {"true", "false"}


class EncodingNote(str):
    """A note that only lists what was encoded. Any other tells of a doubt or of a change to the data."""


def extract_rows(
    table: TextTable, roles: Roles, missing: str, kind: type[ColumnEncoder] | None = None
) -> LabelledRows:
    """Training rows. Which columns hold categories is decided here, and recorded in their `schema`."""
    used = [index for index in (*roles.features, roles.label, roles.weights) if index is not None]
    gaps = Gaps.find(table, used)
    dialect = table.dialect
    is_indicated = missing == "indicator"
    dropped = gaps.in_columns([roles.label, roles.weights]) if is_indicated else gaps
    kept = dropped.complete_rows(missing, can_drop_columns=not is_indicated)
    indicated = gaps.in_rows(~dropped.incomplete)
    encoder = (kind or ColumnEncoder)(table, kept, indicated.masks)
    text = {index for index in roles.features if index in roles.categorical or encoder.is_text(index)}
    label = None if roles.has_rewards else roles.label  # rewards are numbers like any others
    encoder.read_separators([index for index in used if index not in text and index != label], label)
    inputs = [
        encoder.find_categories(index, index in roles.categorical)
        if index in text
        else Input(table.names[index], has_indicator=index in indicated.masks)
        for index in roles.features
    ]
    features = encoder.features(roles.features, inputs)
    names = feature_names(inputs)
    weights = None if roles.weights is None else encoder.weights(roles.weights)
    if roles.has_rewards:
        labels, weights = split_rewards(encoder.weights(roles.label, signed=True), weights)
    else:
        labels = encoder.labels(roles.label)
    schema = Schema(
        tuple(inputs),
        table.names,
        table.has_header,
        None if label is None else table.names[label],
        None if roles.weights is None else table.names[roles.weights],
        missing,
        dialect.match_case,
        {} if label is None else label_spellings(labels, encoder.column(label)),
        missing_values=dialect.missing_values,
        reading_rules=dialect.reading_rules,
        fingerprint=table.fingerprint,
        dialect=dialect,
        decimal_comma=encoder.number_cells.decimal_comma,
    )
    notes = (
        *dropped.notes(),
        *map(EncodingNote, indicated.notes("encoded")),
        *encoder.notes,
        *_remarks(table, roles, inputs, features, kept),
    )
    # Merged labels are ordered without their case, since `Yes` would sort before `no`.
    is_merged = roles.label in encoder.merged and len(labels.keys) == 2
    positive = max(labels.names, key=lambda name: fold(str(name))) if is_merged else None
    return LabelledRows(
        features, names, labels, weights, kept, schema, notes, positive, has_rewards=roles.has_rewards
    )


def candidate_features(table: TextTable, schema: Schema) -> int:
    """At least the number of features that all columns but the label would give."""
    encoder = ColumnEncoder(table, np.arange(len(table)))
    taken = {schema.label, *(known.name for known in schema.inputs)}
    others = [i for i in range(table.has_row_names, len(table.names)) if table.names[i] not in taken]
    widths = [len(set(table.text(i).tolist())) if encoder.is_text(i) else 1 for i in others]
    if schema.missing == "indicator":
        widths += [int(table.missing(index).any()) for index in others]
    return len(feature_names(schema.inputs)) + sum(widths)


class ColumnEncoder:
    """The `kept` rows of a table, converted a column at a time. `notes` gathers what the user should know.

    The cells in `gaps` are not read. New rows are read as the `trained` schema says.
    """

    def __init__(
        self,
        table: TextTable,
        kept: Ints,
        gaps: Mapping[int, Bools] | None = None,
        trained: Schema | None = None,
    ) -> None:
        self.table = table
        self.kept = kept
        self.gaps = gaps or {}
        self.trained = trained
        self.notes: list[str] = []
        self.merged: set[int] = set()  # columns with several spellings of one value
        self.number_cells = NumberCells(table, {}, self.rows)
        self._rows = {index: kept[~mask[kept]] for index, mask in self.gaps.items()}
        self._place_of_row = np.full(len(table), -1)
        self._place_of_row[kept] = np.arange(len(kept))

    def rows(self, index: int) -> Ints:
        """The rows whose cells are read: not gaps, nor the zeros that a sparse file leaves out."""
        return self._rows.get(index, self.kept)

    def column(self, index: int) -> Array:
        cells = self.table.text(index)
        rows = self.rows(index)
        return cells if len(rows) == len(cells) else cells[rows]

    def is_text(self, index: int) -> bool:
        """Judged by the first rows. A cell of the other sort further down is an error."""
        if index in self.table.is_numeric:
            return not self.table.is_numeric[index]
        sample = self.table.text(index)[self.rows(index)[:SAMPLE_ROWS]].tolist()
        declared = self.table.declared.get(index, ())
        marks = self.table.marks
        words = [cell for cell in sample if is_text(cell) and (cell in declared or cell not in marks)]
        return len(words) > 0.5 * len(sample)

    def read_separators(self, numeric: Iterable[int], label: int | None, others: Sequence[int] = ()) -> None:
        """One decimal mark holds for the `numeric` columns and for labels that are numbers.

        The `others` are not converted, but may show which mark it is.
        """
        texts = {index: self._written(index) for index in numeric}
        self.number_cells = NumberCells(self.table, texts, self.rows)
        if label is not None and not self.is_text(label):
            self.number_cells.texts[label] = self.column(label)
        self.number_cells.convert(others, self.trained)
        self.notes += self.number_cells.notes

    def _written(self, index: int) -> Array:
        """The cells of a column of numbers, without the zeros that a sparse file leaves out."""
        rows, cells = self.table.written(index)
        # Whether long numbers are kept as text, and so the hash of the data, depends on the column's length.
        if len(rows) == len(self.table) or (
            len(self.kept) > MAX_CHECKED_CELLS and np.strings.str_len(cells).max(initial=0) > SAFE_DIGITS
        ):
            return self.column(index)
        is_read = self._place_of_row[rows] >= 0
        if index in self.gaps:
            is_read &= ~self.gaps[index][rows]
        self._rows[index] = rows[is_read]
        return cells[is_read]

    def find_categories(self, index: int, is_asked: bool) -> Input:
        table = self.table
        rules = self.table.dialect.rules
        advice = (
            f"leave the column out with {table.option('drop', index)}, or say "
            f"{table.option('categorical', index)} if it holds categories"
        )
        with self.placing_errors(index):
            column = encode(self.column(index))
            if not is_asked and index not in table.is_numeric:
                check_categories(column, advice)
            elif not is_asked and rules.refuses_declared_ids:
                check_repeats(column, advice)
            column = self._merged(canonical_numbers(column), index)
            if rules.limits_categories:
                check_category_count(column, len(self.kept))
        is_free_text = index not in table.declared and not table.keeps_cases(index)
        if is_free_text and (alike := spelt_alike(column.values)):
            shown = " and ".join(map(quoted, alike))
            self.notes.append(f"warning: in {quoted(table.names[index])}, {shown} are different categories")
        categories = tuple(sorted(column.values))
        return Input(table.names[index], categories, index in self.gaps, self._absent(index, categories))

    def _absent(self, index: int, categories: Sequence[str]) -> tuple[str, ...]:
        """The values that the column declares, and that none of these rows has."""
        declared = [value for value in self.table.declared.get(index, ()) if value]
        key = str if self.table.keeps_cases(index) else fold
        seen = set(map(key, categories))
        with self.placing_errors(index):
            values = canonical_numbers(Coded(declared, np.arange(len(declared)))).values
        return tuple(sorted(value for value in values if key(value) not in seen))

    def features(self, indices: Sequence[int | None], inputs: Sequence[Input]) -> ExactMatrix:
        """None stands for zeros: a column that a sparse file leaves out, or that a rule does not use."""
        n = len(self.kept)
        spans = feature_spans(inputs)
        d = spans[-1].stop if spans else 0
        check_cells(n, d, f"{self.table.source}, once encoded,")
        floats = np.zeros((n, d))
        spelled = {}
        gaps = np.zeros((n, d), bool) if self.gaps else None
        for index, known, span in zip(indices, inputs, spans, strict=True):
            if index is None:
                continue
            rows = self.rows(index)
            places = slice(None) if len(rows) == n else self._place_of_row[rows]
            if known.categories is not None:
                codes = self.category_codes(index, known) - (len(known.categories) - len(known.indicated))
                has_feature = (codes >= 0) & (codes < len(known.indicated))
                floats[self._place_of_row[rows[has_feature]], span.start + codes[has_feature]] = 1
            else:
                column = self.numbers(index)
                floats[places, span.start] = column.floats
                if column.spelled is not None:
                    spelled[span.start] = np.full(n, 0, column.spelled.dtype)
                    spelled[span.start][places] = column.spelled
            if gaps is not None and index in self.gaps:
                if known.categories is None:
                    gaps[:, span.start] = self.gaps[index][self.kept]
                if known.has_indicator:
                    floats[:, span[-1]] = self.gaps[index][self.kept]
        return ExactMatrix(floats, spelled, gaps)

    def category_codes(self, index: int, known: Input) -> Ints:
        with self.placing_errors(index):
            column = canonical_numbers(encode(self.column(index)))
            return category_codes(column, known, self.table.dialect.match_case)

    def labels(self, index: int) -> Labels:
        with self.placing_errors(index):
            texts = self.number_cells.texts
            column = encode(texts[index] if index in texts else self.column(index))
            return group_labels(
                self._merged(column, index) if self.trained is None else column, from_file=True
            )

    def weights(self, index: int, signed: bool = False) -> Weights:
        cells = self.number_cells.texts[index]
        if index in self._rows:
            cells, written = np.full(len(self.kept), "0", cells.dtype), cells
            cells[self._place_of_row[self._rows.pop(index)]] = written
        with self.placing_errors(index):
            return read_weights(cells, signed)

    def numbers(self, index: int, *, ratios: bool = False) -> Column:
        if index in self.number_cells.plain:
            return self.number_cells.plain[index]
        cells = self.number_cells.texts[index]
        # A model that was trained on a frame's booleans meets them as words in a file.
        if self.trained is not None and set(map(str.lower, cells.tolist())) <= BOOLEANS:
            return Column((np.strings.lower(cells) == "true").astype(np.float64))
        try:
            return decimal_column(cells, ratios=ratios)
        except CellError:
            pass
        cells = np.strings.replace(cells, "−", "-")  # word processors and web pages write a longer minus
        try:
            return decimal_column(cells, ratios=ratios)
        except CellError as error:
            written = self.table.text(index)[self._row(error.row, index)]
            problem = str(error).replace(quoted(cells[error.row]), quoted(written))
            raise self.no_number(CellError(error.row, problem), index, advise=not ratios) from None

    def no_number(self, error: CellError, index: int, *, advise: bool = True) -> InputError:
        table = self.table
        row = self._row(error.row, index)
        cell = table.text(index)[row]
        place = table.place(row, index)
        if not advise or not is_text(cell):
            return InputError(f"{place}: {error}")
        # With marks of the user's own, the usual ones are words like any other.
        problem = f"{quoted(cell)} is not a number" if cell in MISSING_WORDS else error
        if advice := table.skip_advice(row):
            return InputError(f"{place}: {problem}; {advice}")
        advice = f"correct it, or name it in {table.option('missing_values')} if it means missing"
        if self.trained is None:
            advice += f"; {table.option('categorical', index)} takes the column as categories"
        return InputError(f"{place}: {problem}; {advice}")

    def _merged(self, column: Coded, index: int) -> Coded:
        table = self.table
        if table.assumed_encoding and table.dialect.rules.refuses_garbled_text:
            check_not_garbled(column, table.assumed_encoding, table.keeps_cases(index))
        if table.keeps_cases(index) or not any(map(is_text, column.values)):
            return column
        column, note = merge_spellings(column, f"{self.table.option('match_case')} keeps them apart")
        if note:
            self.merged.add(index)
            self.notes.append(f"in {quoted(self.table.names[index])}, {note}")
        return column

    def _row(self, cell: int, index: int) -> int:
        """The row of the table in which one of a column's cells stands."""
        return int(self.rows(index)[cell])

    def _place(self, cell: int, index: int) -> str:
        return self.table.place(self._row(cell, index), index)

    @contextmanager
    def placing_errors(self, index: int) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise InputError(f"{self._place(error.row, index)}: {error}") from None


def _remarks(
    table: TextTable, roles: Roles, inputs: Sequence[Input], features: ExactMatrix, kept: Ints
) -> Iterator[str]:
    if encoded := [f"{quoted(known.name)} ({len(known.categories)})" for known in inputs if known.categories]:
        yield EncodingNote(f"encoded categories as 0/1 features: {listed(encoded)}")
    may_have_header = (
        table.is_free_form and not table.has_header and table.dialect.header is None and len(table.names) > 2
    )
    if may_have_header and all(cells[0] == str(index) for index, cells in enumerate(table.columns)):
        yield "warning: the first row is read as data; if it is pandas' numbered header, say --header"
    if table.is_total(last := len(table) - 1) and last in kept:
        yield f"warning: the last row is read as data; {table.skip_advice(last)}"
    for index, known, span in zip(roles.features, inputs, feature_spans(inputs), strict=True):
        if known.categories is None and looks_like_id(known.name, index == 0, features.floats[:, span.start]):
            yield (
                f"warning: {table.column_title(index)} looks like an ID, but is used as a "
                f"feature; {table.option('drop', index)} leaves it out"
            )
