"""Searching for the best report against a rule of which only the responses are known."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.base.arrays import Array, chunks
from misreport.base.guards import guarded

CORRECTIONS, REFINEMENTS = 3, 6


@dataclass(frozen=True)
class Search:
    """An even grid on the conflict axis that passes each end by `margin` of the prior's range."""

    points: int
    margin: float


# The two grids have no point in common but the centre.
PLAYERS_SEARCH, REFEREES_SEARCH = Search(25, 0.25), Search(129, 2**-0.5)


class _Best:
    """Each sender's best report so far."""

    def __init__(self, rule: Any, reports: Array, wanted: Array) -> None:
        self._rule, self._wanted = rule, guarded(wanted)
        self.reports = np.array(reports, dtype=float)
        self.losses = np.array(rule.losses(guarded(reports), self._wanted))

    def offer(self, reports: Array) -> None:
        losses = self._rule.losses(guarded(reports), self._wanted)
        better = losses < self.losses
        self.reports[better], self.losses[better] = reports[better], losses[better]

    def offer_on_axis(self, values: Array) -> Array:
        """Try a row of positions for each sender, and give their losses."""
        losses, count = np.empty(values.shape), values.shape[1]
        for rows in chunks(len(values), count * self.reports.shape[1], cells=200_000):
            tried = self.reports[rows].repeat(count, axis=0)
            tried[:, 0] = values[rows].ravel()
            wanted = guarded(self._wanted[rows].repeat(count, axis=0))
            losses[rows] = self._rule.losses(guarded(tried), wanted).reshape(-1, count)
        best = np.arange(len(values)), np.nan_to_num(losses, nan=np.inf).argmin(axis=1)
        better = losses[best] < self.losses
        self.reports[better, 0], self.losses[better] = values[best][better], losses[best][better]
        return losses


def improved(rule: Any, reports: Array, wanted: Array, search: Search) -> Array:
    """Reports that do at least as well as these. Against a linear rule they are the best ones."""
    best, low, high = _Best(rule, reports, wanted), rule.wire.low, rule.wire.high
    span = (high - low) or 1.0
    grid = np.linspace(low - search.margin * span, high + search.margin * span, search.points)
    best.offer_on_axis(np.broadcast_to(grid, (len(wanted), len(grid))))
    for _ in range(CORRECTIONS):
        # This undoes a shift of any size and in any direction, which no grid could.
        best.offer(best.reports + wanted - rule.respond(guarded(best.reports)))
    for step in (grid[1] - grid[0]) / 2 * 0.25 ** np.arange(REFINEMENTS):
        centres, middle = best.reports[:, :1].copy(), best.losses.copy()
        below, above = best.offer_on_axis(centres + np.array([-step, step])).T
        bend = below + above - 2 * middle
        bent = bend > 1e-12 * middle
        # The lowest point of the parabola through the three losses.
        shifts = np.divide(step * (below - above), 2 * bend, out=np.zeros(len(bend)), where=bent)
        best.offer_on_axis(centres + shifts[:, None])
    return best.reports
