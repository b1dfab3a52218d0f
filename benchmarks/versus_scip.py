"""Time the default engine beside SCIP with cuts from infeasible subsystems, on one thread each.

    python -m pip install pyscipopt
    python benchmarks/versus_scip.py FOLDER/banknote.csv FOLDER/ecoli_cp.csv

SCIP gets an indicator constraint for each row, a margin of 1, free weights and standardised features. It is
charged for its solving alone, and exact01 for the whole of `exact01.solve`. Both have the same time limit.
Times are CPU seconds. Where neither finishes, exact01's interval must lie within SCIP's.
"""

import math
import sys
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import harness
import numpy as np

import exact01
from exact01.data.generators import Sample

INSTANCES = (
    *("gaussian_500x2", "gaussian_200x3", "gaussian_500x3", "gaussian_200x4", "haberman"),
    *("iris_versicolor", "wisconsin", "ionosphere", "bupa", "pima"),
)
WISCONSIN_RATIO = 10


class Outcome(NamedTuple):
    lower: int
    upper: int
    seconds: float

    def __str__(self) -> str:
        return str(self.upper) if self.lower == self.upper else f"{self.lower} to {self.upper}"

    def beats(self, other: "Outcome") -> bool:
        if self.lower == self.upper:
            return self.seconds <= other.seconds or other.lower < other.upper
        return other.lower <= self.lower and self.upper <= other.upper


def run_scip(sample: Sample, time_limit: float) -> Outcome:
    from pyscipopt import Model, quicksum

    varied = sample.X[:, sample.X.std(axis=0) > 0]
    points = np.column_stack([(varied - varied.mean(axis=0)) / varied.std(axis=0), np.ones(len(varied))])
    rows = points * np.where(sample.y == sample.y.max(), 1.0, -1.0)[:, None]
    model = Model()
    model.hideOutput()
    model.setParams({"constraints/indicator/sepaalternativelp": True, "limits/time": time_limit})
    model.setParam("timing/clocktype", 1)  # CPU time
    weights = [model.addVar(lb=None) for _ in range(rows.shape[1])]
    for row in rows.tolist():
        score = quicksum(value * weight for value, weight in zip(row, weights, strict=True))
        model.addConsIndicator(score >= 1, model.addVar(vtype="B", obj=1), activeone=False)
    start = time.process_time()
    model.optimize()
    seconds = time.process_time() - start
    lower, upper = max(0, model.getDualbound()), min(len(rows), model.getPrimalbound())
    return Outcome(math.ceil(lower - 1e-6), round(upper), seconds)


def main() -> int:
    parser = harness.make_parser(__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="more sets: CSV with a header and the label last")
    parser.add_argument("--instances", nargs="*", default=INSTANCES, help="the bundled sets to run")
    parser.add_argument("--time-limit", type=float, default=60)
    args = parser.parse_args()
    try:
        from pyscipopt import Model
    except ImportError:
        parser.error("install the peer first: python -m pip install pyscipopt")

    samples = {name: harness.instance_arrays(name) for name in args.instances}
    samples |= {path.stem: harness.file_arrays(path) for path in args.files}
    if not samples:
        parser.error("no set is selected")
    harness.warm_up()
    records, slower, apart, targets = [], [], [], {}
    for name, sample in samples.items():
        call = partial(exact01.solve, *sample, threads=1, time_limit=args.time_limit)
        result, seconds = harness.timed(call, args.repeats, time.process_time)
        ours = Outcome(int(result.lower_bound), int(result.errors), seconds)
        theirs = run_scip(sample, args.time_limit)
        slower += [name] * (not ours.beats(theirs))
        apart += [name] * (ours.lower > theirs.upper or theirs.lower > ours.upper)
        if name == "wisconsin":
            ratio = theirs.seconds / seconds
            met = ours.lower == ours.upper and ratio >= WISCONSIN_RATIO
            targets[f"wisconsin at least {WISCONSIN_RATIO} times faster: {ratio:.0f}"] = met
        records.append(
            {
                "name": name,
                "errors": str(ours),
                "engine": result.engine,
                "milliseconds": 1000 * seconds,
                "scip_errors": str(theirs),
                "scip_seconds": theirs.seconds,
            }
        )
        print(f"{name}: {seconds:.3f} s against {theirs.seconds:.1f} s", file=sys.stderr)
    targets[f"the two intervals overlap on every set{harness.exceptions(apart)}"] = not apart
    targets[f"ahead of SCIP {Model().version()} on every set{harness.exceptions(slower)}"] = not slower
    return harness.report(records, targets)


if __name__ == "__main__":
    sys.exit(main())
