"""What the one driver gives to every model: starts, the fallback, gaps, traces and paths."""

import gc
import itertools
import json
import warnings
from contextlib import chdir
from fractions import Fraction

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import exact01
from exact01.cli.main import main
from exact01.data.generators import gaussian
from exact01.exact.rows import Rows
from exact01.problem.bounds import Bounds
from tests.search.floors import oracle
from tests.search.floors.cases import cases
from tests.supervision.long_runs import noisy, write_csv

X, y = noisy(70, 3)
FINE = np.random.default_rng(0).random(len(y))
QUESTIONS = [
    {},
    {"signs": {0: 1, 1: -1}},
    {"max_features": 2},
    {"integer_weights": 3},
    {"cuts": 3, "max_features": 2, "integer_weights": 2},
    {"degree": 2, "max_features": 2},
    {"min_recall": 0.9},
    {"min_recall": 0.9, "max_features": 2},
    {"sample_weight": FINE},
    {"sample_weight": FINE, "max_features": 2},
]
every_question = pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: "-".join(question))


def press_ctrl_c(progress):
    raise KeyboardInterrupt


@every_question
def test_with_no_time_a_start_is_kept(question):
    best = exact01.solve(X, y, threads=1, **question)
    again = exact01.solve(X, y, time_limit=0, start=best.classifier, **question)
    assert again.errors == best.errors and again.meets_floors


def test_a_start_may_know_terms_that_the_model_lacks_if_it_does_not_use_them():
    rows, labels = np.arange(9), np.arange(9) >= 4
    card = exact01.solve(rows, labels, cuts={0: [2, 4]}, max_features=1).classifier
    assert exact01.solve(rows, labels, cuts={0: [4, 6, 7]}, start=card, time_limit=0).errors == 0
    with pytest.raises(exact01.InputError, match="start uses the feature 'x1 >= 4'"):
        exact01.solve(rows, labels, cuts={0: [2, 6]}, start=card)


def test_a_scorecard_starts_from_its_own_file(tmp_path, capsys):
    write_csv(data := tmp_path / "data.csv", X, y)
    card = ["solve", str(data), "--cuts", "3", "--max-features", "2", "--integer-weights", "2", "--json"]
    assert main([*card, "--output", str(tmp_path / "model.json")]) == 0
    (tmp_path / "result.json").write_text(printed := capsys.readouterr().out)
    for start in ("model.json", "result.json"):
        assert main([*card, "--time-limit", "0", "--start", str(tmp_path / start)]) == 0
        assert json.loads(capsys.readouterr().out)["errors"] == json.loads(printed)["errors"]


@pytest.mark.parametrize("stop", [{"time_limit": 0}, {"progress": press_ctrl_c}], ids=["limit", "ctrl-c"])
@pytest.mark.parametrize(
    "question", [{}, {"min_recall": 0.9}, {"max_features": 8}, {"signs": {0: 1}}], ids=str
)
def test_after_any_stop_the_classifier_is_about_as_good_as_logistic_regression(question, stop):
    X, y = gaussian(1500, 8)
    scores = LogisticRegression(C=1e9).fit(X, y).decision_function(X)
    least = np.quantile(scores[y == 1], 1 - question.get("min_recall", 0), method="lower")
    logistic = min(((scores >= cut) != y).sum() for cut in scores[scores <= least])
    assert exact01.solve(X, y, **question, **stop).errors <= logistic + 2


@pytest.mark.parametrize("question", [{}, {"min_recall": 0.9}, {"max_features": 2}, {"integer_weights": 3}])
def test_with_no_overtime_either_a_large_table_gets_a_short_and_useful_rule(question, monkeypatch):
    monkeypatch.setattr("exact01.base.run.OVERTIME_SECONDS", 0)
    random = np.random.default_rng(0)
    X = random.normal(size=(320_000, 3)).round(2)
    result = exact01.solve(X, X[:, 0] + X[:, 1] > random.normal(size=len(X)), time_limit=0, **question)
    assert result.errors < len(X) / 4 and len(str(result.classifier)) < 100


@pytest.mark.parametrize("kind", ["plain", "signs", "subsets", "scorecards"])
def test_a_gap_holds_the_optimum(kind):
    statuses = set()
    for case in cases(25, kind, start="gap"):
        gap, floors = case.random.choice([0.01, 0.1, 0.3]), case.random.choice([{}, {"min_recall": 0.6}])
        result = exact01.solve(case.X, case.y, **case.arguments, **floors, gap=gap)
        best = oracle.best_value(case.outcomes, case.totals, **floors)
        statuses.add(result.status)
        assert (result.status == "infeasible") == (best is None), case
        if best is not None:
            assert result.lower_bound <= best <= result.errors == sum(case.outcome_of(result.classifier)), (
                case
            )
            assert result.errors - result.lower_bound <= Fraction(str(gap)) * sum(case.totals), case
            assert (result.status == "optimal") == (result.errors == result.lower_bound)
    assert {"optimal", "within_gap"} <= statuses


@pytest.mark.parametrize("question", [{}, {"max_features": 3}, {"min_recall": 0.9}], ids=str)
def test_a_gap_is_certified_and_its_checkpoint_resumes_to_the_optimum(question, tmp_path):
    X, y = noisy(110, 4)
    files = {"checkpoint": tmp_path / "run", "certificate": tmp_path / "proof"}
    for gap, status in ((0.1, "within_gap"), (None, "optimal")):
        result = exact01.solve(X, y, gap=gap, threads=1, **question, **files)
        assert result.status == status
        assert exact01.verify(files["certificate"], X, y).lower_bound == result.lower_bound
    assert result.errors == exact01.solve(X, y, **question).errors


@pytest.mark.parametrize("question", [*QUESTIONS, {"hypothesis_class": "box"}], ids=lambda own: "-".join(own))
def test_the_trace_closes_in_on_the_result(question):
    result = exact01.solve(X, y, threads=1, **question)
    assert result.trace[-1][1:] == (result.errors, result.lower_bound)
    assert len(result.to_dict()["trace"]) == len(result.trace)
    for earlier, later in itertools.pairwise(result.trace):
        assert earlier.seconds <= later.seconds and earlier.lower_bound <= later.lower_bound
        assert earlier.errors is None or earlier.errors >= later.errors


@pytest.mark.parametrize("kind", ["subsets", "scorecards"])
def test_floors_have_a_path_of_sizes(kind):
    for case in cases(20, kind, start="path"):
        question = case.question(floor="min_recall")
        result = exact01.solve(case.X, case.y, **case.arguments, **question)
        assert bool(result.path) == ("max_features" in case.model)
        for level in result.path:
            labellings = oracle.labellings(case.X, **case.model | {"max_features": level.max_features})
            outcomes = {oracle.outcome(signs, case.y, case.weights) for signs in labellings}
            best = oracle.best_value(outcomes, case.totals, **question)
            assert (level.objective.value, level.status) == (
                best,
                "infeasible" if best is None else "optimal",
            )


@pytest.mark.parametrize(("basis", "term"), [({"degree": 2}, "x1*x2"), ({"cuts": 1}, 1)])
def test_a_term_of_a_fixed_basis_can_scale_the_rule(basis, term):
    plain, scaled = (
        exact01.solve(X[:30, :2], y[:30], scale_by=by, **basis).classifier for by in (None, term)
    )
    place = term if isinstance(term, int) else scaled.output.feature_names.index(term)
    assert abs(scaled.weights[place]) == 1 and (scaled.predict(X[:30, :2]) == plain.predict(X[:30, :2])).all()


def test_a_hopeless_search_warns_a_caller_who_would_hear_nothing(early_verdict):
    with pytest.raises(RuntimeWarning, match="out of reach"), warnings.catch_warnings(action="error"):
        exact01.solve(*gaussian(600, 20), threads=1)


def test_a_stopped_search_says_what_to_try():
    result = exact01.solve(*gaussian(600, 20), time_limit=0)
    assert "--max-features" in result.advice and "try next" in str(result)
    assert exact01.solve(X, y).advice is None


@pytest.mark.parametrize(("positive", "option"), [(1, "--min-recall"), (0, "--min-specificity")])
def test_a_rule_that_ignores_the_rare_class_says_so(positive, option):
    x, labels = np.arange(200) % 5, np.arange(200) < 20
    (warning,) = exact01.solve(x, labels.astype(int), positive=positive).warnings
    assert "finds 0 of its 20 rows" in warning and option in warning
    assert not exact01.solve(x, labels, class_weight="balanced").warnings


def test_a_large_search_leaves_nothing_behind():
    X, y = gaussian(5_000, 10)
    exact01.solve(X, y, time_limit=0.4)
    assert not [
        held for held in gc.get_objects() if type(held) is Bounds and len(held.problem.rows) == len(y)
    ]


@pytest.mark.parametrize(
    "options",
    [
        {},
        *({"engine": name} for name in ("conflicts", "pairs")),
        {"time_limit": 0.02, "threads": 2},
        {"max_features": 2, "alternatives": 2},
        {"integer_weights": 2},
        {"feature_cost": 2},
        {"min_recall": 0.9},
        {"multiclass": True, "time_limit": 0.2},
        {"checkpoint": "run.checkpoint", "time_limit": 0.02},
        {"sample_weight": np.linspace(0.1, 1, 150) ** 9},
    ],
    ids=" ".join,
)
def test_a_search_frees_its_rows_without_the_garbage_collector(options, tmp_path):
    """Python collects cycles by count and not by size, so a loop of large solves would pile them up."""

    def rows_alive():
        return sum(type(held) is Rows for held in gc.get_objects())

    X, y = gaussian(150, 4)
    with chdir(tmp_path):
        exact01.solve(X, y, **options)  # a first call keeps the frames that loaded a kernel
        gc.collect()
        gc.disable()
        try:
            before = rows_alive()
            exact01.solve(X, y, **options)
            assert rows_alive() == before
        finally:
            gc.enable()


def test_a_floor_lowers_the_size_that_looks_provable():
    X, y = gaussian(2000, 12)
    assert "--max-features 5 " in exact01.solve(X, y, time_limit=0).advice
    assert "--max-features 3 " in exact01.solve(X, y, min_recall=0.9, time_limit=0).advice
