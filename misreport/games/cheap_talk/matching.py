"""Which learner each user reports to."""

from dataclasses import dataclass

import numpy as np

from misreport.agents.policies.base import View
from misreport.agents.policies.choice import mostly_greedy
from misreport.agents.turnover import Turnover
from misreport.base import limits
from misreport.base.arrays import Array
from misreport.games.cheap_talk.schema import Matching


@dataclass(frozen=True, eq=False)
class Visits(View):
    learners: Array


class Matcher:
    """Assigns users to learners: round-robin, at random, or by past utility.

    `learner_of` holds each user's learner's number.
    """

    def __init__(self, section: Matching, users: int, learners: int) -> None:
        self._section, self._serving = section, np.arange(learners)
        self.learner_of = np.arange(users) % learners
        # Utilities are never above 0, so every learner gets tried.
        self._values = np.zeros((users, 0))
        self._make_room()

    @property
    def adapts(self) -> bool:
        return self._section.kind == "utility" and len(self._serving) > 1

    def _make_room(self) -> None:
        if self.adapts and (missing := self._serving[-1] + 1 - self._values.shape[1]) > 0:
            fix = 'Matching by "utility" keeps one for each user and learner. Use fewer of either.'
            limits.STATE.check(len(self._values) * (self._serving[-1] + 1), fix)
            self._values = np.pad(self._values, ((0, 0), (0, missing)))

    def serve(self, learners: list[int]) -> None:
        """Users of a learner who has gone are shared out, and with a new one, all users are."""
        if learners != self._serving.tolist():
            moving = ~np.isin(self.learner_of, learners) | (learners[-1] > self._serving[-1])
            self._serving, self.learner_of = np.array(learners), self.learner_of.copy()
            self.learner_of[moving] = np.resize(self._serving, moving.sum())
            self._make_room()

    def follow(self, turnover: Turnover) -> None:
        """Newcomers go to the learners in turn, beginning with those who have the fewest users."""
        staying = self.learner_of[turnover.kept]
        loads = np.bincount(staying, minlength=self._serving[-1] + 1)[self._serving]
        dealt = np.resize(self._serving[loads.argsort(kind="stable")], turnover.added)
        self.learner_of = np.append(staying, dealt)
        self._values = np.pad(self._values[turnover.kept], ((0, turnover.added), (0, 0)))

    def match(self, rng: np.random.Generator) -> None:
        count = len(self._serving)
        if self.adapts:
            # Each user ranks ties from its own starting point, or all would try learner 0 first.
            users = np.arange(len(self.learner_of))[:, None]
            turned = self._values[users, self._serving[(users + np.arange(count)) % count]]
            chosen = mostly_greedy(turned, self._section.exploration, rng)
            self.learner_of = self._serving[(users[:, 0] + chosen) % count]
        elif self._section.kind == "random" and count > 1:
            self.learner_of = self._serving[rng.integers(count, size=len(self.learner_of))]

    def visits(self) -> Visits:
        return Visits(np.arange(len(self.learner_of)), self.learner_of)

    def remember(self, visits: Visits, utilities: Array) -> None:
        tried = visits.agents, visits.learners
        self._values[tried] += self._section.rate * (utilities - self._values[tried])

    def clients(self, learner: int) -> Array | slice:
        alone = len(self._serving) == 1
        return slice(None) if alone else np.flatnonzero(self.learner_of == learner)
