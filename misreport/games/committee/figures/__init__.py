"""How a vote and a labeling are shown."""

from typing import Any

import numpy as np

from misreport.games.committee.figures import ballots, concepts, ratios, reports
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.views import style
from misreport.views.display import Display, Drawing
from misreport.views.figures.sweeps import of_a_sweep
from misreport.views.names import distinct
from misreport.views.replay import SIDE, Range, Scale, Scene

OWN: dict[str, Drawing] = {
    "head-counts": ballots.head_counts,
    "label-grid": ballots.label_grid,
    "concept": concepts.concept,
    "reports": reports.reports,
    "ratios": ratios.by_round,
    "liars": reports.liars,
    "bounds": of_a_sweep(ratios.bounds),
}
RATIOS: dict[str, Drawing] = {"solve": ratios.when_truthful, "audit": ratios.by_play}
ROUND = "head-counts label-grid concept"
ORDERS = {
    "run": f"{ROUND} reports liars groups metrics-by-round policy-shares network ratios "
    "agent-history",
    "compare": "arms liars winners-and-losers differences ratios reports metrics-by-round",
    "solve": f"ratios {ROUND}",
    "audit": f"gains {ROUND} ratios",
    "sweep": "heat-maps curves bounds other-metrics",
}
NAMED = 50  # labelers, past which the replay names only the one that is pointed at
STAKES = (
    "Everyone must live with that choice, so a lie can pay by pulling it one's own way. "
    "Results are always judged against the truth, never against the reports."
)


class CommitteeDisplay(Display):
    source = (
        "Mechanisms, sections and theorems are numbered as in Meir, Procaccia and Rosenschein, "
        "“Algorithms for Strategyproof Classification”."
    )
    own, orders = OWN, ORDERS

    def figures(self, kind: str) -> dict[str, Drawing]:
        return super().figures(kind) | ({"ratios": RATIOS[kind]} if kind in RATIOS else {})

    def verdict(self, run: Any) -> str:
        mechanism = Mechanism.known().get(run.summary.get("mechanism"))
        # There is no bound where the theorems do not apply, as on a sample.
        if mechanism is None or not mechanism.theorem or np.isnan(run.rounds["bound"].iloc[-1]):
            return ""
        return (
            f"Lying has stopped paying: under {mechanism.name}, no lie helps the one who tells it."
        )

    def _rows(self, rows: Any, across: Range, true: Any, said: Any, x: Scale) -> Scene:
        """A row for each labeler, with its truth joined to its report."""
        names = rows.groupby("agent")["name"].first()
        down = Range([-0.2, len(names) - 0.8])
        heights = SIDE - down(names.index.get_indexer(rows["agent"]))
        places = (SIDE - down(np.arange(len(names)))).round().astype(int).tolist()
        ticks = list(zip(places, distinct(names, 20, 1), strict=True))
        whole = list(zip(places, map(str, names), strict=True))
        players = f"{self.game.roles[0].noun.capitalize()}s"
        y = Scale("", ticks, whole) if len(names) <= NAMED else Scale(players, [], whole)
        dots, rings = (np.column_stack([across(values), heights]) for values in (said, true))
        kinds = rows["lied"].map({False: "honest", True: "lying"})
        shades = {"honest": style.TRUTH, "lying": style.LIE}
        return Scene(kinds, dots, rings, shades=shades, x=x, y=y, ring="truth", joined=True)


class VoteDisplay(CommitteeDisplay):
    how_it_works = (
        "Each representative knows how many of its own voters are for and against, and reports a "
        f"head count. A mechanism turns the reports into one yes or no. {STAKES}"
    )
    history = reports.VoterHistory()

    def scene(self, rows: Any) -> Scene:
        across = Range([0, 1])
        x = across.scale(self.history.axis, is_share=True)
        return self._rows(rows, across, rows["truth"], rows["report"], x)


class LabelingDisplay(CommitteeDisplay):
    how_it_works = (
        "Each labeler has its own view of the right labels, and reports labels. A mechanism turns "
        f"the reports into one classifier, called the concept. {STAKES}"
    )
    history = reports.LabelerHistory()

    def scene(self, rows: Any) -> Scene:
        honest = np.zeros(len(rows))
        if "home" not in rows:
            across = Range([0], rows["changed"])
            x = across.scale("Labels changed", is_share=True)
            return self._rows(rows, across, honest, rows["changed"], x)
        across = Range([-0.3, 1.3])
        ticks = zip(across([0, 1]).round().astype(int).tolist(), ("home", "elsewhere"), strict=True)
        return self._rows(rows, across, honest, rows["lied"], Scale("The place claimed", [*ticks]))
