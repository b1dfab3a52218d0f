"""Time and peak memory on Gaussian sets with three features and up to a million rows.

The features keep all 17 digits. Each size runs in a process of its own, whose peak resident memory includes
Python, numba and the data.
"""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import harness

import exact01
from exact01.data.generators import gaussian

FEATURES = 3
MAX_SECONDS = 60
MAX_MEGABYTES = 1000
MAX_GROWTH = 25


def measure(n: int, threads: int, repeats: int) -> dict[str, Any]:
    harness.warm_up()
    X, y = gaussian(n, FEATURES, decimals=None)
    solve = partial(exact01.solve, X, y, threads=threads, time_limit=5 * MAX_SECONDS)
    result, seconds = harness.timed(solve, repeats)
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    return {
        "n": n,
        "status": result.status,
        "errors": result.errors,
        "seconds": seconds,
        "peak_mb": round(peak_bytes / 1e6),
    }


def main() -> int:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--max-exponent", type=int, default=6, choices=range(4, 8), help="up to 10^this rows")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        pool.submit(harness.warm_up).result()  # so that the compiler's memory is not counted
        sizes = [10**exponent for exponent in range(3, args.max_exponent + 1)]
        records = [pool.submit(measure, n, args.threads, args.repeats).result() for n in sizes]
    growth = [larger["seconds"] / smaller["seconds"] for smaller, larger in pairwise(records)]
    largest = records[-1]
    rows = f"{largest['n']:,} rows on {args.threads} thread(s)"
    return harness.report(
        [{**record, "growth": factor} for record, factor in zip(records, [None, *growth], strict=True)],
        {
            "every size is proved": all(record["status"] == "optimal" for record in records),
            f"{rows} take under {MAX_SECONDS} s": largest["seconds"] < MAX_SECONDS,
            f"{rows} take under {MAX_MEGABYTES} MB": largest["peak_mb"] < MAX_MEGABYTES,
            f"ten times the rows costs at most {MAX_GROWTH} times the time": max(growth) <= MAX_GROWTH,
        },
    )


if __name__ == "__main__":
    sys.exit(main())
