"""The checkpoint, the cluster and the certificate of a search, each of which is for one stated question."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain
from typing import Any

from exact01.base import compiling
from exact01.base.numbers.rationals import exact_text
from exact01.base.result import Result
from exact01.base.run import Run
from exact01.data.dialect import READING_RULES
from exact01.exact.rows import direction_of
from exact01.models.space import WeightSpace
from exact01.pipeline.question import Question
from exact01.pipeline.settings import Settings
from exact01.runtime.recording.encoding import block, integers, numbers
from exact01.runtime.recording.proof_log import ProofLog
from exact01.search.contract import Search
from exact01.search.linear import LinearSearch
from exact01.supervision.supervisor import Supervisor


def _stated_model(question: Question, space: WeightSpace) -> dict[str, Any] | None:
    """None for the fewest errors of the plain model."""
    model = question.model
    if model.is_plain and question.goal.criterion is None:
        return None
    stated: dict[str, Any] = {"degree": model.degree, "cuts": model.quantiles}
    if own := model.own_thresholds(question.dataset.feature_names):
        stated["thresholds"] = [[place, list(map(exact_text, listed))] for place, listed in own.items()]
    return stated | space.to_dict()


def _stated_floors(question: Question) -> dict[str, str] | None:
    criterion = question.goal.criterion
    return None if criterion is None else criterion.stated()


def _stated_goal(question: Question) -> dict[str, str] | None:
    cost = question.model.feature_cost
    return _stated_floors(question) if cost is None else {"feature_cost": exact_text(cost)}


def reading_rules_for(checkpoint: str | os.PathLike[str] | None) -> int:
    """Today's, unless a checkpoint was begun with others."""
    if checkpoint is None:
        return READING_RULES
    from exact01.supervision.checkpoint import recorded_reading_rules

    return recorded_reading_rules(os.fspath(checkpoint))


def open_supervisor(
    question: Question,
    space: WeightSpace,
    settings: Settings,
    run: Run,
    files: ExitStack,
    is_roc: bool = False,
) -> Supervisor:
    """Open whatever the settings ask for, until `files` closes."""
    proof_log = checkpoint = cluster = None
    with compiling.off_the_clock():
        if settings.checkpoint:
            from exact01.supervision.checkpoint import Checkpoint

            subject = {
                "data_hash": question.dataset.digest,
                "fit_intercept": space.intercept,
                "reading_rules": question.reading_rules,
                "model": _stated_model(question, space),
                "goal": {"objective": "roc"} if is_roc else _stated_goal(question),
            }
            checkpoint = Checkpoint(settings.checkpoint, subject, settings.certificate is not None)
            proof_log = files.enter_context(closing(checkpoint)).proof_log
        elif settings.certificate:
            proof_log = files.enter_context(closing(ProofLog.temporary(settings.certificate.parent)))
        if settings.client is not None:
            from exact01.supervision.cluster.dispatch import join

            cluster = files.enter_context(join(settings.client))
    return Supervisor(run, proof_log, checkpoint, cluster)


def certify(question: Question, settings: Settings, search: Search, result: Result) -> Result:
    """Write the certificate. If that is cut short, the result is still worth having, and says so."""
    from exact01.runtime.recording.certificate import write_certificate

    (_, run, supervisor), path = search.context, settings.certificate
    assert path is not None and supervisor.proof_log is not None
    if result.status in ("time_limit", "interrupted"):
        run.note("writing the certificate of the bound so far; Ctrl-C skips it")
    start, model = compiling.clock(), _stated_model(question, search.space)
    proof = search.argument if model is None and isinstance(search, LinearSearch) else search.proof
    with run.defer_signals(at_once=True):
        try:
            write_certificate(path, chain(_claim(question, model, result), proof(supervisor.proof_log)))
        except (OSError, KeyboardInterrupt) as error:
            cause = error.strerror if isinstance(error, OSError) else "interrupted"
            return replace(result, warnings=(*result.warnings, f"no certificate was written: {cause}"))
    return replace(result, certificate=str(path), seconds=result.seconds + compiling.clock() - start)


def _claim(question: Question, model: dict[str, Any] | None, result: Result) -> Iterator[bytes]:
    unit, rule, intercept = question.dataset.weight_unit, result.classifier, question.model.fit_intercept
    header: dict[str, Any] = {
        "data_hash": result.data_hash,
        "reading": dict(question.reading),
        "exact01": result.version,
        "reading_rules": question.reading_rules,
    }
    if model is not None:
        header["model"] = model
    if question.model.feature_cost is not None:
        header["objective"] = "cost"
    if question.model.quantiles:
        header["thresholds_between_values"] = True
    if (criterion := question.goal.criterion) is not None:
        assert result.objective is not None
        loss = criterion.loss_of(result.objective.bound, unit)
        header["floors"] = {
            **(_stated_floors(question) or {}),
            "least_loss": None if loss is None else str(loss),
        }
    yield block(json.dumps(header).encode())
    yield numbers(intercept, int(result.errors / unit), int(result.lower_bound / unit))
    yield integers(unit.as_integer_ratio())
    # A model's rule is stated as it is published, so its denominator comes last.
    yield integers(direction_of([*rule.weights, *[rule.intercept] * intercept, *[1] * (model is not None)]))
