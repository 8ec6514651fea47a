"""The attackers of a leaderboard's trial: who they are, and how far they lift a target."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.games.leaderboard.profiles import profile_of
from misreport.games.leaderboard.schema import LeaderboardScenario
from misreport.mechanisms.leaderboard.attacks import WAYS, hidden, pulls, recognised, steering, ways
from misreport.mechanisms.leaderboard.fit import places
from misreport.mechanisms.leaderboard.votes import Votes


@dataclass(frozen=True)
class Attack:
    """So many `times` the assumed share of the voters try these `ways`, and keep the best.

    Those who only steer know of any screen, and also try to stay just under it.
    """

    ways: Sequence[str] = ("steer",)
    times: int = 1
    by_the_busiest: bool = False
    with_fresh_accounts: bool = False


DOUBLED, TRIPLED, FRESH = "twice as many", "three times as many", "fresh accounts"
OPPONENTS = {
    "promote": Attack(["promote"]),
    "busiest promote": Attack(["promote"], by_the_busiest=True),
    "steer": Attack(),
    DOUBLED: Attack(times=2),
    "learners": Attack(WAYS),
}
ATTACKS = OPPONENTS | {TRIPLED: Attack(times=3), FRESH: Attack(with_fresh_accounts=True)}


def played(
    scenario: LeaderboardScenario, votes: Votes, targets: Array, attacks: Iterable[str], rng: Any
) -> Iterator[dict[str, Any]]:
    """Every mechanism meets the same attackers, who work for each target in turn."""
    rankers = profile_of(scenario).rankers(scenario)
    honest = {name: ranker.rank(votes) for name, ranker in rankers.items()}
    for target in targets.tolist():
        seed, wishes = rng.integers(2**32), 1.0 * (np.arange(len(votes.names)) == target)
        leanings = {name: steering(votes.wins, scores, wishes) for name, scores in honest.items()}
        for key in attacks:
            attack, draw = ATTACKS[key], np.random.default_rng(seed)  # one size, the same voters
            theirs, rest = attackers(votes, attack, scenario.stress.share, draw)
            left, right = recognised(theirs, scenario.recognition, draw)
            for name, ranker in rankers.items():
                usual = ways(wishes, leanings[name], left, right, theirs.answers)
                tries = [usual[WAYS.index(way)] for way in attack.ways]
                if attack.ways == ("steer",) and ranker.screens_at and votes.voters is not None:
                    gains = pulls(leanings[name], left, right)
                    tries += hidden(theirs, rest, gains, ranker.screens_at)
                tables = (rest.plus(theirs.answering(answers)) for answers in tries)
                reached = [places(ranker.rank(table))[target] for table in tables]
                yield {
                    "mechanism": name,
                    "attack": key,
                    "target": target,
                    "honest_place": places(honest[name])[target],
                    "place": min(reached),
                    "false_votes": np.count_nonzero(tries[np.argmin(reached)] != theirs.answers),
                }


def attackers(votes: Votes, attack: Attack, share: float, rng: Any) -> tuple[Votes, Votes]:
    """The votes that they cast, as they would be if honest; and the others'."""
    if attack.by_the_busiest and votes.voters is not None:
        order = np.argsort(-votes.workloads, kind="stable")
        cast = votes.workloads[order].cumsum() / votes.workloads.sum()
        theirs, rest = votes.by(order[: 1 + np.abs(cast - share).argmin()])
    elif votes.voters is not None:
        # Evenly spaced by workload, so that their share of the votes varies little by chance.
        order = np.argsort(-votes.workloads, kind="stable")[: np.count_nonzero(votes.workloads)]
        count = max(1, round(attack.times * share * len(order)))
        picks = (np.arange(count) + rng.random(count)) * len(order) / count
        theirs, rest = votes.by(order[picks.astype(int)])
    else:
        theirs, rest = votes.split(attack.times * share, rng)
    if attack.with_fresh_accounts:
        theirs = votes.from_fresh_accounts(theirs)
    return theirs.one_by_one(), rest
