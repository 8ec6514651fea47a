"""The page's sliders and lists."""

from collections.abc import Callable, Mapping
from typing import Any

import solara
from solara import v

from misreport.views.dashboard.controls import Control


@solara.component
def Slider(control: Control, value: float, on_value: Callable[[float], None]) -> None:
    """It slides over places, not values, so that the browser cannot round the scenario's own."""
    place, set_place = solara.use_state(control.stops.index(value))
    # Not solara.Div, which may keep an earlier copy of the slider, on which no event can be set.
    with v.Html(tag="div", class_="slider"):
        with solara.Row(justify="space-between"):
            solara.Text(control.label)
            solara.Text(control.show(control.stops[place]), classes=["reading"])
        slider = v.Slider(
            v_model=place,
            on_v_model=set_place,
            max=len(control.stops) - 1,
            hide_details=True,
            attributes={"aria-label": control.label},
        )
    # "change" comes on release: solving a game for each step of a drag would take too long.
    v.use_event(slider, "change", lambda widget, event, place: on_value(control.stops[place]))


@solara.component
def Choice(
    label: str, options: Mapping[Any, str], value: Any, on_value: Callable[[Any], None]
) -> None:
    """`options` holds the words for each value."""
    items = [{"value": option, "text": words} for option, words in options.items()]
    # Without "auto", the options past the twentieth appear only once the list is scrolled.
    look: dict[str, Any] = {"hide_details": True, "class_": "choice", "menu_props": "auto"}
    choice = v.Select(label=label, items=items, v_model=value, **look)
    v.use_event(choice, "change", lambda widget, event, chosen: on_value(chosen))
