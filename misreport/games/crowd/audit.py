"""`audit` for a crowd: a labeler who gets more of its real labels adopted by lying."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from misreport.base.errors import InputError, counted, listing
from misreport.base.game import Command
from misreport.base.metrics import MISSING, brief, percent
from misreport.base.own_code import located
from misreport.base.tables import Panel
from misreport.games.crowd.profiles import profile_of
from misreport.games.crowd.reporting import described
from misreport.games.crowd.schema import CrowdScenario
from misreport.games.crowd.wording import introduced
from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.mechanisms.crowds.labels import CrowdLabels
from misreport.mechanisms.crowds.lies import Attempt, best_lie
from misreport.sim.conclusions import unplayed_policies
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress
from misreport.sim.streams import Streams
from misreport.sim.summaries import Remarks

Values = dict[str, Any]
MOST_WORK = 10_000_000  # labels aggregated, for each mechanism


def audit(scenario: CrowdScenario, coalition: int, progress: Progress | None) -> Answer:
    if coalition > 1:
        raise InputError(
            "coalition: a crowd is audited labeler by labeler. For groups, use compare."
        )
    audited, names = {}, scenario.mechanisms()
    with scenario.blamed(), located():
        profile = profile_of(scenario)
        labels = profile.with_known(scenario.gold, Streams(scenario.seed).nature)
        for done, name in enumerate(names, start=1):
            audited[name] = _audited(labels, scenario.create_mechanism(name))
            if progress is not None:
                progress(done, len(names))
    values = {"mechanism": scenario.mechanism, "mechanisms": audited, **described(profile, labels)}
    return Answer(values, profile.remarks + Remarks(unplayed_policies(scenario)))


def _audited(labels: CrowdLabels, mechanism: Aggregator) -> Values:
    """The busiest labelers are tried first, while the work allows. A theorem is tested too."""
    standing, attempts, work = mechanism.aggregate(labels), [], 0
    for labeler in np.argsort(-labels.workloads, kind="stable").tolist():
        attempts.append(best_lie(labels, labels.labels, labeler, mechanism, standing))
        if (work := work + attempts[-1].work) > MOST_WORK:
            break
    best = max(attempts, key=lambda attempt: attempt.gain * len(attempt.rows))
    is_complete = len(attempts) == labels.shape[1] and all(each.complete for each in attempts)
    is_safe = is_complete or mechanism.strategyproof
    method = "a theorem" if mechanism.strategyproof and not best.gain else "a search of concessions"
    return {
        "verdict": "manipulable" if best.gain else "strategyproof" if is_safe else "undecided",
        "method": "every report" if is_complete else method,
        "tried": len(attempts),
        "gaining": sum(attempt.gain > 0 for attempt in attempts),
        "witness": _witness(labels, best) if best.gain else None,
    }


def _witness(labels: CrowdLabels, lie: Attempt) -> Values:
    names, changed = labels.names, lie.report != labels.labels[lie.rows]
    items, reported = labels.items[lie.rows[changed]].tolist(), lie.report[changed].tolist()
    return {
        "labeler": names.labelers[labels.labelers[lie.rows[0]]],
        "labels": len(lie.rows),
        "reports": {names.items[i]: names.classes[c] for i, c in zip(items, reported, strict=True)},
        "adopted_before": round(lie.before * len(lie.rows), 9),
        "adopted_after": round(lie.after * len(lie.rows), 9),
    }


def findings(summary: Mapping[str, Any]) -> list[str]:
    audited, own = summary["mechanisms"], summary["mechanism"]
    each, found = audited[own], []
    if lie := each["witness"]:
        found.append(
            f"Under {introduced(own)}, lying pays for {each['gaining']:,} of the "
            f"{counted(each['tried'], 'labeler')} tried. By changing {len(lie['reports']):,} of "
            f"its {counted(lie['labels'], 'label')}, “{lie['labeler']}” gets "
            f"{_count(lie['adopted_after'])} of its real labels adopted, in place of "
            f"{_count(lie['adopted_before'])}."
        )
    sentences = {
        "manipulable": "A paying lie was found under {}.",
        "strategyproof": "On these labels, no lone labeler can gain by lying under {}.",
        "undecided": "No paying lie was found under {}, but the search was not complete.",
    }
    for verdict in sorted(sentences, key=lambda verdict: verdict != each["verdict"]):
        if names := [name for name in audited if audited[name]["verdict"] == verdict]:
            found.append(sentences[verdict].format(listing(names)))
    return [*found, "A labeler is taken to want each item to come out as it really labelled it."]


def _count(expected: float) -> str:
    return (
        f"{expected:,.0f}"
        if expected == round(expected)
        else f"an expected {brief(expected, digits=5)}"
    )


def panels(summary: Mapping[str, Any]) -> list[Panel]:
    rows = [
        (
            name,
            each["verdict"],
            each["method"],
            f"{each['gaining']:,} of {each['tried']:,}",
            _gain(each["witness"]),
        )
        for name, each in summary["mechanisms"].items()
    ]
    columns = ("Mechanism", "Verdict", "By", "Labelers who gain", "Adopted, for the best lie")
    return [Panel("Profitable lies", columns, rows, "--json has each lie in full.", (0, 1, 2))]


def _gain(lie: Values | None) -> str:
    if lie is None:
        return MISSING
    before, after = (
        percent(lie[f"adopted_{when}"] / lie["labels"]) for when in ("before", "after")
    )
    return f"{before} → {after}"


AUDIT = Command(audit, findings, panels)
