"""Users who learn which of a few messages to send. They report z as they want it."""

import numpy as np

from misreport.agents.policies.choice import exponential_weights, mostly_greedy, table_of
from misreport.base.arrays import Array, cell_index
from misreport.base.ranges import Few, NonNegative, Share
from misreport.games.cheap_talk.policies.base import UserPolicy, UserView
from misreport.mechanisms.cheap_talk.rules import on_axis


class Hedge(UserPolicy, built_in=True):
    """Favours the messages that would have served its present type best in recent rounds."""

    name = "hedge"

    def __init__(
        self, messages: Few = 8, discount: Share = 0.8, eagerness: NonNegative = 500.0
    ) -> None:
        self.messages, self.discount, self.eagerness = messages, discount, eagerness

    def reset(self, count: int, rng: np.random.Generator) -> None:
        # Differences between messages' losses are linear in the model wanted, so those for the
        # prior's two ends give them for every type.
        self.at_ends = table_of(count, 2, self.messages)

    def report(self, view: UserView) -> Array:
        channel, wanted = view.game.wire, view.wanted
        span = (channel.high - channel.low) or 1.0
        low, high = self.at_ends[view.agents].transpose(1, 0, 2)
        losses = (low + (wanted[:, :1] - channel.low) / span * (high - low)) / span**2
        chosen = exponential_weights(losses, self.eagerness, view.rng)
        return on_axis(wanted, channel.bins(self.messages)[1][chosen])

    def learn(self, view: UserView, reports: Array, utilities: Array) -> None:
        channel, typical = view.game.wire, np.tile(view.game.prior.mean, (self.messages, 1))
        sent = on_axis(typical, channel.bins(self.messages)[1])
        losses = [
            view.rule.losses(sent, on_axis(typical, end)) for end in (channel.low, channel.high)
        ]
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
