"""What users and learners of cheap talk are shown, and what their policies must do."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from misreport.agents.policies.base import Policy, ReporterPolicy, View
from misreport.base.arrays import Array
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.rules import Rule


@dataclass(frozen=True, eq=False)
class UserView(View):
    """What a cohort of users knows. Column 0 is the conflict axis, and `rule` is how their learner
    responds this round.

    Example:
        >>> class Peek(misreport.UserPolicy):
        ...     name = "peek"
        ...
        ...     def report(self, view):
        ...         print(view.wanted.shape, view.game.bias)
        ...         return view.truth
        >>> keys = {"users": [{"policy": "peek", "count": 3}], "bias": 0.1}
        >>> misreport.build_model("crawford-sobel", **keys).step()
        (3, 1) 0.1
    """

    truth: Array
    bias: Array
    rule: Rule
    game: Game
    rng: np.random.Generator

    @property
    def wanted(self) -> Array:
        return self.truth + self.bias


class UserPolicy(ReporterPolicy):
    """How users of cheap talk report. A subclass writes `report`, and may write `learn`.

    Example:
        >>> class Modest(misreport.UserPolicy):
        ...     name = "modest"
        ...
        ...     def report(self, view):
        ...         return view.truth + view.bias / 2
        >>> misreport.testing.check(Modest)
    """

    noun, takes_common = "user policy", False

    @abstractmethod
    def report(self, view: UserView) -> Array:
        """One report for each row of `view.truth`."""


class LearnerPolicy(Policy):
    """How a learner of cheap talk responds. A subclass writes `rule`.

    It may write `learn(game, heard, truth)`, to see the types behind the reports once it has acted
    on them. Each learner has its own copy of its policy.

    Example:
        >>> class ByTheBook(misreport.LearnerPolicy):
        ...     name = "by-the-book"
        ...
        ...     def rule(self, game):
        ...         return game.equilibrium.play
        >>> misreport.testing.check(ByTheBook)
    """

    noun = "learner policy"

    @abstractmethod
    def rule(self, game: Game) -> Rule:
        """How the learner will respond this round. It has seen no type and no report yet."""
