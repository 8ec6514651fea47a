"""The reports that are possible, and ways to go through them.

An array of reports has a row for each agent, and a row is one number or several.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import count, product
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError, listing

GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, however many are taken
SHIFTS = (1, 1 / 4, 1 / 16, 1 / 64)  # of the range; those who learn try each, up and down
BINS = 8


class ReportSpace(ABC):
    shape: tuple[int, ...]  # of the lists that it was given, or () for single numbers

    def check(self, reports: Array) -> None:
        if self.shape and self.shape != reports.shape[1:]:
            raise InputError(
                f"its lists have shape {self.shape}, but a row of the truth has "
                f"{reports.shape[1:]}. Make them alike."
            )

    def admit(self, reports: Array) -> Array:
        """The reports as the game takes them, or an InputError."""
        return self.nearest(reports)

    @abstractmethod
    def nearest(self, reports: Array) -> Array:
        """The possible reports that are closest to these."""

    @abstractmethod
    def every(self, like: Array, most: int) -> Iterator[Array] | None:
        """All that these agents could report together, unless that is more than `most`."""

    @abstractmethod
    def far(self, start: Array, rng: np.random.Generator) -> Iterator[Array]:
        """Reports from all over the space, without end."""

    @abstractmethod
    def near(self, start: Array, step: float, rng: np.random.Generator) -> list[Array]:
        """Two reports that differ from `start` by about this share of the space."""

    @abstractmethod
    def alternatives(self, honest: Array) -> Array:
        """The ways to report that a learning agent chooses among. The first is honesty."""

    @abstractmethod
    def kinds(self, honest: Array) -> Array:
        """A number for each agent, so that it learns apart for truths that are unlike."""


class Between(ReportSpace):
    """Each number of a report is any from `low` to `high`. One outside is moved to the nearer end.

    Args:
        low: The least. A list gives one for each number of a report.
        high: The greatest, in the same way.

    Example:
        >>> misreport.Between(0, 10).nearest([-2, 4.5]).tolist()
        [0.0, 4.5]
    """

    def __init__(self, low: Any, high: Any) -> None:
        self.low, self.high = _numbers("Between", low), _numbers("Between", high)
        if self.low.ndim and self.high.ndim and self.low.shape != self.high.shape:
            raise InputError(f"Between needs lists of one length; got {low} and {high}.")
        if not (self.low < self.high).all():
            raise InputError(f"Between needs `low` below `high`; got {low} and {high}.")
        self.span = self.high - self.low
        self.shape = self.span.shape

    def nearest(self, reports: Array) -> Array:
        return np.minimum(np.maximum(reports, self.low), self.high)

    def every(self, like: Array, most: int) -> None:
        return None

    def far(self, start: Array, rng: np.random.Generator) -> Iterator[Array]:
        """The ends come first. Then all the numbers move alike, or one alone, or each by chance."""
        alike, offset = np.ones(start.shape), rng.random()
        yield from (self.low * alike, self.high * alike)
        for turn in count():
            level = self.low + (offset + turn * GOLDEN) % 1 * self.span * alike
            if start.size == 1 or turn % 3 == 0:
                yield level
            elif turn % 3 == 1:
                yield np.where(_one_of(start.shape, rng), level, start)
            else:
                yield self.low + rng.random(start.shape) * self.span

    def near(self, start: Array, step: float, rng: np.random.Generator) -> list[Array]:
        move = step * self.span
        if start.size > 1:
            others = rng.integers(-1, 2, start.shape) * rng.integers(2)
            move = move * np.where(_one_of(start.shape, rng), 1, others)
        return [self.nearest(start + move), self.nearest(start - move)]

    def alternatives(self, honest: Array) -> Array:
        shape, size = honest.shape[1:], honest[0].size
        ways = [np.ones(shape), *np.eye(size).reshape(size, *shape)] if size > 1 else [1]
        moves = (sign * shift * way for way in ways for shift in SHIFTS for sign in (1, -1))
        return np.array([honest, *(self.nearest(honest + move * self.span) for move in moves)])

    def kinds(self, honest: Array) -> Array:
        places = ((honest - self.low) / self.span).reshape(len(honest), -1).mean(axis=1)
        return (places * BINS).astype(int).clip(max=BINS - 1)


class OneOf(ReportSpace):
    """Each number of a report is one of these values.

    Args:
        values: Numbers; or whole reports, such as rankings, each as a list of numbers.

    Example:
        >>> misreport.OneOf([0, 1, 2]).nearest([0.2, 7]).tolist()
        [0.0, 2.0]
    """

    def __init__(self, values: Any) -> None:
        self.values = _numbers("OneOf", list(values) if isinstance(values, Iterator) else values)
        if not self.values.ndim or not self.values.size:
            raise InputError(f"OneOf needs a list of values; got {values!r}.")
        self.count, self.shape = len(self.values), self.values.shape[1:]

    def places(self, reports: Any) -> Array:
        """For each choice that the reports make, the place of the nearest value."""
        values = self.values.reshape(self.count, -1)
        choices = np.reshape(reports, (-1, 1, values.shape[1]))
        return np.abs(choices - values).sum(axis=2).argmin(axis=1)

    def at(self, places: Any, like: Array) -> Array:
        return self.values[np.asarray(places)].reshape(np.shape(like))

    def admit(self, reports: Array) -> Array:
        nearest = self.nearest(reports)
        for agent in np.nonzero(~np.isclose(reports, nearest, rtol=1e-9, atol=0))[0][:1]:
            allowed = listing(self.values.tolist(), 6)
            raise InputError(f"{reports[agent].tolist()} is no possible report. Use: {allowed}.")
        return nearest

    def nearest(self, reports: Array) -> Array:
        return self.at(self.places(reports), reports)

    def every(self, like: Array, most: int) -> Iterator[Array] | None:
        choices = like.size // self.values[0].size
        if self.count**choices > most:
            return None
        return (self.at(places, like) for places in product(range(self.count), repeat=choices))

    def far(self, start: Array, rng: np.random.Generator) -> Iterator[Array]:
        """In turn, all the choices are alike, or one alone changes, or each is by chance."""
        places = self.places(start)
        while True:
            for value in rng.permutation(self.count):
                yield self.at(np.full(len(places), value), start)
                if len(places) > 1:
                    yield self.at(np.where(_one_of(places.shape, rng), value, places), start)
                    yield self.at(rng.integers(self.count, size=len(places)), start)

    def near(self, start: Array, step: float, rng: np.random.Generator) -> list[Array]:
        places = self.places(start)
        changing = _one_of(places.shape, rng) | (rng.random(len(places)) < step)
        move = changing * rng.integers(1, 2 + int(step * self.count), len(places))
        return [self.at((places + sign * move) % self.count, start) for sign in (1, -1)]

    def alternatives(self, honest: Array) -> Array:
        places = self.places(honest).reshape(len(honest), -1)
        width = places.shape[1]
        ways = [True, *np.eye(width, dtype=bool)] if width > 1 else [True]
        changed = (np.where(way, value, places) for way in ways for value in range(self.count))
        return np.array([honest, *(self.at(each, honest) for each in changed)])

    def kinds(self, honest: Array) -> Array:
        places = self.places(honest).reshape(len(honest), -1)
        return places @ float(self.count) ** -np.arange(places.shape[1])


def _one_of(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """True in one place, taken at random."""
    marks = np.zeros(shape, bool)
    marks.flat[rng.integers(marks.size)] = True
    return marks


def _numbers(kind: str, given: Any) -> Array:
    try:
        numbers = np.array(given, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise InputError(f"{kind} needs finite numbers; got {given!r}.")
    return numbers
