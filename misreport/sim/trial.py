"""The trial that a rule must survive before it is recommended. It knows no game.

Each rule is scored against several opponents, and counts for the least of those figures. Of the
rules that are not clearly behind the best, the simplest wins.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from misreport.sim.intervals import Estimate, Measured


@dataclass(frozen=True)
class Advice:
    """What the trial recommends, in the same words wherever it is given.

    `gain` is that of the `best` rule over the `baseline`, each at its least. The rule stays ahead
    up to `holds_to` times the assumed conflict. A `floor` that is None has no bound.
    """

    best: str
    baseline: str
    tried: float
    floor: float | None
    gain: Estimate
    holds_to: float | None
    answer: str
    limits: str


@dataclass(frozen=True, eq=False)
class Trial:
    """`figures` are by rule, from the simplest on, and then by opponent. More is better.

    The `unaided` rules are what can be done without adopting anything. A lead that is no more than
    `negligible` does not count, however sure it is.
    """

    figures: Mapping[str, Mapping[str, Measured]]
    unaided: Collection[str]
    negligible: float

    def tried(self, rule: str) -> Measured:
        return min(self.figures[rule].values(), key=lambda figure: figure.mean)

    def lead(self, rule: str, other: str) -> Estimate:
        return (self.tried(rule) - self.tried(other)).estimate()

    def beats(self, rule: str, other: str) -> bool:
        lead = self.lead(rule, other)
        return lead.side > 0 and (lead.mean or 0.0) > self.negligible

    def ranked(self, tolerance: float) -> list[str]:
        """The best first, and of equals the simplest."""
        left, ranked = {rule: self.tried(rule).mean for rule in self.figures}, []
        while left:
            top = max(left.values())
            ranked.append(next(rule for rule in left if left[rule] >= top - tolerance))
            del left[ranked[-1]]
        return ranked

    @cached_property
    def baseline(self) -> str:
        return self._simplest([rule for rule in self.figures if rule in self.unaided])

    def best(self, among: Collection[str]) -> str:
        """It is the baseline, unless one of these clearly beats that."""
        able = [rule for rule in self.figures if rule in among and self.beats(rule, self.baseline)]
        return self._simplest(able) if able else self.baseline

    def _simplest(self, rules: Sequence[str]) -> str:
        top = max(rules, key=lambda rule: self.tried(rule).mean)
        return next(rule for rule in rules if not self.beats(top, rule))

    def holds_to(
        self, rule: str, under: Callable[[str, float], float], levels: Sequence[float]
    ) -> float | None:
        """The last of these levels of conflict up to which the rule beats every unaided one."""
        held, others = None, [other for other in self.unaided if other in self.figures]
        for level in levels:
            if under(rule, level) <= max(under(other, level) for other in others):
                break
            held = level
        return held
