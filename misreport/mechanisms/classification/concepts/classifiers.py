"""A pool of scikit-learn classifiers, fitted on other data before any report is seen."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.ranges import Few, Whole
from misreport.mechanisms.classification.concepts.items import Items
from misreport.mechanisms.classification.concepts.pool import Pool

Model = Literal["logistic", "linear-svm", "tree"]


class Classifiers(Pool, built_in=True):
    """Classifiers fitted on bootstrap samples of the labelled table in `train`.

    Each of the `draws` fits of a model also leans differently towards the positive class, so
    that the pool holds both strict and lenient classifiers.
    """

    name = "classifiers"

    def __init__(
        self,
        items: Items,
        models: tuple[Model, ...] = ("logistic", "linear-svm", "tree"),
        draws: Few = 10,
        seed: Whole = 0,
    ) -> None:
        super().__init__(items)
        if items.examples is None or not models:
            raise InputError("this class needs `models`, and other labelled data in `train`.")
        self._examples, self._labels = items.examples
        if len(np.unique(self._labels)) < 2:
            raise InputError("train: all its rows have the same label. Add some of the other.")
        self._models, self._draws, self._seed = models, draws, seed

    def labelings(self) -> Mapping[str, Array]:
        from misreport.mechanisms.training.bootstrap import stratified_draws
        from misreport.mechanisms.training.linear import classifier

        known, unseen = self._encoded()
        rng = np.random.default_rng(self._seed)
        leans = np.geomspace(1 / 4, 4, self._draws) if self._draws > 1 else np.ones(1)
        pool = {}
        for model in self._models:
            samples = stratified_draws(self._labels, self._draws, len(self._labels), rng)
            for number, (rows, lean) in enumerate(zip(samples, leans, strict=True), start=1):
                fitted = classifier(model, {0: 1.0, 1: lean}).fit(known[rows], self._labels[rows])
                words = f"{model} model {number}, which weighs {self.items.positive} {lean:.2g}x"
                pool[words] = fitted.predict(unseen)
        return pool

    def _encoded(self) -> tuple[Array, Array]:
        import pandas as pd
        from sklearn.feature_extraction.text import TfidfVectorizer

        from misreport.mechanisms.training.encoding import Encoder

        if self.items.text is not None and self._examples.text is not None:
            try:
                reader = TfidfVectorizer(token_pattern=r"\w+").fit(self._examples.text)
            except ValueError:
                raise InputError("train: its texts hold no words. Check `text`.") from None
            return reader.transform(self._examples.text), reader.transform(self.items.text)
        shared = [name for name in self.items.features if name in self._examples.features]
        if not shared:
            raise InputError(
                "`train` shares no feature and no text with the items. Give both the same columns."
            )
        known = pd.DataFrame({name: self._examples.features[name] for name in shared})
        encoder = Encoder(known)
        return encoder(known), encoder(pd.DataFrame(dict(self.items.features))[shared])
