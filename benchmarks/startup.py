"""Whole-process times of the command line, installed from this checkout into a temporary folder.

The cold run has an empty NUMBA_CACHE_DIR. The read-only runs can write neither to the install nor to their
home folder. Root ignores permissions, so under root they run as `nobody`, who must be able to read the
interpreter and the dependencies: name such an environment with --python.
"""

import json
import os
import pwd
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import harness

CHECKOUT = Path(__file__).resolve().parents[1]
SOLVE = ("solve", "haberman", "--json")
HABERMAN_OPTIMUM = 66


def run(python: str, folder: Path, arguments: tuple[str, ...], cache: Path | None, **user: Any) -> None:
    """Run the installed command, and stop the benchmark unless it gives the right answer."""
    site = folder / "site"
    env = {"PATH": os.defpath, "PYTHONPATH": str(site), "HOME": str(site), "TMPDIR": str(folder / "tmp")}
    if cache is not None:
        env["NUMBA_CACHE_DIR"] = str(cache)
    command = [python, str(site / "bin" / "exact01"), *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, **user)
    except PermissionError:
        sys.exit(f"the user of this run may not start {python}: name another interpreter with --python")
    if done.returncode:
        sys.exit(f"exact01 {' '.join(arguments)} exited with {done.returncode}:\n{done.stderr}")
    if arguments == SOLVE:
        result = json.loads(done.stdout)
        if (result["status"], result["errors"]) != ("optimal", HABERMAN_OPTIMUM):
            sys.exit(f"haberman was not proved at {HABERMAN_OPTIMUM}: {done.stdout}")


def install(python: str, folder: Path) -> None:
    pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    subprocess.run([*pip, "--target", str(folder / "site"), str(CHECKOUT)], check=True)
    (folder / "tmp").mkdir()


def lock(folder: Path) -> dict[str, Any]:
    """Make the install read-only, and return the arguments of `subprocess.run` for a user bound by that."""
    for path in [folder / "site", *(folder / "site").rglob("*")]:
        path.chmod(0o555 if path.is_dir() else 0o444)
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    folder.chmod(0o755)
    os.chown(folder / "tmp", nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def main() -> int:
    parser = harness.make_parser(__doc__)
    parser.add_argument("--python", default=sys.executable, help="an interpreter with the dependencies")
    args = parser.parse_args()
    python = os.path.abspath(args.python)

    records, targets = [], {}

    def measure(name: str, call: partial[None], repeats: int, limit: float | None = None) -> None:
        _, seconds = harness.timed(call, repeats)
        records.append({"run": name, "seconds": seconds})
        targets[f"{name}: {f'under {limit:g} s' if limit else 'works'}"] = limit is None or seconds < limit
        print(f"{name}: {seconds:.3f} s", file=sys.stderr)

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        install(python, folder)
        command = partial(run, python, folder)
        measure("--help", partial(command, ("--help",), folder / "cache"), args.repeats, limit=0.3)
        solve = partial(command, SOLVE, folder / "cache")
        measure("solve haberman, cold cache", solve, 1, limit=40)
        measure("solve haberman, warm cache", solve, args.repeats, limit=2)
        solve = partial(command, SOLVE, None, **lock(folder))
        measure("read-only install, first run", solve, 1)
        measure("read-only install, second run", solve, 1)
    return harness.report(records, targets)


if __name__ == "__main__":
    sys.exit(main())
