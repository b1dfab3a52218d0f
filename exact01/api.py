"""`solve`: arrays in, a proved result out."""

from __future__ import annotations

import os
from collections.abc import Iterable
from os import PathLike
from typing import Any

from exact01.base.dataset import Dataset
from exact01.base.progress import ProgressCallback
from exact01.base.result import Result
from exact01.data.arrays import dataset_from_arrays
from exact01.data.weights import ClassWeight
from exact01.linear.options import Options
from exact01.settings import checked_options


def solve(
    X: Any,
    y: Any,
    *,
    hypothesis_class: Any = "linear",
    fit_intercept: bool = True,
    sample_weight: Any = None,
    class_weight: ClassWeight = None,
    positive: object = None,
    start: Any = None,
    feature_names: Iterable[str] | None = None,
    engine: str = "auto",
    solver: Any = None,
    export_model: str | PathLike[str] | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    seed: int = 0,
    certificate: str | os.PathLike[str] | None = None,
    progress: ProgressCallback | None = None,
    delta: float | None = None,
    chosen_from: int | None = None,
) -> Result:
    """Find the linear classifier with the fewest errors on `X` and `y`, over all real weights.

    A row is right only if its score `w·x + b` is strictly on its own side of zero.

    Args:
        X: Shape (n, d), or (n,) for one feature: a list, an array or a data frame. A float stands for
            the shortest decimal that gives it back, so `0.1` is one tenth.
        y: The n labels. The greater of two is the positive class.
        hypothesis_class: Search another class instead: a name such as `"box"`, or one of `exact01.classes`.
        fit_intercept: False fixes `b = 0`.
        sample_weight: The cost of getting each row wrong. Zero drops the row.
        class_weight: `"balanced"`, or a mapping from label to a factor on its rows' weights.
        positive: The positive label. With more than two labels, all others are negative.
        start: A classifier to improve on: a `LinearClassifier`, or d weights and then the intercept.
        feature_names: By default the frame's column names, or x1, x2, ...
        engine: The search method. `"auto"` chooses one.
        solver: For the engine `"mip"`: `"cbc"` (the default), `"highs"` or any PuLP solver.
        export_model: For the engine `"mip"`: an `.lp` or `.mps` file to write the final model to.
        time_limit: Seconds after which to return the best classifier so far and a proved lower bound.
        threads: By default, every core.
        seed: Changes the path of the search, never the optimum.
        certificate: A file in which to write a proof of the result, for `verify` to check.
        progress: Called with a `Progress` as the search goes on.
        delta: Adds `risk_bound`, which fails with at most this probability. It takes no weights.
        chosen_from: For `delta`, the number of features among which those of `X` were picked.

    Returns:
        The result. Ctrl-C also returns one, with the status `"interrupted"`.

    Raises:
        InputError: The data or an option is unusable.
        SolverError: An external solver is missing or failed.

    >>> result = solve([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    >>> result.status, result.errors, result.lower_bound
    ('optimal', 1, 1)
    """
    dataset = dataset_from_arrays(
        X,
        y,
        sample_weight=sample_weight,
        class_weight=class_weight,
        positive=positive,
        feature_names=feature_names,
    )
    options = checked_options(
        dataset,
        fit_intercept=fit_intercept,
        start=start,
        engine=engine,
        solver=solver,
        export_model=export_model,
        time_limit=time_limit,
        threads=threads,
        seed=seed,
        certificate=certificate,
        progress=progress,
    )
    weighted = sample_weight is not None or class_weight is not None
    return solve_checked(dataset, options, hypothesis_class, delta, chosen_from, weighted)


def solve_checked(
    dataset: Dataset, options: Options, family: Any, delta: Any, chosen_from: int | None, weighted: bool
) -> Result:
    """What `solve` and the command share, once the data and the options are checked."""
    # Imported last, so that bad input is refused without waiting for numba.
    if delta is None and isinstance(family, str) and family == "linear":
        from exact01.linear.solver import solve_dataset

        return solve_dataset(dataset, options)
    from exact01.classes.erm import solve_class
    from exact01.classes.names import as_class
    from exact01.theory.risk import training_deviation, with_risk_bound

    family = as_class(family)
    if delta is None:
        return solve_class(dataset, family, options)
    deviation = training_deviation(dataset, family, options.fit_intercept, delta, chosen_from, weighted)
    return with_risk_bound(solve_class(dataset, family, options), deviation)
