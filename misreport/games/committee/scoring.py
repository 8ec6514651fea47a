"""What a mechanism makes of the reports, scored against the truth."""

from collections.abc import Mapping

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError, listing
from misreport.mechanisms.classification.concepts.base import differs, without_rounding_error
from misreport.mechanisms.classification.mechanism import (
    Mechanism,
    is_repeatable,
    lottery_of,
    other_reports,
    responses_to,
)
from misreport.mechanisms.classification.poll import Lottery, Poll, approximation_ratio


def checked_lottery(mechanism: Mechanism, poll: Poll) -> Lottery:
    lottery = lottery_of(mechanism, poll)
    if not is_repeatable(mechanism) and not (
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


class RoundOutcome:
    """Risks and utilities are expectations over the lottery."""

    def __init__(
        self,
        truth: Poll,
        honest: Poll,
        reported: Poll,
        mechanism: Mechanism,
        lying_cost: float = 0.0,
        gold: Array | None = None,
    ) -> None:
        self.truth, self.honest, self.reported = truth, honest, reported
        self.mechanism, self.lying_cost = mechanism, lying_cost
        self.lottery = checked_lottery(mechanism, reported)
        mean, count = self.lottery.mean, len(truth.weights)
        self.lied, self.pivotal = np.zeros(count, dtype=bool), np.zeros(count, dtype=bool)
        if reported is not honest:
            differs(reported.reports, honest.reports).any(axis=1, out=self.lied)
        self._liars = self.lied.nonzero()[0]
        losses = truth.costs.of(mean)
        self.utilities = 0.0 - losses - lying_cost * self.lied if lying_cost else 0.0 - losses
        changed, pivots = False, 0
        if len(self._liars):
            # For each liar, the mean concept had it alone told the truth.
            self._if_honest = mechanism.outcomes(reported, self._liars, honest.reports[self._liars])
            self.pivotal[self._liars] = _unlike(self._if_honest, mean)
            pivots = int(np.count_nonzero(self.pivotal))
            changed = bool(_unlike(lottery_of(mechanism, honest).mean, mean))
        risk, optimum = float(truth.weights.dot(losses)), truth.least_risk
        if not truth.concepts.exact:  # lies may find a better concept than the search did
            optimum = min(optimum, *map(truth.risk, self.lottery.concepts))
        guaranteed = honest is truth and truth.is_bounded  # on a sample, only up to an ε
        self.metrics = {
            "risk": risk,
            "optimal_risk": optimum,
            "excess_risk": max(0.0, risk - optimum),
            "ratio": approximation_ratio(risk, optimum),
            "bound": mechanism.bound(truth) if guaranteed else np.nan,
            "liars": len(self._liars) / count,
            "pivotal_liars": pivots / count,
            "outcome_changed": float(changed),
        }
        if not truth.concepts.exact:
            self.metrics["fitted_risk"] = truth.risk(truth.best)
        if gold is not None:
            self.metrics["accuracy"] = 1 - float(np.nanmean(np.abs(mean - gold)))
        self._regrets: tuple[Array, bool] | None = None

    def repeats(self, *given: object) -> bool:
        """Whether these polls, this mechanism and this cost of lying would score just the same."""
        own = self.truth, self.honest, self.reported, self.mechanism, self.lying_cost
        return given == own and is_repeatable(self.mechanism)

    def regrets(self) -> tuple[Array, bool]:
        """What each would gain by its best report, and whether that is exact or a lower bound."""
        self._regrets = self._regrets or self._find_regrets()
        return self._regrets

    def _find_regrets(self) -> tuple[Array, bool]:
        everyone, wishes, liars = np.arange(len(self.lied)), self.truth.costs, self._liars
        best = responses_to(self.mechanism, self.reported, everyone, wishes)
        least = best.losses + self._cost_of(best.reports)
        # Best responders have tried that search already, so it alone could never show a gain.
        for reports in () if best.exact else other_reports(self.honest, wishes):
            losses = wishes.of(self.mechanism.outcomes(self.reported, everyone, reports))
            least = np.minimum(least, losses + self._cost_of(reports))
        if len(liars):
            least[liars] = np.minimum(least[liars], wishes[liars].of(self._if_honest))
        return without_rounding_error(-self.utilities - least), best.exact

    def _cost_of(self, reports: Array) -> Array | float:
        if not self.lying_cost:
            return 0.0
        return np.where(differs(reports, self.honest.reports).any(axis=1), self.lying_cost, 0.0)


def unlabelled_warnings(truth: Poll, lotteries: Mapping[str, Lottery]) -> list[str]:
    """With sparse labels, how many items each mechanism settles with no label to go by."""
    if truth.shared or truth.concepts.lies_tried:  # a trained model is meant to fill the gaps
        return []
    missing, counts = np.isnan(truth.reports), {}
    for name, lottery in lotteries.items():
        if not lottery.dictated:
            count, varies = float(missing.all(axis=0).sum()), False
        else:
            each = missing.sum(axis=1)
            count, varies = float(lottery.chances @ each), np.ptp(each[lottery.chances > 0]) > 0
        if count:
            number = f"{count:.1f}" if varies and count < 10 else f"{count:,.0f}"
            counts[name] = f"{number}{' on average' if varies else ''} under {name}"
    if not counts:
        return []
    return [
        f"Of the {missing.shape[1]:,} items, some had no label from whoever decided them: "
        f"{listing(counts.values())}. The concept class and its tie rule settle those, so the "
        "risk and the accuracy there measure missing labels, not the cost of strategyproofness."
    ]


def _unlike(concepts: Array, concept: Array) -> Array:
    return (np.abs(concepts - concept) > 1e-9).any(axis=-1)
