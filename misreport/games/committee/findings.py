"""Runs, comparisons and sweeps of a vote or a labeling in sentences."""

from typing import TYPE_CHECKING, Any, ClassVar

from misreport.base.errors import listing
from misreport.base.metrics import Metric, percent
from misreport.games.committee.compare_findings import Advice, is_rival
from misreport.games.committee.metrics import METRICS, knows_optimum, leading_measure
from misreport.games.committee.policies.base import LabelerPolicy
from misreport.games.committee.wording import FITTED, HOW_THEY_LIE, LOSSES, LYING, Choice, Loss
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.conclusions import leaders
from misreport.sim.findings import REGRET, Findings, Means, plain_name
from misreport.sim.summaries import ComparisonSummary, RunSummary, from_json

if TYPE_CHECKING:
    from misreport.sim.sweeps.table import SweepTable


class CommitteeFindings(Findings):
    glossary: ClassVar = {
        "risk": "How much the choice goes against everyone's true views: the share of voters or "
        "labels that it overrules, by weight, or for a location the mean distance.",
        "ratio": "The risk over the least risk of any concept, or for a trained model over the "
        "least that was found. 1 is perfect.",
        "proven bound": "The worst ratio that a mechanism can have when all are truthful.",
        "strategyproof": "Said of a mechanism under which nobody gains by lying alone.",
        "regret": REGRET,
    }
    always_explained = ("erm",)

    @property
    def families(self) -> list[Any]:
        return [Mechanism, LabelerPolicy]

    @property
    def loss(self) -> Loss:
        return LOSSES[self.summary.get("loss_unit", "loss")]  # a sweep's runs may differ in it

    def measure(self, means: Means) -> tuple[str, Metric]:
        name = leading_measure(means)
        return name, METRICS[name] if name.endswith("accuracy") else self.loss.metric

    def state(self, means: Means) -> str:
        name = leading_measure(means)
        words = f"the choice {self.loss.quality(means[name], name)}"
        if name != "risk":
            return words
        if not knows_optimum(means):
            return f"{words}, against {self.loss.amount(means['fitted_risk'])} for {FITTED}"
        if means["ratio"] is not None and means["ratio"] < 1 + 1e-9:
            return f"{words}, the least possible"
        return f"{words}, where the least possible is {self.loss.amount(means['optimal_risk'])}"

    def meaning(self, name: str) -> str:
        mechanism, _, policy = name.partition(" ")
        if name in self.game.arms:
            return f"they {HOW_THEY_LIE[policy]}" if policy in HOW_THEY_LIE else "all are honest"
        return "" if policy else plain_name(Mechanism, mechanism)

    def lies(self, run: RunSummary) -> list[str]:
        if changed := run.metrics["outcome_changed"]:
            return [f"Lies change the outcome in {percent(changed)} of rounds."]
        return ["No lie changes the outcome." if run.metrics["liars"] else "Nobody lies."]

    def run(self, run: RunSummary) -> list[str]:
        return [*super().run(run), from_json(Choice, run.details["chosen"]).in_words]

    def usual_arms(self, comparison: ComparisonSummary) -> list[str]:
        """What lying does, who gains by it, and which mechanism to adopt.

        It speaks of the user's own play, or if that is honest, of the lying that costs most.
        """
        advice, name = Advice(comparison), comparison.as_written or AS_WRITTEN
        if name == "erm truthful":
            lying = {f"erm {policy}": advice.means[f"erm {policy}"] for policy in LYING}
            name = leaders(advice.metric, lying, last=True)[0]
        arm, policy = comparison.by_name[name], name.partition(" ")[2]
        if name == AS_WRITTEN:
            opening = "As written,"
        elif is_rival(name):
            opening = f"As written, under {self.introduced(name)},"
        else:
            rule = self.introduced("erm")
            opening = f"If {self.reporters} {HOW_THEY_LIE[policy]} under {rule}, then"
        answer = [f"{opening} {self.standing(arm)}."]
        if not arm.means["outcome_changed"]:
            answer.append("No lie changes the outcome.")
        elif "held_out_risk" in arm.means:
            effect = self.effect(arm, comparison.by_name["erm truthful"])
            answer.append(f"Against honesty under erm, that {effect} there.")
            answer += self.winners(arm, "On the training items, it")
        else:
            answer += self.winners(arm, "Compared with honesty under erm, that")
        findings = [" ".join([*answer, advice.verdict()]), *advice.unsettled(), *advice.cautions()]
        if comparison.headline.endswith("accuracy"):
            both = [findings[0], self.best_arm(comparison)]
            findings[0] = " ".join(both[::-1] if comparison.as_written == "erm truthful" else both)
        if name == AS_WRITTEN:
            findings.append(
                f"That advice is for {self.reporters} who all lie in those ways. To try each "
                "mechanism against them as written, sweep with --vary mechanism=A,B."
            )
        return findings

    def sweep_of_usual_arms(self, table: "SweepTable") -> list[str]:
        """The rivals of erm are the mechanisms under which nobody gained by lying, in any run."""
        liars = {arm: table.means("liars", arm) for arm in table.arms if is_rival(arm)}
        rivals = [arm for arm in liars if liars[arm] and not any(liars[arm].values())]
        if not rivals:
            return super().sweep_of_usual_arms(table)
        findings: list[str] = []
        words = {1: "does better", -1: "does worse", 0: "makes no clear difference"}
        for policy, who in reversed(HOW_THEY_LIE.items()):
            best: dict[Any, int] = {}
            for rival in rivals:
                for cells, sign in table.sides(table.headline, rival, f"erm {policy}").items():
                    best[cells] = max(sign, best.get(cells, -1))
            if best:
                verdicts = table.verdicts(best, words)
                erm = "erm" if findings else self.introduced("erm")
                findings.append(
                    f"If {self.reporters} {who} under {erm}, changing to the best mechanism under "
                    f"which nobody lies {verdicts}."
                )
        honest = listing(map(self.introduced, rivals))
        return findings + table.leaders(rivals, f"Nobody lies under {honest}. Of these")
