"""What a model of signaling tells its results."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from misreport.arrays import TIE, Array, mean_of
from misreport.games.signaling.players import SignalingLearner
from misreport.games.signaling.schema import SignalingScenario
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.rules import SignalingRule
from misreport.scenarios.groups import Groups
from misreport.sim.remedies import players_of
from misreport.sim.reporting import Reporting, Rounds
from misreport.sim.summaries import Remarks

MOST_DRAWN = 2_500  # cells of a payoff table


class SignalingReporting(Reporting):
    repeating_columns = ("truth", "report", "utility", "regret")
    setting: SignalingScenario
    game: SignalingGame
    rule: SignalingRule
    learner: SignalingLearner
    notes: list[str]

    def measured(self) -> list[str]:
        optional = {
            "message_cost": self.game.costs.any(),
            "check_rate": self.game.checks,
            "user_regret": self.setting.record.regret,
        }
        return [name for name in self.setting.definition.metrics if optional.get(name, True)]

    def records(self, vectors: bool) -> dict[str, Array | Groups]:
        game, columns = self.game, self.columns
        return super().records(vectors) | {
            "type": Groups(game.types, columns["truth"]),
            "message": Groups(self.rule.messages, columns["report"]),
            "action": Groups(game.actions, columns["action"]),
            "honest": columns["report"] == self.rule.honest[columns["truth"]],
        }

    def remarks(self) -> Remarks:
        playing = [*map(str, self.reporters.roster.policies), str(self.learner.policy)]
        is_unsure = "equilibrium" in playing and not self.game.equilibria.best[1]
        doubt = "The search for equilibria was cut short, so a better one may exist."
        return Remarks(self.notes, [doubt] * is_unsure) + super().remarks()

    def overall(self, rounds: Rounds, means: Mapping[str, float]) -> dict[str, float]:
        parts = (mean_of(rounds[f"information_{part}"]) for part in ("gained", "worth"))
        return {"information": information(*parts)}

    def details(self) -> dict[str, Any]:
        return {"learners": {self.learner.group: str(self.learner.policy)}}

    def background(self) -> dict[str, Any]:
        return {"players": players_of(self.setting)}

    def sketch(self) -> dict[str, Any]:
        return super().sketch() | game_sketch(self.game)


def information(gained: float, worth: float) -> float:
    """NaN where the truth is worth nothing."""
    share = gained / worth if worth > 0 else np.nan
    return 0.0 if abs(share) < TIE else share


def game_sketch(game: SignalingGame) -> dict[str, Any]:
    names = {"types": game.types, "actions": game.actions, "messages": game.messages}
    tables = {"user": game.user, "learner": game.learner} if game.user.size <= MOST_DRAWN else {}
    return {"game": names | tables}
