"""From a data set and a model to their ROC frontier."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial

import numpy as np

from exact01.base.arrays import Array
from exact01.base.blas import one_blas_thread
from exact01.base.errors import SolverError
from exact01.base.numbers.rationals import Exact
from exact01.base.recount import why_unproved
from exact01.base.run import Run
from exact01.exact.rows import Direction, bit_size
from exact01.models.classifiers import BasisClassifier
from exact01.models.expansion import expanded, fixed_basis
from exact01.models.frontier import RocFrontier, RocPoint
from exact01.models.space import WeightSpace, describe, space_of
from exact01.pipeline.files import open_supervisor
from exact01.pipeline.question import Question
from exact01.pipeline.settings import Settings
from exact01.search.contract import Context
from exact01.search.driver import EARLY_FIT_SHARE, drive
from exact01.search.fallback import logistic_direction
from exact01.search.floors.recounting import CountedRule, Recounter
from exact01.search.floors.region import undominated
from exact01.search.floors.search import FloorSearch
from exact01.search.floors.thresholds import with_equal_slopes

SECONDS_PER_POINT = 1.5e-5  # to publish one of many with equal slopes


@one_blas_thread()
def trace_frontier(question: Question, settings: Settings, run: Run, files: ExitStack) -> RocFrontier:
    """The whole frontier or, once the run is over, the best of it so far."""
    dataset, model = question.dataset, question.model
    basis = fixed_basis(model, dataset)
    terms = expanded(dataset, basis)
    space = space_of(terms, model)
    context = Context(settings, run, open_supervisor(question, space, settings, run, files, is_roc=True))
    every_term = WeightSpace.free(len(space.signs), space.intercept)
    fitted = logistic_direction(terms, every_term, run.part(run.remaining * EARLY_FIT_SHARE).overtime())
    recounter = Recounter(terms, space)
    curve, logistic = recounter.curve(fitted[0]) if fitted else ([], np.empty((2, 0), terms.weights.dtype))
    # Where the model allows them, logistic regression's points fill whatever gaps a stopped search leaves.
    if curve and not space.admits(curve[0], space.sizes[-1]):
        curve = []
    run.time_limit = max(0.0, run.time_limit - SECONDS_PER_POINT * len(curve))
    starts = [curve[len(curve) // 2]] if curve else []
    search = drive(partial(FloorSearch, criterion=None), terms, space, context, starts, fallback=not starts)
    counted, are_proved = _recounted_frontier(
        search, curve, logistic[:, : len(curve)], recounter, run.overtime()
    )

    def true_weights(units: Iterable[int]) -> list[Exact]:
        return list(units if dataset.weight_unit == 1 else map(dataset.true_weight, units))

    rivals = [None, *true_weights(logistic[1].tolist())]
    places = np.searchsorted(
        logistic[0], np.array([each.false_negatives for each in counted], logistic.dtype), "right"
    )
    rules = [each.rule for each in counted]
    points = map(
        RocPoint,
        true_weights(each.false_negatives for each in counted),
        true_weights(each.false_positives for each in counted),
        are_proved,
        rules if basis is None else [BasisClassifier(basis, rule, dataset.feature_names) for rule in rules],
        [each.confusion for each in counted],
        [each.float_warning is None for each in counted],
        [rivals[place] for place in places.tolist()],
    )
    unsafe = dict.fromkeys(each.float_warning for each in counted if each.float_warning)
    description = describe(space, terms, model)
    return RocFrontier(
        status="optimal" if search.is_finished else why_unproved(run),
        points=tuple(points),
        logistic=tuple(zip(*map(true_weights, logistic.tolist()), strict=True)),
        positives=dataset.true_weight(search.points.totals.false_negatives),
        negatives=dataset.true_weight(search.points.totals.false_positives),
        n=len(dataset.codes),
        features=dataset.feature_names,
        classes=dataset.classes,
        model=description if basis is None else f"{basis}; {description}",
        seconds=run.elapsed,
        seed=run.seed,
        data_hash=dataset.digest,
        warnings=(*run.warnings, *(f"where float_safe is false: {warning}" for warning in unsafe)),
    )


def _recounted_frontier(
    search: FloorSearch, others: list[Direction], outcomes: Array, recounter: Recounter, run: Run
) -> tuple[list[CountedRule], list[bool]]:
    """The undominated among the search's classifiers and some others, and which of them are proved."""
    pool, kind = search.pool, outcomes.dtype
    units = np.array(search.points.units, kind)[:, None]
    directions = [pool.directions[member] for member in pool.frontier.tolist()] + others
    claimed = np.hstack([np.array([pool.x, pool.y], kind)[:, pool.frontier] * units, outcomes])
    kept = undominated(*claimed)
    directions, claimed = [directions[place] for place in kept.tolist()], claimed[:, kept]
    are_proved = search.are_proved(*(claimed // units).astype(search.points.outcome_type))

    by_direction: dict[Direction, CountedRule] = {}
    # If there is no time to simplify them all, the longest that stand alone gain the most.
    for group in sorted(with_equal_slopes(directions), key=lambda group: (len(group), -bit_size(group[0]))):
        by_direction.update(zip(group, recounter.count(group, run), strict=True))
    counted = [by_direction[direction] for direction in directions]
    recounted = np.array(
        [[each.false_negatives for each in counted], [each.false_positives for each in counted]], kind
    )
    if (is_wrong := ((recounted > claimed) | (are_proved & (recounted != claimed))).any(axis=0)).any():
        before, now = (tuple(own[:, is_wrong.argmax()].tolist()) for own in (claimed, recounted))
        raise SolverError(f"a point of the frontier, {before}, recounts to {now}")
    # Moving a boundary off a point may have let one unproved classifier overtake another.
    kept = undominated(*recounted)
    return [counted[place] for place in kept.tolist()], are_proved[kept].tolist()
