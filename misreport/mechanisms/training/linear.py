"""Linear models with scikit-learn's default penalties, as coefficients and then intercepts."""

import warnings
from abc import abstractmethod
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from threadpoolctl import threadpool_limits

from misreport.base.arrays import Array, chunks
from misreport.base.errors import InputError, unknown
from misreport.base.progress import TRAINING, advance, counting
from misreport.mechanisms.training.newton import logistic_fits, sigmoid, squared_hinge_fit
from misreport.mechanisms.training.trainer import Trainer

MOST_ITERATIONS = 10_000
# Tighter than the default, so that the spread of a prior is the data's and not the solver's.
TOLERANCE = 1e-6
# Newton's method is cubic in the features; past this many, scikit-learn is the faster.
NEWTON_FEATURES = 300
FITS_CONSULTED = 50


def classifier(model: str, class_weight: str | Mapping[int, float] | None) -> Any:
    """An unfitted, seeded scikit-learn classifier: "logistic", "linear-svm" or "tree"."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC
    from sklearn.tree import DecisionTreeClassifier

    makers = {
        "logistic": partial(LogisticRegression, tol=TOLERANCE, max_iter=MOST_ITERATIONS),
        # The dual solver has the same optimum, but often stalls on repeated rows.
        "linear-svm": partial(LinearSVC, dual=False, tol=TOLERANCE, max_iter=MOST_ITERATIONS),
        "tree": DecisionTreeClassifier,
    }
    if model not in makers:
        raise unknown("classifier", model, makers)
    return makers[model](class_weight=class_weight, random_state=0)


def with_intercept(features: Array) -> Array:
    return np.concatenate([features, np.ones((*features.shape[:-1], 1))], axis=-1)


class Linear(Trainer):
    """One score for two classes or a continuous target; otherwise one score a class."""

    intercept_penalty: ClassVar[float] = 0.0

    @property
    def outputs(self) -> int:
        return self.task.classes if self.task.classes > 2 else 1

    @property
    def size(self) -> int:
        return self.outputs * (self.task.features + 1)

    @property
    def penalty(self) -> Array:
        """The penalty's second derivative in each parameter of one score."""
        return np.append(np.ones(self.task.features), self.intercept_penalty)

    def _scores(self, vectors: Array, features: Array) -> Array:
        coefficients = vectors[:, : -self.outputs].reshape(-1, self.task.features)
        scores = (coefficients @ features.T).reshape(len(vectors), self.outputs, -1)
        scores += vectors[:, -self.outputs :, None]
        return scores

    def _decide(self, scores: Array) -> Array:
        return scores[:, 0] > self.threshold if self.task.classes == 2 else super()._decide(scores)

    def _mean_score_gradient(self, vector: Array, features: Array, contrast: Array) -> Array:
        return np.append(np.outer(contrast, features.mean(axis=0)), contrast)


class MarginClassifier(Linear):
    """A linear classifier whose loss on a row depends on the margin: its score times ±1."""

    @abstractmethod
    def loss_derivatives(self, margins: Array) -> tuple[Array, Array]:
        """The slope and the curvature of the loss at each margin."""

    def _fit(self, features: Array, labels: Array, samples: Array, seed: int) -> Array:
        from sklearn.exceptions import ConvergenceWarning

        self._check_classes(labels, samples)
        model = classifier(self.name, self.task.class_weight)
        vectors = np.empty((len(samples), self.size))
        # The import above may have loaded a BLAS that `fit` could not yet limit.
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("error", ConvergenceWarning)
            # A small draw may hold few rows of each class; that is no sign of a continuous target.
            warnings.filterwarnings("ignore", "The number of unique classes is greater")
            for vector, rows in zip(vectors, counting(TRAINING, samples), strict=True):
                try:
                    model.fit(features[rows], labels[rows])
                except ConvergenceWarning:
                    raise self.not_converged() from None
                vector[:] = np.append(model.coef_, model.intercept_)
        return vectors

    def _check_classes(self, labels: Array, samples: Array) -> None:
        for label in range(self.task.classes):
            if not (labels == label)[samples].any(axis=1).all():
                raise InputError(f"a sample has no row of class {label}; every class needs one.")

    def not_converged(self) -> InputError:
        return InputError(
            f"the {self.name} model did not converge. "
            "Look for extreme values in the features, or choose another `model`."
        )


class Logistic(MarginClassifier, built_in=True):
    """Logistic regression with an L2 penalty; multinomial for many classes."""

    name = "logistic"

    def loss_derivatives(self, margins: Array) -> tuple[Array, Array]:
        doubt = sigmoid(-margins)
        return -doubt, doubt * (1 - doubt)

    def _fit(self, features: Array, labels: Array, samples: Array, seed: int) -> Array:
        if self.task.classes > 2 or self.task.features > NEWTON_FEATURES:
            return super()._fit(features, labels, samples, seed)
        self._check_classes(labels, samples)
        vectors, typical = np.zeros((len(samples), self.size)), np.zeros(self.size)
        for part in chunks(len(samples), max(samples.shape[1], self.size) * self.size, 300_000):
            design, drawn = with_intercept(features[samples[part]]), labels[samples[part]]
            design, columns = _without_empty_columns(design)
            given = (
                design,
                2.0 * drawn - 1,
                self.row_weights(drawn),
                self.penalty[-columns.shape[1] :],
            )
            # Each starts from earlier samples' fits. The optimum is unique, so only time is saved.
            if (fits := logistic_fits(*given, start=typical[columns])) is None:
                raise self.not_converged()
            np.put_along_axis(vectors[part], columns, fits, axis=1)
            typical = vectors[: min(part.stop, FITS_CONSULTED)].mean(axis=0)
            advance(TRAINING, min(part.stop, len(samples)), len(samples))
        return vectors


def _without_empty_columns(design: Array) -> tuple[Array, Array]:
    """A small sample lacks most rare categories, whose coefficients are then 0.

    Gives each sample's last columns once the empty ones are moved to the front, and their numbers.
    """
    used = np.any(design, axis=1)
    columns = used.argsort(axis=1, kind="stable")[:, -used.sum(axis=1).max() :]
    if columns.shape[1] == design.shape[2]:
        return design, np.sort(columns, axis=1)
    return np.array(
        [own.take(kept, axis=1) for own, kept in zip(design, columns, strict=True)]
    ), columns


class LinearSvm(MarginClassifier, built_in=True):
    """A linear support vector machine (squared hinge loss); one against the rest for many."""

    name = "linear-svm"
    intercept_penalty = 1.0  # liblinear treats the intercept as one more coefficient

    def loss_derivatives(self, margins: Array) -> tuple[Array, Array]:
        return -2 * np.maximum(0, 1 - margins), 2.0 * (margins < 1)

    def _fit(self, features: Array, labels: Array, samples: Array, seed: int) -> Array:
        if self.task.features > NEWTON_FEATURES:
            return super()._fit(features, labels, samples, seed)
        self._check_classes(labels, samples)
        vectors = np.empty((len(samples), self.size))
        # Each sample starts from the last one's fit. The optimum is unique, so only time is saved.
        scores = np.zeros((self.outputs, self.task.features + 1))
        for vector, drawn in zip(vectors, counting(TRAINING, samples), strict=True):
            rows, first, copies = np.unique(drawn, return_index=True, return_counts=True)
            design, balance = with_intercept(features[rows]), self.row_weights(labels[drawn])[first]
            for score, label in zip(scores, range(self.task.classes)[-self.outputs :], strict=True):
                members = labels[rows] == label
                # As in liblinear, "the rest" of many classes is not weighted.
                weights = copies * np.where(members | (self.outputs == 1), balance, 1.0)
                fit = squared_hinge_fit(design, 2.0 * members - 1, weights, score)
                if fit is None:
                    raise self.not_converged()
                score[:] = fit
            vector[:] = np.append(scores[:, :-1], scores[:, -1])
        return vectors


class Ridge(Linear, built_in=True):
    """Least squares with an L2 penalty, on a continuous target or on 0/1 for each class."""

    name = "ridge"
    regresses = True
    threshold = 0.5

    def row_weights(self, labels: Array) -> Array:
        # Relabeling turns two classes into real numbers, whose class is the side they lie on.
        return super().row_weights(labels > self.threshold if self.task.classes == 2 else labels)

    def solve(self, design: Array, weights: Array, moments: Array) -> Array:
        """The solution of the normal equations, (XᵀWX + penalty)⁻¹ moments."""
        scaled = design * np.sqrt(weights)[:, None]
        return np.linalg.solve(scaled.T @ scaled + np.diag(self.penalty), moments)

    def _fit(self, features: Array, labels: Array, samples: Array, seed: int) -> Array:
        targets = (
            labels[:, None] == np.arange(self.outputs) if self.outputs > 1 else labels[:, None]
        )
        vectors = np.empty((len(samples), self.size))
        for vector, rows in zip(vectors, counting(TRAINING, samples), strict=True):
            design, weights = with_intercept(features[rows]), self.row_weights(labels[rows])
            solved = self.solve(design, weights, design.T @ (weights[:, None] * targets[rows]))
            vector[:] = np.append(solved[:-1].T, solved[-1])
        return vectors
