"""Users who learn which of a few messages to send. They report z as they want it."""

import numpy as np

from misreport.agents.policies.choice import exponential_weights, mostly_greedy, table_of
from misreport.base.arrays import Array, cell_index
from misreport.base.ranges import Few, NonNegative, Share
from misreport.games.cheap_talk.policies.base import UserPolicy, UserView
from misreport.mechanisms.cheap_talk.remedies.opponents import (
    HEDGING,
    MESSAGES,
    losses_at_ends,
    message_losses,
)
from misreport.mechanisms.cheap_talk.rules import on_axis


class Hedge(UserPolicy, built_in=True):
    """Favours the messages that would have served its present type best in recent rounds."""

    name = "hedge"

    def __init__(
        self,
        messages: Few = MESSAGES,
        discount: Share = HEDGING.discount,
        eagerness: NonNegative = HEDGING.eagerness,
    ) -> None:
        self.messages, self.discount, self.eagerness = messages, discount, eagerness

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.at_ends = table_of(count, 2, self.messages)

    def report(self, view: UserView) -> Array:
        losses = message_losses(view.game, self.at_ends[view.agents], view.wanted)
        chosen = exponential_weights(losses, self.eagerness, view.rng)
        return on_axis(view.wanted, view.game.wire.bins(self.messages)[1][chosen])

    def learn(self, view: UserView, reports: Array, utilities: Array) -> None:
        losses = losses_at_ends(view.game, view.rule, self.messages)
        self.at_ends[view.agents] = self.discount * self.at_ends[view.agents] + losses


class QLearning(UserPolicy, built_in=True):
    """Learns the value of each message for each bin of its type, from its own utility alone."""

    name = "q-learning"

    def __init__(self, messages: Few = 8, rate: Share = 0.1, exploration: Share = 0.05) -> None:
        self.messages, self.rate, self.exploration = messages, rate, exploration

    def reset(self, count: int, rng: np.random.Generator) -> None:
        self.values = table_of(count, self.messages, self.messages)

    def report(self, view: UserView) -> Array:
        edges, centres = view.game.wire.bins(self.messages)
        values = self.values[view.agents, cell_index(edges, view.truth[:, 0])]
        return on_axis(view.wanted, centres[mostly_greedy(values, self.exploration, view.rng)])

    def learn(self, view: UserView, reports: Array, utilities: Array) -> None:
        edges = view.game.wire.bins(self.messages)[0]
        tried = view.agents, cell_index(edges, view.truth[:, 0]), cell_index(edges, reports[:, 0])
        self.values[tried] += self.rate * (utilities - self.values[tried])
