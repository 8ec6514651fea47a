"""The dashboard's controls for a crowd."""

from dataclasses import replace

from misreport.base.metrics import percent
from misreport.games.crowd.findings import PAID
from misreport.games.crowd.model import CrowdModel
from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.mechanisms.crowds.payments import PAYMENTS
from misreport.views.dashboard.controls import Control, Controls, round_stops, setter

MOST_GOLD = 0.3


class CrowdControls(Controls):
    def own(self, model: CrowdModel) -> dict[str, Control]:
        setting = model.setting
        known = Aggregator.known()
        able = {name: name in known and known[name].strategyproof for name in setting.mechanisms()}
        controls = {"mechanism": Control.of_mechanism(setting, able, Aggregator, "buyer")}
        if setting.has_truth:
            stops = round_stops(setting.gold, max(MOST_GOLD, setting.gold), 30)
            controls["gold"] = Control("Known items", stops, setting.gold, setter("gold"), percent)
        if setting.payment is not None:
            payment = Control.of_key(setting, "payment.kind", list(PAYMENTS))
            controls["payment"] = replace(
                payment, label="Payment", usual=payment.start, show=lambda k: f"{k}: {PAID[k]}"
            )
        return controls
