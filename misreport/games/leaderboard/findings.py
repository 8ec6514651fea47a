"""Runs of a leaderboard in sentences and tables."""

from dataclasses import dataclass
from typing import Any, ClassVar

from misreport.base.errors import listing
from misreport.base.metrics import brief
from misreport.base.tables import Column, Panel, yes_or_no
from misreport.mechanisms.leaderboard.rankers import Ranker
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
    glossary: ClassVar = {
        "score": "A contestant that is 1 ahead of another wins 73% of their votes under "
        "Bradley–Terry. The scores' mean is 0.",
        "honest place": "A contestant's place when all voters give their real votes.",
        "steering": "Answering every pair in the way that most helps a favourite, even the pairs "
        "that it is not in.",
        "fresh account": "A further account of an attacker's, which casts one vote.",
    }

    @property
    def families(self) -> list[Any]:
        return [*super().families, Ranker]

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
