"""The Mesa models."""

from misreport.own_code import located
from misreport.scenarios.loading import Source, load
from misreport.scenarios.schema import CommitteeScenario, TalkScenario
from misreport.sim.models.base import ReportingModel
from misreport.sim.models.committee import CommitteeModel
from misreport.sim.models.talk import TalkModel

__all__ = ["CommitteeModel", "ReportingModel", "TalkModel", "build_model"]


def build_model(scenario: Source, *, seed: int | None = None) -> TalkModel | CommitteeModel:
    """The scenario's Mesa model, before its first round. Each `step()` plays one round."""
    loaded = load(scenario, seed=seed)
    with loaded.blamed(), located():
        if isinstance(loaded, TalkScenario):
            return TalkModel(loaded)
        assert isinstance(loaded, CommitteeScenario)
        return CommitteeModel(loaded)
