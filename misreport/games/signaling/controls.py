"""The dashboard's controls for signaling."""

from misreport.agents.policies.remedies import unremedied
from misreport.games.signaling.generators import PayoffGenerator
from misreport.games.signaling.model import SignalingModel
from misreport.games.signaling.policies import SignalingLearnerPolicy
from misreport.games.signaling.schema import Generated
from misreport.mechanisms.remedies import KINDS, NO_REPORTS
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
        start = setting.learners[0].policy
        able = (
            name
            for name, kind in KINDS.items()
            if name != NO_REPORTS and (setting.checks or not kind.needs_checks)
        )
        policies = tuple(dict.fromkeys([start, *unremedied(SignalingLearnerPolicy), *able]))
        choice = Control("Learner's policy", policies, start, setter("learners.policy"), str)
        return controls | {"learner": choice}
