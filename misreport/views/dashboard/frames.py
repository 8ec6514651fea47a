"""All that the page shows of one moment, drawn with the report's own figures."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator

from misreport.base.metrics import number_text
from misreport.sim.experiments.run import Run
from misreport.views import style
from misreport.views.dashboard.side_by_side import ONE_AT_A_TIME, SideBySide
from misreport.views.display import HISTORY, Display, display_of
from misreport.views.figures.history import History, histories, named_rows


@dataclass(frozen=True)
class Picture:
    source: str
    finding: str
    note: str


@dataclass(frozen=True, eq=False)
class Frame:
    """`runs`, `doings` and `pictures` are by side. Only the figure `shown` is drawn, and only for
    the last two sides, since all of `figures` would take seconds a round."""

    pair: SideBySide
    runs: Mapping[str, Run]
    agents: list[str]
    followed: str
    doings: Mapping[str, str]  # of the agent that is followed
    figures: list[str]
    shown: str
    pictures: Mapping[str, Picture]


class FrameMaker:
    """Makes the frames of one `SideBySide`."""

    def __init__(self, pair: SideBySide) -> None:
        self._pair = pair
        self._figures: list[str] = []
        self._agents: dict[str, None] = {}  # all who have been seen, in order

    def frame(self, wanted: str, who: str) -> Frame | None:
        """None once the plays are closed. Play waits meanwhile, and so keeps pace with the page."""
        with ONE_AT_A_TIME, style.narrow():
            if not (runs := self._pair.runs()):
                return None
            last = [*runs.values()][-1]
            display = display_of(last.definition)
            rows = {side: named_rows(display.history, run) for side, run in runs.items()}
            rows = {side: each for side, each in rows.items() if each is not None}
            self._agents |= dict.fromkeys(name for each in rows.values() for name in each["who"])
            who = who if who in self._agents else next(iter(self._agents), "")
            own = {side: each[each["who"] == who] for side, each in rows.items()}
            # A figure that has had something to show is not built again to find that out.
            self._figures = [
                name
                for name, draw in display.figures("run").items()
                if name in self._figures or (own if name == HISTORY else draw(runs["strategic"]))
            ]
            shown = wanted if wanted in self._figures else self._figures[0]
            doings = {side: _doing(display.history, own[side], who, last) for side in own}
            charts = _charts(display, shown, runs, own)
            share_axes(list(charts.values()))
            drawn = {side: _picture(chart) for side, chart in charts.items()}
        agents = list(self._agents)
        return Frame(self._pair, runs, agents, who, doings, self._figures, shown, drawn)


def _charts(
    display: Display, name: str, runs: Mapping[str, Run], own: Mapping[str, Any]
) -> dict[str, Any]:
    """A side that has nothing to show is left out. `own` has the followed agent's records."""
    sides = ["strategic"] if name in display.strategic_only else [*runs][-2:]
    if name != HISTORY:
        draw = display.figures("run")[name]
        return {side: chart for side in sides if (chart := draw(runs[side])) is not None}
    if not all(len(own[side]) for side in sides):
        return {}
    charts = histories(display.history, runs["strategic"], [own[side] for side in sides])
    return dict(zip(sides, charts, strict=True))


def _picture(chart: Figure) -> Picture:
    chart.savefig(png := io.BytesIO(), format="png", dpi=160)
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return Picture(source, getattr(chart, "finding", ""), getattr(chart, "note", ""))


def share_axes(charts: Sequence[Figure]) -> None:
    """Give one scale to the axes that measure the same in both, so that they can be compared."""
    if len(charts) != 2 or len(charts[0].axes) != len(charts[1].axes):
        return
    for panels in zip(*(chart.axes for chart in charts), strict=True):
        for side in "xy":
            axes = [getattr(panel, f"{side}axis") for panel in panels]
            same = len({(axis.get_label_text(), axis.axes.get_title()) for axis in axes}) == 1
            if same and not any(axis.get_inverted() or _fixed_ticks(axis) > 1 for axis in axes):
                _share(axes, side)


def _share(axes: Sequence[Axis], side: str) -> None:
    """A flat line has one tick, and its scale says nothing. So only its level counts."""
    is_flat = [_fixed_ticks(axis) == 1 for axis in axes]
    ends = [
        end
        for axis, flat in zip(axes, is_flat, strict=True)
        for end in (axis.get_majorticklocs() if flat else axis.get_view_interval())
    ]
    if (low := min(ends)) < (high := max(ends)) and (any(is_flat) or ends[:2] != ends[2:]):
        margin = 0.04 * (high - low)
        for axis, flat in zip(axes, is_flat, strict=True):
            axis.axes.set(**{f"{side}lim": (low - margin, high + margin)})
            if flat:
                axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))


def _fixed_ticks(axis: Axis) -> int:
    is_fixed = isinstance(axis.get_major_locator(), FixedLocator)
    return len(axis.get_majorticklocs()) if is_fixed else 0


def _doing(history: History, own: Any, who: str, run: Run) -> str:
    rows = own[own["round"] == run.summary["rounds"]]
    if not len(rows):
        return f"This round, {who} takes no part."
    row = rows.iloc[0]
    utility = f"Its utility is {number_text(row['utility'])}."
    return f"This round, {who} {history.in_round(row)}. {utility}"
