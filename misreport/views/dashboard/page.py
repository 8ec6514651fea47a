"""The page that solara serves: Mesa's SolaraViz runs the model, beside the scenario's controls."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import solara
from mesa.visualization import SolaraViz

from misreport.scenarios.schema import Scenario
from misreport.views.dashboard.desk import Desk
from misreport.views.dashboard.duel import Duel
from misreport.views.dashboard.inputs import Choice, Slider
from misreport.views.dashboard.panels import Stage

MENU: dict[str, Scenario] = {}  # `serve` fills it
STYLE = Path(__file__).with_name("page.css").read_text("utf-8")


@solara.component
def Page() -> None:
    desk = solara.use_memo(lambda: Desk(MENU), [])
    model = solara.use_memo(lambda: solara.reactive(Duel(desk.scenario)), [])
    duel = model.value
    solara.use_effect(lambda: duel.close, [duel])
    busy, set_busy = solara.use_state(False)
    revivals, set_revivals = solara.use_state(0)
    wanted, follow = solara.use_state(0)
    agents = solara.use_memo(duel.followable, [duel])
    followed = wanted if wanted in agents else 0

    def restart(change: Callable[[], None]) -> None:
        set_busy(True)
        try:
            ended = not model.value.running
            change()
            model.value = Duel(desk.scenario)
            # Mesa keeps Step and Play disabled once a model has ended, unless they are made anew.
            set_revivals(lambda count: count + ended)
        finally:
            set_busy(False)

    with solara.Div(classes=["stage"]):
        solara.ProgressLinear(busy)
        Stage(duel, desk.title, desk.menu[desk.title].description, followed)
    solara.Title("misreport")
    solara.Style(STYLE)
    with solara.Sidebar(), solara.Card():
        Controls(desk, duel, restart)
        if agents:
            Choice("Agent to follow", agents, followed, follow)
    parameters = {"choose": desk.scenario}
    SolaraViz(model, model_params=parameters, name="misreport").key(f"viz {revivals}")


@solara.component
def Controls(desk: Desk, duel: Duel, restart: Callable[[Callable[[], None]], None]) -> None:
    """`duel` is here to redraw them: the desk changes in place, and each change makes a new one."""

    def pick(title: str) -> None:
        restart(partial(desk.pick, title))

    def move(name: str, value: Any) -> None:
        restart(partial(desk.values.update, {name: value}))

    with solara.Column():
        Choice("Scenario", {title: title for title in desk.menu}, desk.title, pick)
        for name, control in desk.controls.items():
            value, on_value = desk.values.get(name, control.start), partial(move, name)
            if control.slides:
                Slider(control, value, on_value).key(f"{desk.title} {name}")
            else:
                Choice(control.label, {stop: stop for stop in control.stops}, value, on_value)
