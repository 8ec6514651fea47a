"""`remedy` for a crowd: the shared trial of the ways to train a model, against steerers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, get_args

import numpy as np
import pandas as pd

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.game import Command
from misreport.base.metrics import percent
from misreport.base.tables import Column, Panel
from misreport.games.crowd.harm import SteeredSegment, steering_findings, steering_panels
from misreport.games.crowd.model import CrowdModel
from misreport.games.crowd.policies import Steer
from misreport.games.crowd.schema import CrowdScenario, Way
from misreport.mechanisms.crowds.labels import CrowdLabels
from misreport.scenarios.readers.spreadsheet import csv_bytes
from misreport.sim.building import opened
from misreport.sim.conclusions import players_of
from misreport.sim.intervals import Estimate, Measured
from misreport.sim.results import Answer, Record
from misreport.sim.simulation import Progress
from misreport.sim.trial import Trial

TRAINING, BASELINE, ASSUMED = "training.csv", "chosen", "as written"
IN_WORDS = {
    "chosen": "on the chosen labels",
    "shares": "on the shares of votes",
    "capped": "with each labeler's weight capped",
    "without-suspects": "with the suspects left out",
}
FEWEST_RESAMPLES = 5
NEGLIGIBLE = 0.01  # of a flag rate, and of accuracy


def _with_ends(estimate: Estimate) -> str:
    ends = "" if estimate.low is None else f" ({percent(estimate.low)} to {percent(estimate.high)})"
    return percent(estimate.mean) + ends


@dataclass(frozen=True)
class TriedWay:
    """Flags are in the steered segment, and accuracy is over all items. `shifts` are towards the
    steerers' label, by opponent. `prevented` is a share of the baseline's shift as written."""

    honest_flagged: float
    flagged: float
    shifts: Mapping[str, Estimate]
    prevented: Estimate
    tried: float
    honest_accuracy: float | None
    accuracy: float | None

    columns: ClassVar = (
        Column("honest_flagged", "Flagged if honest", percent),
        Column("flagged", "Flagged", percent),
        Column("prevented", "Shift prevented", _with_ends),
        Column(lambda way: -way.tried, "Worst shift", percent),
        Column("honest_accuracy", "Accuracy if honest", percent),
        Column("accuracy", "Accuracy", percent),
    )


@dataclass(frozen=True, kw_only=True)
class TrainingRanking(Record):
    """`remedies` are the ways of training, the least shifted first."""

    players: Mapping[str, str]
    segment: str
    segment_items: int
    labels_changed: int
    resamples: int
    best: str
    baseline: str
    remedies: Mapping[str, TriedWay]
    steered: list[SteeredSegment]

    def findings(self) -> list[str]:
        plain, best = self.remedies[self.baseline], self.remedies[self.best]
        harm = (
            f"Changing {self.labels_changed:,} labels moves the share of the segment "
            f"“{self.segment}” that the model flags from {percent(plain.honest_flagged)} to "
            f"{percent(plain.flagged)}, and its overall accuracy from "
            f"{percent(plain.honest_accuracy)} to {percent(plain.accuracy)}."
        )
        advice = (
            f"Train {IN_WORDS[self.best]} ({self.best}), which prevents "
            f"{_with_ends(best.prevented)} of the shift."
        )
        answer = f"{harm} {advice}"
        if self.best == self.baseline:
            answer = (
                f"No way of training is shown to resist all the steering that was tried better "
                f"than training {IN_WORDS[self.baseline]}, at about the same accuracy. {harm}"
            )
        return [answer, *steering_findings(self.steered)]

    def panels(self) -> list[Panel]:
        note = (
            f"Flags are among the segment's {self.segment_items:,} items. Models are scored on the "
            f"items that each of {self.resamples} resamples left out, and intervals are of 95%."
        )
        columns = [
            Column(lambda way, name=name: way.shifts[name], name.capitalize(), _with_ends)  # type: ignore[misc]
            for name in self.remedies[self.baseline].shifts
        ]
        opponents = "The next busiest join in, or the steerers change only half as many labels."
        return [
            Panel.of("Ways of training", self.remedies, "Way", note),
            Panel.of("The shift, by who steers", self.remedies, "Way", opponents, columns),
            *steering_panels(self.steered),
        ]


def remedy(scenario: CrowdScenario, progress: Progress | None) -> Answer:
    if scenario.learner is None or not any(g.policy == Steer.name for g in scenario.labelers):
        raise InputError(
            "for a crowd, remedy tries ways to train a model. Give a `learner`, and a group of "
            "labelers whose policy is steer. To try mechanisms, use compare."
        )
    with opened(scenario) as model:
        while model.round < scenario.rounds:
            model.step()
        return _tried(model, progress)


REMEDY = Command(remedy, TrainingRanking, (TRAINING,))


def _tried(model: CrowdModel, progress: Progress | None) -> Answer:
    learner, mechanism, real = model.learner, model.buyer.mechanism, model.real
    assert learner is not None
    cohort = next(c for c in model.roster.cohorts if isinstance(c.policy, Steer))
    name, members = cohort.policy.aim(learner.table)
    label = cohort.policy.class_among(real.names.classes)
    tables = {"honest": real, **_opponents(model, cohort.agents, members, label)}
    resamples, rng = max(model.setting.replications, FEWEST_RESAMPLES), model.streams.sampling
    counts = rng.poisson(size=(resamples, len(members)))
    if not ((counts == 0) & members).any(axis=1).all():
        raise InputError(f"the segment {name!r} has too few items to hold some out. Widen it.")
    towards, ways = 1 if label == learner.positive else -1, get_args(Way)
    rates, accuracies, rules = {}, {}, {}
    for done, way in enumerate(ways, start=1):
        for opponent, table in tables.items():
            masses = learner.masses(table, mechanism, way)
            flags = learner.flags(masses, counts)
            rates[way, opponent] = _resampled(flags.mean(axis=1, where=(counts == 0) & members))
            each = [*map(learner.accuracy, flags, counts == 0)]
            accuracies[way, opponent] = float(np.nanmean(each))
            if table is real:
                rules[way] = _training_rows(real, masses)
        if progress is not None:
            progress(done, len(ways))

    def shift(way: str, opponent: str, sign: int = 1) -> Measured:
        honest, steered = rates[way, "honest"], rates[way, opponent]
        return steered - honest if sign * towards > 0 else honest - steered

    opponents = list(tables)[1:]
    trial = Trial(
        {w: {o: shift(w, o, -1) for o in opponents} for w in ways}, [BASELINE], NEGLIGIBLE
    )
    # A model that flags nothing cannot be steered, so a way must also keep its accuracy.
    least = accuracies[BASELINE, "honest"] - NEGLIGIBLE
    best, whole = (
        trial.best([w for w in ways if accuracies[w, "honest"] >= least]),
        shift(BASELINE, ASSUMED),
    )
    ranking = TrainingRanking(
        players=players_of(model.setting),
        segment=name,
        segment_items=int(members.sum()),
        labels_changed=int(np.count_nonzero(model.reported.labels != real.labels)),
        resamples=resamples,
        best=best,
        baseline=BASELINE,
        remedies={
            way: TriedWay(
                honest_flagged=rates[way, "honest"].mean,
                flagged=rates[way, ASSUMED].mean,
                shifts={opponent: shift(way, opponent).estimate() for opponent in opponents},
                prevented=(whole - shift(way, ASSUMED)).share_of(whole),
                tried=trial.tried(way).mean,
                honest_accuracy=accuracies[way, "honest"],
                accuracy=accuracies[way, ASSUMED],
            )
            for way in trial.ranked(0.0)
        },
        steered=learner.steered(model.reported)[0],
    )
    return Answer(ranking, model.remarks(), files={TRAINING: csv_bytes(rules[best])}, objects=rules)


def _opponents(
    model: CrowdModel, steerers: Array, members: Array, label: int
) -> dict[str, CrowdLabels]:
    """The reports as written; with as many steerers again; and with half of the changes undone."""
    real, reported = model.real, model.reported
    busiest = np.argsort(-real.workloads, kind="stable")
    joining = busiest[~np.isin(busiest, steerers)][: len(steerers)]
    joined = np.isin(real.labelers, joining) & members[real.items]
    undone = model.streams.policies.random(len(real.labels)) < 0.5
    return {
        ASSUMED: reported,
        "twice as many": reported.relabelled(np.where(joined, label, reported.labels)),
        "cautious": reported.relabelled(np.where(undone, real.labels, reported.labels)),
    }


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
