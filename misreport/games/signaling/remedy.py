"""`remedy` for signaling: each rule is tried exactly, with no sampling."""

from typing import Any

import numpy as np

from misreport.base.game import Command
from misreport.games.signaling.payoffs import game_and_notes, game_of
from misreport.games.signaling.ranking import RuleByType, SignalingRanking
from misreport.games.signaling.reporting import game_sketch
from misreport.games.signaling.schema import SignalingScenario
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.opponents import against_the_greediest
from misreport.mechanisms.signaling.rules import CheckingRule, DirectRule, SignalingRule
from misreport.scenarios.memory import fingerprint, remembered
from misreport.sim.conclusions import players_of
from misreport.sim.intervals import Measured
from misreport.sim.remedies import RemedyTrial, Values
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress
from misreport.sim.summaries import Remarks


def remedy(scenario: SignalingScenario, progress: Progress | None) -> Answer:
    game, notes = game_and_notes(scenario)
    tried = trial_of(scenario, progress)
    ranked = tried.ranking(SignalingRanking, players=players_of(scenario))
    notes = [*notes, "A promise takes a user who is indifferent to do as the rule expects."]
    if game.costs.any() or len(game.messages) < len(game.types):
        notes.append(
            "Only talk and babbling use the game's messages. Under the other remedies users name "
            "their type, at no cost."
        )
    return Answer(ranked, Remarks(notes), game_sketch(game), objects=tried.rules)


REMEDY = Command(remedy, SignalingRanking)


def trial_of(scenario: SignalingScenario, progress: Progress | None = None) -> "SignalingTrial":
    content = f"trial {fingerprint(scenario, 'payoffs', 'checks')}"
    with scenario.blamed():
        return remembered(content, lambda: SignalingTrial(game_of(scenario), progress))


class SignalingTrial(RemedyTrial):
    def __init__(self, game: SignalingGame, progress: Progress | None = None) -> None:
        super().__init__(game.remedies, progress)
        self._game = game

    def against(self, rule: SignalingRule, times: float | None) -> Measured:
        return Measured(self.remedies.against(rule, times))

    def floor(self, rule: SignalingRule) -> float:
        return against_the_greediest(rule)

    def promise(self, name: str | None) -> tuple[Measured, Values]:
        if name is None:
            learner, user = self._game.utilities(self._game.informed_actions)
        else:
            learner, user = self.solved[name].learner_utility, self.solved[name].user_utility
        return Measured(learner), {"learner_utility": learner, "user_utility": user}

    def described(self, name: str, rule: SignalingRule) -> tuple[Any, str]:
        data = _described(name, rule)
        return data, data.in_words


def _described(name: str, rule: SignalingRule) -> RuleByType:
    game, rows = rule.game, rule.best_messages
    chances = rule.chances[rows]
    sent = dict(zip(game.types, np.array(rule.messages, object)[rows], strict=True))
    described: Values = {"sent": sent, "answers": _lotteries(rule.messages, rule.chances, rule)}
    if isinstance(rule, CheckingRule) and rule.price is None:
        chances, described = rule.when_checked, {"binds_user": True}
    elif isinstance(rule, CheckingRule):
        described["checks"] = dict(zip(game.types, rule.checks[rows], strict=True))
        described["checked"] = dict(zip(rule.messages, rule.checks, strict=True))
        described["check_rate"] = rule.check_rate
    elif isinstance(rule, DirectRule) and name in ("cap", "menu"):
        offered = [
            game.actions[place] for place in np.flatnonzero(rule.chances.any(axis=0)).tolist()
        ]
        described |= {"cap": [offered[0], offered[-1]]} if name == "cap" else {"menu": offered}
    return RuleByType(_lotteries(game.types, chances, rule), **described)


def _lotteries(names: Any, chances: Any, rule: SignalingRule) -> dict[str, dict[str, float]]:
    return {
        name: {rule.game.actions[place]: row[place] for place in np.flatnonzero(row).tolist()}
        for name, row in zip(names, chances, strict=True)
    }
