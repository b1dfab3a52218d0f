"""An independent check that a result says the truth about its own classifier."""

from tests.oracle import exact, signed_rows


def assert_recounts(result, X, y, weights=None, fit_intercept=True):
    """The errors, wrong rows and boundary rows are the classifier's, and only a zero row scores zero."""
    classifier = result.classifier
    assert fit_intercept or classifier.intercept == 0
    weights = [1] * len(y) if weights is None else [exact(weight) for weight in weights]
    rows = {i: row for i, row in enumerate(signed_rows(X, y, fit_intercept)) if weights[i]}
    direction = [*classifier.weights, *[classifier.intercept] * fit_intercept]
    scores = {i: sum(a * w for a, w in zip(row, direction, strict=True)) for i, row in rows.items()}

    wrong = [i for i, score in scores.items() if score <= 0]
    assert list(result.wrong_rows) == wrong
    assert result.errors == sum(weights[i] for i in wrong)
    assert result.n == len(rows)

    on_boundary = [i for i, score in scores.items() if score == 0]
    assert list(result.boundary_rows) == on_boundary
    assert on_boundary == [i for i, row in rows.items() if not any(row)]
