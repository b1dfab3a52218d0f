"""`exact01 vc`: the VC dimension, a shattered set, and why no larger set is shattered."""

import argparse
import math

from exact01.base.text import listed
from exact01.cli.class_options import (
    add_counting_options,
    class_and_points,
    limits_from,
    points_json,
    points_text,
    print_json,
    print_lines,
)
from exact01.cli.main import INTERRUPTED

add_arguments = add_counting_options


def run(args: argparse.Namespace) -> int:
    from exact01.theory.dimension import largest_shattered, vc_dimension

    family, points = class_and_points(args)
    with limits_from(args) as limits:
        found = (
            vc_dimension(family, args.dim, **limits)
            if points is None
            else largest_shattered(family, points, **limits)
        )
    infinite, proved = found.vc_dimension == math.inf, found.status == "proved"
    columns = None if args.table is None else [int(point[0]) for point in found.witness]
    rows = None if points is None else found.rows
    if args.json:
        report = {"vc_dimension": "inf" if infinite else found.vc_dimension, "status": found.status}
        witness = points_json(found.witness) if columns is None else columns
        print_json(
            {**report, "witness": witness, "rows": rows, "reason": found.reason, "seconds": found.seconds}
        )
    else:
        shown = points_text(found.witness) + " and so on" * infinite
        if columns:
            shown = f"columns {listed(columns, len(columns))} (counted from 0)"
        size = "infinite" if infinite else found.vc_dimension
        lines = {
            "VC dimension": f"{'at least ' * (not proved)}{size} ({found.status})",
            "shattered": shown,
        }
        if rows:
            lines["rows"] = f"{listed([row + 1 for row in rows], len(rows))} (counted from 1)"
        print_lines(lines | {"because" if proved else "note": found.reason})
    return INTERRUPTED if found.interrupted else 0
