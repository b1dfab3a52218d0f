"""What the engines leave behind as they prove a bound. Rows are named by their place in one problem."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from exact01.base.arrays import BigInts, Ints
from exact01.exact.rows import Rows
from exact01.proof.format import END

Conflict = tuple[int, ...]  # its rows, ascending; the multipliers are worked out if it gets written


class Split(NamedTuple):
    """The case in which `row` is wrong follows, and then the case in which it is right."""

    row: int


# Closes a case: conflicts, each with the amount that it adds to the bound.
Packing = Sequence[tuple[Conflict, int]]


class Keep(NamedTuple):
    """Each of `rows` must be right: with it wrong, `packing` would close the case."""

    packing: Packing
    rows: Sequence[int]


Step = Split | Keep | Packing


class ConflictTree(Protocol):
    def steps(self) -> Iterable[Step]:
        """The tree in preorder."""


@runtime_checkable
class BoxTree(Protocol):
    @property
    def basis(self) -> BigInts: ...

    @property
    def lemmas(self) -> Sequence[Fact | Local]:
        """In the order of the numbers by which the steps cite them."""

    def faces(self) -> Iterator[Iterator[bytes]]:
        """The steps for each face, in pieces that hold whole steps."""


@dataclass(frozen=True, eq=False)
class Fact:
    """Every direction gets at least `bound` wrong among the rows `names`, which are ascending."""

    names: Ints
    bound: int
    tree: Tree


@dataclass(frozen=True, eq=False)
class Local:
    """A `fact` about another problem: the rows `names` in the basis of a box tree, then sides of a box.

    `rows` holds both. No row weighs more than `cap`, and each side that much.
    """

    names: Ints
    rows: Rows
    cap: int
    fact: Fact


@dataclass(frozen=True)
class Packed:
    """A conflict tree of one case."""

    packing: Packing

    def steps(self) -> Iterable[Step]:
        return [self.packing]


@dataclass(frozen=True, eq=False)
class Line:
    """The box tree for rows of rank 1, whose two faces are single directions. None is the identity."""

    column: BigInts | None
    lemmas = ()

    @property
    def basis(self) -> BigInts:
        return np.array([[1]], object) if self.column is None else self.column

    def faces(self) -> Iterator[Iterator[bytes]]:
        return (iter([bytes([END])]) for _ in range(2))


Tree = BoxTree | ConflictTree
