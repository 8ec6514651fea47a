"""One round as a game in its own right, and the search for reports that pay in it."""

import copy
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, islice

import numpy as np

from misreport.base.arrays import Array, without_rounding
from misreport.mechanisms.incentives.spaces import ReportSpace

GAIN = 1e-9  # a smaller gain may be a solver's rounding
FEWEST_TRIES = 8  # for one group; with less to spend, fewer groups are tried
SAMPLED_SHARE = 200  # where not all can be tried, each number gets the budget over this
LARGEST_STEP, SMALLEST_STEP = 1 / 4, 1e-6  # of the range
# A reply in play is sought every round, so it gets few tries unless the first ones find a gain.
REPLY_LISTED, REPLY_FAR, REPLY_STEPS = 256, 10, 19


@dataclass(frozen=True, eq=False)
class Attempt:
    """The best joint report found for some agents, if it pays each, and whether all were tried."""

    agents: Array
    reports: Array | None
    complete: bool


@dataclass(frozen=True, eq=False)
class Lie:
    """Who lies, what they report, what each gains, and the others' mean loss."""

    agents: Array
    reports: Array
    gains: Array
    cost_to_others: float


class Stage:
    """The reports that stand, those that are possible, and what any reports would pay.

    A game that knows more overrides `theorem`, `hopeful`, `attempts` or `attempt`.
    """

    weights: Array | None = None  # of the agents, in a mean; by default they are equal

    def __init__(
        self, space: ReportSpace, reports: Array, utilities: Callable[[Array], Array]
    ) -> None:
        self.space, self.reports, self.utilities = space, reports, utilities

    @cached_property
    def before(self) -> Array:
        return self.utilities(self.reports)

    @cached_property
    def tolerance(self) -> Array:
        """By agent, the gain that may be only rounding. Games in tiny units get a tiny one."""
        unit = min(1.0, np.nanmax(np.abs(self.reports))) or 1.0
        return GAIN * np.maximum(np.abs(self.before), unit)

    def rows(self, agents: Array) -> Array:
        """The rows of `reports` that are theirs."""
        return agents

    def replaced(self, agents: Array, reports: Array) -> Array:
        changed = self.reports.copy()
        changed[self.rows(agents)] = reports
        return changed

    def after(self, agents: Array, reports: Array) -> "Stage":
        """The stage on which these reports stand."""
        moved = copy.copy(self)
        moved.reports = self.replaced(agents, reports)
        moved.before = self.utilities(moved.reports)
        return moved

    def gains(self, agents: Array, reports: Array) -> Array:
        """What everyone gains if these agents send these reports, and the rest stay put."""
        return self.utilities(self.replaced(agents, reports)) - self.before

    def replay(self, agents: Array, reports: Array) -> Lie | None:
        """The lie, if it does pay each of those who tell it."""
        gains = self.gains(agents, reports)
        if not (gains > self.tolerance)[agents].all():
            return None
        others = np.ones(len(gains)) if self.weights is None else self.weights.copy()
        others[agents] = 0
        cost = 0.0 - others @ gains / others.sum() if others.any() else 0.0
        return Lie(agents, reports, gains[agents], float(without_rounding(cost, gains.max())))

    def size_of(self, lie: Lie) -> float:
        """What lies are ranked by."""
        return lie.gains.min()

    def theorem(self, size: int) -> str | None:
        """The name of a proof that no group of this size can gain."""
        return None

    def hopeful(self) -> Array:
        """The agents who are not known to have the best outcome already."""
        return np.arange(len(self.before))

    def attempts(self, size: int, budget: int) -> tuple[Iterable[Attempt], bool]:
        """An attempt by each group of this size that the budget allows, and whether that is all."""
        hopeful, rng = self.hopeful(), np.random.default_rng(size)
        count = math.comb(len(hopeful), size)
        most = max(budget // max(count, 1), FEWEST_TRIES)
        groups: Iterable[Iterable[int]] = combinations(hopeful, size)
        if not (is_all := count * most <= budget):
            drawn = (rng.choice(hopeful, size, replace=False) for _ in range(budget // most or 1))
            groups = dict.fromkeys(tuple(sorted(group)) for group in drawn)
        sampled = max(budget // SAMPLED_SHARE, FEWEST_TRIES)
        return (self.attempt(np.array(group), most, sampled, rng) for group in groups), is_all

    def attempt(self, agents: Array, most: int, sampled: int, rng: np.random.Generator) -> Attempt:
        """Try all joint reports if there are at most `most`, or else `sampled` for each number."""
        start = self.reports[self.rows(agents)]
        if (every := self.space.every(start, most)) is not None:
            return Attempt(agents, self._best(agents, every)[0], complete=True)
        tries = min(most, sampled * start.size)
        found = self._best(agents, islice(self.space.far(start, rng), tries // 2))
        return Attempt(agents, self._refined(agents, found, tries // 4, rng)[0], complete=False)

    def reply(self, agent: int, rng: np.random.Generator) -> tuple[Array | None, float, bool]:
        """A better report if one is found, its gain, and whether every report was tried."""
        agents = np.array([agent])
        start = self.reports[self.rows(agents)]
        if (every := self.space.every(start, REPLY_LISTED)) is not None:
            return *self._best(agents, every), True
        far = islice(self.space.far(start, rng), REPLY_FAR)
        near = (self.space.near(start, SMALLEST_STEP, rng) for _ in range(start.size))
        found = self._best(agents, chain(far, *near))
        if found[0] is not None:
            found = self._refined(agents, found, REPLY_STEPS, rng)
        return *found, False

    def _best(
        self, agents: Array, tried: Iterable[Array], best: tuple[Array | None, float] = (None, 0.0)
    ) -> tuple[Array | None, float]:
        """The report that gives the most to the member who gains least, and that gain."""
        for reports in tried:
            gains = self.gains(agents, reports)[agents]
            if (gains > self.tolerance[agents] + best[1]).all():
                best = reports, float(gains.min())
        return best

    def _refined(
        self, agents: Array, best: tuple[Array | None, float], steps: int, rng: np.random.Generator
    ) -> tuple[Array | None, float]:
        """Ever smaller steps from the best report so far, or else from the one that stands."""
        for step in np.geomspace(LARGEST_STEP, SMALLEST_STEP, steps):
            start = self.reports[self.rows(agents)] if best[0] is None else best[0]
            best = self._best(agents, self.space.near(start, step, rng), best)
        return best
