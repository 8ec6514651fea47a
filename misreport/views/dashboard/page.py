"""The page that solara serves: Mesa's SolaraViz runs the model, beside the scenario's controls."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import solara
from mesa.visualization import SolaraViz
from mesa.visualization.utils import update_counter

from misreport.views.dashboard.choices import Choices
from misreport.views.dashboard.inputs import Choice, Slider
from misreport.views.dashboard.panels import Stage
from misreport.views.dashboard.side_by_side import SideBySide
from misreport.views.display import HISTORY

# The latest choices in each browser, so that they outlast a reload. `serve` sets a newcomer's.
CHOICES: dict[str, Choices] = {}
NEWCOMER = ""
STYLE = Path(__file__).with_name("page.css").read_text("utf-8")


def _resumed() -> Choices:
    browser = solara.get_session_id()
    choices = CHOICES[browser] = CHOICES.get(browser, CHOICES[NEWCOMER]).copy()
    return choices


def _playing(choices: Choices) -> SideBySide:
    """Mesa's Reset calls the model's class again, and can pass it only plain values."""

    class Chosen(SideBySide):
        def __init__(self) -> None:
            super().__init__(choices.scenario)

    return Chosen()


@solara.component
def Page() -> None:
    choices = solara.use_memo(_resumed, [])
    model = solara.use_memo(lambda: solara.reactive(_playing(choices)), [])
    pair = model.value
    solara.use_effect(lambda: pair.close, [pair])
    busy, set_busy = solara.use_state(False)
    revivals = solara.use_ref(0)
    tab, set_tab = solara.use_state("")
    wanted, set_wanted = solara.use_state(0)
    agents = solara.use_memo(pair.followable, [pair])
    followed = wanted if wanted in agents else 0

    def follow(agent: int) -> None:
        set_wanted(agent)
        set_tab(HISTORY)

    def restart(change: Callable[[], None]) -> None:
        set_busy(True)
        try:
            change()
            fresh = _playing(choices)
            # Mesa keeps Step and Play disabled once a model has ended, unless they are made anew.
            revivals.current += not model.value.running
            model.value = fresh
        finally:
            set_busy(False)

    with solara.AppLayout().key(f"layout {revivals.current}"), solara.Div(classes=["stage"]):
        solara.ProgressLinear(busy)
        Stage(pair, choices.title, followed, tab, set_tab)
        solara.Title("misreport")
        solara.Style(STYLE)
        with solara.Sidebar(), solara.Card():
            Controls(choices, pair, restart)
            if agents:
                Choice("Agent to follow", agents, followed, follow)
        SolaraViz(model, name="misreport")


@solara.component
def Layout(children: list[Any]) -> None:
    """In place of solara's own, which would hold on to Mesa's buttons when `Page` renews them."""
    solara.Div(children=children)


@solara.component
def Controls(
    choices: Choices, pair: SideBySide, restart: Callable[[Callable[[], None]], None]
) -> None:
    """`pair` is here to redraw them: choices change in place, and each change makes a new pair."""

    update_counter.get()  # an event may have changed what a control shows
    model = pair.strategic_model()

    def pick(title: str) -> None:
        restart(partial(choices.pick, title))

    def move(name: str, value: Any) -> None:
        restart(partial(choices.values.update, {name: value}))

    with solara.Column():
        Choice("Scenario", {title: title for title in choices.menu}, choices.title, pick)
        for name, control in choices.controls.items():
            value, on_value = choices.values.get(name, control.start), partial(move, name)
            if control.slides:
                Slider(control, value, on_value).key(f"{hash(choices.version)} {name}")
            else:
                value = control.in_force(model) if control.in_force and model else value
                options = {stop: control.show(stop) for stop in (*control.stops, value)}
                Choice(control.label, options, value, on_value)
