"""`audit` for a leaderboard: the fewest votes or voters that change its leader, or a place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.base.errors import InputError, counted, listing
from misreport.base.own_code import located
from misreport.base.tables import Column, Panel
from misreport.games.leaderboard.profiles import Profile, profile_of
from misreport.games.leaderboard.schema import LeaderboardScenario
from misreport.mechanisms.leaderboard.fit import ranks
from misreport.mechanisms.leaderboard.rigging import Goal, Rigging, VoterSearch, VoteSearch
from misreport.mechanisms.leaderboard.votes import WORDS
from misreport.sim.audits.summary import AuditSummary, Scope
from misreport.sim.findings import Findings
from misreport.sim.results import Answer, Record

WAYS = {
    "flip": "votes to flip",
    "drop": "votes to drop",
    "add": "votes to add",
    "voters": "voters to answer otherwise",
}
DEEDS = {
    "flip": "Flipping {:,} of the {}",
    "drop": "Dropping {:,} of the {}",
    "add": "Adding {:,} to the {}",
}


@dataclass(frozen=True)
class Change:
    left: str
    right: str
    winner: str
    votes: int


@dataclass(frozen=True, kw_only=True)
class Fewest(Record):
    """A witness, and the `leader` and the contestant's `rank` after it. With none, `count` is None.

    `changes` are the votes as they stand for flip and drop, and as they are to be for the others.
    """

    count: int | None
    least_possible: bool = False
    leader: str | None = None
    rank: int | None = None
    changes: Sequence[Change] = ()
    rows: Sequence[int] | None = None
    names: Sequence[str] | None = None

    @property
    def shown_as(self) -> str:
        if self.count is None:
            return "none was found"
        return "the least possible" if self.least_possible else "the least found"

    columns = (
        Column("count", "Fewest", "{:,}".format),
        Column("shown_as", "That is", str),
        Column("rank", "Its rank then"),
        Column("leader", "Leader then", str),
    )


@dataclass(frozen=True, kw_only=True)
class LeaderboardAudit(AuditSummary):
    """The `contestant` is to move from its `rank` to `place`, or beyond."""

    mechanism: str
    votes: int
    contestant: str
    rank: int
    place: int
    fewest: Mapping[str, Fewest]
    knows_voters: bool
    lone_voters: Sequence[str]

    @classmethod
    def carry_out(cls, scenario: Any, scope: Scope) -> Answer:
        with scenario.blamed(), located():
            profile, ranker = profile_of(scenario), scenario.ranker()
            votes = profile.votes
            standing = ranks(ranker.rank(votes))
            goal = _goal(scenario, profile, standing)
            found, lone = dict.fromkeys(WAYS, Fewest(count=None)), []
            for done, kind in enumerate(("flip", "drop", "add"), start=1):
                search = VoteSearch(votes, ranker, goal, scope.budget, kind)  # type: ignore[arg-type]
                found[kind] = _witness(profile, goal, search.fewest())
                scope.advance(done, len(WAYS))
            if profile.voters:
                people = VoterSearch(votes, ranker, goal, scope.budget)
                found["voters"] = _witness(profile, goal, people.fewest())
                lone = [profile.voters[voter] for voter in people.lone]
                if found["voters"].count == 1:  # it may come from the complete search
                    lone = lone or [*found["voters"].names]  # type: ignore[misc]
        audit = cls(
            verdict="manipulable" if any(each.count for each in found.values()) else "undecided",
            mechanism=scenario.mechanism,
            votes=int(votes.counts.sum()),
            contestant=votes.names[goal.contestant],
            rank=int(standing[goal.contestant]),
            place=goal.place,
            fewest=found,
            knows_voters=bool(profile.voters),
            lone_voters=lone,
        )
        return Answer(vars(audit), profile.remarks)

    @property
    def aim(self) -> str:
        if (self.rank, self.place) == (1, 2):
            return f"take first place from {self.contestant}"
        return f"move {self.contestant} from rank {self.rank:,} to {self.place:,}"

    def findings(self, words: Findings) -> list[str]:
        counts = {kind: each.count for kind, each in self.fewest.items() if each.count}
        answer = f"No change of votes was found that would {self.aim}."
        if kind := min(
            (kind for kind in DEEDS if kind in counts), key=counts.__getitem__, default=""
        ):
            deed = DEEDS[kind].format(counts[kind], counted(self.votes, "vote"))
            answer = f"{deed} would {self.aim}."
        if lone := self.lone_voters:
            each = f"Each of at least {len(lone):,} voters" if lone[1:] else "One voter"
            answer += f" {each} could do it alone, by answering otherwise: {listing(lone, 6)}."
        elif "voters" in counts:
            answer += f" It can be done by {counts['voters']:,} voters who answer otherwise."
        return [answer]

    def panels(self) -> list[Panel]:
        note = f"Under {self.mechanism}. Each was refitted to check it; --json lists its votes."
        kinds = [kind for kind in WAYS if self.knows_voters or kind != "voters"]
        rows = {WAYS[kind].capitalize(): self.fewest[kind] for kind in kinds}
        return [Panel.of(f"To {self.aim}", rows, "Change", note)]


def _goal(scenario: LeaderboardScenario, profile: Profile, standing: Any) -> Goal:
    names, contestant = profile.votes.names, profile.target(scenario)
    if scenario.target is None or contestant is None:
        first, *equals = np.flatnonzero(standing == 1).tolist()
        if equals:
            raise InputError(
                f"{listing((names[each] for each in (first, *equals)), 4)} share first place, so "
                "there is no leader to change. Name a contestant and a place in `target`."
            )
        return Goal(first, 2, falls=True)
    place, rank = scenario.target.place, standing[contestant]
    if place > len(names):
        raise InputError(f"there are only {len(names):,} contestants. Lower it.", ["target.place"])
    if place == rank and np.count_nonzero(standing == rank) == 1:
        problem = f"{names[contestant]} has rank {place} already. Name another."
        raise InputError(problem, ["target.place"])
    return Goal(contestant, place, falls=bool(place > rank))


def _witness(profile: Profile, goal: Goal, found: Rigging | None) -> Fewest:
    if found is None:
        return Fewest(count=None)
    votes, names = found.changes, profile.votes.names
    each = zip(votes.left, votes.right, votes.answers, votes.counts, strict=True)
    has_rows = profile.positions is not None and len(found.rows)
    return Fewest(
        count=found.count,
        least_possible=found.is_least,
        leader=names[int(found.scores.argmax())],
        rank=int(ranks(found.scores)[goal.contestant]),
        changes=[Change(names[a], names[b], WORDS[int(2 * said)], n) for a, b, said, n in each],
        rows=profile.positions[found.rows].tolist() if has_rows else None,  # type: ignore[index]
        names=None if found.voters is None else [profile.voters[v] for v in found.voters.tolist()],
    )
