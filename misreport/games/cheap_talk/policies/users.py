"""Users who follow a fixed rule."""

import numpy as np

from misreport.base.arrays import Array
from misreport.base.ranges import Level, Number
from misreport.games.cheap_talk.policies.base import UserPolicy, UserView


class Truthful(UserPolicy, built_in=True):
    """Reports the model that its data would train."""

    name = "truthful"

    def report(self, view: UserView) -> Array:
        return view.truth


class Exaggerate(UserPolicy, built_in=True):
    """Overstates its model by its bias, or by a multiple of that which `times` sets."""

    name = "exaggerate"
    suits_one_rule = True

    def __init__(self, times: Number = 1.0) -> None:
        self.times = times

    def report(self, view: UserView) -> Array:
        return view.truth + self.times * view.bias


class Babble(UserPolicy, built_in=True):
    """Reports a fresh draw from the prior, which says nothing of its data."""

    name = "babble"

    def report(self, view: UserView) -> Array:
        return view.game.prior.draw(view.rng, len(view.agents))


class Equilibrium(UserPolicy, built_in=True):
    """Plays its part in the best equilibrium found."""

    name = "equilibrium"
    suits_one_rule = True

    def report(self, view: UserView) -> Array:
        return view.game.equilibrium.play.send(view.truth, view.bias)


class BestResponse(UserPolicy, built_in=True):
    """Sends the report that does best against its learner's present rule."""

    name = "best-response"

    def report(self, view: UserView) -> Array:
        return view.rule.facing(view.bias).best_reports(view.wanted)


class LevelK(UserPolicy, built_in=True):
    """Level 0 is truthful; level k answers a learner who subtracts k − 1 biases.

    If `varied`, each user draws its own level from a Poisson distribution with that mean.
    """

    name = "level-k"
    suits_one_rule = True

    def __init__(self, level: Level = 2, varied: bool = False) -> None:
        self.level, self.varied = level, varied

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.levels = rng.poisson(self.level, count) if self.varied else np.full(count, self.level)

    def report(self, view: UserView) -> Array:
        levels = self.levels[view.agents, None]
        return np.where(levels > 0, view.wanted + (levels - 1) * view.game.bias_vector, view.truth)
