"""Can anyone gain by lying on this profile? An unfinished search says "undecided"."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice, product
from typing import Literal

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.classification.concepts.base import among, as_report
from misreport.mechanisms.classification.mechanism import Mechanism, promising_concepts
from misreport.mechanisms.classification.poll import Poll
from misreport.mechanisms.classification.rules import Dictatorship, Erm

Verdict = Literal["manipulable", "strategyproof", "undecided"]
# A verdict on several searches is the least safe of theirs.
SAFETY = {"manipulable": 0, "undecided": 1, "strategyproof": 2}
GAIN = 1e-9  # above the linear program's tolerance
BUDGET = 20_000  # outcomes tried per mechanism, coalition size and draw
BATCH = 20_000  # labels of the joint reports that are tried together


@dataclass(frozen=True, eq=False)
class Witness:
    """Who lies, what they report, what each gains, and the others' mean extra loss."""

    labelers: Array
    reports: Array
    gains: Array
    cost_to_others: float


@dataclass(frozen=True, eq=False)
class Finding:
    """A verdict, how it was reached, and each profitable lie found, the largest first."""

    verdict: Verdict
    method: str
    witnesses: list[Witness]
    theorem: str | None = None  # if that is the method


def replay(
    mechanism: Mechanism, truth: Poll, honest: Poll, labelers: Array, reports: Array
) -> Witness:
    """Run the mechanism with and without the lie, and score both against the truth."""
    before = truth.costs.of(mechanism.decide(honest).mean)
    after = truth.costs.of(mechanism.decide(honest.replacing(labelers, reports)).mean)
    others = truth.weights.copy()
    others[labelers] = 0
    cost = others @ (after - before) / others.sum() if others.any() else 0.0
    return Witness(labelers, reports, (before - after)[labelers], float(cost))


def audit_labelers(mechanism: Mechanism, truth: Poll, honest: Poll) -> Finding:
    """Each labeler alone, against the others' honest reports."""
    everyone = np.arange(len(truth.weights))
    best = mechanism.best_responses(honest, everyone, truth.costs)
    gains = truth.costs.of(mechanism.decide(honest).mean) - best.losses
    lies = [
        replay(mechanism, truth, honest, everyone[[liar]], best.reports[[liar]])
        for liar in np.flatnonzero(gains > GAIN)
    ]
    theorem = mechanism.theorem if _theorems_apply(truth, honest) else None
    # A dictator's exact response rests on the theorem's own argument, so it is no second proof.
    by_argument = theorem and type(mechanism).best_responses is Dictatorship.best_responses
    return _finding(lies, best.exact and not by_argument, theorem)


def audit_coalitions(mechanism: Mechanism, truth: Poll, honest: Poll, size: int) -> Finding:
    """Groups of just this size in which every member strictly gains."""
    if mechanism.group_theorem and _theorems_apply(truth, honest):
        return _finding([], False, mechanism.group_theorem)
    losses = truth.costs.of(mechanism.decide(honest).mean)
    least = truth.costs.of(truth.favourites) if truth.concepts.exact else 0.0
    hopeful = np.flatnonzero(losses > least + GAIN)
    groups = math.comb(len(hopeful), size)
    share = max(BUDGET // max(groups, 1), 8)
    complete, lies = groups * share <= BUDGET, []
    for group in islice(combinations(hopeful, size), BUDGET // share):
        members = np.array(group)
        tried, exhaustive = _joint_reports(mechanism, truth, honest, members, share)
        complete &= exhaustive
        wishes = truth.costs[members]
        while batch := list(islice(tried, max(1, BATCH // honest.reports[members].size))):
            after = wishes.offset + _outcomes(mechanism, honest, members, batch) @ wishes.slope.T
            if len(paying := np.flatnonzero((losses[members] - after).min(axis=1) > GAIN)):
                lies.append(replay(mechanism, truth, honest, members, batch[paying[0]]))
                break
        if len(lies) == 10:
            break
    return _finding(lies, complete, None)


def audit_up_to(mechanism: Mechanism, truth: Poll, honest: Poll, largest: int) -> list[Finding]:
    """For each size from 1 to `largest`, the finding on all groups of at most that size."""
    found = [audit_labelers(mechanism, truth, honest)]
    for size in range(2, largest + 1):
        own = audit_coalitions(mechanism, truth, honest, size)
        found.append(min(own, found[-1], key=lambda finding: SAFETY[finding.verdict]))
    return found


def _theorems_apply(truth: Poll, honest: Poll) -> bool:
    return honest is truth and truth.concepts.exact


def _outcomes(mechanism: Mechanism, honest: Poll, members: Array, tried: list[Array]) -> Array:
    """The mean concept under each joint report."""
    if type(mechanism).decide is not Dictatorship.decide:
        return np.array([mechanism.decide(honest.replacing(members, each)).mean for each in tried])
    # A dictator's report changes only its own part of the lottery, so the changes add up.
    before, joint = mechanism.decide(honest).mean, np.array(tried)
    alone = mechanism.outcomes(honest, np.tile(members, len(joint)), np.concatenate(tried))
    return before + (alone.reshape(joint.shape) - before).sum(axis=1)


def _joint_reports(
    mechanism: Mechanism, truth: Poll, honest: Poll, members: Array, most: int
) -> tuple[Iterator[Array], bool]:
    """At most `most` joint reports to try, and whether they cover all that could matter."""
    like = honest.reports[members]
    concepts = honest.concepts.all_concepts(most)
    # Only under exact minimising are concepts all the reports that need trying.
    rule = type(mechanism).decide if honest.concepts.exact else None
    if rule is Erm.decide and concepts is not None:
        # A coalition that can make a concept win can do so by all reporting it.
        return (as_report(concept, like) for concept in concepts), True
    if rule is Dictatorship.decide:
        choices = [concepts] * len(members)
    else:
        pairs = zip(members, like, strict=True)
        choices = [honest.concepts.all_reports(member, row, most) for member, row in pairs]
    listed = [choice for choice in choices if choice is not None]
    if len(listed) == len(members) and math.prod(map(len, listed)) <= most:
        covered = rule is Dictatorship.decide or all(map(among, like, listed))
        return (as_report(np.array(joint), like) for joint in product(*listed)), covered
    promising = promising_concepts(honest, truth.costs[members], most)[:most]
    return (as_report(concept, like) for concept in promising), False


def _finding(lies: list[Witness], complete: bool, theorem: str | None) -> Finding:
    confirmed = [lie for lie in lies if lie.gains.min() > GAIN]
    if confirmed:
        return Finding("manipulable", "witness", sorted(confirmed, key=lambda w: -w.gains.min()))
    if complete:
        return Finding("strategyproof", "complete search", [])
    if theorem:
        return Finding("strategyproof", f"theorem ({theorem})", [], theorem)
    return Finding("undecided", "partial search", [])
