"""The page that solara serves: Mesa's SolaraViz runs the model, beside the scenario's controls."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import solara
from mesa.visualization import SolaraViz
from mesa.visualization.utils import force_update, update_counter
from solara.components.applayout import appbar_portal, apptitle_portal, sidebar_portal

from misreport.views.dashboard.choices import Choices
from misreport.views.dashboard.inputs import Choice, Slider
from misreport.views.dashboard.panels import Stage
from misreport.views.dashboard.side_by_side import SideBySide

# The latest choices in each browser, so that they outlast a reload. `serve` sets a newcomer's.
CHOICES: dict[str, Choices] = {}
NEWCOMER = ""
STYLE = Path(__file__).with_name("page.css").read_text("utf-8")
Change = Callable[[Choices], Choices]


def _playing(choices: Choices, browser: str) -> SideBySide:
    """Mesa's Reset calls the model's class again, and can pass it only plain values."""

    class Chosen(SideBySide):
        def __init__(self, is_reset: bool = True) -> None:
            nonlocal choices
            super().__init__(choices, is_reset)
            choices = CHOICES[browser] = self.choices

    return Chosen(is_reset=False)


@solara.component
def Page() -> None:
    browser = solara.get_session_id()
    opening = CHOICES.get(browser, CHOICES[NEWCOMER])
    model = solara.use_memo(lambda: solara.reactive(_playing(opening, browser)), [])
    pair = model.value
    solara.use_effect(lambda: pair.close, [pair])
    busy, set_busy = solara.use_state(False)
    revivals = solara.use_ref(0)

    def restart(change: Change) -> None:
        set_busy(True)
        try:
            fresh = _playing(change(model.value.choices), browser)
            # Mesa keeps Play disabled once a model has ended, unless the button is made anew.
            revivals.current += not model.value.running
            model.value = fresh
        finally:
            set_busy(False)

    with solara.Div(classes=["dashboard"]):
        solara.Title("misreport")
        solara.Style(STYLE)
        Player(model).key(f"player {revivals.current}")
        solara.ProgressLinear(busy)
        Controls(pair, restart)
        Stage(pair)


@solara.component
def Layout(children: list[Any]) -> None:
    """In place of solara's own, whose sidebar lies over a narrow page and stops it scrolling."""
    solara.Div(children=children)


@solara.component
def Player(model: solara.Reactive[SideBySide]) -> None:
    """Mesa's Reset and Play, which SolaraViz hands to a layout's sidebar."""
    buttons, theme = sidebar_portal.use_portal(), appbar_portal.use_portal()
    apptitle_portal.use_portal()
    with solara.Div(classes=["player"]):
        Step(model.value)
        solara.Div(children=buttons, classes=["mesa"])
        solara.Div(children=theme, classes=["theme"])
        with solara.Div(classes=["unused"]):
            SolaraViz(model, name="misreport")


@solara.component
def Step(pair: SideBySide) -> None:
    """Mesa's own Step plays as many rounds as pass between pictures."""
    update_counter.get()

    def step() -> None:
        pair.play_round()
        force_update()

    solara.Button("Step", step, color="primary", classes=["step", *["over"] * (not pair.running)])


@solara.component
def Controls(pair: SideBySide, restart: Callable[[Change], None]) -> None:
    update_counter.get()  # an event may have changed what a control shows
    choices, model = pair.choices, pair.last_model()

    def pick(title: str) -> None:
        restart(lambda now: now.picking(title))

    def move(name: str, value: Any) -> None:
        restart(lambda now: now.moving(name, value))

    with solara.Div(classes=["controls"]):
        Choice("Scenario", {title: title for title in choices.menu}, choices.title, pick)
        for name, control in choices.controls.items():
            value, on_value = choices.values.get(name, control.start), partial(move, name)
            if control.slides:
                sliding = replace(control, stops=tuple(sorted({value, *control.stops})))
                Slider(sliding, value, on_value).key(
                    f"{name} {hash((choices.version, sliding.stops))}"
                )
            else:
                value = control.in_force(model) if control.in_force and model else value
                options = {stop: control.show(stop) for stop in (*control.stops, value)}
                Choice(control.label, options, value, on_value).key(name)
