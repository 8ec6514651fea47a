"""A user's own scikit-learn classifier, under a name that a scenario can hold."""

import hashlib
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import cloudpickle
import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.naming import Named

SUREST = 1 - 1e-4  # a chance of 1 has no log-odds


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
        from sklearn.pipeline import Pipeline

        first = cls.estimator
        while isinstance(first, Pipeline):
            first = first[0]
        return isinstance(first, ColumnTransformer)

    def fit(self, features: Any, labels: Array, seed: int) -> Any:
        """A fresh copy is fitted. Any `random_state` that is unset takes the seed."""
        from sklearn.base import clone

        fresh = clone(self.estimator)
        given = fresh.get_params()
        unset = [key for key in given if key.endswith("random_state") and given[key] is None]
        with _failures(fresh):
            return fresh.set_params(**dict.fromkeys(unset, seed)).fit(features, labels)

    @staticmethod
    def margins(fitted: Any, features: Any) -> Array:
        """For the second of two classes."""
        with _failures(fitted):
            if hasattr(fitted, "decision_function"):
                return np.asarray(fitted.decision_function(features), float)
            return log_odds_of(fitted.predict_proba(features)[:, 1])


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
            "unless it is a pipeline that starts with a ColumnTransformer."
        ) from error
