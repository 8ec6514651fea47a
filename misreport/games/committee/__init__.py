"""Labelers report to a committee, whose mechanism picks one concept for all.

A vote is the case of one item with fractional labels, so the two games share this folder.
"""

from collections.abc import Collection, Mapping
from typing import Any

from misreport.base.game import Changes, Focus, Pairings, ReportingGame, Role, deferred
from misreport.games.committee.metrics import METRICS, knows_optimum
from misreport.games.committee.schema import CommitteeScenario, LabelingScenario, VoteScenario
from misreport.mechanisms.classification.concepts import ConceptClass
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.sim.arms import played_as, plays_alike

WITHOUT_OPTIMUM = Focus(
    arms=(
        "held_out_accuracy",
        "accuracy",
        "risk",
        "held_out_risk",
        "ratio",
        "liars",
        "outcome_changed",
    ),
    rounds=("held_out_accuracy", "accuracy", "risk", "liars", "regret"),
    sweep=("held_out_accuracy", "accuracy", "held_out_risk", "risk", "liars"),
    replay=("liars", "risk"),
    convergence=("risk", "liars"),
)


class CommitteeGame(ReportingGame):
    metrics = METRICS
    headlines = ("held_out_accuracy", "accuracy", "held_out_risk", "ratio")
    focus = Focus(
        arms=("accuracy", "risk", "ratio", "bound", "liars", "outcome_changed"),
        rounds=("accuracy", "ratio", "liars", "risk", "regret"),
        sweep=("accuracy", "ratio", "liars"),
        replay=("liars", "ratio"),
        convergence=("risk", "liars"),
    )
    arms = {
        f"erm {policy}": {"labelers.policy": policy, "mechanism": "erm"}
        for policy in ("truthful", "best-response", "exaggerate")
    }
    # A labeler's utility depends on what the other labelers do, so a policy is their best response
    # when it leaves them the least regret.
    tournament = Pairings("regret", "mechanism", "mechanism", CommitteeScenario.mechanisms)

    model = deferred(f"{__name__}.model:CommitteeModel")
    findings = deferred(f"{__name__}.findings:CommitteeFindings")
    dashboard = deferred(f"{__name__}.controls:CommitteeControls")
    spaces = deferred(f"{__name__}.spaces:SPACES")
    solve = deferred(f"{__name__}.solve:SOLVE")
    audit = deferred(f"{__name__}.audit:CommitteeAudit")

    def focus_for(self, measured: Collection[str]) -> Focus:
        return self.focus if knows_optimum(measured) else WITHOUT_OPTIMUM

    def headline(self, measured: Collection[str]) -> str:
        name = super().headline(measured)
        return "risk" if name == "ratio" and not knows_optimum(measured) else name

    def usual_arms(self, scenario: CommitteeScenario) -> Mapping[str, Changes]:
        """Other mechanisms face labelers who are free to lie, so honesty is shown, not assumed."""
        others = (name for name in scenario.mechanisms() if name != "erm")
        return {**self.arms} | {
            n: {"labelers.policy": "best-response", "mechanism": n} for n in others
        }

    def covering_arm(self, scenario: CommitteeScenario) -> str | None:
        """Where a theorem rules lies out, a mechanism's own arm shows truthful labelers as well."""
        truthful = plays_alike(scenario, played_as(scenario, {"labelers.policy": "truthful"}))
        proved = Mechanism.find(scenario.mechanism).theorem and scenario.sampling is None
        concepts = getattr(scenario, "concepts", None)  # a profile's default class is built in
        is_exact = concepts is None or ConceptClass.find(concepts.kind).exact
        return scenario.mechanism if truthful and proved and is_exact else None

    def migrate(self, summary: dict[str, Any], sketch: dict[str, Any]) -> None:
        if summary["result_kind"] != "sweep":
            summary.setdefault("loss_unit", "loss")
        if summary["result_kind"] == "run":
            summary["chosen"] = {"unlabelled": None, "accuracy": None} | summary["chosen"]
        if summary["result_kind"] == "audit":
            summary.setdefault("fitted_risk", None)
            for each in summary["mechanisms"].values():
                each.setdefault("accuracies", None)
        for each in sketch.get("arms", {"": sketch}).values():
            if "committee" in each:
                each["committee"].setdefault("is_fitted", False)


class Vote(CommitteeGame, built_in=True):
    """Representatives report head counts, and a mechanism picks yes or no."""

    name = "vote"
    scenario = VoteScenario
    roles = (Role("labelers", "representative"),)
    trial_keys = {"profile": {"counts": [[2, 1], [0, 2], [3, 2]]}}
    display = deferred(f"{__name__}.figures:VoteDisplay")


class Labeling(CommitteeGame, built_in=True):
    """Everyone labels the same items, and a mechanism picks one classifier."""

    name = "labeling"
    scenario = LabelingScenario
    roles = (Role("labelers", "labeler"),)
    trial_keys = {"profile": {"generator": "plane", "labelers": 3, "points": 8}}
    run_files = ("labeling.csv",)
    display = deferred(f"{__name__}.figures:LabelingDisplay")
