"""One model of some items, fitted again and again to other labels."""

from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import AfterValidator

from misreport.base.arrays import Array, chunks
from misreport.base.errors import InputError, unknown
from misreport.mechanisms.training.classifiers import Classifier, ModelKey
from misreport.mechanisms.training.conjugate import ConjugateFits
from misreport.mechanisms.training.encoding import Encoder
from misreport.mechanisms.training.linear import LinearSvm, Logistic
from misreport.mechanisms.training.mlp import torch_device
from misreport.mechanisms.training.trainer import Task

if TYPE_CHECKING:
    from pandas import DataFrame

LINEAR = {model.name: model for model in (Logistic, LinearSvm)}
OURS = (*LINEAR, "mlp")
USUAL_PENALTY = 1.0  # scikit-learn's
BATCH_CELLS = 60_000  # of the fits that are made together, which then stay in the processor's cache
KEPT_BYTES, KEPT_STARTS = 30_000_000, 32
ON_THE_BOUNDARY = 1e-6  # a score this small is a tie, and goes to the negative class


def _checked(name: str) -> str:
    if name not in OURS and name not in Classifier.known():
        raise unknown("model", name, OURS, "From Python, a scikit-learn classifier will do too.")
    return name


RefittedModel = Annotated[ModelKey, AfterValidator(_checked)]


@dataclass(frozen=True, eq=False)
class Examples:
    """What a model sees of the items. Only those in `training` are learned from."""

    columns: "DataFrame"
    text: Sequence[str] | None
    training: Array

    @cached_property
    def encoded(self) -> Any:
        """The columns as `Encoder` gives them, and then the TF-IDF of the training items' words."""
        from scipy import sparse
        from sklearn.feature_extraction.text import TfidfVectorizer

        seen = np.unique(self.training)
        parts = [Encoder(self.columns, seen)(self.columns)] if self.columns.size else []
        if self.text is None:
            return parts[0]
        try:
            reader = TfidfVectorizer().fit([self.text[item] for item in seen])
        except ValueError:
            raise InputError("the items' texts hold no words. Check `text`.") from None
        return sparse.hstack([*map(sparse.csr_array, [*parts, reader.transform(self.text)])], "csr")

    @cached_property
    def for_linear_models(self) -> Any:
        """Most words are in just one training item. Under an L2 penalty their coefficients keep the
        proportions that they have in it, so one column stands for them, and no score changes."""
        from scipy import sparse
        from sklearn.preprocessing import normalize

        if self.text is None:
            return self.encoded
        every, seen = self.encoded, self.encoded[np.unique(self.training)]
        is_lone = (seen != 0).sum(axis=0) == 1
        own = normalize(seen.multiply(is_lone).tocsr())
        return sparse.hstack([every[:, ~is_lone], every @ own[abs(own).sum(axis=1) > 0].T], "csr")


@dataclass(eq=False)
class Refits(ABC):
    """Gives every item's label under the model that some weighted labels train."""

    examples: Examples
    model: str
    penalty: float | None
    device: str
    seed: int

    def __post_init__(self) -> None:
        self.training, self.features = self.examples.training, self.examples.encoded
        self._known: OrderedDict[bytes, Array] = OrderedDict()

    def __call__(self, signed_weights: Array, totals: Array | None = None) -> Array:
        """Each row has a number for each entry of `training`. Its sign is the label, and its size
        the weight. A row's weights sum to its total, or else average 1 where they are not 0."""
        own = signed_weights / np.abs(signed_weights).max(axis=1, keepdims=True).clip(
            min=np.finfo(float).tiny
        )
        # Rounded, so that the same reports make the same fit in whatever order they were added.
        own = np.rint(own * 2.0**30).astype(np.int32)
        keys, width = [sha256(row.tobytes()).digest() for row in own], self.features.shape[0]
        has_positive, has_negative = own.max(axis=1) > 0, own.min(axis=1) < 0
        two_sided = np.flatnonzero(has_positive & has_negative).tolist()
        if new := {keys[row]: row for row in two_sided if keys[row] not in self._known}:
            rows = [*new.values()]
            labels, sizes = own[rows] > 0, np.abs(own[rows], dtype=float)
            sums = np.count_nonzero(sizes, axis=1) if totals is None else totals[rows]
            weights = sizes * (sums / sizes.sum(axis=1))[:, None]
            fitted = self._predictions(labels, weights, [*new], keys)
            self._known.update(zip(new, np.packbits(fitted, axis=1), strict=True))
        # Labels of one class train the model that always gives that class.
        found = np.repeat(1.0 * has_positive[:, None], width, axis=1)
        for row in two_sided:
            self._known.move_to_end(keys[row])
            found[row] = np.unpackbits(self._known[keys[row]], count=width)
        while len(self._known) * (width // 8 + 300) > KEPT_BYTES:
            self._known.popitem(last=False)
        return found

    @abstractmethod
    def _predictions(
        self, labels: Array, weights: Array, keys: list[bytes], asked: list[bytes]
    ) -> Array:
        """For each fit, whether it calls each item positive. `keys` name these fits, and `asked`
        all that were asked for with them."""


class LinearRefits(Refits):
    """Fits that are asked for together are alike, so they start from one that is known."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._design, penalty = self.examples.for_linear_models, self.penalty or USUAL_PENALTY
        trainer = LINEAR[self.model](Task(self._design.shape[1], 2))
        self._fits = ConjugateFits(trainer, self._design[self.training], penalty)
        self._starts: dict[bytes, Array] = {}

    def _predictions(
        self, labels: Array, weights: Array, keys: list[bytes], asked: list[bytes]
    ) -> Array:
        known = next((key for key in asked if key in self._starts), None)
        start = None
        if known is not None:  # it becomes the latest, so that the standing reports' fit is kept
            start = self._starts[known] = self._starts.pop(known)
        found = np.empty((len(labels), self.features.shape[0]), bool)
        for part in chunks(len(labels), max(self._design.shape), BATCH_CELLS):
            vectors = self._fits(2.0 * labels[part] - 1, weights[part], start)
            found[part] = (self._design @ vectors[:, :-1].T).T + vectors[:, -1:] > ON_THE_BOUNDARY
            self._starts.update(zip(keys[part], vectors, strict=True))
        self._starts = dict([*self._starts.items()][-KEPT_STARTS:])
        return found


class NetworkRefits(Refits):
    def _predictions(
        self, labels: Array, weights: Array, keys: list[bytes], asked: list[bytes]
    ) -> Array:
        options = self.penalty or USUAL_PENALTY, torch_device(self.device), self.seed
        from misreport.mechanisms.training.networks import network_scores

        return network_scores(self.features, self.training, labels, weights, *options) > 0


class ClassifierRefits(Refits):
    """A user's classifier gets the encoded features, unless it encodes text or columns itself."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._classifier, examples = Classifier.create(self.model), self.examples
        self._seen, text = self.features, examples.text
        if self._classifier.takes_columns():
            self._seen = examples.columns if text is None else examples.columns.assign(text=text)
        elif self._classifier.takes_text():
            if text is None:
                raise InputError("your pipeline reads text, but the items have none. Set `text`.")
            self._seen = np.array(text, object)

    def _predictions(
        self, labels: Array, weights: Array, keys: list[bytes], asked: list[bytes]
    ) -> Array:
        rows_of, found = getattr(self._seen, "iloc", self._seen), []
        for own, weight in zip(labels.astype(int), weights, strict=True):
            used = np.flatnonzero(weight)
            given = rows_of[self.training[used]], own[used], self.seed, weight[used]
            found.append(Classifier.predictions(self._classifier.fit(*given), self._seen))
        return np.array(found, bool)


def refits_of(
    examples: Examples, model: str, penalty: float | None, device: str = "cpu", seed: int = 0
) -> Refits:
    if device != "cpu" and model != "mlp":
        raise InputError('device: only the mlp model runs on one. Remove it, or set model = "mlp".')
    if penalty is not None and model not in OURS:
        raise InputError("penalty: set this on your classifier itself.")
    kind = LinearRefits if model in LINEAR else NetworkRefits if model in OURS else ClassifierRefits
    return kind(examples, model, penalty, device, seed)
