"""Games on a grid: the types and the actions are evenly spaced from 0 to 1."""

from abc import ABC, abstractmethod
from typing import Annotated

import numpy as np
from pydantic import Field

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.naming import Named
from misreport.base.ranges import Count, Number, Positive

Power = Annotated[float, Field(strict=True, ge=1, le=10)]
Offset = Annotated[Number, Field(ge=-1e6, le=1e6)]


class PayoffGenerator(Named, ABC):
    """The learner wants the action that equals the type, and a user wants `wishes`."""

    noun = "payoff generator"

    def __init__(self, types: int, actions: int | None) -> None:
        limits.TYPES.check(types, "Lower `types`.")
        actions = actions or min(2 * types - 1, limits.ACTIONS.most)
        limits.ACTIONS.check(actions, "Lower `actions`.")
        self.types, self.actions = np.linspace(0, 1, types), np.linspace(0, 1, actions)

    @abstractmethod
    def wishes(self) -> Array:
        """The action that each type wants."""

    def loss(self, misses: Array) -> Array:
        """Either side's, where the action is this far above the one that it wants."""
        return misses**2

    def payoffs(self) -> tuple[Array, Array]:
        """The user's and the learner's."""
        user, learner = (self.loss(self.actions - w[:, None]) for w in (self.wishes(), self.types))
        return 0.0 - user, 0.0 - learner


class LinearBias(PayoffGenerator, built_in=True):
    """Squared loss, with a bias of `bias` plus `slope` times the type."""

    name = "linear-bias"

    def __init__(
        self,
        types: Count = 11,
        actions: Count | None = None,
        bias: Offset = 0.1,
        slope: Offset = 0.0,
    ) -> None:
        super().__init__(types, actions)
        self.bias, self.slope = bias, slope

    def wishes(self) -> Array:
        return self.types + self.bias + self.slope * self.types


class AsymmetricLoss(LinearBias, built_in=True):
    """A miss to this `power`, weighed by `over` for too high an action and `under` for too low."""

    name = "asymmetric-loss"

    def __init__(
        self,
        types: Count = 11,
        actions: Count | None = None,
        bias: Offset = 0.1,
        slope: Offset = 0.0,
        over: Positive = 4.0,
        under: Positive = 1.0,
        power: Power = 2.0,
    ) -> None:
        super().__init__(types, actions, bias, slope)
        self.over, self.under, self.power = over, under, power

    def loss(self, misses: Array) -> Array:
        return np.where(misses > 0, self.over, self.under) * np.abs(misses) ** self.power
