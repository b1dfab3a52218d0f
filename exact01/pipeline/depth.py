"""Tukey's halfspace depth: the linear problem on the rows `x - point`, all positive, with no intercept."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

from exact01.base.dataset import Dataset
from exact01.base.display import Block, Displayable
from exact01.base.numbers.columns import stack_columns
from exact01.base.numbers.rationals import Exact, exact_text
from exact01.base.result import Status
from exact01.base.text import listed
from exact01.exact.ratios import column_ratios
from exact01.models.spec import Model
from exact01.pipeline.dispatch import solve_question
from exact01.pipeline.question import Question
from exact01.pipeline.settings import Settings


@dataclass(frozen=True)
class Depth(Displayable):
    """The closed halfspace `direction · (x - point) <= 0` holds the `rows`, which weigh `count`.

    None through the point holds less than `lower_bound`. `depth` is `count` as a share of the total.
    """

    status: Status
    count: Exact
    lower_bound: Exact
    depth: Fraction
    direction: tuple[Fraction, ...]
    rows: tuple[int, ...]

    def _view(self) -> list[Block]:
        numbers = {"depth": self.depth, "count": self.count, "lower bound": self.lower_bound}
        lines = {"status": self.status} | {title: exact_text(value) for title, value in numbers.items()}
        direction = listed([exact_text(term) for term in self.direction])
        return [lines | {"direction": direction, "rows": listed(self.rows) or "none"}]


def depth_of(point: list[Fraction], cloud: Dataset, settings: Settings) -> Depth:
    columns = [
        column_ratios(cloud.features, axis).minus(value).column("a distance from the point")
        for axis, value in enumerate(point)
    ]
    shifted = replace(cloud, features=stack_columns(columns, len(cloud.weights)))
    result = solve_question(Question(shifted, Model(fit_intercept=False)), settings)
    direction = result.classifier.weights
    if not any(direction):  # every row is the point itself
        direction = (Fraction(1), *direction[1:])
    share = Fraction(result.errors) / cloud.true_weight(cloud.total_weight)
    return Depth(result.status, result.errors, result.lower_bound, share, direction, result.wrong_rows)
