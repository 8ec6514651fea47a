"""What a signaling rule gives the learner against other users than those it was made for."""

from dataclasses import replace

import numpy as np

from misreport.base.arrays import Array, expected
from misreport.mechanisms.hedge import Hedging
from misreport.mechanisms.signaling.rules import SignalingRule
from misreport.mechanisms.signaling.tables import GameTables

HEDGING = Hedging(discount=0.9, eagerness=20.0)
BOUNDLESS = 1e6  # times the conflict


def largest_stake(payoffs: Array) -> float:
    return float(np.ptp(payoffs, axis=(1, 2)).max()) or 1.0


def with_conflict(game: GameTables, times: float) -> GameTables:
    """The part of the user's payoffs that it does not share with the learner is multiplied.

    The shared part is found by regression on how the learner's liking for each action depends on
    the type. Under squared loss, this multiplies the bias.
    """
    user, learner = (t.reshape(len(t), -1) for t in (game.user_table, game.learner_table))
    learner = learner - learner.mean(axis=1, keepdims=True)
    learner -= game.probs @ learner
    spread = game.probs @ np.square(learner).sum(axis=1)
    together = game.probs @ (learner * user).sum(axis=1)
    shared = max(together / spread, 0.0) if spread > game.learner_tolerance.max() ** 2 else 0.0
    table = times * game.user_table - (times - 1) * shared * game.learner_table
    return replace(game, user_table=table)


def against_best_replies(rule: SignalingRule, times: float) -> float:
    """From users whose conflict is so many times the game's."""
    if times == 1:
        return rule.utilities()[0]
    met = replace(rule, game=with_conflict(rule.game, times))
    # A type that leaves the rule's plan takes, of its best lies, the one that hurts most.
    keeps_to_plan = met.best_messages == (met.honest if met.expected is None else met.expected)
    planned = (met.sending * met.learners_payoffs).sum(axis=1)
    return expected(rule.game.probs, np.where(keeps_to_plan, planned, _least(met)))


def against_learners(rule: SignalingRule) -> float:
    chances = HEDGING.settled(rule.regrets / largest_stake(rule.game.user_table))
    return expected(rule.game.probs, (chances * rule.learners_payoffs).sum(axis=1))


def against_the_greediest(rule: SignalingRule) -> float:
    """Beside their conflict, costs and fines count for nothing. Ties go against the learner."""
    met = replace(rule, game=with_conflict(rule.game, BOUNDLESS))
    return expected(rule.game.probs, _least(met))


def _least(rule: SignalingRule) -> Array:
    """For each type, the learner's least payoff from any of its best messages."""
    return np.where(rule.regrets > 0, np.inf, rule.learners_payoffs).min(axis=1)
