"""The dashboard's controls for a vote or a labeling."""

from typing import Any

from misreport.games.committee.model import CommitteeModel
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.scenarios.schema import Scenario
from misreport.views.dashboard.controls import Control, Controls


class CommitteeControls(Controls):
    def own(self, model: CommitteeModel) -> dict[str, Control]:
        able = [name for name, rule in Mechanism.known().items() if self.game.name in rule.games]
        return {"mechanism": Control.of_key(model.setting, "mechanism", able)}

    def regrouped(self, scenario: Scenario, share: float, play: dict[str, Any]) -> list[Any]:
        return [{"name": self.role.naive}, {"name": "strategic", "share": share, **play}]
