"""Signaling: any finite types, messages, actions and payoffs, between users and one learner."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from misreport.agents.policies.remedies import unremedied
from misreport.base.game import Changes, Focus, Pairings, ReportingGame, Role, deferred
from misreport.games.signaling.metrics import METRICS, OF_PAIRS
from misreport.games.signaling.policies import SignalingLearnerPolicy
from misreport.games.signaling.schema import SignalingScenario

LEARNING = {"users.policy": "hedge", "learners.policy": "adaptive"}


class Signaling(ReportingGame, built_in=True):
    """Each user knows its type and sends a message, and a learner then chooses an action."""

    name = "signaling"
    scenario = SignalingScenario
    roles = (
        Role("users", "user", strategic="equilibrium"),
        Role("learners", "learner", naive="credulous", strategic="equilibrium"),
    )
    metrics = METRICS
    headlines = ("learner_utility",)
    focus = Focus(
        arms=("learner_utility", "user_utility", "information_gained", "message_cost"),
        rounds=("learner_utility", "user_utility", "honesty", "user_regret"),
        sweep=("learner_utility", "user_utility", "information_gained"),
        replay=("learner_utility", "honesty"),
        convergence=("user_utility", "learner_utility", "honesty"),
    )
    arms = {
        "naive": {"users.policy": "truthful", "learners.policy": "credulous"},
        "exploited": {"users.policy": "best-response", "learners.policy": "credulous"},
        "strategic": {"users.policy": "equilibrium", "learners.policy": "equilibrium"},
        "babbling": {"users.policy": "babble", "learners.policy": "ignore"},
    }
    trial_keys = {
        "payoffs": {"generator": "linear-bias", "types": 5, "bias": 0.2},
        "checks": {"cost": 0.05, "fine": 1.0},
    }
    tournament = Pairings(
        "user_utility", "learners.policy", "learner", lambda _: unremedied(SignalingLearnerPolicy)
    )

    model = deferred(f"{__name__}.model:SignalingModel")
    findings = deferred(f"{__name__}.findings:SignalingFindings")
    display = deferred(f"{__name__}.figures:SignalingDisplay")
    dashboard = deferred(f"{__name__}.controls:SignalingControls")
    spaces = deferred(f"{__name__}.spaces:SPACES")
    solve = deferred(f"{__name__}.solve:SOLVE")
    audit = deferred(f"{__name__}.audit:SignalingAudit")
    remedy = deferred(f"{__name__}.remedy:REMEDY")
    to_efg = deferred(f"{__name__}.solve:to_efg")

    def focus_for(self, measured: Collection[str]) -> Focus:
        if "learned_information" not in measured:
            return self.focus
        return replace(self.focus, sweep=[*OF_PAIRS], rounds=[*OF_PAIRS, "user_regret"])

    def usual_arms(self, scenario: SignalingScenario) -> Mapping[str, Changes]:
        """Where the game is so large that no equilibrium is found, the strategic players learn."""
        from misreport.games.signaling.payoffs import game_of
        from misreport.games.signaling.remedy import trial_of
        from misreport.sim.remedies import remedy_arm

        game, arms = game_of(scenario), dict(self.arms)
        if not game.equilibria.best.found:
            arms["strategic"] = LEARNING
        if game.by_message:  # a message is then a move, which nobody makes at random
            arms["babbling"] = {**arms["babbling"], "users.policy": "best-response"}
        return {**arms, **remedy_arm(trial_of(scenario).best(checks=False))}

    def advice(self, scenario: SignalingScenario) -> Any:
        from misreport.games.signaling.remedy import ranking_of

        return ranking_of(scenario).advice()

    def covering_arm(self, scenario: SignalingScenario) -> str | None:
        """That learning arm stands in for an equilibrium that the scenario asks for in vain."""
        policies = {group.policy for group in (*scenario.users, *scenario.learners)}
        is_missing = self.usual_arms(scenario)["strategic"] == LEARNING
        return "strategic" if is_missing and "equilibrium" in policies else None
