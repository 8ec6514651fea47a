"""`solve` for a crowd: what each mechanism makes of the real labels, and who looks suspect."""

from dataclasses import replace

import numpy as np
import pandas as pd

from misreport.base.arrays import Array, drawn_from, spread
from misreport.base.game import Command
from misreport.base.own_code import located
from misreport.games.crowd.harm import SteeredSegment
from misreport.games.crowd.learner import learner_of
from misreport.games.crowd.profiles import profile_of, scored, scoring_remarks, size_of
from misreport.games.crowd.schema import CrowdScenario, Prices
from misreport.games.crowd.solution import (
    SUSPECT,
    UNSURE,
    Aggregation,
    ConfidenceBand,
    CrowdSolution,
    Group,
    Purchase,
    Suspect,
)
from misreport.mechanisms.crowds.aggregator import Consensus
from misreport.mechanisms.crowds.confidence import Evidence, confidence, gains_of_another_round
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels
from misreport.mechanisms.crowds.suspicion import Assessment, assessed
from misreport.scenarios.readers.spreadsheet import csv_bytes
from misreport.sim.conclusions import players_of
from misreport.sim.results import Answer
from misreport.sim.streams import Streams
from misreport.sim.summaries import Remarks

LABELS, LABELERS, NEXT = "labels.csv", "labelers.csv", "next.csv"
FIRST = 0.1  # of the open items; what is bought next is valued on this many
WORTH_TELLING = 0.02  # a gain in accuracy
MOST_LISTED, MOST_DRAWN = 10, 2000
CONFIDENCES = (0.0, 0.5, 0.7, UNSURE, 0.99)


def solve(scenario: CrowdScenario) -> Answer:
    streams = Streams(scenario.seed)
    with scenario.blamed(), located():
        profile = profile_of(scenario)
        labels = profile.with_known(scenario.gold, streams.nature)
        learner = learner_of(scenario)
        mechanisms = {name: scenario.create_mechanism(name) for name in scenario.mechanisms()}
        outcomes = {name: mechanism.aggregate(labels) for name, mechanism in mechanisms.items()}
    truth, is_open = scored(profile.truth, labels), labels.known == UNKNOWN
    own = outcomes[scenario.mechanism]
    chosen = drawn_from(own.chances, streams.sampling.random(len(truth)))
    informed = labels.knowing(profile.truth)
    evidence = Evidence.of(informed)
    sure = confidence(evidence, chosen, profile.truth, labels.known)
    items = _items(labels, chosen, sure)
    each = max(2, int(items["labels"].median()))  # one more label would only make a tie
    gains = gains_of_another_round(evidence, chosen, sure, each)
    ordered, purchase = _next(
        items.assign(has_truth=truth != UNKNOWN), gains, each, scenario.prices
    )
    assessment = assessed(informed)
    people = _labelers(informed, assessment, own)
    steered = None
    if learner:
        steered = [SteeredSegment.of(found, labels, labels) for found in learner.steered(labels)]
        aims = {name: found.segment for found in steered[::-1] for name in found.labelers}
        people["steers"] = [aims.get(name, "") for name in people["labeler"]]
    suspects = people[people["suspicion"] >= SUSPECT]
    solution = CrowdSolution(
        players=players_of(scenario),
        mechanism=scenario.mechanism,
        mechanisms={
            name: Aggregation(
                accuracy=outcome.agreement(truth),
                strategyproof=mechanisms[name].strategyproof,
                lacks_known_items=mechanisms[name].needs_known and not scenario.gold,
                disagreement={
                    other: 1 - outcome.overlap(outcomes[other], is_open)
                    for other in outcomes
                    if other != name
                },
            )
            for name, outcome in outcomes.items()
        },
        crowd=size_of(profile, labels),
        unsure_items=int(np.count_nonzero(sure < UNSURE)),
        by_confidence=_by_confidence(sure[is_open], chosen[is_open], truth[is_open]),
        suspects=len(suspects),
        suspects_labels=suspects["labels"].sum() / len(labels.labels),
        most_suspect=[
            Suspect(row.labeler, row.labels, row.suspicion, row.agreement, row.reason)
            for row in people[assessment.is_judged[people.index]].head(MOST_LISTED).itertuples()
        ],
        unjudged=int(np.count_nonzero(~assessment.is_judged)),
        rings=_groups(people, "ring", assessment),
        camps=_groups(people, "camp", assessment),
        calibrated_on=int(np.count_nonzero(profile.truth != UNKNOWN)),
        accuracy_if_told=_accuracy_if_told(evidence, chosen, truth),
        next=purchase,
        steered=steered,
    )
    drawn = people.iloc[spread(len(people), MOST_DRAWN)]
    sketch = {name: drawn[name].to_numpy() for name in ("labels", "suspicion", "agreement")}
    files = {LABELS: csv_bytes(items), LABELERS: csv_bytes(people), NEXT: csv_bytes(ordered)}
    remarks = profile.remarks + (learner.remarks if learner else Remarks())
    if any(group.policy != "truthful" for group in scenario.labelers):
        remarks += Remarks(["No label is changed here. Only `run` plays the scenario's groups."])
    remarks += scoring_remarks(scenario, profile, labels)
    return Answer(solution, remarks, {"labelers": sketch}, files=files)


SOLVE = Command(solve, CrowdSolution, (LABELS, LABELERS, NEXT))


def _accuracy_if_told(evidence: Evidence, chosen: Array, truth: Array) -> float | None:
    """That of the model which learned from the other answers, if it is clearly the better."""
    tested = truth != UNKNOWN
    told, untold = (1 * (each == truth)[tested] for each in (evidence.model.argmax(axis=1), chosen))
    least = max(WORTH_TELLING * len(told), 3 * np.sqrt(np.count_nonzero(told - untold)))
    return float(told.mean()) if (told - untold).sum() > least else None


def _items(labels: CrowdLabels, chosen: Array, sure: Array) -> pd.DataFrame:
    votes = labels.votes()
    return pd.DataFrame(
        {
            "item": labels.names.items,
            "label": np.array(labels.names.classes, object)[chosen],
            "confidence": sure.round(6),
            "share": (votes[np.arange(len(chosen)), chosen] / votes.sum(axis=1)).round(6),
            "labels": votes.sum(axis=1).astype(int),
            "known": labels.known != UNKNOWN,
        }
    )


def _next(
    items: pd.DataFrame, gains: Array, each: int, prices: Prices | None
) -> tuple[pd.DataFrame, Purchase | None]:
    """The open items, by what `each` more labels gain; or verifying, if that is the buy."""
    table = items.assign(gain=gains.round(6), gain_if_verified=(1 - items["confidence"]).round(6))
    table = table[~table.pop("known")]
    if table.empty:
        return table, None
    count = max(1, round(FIRST * len(table)))
    again, verified = (table[c].nlargest(count).sum() for c in ("gain", "gain_if_verified"))
    worth = each * verified / again if again else None
    purchase = Purchase(count, each, again, verified, worth, None)
    if prices is not None:
        is_cheaper = worth is None or prices.answer < worth * prices.label
        purchase = replace(purchase, buy="answers" if is_cheaper else "labels")
    order = "gain_if_verified" if purchase.buy == "answers" else ["gain", "gain_if_verified"]
    return table.sort_values(order, ascending=False, kind="stable"), purchase


def _labelers(labels: CrowdLabels, found: Assessment, own: Consensus) -> pd.DataFrame:
    """The most suspect first. Here the whole truth is known.

    Scores keep their digits, since the extremes differ only in those.
    """
    answers = labels.known[labels.items]
    right = np.where(answers == UNKNOWN, np.nan, labels.labels == answers)
    return pd.DataFrame(
        {
            "labeler": labels.names.labelers,
            "labels": labels.workloads,
            "suspicion": found.suspicion,
            "agreement": own.adopted(labels).round(6),
            "accuracy": labels.by_labeler(right).round(6),
            "ring": pd.Series(found.rings, dtype=object).where(found.rings > 0, ""),
            "camp": pd.Series(found.camps, dtype=object).where(found.camps > 0, ""),
            "reason": found.reasons,
        }
    ).sort_values(["suspicion", "labels"], ascending=False, kind="stable")


def _groups(people: pd.DataFrame, column: str, found: Assessment) -> list[Group]:
    members = people[people[column] != ""].sort_values("labels", ascending=False, kind="stable")
    return [
        Group(
            members=own["labeler"].tolist(),
            labels=own["labels"].sum() / people["labels"].sum(),
            doubtful=bool(found.is_doubted[own.index].any()) or None,
        )
        for _, own in members.groupby(column)
    ]


def _by_confidence(sure: Array, chosen: Array, truth: Array) -> list[ConfidenceBand]:
    """How far a stated confidence can be believed, where there is a truth to tell by."""
    bands, rows = np.searchsorted(CONFIDENCES, sure, "right") - 1, []
    for band in np.unique(bands).tolist():
        right = (chosen == truth)[(bands == band) & (truth != UNKNOWN)]
        rows.append(
            ConfidenceBand(
                from_=CONFIDENCES[band],
                to=(*CONFIDENCES, 1.0)[band + 1],
                items=int(np.count_nonzero(bands == band)),
                confidence=sure[bands == band].mean(),
                accuracy=right.mean() if len(right) else None,
            )
        )
    return rows
