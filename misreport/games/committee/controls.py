"""The dashboard's controls for a vote or a labeling."""

from typing import Any

from misreport.base.errors import InputError
from misreport.games.committee.model import CommitteeModel
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.scenarios.schema import Scenario
from misreport.views.dashboard.controls import Control, Controls


class CommitteeControls(Controls):
    def own(self, model: CommitteeModel) -> dict[str, Control]:
        rules = {name: rule for name, rule in Mechanism.known().items() if self._runs(rule, model)}
        provable = model.truth.concepts.exact and model.setting.sampling is None
        able = {name: provable and bool(rule.theorem) for name, rule in rules.items()}
        return {"mechanism": Control.of_mechanism(model.setting, able, Mechanism, "committee")}

    def _runs(self, rule: type[Mechanism], model: CommitteeModel) -> bool:
        if self.game.name not in rule.games:
            return False
        try:
            model.setting.create_mechanism(rule.name).decide(model.truth)
        except InputError:
            return False
        return True

    def regrouped(self, scenario: Scenario, share: float, play: dict[str, Any]) -> list[Any]:
        return [{"name": self.role.naive}, {"name": "strategic", "share": share, **play}]
