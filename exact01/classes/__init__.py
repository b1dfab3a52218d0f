"""Hypothesis classes: each lists its labellings of given points, and finds its best member."""

from typing import TYPE_CHECKING

from exact01.base.lazy import lazy_attributes

if TYPE_CHECKING:
    from exact01.classes.boxes import Boxes, Conjunctions
    from exact01.classes.combined import Halfplanes
    from exact01.classes.finite import AllFunctions, Functions, Neighbourhoods, Table
    from exact01.classes.intervals import Intervals
    from exact01.classes.lifted import Balls, Halfspaces, Polynomials
    from exact01.classes.monotone import Monotone
    from exact01.classes.parities import Parities
    from exact01.classes.protocol import Ceiling, HypothesisClass
    from exact01.classes.stumps import Stumps, Thresholds

__all__ = [
    "AllFunctions",
    "Balls",
    "Boxes",
    "Ceiling",
    "Conjunctions",
    "Functions",
    "Halfplanes",
    "Halfspaces",
    "HypothesisClass",
    "Intervals",
    "Monotone",
    "Neighbourhoods",
    "Parities",
    "Polynomials",
    "Stumps",
    "Table",
    "Thresholds",
]

__getattr__ = lazy_attributes(
    __name__,
    boxes="Boxes Conjunctions",
    combined="Halfplanes",
    finite="AllFunctions Functions Neighbourhoods Table",
    intervals="Intervals",
    lifted="Balls Halfspaces Polynomials",
    monotone="Monotone",
    parities="Parities",
    protocol="Ceiling HypothesisClass",
    stumps="Stumps Thresholds",
)
