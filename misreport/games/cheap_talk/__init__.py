"""Cheap talk: each user reports on a private dataset, and a learner deploys a model for it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from misreport.agents.policies.remedies import unremedied
from misreport.base.game import Changes, Focus, Pairings, ReportingGame, Role, deferred
from misreport.games.cheap_talk.metrics import METRICS
from misreport.games.cheap_talk.policies.base import LearnerPolicy
from misreport.games.cheap_talk.schema import TalkScenario

WITH_STAKES = Focus(
    arms=("profit", "approval_rate", "bad_rate", "extra_approvals"),
    rounds=("profit", "approval_rate", "information", "user_regret"),
    sweep=("profit", "approval_rate", "bad_rate", "information"),
    replay=("profit", "approval_rate"),
    convergence=("user_utility", "learner_utility"),
)


class CheapTalk(ReportingGame, built_in=True):
    """Each user reports on a private dataset, and a learner deploys a model for it."""

    name = "cheap-talk"
    scenario = TalkScenario
    roles = (
        Role("users", "user", strategic="equilibrium"),
        Role("learners", "learner", naive="credulous", strategic="equilibrium"),
    )
    metrics = METRICS
    headlines = ("profit", "learner_utility")
    focus = Focus(
        arms=(
            "user_utility",
            "learner_utility",
            "information",
            "approval_rate",
            "accuracy",
            "rmse",
        ),
        rounds=("information", "learner_utility", "user_utility", "user_regret"),
        sweep=("information", "learner_utility", "user_utility", "accuracy", "rmse"),
        replay=("information",),
        convergence=("user_utility", "learner_utility"),
    )
    arms = {
        "naive": {"users.policy": "truthful", "learners.policy": "credulous"},
        "exploited": {"users.policy": "exaggerate", "learners.policy": "credulous"},
        "strategic": {"users.policy": "equilibrium", "learners.policy": "equilibrium"},
        "babbling": {"users.policy": "babble", "learners.policy": "ignore"},
    }
    trial_keys = {"prior": {"distribution": "uniform"}, "bias": 0.05}
    tournament = Pairings(
        "user_utility", "learners.policy", "learner", lambda _: unremedied(LearnerPolicy)
    )

    model = deferred(f"{__name__}.model:TalkModel")
    findings = deferred(f"{__name__}.findings:TalkFindings")
    display = deferred(f"{__name__}.figures:TalkDisplay")
    dashboard = deferred(f"{__name__}.controls:TalkControls")
    spaces = deferred(f"{__name__}.spaces:SPACES")
    solve = deferred(f"{__name__}.solve:SOLVE")
    audit = deferred(f"{__name__}.audit:TalkAudit")
    remedy = deferred(f"{__name__}.remedy:REMEDY")
    disclose = deferred(f"{__name__}.disclose:disclose")
    to_efg = deferred(f"{__name__}.solve:to_efg")

    def focus_for(self, measured: Collection[str]) -> Focus:
        focus = WITH_STAKES if "profit" in measured else self.focus
        if "check_rate" not in measured:
            return focus
        # Checks buy information, so a sweep must lead with what is left after their cost.
        sweep = dict.fromkeys([self.headline(measured), "check_rate", *focus.sweep])
        return replace(focus, arms=(*focus.arms, "check_rate"), sweep=tuple(sweep))

    def usual_arms(self, scenario: TalkScenario) -> Mapping[str, Changes]:
        """With stakes there is also the best remedy, unless an event adds noise that may bar it."""
        if scenario.stakes is None or any(event.noise for event in scenario.events):
            return self.arms
        from misreport.games.cheap_talk.remedy import trial_of
        from misreport.sim.remedies import remedy_arm

        return {**self.arms, **remedy_arm(trial_of(scenario).best(checks=False))}

    def advice(self, scenario: TalkScenario) -> Any:
        from misreport.games.cheap_talk.remedy import ranking_of

        return ranking_of(scenario).advice() if "remedy" in self.usual_arms(scenario) else None

    def migrate(self, summary: dict[str, Any], sketch: dict[str, Any]) -> None:
        if summary.get("stakes"):
            summary["stakes"].setdefault("exchange_rate", None)
        if summary["result_kind"] == "audit":
            regret = {"mean": summary["learner_regret"]}
            summary |= {"profit": None, "stakes": None, "learner_regret_interval": regret} | summary
        for each in sketch.get("arms", {"": sketch}).values():
            if "talk" in each:
                each["talk"].setdefault("disclosure", "lifted")
