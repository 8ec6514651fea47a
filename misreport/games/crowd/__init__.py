"""A crowd: many labelers each label a few items, and a mechanism picks one label for each."""

from collections.abc import Mapping

from misreport.base.game import Changes, Focus, ReportingGame, Role, deferred
from misreport.games.crowd.metrics import METRICS
from misreport.games.crowd.schema import CrowdScenario


class Crowd(ReportingGame):
    """Many labelers each label a few items, and a mechanism picks one label for each item."""

    name = "crowd"
    scenario = CrowdScenario
    roles = (Role("labelers", "labeler", strategic="flip"),)
    metrics = METRICS
    headlines = ("accuracy", "unchanged")
    focus = Focus(
        arms=("accuracy", "unchanged", "changed", "effort", "pay"),
        rounds=("accuracy", "unchanged", "effort", "pay"),
        sweep=("accuracy", "unchanged", "effort", "pay"),
        replay=("accuracy", "changed"),
        convergence=("unchanged", "effort"),
    )
    trial_keys = {
        "profile": {"generator": "skills", "items": 40, "labelers": 6},
        "gold": 0.2,
        "labelers": [{}],
    }

    model = deferred(f"{__name__}.model:CrowdModel")
    findings = deferred(f"{__name__}.findings:CrowdFindings")
    display = deferred(f"{__name__}.figures:CrowdDisplay")
    dashboard = deferred(f"{__name__}.controls:CrowdControls")
    stress_test = deferred(f"{__name__}.stress:STRESS_TEST")
    spaces = deferred(f"{__name__}.spaces:SPACES")
    solve = deferred(f"{__name__}.solve:SOLVE")
    audit = deferred(f"{__name__}.audit:AUDIT")

    def usual_arms(self, scenario: CrowdScenario) -> Mapping[str, Changes]:
        """For a sweep: each mechanism, facing the scenario's own labelers."""
        return {name: {"mechanism": name} for name in scenario.mechanisms()}
