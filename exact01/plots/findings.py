"""The figure of a study: a chart for each panel, with the intervals."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from exact01.plots.comparison import series_style
from exact01.plots.style import FilePath, figure_file, line_style
from exact01.studies.common import OPTIMUM
from exact01.surrogates.losses import LOSSES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exact01.studies.runner import Findings, Study
    from exact01.surrogates.validation import Estimate

HATCHES = ("", "//", "..", "xx", "\\\\")


def plot_findings(path: FilePath, findings: Findings) -> None:
    study = findings.study
    count = len(study.panels)
    rows, columns = (count + 1) // 2, min(count, 2)
    with figure_file(path, 10 if count > 1 else 8, 4.8 * rows) as figure:
        charts = figure.subplots(rows, columns, squeeze=False).flat
        for axes, panel, series in zip(charts, study.panels, findings.series, strict=True):
            (_bars if study.scale == "bars" else _lines)(axes, study, series)
            axes.set(title=panel.title, xlabel=study.setting, ylabel=panel.quantity)
            if panel.scale == "log":
                axes.set_yscale("log")
                axes.yaxis.set_major_formatter("{x:g}")
            columns_of_names = 3 if max(map(len, series)) < 14 else 2
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=columns_of_names, fontsize=9)
        figure.suptitle(
            f"{study.title}\nmeans of {findings.repeats} repeats, with 95% intervals", fontsize=11
        )


def _styles(series: dict[str, list[Estimate]]) -> list[dict[str, Any]]:
    if series.keys() <= {OPTIMUM, *LOSSES}:
        return [series_style(name) for name in series]
    return [line_style(index) for index in range(len(series))]


def _lines(axes: Axes, study: Study, series: dict[str, list[Estimate]]) -> None:
    for (name, estimates), style in zip(series.items(), _styles(series), strict=True):
        mean, low, high = np.array(estimates).T
        axes.plot(study.settings, mean, label=name, **style)
        axes.fill_between(study.settings, low, high, color=style["color"], alpha=0.13, lw=0)
    axes.set_xscale(study.scale)
    axes.set_xticks(study.settings, [f"{setting:,}" for setting in study.settings])
    axes.set_xticks([], minor=True)


def _bars(axes: Axes, study: Study, series: dict[str, list[Estimate]]) -> None:
    places, width = np.arange(len(study.settings)), 0.85 / len(series)
    for index, ((name, estimates), style) in enumerate(zip(series.items(), _styles(series), strict=True)):
        mean, low, high = np.array(estimates).T
        look = {"color": style["color"], "hatch": HATCHES[index % len(HATCHES)], "edgecolor": "white"}
        centres = places + (index - (len(series) - 1) / 2) * width
        bars = axes.bar(
            centres, mean, width, yerr=[mean - low, high - mean], label=name, ecolor="#555555", **look
        )
        # Without its number, a bar of height zero would look like one left out.
        axes.bar_label(bars, fmt="%.0f", fontsize=8, padding=2)
    axes.set_xticks(places, study.settings)
    axes.grid(False, axis="x")
    axes.margins(y=0.1)
