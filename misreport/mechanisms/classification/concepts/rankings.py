"""Rankings as labels on pairs. Risk minimisation is Kemeny's rule, by dynamic programming."""

import math
from collections.abc import Sequence
from itertools import combinations, permutations
from typing import Any

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array, chunks, first_least
from misreport.base.errors import InputError
from misreport.mechanisms.classification.concepts.base import ConceptClass
from misreport.mechanisms.classification.concepts.items import Items


def ranking_items(alternatives: Sequence[str]) -> Items:
    limits.ALTERNATIVES.check(len(alternatives), "Rank a shortlist.")
    if len(alternatives) < 2:
        raise InputError("there must be at least two alternatives to rank.")
    names = [f"{first} over {second}" for first, second in combinations(alternatives, 2)]
    return Items(names, alternatives=list(alternatives))


def pair_labels(orders: Array) -> Array:
    """For orders given best first: 1 where the earlier alternative of a pair is ranked higher."""
    places = np.argsort(orders, axis=1)
    first, second = np.triu_indices(orders.shape[1], k=1)
    return (places[:, first] < places[:, second]).astype(float)


class Rankings(ConceptClass, built_in=True):
    """Strict rankings; the loss is the share of pairs put the other way round.

    Ties go to the ranking that puts the earlier-listed alternatives first.
    """

    name, figure_shape = "rankings", "ranking"
    exact = True
    reports_are_concepts = True

    def __init__(self, items: Items) -> None:
        super().__init__(items)
        if not items.alternatives:
            raise InputError("this class needs rankings. Give profile.rankings or a .soc file.")
        self._size = len(items.alternatives)
        subsets = np.arange(2**self._size)
        self._holds = (subsets[:, None] >> np.arange(self._size) & 1).astype(bool)
        self._without = subsets[:, None] & ~(1 << np.arange(self._size))
        sizes = self._holds.sum(axis=1)
        self._layers = [subsets[sizes == size] for size in range(1, self._size + 1)]

    def _orders(self, slopes: Array) -> Array:
        above = np.zeros((len(slopes), self._size, self._size))
        first, second = np.triu_indices(self._size, k=1)
        above[:, second, first] = slopes
        # lead[row, S, a]: the cost of putting a ahead of the rest of the subset S.
        lead = np.where(self._holds, self._holds @ above, np.inf)
        least = np.zeros(lead.shape[:2])
        for layer in self._layers:
            least[:, layer] = (lead[:, layer] + least[:, self._without[layer]]).min(axis=2)
        rows, left = np.arange(len(slopes)), np.full(len(slopes), 2**self._size - 1)
        orders = np.empty((len(slopes), self._size), dtype=int)
        for place in range(self._size):
            totals = lead[rows, left] + least[rows[:, None], self._without[left]]
            orders[:, place] = first_least(totals)
            left = self._without[left, orders[:, place]]
        return orders

    def minimise(self, slopes: Array) -> Array:
        parts = chunks(len(slopes), self._holds.size)
        return pair_labels(np.vstack([self._orders(slopes[part]) for part in parts]))

    def enumerate(self, most: int) -> Array | None:
        if math.factorial(self._size) > most:
            return None
        return pair_labels(np.array(list(permutations(range(self._size)))))

    @property
    def vc_dimension(self) -> int:
        return self._size - 1

    def _names(self, concept: Array) -> list[str]:
        order = self._orders(self.slope_for(concept)[None])[0]
        return [self.items.alternatives[index] for index in order]

    def describe(self, concept: Array) -> str:
        return " > ".join(self._names(concept))

    def geometry(self, concept: Array) -> dict[str, Any]:
        return {"order": self._names(concept)}
