"""One facility on a graph: the items are nodes, and a labeler loses its distance."""

from functools import cached_property
from typing import Self

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array, first_least
from misreport.base.errors import InputError
from misreport.mechanisms.classification.concepts.base import ConceptClass, Costs
from misreport.mechanisms.classification.concepts.catalogue import Catalogue
from misreport.mechanisms.classification.concepts.items import Items


class Nodes(Catalogue):
    """The catalogue of one-hot rows, never written out."""

    def __init__(self, count: int) -> None:
        self._count = count

    def __len__(self) -> int:
        return self._count

    def rows(self, indices: Array) -> Array:
        return (indices[:, None] == np.arange(self._count)).astype(float)

    def scores(self, slopes: Array) -> Array:
        return slopes


class Facility(ConceptClass, built_in=True):
    """A node of a graph; the loss is the length of the shortest path to it.

    Ties go to the first node.
    """

    name, figure_shape = "facility", "graph"
    exact = True
    reports_are_concepts = True

    def __init__(self, items: Items) -> None:
        import networkx as nx

        super().__init__(items)
        if items.graph is None:
            raise InputError("this class needs a graph. Give profile.locations and profile.graph.")
        limits.NODES.check(len(items), "Coarsen the graph.")
        if not nx.is_connected(items.graph):
            raise InputError("the graph is in several pieces. Join them with edges.")
        self._lengths = nx.to_scipy_sparse_array(items.graph, items.names, float, "length")

    @cached_property
    def catalogue(self) -> Nodes:
        return Nodes(len(self.items))

    def costs(self, reports: Array) -> Costs:
        from scipy.sparse.csgraph import dijkstra

        sources = np.flatnonzero(reports.any(axis=0))
        distances = dijkstra(self._lengths, indices=sources)
        return Costs(np.zeros(len(reports)), reports[:, sources] @ distances)

    def on_sample(self, counts: Array) -> Self:
        raise InputError("a location has no items to sample. Leave the sample size out.")

    def minimise(self, slopes: Array) -> Array:
        return self.catalogue.rows(first_least(slopes))

    def describe(self, concept: Array) -> str:
        return f"at {self.items.names[int(concept.argmax())]}"
