"""Writing a fact, after the facts that it rests on. Whatever else was proved on the way is left out."""

from collections.abc import Iterator

import numpy as np
from flint import fmpz_mat

from exact01.base.arrays import Ints
from exact01.base.errors import SolverError
from exact01.exact.rows import Rows, primitive
from exact01.linear.recording.encoding import block, indices, integers, numbers
from exact01.linear.recording.facts import BoxTree, Conflict, ConflictTree, Fact, Keep, Local, Split
from exact01.proof import format as f


def argument(rows: Rows, conclusion: Fact | None) -> Iterator[bytes]:
    order: dict[Fact, int] = {}
    if conclusion is not None:
        _put_in_order(conclusion, order)
    yield numbers(len(order))
    for fact in order:
        yield indices(fact.names) + numbers(fact.bound)
        if isinstance(fact.tree, BoxTree):
            yield from _box_tree(fact.tree, fact.names, order)
        else:
            yield from _conflict_tree(fact.tree, rows, fact)


def _put_in_order(conclusion: Fact, order: dict[Fact, int]) -> None:
    waiting = [conclusion]
    while waiting:
        tree = waiting[-1].tree
        lemmas = tree.lemmas if isinstance(tree, BoxTree) else ()
        if missing := [lemma for lemma in lemmas if isinstance(lemma, Fact) and lemma not in order]:
            waiting += missing
        else:
            order.setdefault(waiting.pop(), len(order))


def _box_tree(tree: BoxTree, names: Ints, order: dict[Fact, int]) -> Iterator[bytes]:
    basis = tree.basis
    yield numbers(f.BOXES, basis.shape[1]) + integers(primitive(basis.ravel().tolist()))
    yield numbers(len(tree.lemmas))
    for lemma in tree.lemmas:
        if isinstance(lemma, Local):
            sides = lemma.rows.integers(np.arange(len(lemma.names), len(lemma.rows)))
            yield numbers(f.LOCAL) + indices(np.searchsorted(names, lemma.names))
            yield numbers(lemma.cap, len(sides)) + integers([int(entry) for entry in sides.flat])
            yield from argument(lemma.rows, lemma.fact)
        else:
            yield numbers(f.EARLIER, order[lemma])
    for pieces in tree.faces():
        chunk = bytearray()
        for piece in pieces:
            if len(chunk) + len(piece) > f.MAX_CHUNK_BYTES:
                yield block(bytes(chunk))
                chunk.clear()
            chunk += piece
        yield block(bytes(chunk))


def _conflict_tree(tree: ConflictTree, rows: Rows, fact: Fact) -> Iterator[bytes]:
    places = dict(zip(fact.names.tolist(), range(len(fact.names)), strict=True))
    exact: dict[int, tuple[int, ...]] = {}
    known: dict[Conflict, int] = {}
    yield numbers(f.CONFLICTS)
    for step in tree.steps():
        if isinstance(step, Split):
            yield numbers(f.SPLIT, places[step.row])
            continue
        # The engines put no limit on what a hard row is charged. No more than the bound is ever needed.
        charges, left = [], fact.bound
        for conflict, amount in step.packing if isinstance(step, Keep) else step:
            if not left:
                break
            if conflict not in known:
                known[conflict] = len(known)
                if new := [row for row in conflict if row not in exact]:
                    exact.update(zip(new, map(primitive, rows.integers(np.array(new)).tolist()), strict=True))
                yield numbers(f.CONFLICT) + indices([places[row] for row in conflict])
                yield integers(_multipliers([exact[row] for row in conflict]))
            charges += [known[conflict], min(amount, left)]
            left -= charges[-1]
        if isinstance(step, Keep):
            yield numbers(f.KEEP, len(charges) // 2, *charges) + indices(
                sorted(places[row] for row in step.rows)
            )
        else:
            yield numbers(f.PACKING, len(charges) // 2, *charges)


def _multipliers(rows: list[tuple[int, ...]]) -> tuple[int, ...]:
    kernel, nullity = fmpz_mat(rows).transpose().nullspace()
    values = [int(kernel[place, 0]) for place in range(len(rows))]
    if nullity != 1 or min(values) <= 0 <= max(values):
        raise SolverError("a conflict failed its exact check")
    return primitive([abs(value) for value in values])
