"""Time auto beside each engine that it races, and on wide data. One thread, warm, in CPU time.

    python benchmarks/engines.py FOLDER/sonar.csv FOLDER/ecoli_im.csv

An engine on its own is stopped after twice the time of auto and a second, since it is then not the best.
"""

import sys
import time
from functools import partial
from pathlib import Path

import harness
import numpy as np

import exact01
from exact01.data.generators import Sample

INSTANCES = ("haberman", "thyroid", "bupa", "mammographic_mass", "wisconsin", "ionosphere", "wine2", "wdbc")
SEPARABLE = "separable_200x1000"
ALLOWED_SECONDS = {"ionosphere": 300, "wdbc": 1, "sonar": 1, "wine2": 1, SEPARABLE: 10}


def separable(n: int, d: int) -> Sample:
    random = np.random.default_rng(0)
    return Sample(random.standard_normal((n, d)), random.integers(2, size=n))


def main() -> int:
    parser = harness.make_parser(__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="more sets: CSV with a header and the label last")
    parser.add_argument("--instances", nargs="*", default=INSTANCES, help="the bundled sets to run")
    args = parser.parse_args()
    samples = {name: harness.instance_arrays(name) for name in args.instances}
    samples |= {path.stem: harness.file_arrays(path) for path in args.files}
    samples[SEPARABLE] = separable(200, 1000)

    harness.warm_up()
    timed = partial(harness.timed, repeats=args.repeats, clock=time.process_time)
    records, targets, behind = [], {}, []
    for name, sample in samples.items():
        solve = partial(exact01.solve, *sample, threads=1)
        result, seconds = timed(partial(solve, time_limit=300))
        alone = {}
        for engine in ("boxes", "conflicts"):
            single, taken = timed(partial(solve, engine=engine, time_limit=2 * seconds + 1))
            alone[engine] = 1000 * taken if single.status == "optimal" else None
            behind += [name] * (single.status == "optimal" and seconds > 3 * taken + 1)
        if name in ALLOWED_SECONDS:
            met = result.status == "optimal" and seconds <= ALLOWED_SECONDS[name]
            targets[f"{name} is proved within {ALLOWED_SECONDS[name]} s"] = met
        records.append(
            {"name": name, "n": result.n, "d": result.d, "errors": result.errors, "status": result.status}
            | {"finished_by": result.engine, "auto_ms": 1000 * seconds}
            | {f"{engine}_ms": taken for engine, taken in alone.items()}
        )
        print(f"{name}: {seconds:.3f} s", file=sys.stderr)
    targets[f"auto is within 3 times the best engine plus 1 s{harness.exceptions(behind)}"] = not behind
    return harness.report(records, targets)


if __name__ == "__main__":
    sys.exit(main())
