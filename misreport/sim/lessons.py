"""What learning policies are told of a round, which may reach them late or never."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from misreport.agents.policies.base import View
from misreport.base.arrays import Array
from misreport.base.guards import guarded
from misreport.scenarios.schema import Feedback


@dataclass(frozen=True, eq=False)
class Lesson:
    """A later call of `learn(about, *rows)`. If `about` is a view, the rows are its agents'."""

    learn: Callable[..., None]
    about: Any
    rows: tuple[Array, ...]

    def among(self, kept: Array) -> "Lesson | None":
        """For just the agents that `kept` marks; None if it concerns none of them."""
        if not isinstance(self.about, View):
            return self
        staying = kept[self.about.agents]
        rows = tuple(values[staying] for values in self.rows)
        return Lesson(self.learn, self.about.among(kept), rows) if staying.any() else None


class Lessons:
    def __init__(self, feedback: Feedback, rng: np.random.Generator) -> None:
        self._feedback, self._rng = feedback, rng
        self._waiting: deque[list[Lesson]] = deque()

    def give(self, lessons: list[Lesson]) -> None:
        """Take one round's lessons, and teach those that are due."""
        heard = self._feedback.share == 1 or self._rng.random() < self._feedback.share
        self._waiting.append(lessons if heard else [])
        if len(self._waiting) > self._feedback.delay:
            for lesson in self._waiting.popleft():
                lesson.learn(lesson.about, *map(guarded, lesson.rows))

    def keep(self, kept: Array) -> None:
        """Forget what concerns the agents who have left."""
        for lessons in self._waiting:
            lessons[:] = filter(None, [lesson.among(kept) for lesson in lessons])
