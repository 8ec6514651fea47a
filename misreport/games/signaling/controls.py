"""The dashboard's controls for signaling."""

from misreport.agents.policies.remedies import playable
from misreport.games.signaling.generators import PayoffGenerator
from misreport.games.signaling.model import SignalingModel
from misreport.games.signaling.policies import SignalingLearnerPolicy
from misreport.games.signaling.schema import Generated
from misreport.views.dashboard.controls import Control, Controls, round_stops, setter

SLIDING = ("bias", "slope")


class SignalingControls(Controls):
    def own(self, model: SignalingModel) -> dict[str, Control]:
        setting, controls = model.setting, {}
        if isinstance(payoffs := setting.payoffs, Generated):
            options = PayoffGenerator.find(payoffs.generator).check(payoffs.model_extra or {})
            for key in (key for key in SLIDING if key in options):
                stops = round_stops(start := options[key], max(0.5, 2 * abs(start)), 25)
                controls[key] = Control(key.capitalize(), stops, start, setter(f"payoffs.{key}"))
        rules = playable(SignalingLearnerPolicy, model.game)
        return controls | {"learner": Control.of_learner(setting, rules)}
