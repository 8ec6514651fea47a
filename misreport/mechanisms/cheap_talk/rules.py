"""How a learner turns the reports that it hears into models, and what is best to tell it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import Array, by_cell, nearest, squared_norms
from misreport.base.guards import guarded
from misreport.base.naming import Extensible
from misreport.mechanisms.cheap_talk.replies import PLAYERS_SEARCH, REFEREES_SEARCH, improved

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


@dataclass(frozen=True)
class Channel:
    """The channel. With noise, s is clipped to the prior's ends, then blurred by `noise` spans."""

    low: float
    high: float
    noise: float = 0.0

    @property
    def blur(self) -> float:
        """The noise's standard deviation, in the units of s."""
        return self.noise * (self.high - self.low)

    def carry(self, reports: Array, shocks: Array | float = 0.0) -> Array:
        """What is heard, given a standard normal shock for each report."""
        if not self.blur:
            return reports
        return on_axis(reports, reports[:, 0].clip(self.low, self.high) + self.blur * shocks)

    def bins(self, count: int) -> tuple[Array, Array]:
        """The inner edges and the centres of equal bins between the ends."""
        marks = np.linspace(self.low, self.high, 2 * count + 1)
        return marks[2:-1:2], marks[1::2]


def on_axis(vectors: Array, values: Array | float) -> Array:
    """A copy of the vectors with s set to `values`."""
    changed = np.array(vectors, float, order="C")
    changed[:, 0] = values
    return changed


class Rule(Extensible, ABC):
    """A learner's response to every report. A new one needs only `respond`.

    Unless a rule says how to answer it, best reports are searched for, so regrets against it are
    lower bounds and `exact` is false.

    Args:
        wire: The game's channel, `game.wire`.

    Example:
        >>> import numpy as np
        >>> class Rounded(misreport.Rule):
        ...     def respond(self, heard):
        ...         return heard.round(1)
        >>> rule = Rounded(misreport.build_model("crawford-sobel").game.wire)
        >>> rule.respond(np.array([[0.26]])).tolist()
        [[0.3]]
    """

    exact = False

    def __init__(self, wire: Channel) -> None:
        self.wire = wire

    @abstractmethod
    def respond(self, heard: Array) -> Array:
        """The model chosen for each row."""

    def facing(self, biases: Array) -> "Rule":
        """The rule as senders with these biases meet it. Only one that checks reports differs."""
        return self

    def losses(self, reports: Array, wanted: Array) -> Array:
        """Each sender's loss, in expectation over the noise."""
        if not self.wire.blur:
            return self._misses(reports, wanted)
        each = [self._misses(self.wire.carry(reports, shock), wanted) for shock in _NODES]
        return _WEIGHTS @ np.array(each) / _WEIGHTS.sum()

    def _misses(self, heard: Array, wanted: Array) -> Array:
        return squared_norms(self.respond(guarded(heard)) - wanted)

    def best_reports(self, wanted: Array) -> Array:
        """The report that does best for each sender, as a best-responding user finds it."""
        return improved(self, wanted, wanted, PLAYERS_SEARCH)

    def best_deviations(self, wanted: Array) -> Array:
        """The same, as regret measures it: a search of its own shows what the players' missed."""
        best = self.best_reports(wanted)
        return best if self.exact else improved(self, best, wanted, REFEREES_SEARCH)

    def least_losses(self, wanted: Array) -> Array:
        return self.losses(self.best_deviations(wanted), wanted)


class Shift(Rule, built_in=True):
    """The report, less a fixed amount on the conflict axis."""

    exact = True

    def __init__(self, channel: Channel, amount: float = 0.0) -> None:
        super().__init__(channel)
        self.amount = amount

    def respond(self, heard: Array) -> Array:
        return on_axis(heard, heard[:, 0] - self.amount)

    def losses(self, reports: Array, wanted: Array) -> Array:
        return squared_norms(self.respond(self.wire.carry(reports)) - wanted) + self.wire.blur**2

    def best_reports(self, wanted: Array) -> Array:
        return on_axis(wanted, wanted[:, 0] + self.amount)


class Steps(Rule, built_in=True):
    """One response on s for each cell between `edges`, with z believed.

    `messages` holds one report inside each cell.
    """

    def __init__(self, channel: Channel, edges: Array, messages: Array, responses: Array) -> None:
        super().__init__(channel)
        self.edges, self.messages, self.responses = map(guarded, (edges, messages, responses))
        self.exact = not channel.blur or not len(edges)
        levels, self._first = np.unique(responses, return_index=True)
        self._midpoints = (levels[1:] + levels[:-1]) / 2

    def respond(self, heard: Array) -> Array:
        return on_axis(heard, by_cell(self.responses, self.edges, heard[:, 0]))

    def losses(self, reports: Array, wanted: Array) -> Array:
        if self.exact:
            return squared_norms(self.respond(reports) - wanted)
        from scipy.special import ndtr

        sent, place = np.unique(self.wire.carry(reports)[:, 0], return_inverse=True)
        below = ndtr((self.edges - sent[:, None]) / self.wire.blur)
        chances = np.diff(below, prepend=0.0, append=1.0, axis=1)
        means = chances @ self.responses
        spreads = (chances * (self.responses - means[:, None]) ** 2).sum(axis=1)
        return squared_norms(on_axis(reports, means[place]) - wanted) + spreads[place]

    def best_reports(self, wanted: Array) -> Array:
        if not self.exact:
            return super().best_reports(wanted)
        return on_axis(wanted, by_cell(self.messages[self._first], self._midpoints, wanted[:, 0]))


class Menu(Rule, built_in=True):
    """One of a few whole models: the nearest to the report. Under noise there is only one."""

    exact = True

    def __init__(self, channel: Channel, centres: Array) -> None:
        super().__init__(channel)
        self.centres = guarded(centres)

    def respond(self, heard: Array) -> Array:
        return self.centres[nearest(self.centres, heard)]

    def losses(self, reports: Array, wanted: Array) -> Array:
        return squared_norms(self.respond(reports) - wanted)

    def best_reports(self, wanted: Array) -> Array:
        return self.centres[nearest(self.centres, wanted)]
