"""The audit of a signaling game: each type's best message, and the learner's best actions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.base.arrays import Array, spread
from misreport.base.errors import InputError
from misreport.base.metrics import number_text
from misreport.games.signaling.model import SignalingModel
from misreport.games.signaling.policies import SignalingView
from misreport.mechanisms.signaling.rules import CheckingRule, PairedRule
from misreport.sim.audits.play import Gains, PlayAudit
from misreport.sim.findings import Findings
from misreport.sim.model import Observation
from misreport.sim.summaries import RunSummary

ADVISING = ("mediator", "persuasion")
ASKED = 20_000  # messages from a built-in policy, over all the types
EVERY_TYPE = "every type"


@dataclass(frozen=True)
class Temptation:
    """What the learner would gain by leaving its rule, and the answer that gains most."""

    policy: str
    gain: float
    witness: Mapping[str, str] | None


@dataclass(frozen=True, kw_only=True)
class SignalingAudit(PlayAudit):
    """It is `exact` if every type was asked, and always sent the same message."""

    learner: Temptation
    exact: bool

    @staticmethod
    def gains(model: Any, seen: Observation, agents: Array, asks: int | None) -> Gains:
        game, rule = model.game, model.rule
        if isinstance(rule, PairedRule):
            raise InputError(
                "audit needs one rule for all users, and a softmax learner has one for each. "
                "`run` records every user's regret."
            )
        asks, counts = ASKED if asks is None else asks, np.zeros(rule.costs.shape)
        if asks:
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
        is_exact = asks and covers_all and len(types) == len(set(types))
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
        return {"learner": _temptation(model, joint), "exact": is_exact}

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


def _temptation(model: SignalingModel, joint: Array) -> Temptation:
    """What it would gain by taking the best action for what it hears, and making no checks.

    Under a mediator, or users who bind themselves, it hears only which action is advised.
    """
    game, rule, policy = model.game, model.rule, str(model.learner.policy)
    types, sent = joint.nonzero()
    met = joint[types, sent, None] * rule.outcomes(types, sent)
    is_advised = policy in ADVISING
    names, values = game.actions if is_advised else rule.messages, game.learner[types]
    heard = (
        met if is_advised else joint[types, sent, None] * (sent[:, None] == np.arange(len(names)))
    )
    best = heard.T @ values
    earned = (
        best.diagonal() if is_advised else np.bincount(sent, (met * values).sum(axis=1), len(names))
    )
    gains = best.max(axis=1) - earned
    if isinstance(rule, CheckingRule) and rule.price:
        gains += rule.price.cost * rule.checks * joint.sum(axis=0)
    gains[gains <= 10 * game.remedies.tolerance] = 0.0
    worst = int(gains.argmax())
    witness = {"message": names[worst], "best_action": game.actions[best[worst].argmax()]}
    return Temptation(policy, gains.sum(), witness if gains.any() else None)
