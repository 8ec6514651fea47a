"""Every rule "at least m of these keywords", scored without writing its labels out.

By inclusion and exclusion, an item has at least m words of a set S exactly when
Σ (−1)^(|T| − m) C(|T| − 1, m − 1) is 1, summed over the subsets T of S that it has in full.
So all scores follow from the slopes' sums over the items that have each T, and few items have any.
"""

from collections.abc import Sequence
from itertools import combinations
from math import comb

import numpy as np
from scipy import sparse

from misreport.base.arrays import Array, chunks
from misreport.mechanisms.classification.concepts.catalogue import Catalogue

# How many words an item must have, and the sets to have them from, a row of word numbers each.
Family = tuple[int, Array]


class KeywordRules(Catalogue):
    """`patterns` has a row of 0s and 1s by word for each kind of item."""

    def __init__(self, families: Sequence[Family], patterns: Array, pattern_of_item: Array) -> None:
        self._pattern_of_item, items = pattern_of_item, len(pattern_of_item)
        self._merge = sparse.csr_array((np.ones(items), (pattern_of_item, np.arange(items))))
        # A last word, which no item has, fills out the smaller sets.
        self._by_word = np.vstack([patterns.T, np.zeros(len(patterns))]).astype(np.uint8)
        widest = max(sets.shape[1] for _, sets in families)
        filled = [
            np.pad(sets, ((0, 0), (0, widest - sets.shape[1])), constant_values=patterns.shape[1])
            for _, sets in families
        ]
        self._sets = np.vstack(filled)
        self._least = np.concatenate([np.full(len(sets), least) for least, sets in families])
        subsets = [sets for least, sets in families if least == 1]
        self._has_all = sparse.vstack([self._having_all(sets) for sets in subsets], format="csr")
        self._terms = sparse.vstack([_terms(*family, subsets) for family in families], format="csr")
        seen = np.flatnonzero(np.diff(self._has_all.indptr))
        self._has_all, self._terms = self._has_all[seen], self._terms[:, seen]

    def _having_all(self, sets: Array) -> sparse.csr_array:
        parts = chunks(len(sets), sets.shape[1] * self._by_word.shape[1])
        found = [sparse.csr_array(self._by_word[sets[part]].all(axis=1)) for part in parts]
        return sparse.vstack(found, dtype=float)

    def __len__(self) -> int:
        return len(self._sets)

    def rows(self, indices: Array) -> Array:
        counts = self._by_word[self._sets[indices]].sum(axis=1, dtype=np.uint8)
        marked = counts >= self._least[indices, None]
        return marked.take(self._pattern_of_item, axis=1).astype(float)

    def scores(self, slopes: Array) -> Array:
        return np.ascontiguousarray((self._terms @ (self._has_all @ (self._merge @ slopes.T))).T)


def _terms(least: int, sets: Array, subsets: Sequence[Array]) -> sparse.csr_array:
    """The sum above, with a row for each of the sets and a column for each of all the subsets."""
    starts, words = np.cumsum([0, *map(len, subsets)]), len(subsets[0])
    columns, factors = [], []
    for size in range(least, sets.shape[1] + 1):
        # Sets are listed in dictionary order, and this is the usual formula for a place in it.
        later = np.array([[comb(n, size - k) for k in range(size)] for n in range(words)])[::-1]
        for chosen in combinations(range(sets.shape[1]), size):
            columns.append(starts[size] - 1 - later[sets[:, chosen], np.arange(size)].sum(axis=1))
            factors.append((-1.0) ** (size - least) * comb(size - 1, least - 1))
    rows = np.arange(len(sets) + 1) * len(factors)
    entries = np.tile(factors, len(sets)), np.column_stack(columns).ravel(), rows
    return sparse.csr_array(entries, shape=(len(sets), starts[-1]))
