"""The audit of play against a learner: once the rounds are over, would another report pay?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.agents.own_step import OwnStep
from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.metrics import number_text, percent
from misreport.base.tables import Column, Panel
from misreport.mechanisms.incentives.verdicts import SAFETY, Verdict
from misreport.scenarios.loading import vary
from misreport.scenarios.schema import Scenario
from misreport.sim.audits.summary import AuditSummary, Scope
from misreport.sim.building import opened
from misreport.sim.findings import Findings
from misreport.sim.model import Observation
from misreport.sim.recorder import RoundLog
from misreport.sim.results import Answer
from misreport.sim.simulation import play, summarise
from misreport.sim.summaries import Convergence, Remarks, RunSummary


@dataclass(frozen=True, eq=False)
class Gains:
    """Each type's gain from its best deviation, among some agents of one policy and one learner.

    They are `thorough` if the best reports are exact, and a limit on asking hid no type.
    """

    types: Array
    reports: Array
    chances: Array
    gains: Array
    method: str
    thorough: bool
    witness: Callable[[int], Mapping[str, Any]]  # of a row


@dataclass(frozen=True, kw_only=True)
class Deviation:
    """What one group would gain by other reports. The witness is the type that gains most."""

    verdict: Verdict
    method: str
    policies: Sequence[str]
    mean_gain: float
    share_gaining: float
    witness: Mapping[str, Any] | None

    columns = (
        Column("playing", "Policy", str),
        Column("verdict", "Verdict", str),
        Column("method", "Tried", str),
        Column("mean_gain", "Mean gain"),
        Column("largest_gain", "Largest gain"),
    )

    @property
    def playing(self) -> str | None:
        return ", ".join(self.policies) or None

    @property
    def largest_gain(self) -> float:
        return self.witness["gain"] if self.witness else 0.0


@dataclass(frozen=True, kw_only=True)
class PlayAudit(AuditSummary):
    """A game writes `gains`, and what it knows of its learner."""

    rounds: int
    groups: Mapping[str, Deviation]
    convergence: Convergence | None

    @staticmethod
    def gains(model: Any, seen: Observation, agents: Array, asks: int | None) -> Gains:
        """Their policy may be asked for `asks` reports, or for any number if that is None.

        With none to ask for, they are judged by the last round.
        """
        raise NotImplementedError

    @staticmethod
    def is_ours(seen: Observation) -> bool:
        """Whether no class of a user's is called to find these agents' gains."""
        return seen.cohort.policy.built_in

    @staticmethod
    def of_learner(
        model: Any, run: RunSummary, rounds: Mapping[str, Array], tried: list[tuple[float, Gains]]
    ) -> dict[str, Any]:
        """The game's own fields. `tried` has each part of the users, with its share of them."""
        raise NotImplementedError

    def best_lie(self, witness: Mapping[str, Any]) -> str:
        raise NotImplementedError

    def learners_gain(self, words: Findings) -> str:
        raise NotImplementedError

    @classmethod
    def carry_out(cls, scenario: Scenario, scope: Scope) -> Answer:
        if scope.coalition > 1:
            raise InputError("coalition: these users do not affect one another. Leave it out.")
        with opened(vary(scenario, {"record.regret": True})) as model:
            log = RoundLog()
            play(model, log, after_round=lambda: scope.advance(model.round, scenario.rounds))
            run = summarise(model, log.columns())
            parts = [
                (name, seen, agents)
                for name in model.groups.names
                for seen in model.observations
                if len(agents := np.intersect1d(seen.view.agents, model.groups.members(name)))
            ]
            stepping = [isinstance(seen.cohort.policy, OwnStep) for _, seen, _ in parts]
            costly = [not (s or cls.is_ours(p[1])) for s, p in zip(stepping, parts, strict=True)]
            found: dict[str, list[tuple[str, float, Gains]]] = {}
            for (name, seen, agents), steps, costs in zip(parts, stepping, costly, strict=True):
                asks = 0 if steps else scope.asks // sum(costly) if costs else None
                part = str(seen.cohort.policy), len(agents), cls.gains(model, seen, agents, asks)
                found.setdefault(name, []).append(part)
            groups = {name: _deviation(each, run.convergence) for name, each in found.items()}
            tried = [(n / run.agents, gains) for each in found.values() for _, n, gains in each]
            audit = cls(
                verdict=min((group.verdict for group in groups.values()), key=SAFETY.__getitem__),
                rounds=run.rounds,
                groups=groups,
                convergence=run.convergence,
                **cls.of_learner(model, run, log.columns(), tried),
            )
            limit = (
                f"After the rounds, your own classes were asked about at most {scope.asks:,} more "
                "reports. --asks changes that."
            )
            remarks = model.remarks() + Remarks([limit] if any(costly) else [])
            return Answer(vars(audit), remarks, model.sketch())

    def findings(self, words: Findings) -> list[str]:
        groups = sorted(self.groups.items(), key=lambda group: not group[1].witness)
        found = [
            f"Another report would pay for {percent(group.share_gaining)} of {name}. At best, "
            f"{self.best_lie(group.witness)}."
            if group.witness
            else f"No report was found that would serve {name} better than those they send. The "
            f"search tried {group.method}."
            for name, group in groups
        ]
        if self.convergence and self.convergence.verdict != "settled":
            how = self.convergence.how
            found.append(f"That holds for the last round alone, as play has not settled: {how}.")
        return [*found, self.learners_gain(words)]

    def panels(self) -> list[Panel]:
        note = f"Against the rule in force in round {number_text(self.rounds)}."
        return [Panel.of("The best other reports", self.groups, "Group", note)]


def _deviation(parts: list[tuple[str, float, Gains]], ending: Convergence) -> Deviation:
    """`parts` has a policy, a number of agents and their gains, for each part of the group."""
    policies, sizes, tried = zip(*parts, strict=True)
    shares, worst = np.array(sizes) / sum(sizes), max(tried, key=lambda each: each.gains.max())
    row = int(worst.gains.argmax())
    pays = worst.gains[row] > 0
    # A best reply to a rule that is still changing is not stable.
    is_stable = all(each.thorough for each in tried) and ending.verdict == "settled"
    return Deviation(
        verdict="manipulable" if pays else "stable" if is_stable else "undecided",
        method="; ".join(dict.fromkeys(each.method for each in tried)),
        policies=list(dict.fromkeys(policies)),
        mean_gain=shares @ [each.chances @ each.gains for each in tried],
        share_gaining=shares @ [each.chances @ (each.gains > 0) for each in tried],
        witness={**worst.witness(row), "gain": worst.gains[row]} if pays else None,
    )
