"""Time exact01 beside data-depth's exact halfspace depth, on one thread each.

    python -m pip install --no-deps data-depth
    python benchmarks/versus_data_depth.py FOLDER/transfusion.csv

The fewest errors are n times the depth of the origin among the rows y·(x, 1). exact01 is charged for the
whole of `exact01.solve`, classifier and recount included, and data-depth only for its C++ call.
"""

import ctypes
import statistics
import sys
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path

import harness
import numpy as np

import exact01
from exact01.base.arrays import Floats
from exact01.data.generators import Sample

INSTANCES = ("haberman", "iris_versicolor")
GAUSSIANS = ((500, 3), (200, 4))
TARGET_RATIO = 2000
PLANE_METHOD = 2  # the fastest of its three exact methods above two features


def load_library() -> ctypes.CDLL:
    """Its shared library, loaded directly because its Python package imports torch."""
    spec = find_spec("ddalpha")
    if spec is None or spec.origin is None:
        raise PackageNotFoundError("data-depth")
    return ctypes.CDLL(spec.origin)


def signed_rows(sample: Sample) -> Floats:
    """The rows y·(x, 1) without dependent columns, which data-depth would pay for as a dimension."""
    rows = np.ones((len(sample.y), 1))
    for column in sample.X.T:
        wider = np.column_stack([rows[:, :-1], column, rows[:, -1]])
        if np.linalg.matrix_rank(wider) == wider.shape[1]:
            rows = wider
    return np.ascontiguousarray(rows * np.where(sample.y == sample.y.max(), 1.0, -1.0)[:, None])


def gaussian(n: int, d: int) -> Sample:
    """Means 2 apart. This draw keeps all 17 digits, and has more errors than the bundled one of its size."""
    y = np.arange(n) % 2
    return Sample(np.random.default_rng(0).normal(size=(n, d)) + y[:, None] * 2 / d**0.5, y)


def depth_count(library: ctypes.CDLL, rows: Floats) -> int:
    n, dimension = rows.shape
    origin, depth = np.zeros(dimension), ctypes.c_double()
    arrays = [array.ctypes.data_as(ctypes.POINTER(ctypes.c_double)) for array in (rows, origin)]
    sizes = [ctypes.byref(ctypes.c_int(value)) for value in (n, 1, dimension, PLANE_METHOD)]
    library.HDepthEx(*arrays, *sizes, ctypes.byref(depth))
    return round(n * depth.value)


def main(words: list[str] | None = None) -> int:
    parser = harness.make_parser(__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="more sets: CSV with a header and the label last")
    parser.add_argument("--instances", nargs="+", default=INSTANCES, help="the bundled sets to run")
    args = parser.parse_args(words)
    try:
        peer, library = f"data-depth {version('data-depth')}", load_library()
    except PackageNotFoundError:
        parser.error("install the peer first: python -m pip install --no-deps data-depth")

    samples = {name: harness.instance_arrays(name) for name in args.instances}
    samples |= {f"Gaussian {n}x{d}": gaussian(n, d) for n, d in GAUSSIANS}
    samples |= {path.stem: harness.file_arrays(path) for path in args.files}
    harness.warm_up()
    records, ratios, agree = [], [], True
    for name, sample in samples.items():
        result, ours = harness.timed(partial(exact01.solve, *sample, threads=1), 10 * args.repeats)
        count, theirs = harness.timed(partial(depth_count, library, signed_rows(sample)), args.repeats)
        agree &= result.lower_bound == result.errors == count
        ratios.append(theirs / ours)
        records.append(
            {
                "name": name,
                "n": result.n,
                "d": result.d,
                "errors": result.errors,
                "peer_errors": count,
                "milliseconds": 1000 * ours,
                "peer_seconds": theirs,
                "ratio": round(ratios[-1]),
            }
        )
        print(f"{name}: {ratios[-1]:.0f} times faster", file=sys.stderr)
    mean = statistics.geometric_mean(ratios)
    return harness.report(
        records,
        {
            f"exact01 and {peer} agree on every set": agree,
            f"at least {TARGET_RATIO} times faster in the geometric mean: {mean:.0f}": mean >= TARGET_RATIO,
        },
    )


if __name__ == "__main__":
    sys.exit(main())
