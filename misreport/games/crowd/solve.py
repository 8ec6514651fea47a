"""`solve` for a crowd: what each mechanism makes of the real labels, and who looks suspect."""

import numpy as np
import pandas as pd

from misreport.base.arrays import Array, drawn_from, spread
from misreport.base.game import Command
from misreport.base.own_code import located
from misreport.games.crowd.profiles import profile_of, scored, scoring_remarks, size_of
from misreport.games.crowd.schema import CrowdScenario
from misreport.games.crowd.solution import (
    SUSPECT,
    UNSURE,
    Aggregation,
    ConfidenceBand,
    CrowdSolution,
    Suspect,
)
from misreport.mechanisms.crowds.aggregator import Aggregator, Consensus
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels
from misreport.mechanisms.crowds.suspicion import suspicion
from misreport.scenarios.readers.spreadsheet import csv_bytes
from misreport.sim.conclusions import players_of
from misreport.sim.results import Answer
from misreport.sim.streams import Streams
from misreport.sim.summaries import Remarks

LABELS, LABELERS = "labels.csv", "labelers.csv"
MOST_LISTED, MOST_DRAWN = 10, 2000
CONFIDENCES = (0.0, 0.5, 0.7, UNSURE, 0.99)


def solve(scenario: CrowdScenario) -> Answer:
    streams = Streams(scenario.seed)
    with scenario.blamed(), located():
        profile = profile_of(scenario)
        labels = profile.with_known(scenario.gold, streams.nature)
        mechanisms = {name: scenario.create_mechanism(name) for name in scenario.mechanisms()}
        outcomes = {name: mechanism.aggregate(labels) for name, mechanism in mechanisms.items()}
    truth, is_open = scored(profile.truth, labels), labels.known == UNKNOWN
    own = outcomes[scenario.mechanism]
    chosen = drawn_from(own.chances, streams.sampling.random(len(truth)))
    confidence = own.beliefs[np.arange(len(chosen)), chosen]
    # With no known items this is Dawid–Skene. With them, liars cannot pass for the consensus.
    judge = outcomes.get("anchored") or Aggregator.create("anchored").aggregate(labels)
    people = _labelers(labels, judge, own)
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
        unsure_items=int(np.count_nonzero(confidence < UNSURE)),
        by_confidence=_by_confidence(confidence[is_open], chosen[is_open], truth[is_open]),
        suspects=len(suspects),
        suspects_labels=suspects["labels"].sum() / len(labels.labels),
        most_suspect=[Suspect(*row) for row in people.head(MOST_LISTED).itertuples(index=False)],
    )
    drawn = people.iloc[spread(len(people), MOST_DRAWN)]
    sketch = {name: drawn[name].to_numpy() for name in ("labels", "suspicion", "agreement")}
    files = {LABELS: csv_bytes(_items(labels, chosen, confidence)), LABELERS: csv_bytes(people)}
    remarks = profile.remarks
    if any(group.policy != "truthful" for group in scenario.labelers):
        remarks += Remarks(["No label is changed here. Only `run` plays the scenario's groups."])
    remarks += scoring_remarks(scenario, profile, labels)
    return Answer(solution, remarks, {"labelers": sketch}, files=files)


SOLVE = Command(solve, CrowdSolution, (LABELS, LABELERS))


def _items(labels: CrowdLabels, chosen: Array, confidence: Array) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "item": labels.names.items,
            "label": np.array(labels.names.classes, object)[chosen],
            "confidence": confidence.round(6),
            "labels": np.bincount(labels.items, minlength=len(chosen)),
            "known": labels.known != UNKNOWN,
        }
    )


def _labelers(labels: CrowdLabels, judge: Consensus, own: Consensus) -> pd.DataFrame:
    """The most suspect first. Scores keep their digits, since the extremes differ only in those."""
    people = {
        "labeler": labels.names.labelers,
        "labels": labels.workloads,
        "suspicion": suspicion(labels, judge.beliefs),
        "agreement": own.adopted(labels).round(6),
    }
    return pd.DataFrame(people).sort_values(["suspicion", "labels"], ascending=False, kind="stable")


def _by_confidence(confidence: Array, chosen: Array, truth: Array) -> list[ConfidenceBand]:
    """How far a stated confidence can be believed, where there is a truth to tell by."""
    bands, rows = np.searchsorted(CONFIDENCES, confidence, "right") - 1, []
    for band in np.unique(bands).tolist():
        right = (chosen == truth)[(bands == band) & (truth != UNKNOWN)]
        rows.append(
            ConfidenceBand(
                from_=CONFIDENCES[band],
                to=(*CONFIDENCES, 1.0)[band + 1],
                items=int(np.count_nonzero(bands == band)),
                confidence=confidence[bands == band].mean(),
                accuracy=right.mean() if len(right) else None,
            )
        )
    return rows
