"""A scenario's real votes, read or generated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, counted, listing, unknown
from misreport.games.leaderboard.reading import HEADINGS, USUAL_HEADINGS, read_votes
from misreport.games.leaderboard.schema import Generated, LeaderboardScenario
from misreport.mechanisms.leaderboard.fit import one_sided, unconnected
from misreport.mechanisms.leaderboard.generated import generated
from misreport.mechanisms.leaderboard.rankers import Ranker
from misreport.mechanisms.leaderboard.votes import Votes
from misreport.scenarios.memory import fingerprint, remembered
from misreport.scenarios.sources import Sources
from misreport.sim.summaries import Remarks


@dataclass(frozen=True, eq=False)
class Profile:
    """`positions` are those of the votes in their table, unless that holds counts."""

    votes: Votes
    voters: Sequence[str]
    positions: Array | None
    remarks: Remarks

    def rankers(self, scenario: LeaderboardScenario) -> dict[str, Ranker]:
        """The mechanisms to compare, from the simplest on."""
        usual = [
            name
            for name, member in Ranker.known().items()
            if member.built_in and (self.voters or not member.needs_voters)
        ]
        names = ["bradley-terry", *(scenario.stress.mechanisms or usual), scenario.mechanism]
        return {name: scenario.ranker(name) for name in names}

    def target(self, scenario: LeaderboardScenario) -> int | None:
        if scenario.target is None:
            return None
        if (name := scenario.target.contestant) not in self.votes.names:
            with blame("target.contestant"):
                raise unknown("contestant", name, self.votes.names)
        return self.votes.names.index(name)


def profile_of(scenario: LeaderboardScenario) -> Profile:
    return remembered(
        fingerprint(scenario, "game", "profile", "smoothing"), lambda: _made(scenario)
    )


def _made(scenario: LeaderboardScenario) -> Profile:
    keys, sources = scenario.profile, Sources(scenario.files)
    if isinstance(keys, Generated):
        size, rng = keys.contestants, np.random.default_rng(keys.seed)
        names = [f"Model {chr(65 + n) if size <= 26 else n + 1}" for n in range(size)]
        scores = np.linspace(keys.spread / 2, -keys.spread / 2, size)
        votes = generated(names, scores, keys.voters, keys.votes, keys.tastes, keys.ties, rng)
        voters = [f"voter {n + 1}" for n in range(keys.voters)]
        positions: Array | None = np.arange(keys.votes)
        sources.notes.append("The votes are generated, and are not those of real people.")
    else:
        named = (getattr(keys, key) for key in ("left", "right", *HEADINGS))
        # Left and right are also what cells say, so the winner's heading must mark the header.
        winner = sorted(HEADINGS["winner"]) if keys.winner is None else []
        table = sources.table(keys, USUAL_HEADINGS, *named, winner)
        votes, voters, positions = read_votes(table, keys)
        sources.gather(table)
    if len(voters) == 1:
        votes, voters = replace(votes, voters=None), []
        sources.warnings.append("All the votes are one voter's, so they show only its opinion.")
    elif not voters:
        sources.notes.append("With no column of voters, each vote counts as another voter's.")
    with blame("profile"):
        _check_fit(votes, scenario.smoothing)
    votes = replace(votes, smoothing=scenario.smoothing) if scenario.smoothing else votes
    return Profile(votes, voters, positions, Remarks(sources.notes, sources.warnings))


def _check_fit(votes: Votes, smoothing: float) -> None:
    if len(apart := unconnected(votes.wins)):
        raise InputError(
            f"{listing((votes.names[each] for each in apart), 4)} never met the other "
            f"{counted(len(votes.names) - len(apart), 'contestant')}, so they cannot be ranked "
            "together. Add votes between the two groups, or rank each by itself."
        )
    group, is_unbeaten = one_sided(votes.wins)
    if len(group) and not smoothing:
        raise InputError(
            f"{listing((votes.names[each] for each in group), 4)} never "
            f"{'lost to' if is_unbeaten else 'beat'} the others, so no finite score fits. "
            "Set `smoothing` = 1, which gives every contestant one imagined tie."
        )
