"""A labeler's best report when the outcome minimises a weighted risk.

With a fixed order for ties, if any report makes a concept win then that concept's own labels do.
So only concepts need trying as reports, the labeler's best first.
"""

import math
from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import TIE, Array, chunks, first_least
from misreport.mechanisms.classification.concepts import ConceptClass, Costs
from misreport.mechanisms.classification.concepts.base import as_report, without_rounding_error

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
        own = self.others[rows], self.weights[rows], self.wishes[rows], self.reports[rows]
        return Contest(self.concepts, *own)

    def winners(self, reports: Array) -> Array:
        own = self.concepts.costs(as_report(reports, self.reports)).slope
        return self.concepts.minimise(self.others + self.weights[:, None] * own)

    def best_responses(self, losses: Array) -> Responses:
        """Reports that strictly beat `losses`; the present report where there is none."""
        if self.concepts.itemwise:
            favourites = self.concepts.minimise(self.wishes.slope)
            achieved = self.wishes.of(self.winners(favourites))
            return better_of(self.reports, losses, favourites, achieved)
        if (catalogue := self.concepts.catalogue) is None:
            return self._search(losses)
        reports, losses = self.reports.copy(), losses.copy()
        parts = chunks(len(losses), len(catalogue), cells=5_000_000)
        for part in parts:
            (self[part] if len(parts) > 1 else self)._eliminate(reports[part], losses[part])
        return Responses(reports, losses, exact=True)

    def _eliminate(self, reports: Array, losses: Array) -> None:
        """Try each labeler's best remaining concept. Each winner rules out all that it beats."""
        catalogue = self.concepts.catalogue
        assert catalogue is not None
        # These three are cut down, pass by pass, to the labelers with concepts left to try.
        rows, theirs = np.arange(len(losses)), catalogue.scores(self.others)
        mine = self.wishes.offset[:, None] + catalogue.scores(self.wishes.slope)
        np.putmask(mine, mine >= losses[:, None] - TIE, np.inf)
        each, order, gaps = rows, np.arange(len(catalogue)), math.isnan(self.reports.sum())
        slack = 2 * TIE * max(1.0, np.abs(theirs).max())

        def pull(sent: Array) -> Array:
            like = self.reports[rows] if gaps else None
            return self.weights[rows, None] * self.concepts.distances(sent, like)

        winners = theirs.argmin(axis=1)
        while True:
            behind = theirs - pull(winners)
            behind -= theirs[each, winners, None]
            # A tie is enough only for concepts no later than the winner. Both margins keep
            # too many, since each concept kept is tried before it is believed.
            np.putmask(mine, behind > np.where(order <= winners[:, None], slack, -TIE / 2), np.inf)
            if not len(trying := (np.minimum.reduce(mine, axis=1) < np.inf).nonzero()[0]):
                return
            rows, theirs, mine = rows[trying], theirs[trying], mine[trying]
            each, targets = each[: len(rows)], first_least(mine)
            winners = first_least(theirs + pull(targets))
            if len(won := (winners == targets).nonzero()[0]):
                who, sent = rows[won], catalogue.rows(targets[won])
                reports[who] = as_report(sent, reports[who]) if gaps else sent
                losses[who] = without_rounding_error(mine[won, targets[won]])
                if len(won) == len(rows):
                    return
                mine[won] = np.inf
            mine[each, targets] = np.inf

    def _search(self, losses: Array) -> Responses:
        """Try the favourite, and the concepts that would win if the labeler weighed more."""
        best = Responses(self.reports, losses, exact=False)
        for lean in (*LEANS, 1e9):
            pull = lean * self.weights[:, None] * self.wishes.slope
            winners = self.winners(self.concepts.minimise((self.others + pull) / (1 + lean)))
            best = better_of(best.reports, best.losses, winners, self.wishes.of(winners))
        return Responses(best.reports, best.losses, exact=False)


def dictator_responses(
    concepts: ConceptClass, wishes: Costs, reports: Array, losses: Array
) -> Responses:
    """The best reports for labelers who would each decide alone, and now lose `losses`."""
    favourites = concepts.minimise(wishes.slope)
    # On just the items labelled, a favourite may look like an earlier concept, which then wins.
    if math.isnan(reports.sum()):
        nobody = np.zeros_like(wishes.slope)
        alone = Contest(concepts, nobody, np.ones(len(losses)), wishes, reports)
        if (alone.winners(favourites) != favourites).any():
            return alone.best_responses(losses)
    return better_of(reports, losses, favourites, wishes.of(favourites))


def better_of(reports: Array, losses: Array, sent: Array, achieved: Array) -> Responses:
    """For each labeler, what it `sent` if that `achieved` a strictly lower loss."""
    if len(better := (achieved < losses - TIE).nonzero()[0]):
        reports, losses = reports.copy(), losses.copy()
        reports[better] = as_report(sent[better], reports[better])
        losses[better] = achieved[better]
    return Responses(reports, losses, exact=True)
