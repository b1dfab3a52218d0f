"""`exact01 compile`: compile every kernel, by solving small problems that between them call all of them."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import exact01
from exact01.base.compiling import unsaved_reason
from exact01.base.errors import SolverError
from exact01.engines import ENGINE_TABLE

if TYPE_CHECKING:
    from exact01.engines.job import Job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, metavar="N", help="processes to use (default: every core)")
    parts = list(exercises())
    parser.add_argument(
        "--only", nargs="+", choices=parts, metavar="PART", help=f"some of {', '.join(parts)}"
    )


def run(args: argparse.Namespace) -> int:
    from joblib import Parallel, delayed

    from exact01.base.arguments import whole_between
    from exact01.base.run import MAX_THREADS, available_cores

    jobs = available_cores() if args.jobs is None else whole_between("--jobs", args.jobs, 1, MAX_THREADS)
    chosen = {name: exercise for name, exercise in exercises().items() if name in (args.only or [name])}
    print("compiling whatever is not yet compiled; it all takes about a minute on two cores", flush=True)
    pool = Parallel(min(jobs, len(chosen)), return_as="generator")
    for title, failure in zip(chosen, pool(map(delayed(_compile), chosen.values())), strict=True):
        if failure:
            raise SolverError(f"the compiled code cannot be kept: {failure}")
        print(f"ready: {title}", flush=True)
    return 0


def _compile(exercise: Callable[[], None]) -> str | None:
    exercise()
    return unsaved_reason()


def exercises() -> dict[str, Callable[[], None]]:
    """By the name of the part. The longest come first, so that the processes end together."""
    engines = [name for name, entry in ENGINE_TABLE.items() if entry.home and "certificate" in entry.supports]
    return {
        "pairs": _search_pairs,
        "boxes": _search_boxes,
        "conflicts": partial(_search, "conflicts"),
        "subsets": _search_subsets,
        **{f"{name}-certificates": partial(_certify, name) for name in engines},
        "blocks": _pack_blocks,
        "classes": _count,
        "scorecards": _search_scorecards,
        "whole-weights": _search_whole_weights,
        "roc": _trace,
        "smoothed": _fit_smoothed,
        "long-searches": _search_long,
    }


def _search(engine: str, certificate: Path | None = None) -> None:
    from exact01.data.generators import grid, label_noise

    # Ties and their absence take different paths.
    for X, y in (label_noise(60, 4, share=0.2), grid(60, 4, levels=3, share=0.2)):
        exact01.solve(X, y, engine=engine, threads=1, certificate=certificate)
        if certificate:
            exact01.verify(certificate, X, y)


def _small_job() -> "Job":
    """For calling an engine's kernel before those of the local search, which a run compiles itself."""
    from exact01.base.run import Run
    from exact01.data.arrays import dataset_from_arrays
    from exact01.data.generators import grid
    from exact01.engines.job import Job
    from exact01.exact.bases import condition
    from exact01.problem.bounds import Bounds
    from exact01.problem.presolve import presolve

    problem, run = presolve(dataset_from_arrays(*grid(60, 4, levels=3, share=0.2)), True).problem, Run()
    return Job(Bounds(problem), condition(problem.rows, run), run)


def _search_pairs() -> None:
    from exact01.engines.pairs.shape import ColumnProfile
    from exact01.engines.pairs.units import Region
    from exact01.engines.pairs.walker import PairWalker

    profile = ColumnProfile(job := _small_job())
    next(PairWalker(job, profile.frame(profile.usual_shapes()[0])).search(Region(0), 1, lambda: None))


def _search_boxes() -> None:
    import numpy as np

    from exact01.engines.boxes.frame import Frame
    from exact01.engines.boxes.lemmas import LemmaStore
    from exact01.engines.boxes.walker import BoxWalker

    job = _small_job()
    problem = job.bounds.problem
    BoxWalker(Frame.of(job.conditioned), np.arange(len(problem.rows)), LemmaStore(problem)).advance(1, 1)
    _search("boxes")


def _certify(engine: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _search(engine, Path(folder, "certificate"))


def _search_long() -> None:
    """The walk along edges and the estimate of a search's size join only after some work."""
    from exact01.data.generators import gaussian

    exact01.solve(*gaussian(500, 6), engine="boxes", threads=1)


def _pack_blocks() -> None:
    """Only blocks of rows bring the bound within this gap."""
    from exact01.data.generators import label_noise

    X, y = label_noise(1000, 12, share=0.3)
    with tempfile.TemporaryDirectory() as folder:
        certificate = Path(folder, "certificate")
        exact01.solve(X, y, gap=0.19, threads=1, certificate=certificate)
        exact01.verify(certificate, X, y)


def _search_subsets() -> None:
    from exact01.data.generators import grid, label_noise

    exact01.solve(*grid(60, 7, share=0.2), max_features=2, threads=1)
    # Only many open subsets bring in the second screen.
    exact01.solve(*label_noise(150, 8, share=0.45), max_features=5, threads=1)


def _search_scorecards() -> None:
    from exact01.data.generators import grid

    X, y = grid(60, 7, share=0.2)
    with tempfile.TemporaryDirectory() as folder:
        certificate = Path(folder, "certificate")
        exact01.solve(X, y, integer_weights=3, max_features=5, threads=1, certificate=certificate)
        exact01.verify(certificate, X, y)


def _search_whole_weights() -> None:
    """Without the screen of subsets, which another process may be compiling."""
    from exact01.base.run import Run
    from exact01.data.arrays import dataset_from_arrays
    from exact01.data.generators import grid
    from exact01.models.space import space_of
    from exact01.models.spec import Model
    from exact01.search.whole_weights.points import IntegerPoints

    dataset = dataset_from_arrays(*grid(60, 4, share=0.2))
    points = IntegerPoints(dataset, range(4), space_of(dataset, Model(integer_weights=3)))
    next(points.guesses())
    points.simplified(points.scorecard([3] * 4), Run())


def _fit_smoothed() -> None:
    from exact01.data.generators import gaussian

    exact01.fit(*gaussian(60, 3), "smoothed")


def _trace() -> None:
    from exact01.data.generators import grid

    exact01.roc(*grid(60, 2, levels=9, share=0.3), threads=1)


def _count() -> None:
    from exact01.base.run import Run
    from exact01.classes.kernels import permutations
    from exact01.data.generators import gaussian

    theory, corners = exact01.theory, list(product((0, 1), repeat=3))
    for name in ("halfspace", "box", "stump&stump"):
        theory.count_labellings(name, corners)
        theory.labellings(name, corners)
        theory.largest_shattered(name, corners)
    theory.growth_function("box", dim=2, max_n=5)
    permutations.anneal(5, Run())  # `growth_function` would first try all orders of ten points
    for dimension in (2, 3):
        exact01.solve(*gaussian(20, dimension), hypothesis_class="box")
    exact01.solve([2, 0], [0, 1], hypothesis_class=exact01.classes.Table(corners))
    theory.count_labellings(exact01.classes.Table(corners), [2, 0])
