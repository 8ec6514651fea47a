"""A game's remedies as a ranking, and as an arm of a comparison."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from misreport.base.game import Changes
from misreport.base.naming import built_in
from misreport.mechanisms.remedies import EXACT, KINDS, UNAIDED, Remedy

Values = dict[str, Any]
REMEDY_ARM = "remedy"


@dataclass(frozen=True, eq=False)
class Ladder:
    """Where each remedy stands by one measure, from ignoring the reports to knowing the truth."""

    scores: Mapping[str, float]
    informed: float
    tolerance: float

    @cached_property
    def ranked(self) -> list[str]:
        """The best first, and of equals the simplest."""
        left, ranked = dict(self.scores), []
        while left:
            top = max(left.values())
            ranked.append(next(name for name in left if left[name] >= top - self.tolerance))
            del left[ranked[-1]]
        return ranked

    @property
    def baseline(self) -> str:
        return next(name for name in UNAIDED if name in self.scores)

    def gain(self, score: float) -> float:
        gain = score - self.scores[self.baseline]
        return gain if abs(gain) > self.tolerance else 0.0

    def best(self, checks: bool) -> str:
        """Of those that the learner can adopt. If none gains, it is what happens anyway."""
        able = (n for n in self.ranked if KINDS[n].is_learners and checks >= KINDS[n].needs_checks)
        return best if self.gain(self.scores[best := next(able)]) > 0 else self.baseline


def ranking(
    solved: Mapping[str, Remedy],
    entries: Mapping[str, Values],
    informed: Values,
    ladder: Ladder,
) -> Values:
    """The shared part of a summary. `entries` hold the game's own values for each remedy: its
    `rule`, that rule `in_words`, and any utilities that take the place of the solver's."""
    full = {
        name: {"learner_utility": each.learner_utility, "user_utility": each.user_utility}
        | entries[name]
        for name, each in solved.items()
    }
    users, lost = full[ladder.baseline]["user_utility"], ladder.gain(ladder.informed)
    remedies = {}
    for name in ladder.ranked:
        own, gain, user_gain = (
            solved[name],
            ladder.gain(ladder.scores[name]),
            full[name]["user_utility"] - users,
        )
        remedies[name] = {
            **full[name],
            "gain": gain,
            "user_gain": user_gain if abs(user_gain) > 1e-9 * abs(users) else 0.0,
            "won_back": gain / lost if lost > 0 else None,
            "status": own.status,
            "gap": None if own.bound is None else own.bound - own.learner_utility,
            "coarser_grid": own.is_coarse and own.status != EXACT,
            "method": own.method,
            "same_as": own.same_as,
            "asks": KINDS[name].asks,
        }
    return {
        "remedies": remedies,
        "best": ladder.best(checks=True),
        "best_without_checks": ladder.best(checks=False),
        "baseline": ladder.baseline,
        "informed": informed | {"gain": lost},
    }


def remedy_arm(name: str, family: Any) -> dict[str, Changes]:
    """Users make the best of this remedy. There is no arm if a user's class has taken its name."""
    changes = {"users.policy": "best-response", "learners.policy": name}
    return {REMEDY_ARM: changes} if built_in(family.find(name)) else {}


def remedy_played(comparison: Mapping[str, Any]) -> str | None:
    """Which remedy that arm of a comparison's summary adopts."""
    return comparison.get("changes", {}).get(REMEDY_ARM, {}).get("learners.policy")
