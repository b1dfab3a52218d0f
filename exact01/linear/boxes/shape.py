"""Choosing the frame in which boxes are cut. Floating point: any invertible choice is sound."""

import os

import numpy as np

from exact01.base.arrays import Floats

MAX_ROWS = 4096


def _root_inverse(gram: Floats) -> Floats:
    values, vectors = np.linalg.eigh(gram)
    return vectors / np.sqrt(np.maximum(values, 1e-6 * values[-1]))


def turn_towards(white: Floats, weights: Floats, point: Floats) -> Floats:
    """A change of basis for `white` that puts `point` at the centre of the first face."""
    P = eval(os.environ.get("SH", "{}"))
    step = -(-len(white) // MAX_ROWS)
    rows, weights = white[::step], weights[::step]
    width = len(point)
    others = np.linalg.qr(np.column_stack([point, np.identity(width)]))[0][:, 1:]
    scores, across = rows @ point, rows @ others
    if P.get("plain"):
        return np.column_stack([point, others])
    near = P.get("near", 0.3)
    for _ in range(P.get("its", 4)):
        sizes = np.sqrt(np.einsum("ij,ij->i", across, across)) + 1e-9
        distances = np.abs(scores) / sizes
        scale = np.quantile(distances, near) + 1e-9
        pull = weights / sizes**2 / (1 + (distances / scale) ** 2)
        gram = (across.T * pull) @ across
        change = _root_inverse(
            gram / np.trace(gram) * (width - 1) + P.get("reg", 0.02) * np.identity(width - 1)
        )
        others, across = others @ change, across @ change
    if P.get("l1"):
        for _ in range(P["l1"]):
            sizes = np.abs(across).sum(axis=1) + 1e-9
            distances = np.abs(scores) / sizes
            pull = weights / sizes / (1 + (distances / (np.quantile(distances, near) + 1e-9)) ** 2)
            grad = (across.T * pull) @ np.sign(across)
            grad = grad / np.trace(grad) * (width - 1) - np.identity(width - 1)
            change = np.identity(width - 1) - P.get("lr", 0.5) * np.clip(grad, -0.5, 0.5)
            others, across = others @ change, across @ change
    sizes = np.sqrt(np.einsum("ij,ij->i", across, across)) + 1e-9
    ratio = np.median(np.abs(scores) / sizes) * np.sqrt(width - 1) / 0.7 + 1e-6
    return np.column_stack([point / ratio * P.get("k", 1), others])
