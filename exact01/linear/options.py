"""How to solve a linear problem."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from exact01.base.errors import InputError
from exact01.base.progress import ProgressCallback

ENGINES = ("auto", "boxes", "conflicts", "mip")
SOLVERS = ("cbc", "highs")


@dataclass(frozen=True)
class Options:
    """`start` holds a weight for each feature and then the intercept. `threads=None` uses every core."""

    fit_intercept: bool = True
    start: tuple[Fraction, ...] | None = None
    engine: str = "auto"
    time_limit: float | None = None
    threads: int | None = None
    seed: int = 0
    certificate: Path | None = None
    reading: Mapping[str, object] = field(default_factory=dict)  # how the data was read, for a certificate
    checkpoint: Path | None = None
    client: object = None  # a Dask client, or the address of its scheduler
    progress: ProgressCallback | None = None
    solver: object = "cbc"  # for the mip engine: one of SOLVERS, or a PuLP solver
    export_model: Path | None = None  # where the mip engine writes its model


def proof_beside(checkpoint: Path) -> Path:
    """Where a checkpoint keeps the proof so far."""
    return checkpoint.with_name(f"{checkpoint.name}.proof")


def refuse_long_run(options: Options, model: str) -> None:
    """Call this before solving a `model` whose search is not made of units that can be saved or sent."""
    for given, name in ((options.checkpoint, "a checkpoint"), (options.client, "a cluster")):
        if given is not None:
            raise InputError(
                f"{model} cannot use {name}; only the linear engines auto, boxes and conflicts can"
            )
