"""Both sides' strategies in an equilibrium, for any type and any report."""

from abc import abstractmethod

import numpy as np

from misreport.base.arrays import Array, by_cell, freeze, nearest, squared_norms
from misreport.mechanisms.cheap_talk.channel import NoisyChannel, posterior_means
from misreport.mechanisms.cheap_talk.finite import FinitePrior
from misreport.mechanisms.cheap_talk.partition import Partition
from misreport.mechanisms.cheap_talk.rules import Channel, Menu, Rule, Shift, Steps, on_axis

# An indifferent type takes the cell nearer to its truth.
ALMOST = 1 - 1e-9


class Play(Rule):
    """The learner's rule, with the users' strategy that it expects."""

    @abstractmethod
    def send(self, truth: Array, bias: Array) -> Array:
        """Each user's report, given a row of bias for each or one for all. One whose bias is not
        the game's adapts its report to its own."""


class Revealing(Shift, Play, built_in=True):
    """With no conflict and no noise, users tell all and are believed."""

    def send(self, truth: Array, bias: Array) -> Array:
        return truth + bias


class Lifted(Steps, Play, built_in=True):
    """Users send z and the mean of the cell that holds s (Theorem 5.7)."""

    def __init__(self, channel: Channel, partition: Partition, bias: float) -> None:
        super().__init__(channel, partition.cutpoints[1:-1], partition.means, partition.means)
        self._bias = bias
        freeze(self)

    def send(self, truth: Array, bias: Array) -> Array:
        reports = truth + bias
        reports[:, 0] = by_cell(self.messages, self.edges, truth[:, 0] + (bias[:, 0] - self._bias))
        return reports


class Slabs(Menu, Play, built_in=True):
    """Users send only the cell that holds s, as that cell's mean vector."""

    def __init__(self, channel: Channel, partition: Partition, centres: Array, bias: float) -> None:
        centres = on_axis(centres, partition.means)
        super().__init__(channel, centres)
        self._partition, self._bias = partition, bias
        freeze(self)

    def respond(self, heard: Array) -> Array:
        return self.centres[self._partition.cell_of(heard[:, 0])]

    def send(self, truth: Array, bias: Array) -> Array:
        return self.respond(on_axis(truth, truth[:, 0] + (bias[:, 0] - self._bias)))


class Regions(Menu, Play, built_in=True):
    """Users send whichever of a few cells' means they like best."""

    def __init__(
        self,
        channel: Channel,
        centres: Array,
        bias: float,
        solved: tuple[Array, Array] | None = None,
    ) -> None:
        """`solved` holds support points and their cells, which settle any indifference."""
        super().__init__(channel, centres)
        self._bias = bias
        self._kept, self._kept_cells = centres[:0], np.zeros(0, dtype=int)
        if solved is not None:
            points, cells = solved
            moved = nearest(centres, on_axis(points, points[:, 0] + ALMOST * bias)) != cells
            self._kept, self._kept_cells = points[moved], cells[moved]
        freeze(self)

    def respond(self, heard: Array) -> Array:
        closest = self.centres[nearest(self.centres, heard)]
        holding = self.best_reports(on_axis(heard, heard[:, 0] + ALMOST * self._bias))
        return np.where((closest == heard).all(axis=1, keepdims=True), closest, holding)

    def send(self, truth: Array, bias: Array) -> Array:
        reports = self.best_reports(truth + ALMOST * bias)
        for point, cell in zip(self._kept, self._kept_cells, strict=True):
            usual = (bias[:, 0] == self._bias) & ~bias[:, 1:].any(axis=1)
            reports[usual & (truth == point).all(axis=1)] = self.centres[cell]
        return reports


class NoisyPlay(Play, built_in=True):
    """Under noise: the solver's report for each support point, and the posterior mean of s."""

    exact = True

    def __init__(self, channel: Channel, prior: FinitePrior, reports: Array, bias: float) -> None:
        from scipy.interpolate import CubicSpline

        super().__init__(channel)
        self._prior, self._bias = prior, bias
        self._middle, self._scale = prior.points[prior.middle], prior.variance**0.5
        self._reports, top = reports / channel.noise, 1 / channel.noise
        answered = NoisyChannel(prior.centred / self._scale, prior.probs, self._reports, (0.0, top))
        grid, self._ratios, moments = answered.response_table(top)
        self._grid = channel.low + channel.blur * grid
        self._moments = CubicSpline(grid, moments, axis=1)
        self._levels, level = np.unique(self._reports, return_inverse=True)
        self._masses = np.bincount(level, prior.probs)
        self._means = np.bincount(level, prior.probs * prior.centred) / self._masses
        freeze(self)

    def _in_sigmas(self, reports: Array) -> Array:
        return (reports[:, 0] - self.wire.low) / self.wire.blur

    def respond(self, heard: Array) -> Array:
        means = posterior_means(self._in_sigmas(heard), self._means, self._masses, self._levels)
        return on_axis(heard, self._middle + means)

    def losses(self, reports: Array, wanted: Array) -> Array:
        means, variances = self._moments(self._in_sigmas(self.wire.carry(reports)))
        expected = on_axis(reports, self._middle + self._scale * means)
        return squared_norms(expected - wanted) + self._prior.variance * variances.clip(min=0)

    def best_reports(self, wanted: Array) -> Array:
        standard = (wanted[:, 0] - self._middle) / self._scale
        return on_axis(wanted, np.interp(standard, self._ratios, self._grid))

    def send(self, truth: Array, bias: Array) -> Array:
        reports, points = self.best_reports(truth + bias), self._prior.points
        place = np.searchsorted(points, truth[:, 0]).clip(max=len(points) - 1)
        solved = (points[place] == truth[:, 0]) & (bias[:, 0] == self._bias)
        reports[solved, 0] = self.wire.low + self.wire.blur * self._reports[place[solved]]
        return reports
