"""`remedy` for signaling: each rule is tried exactly, with no sampling."""

from itertools import compress
from typing import Any

import numpy as np

from misreport.base.game import Command
from misreport.games.signaling.payoffs import game_and_notes, game_of
from misreport.games.signaling.ranking import RuleByType, SignalingRanking
from misreport.games.signaling.reporting import game_sketch
from misreport.games.signaling.schema import SignalingScenario
from misreport.games.signaling.wording import choices
from misreport.mechanisms.remedies import UNAIDED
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
    notes = [
        *notes,
        "The promised figures assume that an indifferent user does as the rule expects.",
    ]
    others = "Under remedies other than talk and babbling, users name their type at no cost"
    if not game.is_free and not game.noise:
        notes.append(f"{others}, and send the message that the rule demands with that name.")
    elif game.is_free and len(game.messages) < len(game.types):
        notes.append(f"{others}, in place of the game's messages.")
    return Answer(ranking_of(scenario), Remarks(notes), game_sketch(game), objects=tried.rules)


def ranking_of(scenario: SignalingScenario) -> SignalingRanking:
    return trial_of(scenario).ranking(SignalingRanking, players=players_of(scenario))


REMEDY = Command(remedy, SignalingRanking)


def trial_of(scenario: SignalingScenario, progress: Progress | None = None) -> "SignalingTrial":
    content = f"trial {fingerprint(scenario, 'payoffs', 'checks')}"
    with scenario.blamed():
        return remembered(content, lambda: SignalingTrial(game_of(scenario), progress))


class SignalingTrial(RemedyTrial):
    def __init__(self, game: SignalingGame, progress: Progress | None = None) -> None:
        super().__init__(game.remedies, progress)
        self._game = game

    @property
    def unaided_promise(self) -> str:
        """A mixed equilibrium fails any trial, but no remedy is credited with what it promises."""
        rivals = [self.trial.baseline, *(name for name in UNAIDED if name in self.solved)]
        most = max(self.solved[name].learner_utility for name in rivals) - self.remedies.tolerance
        return next(name for name in rivals if self.solved[name].learner_utility >= most)

    def against(self, rule: SignalingRule, times: float | None) -> Measured:
        return Measured(self.remedies.against(rule, times))

    def floor(self, rule: SignalingRule) -> float:
        return against_the_greediest(rule)

    def promise(self, name: str | None) -> tuple[Measured, Values]:
        if name is None:
            learner, user = self._game.informed_utilities
        else:
            learner, user = self.solved[name].learner_utility, self.solved[name].user_utility
        return Measured(learner), {"learner_utility": learner, "user_utility": user}

    def described(self, name: str, rule: SignalingRule) -> tuple[Any, str]:
        data = _described(name, rule)
        return data, data.in_words


def _described(name: str, rule: SignalingRule) -> RuleByType:
    game, rows = rule.game, rule.best_messages
    chances = rule.sending @ rule.answers
    sent = choices(game.types, rule.messages, rule.sending)
    described: Values = {"sent": sent, "answers": _lotteries(rule.heard, rule.chances, rule)}
    if isinstance(rule, CheckingRule) and rule.price is None:
        chances, described = rule.when_checked, {"binds_user": True}
    elif isinstance(rule, CheckingRule):
        described["checks"] = dict(zip(game.types, rule.checks[rows], strict=True))
        described["checked"] = dict(zip(rule.messages, rule.checks, strict=True))
        described["check_rate"] = rule.check_rate
    elif isinstance(rule, DirectRule) and (name == "cap" or (name == "menu" and game.is_free)):
        offered = list(compress(game.actions, rule.chances.sum(axis=0)))
        described |= {"cap": [offered[0], offered[-1]]} if name == "cap" else {"menu": offered}
    return RuleByType(_lotteries(game.types, chances, rule), **described)


def _lotteries(names: Any, chances: Any, rule: SignalingRule) -> dict[str, dict[str, float]]:
    return {
        name: {rule.game.actions[place]: row[place] for place in np.flatnonzero(row).tolist()}
        for name, row in zip(names, chances, strict=True)
    }
