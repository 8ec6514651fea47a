"""Which learner each user reports to."""

import numpy as np

from misreport import limits
from misreport.agents.policies.choice import mostly_greedy
from misreport.arrays import Array
from misreport.scenarios.schema.cheap_talk import Matching


class Matcher:
    """Users are dealt out in turn, drawn afresh, or go where they have fared best."""

    def __init__(self, section: Matching, users: int, learners: int) -> None:
        self._section, self._count = section, learners
        self.learner_of = np.arange(users) % learners
        self.adapts = section.kind == "utility" and learners > 1
        if self.adapts:
            fix = 'Matching by "utility" keeps one for each user and learner. Use fewer of either.'
            limits.STATE.check(users * learners, fix)
            # Utilities are never above 0, so every learner gets tried.
            self._values = np.zeros((users, learners))

    def match(self, rng: np.random.Generator) -> None:
        if self.adapts:
            # Each user ranks ties from its own starting point, or all would try learner 0 first.
            users = np.arange(len(self.learner_of))[:, None]
            turned = self._values[users, (users + np.arange(self._count)) % self._count]
            chosen = mostly_greedy(turned, self._section.exploration, rng)
            self.learner_of = (users[:, 0] + chosen) % self._count
        elif self._section.kind == "random" and self._count > 1:
            self.learner_of = rng.integers(self._count, size=len(self.learner_of))

    def remember(self, learner_of: Array, utilities: Array) -> None:
        tried = np.arange(len(utilities)), learner_of
        self._values[tried] += self._section.rate * (utilities - self._values[tried])

    def clients(self, learner: int) -> Array | slice:
        return slice(None) if self._count == 1 else np.flatnonzero(self.learner_of == learner)
