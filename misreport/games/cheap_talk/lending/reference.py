"""Levels of leniency as approval rates on a reference sample, which is the lender's own table."""

import numpy as np

from misreport.base.arrays import Array
from misreport.games.cheap_talk.lending.decisions import Decisions


class Reference:
    """By the models that serve new applications. A level is a place on the conflict axis."""

    def __init__(self, decisions: Decisions, direction: Array, members: Array) -> None:
        """`members` marks the rows that the suppliers push for."""
        self._members = members
        suppliers, loans = decisions.suppliers, decisions.loans
        design, self._suppliers = loans.inputs.design, loans.suppliers
        pooled = suppliers.history.scorer.log_odds(loans.inputs) - decisions.cuts
        own = np.einsum("ij,ij->i", design, suppliers.history.corrections[loans.suppliers.of])
        self._by_history, self._moves = pooled + own, design @ direction
        # With periods, a report says what has changed. Otherwise it takes the history's place.
        self._margins = self._by_history if suppliers.has_periods else pooled

    def _approved(self, level: float | None) -> Array:
        if level is None:
            return self._by_history > 0
        return self._margins + np.clip(level, -1e12, 1e12) * self._moves > 0

    def rate(self, level: float | None) -> float:
        """Among the members. For None, that of the learner's own history."""
        return float(self._approved(level)[self._members].mean())

    def rates(self, level: float | None) -> list[float]:
        """On each supplier's own rows."""
        return (
            np.bincount(self._suppliers.of, self._approved(level)) / self._suppliers.sizes
        ).tolist()
