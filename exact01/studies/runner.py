"""Repeat a study's trial at each setting, in parallel, and summarise with 95% intervals."""

from __future__ import annotations

import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from joblib import Parallel, delayed
from scipy.special import stdtrit

from exact01.base.arrays import Floats
from exact01.surrogates.validation import Estimate, error_rate

# What one trial measured: for each panel, a number for each named series.
Measures = list[dict[str, float]]


@dataclass(frozen=True)
class Panel:
    """One table and one chart. Trials give a `frequency` as 0 or 1, and it is reported as a percentage."""

    title: str
    quantity: str
    scale: Literal["linear", "log", "frequency"] = "linear"


@dataclass(frozen=True)
class Study:
    """`trial` takes one of the `settings` and a random stream, and must be a module's own function."""

    title: str
    setting: str
    settings: Sequence[Any]
    trial: Callable[[Any, np.random.Generator], Measures]
    panels: Sequence[Panel]
    scale: Literal["linear", "log", "bars"] = "linear"
    repeats: int = 30


@dataclass(frozen=True)
class Findings:
    """`series[panel][name][setting]` is a mean over the repeats, with its interval."""

    study: Study
    repeats: int
    seed: int
    series: list[dict[str, list[Estimate]]]

    def records(self) -> list[dict[str, object]]:
        """One record for each number."""
        return [
            {"panel": panel.title, "quantity": panel.quantity, "series": name, self.study.setting: setting}
            | dict(zip(("mean", "low", "high"), estimate, strict=True))
            | {"repeats": self.repeats, "seed": self.seed}
            for panel, series in zip(self.study.panels, self.series, strict=True)
            for name, estimates in series.items()
            for setting, estimate in zip(self.study.settings, estimates, strict=True)
        ]


def run_study(
    study: Study,
    repeats: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Findings:
    """Each trial has its own stream, so the findings do not depend on `jobs` (by default, every core)."""
    repeats = repeats or study.repeats
    tasks = [
        (setting, np.random.default_rng([seed, place, repeat]))
        for place, setting in enumerate(study.settings)
        for repeat in range(repeats)
    ]
    # The first runs here, so that any kernels are compiled once and not by every worker.
    trials = [study.trial(*tasks[0])]
    with _deaf_to_interrupts():
        pending = Parallel(jobs or -1, return_as="generator")(
            delayed(study.trial)(*task) for task in tasks[1:]
        )
    try:
        for trial in pending:
            trials.append(trial)
            if progress:
                progress(len(trials), len(tasks))
    finally:
        with warnings.catch_warnings(action="ignore"):  # after Ctrl-C, about the tasks left undone
            pending.close()
    series = []
    for index, panel in enumerate(study.panels):
        summarize = _frequency if panel.scale == "frequency" else mean_estimate
        values = {
            name: np.array([trial[index][name] for trial in trials], float) for name in trials[0][index]
        }
        series.append(
            {name: list(map(summarize, found.reshape(-1, repeats))) for name, found in values.items()}
        )
    return Findings(study, repeats, seed, series)


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Workers started in this block leave Ctrl-C to their parent, so none prints a traceback."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


def mean_estimate(values: Floats) -> Estimate:
    """Student's interval for the mean of two or more values."""
    if (values == values[0]).all():
        return Estimate(*[float(values[0])] * 3)
    mean = float(values.mean())
    half = float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))
    return Estimate(mean, mean - half, mean + half)


def _frequency(values: Floats) -> Estimate:
    return Estimate(*(100 * end for end in error_rate(values > 0, np.full(len(values), 1 / len(values)))))
