"""What a learner can do about lying, in any game between one user and one learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable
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


# From the simplest on. Of two remedies that gain the same, the earlier is recommended.
KINDS = {
    "babbling": Kind("Nobody commits: the learner ignores the reports."),
    "talk": Kind("Nobody commits: the learner plays its best pure equilibrium."),
    "trust": Kind("The learner commits to grant whatever is asked."),
    "cap": Kind(
        "The learner commits to grant whatever is asked, within a limit.", ("babbling", "trust")
    ),
    "menu": Kind(
        "The learner commits to let the user pick from a list.",
        ("babbling", "talk", "trust", "cap"),
    ),
    "mediator": Kind(
        "A go-between commits to turn reports into advice, which the learner wants to follow.",
        ("babbling", "talk"),
    ),
    "commitment": Kind("The learner commits to a lottery for each report.", ("menu", "mediator")),
    "spot-checks": Kind(
        "The learner commits to a lottery for each report, to check some, and to fine liars.",
        ("commitment",),
        needs_checks=True,
    ),
    "persuasion": Kind(
        "The user commits to a way of reporting, for its own good.", is_learners=False
    ),
}
# What becomes of a learner who commits to nothing: the first of these that the game has.
UNAIDED = ("talk", "babbling")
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


class Remedies(ABC):
    """One game's remedies by name, each solved on first use."""

    def __init__(self, ceiling: float, tolerance: float) -> None:
        """`ceiling` is what the learner gets from the truth. Utilities within `tolerance` tie."""
        self.ceiling, self.tolerance = ceiling, tolerance
        self._solved: dict[str, Remedy] = {}

    @abstractmethod
    def find(self, name: str) -> Found:
        """The best rule that this remedy's own method finds. It may raise InapplicableError."""

    @abstractmethod
    def utilities(self, rule: Any) -> tuple[float, float]:
        """The learner's and the user's."""

    @abstractmethod
    def borrowed(self, rule: Any) -> Any:
        """A rule that was made for another fine, as it plays with this game's."""

    def __getitem__(self, name: str) -> Remedy:
        if name not in self._solved:
            self._solved[name] = self._solve(name)
        return self._solved[name]

    def all(
        self, progress: Callable[[int, int], None] | None = None
    ) -> tuple[dict[str, Remedy], dict[str, str]]:
        """Those that apply, and why each of the others does not."""
        solved, left_out = {}, {}
        for done, name in enumerate(KINDS, start=1):
            try:
                solved[name] = self[name]
            except InapplicableError as error:
                left_out[name] = error.problem
            if progress is not None:
                progress(done, len(KINDS))
        # A rule that matches the best of a wider kind is the best of its own.
        for wider in reversed(solved):
            for name in solved.keys() & KINDS[wider].contains:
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
        for simpler in reversed(KINDS[name].contains):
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
