"""What a model of signaling tells its results."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from misreport.base.arrays import TIE, Array, mean_of
from misreport.games.signaling.metrics import EQUILIBRIA, NEAR, OF_PAIRS
from misreport.games.signaling.pairs import LearnersSoftmax, UsersSoftmax
from misreport.games.signaling.path import TEXTBOOK, Path
from misreport.games.signaling.players import SignalingLearner
from misreport.games.signaling.schema import SignalingScenario
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.rules import SignalingRule
from misreport.mechanisms.signaling.softmax import SoftmaxTables, learner_utilities
from misreport.scenarios.groups import Groups
from misreport.sim.reporting import Reporting, Rounds
from misreport.sim.summaries import Remarks

MOST_DRAWN = 2_500  # cells of a payoff table


class SignalingReporting(Reporting):
    repeating_columns = ("truth", "report", "utility", "regret")
    setting: SignalingScenario
    game: SignalingGame
    rule: SignalingRule
    learner: SignalingLearner
    path: Path
    notes: list[str]
    starts_in_pairs: bool
    adapts: Any

    def measured(self) -> list[str]:
        optional = {
            "message_cost": self.game.costs.any(),
            "check_rate": self.game.checks,
            "user_regret": self.setting.record.regret,
            **dict.fromkeys(OF_PAIRS, self.starts_in_pairs),
        }
        return [name for name in self.setting.definition.metrics if optional.get(name, True)]

    @property
    def pairs(self) -> tuple[SoftmaxTables, SoftmaxTables] | None:
        """The users' tables and the learner's, if everyone plays softmax."""
        (first, *others), policy = self.reporters.roster.cohorts, self.learner.policy
        if others or not isinstance(first.policy, UsersSoftmax):
            return None
        if not isinstance(policy, LearnersSoftmax):
            return None
        users = first.policy.tables_for(self.game, len(self.game.messages))
        return users, policy.tables_for(self.game)

    def pair_metrics(self) -> dict[str, float]:
        """Exact, from each pair's chances. They are NaN once anyone has another policy."""
        if not self.starts_in_pairs:
            return {}
        if (pairs := self.pairs) is None:
            return dict.fromkeys(OF_PAIRS, np.nan)
        shares = self._information(learner_utilities(self.game, *(t.chances() for t in pairs)))
        best, second = (np.abs(shares - level) <= NEAR for level in self._levels)
        means = (float(each.mean()) for each in (shares, best, second & ~best))
        return dict(zip(OF_PAIRS, means, strict=True))

    def _information(self, utilities: Array) -> Array:
        game = self.game
        blind, informed = game.utilities(game.blind_action)[0], game.informed_utilities[0]
        return (utilities - blind) / (informed - blind if informed > blind else np.nan)

    @cached_property
    def _levels(self) -> list[float]:
        """The information of the learner's best pure equilibrium and of the next; NaN if none."""
        utilities = np.array(
            [e.utilities[0] for e in self.game.equilibria.listed.found if not e.is_mixed]
        )
        levels = np.unique(self._information(utilities).round(9) + 0.0)[::-1]
        return [*levels.tolist(), np.nan, np.nan][:2]

    def references(self) -> dict[str, float]:
        if not self.starts_in_pairs:
            return {}
        return dict(zip(EQUILIBRIA, (*self._levels, 0.0), strict=True))

    def records(self, vectors: bool) -> dict[str, Array | Groups]:
        game, columns = self.game, self.columns
        heard = {"heard": Groups(game.heard, columns["heard"])} if game.noise else {}
        named: dict[str, Array | Groups] = {
            "type": Groups(game.types, columns["truth"]),
            "message": Groups(self.rule.messages, columns["report"]),
            "action": Groups(game.actions, columns["action"]),
            "honest": columns["report"] == self.rule.honest[columns["truth"]],
        }
        return super().records(vectors) | heard | named

    @property
    def _plays_equilibrium(self) -> bool:
        return "equilibrium" in map(str, [*self.reporters.roster.policies, self.learner.policy])

    def remarks(self) -> Remarks:
        remarks = Remarks(self.notes)
        uses_equilibria = self._plays_equilibrium or self.starts_in_pairs
        if uses_equilibria and not (best := self.game.equilibria.best).exact:
            doubt = f"An equilibrium that is better for the learner may exist. {best.searched}"
            remarks += Remarks([doubt])
        return remarks + super().remarks()

    def overall(self, rounds: Rounds, means: Mapping[str, float]) -> dict[str, float]:
        parts = (mean_of(rounds[f"information_{part}"]) for part in ("gained", "worth"))
        return {"information": information(*parts)}

    def details(self) -> dict[str, Any]:
        """The best equilibrium is given where it is played, or is quickly found."""
        details: dict[str, Any] = {"learners": {self.learner.group: str(self.learner.policy)}}
        if self._plays_equilibrium or self.game.width <= TEXTBOOK:
            for best in self.game.equilibria.best.found[:1]:
                sides = "learner_utility", "user_utility"
                details["equilibrium"] = dict(zip(sides, best.utilities, strict=True))
        return details

    def sketch(self) -> dict[str, Any]:
        path = self.path.sketch() if self.adapts else {}
        return super().sketch() | game_sketch(self.game) | path


def information(gained: float, worth: float) -> float:
    """NaN where the truth is worth nothing."""
    share = gained / worth if worth > 0 else np.nan
    return 0.0 if abs(share) < TIE else share


def game_sketch(game: SignalingGame) -> dict[str, Any]:
    sketch = {key: getattr(game, key) for key in ("types", "actions", "messages")}
    if game.user_table.size <= MOST_DRAWN:
        sketch["user"] = game.user_table if game.by_message else game.user
        sketch["learner"] = game.learner_table if game.by_message else game.learner
    if game.costs.any() and game.costs.size <= MOST_DRAWN:
        sketch["costs"] = game.costs
    if game.noise and game.channel.size <= MOST_DRAWN:
        sketch |= {"heard": game.heard, "channel": game.channel}
    return {"game": sketch}
