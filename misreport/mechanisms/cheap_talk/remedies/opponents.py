"""What users send to a rule, when they are not just those whom it was made for."""

from typing import TYPE_CHECKING

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.cheap_talk.rules import Rule, on_axis
from misreport.mechanisms.hedge import Hedging

if TYPE_CHECKING:
    from misreport.mechanisms.cheap_talk.game import Game

HEDGING, MESSAGES = Hedging(discount=0.8, eagerness=500.0), 8
FAR = 1000  # times the prior's range and the bias: where the greediest want the model
# Each entry holds a report for every type, and the chance that the type sends it.
Sent = list[tuple[Array, Array]]


def sent(game: "Game", rule: Rule, types: Array, times: float | None) -> Sent:
    """Best replies under so many times the bias, which may be infinite. For None, what users who
    learn send in the long run."""
    if times is None:
        return _learned(game, rule, types)
    bias = FAR * reach(game) * (np.sign(game.bias) or 1.0) if np.isinf(times) else times * game.bias
    biases = bias * np.eye(1, types.shape[1])
    return [(rule.facing(biases).best_reports(types + biases), np.ones(len(types)))]


def reach(game: "Game") -> float:
    return (game.wire.high - game.wire.low + abs(game.bias)) or 1.0


def _learned(game: "Game", rule: Rule, types: Array) -> Sent:
    wanted = types + game.bias_vector[: types.shape[1]]
    at_ends = losses_at_ends(game, rule, MESSAGES)
    chances = HEDGING.settled(message_losses(game, at_ends[None], wanted))
    centres = game.wire.bins(MESSAGES)[1]
    return [(on_axis(wanted, at), each) for at, each in zip(centres, chances.T, strict=True)]


def losses_at_ends(game: "Game", rule: Rule, messages: int) -> Array:
    """Each of a few messages' loss, for those who want the prior's low end and its high end."""
    channel, typical = game.wire, np.tile(game.prior.mean, (messages, 1))
    sent = on_axis(typical, channel.bins(messages)[1])
    return np.array([rule.losses(sent, on_axis(typical, at)) for at in (channel.low, channel.high)])


def message_losses(game: "Game", at_ends: Array, wanted: Array) -> Array:
    """Differences between messages' losses are linear in the model wanted, so those at the two
    ends give them for every user. The unit is the prior's range, squared."""
    span = (game.wire.high - game.wire.low) or 1.0
    low, high = at_ends.transpose(1, 0, 2)
    return (low + (wanted[:, :1] - game.wire.low) / span * (high - low)) / span**2
