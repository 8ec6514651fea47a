"""A labeler's best report when the outcome minimises a weighted risk.

With a fixed order for ties, if any report makes a concept win then that concept's own labels do.
So only concepts need trying as reports, the labeler's best first.
"""

from dataclasses import dataclass

import numpy as np

from misreport.arrays import TIE, Array, chunks, first_least
from misreport.mechanisms.classification.concepts import ConceptClass, Costs
from misreport.mechanisms.classification.concepts.base import as_report

# How hard a searching labeler leans on the others' risk, in multiples of its weight.
LEANS = np.geomspace(1 / 4, 64, 9)


@dataclass(frozen=True, eq=False)
class Responses:
    """The best report found for each labeler, its true loss then, and whether none is better."""

    reports: Array
    losses: Array
    exact: bool


@dataclass(frozen=True, eq=False)
class Contest:
    """Labelers who each face the others' risk (as a slope) with a weight, wishes and a report."""

    concepts: ConceptClass
    others: Array
    weights: Array
    wishes: Costs
    reports: Array

    def __getitem__(self, rows: Array | slice) -> "Contest":
        return Contest(
            self.concepts,
            self.others[rows],
            self.weights[rows],
            self.wishes[rows],
            self.reports[rows],
        )

    def winners(self, reports: Array) -> Array:
        own = self.concepts.costs(as_report(reports, self.reports)).slope
        return self.concepts.minimise(self.others + self.weights[:, None] * own)

    def best_responses(self, losses: Array) -> Responses:
        """Reports that strictly beat `losses`; the present report where there is none."""
        reports, losses = self.reports.copy(), losses.copy()
        catalogue = self.concepts.catalogue
        if self.concepts.itemwise:
            favourites = self.concepts.minimise(self.wishes.slope)
            self._keep_better(favourites, self.winners(favourites), reports, losses)
        elif catalogue is None:
            self._search(reports, losses)
        else:
            for part in chunks(len(losses), len(catalogue), cells=5_000_000):
                self[part]._eliminate(reports[part], losses[part])
        return Responses(reports, losses, self.concepts.itemwise or catalogue is not None)

    def _keep_better(self, sent: Array, winners: Array, reports: Array, losses: Array) -> None:
        achieved = self.wishes.of(winners)
        better = achieved < losses - TIE
        reports[better] = as_report(sent, self.reports)[better]
        losses[better] = achieved[better]

    def _eliminate(self, reports: Array, losses: Array) -> None:
        """Try the best concept still hoped for; each winner rules out all that it would beat."""
        catalogue = self.concepts.catalogue
        assert catalogue is not None
        theirs = catalogue.scores(self.others)
        mine = self.wishes.offset[:, None] + catalogue.scores(self.wishes.slope)
        hoped = mine < losses[:, None] - TIE
        rows, winners = np.arange(len(losses)), first_least(theirs)
        chosen, order = np.full(len(losses), -1), np.arange(len(catalogue))

        def pull(rows: Array, sent: Array) -> Array:
            return self.weights[rows, None] * self.concepts.distances(sent, self.reports[rows])

        while len(rows):
            to_beat = theirs[rows, winners][:, None]
            # A tie is enough only for concepts no later than the winner. Both margins err
            # towards hope, since each concept kept is tried before it is believed.
            slack = TIE * np.maximum(1.0, np.abs(to_beat))
            margin = np.where(order <= winners[:, None], 2 * slack, -slack / 2)
            hoped[rows] &= theirs[rows] <= to_beat + pull(rows, winners) + margin
            rows = rows[hoped[rows].any(axis=1)]
            if not len(rows):
                break
            targets = first_least(np.where(hoped[rows], mine[rows], np.inf))
            hoped[rows, targets] = False
            winners = first_least(theirs[rows] + pull(rows, targets))
            won = winners == targets
            chosen[rows[won]] = targets[won]
            rows, winners = rows[~won], winners[~won]
        rows = np.flatnonzero(chosen >= 0)
        if len(rows):
            sent = catalogue.rows(chosen[rows])
            reports[rows], losses[rows] = as_report(sent, reports[rows]), self.wishes[rows].of(sent)

    def _search(self, reports: Array, losses: Array) -> None:
        """Try the favourite, and the concepts that would win if the labeler weighed more."""
        for lean in (*LEANS, 1e9):
            pull = lean * self.weights[:, None] * self.wishes.slope
            winners = self.winners(self.concepts.minimise((self.others + pull) / (1 + lean)))
            self._keep_better(winners, winners, reports, losses)


def dictator_responses(
    concepts: ConceptClass, wishes: Costs, reports: Array, losses: Array
) -> Responses:
    """The best reports for labelers who would each decide alone, and now lose `losses`."""
    alone = Contest(concepts, np.zeros_like(wishes.slope), np.ones(len(losses)), wishes, reports)
    favourites = concepts.minimise(wishes.slope)
    # On just the items labelled, a favourite may look like an earlier concept, which then wins.
    if np.isnan(reports).any() and (alone.winners(favourites) != favourites).any():
        return alone.best_responses(losses)
    reports, losses = reports.copy(), losses.copy()
    alone._keep_better(favourites, favourites, reports, losses)
    return Responses(reports, losses, exact=True)
