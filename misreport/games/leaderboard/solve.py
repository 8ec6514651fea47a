"""`solve` for a leaderboard: the ranking, how sure it is, and the voters who stand out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from misreport.base.errors import counted, listing
from misreport.base.game import Command
from misreport.base.metrics import percent
from misreport.base.own_code import located
from misreport.base.tables import Column, Panel
from misreport.games.leaderboard.profiles import Profile, profile_of
from misreport.games.leaderboard.schema import LeaderboardScenario
from misreport.mechanisms.leaderboard.fit import ranks
from misreport.mechanisms.leaderboard.standouts import EVERYONE, LEVEL, oddities
from misreport.mechanisms.leaderboard.uncertainty import intervals
from misreport.sim.conclusions import players_of
from misreport.sim.experiments.one_shot import SolutionSummary
from misreport.sim.results import Answer
from misreport.sim.streams import Streams

RANKING = "ranking.csv"
NO_INTENT = "That shows an unusual taste or habit, and not a wish to cheat."


def _two_places(score: float) -> str:
    return f"{round(score, 2) + 0.0:.2f}".replace("-", "−")


@dataclass(frozen=True)
class Standing:
    """Without resamples there are no intervals."""

    score: float
    rank: int
    votes: int
    score_low: float | None = None
    score_high: float | None = None
    rank_low: int | None = None
    rank_high: int | None = None

    columns = (
        Column("rank", "Rank"),
        Column(lambda row: row.rank_low and f"{row.rank_low} to {row.rank_high}", "May be", str),
        Column("score", "Score", _two_places),
        Column(lambda row: row.rank_low and row.score_high - row.score, "±", _two_places),
        Column("votes", "Votes", "{:,}".format),
    )


@dataclass(frozen=True)
class Standout:
    """In so many `votes`, it gives `given` of the wins to a contestant, or else to the stronger."""

    voter: str
    contestant: str | None
    votes: int
    given: float
    expected: float
    chance: float

    columns = (
        Column("voter", "Voter", str),
        Column(lambda row: row.contestant or "the stronger of each pair", "Votes on", str),
        Column("votes", "Votes"),
        Column("given", "Wins given", percent),
        Column("expected", "Usual", percent),
    )


@dataclass(frozen=True, kw_only=True)
class LeaderboardSolution(SolutionSummary):
    mechanism: str
    votes: int
    voters: int  # 0 if they are not known
    resamples: int
    ranking: Mapping[str, Standing]
    standouts: Sequence[Standout]

    def findings(self) -> list[str]:
        first = [name for name, each in self.ranking.items() if each.rank == 1]
        cast = counted(self.votes, "vote") + (f" by {self.voters:,} voters" if self.voters else "")
        verb = "share first place among" if first[1:] else "leads the"
        answer = [f"On {cast}, {listing(first, 4)} {verb} {len(self.ranking):,} contestants."]
        if able := [n for n, each in self.ranking.items() if each.rank_low == 1 and each.rank > 1]:
            either = f"any of {len(able):,} others" if len(able) > 3 else " or ".join(able)
            answer.append(f"The votes do not rule out that {either} is really the best.")
        elif self.resamples and not first[1:]:
            unless = "" if self.voters else ", unless a few voters cast most of the votes"
            answer.append(f"Its lead is too large to be chance{unless}.")
        if odd := [each.voter for each in self.standouts]:
            verb = "stand" if odd[1:] else "stands"
            answer.append(f"Of the voters, {len(odd):,} {verb} out: {listing(odd, 5)}.")
        elif self.voters:
            answer.append("No voter stands out, though a camp can escape notice.")
        return [" ".join(answer)]

    def panels(self) -> list[Panel]:
        note = f"By {self.mechanism}."
        if self.resamples:
            note += (
                f" The 95% intervals come from {self.resamples:,} resamples of the "
                f"{'voters' if self.voters else 'votes'}. Those of the ranks hold for all at once."
            )
            if not self.voters:
                note += " They say what these voters think, and not what others would."
        made = [Panel.of("Ranking", self.ranking, "Contestant", note)]
        odd = Panel.of("Voters who stand out", self.standouts, note=NO_INTENT)
        return [*made, odd.shortened(10)] if self.standouts else made


def solve(scenario: LeaderboardScenario) -> Answer:
    with scenario.blamed(), located():
        profile, ranker = profile_of(scenario), scenario.ranker()
        votes = profile.votes
        scores = ranker.rank(votes)
        met = (votes.wins + votes.wins.T).sum(axis=1) - votes.smoothing
        table = pd.DataFrame({"score": scores, "rank": ranks(scores)}, list(votes.names))
        table["votes"] = met.round().astype(int)
        if scenario.resamples:
            rng = Streams(scenario.seed).sampling
            found = intervals(votes, ranker, scores, scenario.resamples, rng)
            table["score_low"], table["score_high"] = scores - found.margins, scores + found.margins
            table["rank_low"], table["rank_high"] = found.rank_low, found.rank_high
    table = table.sort_values("rank", kind="stable").rename_axis("contestant")
    solution = LeaderboardSolution(
        players=players_of(scenario),
        mechanism=scenario.mechanism,
        votes=int(votes.counts.sum()),
        voters=len(profile.voters),
        resamples=scenario.resamples,
        ranking={name: Standing(**row) for name, row in table.to_dict("index").items()},
        standouts=_standouts(profile) if profile.voters else [],
    )
    return Answer(solution, profile.remarks, files={RANKING: table.to_csv().encode()})


def _standouts(profile: Profile) -> list[Standout]:
    """The oddest first. With ordinary voters there are any in at most about one table in twenty."""
    odd, names = oddities(profile.votes), profile.votes.names
    order = np.argsort(odd.chances, kind="stable")
    return [
        Standout(
            profile.voters[voter],
            None if odd.about[voter] == EVERYONE else names[odd.about[voter]],
            int(odd.votes[voter]),
            round(odd.given[voter], 9),
            odd.expected[voter],
            odd.chances[voter],
        )
        for voter in order[odd.chances[order] * len(order) < LEVEL].tolist()
    ]


SOLVE = Command(solve, LeaderboardSolution, [RANKING])
