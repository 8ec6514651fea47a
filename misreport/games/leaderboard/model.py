"""In each round every voter answers all its pairs afresh, and the mechanism ranks the answers."""

from dataclasses import replace
from typing import Any

import numpy as np

from misreport.agents.players import ColumnValue, Reporter
from misreport.agents.turnover import Turnover
from misreport.base import limits
from misreport.base.arrays import Array
from misreport.games.leaderboard.policies import Partisan, Published, VoterPolicy, VoterView, wished
from misreport.games.leaderboard.profiles import profile_of
from misreport.games.leaderboard.schema import LeaderboardScenario
from misreport.mechanisms.leaderboard.attacks import recognised
from misreport.mechanisms.leaderboard.fit import places, ranks
from misreport.mechanisms.leaderboard.rankers import Ranker
from misreport.mechanisms.leaderboard.votes import ANSWERS, Votes
from misreport.sim.entries import EntryModel
from misreport.sim.model import Observation
from misreport.sim.summaries import Remarks

STAND_INS = 100  # among whom the votes are dealt if nobody knows who cast them
FOLLOWED = 16  # contestants whose place is recorded in each round
WANTED = "0, 0.5 or 1 for each entry of view.answers"


class Voter(Reporter):
    """Its `truth` and `report` say how far its real and its cast votes follow the honest ranking.

    A step of its own sets `report` to an answer for each entry of `view.answers`.

    Example:
        >>> model = misreport.build_model("model-arena", voters=[{"policy": "truthful"}])
        >>> model.step()
        >>> model.voters[0].changed
        0.0
    """

    family = VoterPolicy
    name, votes, changed = (ColumnValue() for _ in range(3))


class LeaderboardModel(EntryModel):
    """`real` holds the real votes, `cast` the round's, and `published` their ranking."""

    setting: LeaderboardScenario
    reporter_class = Voter
    published: Published
    _followed: Array

    def observe_round(self) -> list[Observation]:
        """Fresh accounts are dealt pairs as the real voters were. Each side may be recognised."""
        accounts = self._note_partisans()
        limits.VOTES.check(accounts.sum(), "Lower `accounts`.")
        self.dealt = self.real.plus(self.real.fresh(accounts.sum(), self.streams.matching))
        self.owners = np.append(self.real_owners, np.arange(len(accounts)).repeat(accounts))
        sides = recognised(self.dealt, self.setting.recognition, self.streams.nature)
        observations = []
        for cohort in self.roster.cohorts:
            entries, owners = self.entries_of(cohort, self.owners)
            own = sides[0, entries], sides[1, entries], self.dealt.answers[entries]
            view = VoterView(cohort.agents, owners, *own, self.published, self.streams.policies)
            observations.append(Observation(cohort, cohort.rows, view))
        return observations

    def decide_round(self, observations: list[Observation]) -> Array:
        answers = self.dealt.answers.copy()
        for seen in sorted(observations, key=lambda seen: seen.cohort.policy.watches):
            view, entries = seen.view, self.entries_of(seen.cohort, self.owners)[0]

            def outcome(own: Array, entries: Any = entries) -> Array:
                answers[entries] = own
                return self.ranker.rank(self.dealt.answering(answers))

            view = replace(view, outcome=outcome) if seen.cohort.policy.watches else view
            answers[entries] = self.ask_entries(seen.cohort, view, view.answers, ANSWERS, WANTED)
        return answers

    def resolve_round(self, reports: Array) -> None:
        """A partisan is paid by its contestants' places, and others by the ranking's agreement."""
        self.cast = self.dealt.answering(reports)
        scores, wishes = self.ranker.rank(self.cast), self.columns["wishes"]
        self.published = replace(self.published, scores=scores, wins=self.cast.wins)
        is_false = (reports != self.dealt.answers) | (np.arange(len(reports)) >= len(self.real))
        utility, is_partisan = self._by_voter(self.dealt.agreement(scores)), wishes.any(axis=1)
        camps, members = np.unique(wishes[is_partisan], axis=0, return_inverse=True)
        utility[is_partisan] = np.array([wished(camp, scores) for camp in camps])[members.ravel()]
        self.columns.update(
            truth=self._by_voter(self.dealt.agreement(self.honest)),
            report=self._by_voter(self.cast.agreement(self.honest)),
            changed=self._by_voter(is_false),
            utility=utility,
        )
        rises, now = places(self.honest) - places(scores), ranks(scores)
        self.metrics.update(
            displacement=float(np.abs(rises).mean()),
            gain=float((camps @ rises).sum() / max(1, np.abs(camps).sum())),
            leader_kept=float(now[self.honest.argmax()] == 1),
            changed=float(is_false.mean()),
            mechanism=str(self.ranker),
        )
        self.metrics.update({f"rank:{self.real.names[c]}": int(now[c]) for c in self._followed})

    def _note_partisans(self) -> Array:
        """Record their wishes, and give each voter's number of fresh accounts."""
        accounts = np.zeros(len(self.groups.of), int)
        for cohort in self.roster.cohorts:
            if isinstance(cohort.policy, Partisan):
                accounts[cohort.agents] = min(cohort.policy.accounts, limits.VOTES.most + 1)
                self.columns["wishes"][cohort.agents] = cohort.policy.wishes(self.published)
        return accounts

    def _by_voter(self, values: Array) -> Array:
        return np.bincount(self.owners, values) / np.bincount(self.owners)

    def populate(self) -> None:
        self.profile, self.ranker = profile_of(self.setting), self.setting.ranker()
        real, names = self.profile.votes.one_by_one(), self.profile.voters
        if (owners := real.voters) is None:
            names = [f"voter {n + 1}" for n in range(min(STAND_INS, len(real)))]
            owners = self.streams.sampling.permutation(len(real)) % len(names)
        self._start(real, owners)
        order, target = np.argsort(-self.honest, kind="stable"), self.profile.target(self.setting)
        favourite = order[1] if target is None else target
        rival = order[int(order[0] == favourite)]
        self.published = Published(real.names, self.honest, real.wins, favourite, rival)
        self.enrol_named(list(names))
        wishes = np.zeros((len(names), len(order)), np.int8)
        self.columns.update(votes=np.bincount(owners), wishes=wishes)
        self._note_partisans()
        is_aimed_at = self.columns["wishes"][:, order].any(axis=0)
        self._followed = order[np.sort(np.argsort(~is_aimed_at, kind="stable")[:FOLLOWED])]

    def _start(self, real: Votes, owners: Array) -> None:
        self.real, self.real_owners, self.honest = real, owners, self.ranker.rank(real)

    def apply(self, event: Any) -> None:
        """A new mechanism has its own honest ranking."""
        super().apply(event)
        if event.mechanism is not None or event.mechanism_options is not None:
            name = event.mechanism or str(self.ranker)
            self.ranker = Ranker.create(name, event.mechanism_options)
            self._start(self.real, self.real_owners)

    def follow(self, turnover: Turnover) -> None:
        """Those who leave take their votes with them."""
        super().follow(turnover)
        kept = turnover.kept[self.real_owners]
        self._start(self.real.taking(kept), (turnover.kept.cumsum() - 1)[self.real_owners[kept]])

    @property
    def voters(self) -> list[Any]:
        return list(self.reporters)

    def records(self, vectors: bool) -> dict[str, Any]:
        return super().records(vectors=False)

    def remarks(self) -> Remarks:
        dealt = f"The votes are dealt at random among {len(self.groups.of):,} agents."
        own = Remarks([] if self.profile.voters else [dealt])
        return self.profile.remarks + own + super().remarks()

    def details(self) -> dict[str, Any]:
        """The honest and the latest rank of each contestant who is followed."""
        honest, now = ranks(self.honest), ranks(self.published.scores)
        wishes = self.columns["wishes"]
        moves = {
            self.real.names[c]: {
                "honest": honest[c],
                "rank": now[c],
                "aimed_at": wishes[:, c].any(),
            }
            for c in self._followed
        }
        return {"mechanism": str(self.ranker), "contestants": moves}
