"""The dashboard's controls for cheap talk."""

import numpy as np

from misreport.agents.policies.remedies import playable
from misreport.base.metrics import percent
from misreport.games.cheap_talk.model import TalkModel
from misreport.games.cheap_talk.policies.base import LearnerPolicy
from misreport.games.cheap_talk.schema import Size
from misreport.scenarios.loading import vary
from misreport.scenarios.schema import Scenario
from misreport.views.dashboard.controls import Control, Controls, round_stops, setter

MOST_NOISE, MOST_APPROVALS = 0.3, 0.15


class TalkControls(Controls):
    def own(self, model: TalkModel) -> dict[str, Control]:
        noise = model.setting.noise
        stops = round_stops(noise, max(MOST_NOISE, noise))
        return {
            "bias": _bias(model),
            "noise": Control.of_key(model.setting, "noise", stops),
            "learner": Control.of_learner(model.setting, playable(LearnerPolicy, model.game)),
        }


def _bias(model: TalkModel) -> Control:
    """The slider moves the bias's size, in the scenario's own unit, and keeps its direction."""
    bias, label, apply = model.setting.bias, "Bias", setter("bias")
    reach = model.game.prior.line.variance**0.5
    if (asked := getattr(bias, "approvals", None)) is not None:
        stops = round_stops(asked, max(MOST_APPROVALS, abs(asked)), 15)
        return Control("Extra approvals wanted", stops, asked, setter("bias.approvals"), percent)
    if isinstance(bias, Size) and bias.sd is not None:
        start, label, reach, apply = bias.sd, "Bias, in prior sd", 1.0, setter("bias.sd")
    elif isinstance(bias, Size):
        start, apply = bias.norm or 0.0, setter("bias.norm")
    elif isinstance(bias, list) or (model.width > 1 and not model.built.trained):
        start = float(np.linalg.norm(bias))
        direction = bias if start else np.eye(1, model.width)[0]

        def apply(scenario: Scenario, size: float) -> Scenario:
            return vary(scenario, {"bias": {"direction": direction, "norm": size}})
    else:
        start = bias
    return Control(label, round_stops(start, max(reach, 2 * abs(start)) or 1.0), start, apply)
