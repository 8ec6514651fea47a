"""The dashboard's controls for a leaderboard."""

from dataclasses import replace
from functools import partial

from misreport.base.metrics import percent
from misreport.games.leaderboard.model import LeaderboardModel
from misreport.mechanisms.leaderboard.rankers import Ranker
from misreport.views.dashboard.controls import Control, Controls, in_words, round_stops


class LeaderboardControls(Controls):
    def own(self, model: LeaderboardModel) -> dict[str, Control]:
        setting = model.setting
        recognition = Control.of_key(setting, "recognition", round_stops(1.0, 1.0, 10))
        mechanism = Control.of_key(setting, "mechanism", list(model.profile.rankers(setting)))
        return {
            "mechanism": replace(mechanism, usual=mechanism.start, show=partial(in_words, Ranker)),
            "recognition": replace(recognition, show=percent),
        }
