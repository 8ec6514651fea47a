"""`remedy` for signaling: each rule, as what it gives each type."""

from collections.abc import Mapping

import numpy as np

from misreport.base.game import Command
from misreport.games.signaling.payoffs import game_and_notes
from misreport.games.signaling.ranking import RuleByType, SignalingRanking
from misreport.games.signaling.reporting import game_sketch
from misreport.games.signaling.schema import SignalingScenario
from misreport.mechanisms.remedies import Remedy
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.rules import CheckingRule, DirectRule, SignalingRule
from misreport.sim.conclusions import players_of
from misreport.sim.ranking import Values, ranking
from misreport.sim.remedies import Ladder
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress
from misreport.sim.summaries import Remarks


def remedy(scenario: SignalingScenario, progress: Progress | None) -> Answer:
    game, notes = game_and_notes(scenario)
    solved, left_out = game.remedies.all(progress)
    rules = {name: _described(name, each.rule) for name, each in solved.items()}
    entries = {name: {"rule": rule, "in_words": rule.in_words} for name, rule in rules.items()}
    informed = dict(
        zip(("learner_utility", "user_utility"), game.utilities(game.informed_actions), strict=True)
    )
    others: Values = {"players": players_of(scenario), "left_out": left_out}
    ranked = ranking(SignalingRanking, solved, entries, informed, ladder_of(game, solved), **others)
    notes = [*notes, "A user who is indifferent is taken to do as the rule expects."]
    if game.costs.any() or len(game.messages) < len(game.types):
        notes.append(
            "Only talk and babbling use the game's messages. Under the other remedies users name "
            "their type, at no cost."
        )
    return Answer(ranked, Remarks(notes), game_sketch(game))


REMEDY = Command(remedy, SignalingRanking)


def ladder_of(game: SignalingGame, solved: Mapping[str, Remedy]) -> Ladder:
    utilities = {name: each.learner_utility for name, each in solved.items()}
    return Ladder(utilities, game.remedies.ceiling, game.remedies.tolerance)


def _described(name: str, rule: SignalingRule) -> RuleByType:
    game = rule.game
    rows = rule.expected if isinstance(rule, DirectRule) else rule.best_messages
    chances = rule.chances[rows]
    described: Values = {}
    if isinstance(rule, CheckingRule) and rule.price is None:
        chances, described = rule.when_checked, {"binds_user": True}
    elif isinstance(rule, CheckingRule):
        checks = dict(zip(game.types, rule.checks[rows], strict=True))
        described = {"checks": checks, "check_rate": rule.check_rate}
    elif not isinstance(rule, DirectRule):
        described = {
            "sent": dict(zip(game.types, np.array(rule.messages, object)[rows], strict=True))
        }
    elif name in ("cap", "menu"):
        offered = [game.actions[place] for place in np.flatnonzero(chances.any(axis=0)).tolist()]
        described = {"cap": [offered[0], offered[-1]]} if name == "cap" else {"menu": offered}
    lotteries = {
        own: {game.actions[place]: row[place] for place in np.flatnonzero(row).tolist()}
        for own, row in zip(game.types, chances, strict=True)
    }
    return RuleByType(lotteries, **described)
