"""Runs of a leaderboard in sentences and tables."""

from dataclasses import dataclass

from misreport.base.errors import listing
from misreport.base.metrics import brief
from misreport.base.tables import Column, Panel, yes_or_no
from misreport.sim.findings import Findings, Means
from misreport.sim.summaries import RunSummary, from_json


@dataclass(frozen=True)
class Move:
    honest: int
    rank: int
    aimed_at: bool

    columns = (
        Column("honest", "Honest rank"),
        Column("rank", "In the last round"),
        Column("aimed_at", "Favourite or rival", yes_or_no),
    )


class LeaderboardFindings(Findings):
    @property
    def moves(self) -> dict[str, Move]:
        return from_json(dict[str, Move], self.summary.get("contestants", {}))

    def state(self, means: Means) -> str:
        places = brief(means["displacement"], digits=2)
        return f"the mean contestant is {places} places from its honest place"

    def lies(self, run: RunSummary) -> list[str]:
        moves = [
            f"{name} at rank {move.rank} (honestly {move.honest})"
            for name, move in self.moves.items()
            if move.aimed_at
        ]
        return [f"The last round has {listing(moves, 4)}."] if moves else []

    def panels(self) -> list[Panel]:
        return [Panel.of("Contestants", self.moves, "Contestant")] if self.moves else []
