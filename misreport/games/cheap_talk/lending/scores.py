"""The learner's own score of a row: a model, calibrated on rows that it did not train on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.games.cheap_talk.lending.loans import Inputs, Loans
from misreport.games.cheap_talk.schema import Bootstrapped
from misreport.games.cheap_talk.trained import cached_fit
from misreport.mechanisms.training import Task, Trainer
from misreport.mechanisms.training.calibration import Calibration, calibrated
from misreport.mechanisms.training.classifiers import Classifier, log_odds_of

Margins = Callable[[Inputs], Array]


@dataclass(frozen=True, eq=False)
class Scorer:
    margins: Margins
    calibration: Calibration

    def log_odds(self, inputs: Inputs) -> Array:
        return self.calibration.log_odds(self.margins(inputs))


class CrossFit:
    """Models of some of a table's rows, each of which leaves out some folds of them."""

    def __init__(self, prior: Bootstrapped, loans: Loans, folds: Array, rows: Array) -> None:
        """`folds` has each row's fold, and `rows` marks those to learn from."""
        self._prior, self._loans, self._folds, self._rows = prior, loans, folds, rows
        self._fits: dict[frozenset[int], tuple[Margins, Array, Array]] = {}

    def scorer(self, *held_out: int) -> tuple[Scorer, Array]:
        """One that knows nothing of these folds, and each row's log-odds by a model that did not
        train on it. Those of the other folds come from models that know nothing of these either."""
        margins, own, trained = self._fit(frozenset(held_out))
        unseen = own.copy()
        for fold in np.setdiff1d(self._folds[trained], held_out).tolist():
            _, inner, seen = self._fit(frozenset((*held_out, fold)))
            # Fewer rows are easier to separate, which stretches margins, so match the scales.
            stretch = own[trained].std() / (inner[seen].std() or 1.0)
            left_out, centred = self._folds == fold, inner - inner[seen].mean()
            unseen[left_out] = own[trained].mean() + stretch * centred[left_out]
        calibration = calibrated(unseen[trained], self._loans.labels[trained])
        return Scorer(margins, calibration), calibration.log_odds(unseen)

    def _fit(self, left_out: frozenset[int]) -> tuple[Margins, Array, Array]:
        """The model, its margin for every row, and which rows it trained on."""
        if left_out not in self._fits:
            loans, rows = self._loans, self._rows & ~np.isin(self._folds, list(left_out))
            if len(np.unique(loans.labels[rows])) < 2:
                raise InputError(
                    "too few rows have one of the outcomes to hold some out. Add rows."
                )
            margins = _fitted(self._prior, loans.inputs[np.flatnonzero(rows)], loans.labels[rows])
            self._fits[left_out] = margins, margins(loans.inputs), rows
        return self._fits[left_out]


def trainer_of(prior: Bootstrapped, inputs: Inputs) -> Trainer:
    task = Task(inputs.design.shape[1] - 1, 2, prior.class_weight, prior.device)
    return Trainer.find(prior.model)(task)


def _fitted(prior: Bootstrapped, inputs: Inputs, labels: Array) -> Margins:
    if prior.score is not None:
        scores = inputs.frame.iloc[:, 0].to_numpy()
        margins = partial(_of_score, are_chances=bool(scores.min() >= 0 and scores.max() <= 1))
        own = margins(inputs, 0.0, 1.0)
        # A score of risk falls as the chance of a good row rises.
        sign = 1.0 if own[labels == 1].mean() >= own[labels == 0].mean() else -1.0
        return partial(margins, centre=own.mean(), scale=sign * (own.std() or 1.0))
    if prior.model in Classifier.known():
        fitted = Classifier.create(prior.model).fit(_seen(inputs), labels, prior.seed)
        return partial(_of_classifier, fitted)
    trainer, everything = trainer_of(prior, inputs), np.arange(len(labels))[None]
    (vector,) = cached_fit(trainer, inputs.design[:, :-1], labels, everything, prior.seed)
    return partial(_of_vector, trainer, vector)


def _of_vector(trainer: Trainer, vector: Array, inputs: Inputs) -> Array:
    return trainer.margins(vector, inputs.design[:, :-1])


def _of_classifier(fitted: Any, inputs: Inputs) -> Array:
    return Classifier.margins(fitted, _seen(inputs))


def _seen(inputs: Inputs) -> Any:
    return inputs.frame if len(inputs.frame.columns) else inputs.design[:, :-1]


def _of_score(inputs: Inputs, centre: float, scale: float, are_chances: bool) -> Array:
    scores = inputs.frame.iloc[:, 0].to_numpy()
    return ((log_odds_of(scores) if are_chances else scores) - centre) / scale
