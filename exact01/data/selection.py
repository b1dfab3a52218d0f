"""Which columns of a table are the features, the label and the weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from exact01.base.errors import InputError
from exact01.base.text import counted, quoted
from exact01.data.table import Table
from exact01.data.weights import ClassWeight

ColumnName = str | int  # a name or, failing that, a position from 1


@dataclass(frozen=True)
class Selection:
    """What to take from a table. By default the last column is the label and the others are features."""

    label: ColumnName | None = None
    positive: object = None
    features: Sequence[ColumnName] | None = None
    drop: Sequence[ColumnName] = ()
    weights: ColumnName | None = None
    class_weight: ClassWeight = None
    missing: str = "error"

    def __post_init__(self) -> None:
        if self.missing not in ("error", "drop"):
            raise InputError(f"missing must be 'error' or 'drop', not {quoted(self.missing)}")

    def mentioned(self) -> set[str]:
        """The column names that the user expects to find."""
        columns = [self.label, self.weights, *(self.features or ()), *self.drop]
        return {column for column in columns if isinstance(column, str)}


class Roles(NamedTuple):
    """Column indices."""

    features: tuple[int, ...]
    label: int
    weights: int | None


def assign_roles(table: Table, selection: Selection) -> Roles:
    label = len(table.names) - 1 if selection.label is None else table.find(selection.label)
    weights = None if selection.weights is None else table.find(selection.weights)
    dropped = {table.find(column) for column in selection.drop}
    if selection.features is None:
        features = [
            index for index in range(table.has_row_names, len(table.names)) if index not in (label, weights)
        ]
    else:
        features = [table.find(column) for column in selection.features]

    # A label that is also dropped or used is a slip, and guessing the next column would hide it.
    for clash, use in ((dropped, "dropped"), (features, "a feature"), ([weights], "the weights")):
        if label in clash:
            raise InputError(
                f"column {label + 1} ({quoted(table.names[label])}) is the label and cannot also be {use}; "
                "--label chooses another label column"
            )
    if weights is not None and weights in features:
        raise InputError(f"column {quoted(table.names[weights])} cannot be both the weights and a feature")
    if len(set(features)) < len(features):
        twice = next(index for index in features if features.count(index) > 1)
        raise InputError(f"the feature {quoted(table.names[twice])} is listed twice")
    return Roles(tuple(index for index in features if index not in dropped), label, weights)


def match_roles(table: Table, training: Table, roles: Roles) -> Roles:
    """The training features and label in another table: by name if both have a header, else by position."""
    if not (table.has_header and training.has_header):
        if len(table.names) != len(training.names):
            raise InputError(
                f"{table.source} has {counted(len(table.names), 'column')} and {training.source} has "
                f"{len(training.names)}: without a header in both, they must have the same columns"
            )
        return Roles(roles.features, roles.label, None)
    wanted = [training.names[index] for index in (*roles.features, roles.label)]
    for name in wanted:
        if name not in table.names:
            raise InputError(f"{table.source} has no column {quoted(name)}, which the training data uses")
    *features, label = (table.names.index(name) for name in wanted)
    return Roles(tuple(features), label, None)
