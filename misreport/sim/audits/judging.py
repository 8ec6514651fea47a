"""Each mechanism's verdict over all the draws of private data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from misreport.base.errors import listing
from misreport.mechanisms.incentives.stage import Lie, Stage
from misreport.mechanisms.incentives.verdicts import SAFETY, Finding, Verdict, judge_up_to
from misreport.sim.audits.summary import Scope

LISTED_WITNESSES = 20


@dataclass(frozen=True, kw_only=True)
class Witness:
    """A lie that was replayed and paid. `agents` are rows from 0, and `lies` is it in words.

    `before` and `after` describe the outcome, where the game can.
    """

    draw: int
    agents: Sequence[int]
    names: Sequence[str]
    reports: Any
    gains: Sequence[float]
    cost_to_others: float | None  # some audits of format 1 did not keep it
    lies: Sequence[str]
    before: str | None = None
    after: str | None = None

    @property
    def who(self) -> str:
        return listing(self.names, 3)

    @property
    def gain(self) -> float:
        """That of the member who gains least."""
        return min(self.gains)


@dataclass(frozen=True, kw_only=True)
class Search:
    """The least safe finding of any draw, on groups of up to some size.

    It counts the agents or groups that were `tried`, and those that were found `gaining`.
    """

    verdict: Verdict
    method: str
    theorem: str | None
    tried: int
    gaining: int
    witness: Witness | None
    witnesses: Sequence[Witness]


@dataclass(frozen=True, kw_only=True)
class Judgement(Search):
    """One mechanism. Its own fields are on lone liars, and the shares are of the draws."""

    coalitions: Mapping[int, Search]
    manipulable_share: float
    undecided_share: float

    @property
    def least_safe(self) -> Search:
        """Of all the sizes of group; the smallest, where they tie."""
        return min([self, *self.coalitions.values()], key=lambda search: SAFETY[search.verdict])

    @property
    def lies_by_size(self) -> list[list[Witness]]:
        """Each lie once, though a larger coalition's verdict may rest on a smaller one's lie."""
        searches: dict[int, Search] = {1: self, **self.coalitions}
        return [[w for w in s.witnesses if len(w.names) == size] for size, s in searches.items()]


# Called with the stage, the lie and the number of the draw, while that draw is still current.
Witnessing = Callable[[Any, Lie, int], Witness]


def judged(
    draws: Iterable[Mapping[str, Stage]], witness: Witnessing, scope: Scope
) -> dict[str, Judgement]:
    """Each draw gives a stage of honest reports for every mechanism."""
    kept: dict[str, dict[int, Search]] = {}
    lone: dict[str, list[Verdict]] = {}
    for draw, stages in enumerate(draws, start=1):
        for name, stage in stages.items():
            searches = kept.setdefault(name, {})
            # No later draw can overturn a witness, so those sizes need no more searching.
            open_sizes = [size - 1 for size, search in searches.items() if search.witness]
            largest = min(scope.coalition, len(stage.before), *open_sizes)
            found = judge_up_to(stage, largest, scope.budget)
            lone.setdefault(name, []).append(found[0].verdict)
            for size, finding in enumerate(found, start=1):
                if size not in searches or SAFETY[finding.verdict] < SAFETY[searches[size].verdict]:
                    listed = finding.lies[:LISTED_WITNESSES]
                    searches[size] = _search(finding, [witness(stage, lie, draw) for lie in listed])
    return {
        name: Judgement(
            **vars(searches.pop(1)),
            coalitions=searches,
            manipulable_share=lone[name].count("manipulable") / len(lone[name]),
            undecided_share=lone[name].count("undecided") / len(lone[name]),
        )
        for name, searches in kept.items()
    }


def _search(finding: Finding, witnesses: list[Witness]) -> Search:
    return Search(
        verdict=finding.verdict,
        method=finding.method,
        theorem=finding.theorem,
        tried=finding.tried,
        gaining=len(finding.lies),
        witness=witnesses[0] if witnesses else None,
        witnesses=witnesses,
    )


def witnessed(lie: Lie) -> dict[str, Any]:
    """The fields of a `Witness` that need no words."""
    arrays = {name: getattr(lie, name).tolist() for name in ("agents", "reports", "gains")}
    return {**arrays, "cost_to_others": lie.cost_to_others}
