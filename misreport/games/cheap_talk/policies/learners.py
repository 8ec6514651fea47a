"""Learners: how each turns a report into the model that it deploys."""

from typing import Any, Literal

import numpy as np

from misreport.base.arrays import Array, cell_index
from misreport.base.ranges import Count, Few, Level, Share
from misreport.games.cheap_talk.policies.base import LearnerPolicy
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.rules import Channel, Menu, Rule, Shift, Steps


class Credulous(LearnerPolicy, built_in=True):
    """Believes the report."""

    name = "credulous"

    def rule(self, game: Game) -> Rule:
        return Shift(game.wire)


class Debias(LearnerPolicy, built_in=True):
    """Subtracts the scenario's bias from the report."""

    name = "debias"

    def rule(self, game: Game) -> Rule:
        return Shift(game.wire, game.bias)


class Ignore(LearnerPolicy, built_in=True):
    """Deploys the prior mean, whatever it hears."""

    name = "ignore"

    def rule(self, game: Game) -> Rule:
        return Menu(game.wire, game.prior.mean[None])


class Equilibrium(LearnerPolicy, built_in=True):
    """Plays its part in the best equilibrium found, assuming that all have the scenario's bias."""

    name = "equilibrium"

    def rule(self, game: Game) -> Rule:
        return game.equilibrium.play


class LevelK(LearnerPolicy, built_in=True):
    """Answers users of its own level, by subtracting that many biases."""

    name = "level-k"

    def __init__(self, level: Level = 2) -> None:
        self.level = level

    def rule(self, game: Game) -> Rule:
        return Shift(game.wire, self.level * game.bias)


class Adaptive(LearnerPolicy, built_in=True):
    """Keeps a moving average of the truth behind each of a few messages.

    The messages are equal bins of the conflict axis. A response starts at its bin's centre and
    stays put while the bin is unused. A `rate` of 0 gives the running mean, which never forgets.
    """

    name = "adaptive"

    def __init__(self, messages: Few = 8, rate: Share = 0.2) -> None:
        self.messages, self.rate = messages, rate

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.corrections, self.seen = np.zeros((2, self.messages))

    def rule(self, game: Game) -> Rule:
        edges, centres = game.wire.bins(self.messages)
        return Steps(game.wire, edges, centres, centres + self.corrections)

    def learn(self, game: Game, heard: Array, truth: Array) -> None:
        edges, centres = game.wire.bins(self.messages)
        messages = cell_index(edges, heard[:, 0])
        counts = np.bincount(messages, minlength=self.messages)
        errors = truth[:, 0] - (centres + self.corrections)[messages]
        sums = np.bincount(messages, errors, self.messages)
        self.seen += counts
        steps = self.rate / counts.clip(min=1) if self.rate else 1 / self.seen.clip(min=1)
        self.corrections += steps * sums


class Corrected(Rule, built_in=True):
    """The report plus a fitted correction."""

    def __init__(self, channel: Channel, fitted: Any) -> None:
        super().__init__(channel)
        self._fitted = fitted

    def respond(self, heard: Array) -> Array:
        return heard + self._fitted.predict(heard).reshape(heard.shape)


class Regressor(LearnerPolicy, built_in=True):
    """Learns to predict the truth from the whole report, and so uses whatever the undisputed part
    gives away.

    It refits on the latest `memory` reports each time it has had feedback on `every` rounds, and
    is credulous until then.
    """

    name = "regressor"

    def __init__(
        self, model: Literal["ridge", "tree"] = "ridge", memory: Count = 2000, every: Count = 5
    ) -> None:
        self.model, self.memory, self.every = model, memory, every

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.pairs: Array | None = None
        self.lessons = 0
        self.fitted: Any = None

    def rule(self, game: Game) -> Rule:
        return Shift(game.wire) if self.fitted is None else Corrected(game.wire, self.fitted)

    def learn(self, game: Game, heard: Array, truth: Array) -> None:
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        from sklearn.tree import DecisionTreeRegressor

        pairs = np.stack([heard, truth - heard], axis=1)
        pairs = pairs if self.pairs is None else np.concatenate([self.pairs, pairs])
        self.pairs, self.lessons = pairs[-self.memory :], self.lessons + 1
        if self.lessons % self.every == 0:
            models = {
                "ridge": make_pipeline(StandardScaler(), Ridge()),
                "tree": DecisionTreeRegressor(min_samples_leaf=50, random_state=0),
            }
            self.fitted = models[self.model].fit(self.pairs[:, 0], self.pairs[:, 1])
