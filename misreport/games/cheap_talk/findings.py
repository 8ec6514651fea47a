"""Runs, comparisons and sweeps of cheap talk in sentences."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from misreport.base.metrics import brief, known, percent
from misreport.base.tables import Panel
from misreport.games.cheap_talk.metrics import METRICS
from misreport.games.cheap_talk.summary import TableEntries, information_words
from misreport.sim.conclusions import leaders
from misreport.sim.findings import REGRET, Means
from misreport.sim.learner_findings import Change, LearnerFindings
from misreport.sim.summaries import ArmSummary, ComparisonSummary, RunSummary, from_json
from misreport.sim.sweeps.grid import NO_ARM
from misreport.sim.sweeps.table import SweepTable

NO_INFORMATION = 0.001  # of the variance


class TalkFindings(LearnerFindings):
    """With stakes the learner's lot is told in profit, and otherwise in information."""

    glossary: ClassVar = {
        "type": "The model that a user's private data supports: the truth.",
        "bias": "The gap between the model that a user wants and the one that the learner wants.",
        "conflict axis": "The direction of the bias. In all others the two sides agree.",
        "undisputed part": "All of a model but its place on the conflict axis.",
        "information": "How much the learner finds out of what the two sides dispute, as a share "
        "of its variance. 100% is all of it; 0% is no better than ignoring the reports.",
        "utility": "Minus the loss, the squared distance from the wanted model. 0 is the best.",
        "equilibrium": "Play in which each side knows what the other does, and neither gains by "
        "changing.",
        "cell": "A range of types that all send the same report in equilibrium.",
        "prior": "How the types are spread, which is all that the learner knows without reports.",
        "regret": REGRET,
    }

    utility_unit = ", in squared distance"

    @cached_property
    def table(self) -> TableEntries:
        return from_json(TableEntries, self.summary)

    def terms(self) -> dict[str, str]:
        if not (stakes := self.summary.get("stakes")):
            return super().terms()
        gain, loss = (
            f"its “{each}”" if isinstance(each, str) else brief(each)
            for each in (stakes["gain"], stakes["loss"])
        )
        profit = f"Per application, where a good approval earns {gain} and a bad one loses {loss}."
        return super().terms() | {"profit": profit}

    def outcome(self, means: Means) -> str:
        if known(means.get("profit")):
            return f"earns {brief(means['profit'])} per application"
        return information_words(means["information"])

    def change(self, arm: ArmSummary, baseline: ArmSummary) -> Change:
        if "profit" in arm.differences:
            gap, whole = arm.differences["profit"], baseline.means["profit"]
            if whole <= 0:
                return gap, lambda part: brief(part, digits=2), " per application"
            return gap, lambda part: _rough_percent(part / whole), " of its profit"
        gap, utility = arm.differences["information"], arm.differences["learner_utility"]
        # Arms are ranked by utility, which also counts checks and what is not in dispute.
        if gap.mean is None or np.sign(gap.mean) != np.sign(utility.mean or 0):
            return super().change(arm, baseline)
        return gap, _rough_percent, " of the information"

    def winners(self, arm: ArmSummary, opening: str = "That") -> list[str]:
        """Utilities are squared distances, which would be taken for profit."""
        return [] if "profit" in arm.metrics else super().winners(arm, opening)

    def regret(self, means: Means) -> float | None:
        regret = means.get("user_regret")
        return 0.0 if regret and regret <= 1e-9 * abs(means["user_utility"]) else regret

    def lies(self, run: RunSummary) -> list[str]:
        solved = run.details.get("solver_information")
        if "profit" not in run.metrics and known(solved):
            return [f"The best equilibrium found lets {percent(solved)} through."]
        return self._extra_approvals(run.metrics, "Of the approvals")

    def run(self, run: RunSummary) -> list[str]:
        return super().run(run) + self.table.worth_findings()

    def usual_arms(self, comparison: ComparisonSummary) -> list[str]:
        believed = comparison.by_name["exploited"].means
        answer, *rest = super().usual_arms(comparison)
        return [
            self.table.with_outcomes(answer),
            *rest,
            *self._extra_approvals(believed, "If lies are believed, then of the approvals"),
            *self.table.leak_caveat(),
            *([] if comparison.headline == "profit" else self._accuracy_caveat(comparison)),
            *self.table.worth_findings(),
        ]

    def _extra_approvals(self, means: Means, opening: str) -> list[str]:
        if not means.get("extra_approvals"):
            return []
        stakes = self.summary["stakes"]
        varies = any(isinstance(stakes[key], str) for key in ("gain", "loss"))
        limit = f"{'an average of ' if varies else ''}{percent(1 - stakes['threshold'])}"
        return [
            f"{opening} that an honest model would refuse, {percent(means['extra_bad_rate'])} are "
            f"bad; approving pays only below {limit}."
        ]

    def _accuracy_caveat(self, comparison: ComparisonSummary) -> list[str]:
        honest = comparison.by_name["naive"].means
        key = next((key for key in ("accuracy", "rmse") if known(honest.get(key))), None)
        if key is None or "naive" in (best := leaders(METRICS[key], comparison.means(key))):
            return []
        caveat = f"{METRICS[key].label} is best in {best[0]}, but neither side plays for it."
        commonest = self.summary["data"]["commonest_share"]
        if key == "accuracy" and commonest > comparison.means(key)[best[0]]:
            caveat += f" Always giving the commonest answer scores {percent(commonest)}."
        return [caveat]

    def sweep(self, table: SweepTable) -> list[str]:
        return super().sweep(table) + _information(table, NO_ARM)

    def sweep_of_usual_arms(self, table: SweepTable) -> list[str]:
        best, information = super().sweep_of_usual_arms(table), _information(table, "strategic")
        return information + best if table.main == "information" else best + information

    def panels(self) -> list[Panel]:
        table = self.table
        return table.lending_panels() + ([] if table.stakes else table.samples_panels())


def _rough_percent(share: float) -> str:
    return f"{brief(100 * share, digits=2)}%"


def _information(table: SweepTable, arm: str) -> list[str]:
    """What the solver's equilibrium lets through, and where that is nothing."""
    solved, amounts = table.means("solver_information", arm), []
    mute = [cells for cells, share in solved.items() if share < NO_INFORMATION]
    if rest := [cells for cells in solved if cells not in mute]:
        least, most = (percent(end(solved[cells] for cells in rest)) for end in (min, max))
        amount = least if least == most else f"between {least} and {most}"
        amounts.append(f"{amount} {table.where(rest)}")
    if mute:
        none = all(solved[cells] <= 1e-12 for cells in mute)
        amounts.append(f"{'none' if none else 'under 0.1%'} {table.where(mute)}")
    if not amounts:
        return []
    return [f"In equilibrium, the information that gets through is {', and '.join(amounts)}."]
