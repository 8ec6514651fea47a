"""Labelers who disagree about a schedule, a ranking, a place or a line."""

from typing import Annotated

import numpy as np
from pydantic import Field

from misreport.base import limits
from misreport.base.errors import InputError
from misreport.base.ranges import Count, NonNegative, Share, Whole
from misreport.games.committee.generators.base import Generator, check_size
from misreport.games.committee.profile import Profile, numbered
from misreport.mechanisms.classification.concepts import Items
from misreport.mechanisms.classification.concepts.rankings import pair_labels, ranking_items

# The hours from which and until which each kind of household wants heat.
HABITS = {
    "commuters": [(6, 9), (17, 22)],
    "home workers": [(7, 12), (15, 20)],
    "night owls": [(9, 12), (19, 24)],
}


class Heating(Generator, built_in=True):
    """Flats that share a boiler. Each one's hours stray from its kind's by N(0, `stray`)."""

    name = "heating"

    def __init__(self, flats: Count = 9, stray: NonNegative = 1.5) -> None:
        check_size(flats, 24)
        self.concepts = {"kind": "schedules", "min_run": 4}
        kinds = np.arange(flats) * len(HABITS) // flats
        self._hours, self._stray = np.array(list(HABITS.values()))[kinds], stray
        self._names, self._kinds = numbered("flat", flats), [list(HABITS)[kind] for kind in kinds]
        self._items = Items([f"{hour:02}:00" for hour in range(24)], positive="on")

    def draw(self, rng: np.random.Generator) -> Profile:
        hours = self._hours + rng.normal(0, self._stray, self._hours.shape)
        middles = np.arange(24) + 0.5
        wanted = ((hours[..., :1] < middles) & (middles < hours[..., 1:])).any(axis=1)
        return Profile(self._items, 1.0 * wanted, np.ones(len(wanted)), self._names, self._kinds)


class Camps(Generator, built_in=True):
    """Members who rank the `alternatives`. Three camps start from rotations of the listed order,
    and each member's scores, one a place, get N(0, `stray`) added."""

    name = "camps"

    def __init__(
        self, members: Count = 7, alternatives: list[str] | None = None, stray: NonNegative = 1.0
    ) -> None:
        alternatives = alternatives or list("ABCDE")
        if len(set(alternatives)) < len(alternatives):
            raise InputError("alternatives: one is listed twice. Remove it.")
        self._items, self._stray = ranking_items(alternatives), stray
        check_size(members, len(self._items))
        self.concepts = {"kind": "rankings"}
        first = np.arange(members) * 3 // members * len(alternatives) // 3
        self._places = (np.arange(len(alternatives)) - first[:, None]) % len(alternatives)
        self._names = numbered("member", members)
        self._camps = [f"for {alternatives[index]}" for index in first]

    def draw(self, rng: np.random.Generator) -> Profile:
        orders = np.argsort(self._places + rng.normal(0, self._stray, self._places.shape), axis=1)
        weights = np.ones(len(orders))
        return Profile(self._items, pair_labels(orders), weights, self._names, self._camps)


class Town(Generator, built_in=True):
    """Residents at random junctions of a square grid of streets with a lake in the middle."""

    name = "town"

    def __init__(
        self, residents: Count = 5, side: Annotated[int, Field(strict=True, ge=3, le=200)] = 7
    ) -> None:
        import networkx as nx

        check_size(residents, side**2)
        self.concepts = {"kind": "facility"}
        grid, shore = nx.grid_2d_graph(side, side), max(1, side // 3)
        lake = range(shore, side - shore)
        grid.remove_nodes_from([(x, y) for x in lake for y in lake])
        nx.set_node_attributes(grid, {node: node for node in grid}, "position")
        graph = nx.relabel_nodes(grid, {(x, y): f"east {x}, north {y}" for x, y in grid})
        self._items, self._names = Items(list(graph), graph=graph), numbered("resident", residents)

    def draw(self, rng: np.random.Generator) -> Profile:
        homes = rng.integers(len(self._items), size=len(self._names))
        labels = 1.0 * (homes[:, None] == np.arange(len(self._items)))
        return Profile(self._items, labels, np.ones(len(homes)), self._names)


class Plane(Generator, built_in=True):
    """Points in a square, each labeler dividing them by a line of its own, with some slips.

    The lines' angles and offsets scatter by `disagreement`. `seed` fixes the points.
    """

    name = "plane"

    def __init__(
        self,
        labelers: Count = 7,
        points: Count = 40,
        disagreement: NonNegative = 0.7,
        flip: Share = 0.05,
        seed: Whole = 0,
    ) -> None:
        check_size(labelers, points)
        limits.PLANE_POINTS.check(points, "Generate fewer.")
        self.concepts = {"kind": "half-planes"}
        self._x, self._y = np.random.default_rng(seed).uniform(-1, 1, (2, points))
        self._items = Items(numbered("point", points), {"x": self._x, "y": self._y})
        self._names, self._scatter, self._flip = numbered("labeler", labelers), disagreement, flip

    def draw(self, rng: np.random.Generator) -> Profile:
        angles, offsets = rng.normal(0, self._scatter, (2, len(self._names), 1))
        above = np.sin(angles) * self._x + np.cos(angles) * self._y > offsets / 2
        labels = above ^ (rng.random(above.shape) < self._flip)
        return Profile(self._items, 1.0 * labels, np.ones(len(labels)), self._names)
