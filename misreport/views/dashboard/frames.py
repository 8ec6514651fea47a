"""All that the page shows of one moment, drawn with the report's own figures."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator

from misreport.base.metrics import number_text
from misreport.sim.experiments.run import Run
from misreport.views.dashboard.side_by_side import ONE_TAB_AT_A_TIME, SideBySide
from misreport.views.display import HISTORY, display_of
from misreport.views.figures.history import agent_history
from misreport.views.records import agent_name


@dataclass(frozen=True)
class Picture:
    source: str
    finding: str


@dataclass(frozen=True, eq=False)
class Frame:
    """`runs`, `followed` and `pictures` are by side. Only the figure `shown` is drawn, since all
    of `figures` would take seconds a round."""

    pair: SideBySide
    title: str
    runs: Mapping[str, Run]
    followed: Mapping[str, str]
    figures: list[str]
    shown: str
    pictures: Mapping[str, Picture]


class FrameMaker:
    """Makes the frames of one pair of plays."""

    def __init__(self, pair: SideBySide, title: str) -> None:
        self._pair, self._title = pair, title
        self._figures: list[str] = []

    def frame(self, wanted: str, agent: int) -> Frame | None:
        """None once the plays are closed. Play waits meanwhile, and so keeps pace with the page."""
        with self._pair.lock, ONE_TAB_AT_A_TIME:
            if not (runs := self._pair.runs()):
                return None
            # A figure that has had something to show is not built again to find that out.
            self._figures = [
                name
                for name, draw in display_of(runs["strategic"].definition).figures("run").items()
                if name in self._figures or draw(runs["strategic"])
            ]
            shown = wanted if wanted in self._figures else self._figures[0]
            followed = {side: _latest_round(run, agent) for side, run in runs.items()}
            drawn = _pictures(shown, runs, agent)
        return Frame(self._pair, self._title, runs, followed, self._figures, shown, drawn)


def _pictures(name: str, runs: Mapping[str, Run], agent: int) -> dict[str, Picture]:
    """A side that has nothing to show is left out."""
    display = display_of(runs["strategic"].definition)
    draw = display.figures("run")[name]
    if name in display.strategic_only:
        runs = {"strategic": runs["strategic"]}
    if name == HISTORY:
        draw = partial(agent_history, display.history, agent=agent)
    charts = {side: chart for side, run in runs.items() if (chart := draw(run)) is not None}
    share_axes(list(charts.values()))
    drawn = {}
    for side, chart in charts.items():
        chart.savefig(png := io.BytesIO(), format="png")
        source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        drawn[side] = Picture(source, getattr(chart, "finding", name))
    return drawn


def share_axes(charts: Sequence[Figure]) -> None:
    """Give one scale to the axes that measure the same in both, so that they can be compared."""
    if len(charts) != 2 or len(charts[0].axes) != len(charts[1].axes):
        return
    for panels in zip(*(chart.axes for chart in charts), strict=True):
        for side in "xy":
            one, other = axes = [getattr(panel, f"{side}axis") for panel in panels]
            ends = sorted([*one.get_view_interval(), *other.get_view_interval()])
            same = len({(axis.get_label_text(), axis.axes.get_title()) for axis in axes}) == 1
            if not same or one.get_inverted() or _shows_names(one) or ends[::2] == ends[1::2]:
                continue
            for axis in axes:
                axis.axes.set(**{f"{side}lim": (ends[0], ends[-1])})
                if len(axis.get_majorticklocs()) == 1:  # a flat line's one tick
                    axis.set_major_locator(MaxNLocator(5))


def _shows_names(axis: Axis) -> bool:
    return isinstance(axis.get_major_locator(), FixedLocator) and len(axis.get_majorticklocs()) > 1


def _latest_round(run: Run, agent: int) -> str:
    rows = run.frame("agents", agent=[agent], round=[run.summary["rounds"]])
    if not len(rows):
        return "The agent that you follow has left."
    row, history = rows.iloc[0], display_of(run.definition).history
    does = history.in_round(row) if {"truth", "report"} <= set(rows) else "reports"
    return (
        f"This round, {agent_name(run, row)} {does}. Its utility is {number_text(row['utility'])}."
    )
