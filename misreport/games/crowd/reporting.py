"""What a model of a crowd tells its results."""

from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.games.crowd.players import Buyer
from misreport.games.crowd.profiles import Profile, scored, size_of
from misreport.games.crowd.schema import CrowdScenario
from misreport.mechanisms.crowds.aggregator import Consensus
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels
from misreport.scenarios.groups import Groups
from misreport.sim.reporting import Reporting
from misreport.sim.summaries import Remarks


class CrowdReporting(Reporting):
    setting: CrowdScenario
    profile: Profile
    real: CrowdLabels
    reported: CrowdLabels
    outcome: Consensus
    buyer: Buyer

    def measured(self) -> list[str]:
        optional = {"accuracy": self.setting.has_truth, "pay": self.setting.payment}
        return [name for name in self.setting.definition.metrics if optional.get(name, True)]

    def records(self, vectors: bool) -> dict[str, Array | Groups]:
        names = self.real.names.labelers
        return super().records(vectors) | {"name": Groups(names, np.arange(len(names)))}

    def remarks(self) -> Remarks:
        mechanism, warnings = self.buyer.mechanism, []
        if mechanism.needs_known and not self.setting.gold:
            warnings.append(f"{mechanism} is meant to use known items, and has none. Set `gold`.")
        learns = any(policy.learns for policy in self.reporters.roster.policies)
        if learns and "rounds" not in self.setting.model_fields_set:
            warnings.append(
                "Some labelers learn, and a crowd plays just one round by default. Set `rounds`."
            )
        own = Remarks(warnings=warnings) + scoring_remarks(self.setting, self.profile, self.real)
        return self.profile.remarks + own + super().remarks()

    def details(self) -> dict[str, Any]:
        groups, workloads = self.reporters.groups, self.real.workloads
        labels = np.bincount(groups.of, workloads, len(groups.names)) / workloads.sum()
        shares = {
            name: {"labelers": size / len(workloads), "labels": own}
            for name, size, own in zip(groups.names, groups.sizes, labels, strict=True)
        }
        return {"mechanism": str(self.buyer.mechanism), "shares": shares}

    def background(self) -> dict[str, Any]:
        return described(self.profile, self.real)


def described(profile: Profile, labels: CrowdLabels) -> dict[str, Any]:
    return {"crowd": size_of(profile, labels)}


def scoring_remarks(scenario: CrowdScenario, profile: Profile, labels: CrowdLabels) -> Remarks:
    if scenario.has_truth and (scored(profile.truth, labels) == UNKNOWN).all():
        return Remarks(
            warnings=[
                "Every answer in the truth is given away, so none is left to score accuracy on."
            ]
        )
    return Remarks()
