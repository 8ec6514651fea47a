"""The rules to which a learner can commit. Each acts on the conflict axis."""

import copy
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from misreport.base.arrays import Array, cell_index, chunks, drawn_from, freeze, squared_norms
from misreport.mechanisms.cheap_talk.remedies.cells import Cells
from misreport.mechanisms.cheap_talk.rules import Channel, Rule, on_axis
from misreport.mechanisms.cheap_talk.ties import LAST_DIGITS
from misreport.mechanisms.remedies import Checks

# The best rules hold some users exactly indifferent, which a solver does only to this share.
INDIFFERENCE = 1e-8
SHOCKS = 15


class Delegation(Rule, built_in=True):
    """Grants the request if it lies in one of the ranges, and otherwise the nearest that does.

    A user who is indifferent gets the one nearer to its truth. Under noise there is one range.
    """

    def __init__(self, channel: Channel, lows: Array, highs: Array, bias: float) -> None:
        super().__init__(channel)
        self.lows, self.highs, self.exact = lows, highs, not channel.blur
        gaps, middles = lows[1:] - highs[:-1], (lows[1:] + highs[:-1]) / 2
        self.edges = middles + np.sign(bias) * (INDIFFERENCE * gaps + LAST_DIGITS * np.abs(middles))
        freeze(self)

    def respond(self, heard: Array) -> Array:
        ranges = cell_index(self.edges, heard[:, 0])
        return on_axis(heard, heard[:, 0].clip(self.lows[ranges], self.highs[ranges]))

    def losses(self, reports: Array, wanted: Array) -> Array:
        if self.exact:
            return super().losses(reports, wanted)
        from scipy.special import ndtr

        # The moments of a normal variable that is held between two limits.
        sent, blur = self.wire.carry(reports)[:, 0], self.wire.blur
        low, high = ((limit - sent) / blur for limit in (self.lows, self.highs))
        low, high = low.clip(min=-1e100), high.clip(max=1e100)
        below, above = ndtr(low), ndtr(-high)
        at_low, at_high = np.exp(-np.square([low, high]) / 2) / np.sqrt(2 * np.pi)
        mean = low * below + high * above + at_low - at_high
        square = 1 + (low**2 - 1) * below + (high**2 - 1) * above + low * at_low - high * at_high
        misses = squared_norms(on_axis(reports, sent + blur * mean) - wanted)
        return misses + blur**2 * (square - mean**2).clip(min=0)

    def best_reports(self, wanted: Array) -> Array:
        return wanted if self.exact else super().best_reports(wanted)


@dataclass(frozen=True, eq=False)
class Enacted:
    """What a rule's coins gave: the models, who was checked at a cost, and the fines."""

    models: Array
    checked: Array | bool = False
    fines: Array | float = 0.0


class RandomRule(Rule):
    """Users name their type. The learner may check, and then deploys the truth; otherwise it draws
    an action from a lottery. With no `price`, a check is the user's own disclosure."""

    exact = True

    def __init__(self, channel: Channel, bias: Array, price: Checks | None) -> None:
        super().__init__(channel)
        self.price, self._biases = price, bias[None]

    @property
    def _fine(self) -> float:
        return self.price.fine if self.price else 0.0

    @abstractmethod
    def draws(self, heard: Array) -> tuple[Array, Array, Array]:
        """For each report: a row of actions, their chances if unchecked, and a check's chance."""

    @abstractmethod
    def is_lie(self, reports: Array, truth: Array) -> Array:
        """Whether a check would fine each of these reports."""

    def facing(self, biases: Array) -> "RandomRule":
        faced = copy.copy(self)
        faced._biases = biases
        return faced

    def respond(self, heard: Array) -> Array:
        """The mean model, if there is no check."""
        return on_axis(heard, _mean(*self.draws(heard)[:2]))

    def enact(self, heard: Array, truth: Array, coins: Array) -> Enacted:
        """`coins` holds two uniform draws for each report."""
        actions, chances, checks = self.draws(heard)
        drawn, seen = drawn_from(chances, coins[:, 0]), coins[:, 1] < checks
        unchecked = on_axis(heard, actions[np.arange(len(heard)), drawn])
        fines = self._fine * (seen & self.is_lie(heard, truth))
        return Enacted(np.where(seen[:, None], truth, unchecked), seen & bool(self.price), fines)

    def losses(self, reports: Array, wanted: Array) -> Array:
        fines = self._fine * self.is_lie(reports, wanted - self._biases)
        return self._mixed(reports, wanted, squared_norms(self._biases) + fines)

    def learner_losses(self, reports: Array, truth: Array) -> Array:
        return self._mixed(reports, truth, self.price.cost if self.price else 0.0)

    def _mixed(self, reports: Array, wanted: Array, checked: Array | float) -> Array:
        actions, chances, checks = self.draws(reports)
        unchecked = (chances * (actions - wanted[:, :1]) ** 2).sum(axis=1)
        unchecked += ((reports - wanted)[:, 1:] ** 2).sum(axis=1)
        return (1 - checks) * unchecked + checks * checked

    def _unless_lying_pays(self, wanted: Array, lies: Array) -> Array:
        """The truth on the conflict axis, or these positions where they are really better."""
        honest, lying = on_axis(wanted, (wanted - self._biases)[:, 0]), on_axis(wanted, lies)
        losses = self.losses(honest, wanted)
        tolerance = INDIFFERENCE * (losses + squared_norms(self._biases))
        tolerance += LAST_DIGITS * np.abs(wanted[:, 0]) * np.sqrt(losses)
        return np.where((self.losses(lying, wanted) < losses - tolerance)[:, None], lying, honest)


class Lotteries(RandomRule, built_in=True):
    """A lottery, and a chance of a check, for each cell of reports. To name another is a lie."""

    def __init__(
        self,
        channel: Channel,
        bias: Array,
        cells: Cells,
        lotteries: tuple[Array, Array],
        checks: Array | None = None,
        price: Checks | None = None,
    ) -> None:
        super().__init__(channel, bias, price)
        self.cells, (self.actions, self.chances) = cells, lotteries
        self.edges = (cells.highs[:-1] + cells.lows[1:]) / 2
        self.checks = np.zeros(len(cells.means)) if checks is None else checks
        self.means = _mean(*lotteries)
        self.variances = (self.chances * (self.actions - self.means[:, None]) ** 2).sum(axis=1)
        freeze(self)

    def draws(self, heard: Array) -> tuple[Array, Array, Array]:
        cells = cell_index(self.edges, heard[:, 0])
        return self.actions[cells], self.chances[cells], self.checks[cells]

    def is_lie(self, reports: Array, truth: Array) -> Array:
        return cell_index(self.edges, reports[:, 0]) != cell_index(self.edges, truth[:, 0])

    def best_reports(self, wanted: Array) -> Array:
        caught = np.broadcast_to(squared_norms(self._biases) + self._fine, len(wanted))
        best = np.empty(len(wanted), int)
        for rows in chunks(len(wanted), len(self.means), cells=200_000):
            losses = (1 - self.checks) * ((self.means - wanted[rows, :1]) ** 2 + self.variances)
            best[rows] = (losses + self.checks * caught[rows, None]).argmin(axis=1)
        return self._unless_lying_pays(wanted, self.cells.means[best])


class EvenChecks(RandomRule, built_in=True):
    """Checks every report with one `chance`, and otherwise deploys it plus an `allowance`."""

    def __init__(
        self, channel: Channel, bias: Array, chance: float, allowance: float, price: Checks | None
    ) -> None:
        super().__init__(channel, bias, price)
        self.chance, self.allowance = chance, allowance

    def draws(self, heard: Array) -> tuple[Array, Array, Array]:
        count = len(heard)
        return heard[:, :1] + self.allowance, np.ones((count, 1)), np.full(count, self.chance)

    def is_lie(self, reports: Array, truth: Array) -> Array:
        size = np.abs(truth[:, 0]) + np.abs(self._biases[:, 0])
        return np.abs(reports[:, 0] - truth[:, 0]) > 8 * LAST_DIGITS * size

    def best_reports(self, wanted: Array) -> Array:
        return self._unless_lying_pays(wanted, wanted[:, 0] - self.allowance)


class LevelOnly(Rule):
    """Takes from a report only its place on the conflict axis, and answers that by another rule.

    The rest of the model stays the learner's own, so no other parameter gets around a limit.
    """

    def __init__(self, answer: Rule) -> None:
        super().__init__(answer.wire)
        self.answer, self.exact = answer, answer.exact

    def facing(self, biases: Array) -> "LevelOnly":
        return LevelOnly(self.answer.facing(biases))

    def respond(self, heard: Array) -> Array:
        return self.answer.respond(_level_of(heard))

    def losses(self, reports: Array, wanted: Array) -> Array:
        return self.answer.losses(_level_of(reports), wanted)

    def best_reports(self, wanted: Array) -> Array:
        return self.answer.best_reports(_level_of(wanted))


def unwrapped(rule: Rule, reports: Array) -> tuple[Rule, Array]:
    """The rule that gives the answer, and what it reads of these reports."""
    return (rule.answer, _level_of(reports)) if isinstance(rule, LevelOnly) else (rule, reports)


def deployments(
    rule: Rule, reports: Array, types: Array
) -> tuple[Iterable[tuple[Array, Array]], Array]:
    """The models that these senders may get, each with their chances; and the chance that the
    learner pays to check each sender. Noise is taken at evenly spaced quantiles."""
    from scipy.special import ndtri

    (rule, reports), unpaid = unwrapped(rule, reports), np.zeros(len(types))
    if isinstance(rule, RandomRule):
        actions, chances, checks = rule.draws(reports)
        drawn = zip(actions.T, chances.T * (1 - checks), strict=True)
        unchecked = ((on_axis(reports, action), chance) for action, chance in drawn if chance.any())
        return chain(unchecked, [(types, checks)]), checks if rule.price else unpaid
    shocks = ndtri((np.arange(SHOCKS) + 0.5) / SHOCKS) if rule.wire.noise else [0.0]
    evenly = np.full(len(types), 1 / len(shocks))
    return ((rule.respond(rule.wire.carry(reports, shock)), evenly) for shock in shocks), unpaid


def _level_of(reports: Array) -> Array:
    return on_axis(np.zeros(reports.shape), reports[:, 0])


def _mean(actions: Array, chances: Array) -> Array:
    """Measured from the first action, so that a sure one keeps its every digit."""
    return actions[:, 0] + (chances * (actions - actions[:, :1])).sum(axis=1)
