"""Features, labels and weights put together as a `Dataset`, the same way for files and arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from exact01.base.arrays import Array, Ints
from exact01.base.dataset import Dataset
from exact01.base.errors import InputError
from exact01.base.numbers.matrix import ExactMatrix
from exact01.data.labels import Classes, Labels, choose_classes, near_spellings, sorted_classes
from exact01.data.schema import Schema, feature_terms
from exact01.data.weights import (
    ClassWeight,
    Weights,
    as_frequencies,
    class_weights,
    multiply,
    nonzero_rows,
    reduce_weights,
)


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Checked columns of equal length, before the classes are chosen."""

    features: ExactMatrix
    feature_names: tuple[str, ...]
    labels: Labels
    weights: Weights | None
    source_rows: Ints
    schema: Schema | None = None  # for rows that went through the encoder
    notes: tuple[str, ...] = ()
    positive: object = None  # by default, if not the greater label
    warnings: tuple[str, ...] | None = None  # for the result, if the rows are from Python
    has_rewards: bool = False  # from which the labels and weights were made


def unweighted_like(trained: Dataset, features: ExactMatrix, codes: Array, source_rows: Ints) -> Dataset:
    """Other rows with the features and classes of `trained`, each of weight one."""
    return replace(
        trained,
        features=features,
        codes=codes.astype(np.int64),
        weights=np.ones(len(codes), np.int64),
        weight_unit=Fraction(1),
        source_rows=source_rows,
        frequencies=None,
        with_weightless_rows=None,
    )


def assemble(
    rows: LabelledRows, positive: object, class_weight: ClassWeight, *, multiclass: bool = False
) -> tuple[Dataset, Classes | None]:
    """Choose the classes, multiply the weights, and drop the rows that weigh nothing.

    With `multiclass` every label is a class of its own, and there are no two `Classes`.
    """
    labels, weights = rows.labels, rows.weights
    used = None if weights is None else nonzero_rows(weights)
    if used is not None and not used.any():
        raise InputError(f"every row has {'reward or ' if rows.has_rewards else ''}weight zero")
    if rows.has_rewards and (positive is not None or class_weight is not None or multiclass):
        raise InputError(
            "rewards take the place of labels, so they cannot go with positive, class_weight or multiclass"
        )
    if multiclass and positive is not None:
        raise InputError("positive sets one label against all others, so it cannot go with multiclass")
    classes = (
        None if multiclass else choose_classes(labels, rows.positive if positive is None else positive, used)
    )
    if class_weight is not None:
        factors = class_weights(class_weight, labels, classes, used)
        weights = factors if weights is None else multiply(weights, factors)
    units, unit = (
        (np.ones(len(labels.codes), np.int64), Fraction(1)) if weights is None else reduce_weights(weights)
    )

    if classes is None:
        codes, names = sorted_classes(labels, units != 0)
    else:
        codes, names = labels.rows_with(classes.positive).astype(np.int64), classes.names
    warnings = rows.warnings or ()
    if classes and positive is not None and rows.warnings is not None:
        warnings += tuple(near_spellings(labels, classes))
    frequencies = None if rows.has_rewards else rows.weights
    dataset = Dataset(
        rows.features,
        codes,
        units,
        unit,
        rows.feature_names,
        names,
        rows.source_rows,
        is_multiclass=multiclass,
        warnings=warnings,
        weights_given=weights is not None,
        has_rewards=rows.has_rewards,
        frequencies=None if frequencies is None else as_frequencies(frequencies, rows.source_rows),
        origins=None if rows.schema is None else feature_terms(rows.schema.inputs),
    )
    if not units.all():
        dataset = replace(dataset.take_rows(np.flatnonzero(units)), with_weightless_rows=dataset)
    return dataset, classes
