"""A user's own scikit-learn classifier, under a name that a scenario can hold."""

import hashlib
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, ClassVar

import cloudpickle
import numpy as np
from pydantic import BeforeValidator

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.naming import Named

SUREST = 1 - 1e-4  # a chance of 1 has no log-odds
REPEATS = 4  # the mean number of copies of a row, where copies stand for weights


class Classifier(Named):
    noun = "classifier"
    estimator: ClassVar[Any]

    @classmethod
    def wrapping(cls, estimator: Any) -> str:
        """The name is that of its class, with a digest of its parameters."""
        from sklearn.base import BaseEstimator, clone, is_classifier

        if not (isinstance(estimator, BaseEstimator) and is_classifier(estimator)):
            raise InputError("this is no scikit-learn classifier. Pass an instance of one.")
        fresh = clone(estimator)
        digest = hashlib.sha256(cloudpickle.dumps(fresh)).hexdigest()[:8]
        if (name := f"{type(fresh).__name__} {digest}") not in cls.known():
            type(type(fresh).__name__, (cls,), {"name": name, "estimator": fresh})
        return name

    @classmethod
    def takes_columns(cls) -> bool:
        """A pipeline that starts with a ColumnTransformer encodes the table's columns itself."""
        from sklearn.compose import ColumnTransformer

        return isinstance(_step(cls.estimator, 0)[1], ColumnTransformer)

    @classmethod
    def takes_text(cls) -> bool:
        """One that starts with a vectoriser encodes text itself."""
        from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

        return isinstance(_step(cls.estimator, 0)[1], CountVectorizer | HashingVectorizer)

    def fit(self, features: Any, labels: Array, seed: int, weights: Array | None = None) -> Any:
        """A fresh copy is fitted. Any `random_state` that is unset takes the seed.

        If it takes no `sample_weight`, rows are repeated in proportion to any unequal `weights`.
        """
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        fresh, weighted = clone(self.estimator), {}
        given, (prefix, last) = fresh.get_params(), _step(fresh, -1)
        unset = [key for key in given if key.endswith("random_state") and given[key] is None]
        if weights is not None and np.ptp(weights):
            if has_fit_parameter(last, "sample_weight"):
                weighted = {f"{prefix}sample_weight": weights}
            else:
                rows = np.arange(len(labels)).repeat(np.ceil(REPEATS * weights).astype(int))
                features, labels = getattr(features, "iloc", features)[rows], labels[rows]
        with _failures(fresh):
            return fresh.set_params(**dict.fromkeys(unset, seed)).fit(features, labels, **weighted)

    @staticmethod
    def predictions(fitted: Any, features: Any) -> Array:
        with _failures(fitted):
            return fitted.predict(features)

    @staticmethod
    def margins(fitted: Any, features: Any) -> Array:
        """For the second of two classes."""
        with _failures(fitted):
            if hasattr(fitted, "decision_function"):
                return np.asarray(fitted.decision_function(features), float)
            return log_odds_of(fitted.predict_proba(features)[:, 1])


# From Python, a scikit-learn classifier may stand for a name.
ModelKey = Annotated[
    str,
    BeforeValidator(lambda given: Classifier.wrapping(given) if hasattr(given, "fit") else given),
]


def _step(estimator: Any, place: int) -> tuple[str, Any]:
    """The first or the last step of any pipelines, after the prefix of its parameters."""
    from sklearn.pipeline import Pipeline

    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[place]
        prefix += f"{name}__"
    return prefix, estimator


def log_odds_of(chances: Array) -> Array:
    chances = chances.clip(1 - SUREST, SUREST)
    return np.log(chances / (1 - chances))


@contextmanager
def _failures(estimator: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = textwrap.shorten(f"{type(error).__name__}: {error}", 200, placeholder="…")
        raise InputError(
            f"your {type(estimator).__name__} failed ({cause}). It gets the features as numbers, "
            "sparse for text, unless it is a pipeline that starts with a ColumnTransformer or a "
            "text vectoriser."
        ) from error
