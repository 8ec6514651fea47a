"""A game's remedies in order of merit, and as an arm of a comparison."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from misreport.base.game import Changes
from misreport.mechanisms.remedies import KINDS, UNAIDED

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


def remedy_arm(name: str) -> dict[str, Changes]:
    """The learner adopts this remedy, and users make the best of it."""
    return {REMEDY_ARM: {"users.policy": "best-response", "learners.policy": name}}


def remedy_played(comparison: Mapping[str, Any]) -> str | None:
    """Which remedy that arm of a comparison's summary adopts."""
    return comparison.get("changes", {}).get(REMEDY_ARM, {}).get("learners.policy")
