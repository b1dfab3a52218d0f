"""Classes by name, as on the command line. Importing this loads nothing heavy."""

from __future__ import annotations

import operator
from functools import reduce
from importlib import import_module
from typing import TYPE_CHECKING, Any

from exact01.base.errors import InputError
from exact01.base.text import quoted

if TYPE_CHECKING:
    from exact01.classes.protocol import HypothesisClass

# A name, its class in `exact01.classes`, and that class's argument. K stands for a number.
NAMES: dict[str, tuple[str, tuple[Any, ...]]] = {
    "threshold": ("Thresholds", ()),
    "one-sided-threshold": ("Thresholds", (False,)),
    "interval": ("Intervals", ()),
    "intervals:K": ("Intervals", ()),
    "stump": ("Stumps", ()),
    "one-sided-stump": ("Stumps", (False,)),
    "box": ("Boxes", ()),
    "linear": ("Halfspaces", ()),
    "halfspace": ("Halfspaces", ()),
    "origin-halfspace": ("Halfspaces", (True,)),
    "ball": ("Balls", ()),
    "polynomial:K": ("Polynomials", ()),
    "halfplanes:K": ("Halfplanes", ()),
    "conjunction": ("Conjunctions", ()),
    "monotone-conjunction": ("Conjunctions", (True,)),
    "parity": ("Parities", ()),
    "monotone": ("Monotone", ()),
    "all": ("AllFunctions", ()),
}
MAX_NAME_LENGTH = 200
OPERATORS = {"+": operator.add, "|": operator.or_, "&": operator.and_}  # the loosest first


def _parse(text: str) -> HypothesisClass:
    for sign, combine in OPERATORS.items():
        if sign in text:
            return reduce(combine, map(_parse, text.split(sign)))
    text = text.strip()
    if text.startswith("~"):
        return ~_parse(text[1:])
    name, colon, number = text.partition(":")
    if f"{name}:K" in NAMES and not (number.isascii() and number.isdigit()):
        raise InputError(f"the class {quoted(text)} needs a whole number after a colon, as in {name}:2")
    if (key := f"{name}:K" if colon else name) not in NAMES:
        raise InputError(f"there is no class {quoted(text)}: choose from {', '.join(NAMES)}")
    attribute, arguments = NAMES[key]
    return getattr(import_module("exact01.classes"), attribute)(*([int(number)] if colon else arguments))


def as_class(family: Any) -> HypothesisClass:
    """A class as it is, or the one that a name such as `intervals:2` or `ball&~box` stands for."""
    if isinstance(family, str):
        if len(family) > MAX_NAME_LENGTH:
            raise InputError(f"the name of a class may have {MAX_NAME_LENGTH} characters at most")
        return _parse(family)
    from exact01.classes.protocol import HypothesisClass

    if not isinstance(family, HypothesisClass):
        raise InputError(
            f"expected the name of a class or an instance of HypothesisClass, not {quoted(family)}"
        )
    return family
