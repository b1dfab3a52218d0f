"""Whole-process times of `exact01 compare` and `exact01 study`, warm and at their defaults.

Each target is haberman, the name of a study, or a large CSV file. By default: haberman and every study.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

# Taken before the harness limits the threads of BLAS, which a user's run does not.
ENVIRONMENT = dict(os.environ)

import harness  # noqa: E402

from exact01.studies import STUDIES  # noqa: E402

HABERMAN_SECONDS = 4
OTHER_SECONDS = 60
MAX_MB = 2000


def run(*arguments: str) -> int:
    """Run a command, and return the peak memory of its largest process in MB."""
    with tempfile.TemporaryDirectory() as folder, open(Path(folder) / "log", "w+") as log:
        command = [sys.executable, "-m", "exact01", *arguments, "--json"]
        with subprocess.Popen(
            command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=log
        ) as process:
            printed = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        if status or (arguments[0] == "compare" and json.loads(printed)["optimum"]["status"] != "optimal"):
            sys.exit(f"exact01 {' '.join(arguments)} did not finish:\n{log.read()}")
    return round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def main() -> int:
    parser = harness.make_parser(__doc__)
    parser.add_argument("targets", nargs="*", default=["haberman", *STUDIES])
    args = parser.parse_args()

    run("compare", "haberman")
    records, targets = [], {}
    for target in args.targets:
        command = "study" if target in STUDIES else "compare"
        argument = os.path.abspath(target) if command == "compare" and os.path.isfile(target) else target
        peak, seconds = harness.timed(partial(run, command, argument), args.repeats)
        name = f"{command} {Path(target).name}"
        limit = HABERMAN_SECONDS if target == "haberman" else OTHER_SECONDS
        records.append({"run": name, "seconds": seconds, "peak_mb": peak})
        targets[f"{name}: under {limit} s and {MAX_MB} MB"] = seconds < limit and peak < MAX_MB
        print(f"{name}: {seconds:.3f} s", file=sys.stderr)
    return harness.report(records, targets)


if __name__ == "__main__":
    sys.exit(main())
