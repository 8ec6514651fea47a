"""A crowd: many labelers each label a few items, and a mechanism picks one label for each."""

from collections.abc import Mapping
from typing import Any

from misreport.base.game import Changes, Focus, Pairings, ReportingGame, Role, deferred
from misreport.games.crowd.metrics import METRICS
from misreport.games.crowd.schema import CrowdScenario


class Crowd(ReportingGame, built_in=True):
    """Many labelers each label a few items, and a mechanism picks one label for each item."""

    name = "crowd"
    scenario = CrowdScenario
    roles = (Role("labelers", "labeler", strategic="flip"),)
    metrics = METRICS
    headlines = ("accuracy", "unchanged")
    focus = Focus(
        arms=("accuracy", "model_accuracy", "unchanged", "changed", "effort", "pay"),
        rounds=("accuracy", "unchanged", "effort", "pay"),
        sweep=("accuracy", "model_accuracy", "unchanged", "effort", "pay"),
        replay=("accuracy", "changed"),
        convergence=("unchanged", "effort"),
    )
    trial_keys = {
        "profile": {"generator": "skills", "items": 40, "labelers": 6},
        "gold": 0.2,
        "labelers": [{}],
    }
    tournament = Pairings("labeler_utility", "mechanism", "mechanism", CrowdScenario.mechanisms)

    model = deferred(f"{__name__}.model:CrowdModel")
    findings = deferred(f"{__name__}.findings:CrowdFindings")
    display = deferred(f"{__name__}.figures:CrowdDisplay")
    dashboard = deferred(f"{__name__}.controls:CrowdControls")
    stress_test = deferred(f"{__name__}.stress:STRESS_TEST")
    spaces = deferred(f"{__name__}.spaces:SPACES")
    solve = deferred(f"{__name__}.solve:SOLVE")
    remedy = deferred(f"{__name__}.remedy:REMEDY")
    audit = deferred(f"{__name__}.audit:CrowdAudit")

    def usual_arms(self, scenario: CrowdScenario) -> Mapping[str, Changes]:
        """For a sweep: each mechanism, facing the scenario's own labelers."""
        return {name: {"mechanism": name} for name in scenario.mechanisms()}

    def migrate(self, summary: dict[str, Any], sketch: dict[str, Any]) -> None:
        if summary["result_kind"] != "audit":
            return
        summary["agents"] = summary["crowd"]["labelers"]
        for lie in filter(None, (each["witness"] for each in summary["mechanisms"].values())):
            lie.update(agents=[], names=[lie["labeler"]], cost_to_others=None)
            lie["gains"] = [(lie["adopted_after"] - lie["adopted_before"]) / lie["labels"]]
            lie["lies"] = [f"changes {len(lie['reports']):,} of its labels"]
