"""Time to prove the best 3 of 30 features, a quadratic boundary, and three classes.

Ripley's synthetic training set is not bundled: name a CSV copy of it, with a header and the label last.
"""

import sys
from functools import partial
from pathlib import Path

import harness
from sklearn.datasets import load_iris

import exact01


def main() -> int:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--ripley", type=Path, help="the 250 rows of synth.tr; left out by default")
    parser.add_argument("--threads", type=int, help="by default, every core")
    args = parser.parse_args()
    iris = load_iris(return_X_y=True)
    cases = [
        ("wdbc, best 3 features", harness.instance_arrays("wdbc"), {"max_features": 3}, 30),
        ("iris, arg-max of 3 classes", iris, {"multiclass": "argmax"}, 60),
    ]
    if args.ripley:
        cases.append(("ripley, degree 2", harness.file_arrays(args.ripley), {"degree": 2}, 10))
    harness.warm_up()
    records, targets = [], {}
    for name, (X, y), model, target in cases:
        call = partial(exact01.solve, X, y, time_limit=2 * target, threads=args.threads, **model)
        result, seconds = harness.timed(call, args.repeats)
        records.append({"case": name, "status": result.status, "errors": result.errors, "seconds": seconds})
        targets[f"{name}: proved within {target} s"] = result.status == "optimal" and seconds < target
    return harness.report(records, targets)


if __name__ == "__main__":
    sys.exit(main())
