"""A game's remedies, put through the trial: as a ranking, and as an arm of a comparison."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from misreport.base.game import Changes
from misreport.mechanisms.remedies import (
    EXACT,
    KINDS,
    NEGLIGIBLE,
    NO_REPORTS,
    OPPONENTS,
    UNAIDED,
    Remedies,
)
from misreport.sim.intervals import Measured
from misreport.sim.ranking import CONFLICTS, RankedRemedy, RankingSummary, Standing
from misreport.sim.simulation import Progress
from misreport.sim.trial import Trial

REMEDY_ARM = "remedy"
Values = dict[str, Any]


class RemedyTrial(ABC):
    """A game says what a rule gives its learner against various users, and how the rule reads."""

    preferred: tuple[str, ...] = ()  # as simpler than all others, in this order

    def __init__(self, remedies: Remedies, progress: Progress | None = None) -> None:
        self.remedies = remedies
        self.solved, self.left_out = remedies.all(progress)
        order = dict.fromkeys([*self.preferred, *self.solved])
        self.rules = {name: remedies.adopted(name).rule for name in order}

    @abstractmethod
    def against(self, rule: Any, times: float | None) -> Measured:
        """Against best replies under so many times the conflict; for None, against learners."""

    @abstractmethod
    def floor(self, rule: Any) -> float:
        """Against the greediest users."""

    @abstractmethod
    def promise(self, name: str | None) -> tuple[Measured, Values]:
        """What the rule with no slack gives, or for None the truth; and fields of a `Standing`."""

    @abstractmethod
    def described(self, name: str, rule: Any) -> tuple[Any, str]:
        """The rule as data, and in words."""

    @cached_property
    def promises(self) -> dict[str | None, tuple[Measured, Values]]:
        return {name: self.promise(name) for name in (None, *self.solved)}

    @cached_property
    def trial(self) -> Trial:
        figures = {
            name: {each: self.against(rule, times) for each, times in OPPONENTS.items()}
            for name, rule in self.rules.items()
        }
        at_stake = self.promises[None][0].mean - self.promises["babbling"][0].mean
        # A learner with a history of its own would neither ignore it nor rely on an equilibrium.
        unaided = [NO_REPORTS] if NO_REPORTS in figures else UNAIDED
        return Trial(figures, unaided, NEGLIGIBLE * abs(at_stake) + self.remedies.tolerance)

    @property
    def unaided_promise(self) -> str:
        """The remedy over whose promise the others' gains are counted."""
        return self.trial.baseline

    def adoptable(self) -> list[str]:
        """The remedies that may be recommended."""
        return [name for name in self.rules if KINDS[name].is_learners]

    def best(self, checks: bool) -> str:
        return self.trial.best([n for n in self.adoptable() if checks >= KINDS[n].needs_checks])

    def ranking(self, kind: type[RankingSummary], **others: Any) -> Any:
        """`others` are the remaining fields of `kind`."""
        trial, best, tolerance = self.trial, self.best(checks=True), self.remedies.tolerance

        def under(name: str, times: float) -> float:
            return self.against(self.rules[name], times).mean

        return kind(
            remedies={name: self._ranked(name) for name in trial.ranked(tolerance)},
            best=best,
            best_without_checks=self.best(checks=False),
            baseline=trial.baseline,
            holds_to=None if best == trial.baseline else trial.holds_to(best, under, CONFLICTS),
            informed=Standing(**self._standing(None)),
            left_out=self.left_out,
            **others,
        )

    def _standing(self, name: str | None) -> Values:
        (promised, values), unaided = self.promises[name], self.promises[self.unaided_promise][0]
        gain = promised - unaided
        standing = {"gain": gain.mean * (abs(gain.mean) > self.remedies.tolerance), **values}
        share, ends = gain.share_of(self.promises[None][0] - unaided), gain.estimate()
        is_sampled = self.promises["babbling"][0].is_sampled
        return standing | {
            "gain_interval": (ends.low, ends.high) if is_sampled else None,
            "won_back_interval": (share.low, share.high)
            if is_sampled and share.low is not None
            else None,
        }

    def _ranked(self, name: str) -> RankedRemedy[Any]:
        trial, solved, adopted = self.trial, self.solved[name], self.remedies.adopted(name)
        standing, lost = self._standing(name), self._standing(None)["gain"]
        users = self.promises[self.unaided_promise][1]["user_utility"]
        user_gain, tried = standing["user_utility"] - users, trial.tried(name).mean
        rule, words = self.described(name, adopted.rule)
        exact = self.remedies.adopted(name, 0.0).rule
        return RankedRemedy(
            **standing,
            user_gain=user_gain if abs(user_gain) > 1e-9 * abs(users) else 0.0,
            won_back=standing["gain"] / lost if lost > 0 else None,
            tried=tried,
            trial={
                opponent: figure.mean if abs(figure.mean) > self.remedies.tolerance else 0.0
                for opponent, figure in trial.figures[name].items()
            },
            tried_gain=trial.lead(name, trial.baseline),
            floor=min(self.floor(adopted.rule), tried),
            slack=adopted.slack,
            rule=rule,
            in_words=words,
            promised_rule=self.described(name, exact)[0] if adopted.rule is not exact else None,
            status=solved.status,
            gap=None if solved.bound is None else solved.bound - solved.learner_utility,
            coarser_grid=solved.is_coarse and solved.status != EXACT,
            method=solved.method,
            same_as=adopted.same_as,
            asks=KINDS[name].asks,
        )


def remedy_arm(name: str) -> dict[str, Changes]:
    """The learner adopts this remedy, and users make the best of it."""
    return {REMEDY_ARM: {"users.policy": "best-response", "learners.policy": name}}


def remedy_played(comparison: Mapping[str, Any]) -> str | None:
    """Which remedy that arm of a comparison's summary adopts."""
    return comparison.get("changes", {}).get(REMEDY_ARM, {}).get("learners.policy")
