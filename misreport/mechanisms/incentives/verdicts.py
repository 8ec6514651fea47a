"""Can anyone gain by lying? Only a theorem or a complete search says no."""

from dataclasses import dataclass, field
from typing import Literal

from misreport.mechanisms.incentives.stage import Lie, Stage

Verdict = Literal["manipulable", "strategyproof", "stable", "undecided"]
# A verdict on several searches is the least safe of theirs.
SAFETY = {"manipulable": 0, "undecided": 1, "stable": 2, "strategyproof": 2}
BUDGET = 20_000  # outcomes tried for each mechanism, size of group and draw
ENOUGH_GROUPS = 10  # that gain, after which no more are sought


@dataclass(frozen=True, eq=False)
class Finding:
    """A verdict, how it was reached, and each lie that paid, the largest first."""

    verdict: Verdict
    method: str
    tried: int  # agents, or groups
    lies: list[Lie] = field(default_factory=list)
    theorem: str | None = None  # if that is the method


def judge(stage: Stage, size: int, budget: int = BUDGET) -> Finding:
    """Groups of just this size, in which every member strictly gains.

    A theorem on lone liars is tested all the same, since that costs little.
    """
    theorem, lies, tried = stage.theorem(size), [], 0
    attempts, complete = ((), False) if theorem and size > 1 else stage.attempts(size, budget)
    for attempt in attempts:
        tried, complete = tried + 1, complete and attempt.complete
        if attempt.reports is not None and (lie := stage.replay(attempt.agents, attempt.reports)):
            lies.append(lie)
        if size > 1 and len(lies) == ENOUGH_GROUPS:
            break
    if lies:
        lies.sort(key=stage.size_of, reverse=True)
        return Finding("manipulable", "witness", tried, lies)
    if complete:
        return Finding("strategyproof", "complete search", tried)
    if theorem:
        return Finding("strategyproof", f"theorem ({theorem})", tried, theorem=theorem)
    return Finding("undecided", "partial search", tried)


def judge_up_to(stage: Stage, largest: int, budget: int = BUDGET) -> list[Finding]:
    """For each size from 1 to `largest`, the finding on all groups of at most that size."""
    found = [judge(stage, 1, budget)]
    for size in range(2, largest + 1):
        own = judge(stage, size, budget)
        found.append(min(own, found[-1], key=lambda finding: SAFETY[finding.verdict]))
    return found
