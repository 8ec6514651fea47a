"""What a scenario file may say."""

from misreport.scenarios.schema.cheap_talk import TalkScenario
from misreport.scenarios.schema.committee import CommitteeScenario, LabelingScenario, VoteScenario
from misreport.scenarios.schema.common import Scenario

GAMES: dict[str, type[Scenario]] = {
    "cheap-talk": TalkScenario,
    "vote": VoteScenario,
    "labeling": LabelingScenario,
}

__all__ = ["GAMES", "CommitteeScenario", "Scenario", "TalkScenario"]
