"""Making a model's basis, choosing the search of its output layer, and saying what is proved."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import fields, replace
from fractions import Fraction
from functools import partial
from math import floor
from typing import Any

from exact01.base.arguments import feature_place
from exact01.base.classifiers import FLOAT_WARNING, LinearClassifier
from exact01.base.compiling import off_the_clock
from exact01.base.dataset import Dataset
from exact01.base.numbers.rationals import Exact
from exact01.base.recount import Answer, recount, restate
from exact01.base.result import Range, Result
from exact01.base.run import Run
from exact01.base.text import distinct_names, quoted
from exact01.engines import ENGINE_TABLE
from exact01.exact.rows import direction_of
from exact01.models.basis import Basis
from exact01.models.classifiers import BasisClassifier, compares_alike_in_doubles
from exact01.models.expansion import expanded_in_time
from exact01.models.outcome import Alternative, ModelResult, Part
from exact01.models.scorecard import totals_of
from exact01.models.space import WeightSpace, describe, space_of
from exact01.pipeline.files import open_supervisor
from exact01.pipeline.question import Question
from exact01.pipeline.scaling import scaled_by
from exact01.pipeline.settings import Settings
from exact01.pipeline.start import start_direction
from exact01.problem.points import DistinctPoints
from exact01.search.choice import search_for, solve_linear
from exact01.search.contract import Context, Search
from exact01.search.driver import drive
from exact01.search.fine_weights import solve_fine_weights
from exact01.search.linear import LinearSearch
from exact01.search.path import with_path
from exact01.search.units.bases import classification_basis

SHARE_BEFORE_ALTERNATIVES = 0.75  # of a time limit


def search_model(
    question: Question, settings: Settings, run: Run, files: ExitStack
) -> tuple[Result[Any], Search | None]:
    """The result and, for a linear rule on some terms, the search that can prove it."""
    dataset = question.dataset
    model = question.model
    search = None
    if "hypothesis_class" in model.chosen:
        with off_the_clock():
            from exact01.classes.erm import solve_class
        family = model.hypothesis_class
        answer = solve_fine_weights(lambda rounded, part, _: solve_class(rounded, family, part), dataset, run)
        return recount(dataset, answer, run), None
    # A bound for learned units is no bound for the model.
    with run.partial() if model.is_learned else nullcontext():
        basis, trained = classification_basis(dataset, model, settings, run)
        terms = expanded_in_time(dataset, basis, run, _may_stay_linear(question, settings))
        if terms is None:
            assert basis is not None
            return _linear_terms_only(question, basis, settings, run), None
        if dataset.is_multiclass:
            with off_the_clock():
                from exact01.search.multiclass.strategies import solve_multiclass
            answer = solve_multiclass(terms, model, settings, run)
        else:
            answer, search = _two_classes(question, terms, trained, settings, run, files)
    layer = recount(terms, answer, run, Result if model.is_plain else ModelResult, source=dataset)
    return layer if basis is None else with_basis(basis, layer, dataset), search


def _two_classes(
    question: Question,
    terms: Dataset,
    trained: Sequence[Fraction] | None,
    settings: Settings,
    run: Run,
    files: ExitStack,
) -> tuple[Answer, Search]:
    """`trained` is an output layer that was learned with the terms."""
    model = question.model
    goal = question.goal
    space = space_of(terms, question.model)
    starts = [] if trained is None else [direction_of(trained[: space.width])]
    starts += [] if settings.start is None else [start_direction(settings.start, terms, space)]
    pivot = None if goal.scale_by is None else feature_place("scale_by", goal.scale_by, terms.feature_names)
    context = Context(settings, run, open_supervisor(question, space, settings, run, files))
    make = _search_maker(question, terms, settings)
    with run.limited_to(SHARE_BEFORE_ALTERNATIVES if goal.alternatives else 1):
        search = drive(make, terms, space, context, starts)
    if settings.export_model:
        from exact01.engines.mip.engine import write_model

        assert isinstance(search, LinearSearch)
        write_model(settings.export_model, search.state.engines, search.part.presolved, terms)
    alternatives = _alternatives(search, goal.alternatives) if goal.alternatives else None
    answer = search.answer(run.overtime())
    if alternatives is not None:
        answer = answer.described(alternatives=alternatives)
    if model.max_features and model.feature_cost is None and "path" not in answer.details:
        answer = with_path(answer, make, search)
    if pivot is not None:
        size = space.sizes[-1] if model.feature_cost is None else space.size_of(answer.classifier.weights)
        answer = replace(answer, classifier=scaled_by(answer.classifier, pivot, terms, space, size, run))
        if goal.ranges:
            answer = answer.described(ranges=_ranges(search, answer.classifier, pivot, goal.within or 0))
    if not model.is_plain:
        is_table = model.integer_weights is not None
        totals = totals_of(answer.classifier, terms) if is_table else ()
        answer = answer.described(
            model=describe(search.space, terms, model),
            is_table=is_table,
            totals=totals,
            card_terms=terms.terms if totals else (),
        )
    return answer, search


def _alternatives(search: Search, wanted: int) -> tuple[Alternative, ...]:
    with off_the_clock():
        from exact01.search.alternatives import AlternativeSearch

    return AlternativeSearch(search, wanted).solve()


def _ranges(search: Search, scaled: LinearClassifier, pivot: int, within: Exact) -> dict[str, Range]:
    with off_the_clock():
        from exact01.search.ranges import RangeSearch

    terms = search.dataset
    space = search.space
    errors, _ = search.bounds()
    assert errors is not None
    ranging = RangeSearch(terms, space, search.context, pivot, errors + floor(within / terms.weight_unit) + 1)
    ranges = ranging.solve(space.direction_of(scaled))
    if len(ranging.pivot_signs) > 1:
        name = quoted(terms.feature_names[pivot])
        search.context.run.warn(
            f"the ranges cover rules that give {name} the weight 1, and rules that give it -1; "
            "to keep to one kind, hold it to a sign"
        )
    if not search.is_finished:  # the rules that were found may be too far from the optimum to count
        ranges = {place: replace(own, low_proved=False, high_proved=False) for place, own in ranges.items()}
    names = distinct_names([*terms.feature_names, "intercept"])
    return {names[place]: own for place, own in ranges.items()}


def _search_maker(
    question: Question, terms: Dataset, settings: Settings
) -> Callable[[Dataset, WeightSpace, Context], Search]:
    model, criterion = question.model, question.goal.criterion
    gap = floor((settings.gap or 0) * terms.total_weight)
    has_side_constraints = "side constraints" in ENGINE_TABLE[settings.engine].supports
    with off_the_clock():
        if has_side_constraints and (criterion or model.signs):
            from exact01.search.floors.mip import MipFloorSearch

            return partial(MipFloorSearch, criterion=criterion, gap=gap)
        if criterion:
            from exact01.search.floors.search import FloorSearch

            return partial(FloorSearch, criterion=criterion, gap=gap)
        if model.feature_cost is not None:
            from exact01.search.feature_cost import FeatureCostSearch

            return partial(FeatureCostSearch, cost=model.feature_cost, gap=gap)
        if model.max_features and not terms.has_fine_weights:
            from exact01.search.subsets.search import SubsetSearch

            return partial(SubsetSearch, gap=gap, every_size=True)
    return partial(search_for, gap=gap)


def _may_stay_linear(question: Question, settings: Settings) -> bool:
    """Whether the features alone will do, if there is no time to compute a polynomial's products."""
    needs_terms = (
        question.goal.criterion,
        question.goal.scale_by,
        settings.start,
        settings.certificate,
        settings.checkpoint,
    )
    is_free = not question.dataset.is_multiclass and not question.model.is_constrained
    return is_free and all(each is None for each in needs_terms)


def _linear_terms_only(question: Question, basis: Basis, settings: Settings, run: Run) -> ModelResult:
    """A polynomial whose products all have weight zero. Its first terms are the features themselves."""
    dataset = question.dataset
    run.warn("there was no time to compute the products of the basis, so the rule is linear in the features")
    with run.partial():
        answer = solve_linear(dataset, question.model.fit_intercept, settings, run)
    answer = replace(answer, lower=0, is_exact=True, ending="stopped")
    linear = recount(dataset, answer.described(model="linear"), run, ModelResult)
    output = answer.classifier.widened(range(len(dataset.feature_names)), basis.names(dataset.feature_names))
    return with_basis(basis, replace(linear, classifier=output), dataset)


def as_model_result(plain: Result) -> ModelResult:
    return ModelResult(**{field.name: getattr(plain, field.name) for field in fields(plain)}, model="linear")


def with_basis(basis: Basis, layer: ModelResult, data: Dataset) -> ModelResult:
    """The result for the output layer, restated for the data's own features."""
    if not data.is_multiclass:
        classifier = BasisClassifier(basis, layer.classifier, data.feature_names)
    else:
        classifier = replace(layer.classifier, basis=basis, feature_names=data.feature_names)
    result = replace(layer, classifier=classifier, model=f"{basis}; {layer.model}")
    if result.float_safe and not compares_alike_in_doubles(classifier, data.features):
        result = replace(result, float_safe=False, warnings=(*result.warnings, FLOAT_WARNING))
    if not basis.learned:
        return result
    unavoidable = data.true_weight(DistinctPoints(data).unavoidable())
    objective = result.objective and replace(result.objective, bound=unavoidable)  # under a budget
    output_layer = Part(layer.status, layer.errors, layer.lower_bound)
    return restate(result, lower_bound=unavoidable, objective=objective, output_layer=output_layer)
