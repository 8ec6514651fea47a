"""A classifier that is trained on a crowd's labels to flag one class, and the ways to train it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame
from misreport.games.crowd.harm import SegmentHarm
from misreport.games.crowd.item_table import ItemTable, read_items
from misreport.games.crowd.policies import place_of
from misreport.games.crowd.profiles import profile_of
from misreport.games.crowd.schema import CrowdScenario, Learner, Way
from misreport.mechanisms.crowds.aggregator import Aggregator, normalised, pinned
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels
from misreport.mechanisms.crowds.steering import Steering, steered
from misreport.mechanisms.training.penalty import FOLDS, folds_of, tuned
from misreport.mechanisms.training.refits import Examples, Refits, refits_of
from misreport.scenarios.memory import fingerprint, remembered
from misreport.scenarios.readers import words
from misreport.scenarios.sources import Sources
from misreport.sim.intervals import Measured
from misreport.sim.poor_fit import poor_fit_warnings
from misreport.sim.summaries import Remarks


@dataclass(frozen=True, eq=False)
class CrowdLearner:
    """`answers` say whether each item is of the `positive` class, or are NaN. They come from the
    truth if there is one, and else from the majority of the real labels. `shares` are that
    class's of each item's real labels."""

    section: Learner
    table: ItemTable
    positive: int
    answers: Array
    shares: Array
    refits: Refits
    remarks: Remarks

    def masses(self, labels: CrowdLabels, mechanism: Aggregator, way: Way) -> Array:
        """The weight with which each item is trained on as positive, and as negative."""
        if way == "without-suspects":
            rows = [found.rows for found in self.steered(labels)]
            labels = labels.only(~np.any([np.zeros(len(labels.labels), bool), *rows], axis=0))
        workloads = labels.workloads.clip(min=1)
        votes = labels.votes(
            (workloads.mean() / workloads).clip(max=1) if way == "capped" else None
        )
        weights = votes.sum(axis=1) if way == "capped" else 1.0 * votes.any(axis=1)
        weights = np.where(labels.known == UNKNOWN, weights, weights.max())
        if way in ("shares", "capped"):
            chances = normalised(pinned(votes, labels.known))
        else:
            chances = mechanism.aggregate(labels).chances
        positive = chances[:, self.positive]
        return np.array([positive, 1 - positive]) * weights / weights[weights > 0].mean()

    def flags(self, masses: Array, counts: Array) -> Array:
        """For each row of `counts`, what is flagged by a model that has each item that often."""
        weights = np.hstack([counts * masses[0], -counts * masses[1]])
        with blame("learner"):
            return self.refits(weights, np.abs(weights).sum(axis=1))

    def held_out_flags(self, labels: CrowdLabels, mechanism: Aggregator) -> Array:
        """Each item is judged by a model that was trained on the other folds."""
        return self._folded(self.masses(labels, mechanism, self.section.training))

    def _folded(self, masses: Array) -> Array:
        count = len(self.answers)
        folds = folds_of(count, self.section.seed)
        flags = self.flags(masses, 1.0 * (folds != np.arange(FOLDS)[:, None]))
        return flags[folds, np.arange(count)]

    @cached_property
    def fit_warnings(self) -> list[str]:
        """On the model of the majority of the real labels."""
        masses, scored = _majority(self.shares), ~np.isnan(self.answers)
        if not scored.any():
            return []
        fit, constant = (
            Measured.of(1.0 * (flags != self.answers)[scored])
            for flags in (self._folded(masses), masses[0].sum() > masses[1].sum())
        )
        return poor_fit_warnings(fit, constant, "learner.model")

    def accuracy(self, flags: Array, members: Array | bool = True) -> float:
        scored = ~np.isnan(self.answers) & members
        return float(np.mean(flags[scored] == self.answers[scored])) if scored.any() else np.nan

    def harm(
        self, honest: Array, flags: Array, segments: Mapping[str, Array]
    ) -> dict[str, SegmentHarm]:
        """For all items, these segments, and the values of the scenario's columns."""
        every = {"all items": np.ones(len(flags), bool), **segments, **self.table.by_value}
        return {
            name: SegmentHarm(
                int(own.sum()),
                *(each[own].mean() for each in (honest, flags)),
                *(self.accuracy(each, own) for each in (honest, flags)),
            )
            for name, own in every.items()
        }

    def steered(self, labels: CrowdLabels) -> list[Steering]:
        return steered(labels, *self.table.searched)


def learner_of(scenario: CrowdScenario) -> CrowdLearner | None:
    if (section := scenario.learner) is None:
        return None
    key = f"learner {fingerprint(scenario, 'profile', 'learner')}"
    return remembered(key, lambda: _built(scenario, section))


def _built(scenario: CrowdScenario, section: Learner) -> CrowdLearner:
    profile, sources = profile_of(scenario), Sources(scenario.files)
    labels = profile.labels
    with blame("learner"):
        table = read_items(section, labels.names.items, sources)
        positive = _positive(section, labels)
        shares = normalised(labels.votes())[:, positive]
        refits, tuning = _refits(section, table, shares)
    if scenario.has_truth:
        answers = np.where(profile.truth == UNKNOWN, np.nan, profile.truth == positive)
    else:
        answers = np.where(shares == 0.5, np.nan, shares > 0.5)
    against = "the truth" if scenario.has_truth else "the majority of the real labels"
    note = (
        f"The model flags the class {labels.names.classes[positive]!r}. It is scored against "
        f"{against}, on items that it was not trained on."
    )
    remarks = Remarks([*sources.notes, note, *tuning], sources.warnings)
    return CrowdLearner(section, table, positive, answers, shares, refits, remarks)


def _majority(shares: Array) -> Array:
    """The masses of the majority's labels. A tied item has none."""
    return 1.0 * np.array([shares > 0.5, shares < 0.5])


def _refits(section: Learner, table: ItemTable, shares: Array) -> tuple[Refits, list[str]]:
    """Each item is two rows, one for each label, so that it may have a share of both."""
    examples = Examples(table.features, table.text, np.tile(np.arange(len(shares)), 2))
    refits = refits_of(examples, section.model, section.penalty, section.device, section.seed)
    positive, negative = _majority(shares)
    return tuned(refits, np.hstack([positive, -negative]))


def _positive(section: Learner, labels: CrowdLabels) -> int:
    classes = labels.names.classes
    if section.positive is not None:
        return place_of(section.positive, classes, "positive class")
    places = [place for place, name in enumerate(classes) if words.fold(name) in words.POSITIVE]
    if len(classes) != 2 or len(places) != 1:
        raise InputError("cannot tell which class the model should flag. Set `positive`.")
    return places[0]
