"""`exact01 study`: run a seeded experiment, print its tables, and write them and its figure."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from exact01.base.errors import InputError
from exact01.base.files import check_writable, write_atomically
from exact01.cli.console import note, write_aside
from exact01.cli.fit_options import add_format_options
from exact01.cli.records import FORMATS, csv_text
from exact01.plots.style import check_figure_path
from exact01.studies import STUDIES, find_study

if TYPE_CHECKING:
    from exact01.studies.runner import Findings, Panel
    from exact01.surrogates.validation import Estimate

RANGES = {"repeats": (2, 10**5), "seed": (0, 2**63 - 1), "jobs": (1, 256)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", metavar="NAME", nargs="?", help=f"{', '.join(STUDIES)}; without one, describe them"
    )
    parser.add_argument(
        "--repeats", metavar="N", type=int, help="trials at each setting (default: the study's own)"
    )
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="fixes every draw (default: 0)")
    parser.add_argument("--jobs", metavar="N", type=int, help="processes to use (default: every core)")
    parser.add_argument("--table", metavar="FILE", help="where to write the table as CSV (default: NAME.csv)")
    parser.add_argument("--plot", metavar="FILE", help="where to draw the figure (default: NAME.png)")
    add_format_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.name is None:
        listing = [{"name": name, "shows": summary} for name, (_, summary) in STUDIES.items()]
        is_json = args.format == "json"
        print(
            json.dumps({"studies": listing}) + "\n"
            if is_json
            else FORMATS[args.format](listing, ("name", "shows")),
            end="",
        )
        return 0
    for option, (least, most) in RANGES.items():
        if getattr(args, option) is not None and not least <= getattr(args, option) <= most:
            raise InputError(f"--{option} must be from {least} to {most}, not {getattr(args, option)}")
    study = find_study(args.name)
    table, figure = args.table or f"{args.name}.csv", args.plot or f"{args.name}.png"
    check_writable(table)
    check_figure_path(figure)
    if Path(table).resolve() == Path(figure).resolve():
        raise InputError("--table and --plot name the same file")
    from exact01.plots.findings import plot_findings
    from exact01.studies.runner import run_study

    note(f"running {args.name}: {args.repeats or study.repeats} repeats at {len(study.settings)} settings")
    findings = run_study(study, args.repeats, args.seed, args.jobs, _show_progress)
    records = findings.records()
    text = csv_text(records, list(records[0]))
    write_atomically(table, text.encode())
    plot_findings(figure, findings)
    note(f"wrote {table} and {figure}")
    if args.format == "json":
        print(json.dumps({"study": args.name, "title": study.title, "results": records}))
    else:
        print(text if args.format == "csv" else _report(findings, args.format), end="")
    return 0


def _show_progress(done: int, total: int) -> None:
    """A changing line on a terminal, and elsewhere a line for each quarter."""
    if sys.stderr is not None and sys.stderr.isatty():
        write_aside(f"\r{done} of {total} trials" + "\n" * (done == total))
    elif 4 * done // total > 4 * (done - 1) // total:
        note(f"{done} of {total} trials")


def _report(findings: Findings, form: str) -> str:
    study, comment = findings.study, "% " * (form == "latex")
    parts = [f"{comment}{study.title}: means of {findings.repeats} repeats, with 95% intervals\n"]
    for panel, series in zip(study.panels, findings.series, strict=True):
        records = [
            {study.setting: setting}
            | {name: _cell(estimates[place], panel) for name, estimates in series.items()}
            for place, setting in enumerate(study.settings)
        ]
        parts += [f"{comment}{panel.title}: {panel.quantity}\n", FORMATS[form](records, list(records[0]))]
    return "\n".join(parts)


def _cell(estimate: Estimate, panel: Panel) -> str:
    mean, low, high = estimate
    if panel.scale == "frequency":
        return f"{mean:.0f} [{low:.0f}, {high:.0f}]"
    digits = ".3f" if panel.scale == "log" and mean < 10 else "z.2f"
    return f"{mean:{digits}}" + f" ± {high - mean:{digits}}" * (high > low)
