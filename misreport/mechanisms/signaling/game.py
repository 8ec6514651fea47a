"""A signaling game as every player knows it: its tables, and what is solved from them."""

from functools import cached_property
from typing import TYPE_CHECKING

from misreport.mechanisms.signaling.equilibria import Equilibria
from misreport.mechanisms.signaling.tables import GameTables

if TYPE_CHECKING:
    from misreport.mechanisms.signaling.remedies import SignalingRemedies


class SignalingGame(GameTables):
    @cached_property
    def equilibria(self) -> Equilibria:
        return Equilibria(self)

    @cached_property
    def remedies(self) -> "SignalingRemedies":
        from misreport.mechanisms.signaling.remedies import SignalingRemedies  # SciPy loads slowly

        return SignalingRemedies(self, self.equilibria)
