"""What a signaling rule gives the learner against other users than those it was made for."""

from dataclasses import replace

import numpy as np

from misreport.base.arrays import Array, expected
from misreport.mechanisms.hedge import Hedging
from misreport.mechanisms.signaling.rules import CheckingRule, SignalingRule
from misreport.mechanisms.signaling.tables import GameTables

HEDGING = Hedging(discount=0.9, eagerness=20.0)
BOUNDLESS = 1e6  # times the conflict


def largest_stake(payoffs: Array) -> float:
    return float(np.ptp(payoffs, axis=1).max()) or 1.0


def with_conflict(game: GameTables, times: float) -> GameTables:
    """The part of the user's payoffs that it does not share with the learner is multiplied.

    The shared part is found by regression on how the learner's liking for each action depends on
    the type. Under squared loss, this multiplies the bias.
    """
    learner = game.learner - game.learner.mean(axis=1, keepdims=True)
    learner -= game.probs @ learner
    spread = game.probs @ np.square(learner).sum(axis=1)
    together = game.probs @ (learner * game.user).sum(axis=1)
    shared = max(together / spread, 0.0) if spread > game.learner_tolerance.max() ** 2 else 0.0
    return replace(game, user=times * game.user - (times - 1) * shared * game.learner)


def against_best_replies(rule: SignalingRule, times: float) -> float:
    """From users whose conflict is so many times the game's."""
    met = rule if times == 1 else replace(rule, game=with_conflict(rule.game, times))
    return met.utilities()[0]


def against_learners(rule: SignalingRule) -> float:
    chances = HEDGING.settled(rule.regrets / largest_stake(rule.game.user))
    return expected(rule.game.probs, (chances * _learners_payoffs(rule)).sum(axis=1))


def against_the_greediest(rule: SignalingRule) -> float:
    """Beside their conflict, costs and fines count for nothing. Ties go against the learner."""
    regrets = replace(rule, game=with_conflict(rule.game, BOUNDLESS)).regrets
    least = np.where(regrets > 0, np.inf, _learners_payoffs(rule)).min(axis=1)
    return expected(rule.game.probs, least)


def _learners_payoffs(rule: SignalingRule) -> Array:
    """By type and message."""
    payoffs = rule.game.learner @ rule.chances.T
    if not isinstance(rule, CheckingRule):
        return payoffs
    checked = (rule.game.learner * rule.when_checked).sum(axis=1, keepdims=True)
    checked -= rule.price.cost if rule.price else 0.0
    return (1 - rule.checks) * payoffs + rule.checks * checked
