"""Counting and finite classes, each beside the obvious way to do it.

labellings  halfspace labellings of 16 points in 3-D, against one HiGHS LP for each of the 2^16 labellings
cube        the threshold functions of the 6-cube, with no use of symmetry
table       the best of 10^6 hypotheses on 10^3 points, against NumPy on the same table as booleans
vc          the VC dimension of a random table of 2,000 hypotheses on 30 points
box         the best box on 2,000 points in the plane
"""

import resource
import sys
from itertools import product

from harness import make_parser, report, timed

# isort: split
import numpy as np

from exact01 import solve, theory
from exact01.classes import Table


def row(task: str, answer: object, seconds: float, peer: float | None = None) -> dict[str, object]:
    return {
        "task": task,
        "answer": answer,
        "ms": 1000 * seconds,
        "peer ms": None if peer is None else 1000 * peer,
        "ratio": None if peer is None else round(peer / seconds),
    }


def separable_by_highs(X: np.ndarray) -> set[tuple[int, ...]]:
    """One model, warm-started along a Gray code, so that each LP differs from the last in one row."""
    import highspy

    n, rows = len(X), np.column_stack([X, np.ones(len(X))])
    width, lp, labels, found = rows.shape[1], highspy.Highs(), [0] * n, set()
    lp.silent()
    lp.setOptionValue("presolve", "off")
    lp.addVars(width, np.full(width, -np.inf), np.full(width, np.inf))
    for coefficients in rows:
        lp.addRow(-np.inf, -1, width, np.arange(width, dtype=np.int32), coefficients)
    for step in range(1, 2**n + 1):
        lp.run()
        if lp.getModelStatus() == highspy.HighsModelStatus.kOptimal:
            found.add(tuple(labels))
        point = min((step & -step).bit_length(), n) - 1
        labels[point] ^= 1
        lp.changeRowBounds(point, *((1, np.inf) if labels[point] else (-np.inf, -1)))
    return found


def labellings(repeats: int) -> tuple[list, dict]:
    records, targets = [], {}
    doubles = np.random.default_rng(0).normal(size=(16, 3))
    for digits, X in (("3 decimals", doubles.round(3)), ("17 digits", doubles)):
        theory.labellings("halfspace", X)
        table, seconds = timed(lambda X=X: theory.labellings("halfspace", X).table(), repeats)
        expected, peer = timed(lambda X=X: separable_by_highs(X), 1)
        records.append(row(f"labellings, {digits}", len(table), seconds, peer))
        agree = set(map(tuple, table.tolist())) == expected
        targets[f"labellings, {digits}: the same as HiGHS, 1000 times faster"] = (
            agree and peer >= 1000 * seconds
        )
    return records, targets


def cube(repeats: int) -> tuple[list, dict]:
    theory.count_labellings("halfspace", list(product((0, 1), repeat=3)))
    found, seconds = timed(
        lambda: theory.count_labellings("halfspace", list(product((0, 1), repeat=6))), repeats
    )
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    met = (found.count, found.status) == (15_028_134, "proved") and seconds < 10 and megabytes < 1000
    return [row("cube", found.count, seconds)], {f"cube: under 10 s and 1 GB (peak {megabytes} MB)": met}


def table(repeats: int) -> tuple[list, dict]:
    rng = np.random.default_rng(0)
    booleans, y = rng.integers(2, size=(10**6, 1000), dtype=bool), rng.integers(2, size=1000, dtype=bool)
    family, X = Table(booleans), np.arange(1000)

    def by_numpy() -> int:
        """In blocks that fit the cache, and with narrow sums: both beat `(table != y).sum(axis=1)`."""
        blocks = np.array_split(booleans, 4000)
        return min(int((block != y).view(np.uint8).sum(axis=1, dtype=np.uint16).min()) for block in blocks)

    solve(X, y, hypothesis_class=family)
    result, seconds = timed(lambda: solve(X, y, hypothesis_class=family), 4 * repeats)
    records, targets = [], {}
    for name, call in (("plain", lambda: (booleans != y).sum(axis=1).min()), ("tuned", by_numpy)):
        expected, peer = timed(call, repeats)
        records.append(row(f"table, {name} NumPy", result.errors, seconds, peer))
        met = (result.status, result.errors) == ("optimal", expected) and peer >= 20 * seconds
        targets[f"table: the same as {name} NumPy, 20 times faster"] = met
    return records, targets


def vc(repeats: int) -> tuple[list, dict]:
    cells = np.random.default_rng(0).integers(2, size=(2000, 30))
    theory.vc_dimension(Table(cells[:20]))
    found, seconds = timed(lambda: theory.vc_dimension(Table(cells)), repeats)
    shattered = len(np.unique(cells[:, found.rows], axis=0)) == 2**found.vc_dimension
    met = found.status == "proved" and shattered and seconds < 60
    return [row("vc", found.vc_dimension, seconds)], {"vc: proved in under 60 s": met}


def box(repeats: int) -> tuple[list, dict]:
    rng = np.random.default_rng(0)
    X, y = rng.random((2000, 2)), rng.integers(2, size=2000)
    solve(X[:20], y[:20], hypothesis_class="box")
    result, seconds = timed(lambda: solve(X, y, hypothesis_class="box"), repeats)
    met = result.status == "optimal" and seconds < 1
    return [row("box, random labels", result.errors, seconds)], {"box: proved in under 1 s": met}


# The cube comes first, so that the peak memory is its own.
TASKS = {task.__name__: task for task in (cube, labellings, table, vc, box)}


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=TASKS, help="the tasks to run")
    args = parser.parse_args()
    results = [task(args.repeats) for name, task in TASKS.items() if name in args.only]
    records = [record for found, _ in results for record in found]
    return report(records, {target: met for _, targets in results for target, met in targets.items()})


if __name__ == "__main__":
    sys.exit(main())
