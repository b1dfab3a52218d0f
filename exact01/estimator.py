"""The scikit-learn face of `solve`."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from exact01.base.arguments import from_arguments
from exact01.base.arrays import Array, Floats, Ints
from exact01.base.dataset import Dataset, json_label
from exact01.base.errors import InputError
from exact01.base.numbers.arraylike import column_names, select_features
from exact01.base.numbers.matrix import ExactMatrix
from exact01.base.numbers.rationals import Exact
from exact01.base.result import Result
from exact01.base.text import listed, quoted
from exact01.data.arrays import Encoding, plain_matrix, rows_from_arrays
from exact01.data.assemble import LabelledRows, assemble
from exact01.data.frames import encode_rows, frame_column
from exact01.data.labels import Labels, find_label, label_key
from exact01.data.weights import Weights
from exact01.io.model_file.saved import SavedModel
from exact01.models.classifiers import ArgmaxClassifier
from exact01.models.probabilities import Calibration, class_scores, finite, with_greatest, with_signs
from exact01.models.spec import Model
from exact01.pipeline.dispatch import solve_question
from exact01.pipeline.question import Goal, Question
from exact01.pipeline.settings import Settings


class LinearEstimator(ClassifierMixin, BaseEstimator):
    """How an estimator reads its rows, and predicts by the classifier of its `result_`."""

    result_: Any
    class_weight: Any
    positive: Any

    def _training_set(self, X: Any, y: Any, sample_weight: Any, rewards: Any = None) -> tuple[Dataset, Array]:
        """The data, and its classes in scikit-learn's order."""
        if rewards is None:
            rows, y = self._rows(X, y, sample_weight)
            classes, codes = np.unique(y, return_inverse=True)
        else:
            validate_data(self, X, skip_check_array=True)
            rows = rows_from_arrays(X, y, sample_weight, None, from_arguments(Encoding, vars(self)), rewards)
            classes, codes = np.arange(2), rows.labels.codes
        positive = self._positive_code(classes)
        if positive is not None and len(classes) > 2:
            label = classes.tolist()[positive]
            classes = np.array([f"not {json_label(label)}", label], object)
            codes = (codes == positive).astype(int)
            positive = 1
        # The codes are the keys, so that labels are told apart and ordered as scikit-learn does it.
        rows = replace(rows, labels=Labels(list(range(len(classes))), _shown(classes), codes))
        data, _ = assemble(rows, positive, self._class_weight(classes, rows), multiclass=len(classes) > 2)
        return data, classes

    def _keep_fit(self, data: Dataset, classes: Array) -> None:
        self.classes_ = classes
        self._set_coefficients(_shown(classes))
        self._saved = SavedModel.of(self.result_, data=data)
        self.scale_ = self._calibration().scale

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[LabelledRows, Array]:
        """The rows to train on, and their labels as given."""
        encoding = from_arguments(Encoding, vars(self))
        column_names(X)  # refuses a lazy frame, which scikit-learn would stumble over
        if encoding.is_default and not hasattr(X, "columns"):
            # Validation gives all cells one type, which rounds long integers, so its copy of X is not used.
            _, y = validate_data(self, X, y)
            rows = rows_from_arrays(X, np.zeros(len(y)), sample_weight, None)
        elif encoding.is_default and plain_matrix(X) is not None:
            # Our own checks of a frame name the column, and take dates and sparse columns.
            validate_data(self, X, y, skip_check_array=True)
            y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
            rows = rows_from_arrays(X, np.zeros(len(y)), sample_weight, None)
        else:
            validate_data(self, X, y, skip_check_array=True)
            rows = rows_from_arrays(X, y, sample_weight, None, encoding)
            y = frame_column(y, "y").values[rows.source_rows]
            if y.dtype == object and not isinstance(y[0], str | bytes):
                y = np.array(y.tolist())  # numbers that were objects only for the gaps among them
        if not isinstance(y[0], bytes):  # which scikit-learn refuses
            check_classification_targets(y)
        return rows, y

    def _positive_code(self, classes: Array) -> int | None:
        if self.positive is None:
            return None
        labels = classes.tolist()
        if self.positive in labels:
            return labels.index(self.positive)
        return find_label(list(map(label_key, _shown(classes))), labels, self.positive, "positive")

    def _class_weight(self, classes: Array, rows: LabelledRows) -> Any:
        """By code. A label that this training set lacks is passed over only if every class has its weight."""
        if isinstance(self.class_weight, str) and self.class_weight == "balanced" and rows.weights:
            return _balancing_factors(rows.weights, rows.labels.codes)
        if not isinstance(self.class_weight, Mapping):
            return self.class_weight
        given = {
            code: self.class_weight[label] for code, label in enumerate(classes) if label in self.class_weight
        }
        if len(given) < min(len(classes), len(self.class_weight)):
            stray = next(label for label in self.class_weight if label not in classes.tolist())
            raise InputError(f"class_weight: no row has the label {quoted(stray)}")
        return given

    def _set_coefficients(self, labels: list[Any]) -> None:
        rule = self.result_.classifier
        if isinstance(rule, ArgmaxClassifier):
            # A class whose rows all weigh nothing is never predicted.
            self._places = np.array([labels.index(label) for label in rule.classes])
            self.coef_ = np.zeros((len(labels), len(rule.terms)))
            self.intercept_ = np.full(len(labels), -np.inf)
            self.coef_[self._places] = [_floats(row) for row in rule.weights]
            self.intercept_[self._places] = _floats(rule.intercepts)
        else:
            # In scikit-learn a positive score means the later class, whichever is called positive here.
            is_reversed = len(labels) == 2 and rule.classes[1] == labels[0]
            self._places = np.array([1, 0] if is_reversed else [0, len(labels) - 1])
            terms = _floats([*rule.weights, rule.intercept]) * (-1 if is_reversed else 1)
            self.coef_, self.intercept_ = terms[None, :-1], terms[-1:]

    def _calibration(self) -> Calibration:
        if self._saved.calibration is None:
            raise NotFittedError(f"This {type(self).__name__} was saved without probabilities: fit it again.")
        return self._saved.calibration

    def _features(self, X: Any, needs_scores: bool = True) -> ExactMatrix:
        check_is_fitted(self)
        column_names(X)  # refuses a lazy frame, which scikit-learn would stumble over
        rule = self.result_.classifier
        schema = getattr(rule.feature_names, "schema", None)
        # Our own checks of a frame name the column.
        validate_data(self, X, reset=False, skip_check_array=bool(schema) or hasattr(X, "columns"))
        if schema is None:
            return select_features(X, rule.feature_names)
        return encode_rows(X, schema, rule, needs_scores=needs_scores)

    def predict(self, X: Any) -> Array:
        """The class of each row, by exact arithmetic. On the training data it reproduces `result_.errors`."""
        features = self._features(X, needs_scores=False)
        return self.classes_[self._places[self.result_.classifier.winners(features)[0]]]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. With one `positive` label against several others, those count as one class."""
        check_is_fitted(self)
        if self.positive is None:
            return super().score(X, y, sample_weight)
        label = self.classes_[self._places[1]]
        return accuracy_score(column_or_1d(y) == label, self.predict(X) == label, sample_weight=sample_weight)

    def decision_function(self, X: Any) -> Floats:
        """The scores, divided by `scale_` and moved just enough to agree with `predict` despite rounding."""
        features = self._features(X)
        scores, winners = class_scores(self.result_.classifier, features)
        with np.errstate(all="ignore"):
            scaled = finite(scores / getattr(self, "scale_", 1.0))
        if isinstance(self.result_.classifier, ArgmaxClassifier):
            return self._for_all_classes(with_greatest(scaled, winners), -np.inf)
        if self._places[0] > self._places[1]:
            return with_signs(-scaled[:, 1], 1 - 2 * winners)
        return with_signs(scaled[:, 1], np.sign(scores[:, 1]))

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities that rise with the scores, and are calibrated on the training rows.

        They are not proved. Under a floor or class weights, `predict` may give the less likely class.
        """
        features = self._features(X)
        if len(self.classes_) == 1:
            return np.ones((features.shape[0], 1))
        scores, winners = class_scores(self.result_.classifier, features)
        calibration = self._calibration()
        chances = self._for_all_classes(calibration.probabilities(scores, winners), 0.0)
        return with_greatest(chances, self._places[winners]) if calibration.follows_rule else chances

    def _for_all_classes(self, columns: Floats, absent: float) -> Floats:
        table = np.full((len(columns), len(self.classes_)), absent)
        table[:, self._places] = columns
        return table


class ExactLinearClassifier(LinearEstimator):
    """The linear classifier with the fewest training errors.

    The parameters are those of `exact01.solve`, but for three defaults: `time_limit` is 10 seconds, `threads`
    is 1, so that a fit which ends in time is reproducible, and `multiclass` applies to three classes or more.

    Attributes:
        result_: The `Result`, with the exact classifier, its errors and the proved lower bound.
        coef_: The weights as floats, shape (1, terms) for two classes and (classes, terms) for more.
        intercept_: Shape (1,) or (classes,).
        scale_: The spread of the training scores, by which `decision_function` divides.
        classes_: The labels, sorted.

    >>> model = ExactLinearClassifier().fit([[1], [2], [3], [4], [5]], ["no", "yes", "no", "yes", "yes"])
    >>> model.result_.errors, model.predict([[0], [9]]).tolist()
    (1, ['no', 'yes'])
    """

    def __init__(
        self,
        *,
        max_features: int | None = None,
        feature_cost: Any = None,
        require: Any = None,
        group_categories: bool = False,
        signs: Any = None,
        integer_weights: int | None = None,
        weight_bounds: Any = None,
        degree: int = 1,
        cuts: Any = None,
        basis: Any = None,
        rbf: int | None = None,
        rbf_width: float | None = None,
        hidden: int | None = None,
        multiclass: str = "auto",
        min_recall: Any = None,
        min_specificity: Any = None,
        min_precision: Any = None,
        objective: str | None = None,
        max_positives: int | None = None,
        fit_intercept: bool = True,
        scale_by: str | int | None = None,
        class_weight: Any = None,
        positive: Any = None,
        missing: str = "error",
        missing_values: Any = None,
        categorical: Any = None,
        engine: str = "auto",
        solver: Any = None,
        time_limit: float | None = 10.0,
        gap: Any = None,
        threads: int | None = 1,
        seed: int = 0,
        certificate: Any = None,
        progress: Any = None,
    ) -> None:
        self.max_features = max_features
        self.feature_cost = feature_cost
        self.require = require
        self.group_categories = group_categories
        self.signs = signs
        self.integer_weights = integer_weights
        self.weight_bounds = weight_bounds
        self.degree = degree
        self.cuts = cuts
        self.basis = basis
        self.rbf = rbf
        self.rbf_width = rbf_width
        self.hidden = hidden
        self.multiclass = multiclass
        self.min_recall = min_recall
        self.min_specificity = min_specificity
        self.min_precision = min_precision
        self.objective = objective
        self.max_positives = max_positives
        self.fit_intercept = fit_intercept
        self.scale_by = scale_by
        self.class_weight = class_weight
        self.positive = positive
        self.missing = missing
        self.missing_values = missing_values
        self.categorical = categorical
        self.engine = engine
        self.solver = solver
        self.time_limit = time_limit
        self.gap = gap
        self.threads = threads
        self.seed = seed
        self.certificate = certificate
        self.progress = progress

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, rewards: Any = None
    ) -> ExactLinearClassifier:
        """Warns with `ConvergenceWarning` unless the optimum is proved. Ctrl-C keeps the best, and raises.

        With `rewards` in place of `y`, the classes are 0 and 1.
        """
        data, classes = self._training_set(X, y, sample_weight, rewards)
        question = Question(data, self._model(len(classes)), from_arguments(Goal, vars(self)))
        self.result_ = solve_question(question, from_arguments(Settings, vars(self)))
        self._keep_fit(data, classes)
        if self.result_.status == "interrupted":
            raise KeyboardInterrupt  # or a grid search would go on to its next fit
        for warning in self.result_.warnings:
            warnings.warn(warning, UserWarning, stacklevel=2)
        if self.result_.status not in ("optimal", "within_gap"):
            warnings.warn(_unproved(self.result_), ConvergenceWarning, stacklevel=2)
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle that is older than some parameter gets its default, and keeps its probabilities."""
        super().__setstate__(ExactLinearClassifier().get_params() | state)
        if "result_" in state and "_saved" not in state:
            self._saved = SavedModel.of(self.result_)
        if "_slope" in state and "_saved" not in state:
            curve = Calibration(self.scale_, state["_slope"], (0.0,) * len(self._places), follows_rule=True)
            self._saved = replace(self._saved, calibration=curve)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # One check expects a class of huge weight to take over the predictions on noise. The true optimum
        # gets that class all right and still wins what it can of the others.
        tags.classifier_tags.poor_score = True
        tags.input_tags.allow_nan = self.missing == "indicator"
        return tags

    def _model(self, classes: int) -> Model:
        model = from_arguments(Model, vars(self))
        return replace(model, multiclass=(model.multiclass or "auto") if classes > 2 else None)


def _shown(classes: Array) -> list[Any]:
    """The labels as a result can hold them."""
    return [
        label if isinstance(label, str | bytes | int | float) else str(label) for label in classes.tolist()
    ]


def _balancing_factors(weights: Weights, codes: Ints) -> dict[int, Fraction]:
    """As in scikit-learn, these give every class the same total weight. Those of `solve` count rows."""
    totals = {code: total for code in np.unique(codes).tolist() if (total := weights.total(codes == code))}
    return {code: sum(totals.values()) / (len(totals) * total) for code, total in totals.items()}


def _floats(numbers: Iterable[Exact]) -> Floats:
    return np.array(
        [float(exact) if -1e308 < exact < 1e308 else math.inf * (1 if exact > 0 else -1) for exact in numbers]
    )


def _unproved(result: Result[Any]) -> str:
    if not result.meets_floors:
        cause = (
            "no classifier meets" if result.status == "infeasible" else "time_limit ran out before one met"
        )
        return f"{cause} the floors, so this is only the closest one found: {listed(result.floors)}"
    if result.objective is not None:
        return f"the optimum is not proved, with {result.objective}; raise time_limit, or use fewer features"
    errors, lower = (f"{float(Fraction(end)):.12g}" for end in (result.errors, result.lower_bound))
    advice = "raise time_limit, or use fewer features"
    if result.status == "heuristic":
        advice = "the fit finished, and result_ says what is proved"
    return f"the optimum is not proved: {errors} errors, against a lower bound of {lower}; {advice}"
