"""The audit of a signaling game: each type's best message, and the learner's best actions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from misreport.base.arrays import Array, expected, spread
from misreport.base.errors import InputError
from misreport.base.metrics import brief, chance_text, number_text, percent
from misreport.base.tables import Column, Panel
from misreport.games.signaling.findings import utilities
from misreport.games.signaling.model import SignalingModel
from misreport.games.signaling.policies import Following, SignalingView
from misreport.games.signaling.wording import Choice, choice, lottery
from misreport.mechanisms.signaling.rules import CheckingRule, DirectRule, PairedRule, SignalingRule
from misreport.sim.audits.play import Gains, PlayAudit
from misreport.sim.findings import Findings
from misreport.sim.model import Observation
from misreport.sim.summaries import RunSummary

ADVISING = ("mediator", "persuasion")
ASKED = 20_000  # messages from a built-in policy, over all the types
EVERY_TYPE = "every type"
MOST_REPORTS = 3_000  # pairs of a type and a message that are listed


@dataclass(frozen=True)
class Temptation:
    """What the learner would gain by leaving its rule, and the answer that gains most."""

    policy: str
    gain: float
    witness: Mapping[str, str] | None


@dataclass(frozen=True)
class Utilities:
    learner_utility: float
    user_utility: float


@dataclass(frozen=True)
class Report:
    """What a type can expect from a message. Its `utility` is net of the `cost` and the `fine`."""

    type: str
    message: str
    share: float
    gets: Choice
    cost: float | None
    checked: float | None
    fine: float | None
    utility: float

    columns: ClassVar = (
        Column("type", "Type", str),
        Column("message", "Message", str),
        Column("share", "Sends it", percent),
        Column(lambda each: lottery(each.gets), "Gets", str),
        Column("cost", "Cost"),
        Column("checked", "Checked", chance_text),
        Column("fine", "Expected fine"),
        Column("utility", "Utility"),
    )


@dataclass(frozen=True, kw_only=True)
class SignalingAudit(PlayAudit):
    """It is `exact` if every type was asked, and the chances of its messages are known.

    `utilities` are those of the audited play, and `equilibrium` those of the learner's best.
    """

    learner: Temptation
    exact: bool
    messages: Sequence[Report] = ()
    fine: float | None = None
    utilities: Utilities | None = None
    equilibrium: Utilities | None = None

    @staticmethod
    def gains(model: Any, seen: Observation, agents: Array, asks: int | None) -> Gains:
        game, rule = model.game, model.rule
        if isinstance(rule, PairedRule):
            raise InputError(
                "audit needs one rule for all users, and a softmax learner has one for each. "
                "`run` records every user's regret."
            )
        asks, counts = ASKED if asks is None else asks, np.zeros(rule.costs.shape)
        is_known = isinstance(policy := seen.cohort.policy, Following) and policy.built_in
        mixing = policy.plan(seen.view)[1] if is_known else None
        if mixing is not None:
            counts = game.probs[:, None] * mixing
        elif asks:
            kinds = spread(len(game.types), asks)
            types = kinds.repeat(each := asks // len(kinds))
            asked = np.tile(np.resize(agents, each), len(kinds))
            view = SignalingView(asked, types, rule, game, model.streams.policies)
            sent = model.ask(seen.cohort, view, types).astype(int)
            np.add.at(counts, (types, sent), game.probs[types])
        else:
            np.add.at(counts, (model.columns["truth"][agents], model.columns["report"][agents]), 1)
        types, sent = counts.nonzero()
        covers_all = bool((counts.any(axis=1) | (game.probs == 0)).all())
        is_exact = mixing is not None or (asks and covers_all and len(types) == len(set(types)))
        return Gains(
            types,
            sent,
            counts[types, sent] / counts.sum(),
            rule.regrets[types, sent],
            EVERY_TYPE if is_exact else "sampled messages",
            thorough=covers_all,
            witness=lambda row: {
                "type": game.types[types[row]],
                "report": rule.messages[sent[row]],
                "best_report": rule.messages[rule.best_messages[types[row]]],
            },
        )

    @staticmethod
    def of_learner(
        model: Any, run: RunSummary, rounds: Mapping[str, Array], tried: list[tuple[float, Gains]]
    ) -> dict[str, Any]:
        joint = np.zeros(model.rule.costs.shape)
        for share, part in tried:
            joint[part.types, part.reports] += share * part.chances
        is_exact = all(part.method == EVERY_TYPE for _, part in tried)
        rule, best = model.rule, model.game.equilibria.best.found[:1]
        payoffs = rule.learners_payoffs, rule.payoffs
        return {
            "learner": _temptation(model, joint),
            "exact": is_exact,
            "messages": _reports(rule, joint),
            "fine": rule.price.fine if isinstance(rule, CheckingRule) and rule.price else None,
            "utilities": Utilities(*(expected(joint.ravel(), each.ravel()) for each in payoffs)),
            "equilibrium": Utilities(*best[0].utilities) if best else None,
        }

    def findings(self, words: Findings) -> list[str]:
        found = super().findings(words)
        if self.utilities and self.equilibrium:
            found.append(
                f"In this play {utilities(vars(self.utilities), words.players)}. In the best "
                f"equilibrium found they are {brief(self.equilibrium.learner_utility)} and "
                f"{brief(self.equilibrium.user_utility)}."
            )
        return found

    def panels(self) -> list[Panel]:
        if not self.messages:
            return super().panels()
        note = "Each type's honest message, its best, and those that it sends."
        if self.fine is not None:
            note += f" A liar who is checked loses {number_text(self.fine)}."
        evidence = Panel.of("What each message brings", self.messages, note=note)
        return [*super().panels(), evidence.shortened()]

    def best_lie(self, witness: Mapping[str, Any]) -> str:
        return (
            f"type “{witness['type']}” gains {number_text(witness['gain'])} by sending "
            f"“{witness['best_report']}” instead of “{witness['report']}”"
        )

    def learners_gain(self, words: Findings) -> str:
        users, learner, own = words.reporters, words.players["learner"], self.learner
        if (better := own.witness) is None:
            return f"Given how {users} play, {learner} gains nothing by leaving its rule."
        gain = number_text(own.gain) if self.exact else f"about {number_text(own.gain)}"
        return (
            f"If {users} kept to their play, {learner} would gain {gain} by leaving its rule, and "
            f"most by always answering “{better['message']}” with “{better['best_action']}”. "
            f"So its rule, {own.policy}, holds only if it commits."
        )


def _reports(rule: SignalingRule, joint: Array) -> list[Report]:
    game, shown, everyone = rule.game, joint > 0, np.arange(len(joint))
    shown[everyone, rule.honest] = shown[everyone, rule.best_messages] = True
    types, sent = (places[:MOST_REPORTS] for places in shown.nonzero())
    shares = joint / joint.sum(axis=1, keepdims=True).clip(min=1e-300)
    checking = rule if isinstance(rule, CheckingRule) and rule.price else None
    has_costs, names, outcomes = rule.costs.any(), rule.messages, rule.outcomes(types, sent)
    return [
        Report(
            game.types[own],
            names[message],
            shares[own, message],
            choice(game.actions, outcome),
            rule.costs[own, message] if has_costs else None,
            checking.checks[message] if checking else None,
            checking.fines[own, message] if checking else None,
            rule.payoffs[own, message],
        )
        for own, message, outcome in zip(types, sent, outcomes, strict=True)
    ]


def _temptation(model: SignalingModel, joint: Array) -> Temptation:
    """What it would gain by taking the best action for what it hears, and making no checks.

    Under a mediator, or users who bind themselves, it hears which action is advised, and sees any
    message that is demanded.
    """
    game, rule, policy = model.game, model.rule, str(model.learner.policy)
    types, sent = joint.nonzero()
    met = joint[types, sent, None] * rule.outcomes(types, sent)
    values = game.learner_cells[types, rule.sent[sent]]
    if policy in ADVISING and isinstance(rule, DirectRule):
        shown, seen = np.unique(rule.sent[sent], return_inverse=True)
        names = [*game.actions] * len(shown)
        heard = (np.eye(len(shown))[seen, :, None] * met[:, None]).reshape(len(met), -1)
        answers = np.tile(np.eye(len(game.actions)), (len(shown), 1))
        earned = (heard.T @ values * answers).sum(axis=1)
    elif game.noise:
        names, heard = rule.heard, joint[types, sent, None] * game.channel[sent]
        earned = (heard.T @ values * rule.chances).sum(axis=1)
    else:
        names = rule.heard
        heard = joint[types, sent, None] * (sent[:, None] == np.arange(len(names)))
        earned = np.bincount(sent, (met * values).sum(axis=1), len(names))
    best = heard.T @ values
    gains = best.max(axis=1) - earned
    if isinstance(rule, CheckingRule) and rule.price:
        gains += rule.price.cost * rule.checks * joint.sum(axis=0)
    gains[gains <= 10 * game.remedies.tolerance] = 0.0
    worst = int(gains.argmax())
    witness = {"message": names[worst], "best_action": game.actions[best[worst].argmax()]}
    return Temptation(policy, gains.sum(), witness if gains.any() else None)
