"""What every model offers: fit many samples at once, and predict from parameter vectors."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from misreport.base import limits
from misreport.base.arrays import Array, chunks
from misreport.base.errors import InputError
from misreport.base.naming import Named


@dataclass(frozen=True)
class Task:
    """What is to be learned. No `classes` means a continuous target."""

    features: int
    classes: int
    class_weight: Literal["balanced"] | None = None
    device: str = "cpu"


class Trainer(Named, ABC):
    """A kind of model, each instance of which is a vector of `size` parameters."""

    noun = "model"
    regresses: ClassVar[bool] = False
    threshold: ClassVar[float] = 0.0  # above which a single score means the positive class

    def __init__(self, task: Task, /) -> None:
        if not task.classes and not self.regresses:
            able = " or ".join(name for name, model in self.known().items() if model.regresses)
            raise InputError(
                f"the {self.name} model needs classes, but the target is continuous. Use {able}."
            )
        if task.classes == 1:
            raise InputError("the target has only one class. Choose another `target`.")
        if task.class_weight and not task.classes:
            raise InputError("`class_weight` needs classes, but the target is continuous. Omit it.")
        limits.CLASSES.check(task.classes, "Merge some, or choose another `target`.")
        self.task = task

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of parameters in one model."""

    def fit(self, features: Array, labels: Array, samples: Array, seed: int) -> Array:
        """One parameter vector for each row of `samples`, which holds indices into the table."""
        limits.PARAMETERS.check(len(samples) * self.size, "Use fewer `draws`, or `drop` columns.")
        if not len(samples):
            return np.empty((0, self.size))
        labels, samples = np.asarray(labels), np.asarray(samples)
        import scipy.linalg  # noqa: F401  (it has a BLAS of its own, which must be loaded to be limited)

        # The matrices are small: threads gain little, and on a busy machine they lose a lot.
        with threadpool_limits(1, "blas"):
            return self._fit(np.asarray(features, float), labels, samples, seed)

    def fit_whole(self, features: Array, labels: Array) -> Array:
        """The one model fitted on every row."""
        return self.fit(features, labels, np.arange(len(labels))[None], seed=0)[0]

    def predict(self, vectors: Array, features: Array, dtype: Any = None) -> Array:
        """Each model's class index for each row, or its value if the target is continuous."""
        usual = int if self.task.classes else float
        predicted = np.empty((len(vectors), len(features)), usual if dtype is None else dtype)
        for rows in chunks(len(features), self._cells_per_prediction):
            block = features[rows]
            for models in chunks(len(vectors), len(block) * self._cells_per_prediction):
                predicted[models, rows] = self._decide(self._scores(vectors[models], block))
        return predicted

    def margins(self, vector: Array, features: Array) -> Array:
        """With two classes, each row's score for the positive one. The model's own cut is at 0."""
        scores = self._scores(vector[None], features)[0]
        return scores[-1] - scores[0] if len(scores) > 1 else scores[0] - self.threshold

    def lenient(self, vector: Array, features: Array) -> Array:
        """The unit direction at `vector` that most raises the last class's mean score.

        Where each class has a score, only differences decide anything, so the last class's
        counts relative to the mean of the others.
        """
        contrast = np.full(self.outputs, -1 / max(1, self.outputs - 1))
        contrast[-1] = 1.0
        gradient = self._mean_score_gradient(vector, features, contrast)
        return gradient / np.linalg.norm(gradient)

    def row_weights(self, labels: Array) -> Array:
        """The weight of each label in its sample, which runs along the last axis."""
        weights = np.ones(labels.shape)
        if self.task.class_weight:
            for label in range(self.task.classes):
                members = labels == label
                shares = self.task.classes * members.mean(axis=-1, keepdims=True)
                np.divide(1.0, shares, out=weights, where=members)
        return weights

    @property
    @abstractmethod
    def outputs(self) -> int:
        """The number of scores that a model gives a row."""

    @property
    def _cells_per_prediction(self) -> int:
        return self.outputs

    def _decide(self, scores: Array) -> Array:
        return scores.argmax(axis=1) if self.task.classes else scores[:, 0]

    @abstractmethod
    def _fit(self, features: Array, labels: Array, samples: Array, seed: int) -> Array: ...

    @abstractmethod
    def _scores(self, vectors: Array, features: Array) -> Array:
        """Shaped (models, outputs, rows)."""

    @abstractmethod
    def _mean_score_gradient(self, vector: Array, features: Array, contrast: Array) -> Array:
        """The gradient of contrast · scores, averaged over the rows."""
