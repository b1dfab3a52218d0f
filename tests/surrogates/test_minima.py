"""Each fit reaches the minimum: against reference values, scikit-learn and a general-purpose optimiser."""

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, QuantileRegressor, Ridge
from sklearn.svm import SVC, LinearSVC

from exact01 import Descent, Loss, fit
from tests.surrogates.helpers import PLAIN_LOSSES, arrays, margins, notes, terms, tied_sample

REGULARIZERS = [
    {},
    {"penalty": 0.05},
    {"penalty": 0.05, "norm": 1},
    {"penalty": 0.05, "norm": 1.5},
    {"radius": 0.3},
    {"radius": 0.3, "norm": 1},
    {"radius": 0.3, "norm": 3},
    {"radius": 0.3, "norm": np.e},
]


@pytest.mark.parametrize(
    ("name", "loss", "minimum", "errors"),
    [
        ("haberman", "hinge", 0.5269212, 82),
        ("haberman", "logistic", 0.5363667, 77),
        ("haberman", "exponential", 0.8373157, 81),
        ("haberman", "squared", 0.7086301, 78),
        ("bupa", "hinge", 0.7190260, 98),
        ("bupa", "logistic", 0.5956668, 102),
        ("bupa", "exponential", 0.8968300, 103),
        ("bupa", "squared", 0.8443261, 102),
    ],
)
def test_reference_minima(name, loss, minimum, errors):
    model = fit(*arrays(name), loss)
    assert model.objective == pytest.approx(minimum, abs=1e-7)
    assert (model.errors, model.converged, model.notes) == (errors, True, ())


def slow_minimum(X, y, loss, penalty=0, radius=None, norm=2):
    """SLSQP in the data's own units. Each |w_j| and each loss with a corner gets a bounding variable."""
    n, d = X.shape
    pieces = {
        "hinge": [(-1, 1), (0, 0)],
        "perceptron": [(-1, 0), (0, 0)],
        "absolute": [(-1, 1), (1, -1)],
    }.get(loss)

    def row_margins(v):
        return margins(v[: d + 1], X, y)

    def size(v):
        return (np.abs(v[d + 1 : 2 * d + 1]) ** norm).sum() if norm > 1 else v[d + 1 : 2 * d + 1].sum()

    def value(v):
        return (v[-n:] if pieces else PLAIN_LOSSES[loss](row_margins(v))).mean() + penalty * size(v)

    rules = [lambda v, sign=sign: v[d + 1 : 2 * d + 1] + sign * v[:d] for sign in (1, -1)]
    rules += [lambda v, a=a, b=b: v[-n:] - a * row_margins(v) - b for a, b in pieces or []]
    rules += [lambda v: 1 - size(v) / radius**norm] * (radius is not None)
    constraints = [{"type": "ineq", "fun": rule} for rule in rules]
    constraints += [{"type": "eq", "fun": lambda v: row_margins(v).mean() - 1}] * (loss == "perceptron")
    start = np.full(2 * d + 1 + n * bool(pieces), 0.1)
    found = minimize(
        value, start, method="SLSQP", constraints=constraints, options={"ftol": 1e-11, "maxiter": 500}
    )
    return found.fun


@pytest.mark.parametrize("options", REGULARIZERS, ids=str)
@pytest.mark.parametrize("loss", PLAIN_LOSSES)
def test_every_loss_meets_every_regularizer(loss, options):
    X, y = tied_sample(len(loss) + len(str(options)), n=21)
    model = fit(X, y, loss, **options)
    point = terms(model)
    size = (np.abs(point[:-1]) ** options.get("norm", 2)).sum()
    mean_loss = PLAIN_LOSSES[loss](margins(point, X, y)).mean()
    assert model.objective == pytest.approx(mean_loss + options.get("penalty", 0) * size, abs=1e-9)
    assert model.objective == pytest.approx(slow_minimum(X, y, loss, **options), abs=1e-6)
    assert size <= options.get("radius", np.inf) ** options.get("norm", 2) + 1e-12
    assert model.converged


@pytest.mark.parametrize("norm", [1, 1.5, 2, 3])
@pytest.mark.parametrize("loss", ["hinge", "logistic", "squared"])
def test_a_constraint_reports_its_penalty(loss, norm):
    X, y = tied_sample(1, n=60)
    held = fit(X, y, loss, radius=0.2, norm=norm)
    penalized = fit(X, y, loss, penalty=held.equivalent_penalty, norm=norm)
    assert held.equivalent_penalty > 0
    assert penalized.objective == pytest.approx(
        held.objective + held.equivalent_penalty * 0.2**norm, abs=1e-6
    )
    assert fit(X, y, loss, radius=100, norm=norm).equivalent_penalty == 0


def test_logistic_regression_agrees_with_scikit_learn():
    X, y = arrays("haberman")
    peer = LogisticRegression(C=1 / (2 * 0.1 * len(y)), solver="newton-cholesky", tol=1e-12).fit(X, y)
    model = fit(X, y, "logistic", penalty=0.1)
    assert terms(model) == pytest.approx([*peer.coef_[0], *peer.intercept_], abs=1e-8)
    assert model.probabilities(X) == pytest.approx(peer.predict_proba(X)[:, 1], abs=1e-8)
    assert model.predict(X).tolist() == peer.predict(X).tolist()


@pytest.mark.parametrize(
    ("name", "loss", "penalty", "C"),
    [("iris_virginica", "hinge", 0.01, 1 / 3), ("iris_setosa", "hard_margin", 0, 1e9)],
)
def test_the_svm_agrees_with_scikit_learn(name, loss, penalty, C):
    X, y = arrays(name)
    peer = SVC(kernel="linear", C=C, tol=1e-10).fit(X, y)
    model = fit(X, y, loss, penalty=penalty)
    assert terms(model)[:-1] == pytest.approx(peer.coef_[0], abs=1e-4)
    assert model.margin_width == pytest.approx(2 / np.linalg.norm(peer.coef_), rel=1e-4)
    assert model.predict(X).tolist() == peer.predict(X).tolist()


def test_the_squared_hinge_agrees_with_scikit_learn():
    X, y = arrays("iris_versicolor")
    peer = LinearSVC(C=1 / 3, fit_intercept=False, dual=False, tol=1e-12).fit(X, y)
    model = fit(X, y, "squared-hinge", penalty=0.01, fit_intercept=False)
    assert terms(model) == pytest.approx([*peer.coef_[0], 0], abs=1e-6)


@pytest.mark.parametrize(
    ("peer", "loss", "options"),
    [
        (LinearRegression(), "squared", {}),
        (Ridge(alpha=20 * 345), "squared", {"penalty": 20}),
        (Lasso(alpha=20, tol=1e-14), "squared", {"penalty": 40, "norm": 1}),
        (QuantileRegressor(alpha=0), "absolute", {}),
        (QuantileRegressor(alpha=0.5), "absolute", {"penalty": 1, "norm": 1}),
    ],
)
def test_regression_agrees_with_scikit_learn(peer, loss, options):
    table = arrays("bupa")[0]
    X, target = np.delete(table, 2, axis=1), table[:, 2]
    model = fit(X, target, loss, **options)
    peer.fit(X, target)
    assert terms(model) == pytest.approx([*peer.coef_, peer.intercept_], abs=1e-5)
    assert [weight == 0 for weight in model.weights] == (np.abs(peer.coef_) < 1e-12).tolist()
    residuals = np.abs(model.predict(X) - target)
    assert model.mean_loss == pytest.approx((residuals ** (2 if loss == "squared" else 1)).mean())


def test_a_constrained_regression_reports_its_penalty():
    X, _ = tied_sample(0)
    target = 300 * X[:, 0] - 100 * X[:, 1] ** 2
    held = fit(X, target, "squared", radius=50)
    assert np.linalg.norm(terms(held)[:-1]) == pytest.approx(50)
    assert terms(fit(X, target, "squared", penalty=held.equivalent_penalty)) == pytest.approx(
        terms(held), rel=1e-4
    )


def test_standardize_is_a_fit_to_standardised_columns():
    X, y = arrays("haberman")
    direct = fit((X - X.mean(axis=0)) / X.std(axis=0), y, "logistic", penalty=0.1)
    model = fit(X, y, "logistic", penalty=0.1, standardize=True)
    assert terms(model)[:-1] * X.std(axis=0) == pytest.approx(terms(direct)[:-1])


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_weight_counts_as_copies_of_its_row(task):
    X, y = tied_sample(2)
    copies = np.arange(len(y)) % 4
    weighted = fit(X, y, "squared", task=task, sample_weight=copies / 2)
    assert terms(weighted) == pytest.approx(
        terms(fit(X.repeat(copies, 0), y.repeat(copies), "squared", task=task))
    )


@pytest.mark.parametrize("options", [{}, {"penalty": 0.05, "norm": 1}, {"radius": 0.3}])
def test_a_users_loss(options, monkeypatch):
    X, y = tied_sample(3)
    softer = Loss("softer", lambda m: np.sqrt(1 + m**2) - m, lambda m: m / np.sqrt(1 + m**2) - 1)
    monkeypatch.setitem(PLAIN_LOSSES, "softer", lambda m: np.hypot(1, m) - m)
    assert fit(X, y, softer, **options).objective == pytest.approx(slow_minimum(X, y, "softer", **options))
    doubled = Loss.piecewise("doubled", [(-2, 2), (0, 0)])
    assert fit(X, y, doubled).objective == pytest.approx(2 * fit(X, y, "hinge").objective)


@pytest.mark.parametrize("options", REGULARIZERS[::2], ids=str)
@pytest.mark.parametrize("loss", PLAIN_LOSSES)
def test_descent_nears_the_minimum_and_reports_the_distance(loss, options):
    X, y = tied_sample(4, n=41)
    if loss == "perceptron" and "radius" in options:
        options = options | {"radius": 2}
    minimum = fit(X, y, loss, **options).objective
    for descent in (Descent(epochs=400), Descent(batch=16, epochs=200, momentum=0.5, average=True)):
        model = fit(X, y, loss, descent=descent, **options)
        assert model.residual == pytest.approx(model.objective - minimum, abs=1e-7)
        assert model.residual < 0.01


def test_descent_follows_its_stated_rule():
    # One row, no intercept: the coordinate is the weight, and the gradient is 2(w - 1).
    weight, move, iterates = 0.0, 0.0, []
    for update in range(1, 7):
        move = 0.3 * move - 0.1 / update**0.7 * 2 * (weight - 1)
        weight += move
        iterates.append(weight)
    for average, expected in ((False, weight), (True, np.mean(iterates[3:]))):
        descent = Descent(epochs=6, step=0.1, decay=0.7, momentum=0.3, average=average)
        assert terms(fit([1], [1], "squared", descent=descent, fit_intercept=False))[0] == pytest.approx(
            expected
        )


def test_a_seed_fixes_sgd():
    X, y = tied_sample(5)
    first, again, other = (
        fit(X, y, "hinge", descent=Descent(batch=4, epochs=3, seed=seed)) for seed in (1, 1, 2)
    )
    assert first.weights == again.weights != other.weights
    assert not first.converged


def test_descent_survives_an_overflow():
    model = fit(*arrays("haberman"), "exponential", descent=Descent(step=1e6))
    assert "overflow" in notes(model) and np.isfinite(model.objective)
