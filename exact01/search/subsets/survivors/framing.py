"""A frame for the boxes of one subset, and the subset's rows in it, in one compiled call.

A *line* is a direction: its scores on a sample of the rows, and then its coefficients. Those count in its
length too, as a ridge for constant columns. Any invertible frame is sound, so floating point chooses it.
Only `_quantise` has to be right.
"""

import math

import numpy as np

from exact01.base.arrays import Array, Floats, Ints
from exact01.base.jit import inlined, kernel, subroutine
from exact01.search.subsets.screen.table import VALUE_BITS, ScreenTable

SAMPLED_ROWS = 256
FITTING_STEPS = 5
ROUNDING_STEPS = 2
NEAR = 0.4  # a row this share of the typical distance from the boundary counts half
# For each unit of weight: the error of a sum of up to 30 products with cells of at most 2^VALUE_BITS.
PRODUCT_ERROR = 2.0 ** (VALUE_BITS - 48)
MAX_ENTRY = 2.0**30


@subroutine
def _dot(left: Floats, right: Floats, weights: Floats) -> float:
    total = 0.0
    for place in range(len(left)):
        total += left[place] * right[place] * weights[place]
    return total


@subroutine
def _combine(line: Floats, own: float, other: Floats, others: float) -> None:
    for place in range(len(line)):
        line[place] = own * line[place] + others * other[place]


@subroutine
def _orthonormalise(lines: Floats, first: int, weights: Floats) -> None:
    """Gram and Schmidt's method, on the basis from line `first` on."""
    for own in range(first, len(lines) - 1):
        line = lines[own]
        for earlier in range(first, own):
            _combine(line, 1.0, lines[earlier], -_dot(line, lines[earlier], weights))
        _combine(line, 1 / math.sqrt(_dot(line, line, weights)), line, 0.0)


@subroutine
def _squared_length(lines: Floats, first: int, row: int) -> float:
    total = 1e-300
    for own in range(first, len(lines) - 1):
        total += lines[own, row] ** 2
    return total


@inlined
def _fit(lines: Floats, costs: Floats, weights: Floats, slopes: Floats) -> None:
    """Newton's steps on a smooth hinge loss. The last line is the fit, and the others are a basis."""
    width, count = len(lines) - 1, len(costs)
    for _ in range(FITTING_STEPS):
        for row in range(count):
            score = lines[width, row]
            root = math.sqrt(1 + score * score)
            weights[row] = costs[row] / root**3
            slopes[row] = (1 - score / root) * root**3
        _orthonormalise(lines, 0, weights)
        for own in range(width):
            _combine(lines[width], 1.0, lines[own], _dot(lines[own], slopes, weights))


@subroutine
def _typical_distance(lines: Floats, count: int) -> float:
    """Of a row from the first line's boundary: the geometric mean, which outliers do not move."""
    total = 0.0
    for row in range(count):
        total += math.log(lines[0, row] ** 2 / _squared_length(lines, 1, row) + 1e-12)
    return math.exp(total / count / 2)


@inlined
def _centre_on_fit(lines: Floats, costs: Floats, weights: Floats) -> None:
    """Put the fit first, and make the rows near its boundary isotropic in the other lines."""
    width, count = len(lines) - 1, len(costs)
    for row in range(count):
        weights[row] = costs[row]
    _orthonormalise(lines, 0, weights)
    nearest, most = 0, 0.0
    for own in range(width):
        overlap = abs(_dot(lines[own], lines[width], weights))
        if overlap > most:
            nearest, most = own, overlap
    _combine(lines[nearest], 0.0, lines[0], 1.0)
    _combine(lines[0], 0.0, lines[width], 1.0)
    _orthonormalise(lines, 0, weights)
    for _ in range(ROUNDING_STEPS):
        near = NEAR * _typical_distance(lines, count)
        for row in range(count):
            weights[row] = costs[row] / (_squared_length(lines, 1, row) + (lines[0, row] / near) ** 2)
        _orthonormalise(lines, 1, weights)
    # The first face should reach about as far as the typical row's boundary.
    _combine(lines[0], 1 / (_typical_distance(lines, count) * math.sqrt(width - 1)), lines[0], 0.0)


@inlined
def _quantise(cells: Floats, errors: Floats, frame: Floats, quantised: Array, products: Floats) -> None:
    """Errors of 1/4 before and 1/2 in rounding stay below 1. `errors` are those of the cells."""
    width, error = len(frame), 0.0
    for own in range(width):
        total = 0.0
        for axis in range(width):
            total += abs(frame[own, axis]) * (errors[axis] + PRODUCT_ERROR)
        error = max(error, total)
    for row in range(len(quantised)):
        largest = 0.0
        for own in range(width):
            total = 0.0
            for axis in range(width):
                total += frame[own, axis] * cells[row, axis]
            products[own], largest = total, max(largest, abs(total))
        scale = 1 / max(largest / MAX_ENTRY, 4 * error)
        for own in range(width):
            quantised[row, own] = np.rint(scale * products[own])


@inlined
def _start_lines(lines: Floats, cells: Floats, nets: Ints, costs: Floats, weights: Floats) -> None:
    """Whiten an even sample of the rows, and give each length 1. The intercept, put first, centres them."""
    width, count = len(lines) - 1, len(costs)
    stride, total = len(cells) / count, 0.0
    for row in range(count):
        total += abs(nets[int(row * stride)])
    for row in range(count):
        weights[row] = costs[row] = abs(nets[int(row * stride)]) / total
    for own in range(width):
        axis = (own + width - 1) % width
        lines[own, count + axis] = 1
        for row in range(count):
            lines[own, row] = cells[int(row * stride), axis]
    _orthonormalise(lines, 0, weights)
    for row in range(count):
        length = math.sqrt(_squared_length(lines, 0, row))
        for own in range(width):
            lines[own, row] /= length


@kernel
def framed_rows(
    table: ScreenTable, columns: Ints, rows: Ints, nets: Ints, lengths: Floats
) -> tuple[Floats, Array]:
    """The frame's axes, at these relative lengths, and the rows (x, 1) in it, signed by their net weights.

    If the axes are independent and of ordinary size, those rows are as `BoxTable` needs them.
    """
    width, count = len(columns) + 1, min(len(rows), SAMPLED_ROWS)
    cells, errors = np.empty((len(rows), width)), np.zeros(width)
    for row in range(len(rows)):
        sign = 1.0 if nets[row] > 0 else -1.0
        for axis in range(width - 1):
            cells[row, axis] = sign * table.values[columns[axis], rows[row]]
        cells[row, width - 1] = sign * 2.0**VALUE_BITS
    for axis in range(width - 1):
        errors[axis] = table.is_rounded[columns[axis]]

    lines, costs = np.zeros((width + 1, count + width)), np.empty(count)
    weights, scratch = np.ones(count + width), np.zeros(count + width)
    _start_lines(lines, cells, nets, costs, weights)
    _fit(lines, costs, weights, scratch)
    _centre_on_fit(lines, costs, weights)

    frame, quantised = np.empty((width, width)), np.empty((len(rows), width), np.int32)
    for own in range(width):
        for axis in range(width):
            frame[own, axis] = lines[own, count + axis] * lengths[own]
    _quantise(cells, errors, frame, quantised, scratch)
    return frame, quantised
