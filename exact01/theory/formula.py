"""Growth functions written as text, such as `n^2 - n + 2` or `2*Phi(n-1, 3)`. Nothing is executed."""

import ast
import operator
from collections.abc import Callable
from fractions import Fraction
from math import comb
from typing import Any

from exact01.base.errors import InputError
from exact01.base.text import quoted
from exact01.classes.combinatorics import phi

MAX_LENGTH = 300
MAX_BITS = 1_000_000
MAX_TERMS = 5000
Formula = Callable[[int], Any]


def _whole(value: Any) -> int:
    if value < 0 or value.denominator != 1:
        raise InputError("in a growth formula, exponents and the arguments of C and Phi are whole, 0 or more")
    return int(value)


def _power(base: Any, exponent: Any) -> Any:
    if (max(abs(base.numerator), base.denominator).bit_length() - 1) * _whole(exponent) > MAX_BITS:
        raise OverflowError
    return base ** int(exponent)


def _counting(function: Callable[[int, int], int]) -> Callable[[Any, Any], int]:
    def checked(n: Any, k: Any) -> int:
        terms = min(_whole(n), _whole(k))
        if terms > MAX_TERMS or terms * int(n).bit_length() > MAX_BITS:
            raise OverflowError
        return function(int(n), int(k))

    return checked


def _divide(a: Any, b: Any) -> Fraction:
    if not b:
        raise InputError("the growth formula divides by zero")
    return Fraction(a, b)


OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _divide,
    ast.Pow: _power,
}
FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {"C": _counting(comb), "Phi": _counting(phi)}


def _compile(node: ast.AST) -> Formula:
    match node:
        case ast.Name("n"):
            return lambda n: n
        case ast.Constant(int(value)):
            return lambda n: value
        case ast.BinOp(a, sign, b) if type(sign) in OPERATORS:
            function = OPERATORS[type(sign)]
        case ast.Call(ast.Name(name), [a, b], []) if name in FUNCTIONS:
            function = FUNCTIONS[name]
        case _:
            raise SyntaxError
    left, right = _compile(a), _compile(b)
    return lambda n: function(left(n), right(n))


def parse_formula(text: str, name: str = "the growth function") -> Formula:
    """The function, rounded up. It raises OverflowError rather than write out a vast number.

    >>> parse_formula("n^2 - n + 2")(4), parse_formula("2*Phi(n-1, 2)")(4)
    (14, 14)
    """
    try:
        if len(text) > MAX_LENGTH:
            raise SyntaxError
        formula = _compile(ast.parse(text.replace("^", "**").strip(), mode="eval").body)
    except (SyntaxError, ValueError):
        raise InputError(
            f"cannot read {name} {quoted(text)}: write it with n, whole numbers, "
            f"+ - * / ^, C(a, b) and Phi(a, b), in at most {MAX_LENGTH} characters"
        ) from None
    return lambda n: -(-formula(n) // 1)
