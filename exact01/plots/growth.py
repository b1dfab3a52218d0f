"""A growth function beside 2^n and Sauer's bound."""

from __future__ import annotations

from typing import TYPE_CHECKING

from exact01.plots.style import COLORS, FilePath, figure_file, line_style, plain

if TYPE_CHECKING:
    from exact01.theory.growth import Growth


def plot_growth(growth: Growth, path: FilePath) -> None:
    """Proved values are filled dots, and lower bounds are hollow arrowheads."""
    from matplotlib.ticker import MaxNLocator

    sizes = [value.n for value in growth.values]
    with figure_file(path, 7, 4.5) as figure:
        axes = figure.subplots()
        axes.plot(sizes, [2.0**n for n in sizes], label="$2^n$", color=COLORS[-1], linestyle=":")
        sauer = [float(value.sauer) for value in growth.values if value.sauer is not None]
        if sauer:
            axes.plot(sizes, sauer, label="Sauer's bound", **line_style(2, marked=False))
        axes.plot(sizes, list(map(float, growth.counts)), color=COLORS[1], linewidth=1)
        for status, marker, fill in (("proved", "o", COLORS[1]), ("lower_bound", "^", "white")):
            if shown := [(value.n, float(value.count)) for value in growth.values if value.status == status]:
                x, y = zip(*shown, strict=True)
                label = f"S(n), {status.replace('_', ' ')}"
                axes.scatter(x, y, marker=marker, c=fill, edgecolors=COLORS[1], label=label, zorder=3)
        # On its own, 2^n would soon flatten everything else.
        highest = max([*sauer, *map(float, growth.counts)])
        axes.set_ylim(0.8, 1.5 * min(2.0 ** sizes[-1], 1000 * highest))
        axes.set_yscale("log", base=2)
        if highest < 2**20 and sizes[-1] < 20:
            axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        title = f"Growth function of {plain(growth.class_name)} in dimension {growth.dim}"
        axes.set(title=title, xlabel="points, n", ylabel="labellings")
        axes.legend(loc="lower right")
