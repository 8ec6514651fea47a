"""`remedy` for a crowd: the shared trial of the ways to train a model, against steerers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from misreport.base.arrays import Array
from misreport.base.errors import InputError, listing
from misreport.base.game import Command
from misreport.base.metrics import percent
from misreport.base.tables import Column, Panel
from misreport.games.crowd.harm import SteeredSegment, steering_findings, steering_panels
from misreport.games.crowd.learner import CrowdLearner
from misreport.games.crowd.model import CrowdModel
from misreport.games.crowd.schema import CrowdScenario
from misreport.games.crowd.steerers import ASSUMED, HOW_THEY_STEER
from misreport.games.crowd.training_trial import BASELINE, HONEST, WAYS, TrainingTrial
from misreport.mechanisms.crowds.labels import CrowdLabels
from misreport.scenarios.readers.spreadsheet import csv_bytes
from misreport.sim.building import opened
from misreport.sim.conclusions import players_of
from misreport.sim.intervals import Estimate
from misreport.sim.results import Answer, Record
from misreport.sim.simulation import Progress

TRAINING = "training.csv"
IN_WORDS = {
    "chosen": "on the chosen labels",
    "shares": "on the shares of votes",
    "capped": "with each labeler's weight capped",
    "without-suspects": "with the suspects left out",
}


def _with_ends(estimate: Estimate) -> str:
    mean, low, high = map(percent, (estimate.mean, estimate.low, estimate.high))
    return mean if low == high else f"{mean} ({low} to {high})"


def _share_prevented(share: float) -> str:
    """Of a small shift, the share can be any multiple."""
    return percent(share) if share >= -1 else "more than doubles it"


@dataclass(frozen=True)
class TriedWay:
    """Flags are in the steered segment, and accuracy is over all items. `shifts` are towards the
    steerers' label, by opponent. `prevented` is a share of the baseline's shift as written,
    if that shift is clear. `floor` is the least such share against any opponent, and the way is
    not shown to prevent anything against those that it is `open_to`."""

    honest_flagged: float
    flagged: float
    shifts: Mapping[str, Estimate]
    prevented: Estimate
    floor: Estimate
    open_to: list[str]
    tried: float
    honest_accuracy: float | None
    accuracy: float | None

    columns: ClassVar = (
        Column("honest_flagged", "Flagged if honest", percent),
        Column("flagged", "Flagged", percent),
        Column("prevented", "Shift prevented", _with_ends),
        Column(lambda way: way.floor.mean, "Least prevented", _share_prevented),
        Column("worst_shift", "Worst shift (points)", lambda shift: f"{100 * shift:.1f}"),
        Column("honest_accuracy", "Accuracy if honest", percent),
        Column("accuracy", "Accuracy", percent),
    )

    @property
    def worst_shift(self) -> float:
        return max(shift.mean or 0.0 for shift in self.shifts.values())


@dataclass(frozen=True, kw_only=True)
class TrainingRanking(Record):
    """`remedies` are the ways of training, the least shifted first. The honest figures are of the
    real table without the `labels_doubted`, which already look steered."""

    players: Mapping[str, str]
    segment: str
    segment_items: int
    labels_changed: int
    labels_doubted: int
    resamples: int
    best: str
    baseline: str
    remedies: Mapping[str, TriedWay]
    steered: list[SteeredSegment]

    def findings(self) -> list[str]:
        return [f"{self._harm()} {self._advice()}", *steering_findings(self.steered)]

    def _harm(self) -> str:
        plain = self.remedies[self.baseline]
        move = (
            f"the share of the segment “{self.segment}” that the model flags from "
            f"{percent(plain.honest_flagged)} to {percent(plain.flagged)}"
        )
        if self.labels_doubted:
            changes = f", with {self.labels_changed:,} simulated changes,"
            return (
                "Your table already looks steered, so honest figures leave out the "
                f"{self.labels_doubted:,} labels in doubt. The whole table"
                f"{changes * bool(self.labels_changed)} moves {move}."
            )
        doubt = " That shift is within chance." * plain.shifts[ASSUMED].spans_zero
        return (
            f"Changing {self.labels_changed:,} labels would move {move}, and its overall accuracy "
            f"from {percent(plain.honest_accuracy)} to {percent(plain.accuracy)}.{doubt}"
        )

    def _advice(self) -> str:
        plain, best = self.remedies[self.baseline], self.remedies[self.best]
        if self.best == self.baseline:
            advice = (
                "No way of training is shown to resist this steering better than training "
                f"{IN_WORDS[self.baseline]}, at about the same accuracy."
            )
            return advice + " Have the doubted labels checked first." * bool(self.labels_doubted)
        advice = f"Train {IN_WORDS[self.best]} ({self.best})"
        if self.labels_doubted and not self.labels_changed:
            advice += f", which flags {percent(best.flagged)}"
        elif best.prevented.side > 0:
            advice += f", which prevents {_with_ends(best.prevented)} of that shift"
        advice += (
            f". Its worst shift against any steerers tried is {100 * best.worst_shift:.1f} points, "
            f"where that of {self.baseline} is {100 * plain.worst_shift:.1f}."
        )
        if best.open_to:
            others = listing(f"“{opponent}”" for opponent in best.open_to)
            advice += f" It is not shown to prevent any of the shift against {others}."
        return advice

    def panels(self) -> list[Panel]:
        note = (
            f"Flags are among the segment's {self.segment_items:,} items. Models are scored on the "
            f"items that each of {self.resamples} resamples left out, and intervals are of 95%."
        )
        columns = [
            Column(lambda way, name=name: way.shifts[name], name.capitalize(), _with_ends)  # type: ignore[misc]
            for name in self.remedies[self.baseline].shifts
        ]
        return [
            Panel.of("Ways of training", self.remedies, "Way", note),
            Panel.of("The shift, by who steers", self.remedies, "Way", HOW_THEY_STEER, columns),
            *steering_panels(self.steered),
        ]


def remedy(scenario: CrowdScenario, progress: Progress | None) -> Answer:
    with opened(scenario) as model:
        if model.learner is None:
            raise InputError(
                "for a crowd, remedy tries ways to train a model. Give a `learner`. To try "
                "mechanisms, use compare."
            )
        while model.round < scenario.rounds:
            model.step()
        return _tried(model, model.learner, progress)


REMEDY = Command(remedy, TrainingRanking, (TRAINING,))


def _tried(model: CrowdModel, learner: CrowdLearner, progress: Progress | None) -> Answer:
    real, reported, trial = model.real, model.reported, TrainingTrial(model, learner, progress)
    ranking = TrainingRanking(
        players=players_of(model.setting),
        segment=trial.aim.segment,
        segment_items=int(trial.aim.members.sum()),
        labels_changed=int(np.count_nonzero(reported.labels != real.labels)),
        labels_doubted=len(real.labels) - len(trial.honest.labels),
        resamples=trial.resamples,
        best=trial.best(),
        baseline=BASELINE,
        remedies={way: _tried_way(trial, way) for way in trial.trial.ranked(0.0)},
        steered=[SteeredSegment.of(found, reported, real) for found in learner.steered(reported)],
    )
    mechanism = model.buyer.mechanism
    rules = {way: _training_rows(real, learner.masses(real, mechanism, way)) for way in WAYS}
    files = {TRAINING: csv_bytes(rules[ranking.best])}
    return Answer(ranking, model.remarks(), files=files, objects=rules)


def _tried_way(trial: TrainingTrial, way: str) -> TriedWay:
    prevented = trial.prevented(way)
    assumed = prevented.get(ASSUMED, Estimate())
    return TriedWay(
        honest_flagged=trial.flagged(way, HONEST, trial.aim.members).mean,
        flagged=trial.flagged(way, ASSUMED, trial.aim.members).mean,
        shifts={opponent: trial.shift(way, opponent).estimate() for opponent in trial.opponents},
        prevented=Estimate() if assumed.low is None else assumed,
        floor=min(prevented.values(), key=lambda share: share.mean or 0, default=Estimate()),
        open_to=[opponent for opponent, share in prevented.items() if share.side <= 0],
        tried=trial.trial.tried(way).mean,
        honest_accuracy=trial.accuracy(way, HONEST),
        accuracy=trial.accuracy(way, ASSUMED),
    )


def _training_rows(labels: CrowdLabels, masses: Array) -> Any:
    """What to train on: an item has a row for each label that it has some weight for."""
    is_negative, items = np.nonzero(masses)
    names = np.array(labels.names.items, object)[items]
    rows = pd.DataFrame(
        {"item": names, "flag": 1 - is_negative, "weight": masses[is_negative, items]}
    )
    return rows.iloc[items.argsort(kind="stable")].reset_index(drop=True)
