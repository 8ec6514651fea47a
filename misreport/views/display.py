"""How a game's results are shown. A game with figures of its own subclasses `Display`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

from matplotlib.figure import Figure

from misreport.base.game import ReportingGame
from misreport.views.figures import (
    arms,
    audits,
    population,
    remedies,
    reports,
    rounds,
    sweeps,
    tournament,
)
from misreport.views.figures.history import History, agent_history
from misreport.views.replay import Replay, Scene, against_truth, replay

# It takes a result. None means that there is nothing to show.
Drawing = Callable[[Any], Figure | None]
HISTORY = "agent-history"
USUAL: Mapping[str, Mapping[str, Drawing]] = {
    "run": {
        "reports": reports.reports,
        "groups": population.groups,
        "metrics-by-round": rounds.metrics,
        "policy-shares": rounds.policy_shares,
        "network": population.network,
    },
    "compare": {
        "arms": arms.side_by_side,
        "winners-and-losers": arms.winners_and_losers,
        "differences": arms.differences,
        "reports": reports.reports,
        "metrics-by-round": rounds.metrics,
    },
    "audit": {"gains": audits.lies},
    "remedy": {"ladder": remedies.ladder},
    "tournament": {"table": tournament.table, "reporters-table": partial(tournament.table, side=0)},
    "sweep": sweeps.FIGURES,
}


class Display:
    source: ClassVar[str] = ""  # the work whose numbering its classes' descriptions use
    # Its own figures by name. One replaces the usual figure of the same name.
    own: ClassVar[Mapping[str, Drawing]] = {}
    # For each kind of result that has more than the usual figures, the names of all, in order.
    orders: ClassVar[Mapping[str, str]] = {}
    history: ClassVar[History] = History()
    # Figures that say nothing of naive play, so the dashboard draws them once.
    strategic_only: ClassVar[tuple[str, ...]] = ()

    def __init__(self, game: ReportingGame) -> None:
        self.game = game

    @property
    def how_it_works(self) -> str:
        return self.game.summary()

    def figures(self, kind: str) -> dict[str, Drawing]:
        """By name, in the order of the report, for a result of this kind."""
        history = {HISTORY: partial(agent_history, self.history)} if kind == "run" else {}
        usual: dict[str, Drawing] = {**USUAL.get(kind, {}), **history}
        names = self.orders[kind].split() if kind in self.orders else usual
        return {name: self.own.get(name) or usual[name] for name in names}

    def leading(self, result: Any) -> str:
        """The figure that shows this result's answer, if it is not the first in that order."""
        return "policy-shares" if result.kind == "run" and result.typed.shares_changed else ""

    def verdict(self, run: Any) -> str:
        """A sentence for the dashboard, if the rule in force has taken away the reason to lie."""
        return ""

    def replay(self, result: Any) -> Replay | None:
        """The rounds for the report's slider. By default they show the agents, in `scene`."""
        return replay(result, self.scene)

    def scene(self, rows: Any) -> Scene:
        """Where the replay draws these rows of the agents' records."""
        return against_truth(rows, "Truth", "Report")


def display_of(game: ReportingGame) -> Display:
    return game.display(game)
