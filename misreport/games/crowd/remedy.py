"""`remedy` for a crowd: the shared trial of the ways to train a model, against steerers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, get_args

import numpy as np
import pandas as pd

from misreport.base.arrays import Array
from misreport.base.errors import InputError, listing
from misreport.base.game import Command
from misreport.base.metrics import percent
from misreport.base.tables import Column, Panel
from misreport.games.crowd.harm import SteeredSegment, steering_findings, steering_panels
from misreport.games.crowd.model import CrowdModel
from misreport.games.crowd.schema import CrowdScenario, Way
from misreport.games.crowd.steerers import ASSUMED, HOW_THEY_STEER, steerers_of
from misreport.mechanisms.crowds.labels import CrowdLabels
from misreport.scenarios.readers.spreadsheet import csv_bytes
from misreport.sim.building import opened
from misreport.sim.conclusions import players_of
from misreport.sim.intervals import Estimate, Measured
from misreport.sim.results import Answer, Record
from misreport.sim.simulation import Progress
from misreport.sim.trial import Trial

TRAINING, BASELINE, HONEST = "training.csv", "chosen", "honest"
IN_WORDS = {
    "chosen": "on the chosen labels",
    "shares": "on the shares of votes",
    "capped": "with each labeler's weight capped",
    "without-suspects": "with the suspects left out",
}
FEWEST_RESAMPLES = 5
NEGLIGIBLE = 0.01  # of a flag rate, and of accuracy


def _with_ends(estimate: Estimate) -> str:
    mean, low, high = map(percent, (estimate.mean, estimate.low, estimate.high))
    return mean if low == high else f"{mean} ({low} to {high})"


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
        Column(lambda way: way.floor.mean, "Least prevented", percent),
        Column(lambda way: -way.tried, "Worst shift", percent),
        Column("honest_accuracy", "Accuracy if honest", percent),
        Column("accuracy", "Accuracy", percent),
    )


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
        return (
            f"Changing {self.labels_changed:,} labels would move {move}, and its overall accuracy "
            f"from {percent(plain.honest_accuracy)} to {percent(plain.accuracy)}."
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
            f". Its worst shift against any steerers tried is {-100 * best.tried:.1f} points, "
            f"where that of {self.baseline} is {-100 * plain.tried:.1f}."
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
    if scenario.learner is None:
        raise InputError(
            "for a crowd, remedy tries ways to train a model. Give a `learner`. To try "
            "mechanisms, use compare."
        )
    with opened(scenario) as model:
        while model.round < scenario.rounds:
            model.step()
        return _tried(model, progress)


REMEDY = Command(remedy, TrainingRanking, (TRAINING,))


def _tried(model: CrowdModel, progress: Progress | None) -> Answer:
    learner, mechanism, real = model.learner, model.buyer.mechanism, model.real
    assert learner is not None
    steerers = steerers_of(model)
    opponents, (aim, _) = steerers.opponents, steerers.opponents[ASSUMED]
    tables = {HONEST: steerers.honest} | {name: table for name, (_, table) in opponents.items()}
    resamples, rng = max(model.setting.replications, FEWEST_RESAMPLES), model.streams.sampling
    counts, ways = rng.poisson(size=(resamples, len(aim.members))), get_args(Way)
    if not ((counts == 0) & aim.members).any(axis=1).all():
        raise InputError(
            f"the segment {aim.segment!r} has too few items to hold some out. Widen it."
        )
    flags = {}
    for done, way in enumerate(ways, start=1):
        for name, table in tables.items():
            flags[way, name] = learner.flags(learner.masses(table, mechanism, way), counts)
        if progress is not None:
            progress(done, len(ways))

    def rate(way: str, table: str, members: Array = aim.members) -> Measured:
        scored = (counts == 0) & members
        return _resampled((flags[way, table] * scored).sum(axis=1) / scored.sum(axis=1).clip(min=1))

    def accuracy(way: str, table: str) -> float:
        return float(np.nanmean([*map(learner.accuracy, flags[way, table], counts == 0)]))

    def shift(way: str, opponent: str, sign: int = 1) -> Measured:
        own, _ = opponents[opponent]
        honest, steered = (rate(way, table, own.members) for table in (HONEST, opponent))
        is_up = (own.label == learner.positive) == (sign > 0)
        return steered - honest if is_up else honest - steered

    def trial_against(names: Collection[str]) -> Trial:
        return Trial({w: {o: shift(w, o, -1) for o in names} for w in ways}, [BASELINE], NEGLIGIBLE)

    def tried_way(way: str) -> TriedWay:
        wholes = {opponent: shift(BASELINE, opponent) for opponent in opponents}
        # A share has no ends unless the shift is clear. It then still counts towards the floor.
        prevented = {
            opponent: (whole - shift(way, opponent)).share_of(whole)
            for opponent, whole in wholes.items()
            if whole.mean > NEGLIGIBLE
        }
        assumed = prevented.get(ASSUMED, Estimate())
        return TriedWay(
            honest_flagged=rate(way, HONEST).mean,
            flagged=rate(way, ASSUMED).mean,
            shifts={opponent: shift(way, opponent).estimate() for opponent in opponents},
            prevented=Estimate() if assumed.low is None else assumed,
            floor=min(prevented.values(), key=lambda share: share.mean or 0, default=Estimate()),
            open_to=[opponent for opponent, share in prevented.items() if share.side <= 0],
            tried=trial.tried(way).mean,
            honest_accuracy=accuracy(way, HONEST),
            accuracy=accuracy(way, ASSUMED),
        )

    # A model that flags nothing cannot be steered, so a way must also keep its accuracy.
    trial, least = trial_against(opponents), accuracy(BASELINE, HONEST) - NEGLIGIBLE
    able = [w for w in ways if accuracy(w, HONEST) >= least]
    # Nor may it be clearly worse than doing nothing against any of the steerers.
    able = [w for w in able if not any(trial_against([o]).beats(BASELINE, w) for o in opponents)]
    doubted = len(real.labels) - len(steerers.honest.labels)
    # Well-hidden steerers beat every way alike, so the actual ones decide among the ways that are
    # not clearly behind at their worst. Steering that has already happened comes before any other.
    rivals = [] if doubted else able
    able = [w for w in able if not any(trial.beats(rival, w) for rival in rivals)]
    best = trial_against(steerers.actual).best(able)
    ranking = TrainingRanking(
        players=players_of(model.setting),
        segment=aim.segment,
        segment_items=int(aim.members.sum()),
        labels_changed=int(np.count_nonzero(model.reported.labels != real.labels)),
        labels_doubted=doubted,
        resamples=resamples,
        best=best,
        baseline=BASELINE,
        remedies={way: tried_way(way) for way in trial.ranked(0.0)},
        steered=learner.steered(model.reported, real)[0],
    )
    rules = {way: _training_rows(real, learner.masses(real, mechanism, way)) for way in ways}
    return Answer(ranking, model.remarks(), files={TRAINING: csv_bytes(rules[best])}, objects=rules)


def _resampled(values: Array) -> Measured:
    """Each resample stands for a new table, so their spread is the figure's own error."""
    return Measured(float(values.mean()), (values - values.mean()) / np.sqrt(len(values) - 1))


def _training_rows(labels: CrowdLabels, masses: Array) -> Any:
    """What to train on: an item has a row for each label that it has some weight for."""
    is_negative, items = np.nonzero(masses)
    names = np.array(labels.names.items, object)[items]
    rows = pd.DataFrame(
        {"item": names, "flag": 1 - is_negative, "weight": masses[is_negative, items]}
    )
    return rows.iloc[items.argsort(kind="stable")].reset_index(drop=True)
