"""`audit` for signaling: who gains by another message, once the scenario's rounds are played."""

from typing import Any

import numpy as np

from misreport.agents.own_step import OwnStep
from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.game import Command
from misreport.games.signaling.audit_findings import findings, panels
from misreport.games.signaling.model import SignalingModel
from misreport.games.signaling.policies import SignalingView
from misreport.mechanisms.signaling.rules import CheckingRule, PairedRule
from misreport.scenarios.schema import Scenario
from misreport.sim.building import opened
from misreport.sim.convergence import convergence
from misreport.sim.learner_findings import deviation_verdict
from misreport.sim.recorder import RoundLog
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress, play
from misreport.sim.summaries import Convergence

Values = dict[str, Any]
ADVISING = ("mediator", "persuasion")
ASKED = 20_000  # messages from a policy, over all the types


def audit(scenario: Scenario, coalition: int, progress: Progress | None) -> Answer:
    if coalition > 1:
        raise InputError("coalition: these users do not affect one another. Leave it out.")
    with opened(scenario) as model:
        tick = None if progress is None else lambda: progress(model.round, scenario.rounds)
        play(model, log := RoundLog(), after_round=tick)
        ending = convergence(model, log.columns())
        if isinstance(model.rule, PairedRule):
            raise InputError(
                "audit needs one rule for all users, and a softmax learner has one for each. "
                "`run` records every user's regret."
            )
        members = {name: model.groups.members(name) for name in model.groups.names}
        played = {name: _play_of(model, agents) for name, agents in members.items() if len(agents)}
        shares = {name: len(members[name]) / len(model.groups.of) for name in played}
        everyone = np.sum([shares[name] * joint for name, (joint, _) in played.items()], axis=0)
        values = {
            "rounds": scenario.rounds,
            "groups": {name: _deviation(model, ending, *each) for name, each in played.items()},
            "convergence": vars(ending),
            "learner": _learners_gain(model, everyone),
            "exact": not any(is_sampled for _, is_sampled in played.values()),
        }
        return Answer(values, model.remarks(), model.sketch())


AUDIT = Command(audit, findings, panels)


def _play_of(model: SignalingModel, members: Array) -> tuple[Array, bool]:
    """The chance of each type and message among these users, and whether that is an estimate.

    Each policy is asked about every type. Agents with their own step are judged as they played.
    """
    game, joint, is_sampled = model.game, np.zeros(model.rule.costs.shape), False
    for seen in model.observations:
        if not len(agents := np.intersect1d(seen.view.agents, members)):
            continue
        counts = np.zeros(joint.shape)
        if is_stepping := isinstance(seen.cohort.policy, OwnStep):
            types, sent = (model.columns[name][agents] for name in ("truth", "report"))
        else:
            each = ASKED // len(game.types)
            types = np.arange(len(game.types)).repeat(each)
            asked = np.tile(np.resize(agents, each), len(game.types))
            view = SignalingView(asked, types, model.rule, game, model.streams.policies)
            sent = model.ask(seen.cohort, view, types).astype(int)
        np.add.at(counts, (types, sent), 1.0 if is_stepping else game.probs[types])
        joint += counts / counts.sum() * len(agents) / len(members)
        is_sampled |= is_stepping or bool(np.count_nonzero(counts) > len(game.types))
    return joint, is_sampled


def _deviation(
    model: SignalingModel, ending: Convergence, joint: Array, is_sampled: bool
) -> Values:
    rule, gains = model.rule, model.rule.regrets * (joint > 0)
    own, sent = divmod(int(gains.argmax()), gains.shape[1])
    witness = {
        "type": model.game.types[own],
        "report": rule.messages[sent],
        "best_report": rule.messages[rule.best_messages[own]],
        "gain": gains.max(),
    }
    return {
        "verdict": deviation_verdict(bool(gains.any()), ending),
        "method": "sampled messages" if is_sampled else "every type",
        "mean_gain": (joint * gains).sum(),
        "share_gaining": joint[gains > 0].sum(),
        "witness": witness if gains.any() else None,
    }


def _learners_gain(model: SignalingModel, joint: Array) -> Values:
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
    return {"policy": policy, "gain": gains.sum(), "witness": witness if gains.any() else None}
