"""What a learner can do about lying, in any game between one user and one learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from misreport.base.errors import InputError


@dataclass(frozen=True)
class Kind:
    """`asks` says who must commit to what. The rules of the remedies in `contains` are among this
    one's, so it never does worse for the learner than they do."""

    asks: str
    contains: tuple[str, ...] = ()
    is_learners: bool = True
    needs_checks: bool = False
    takes_slack: bool = False


# From the simplest on. Of two remedies that gain the same, the earlier is recommended.
KINDS = {
    "no-reports": Kind("The learner goes by its own history, and asks for nothing."),
    "babbling": Kind("The learner ignores the reports."),
    "talk": Kind("The learner plays its best equilibrium, which needs no commitment."),
    "trust": Kind("The learner commits to grant whatever is asked."),
    "cap": Kind(
        "The learner commits to grant whatever is asked, within a limit.",
        ("babbling", "trust"),
        takes_slack=True,
    ),
    "menu": Kind(
        "The learner commits to let the user pick from a list.",
        ("babbling", "talk", "trust", "cap"),
        takes_slack=True,
    ),
    "mediator": Kind(
        "A go-between commits to turn reports into advice, which the learner wants to follow.",
        ("babbling", "talk"),
        takes_slack=True,
    ),
    "commitment": Kind(
        "The learner commits to a lottery for each report.", ("menu", "mediator"), takes_slack=True
    ),
    "spot-checks": Kind(
        "The learner commits to a lottery for each report, to check some, and to fine liars.",
        ("commitment",),
        needs_checks=True,
        takes_slack=True,
    ),
    "persuasion": Kind(
        "The user commits to a way of reporting, for its own good.", is_learners=False
    ),
}
# What a learner can do without committing to anything.
NO_REPORTS, UNAIDED = "no-reports", ("no-reports", "babbling", "talk")
WITHOUT = dict(
    zip(UNAIDED, ("from its own history", "by ignoring the reports", "in equilibrium"), strict=True)
)
# Those whom each rule is tried against: users as they are assumed to be, users whose conflict is
# twice as large, and users who learn by experience. The first two reply as well as they can.
OPPONENTS = {"assumed": 1.0, "doubled": 2.0, "learning": None}
NEGLIGIBLE = 0.01  # of the gap between knowing the truth and ignoring the reports
EXACT, APPROXIMATE, BEST_FOUND = "exact", "approximate", "best found"
NO_CHECKS = "it needs the cost of a check and the fine. Add checks = { cost = 0.05, fine = 1 }."


class InapplicableError(InputError):
    """This game has no such remedy. The problem says why."""


@dataclass(frozen=True)
class Checks:
    """A check shows the learner the truth at this `cost`, and a liar who is caught loses `fine`."""

    cost: float
    fine: float


@dataclass(frozen=True, eq=False)
class Found:
    """A rule, and how it was found. No rule of its kind gives the learner more than `bound`."""

    rule: Any
    status: str
    method: str
    bound: float | None = None
    is_coarse: bool = False  # it was solved for fewer types than the game has


@dataclass(frozen=True, eq=False, kw_only=True)
class Remedy(Found):
    """The utilities are those of users who best respond to the rule itself, whatever found it.

    `same_as` names a simpler remedy whose rule this is.
    """

    learner_utility: float
    user_utility: float
    same_as: str | None = None


@dataclass(frozen=True, eq=False)
class Adopted:
    """A remedy's rule as it is played. `same_as` names a simpler remedy whose rule this is."""

    rule: Any
    slack: float
    same_as: str | None = None


class Remedies(ABC):
    """One game's remedies by name, each solved on first use.

    The best rule leaves users indifferent, so the least change in them can undo it. A rule with
    *slack* is the best one for users who also gain that share of what the learner loses, and who
    fear a fine that is smaller by that share. Real users then strictly prefer not to harm it.
    """

    has_history = False  # without one, no-reports is only babbling again
    slacks: tuple[float, ...]  # that are tried, in rising order

    def __init__(self, ceiling: float, tolerance: float) -> None:
        """`ceiling` is what the learner gets from the truth. Utilities within `tolerance` tie."""
        self.ceiling, self.tolerance = ceiling, tolerance
        self._solved: dict[str, Remedy] = {}
        self._strained: dict[float, Remedies] = {}
        self._adopted: dict[tuple[str, float | None], Adopted] = {}

    @abstractmethod
    def find(self, name: str) -> Found:
        """The best rule that this remedy's own method finds. It may raise InapplicableError."""

    @abstractmethod
    def utilities(self, rule: Any) -> tuple[float, float]:
        """The learner's and the user's."""

    @abstractmethod
    def strained(self, slack: float) -> "Remedies":
        """Those of the game in which a rule with this slack is made."""

    @abstractmethod
    def in_force(self, name: str, rule: Any) -> Any:
        """A rule, which may be one of a strained game, as this game's learner applies it."""

    @abstractmethod
    def against(self, rule: Any, times: float | None) -> float:
        """The learner's utility by its own prior, against best replies under so many times the
        conflict; for None, against users who learn."""

    @abstractmethod
    def keeps_honest(self, rule: Any) -> bool:
        """Whether every user does as the rule expects."""

    def contained(self, name: str) -> tuple[str, ...]:
        """The remedies whose rules are among this one's."""
        return KINDS[name].contains

    def adopted(self, name: str, slack: float | None = None) -> Adopted:
        """By default, with the least slack whose worst figure is about as good as any."""
        if (name, slack) not in self._adopted:
            made = self._best_slack(name) if slack is None else self._with_slack(name, slack)
            self._adopted[name, slack] = made
        return self._adopted[name, slack]

    def _with_slack(self, name: str, slack: float) -> Adopted:
        if slack and slack not in self._strained:
            self._strained[slack] = self.strained(slack)
        solved = (self._strained[slack] if slack else self)[name]
        return Adopted(self.in_force(name, solved.rule), slack, solved.same_as)

    def slacks_for(self, name: str) -> tuple[float, ...]:
        return self.slacks if KINDS[name].takes_slack else ()

    def _figures(self, adopted: Adopted) -> list[float]:
        return [self.against(adopted.rule, times) for times in OPPONENTS.values()]

    def _best_slack(self, name: str) -> Adopted:
        if not self.slacks_for(name):
            return self.adopted(name, 0.0)
        negligible = NEGLIGIBLE * (self.ceiling - self["babbling"].learner_utility) + self.tolerance
        tried: list[tuple[Adopted, float]] = []
        for slack in (0.0, *self.slacks_for(name)):
            each = self.adopted(name, slack)
            # Advice is worth following only if the reports behind it are honest.
            if not slack or name != "mediator" or self.keeps_honest(each.rule):
                figures = self._figures(each)
                tried.append((each, min(figures)))
                if figures[0] <= max(least for _, least in tried) + negligible:
                    break  # more slack could only give more away
        for simpler in self.contained(name):
            with suppress(InapplicableError):
                each = self.adopted(simpler)
                same = replace(each, same_as=each.same_as or simpler)
                tried.append((same, min(self._figures(each))))
        top = max(least for _, least in tried)
        best = next(each for each, least in tried if least >= top - negligible)
        is_same = best.same_as is not None and self.adopted(best.same_as).slack == best.slack
        return best if is_same else replace(best, same_as=None)

    def __getitem__(self, name: str) -> Remedy:
        if name not in self._solved:
            self._solved[name] = self._solve(name)
        return self._solved[name]

    def all(
        self, progress: Callable[[int, int], None] | None = None
    ) -> tuple[dict[str, Remedy], dict[str, str]]:
        """Those that apply, and why each of the others does not."""
        solved, left_out = {}, {}
        names = [name for name in KINDS if name != NO_REPORTS or self.has_history]
        for done, name in enumerate(names, start=1):
            try:
                solved[name] = self[name]
                self.adopted(name)
            except InapplicableError as error:
                left_out[name] = error.problem
            if progress is not None:
                progress(done, len(names))
        # A rule that matches the best of a wider kind is the best of its own.
        for wider in reversed(solved):
            for name in solved.keys() & self.contained(wider):
                own, top = solved[name], solved[wider]
                is_open = own.status == BEST_FOUND or own.bound is not None
                is_level = own.learner_utility >= top.learner_utility - self.tolerance
                if is_open and is_level and top.status == EXACT:
                    solved[name] = replace(own, status=EXACT, bound=None)
        return solved, left_out

    def _solve(self, name: str) -> Remedy:
        found = self.find(name)
        learner, user = self.utilities(found.rule)
        best = Remedy(**vars(found), learner_utility=learner, user_utility=user)
        for simpler in reversed(self.contained(name)):
            try:
                other = self[simpler]
            except InapplicableError:
                continue
            lead = other.learner_utility - best.learner_utility
            no_worse_for_user = other.user_utility >= best.user_utility - 1e4 * self.tolerance
            if lead > self.tolerance or (lead >= -self.tolerance and no_worse_for_user):
                how = vars(found) | {"rule": other.rule}
                best = replace(other, **how, same_as=other.same_as or simpler)
        return self._judged(best) if KINDS[name].is_learners else best

    def _judged(self, remedy: Remedy) -> Remedy:
        """A rule that reaches its bound is exact. One that does not is within so much of it."""
        if remedy.status != BEST_FOUND:
            return remedy
        bound = self.ceiling if remedy.bound is None else min(remedy.bound, self.ceiling)
        if remedy.learner_utility > bound + 100 * self.tolerance:
            return replace(remedy, bound=None)  # the program was too ill-conditioned to believe
        if remedy.learner_utility >= bound - self.tolerance:
            return replace(remedy, status=EXACT, bound=None)
        return remedy if remedy.bound is None else replace(remedy, status=APPROXIMATE, bound=bound)
