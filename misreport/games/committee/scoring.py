"""What a mechanism makes of the reports, scored against the truth."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from misreport.arrays import TIE, Array
from misreport.errors import InputError, listing
from misreport.mechanisms.classification.concepts.base import differs
from misreport.mechanisms.classification.mechanism import Mechanism, other_reports
from misreport.mechanisms.classification.poll import Lottery, Poll, approximation_ratio
from misreport.naming import built_in

_GIVEN = ("truth", "honest", "reported", "mechanism")


def checked_lottery(mechanism: Mechanism, poll: Poll) -> Lottery:
    lottery = mechanism.decide(poll)
    if not (
        isinstance(lottery, Lottery)
        and lottery.concepts.shape == (*lottery.chances.shape, poll.reports.shape[1])
        and abs(lottery.chances.sum() - 1) < 1e-6
        and lottery.chances.min() > -1e-9
    ):
        raise InputError(
            f"the mechanism '{mechanism}' must return a Lottery: a row of labels for each concept, "
            "and chances of at least 0 that sum to 1."
        )
    return lottery


@dataclass(frozen=True, eq=False)
class RoundOutcome:
    """Risks and utilities are expectations over the lottery."""

    truth: Poll
    honest: Poll
    reported: Poll
    mechanism: Mechanism
    lying_cost: float = 0.0
    gold: Array | None = None

    def repeats(self, other: "RoundOutcome") -> bool:
        """Never so for a user's mechanism, which may have changed in any way since."""
        same = (getattr(self, name) is getattr(other, name) for name in _GIVEN)
        return all(same) and self.lying_cost == other.lying_cost and built_in(type(self.mechanism))

    @cached_property
    def lottery(self) -> Lottery:
        return checked_lottery(self.mechanism, self.reported)

    @cached_property
    def lied(self) -> Array:
        return np.asarray(differs(self.reported.reports, self.honest.reports).any(axis=1))

    @cached_property
    def utilities(self) -> Array:
        return 0.0 - self.truth.costs.of(self.lottery.mean) - self.lying_cost * self.lied

    @cached_property
    def _if_honest(self) -> Array:
        """For each liar, the mean concept had it alone told the truth."""
        liars = np.flatnonzero(self.lied)
        if not len(liars):
            return self.reported.reports[:0]
        return self.mechanism.outcomes(self.reported, liars, self.honest.reports[liars])

    @cached_property
    def pivotal(self) -> Array:
        pivotal = self.lied.copy()
        pivotal[self.lied] = _unlike(self._if_honest, self.lottery.mean)
        return pivotal

    @cached_property
    def regrets(self) -> tuple[Array, bool]:
        """What each would gain by its best report, and whether that is exact or a lower bound."""
        everyone, wishes = np.arange(len(self.lied)), self.truth.costs
        best = self.mechanism.best_responses(self.reported, everyone, wishes)
        least = best.losses + self._cost_of(best.reports)
        # Best responders have tried that search already, so it alone could never show a gain.
        for reports in () if best.exact else other_reports(self.honest, wishes):
            losses = wishes.of(self.mechanism.outcomes(self.reported, everyone, reports))
            least = np.minimum(least, losses + self._cost_of(reports))
        least[self.lied] = np.minimum(least[self.lied], wishes[self.lied].of(self._if_honest))
        regrets = -self.utilities - least
        return np.where(regrets > TIE, regrets, 0.0), best.exact

    def _cost_of(self, reports: Array) -> Array:
        return np.where(differs(reports, self.honest.reports).any(axis=1), self.lying_cost, 0.0)

    @property
    def _guaranteed(self) -> bool:
        """The theorems need shared items, and on a sample hold only up to an ε."""
        return self.honest is self.truth and self.truth.shared

    @cached_property
    def metrics(self) -> dict[str, float]:
        mean = self.lottery.mean
        risk, optimum = self.truth.risk(mean), self.truth.risk(self.truth.best)
        changed = self.lied.any() and _unlike(self.mechanism.decide(self.honest).mean, mean)
        metrics = {
            "risk": risk,
            "optimal_risk": optimum,
            "excess_risk": max(0.0, risk - optimum),
            "ratio": approximation_ratio(risk, optimum),
            "bound": self.mechanism.bound(self.truth) if self._guaranteed else np.nan,
            "liars": float(self.lied.mean()),
            "pivotal_liars": float(self.pivotal.mean()),
            "outcome_changed": float(changed),
        }
        if self.gold is not None:
            metrics["accuracy"] = 1 - float(np.nanmean(np.abs(mean - self.gold)))
        return metrics


def unlabelled_warnings(truth: Poll, lotteries: Mapping[str, Lottery]) -> list[str]:
    """With sparse labels, how many items each mechanism settles with no label to go by."""
    if truth.shared:
        return []
    missing, counts = np.isnan(truth.reports), {}
    for name, lottery in lotteries.items():
        if not lottery.dictated:
            count, hedge = float(missing.all(axis=0).sum()), ""
        else:
            each = missing.sum(axis=1)
            count = float(lottery.chances @ each)
            hedge = " on average" if np.ptp(each[lottery.chances > 0]) else ""
        if count:
            counts[name] = f"{count:,.{count < 10 and bool(hedge):d}f}{hedge} under {name}"
    if not counts:
        return []
    return [
        f"Of the {missing.shape[1]:,} items, some had no label from whoever decided them: "
        f"{listing(counts.values())}. The concept class and its tie rule settle those, so the "
        "risk and the accuracy there measure missing labels, not the cost of strategyproofness."
    ]


def _unlike(concepts: Array, concept: Array) -> Array:
    return (np.abs(concepts - concept) > 1e-9).any(axis=-1)
