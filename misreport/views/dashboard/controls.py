"""Which controls a scenario has, where they start, and the scenario that their values make."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.scenarios.loading import vary
from misreport.scenarios.schema import CommitteeScenario, Scenario
from misreport.scenarios.schema.cheap_talk import Size
from misreport.sim.metrics import figure, percent
from misreport.sim.models import TalkModel
from misreport.sim.simulation import opened
from misreport.views.dashboard.sides import TRUTHFUL, strategic, with_share

MOST_NOISE = 0.3


@dataclass(frozen=True)
class Control:
    """A choice among `stops`, one of which is exactly the scenario's own value, `start`."""

    label: str
    stops: tuple[Any, ...]
    start: Any
    apply: Callable[[Scenario, Any], Scenario]
    show: Callable[[Any], str] = figure

    @property
    def slides(self) -> bool:
        return not isinstance(self.start, str)


@dataclass(frozen=True, eq=False)
class Board:
    """A strategic scenario with its controls, by name."""

    scenario: Scenario
    controls: Mapping[str, Control]

    def scenario_at(self, values: Mapping[str, Any]) -> Scenario:
        """A control at its start changes nothing, however the scenario spelt that value."""
        scenario = self.scenario
        for name, control in self.controls.items():
            if (value := values.get(name, control.start)) != control.start:
                scenario = control.apply(scenario, value)
        return scenario


def board_of(scenario: Scenario) -> Board:
    scenario = strategic(scenario)
    with opened(scenario) as model:
        share = round(1 - model.roster.shares().get(TRUTHFUL, 0.0), 9)
        controls = {}
        if isinstance(model, TalkModel):
            controls = {"bias": _bias(model), "noise": _noise(model.setting.noise)}
    controls["share"] = Control(
        "Strategic agents", _stops(share, 1, 20), share, with_share, percent
    )
    if isinstance(scenario, CommitteeScenario):
        controls["mechanism"] = _mechanism(scenario)
    return Board(scenario, controls)


def _stops(start: float, reach: float, about: int = 40) -> tuple[float, ...]:
    """Round numbers from 0 to `reach`, and `start`. They go below 0 only if `start` does."""
    power = 10.0 ** math.floor(math.log10(reach / about))
    step = next(power * size for size in (1, 2, 5, 10) if power * size * about >= reach * 0.999)
    last = math.ceil(round(reach / step, 6))
    stops = {float(f"{place * step:.6g}") for place in range(-last * (start < 0), last + 1)}
    return tuple(sorted({start, *stops}))


def _setter(key: str) -> Callable[[Scenario, Any], Scenario]:
    return lambda scenario, value: vary(scenario, {key: value})


def _bias(model: TalkModel) -> Control:
    """The slider moves the bias's size, in the scenario's own unit, and keeps its direction."""
    bias, label, apply = model.setting.bias, "Bias", _setter("bias")
    reach = model.game.prior.line.variance**0.5
    if isinstance(bias, Size) and bias.sd is not None:
        start, label, reach, apply = bias.sd, "Bias, in prior sd", 1.0, _setter("bias.sd")
    elif isinstance(bias, Size):
        start, apply = bias.norm or 0.0, _setter("bias.norm")
    elif isinstance(bias, list) or (model.width > 1 and not model.talk.trained):
        start = float(np.linalg.norm(bias))
        direction = bias if start else np.eye(1, model.width)[0]

        def apply(scenario: Scenario, size: float) -> Scenario:
            return vary(scenario, {"bias": {"direction": direction, "norm": size}})
    else:
        start = bias
    return Control(label, _stops(start, max(reach, 2 * abs(start)) or 1.0), start, apply)


def _noise(start: float) -> Control:
    return Control("Noise", _stops(start, max(MOST_NOISE, start)), start, _setter("noise"))


def _mechanism(scenario: CommitteeScenario) -> Control:
    able = [name for name, rule in Mechanism.known().items() if scenario.game in rule.games]
    return Control("Mechanism", tuple(able), scenario.mechanism, _setter("mechanism"), str)
