"""All that the page shows of one moment, drawn with the report's own figures."""

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from misreport.sim.experiments.run import Run
from misreport.sim.metrics import figure, percent
from misreport.views.dashboard.duel import ONE_TAB_AT_A_TIME, Duel
from misreport.views.figures import FIGURES, Drawing, equilibrium, population
from misreport.views.records import agent_name

HISTORY = "agent-history"


@dataclass(frozen=True)
class Picture:
    source: str
    finding: str


@dataclass(frozen=True, eq=False)
class Frame:
    """`runs`, `followed` and `pictures` are by side. Only the figure `shown` is drawn, since all
    of `figures` would take seconds a round."""

    duel: Duel
    title: str
    runs: Mapping[str, Run]
    followed: Mapping[str, str]
    figures: list[str]
    shown: str
    pictures: Mapping[str, Picture]


class Painter:
    """Makes the frames of one duel."""

    def __init__(self, duel: Duel, title: str) -> None:
        self._duel, self._title = duel, title
        self._figures: list[str] = []

    def frame(self, wanted: str, agent: int) -> Frame | None:
        """None once the duel is closed. Play waits meanwhile, and so keeps pace with the page."""
        with self._duel.lock, ONE_TAB_AT_A_TIME:
            if not (runs := self._duel.runs()):
                return None
            # A figure that has had something to show is not built again to find that out.
            self._figures = [
                name
                for name, draw in FIGURES["run"].items()
                if name in self._figures or draw(runs["strategic"])
            ]
            shown = wanted if wanted in self._figures else self._figures[0]
            followed = {side: _latest_round(run, agent) for side, run in runs.items()}
            drawn = _pictures(shown, runs, agent)
        return Frame(self._duel, self._title, runs, followed, self._figures, shown, drawn)


def _pictures(name: str, runs: Mapping[str, Run], agent: int) -> dict[str, Picture]:
    """A side that has nothing to show is left out."""
    draw: Drawing = FIGURES["run"][name]
    if draw.__module__ == equilibrium.__name__:
        runs = {"strategic": runs["strategic"]}  # naive play follows no equilibrium
    if name == HISTORY:
        draw = partial(population.agent_history, agent=agent)
    drawn = {}
    for side, run in runs.items():
        if (chart := draw(run)) is not None:
            chart.savefig(png := io.BytesIO(), format="png")
            source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
            drawn[side] = Picture(source, getattr(chart, "finding", name))
    return drawn


def _latest_round(run: Run, agent: int) -> str:
    row = run.frame("agents", agent=[agent], round=[run.summary["rounds"]]).iloc[0]
    if run.summary["game"] == "cheap-talk":
        truth, report, deployed = (figure(row[name]) for name in ("truth", "report", "deployed"))
        deed = f"has {truth}, reports {report} and gets {deployed}"
    elif not row["lied"]:
        deed = "tells the truth"
    elif run.summary["game"] == "vote":
        deed = f"has {percent(row['truth'])} in favour and reports {percent(row['report'])}"
    else:
        deed = f"changes {percent(row['changed'])} of its labels"
    return f"This round, {agent_name(row)} {deed}. Its utility is {figure(row['utility'])}."
