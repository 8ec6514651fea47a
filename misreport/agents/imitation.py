"""Agents look at a neighbour, and copy its policy more readily the better off it is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations
from typing import Any

import numpy as np

from misreport.agents.roster import Roster
from misreport.agents.turnover import Turnover
from misreport.base import limits
from misreport.base.arrays import Array


class Network(ABC):
    @property
    @abstractmethod
    def graph(self) -> Any:
        """A networkx graph whose nodes are the agents' indices."""

    @abstractmethod
    def links_below(self, count: int) -> list[tuple[int, int]]:
        """The links among the first `count` agents."""

    @abstractmethod
    def neighbours_of(self, agents: Array, coins: Array) -> Array:
        """One neighbour of each agent, picked by a uniform draw; itself if it has none."""

    @abstractmethod
    def after(self, turnover: Turnover, blocks: Array, rng: np.random.Generator) -> "Network":
        """The network without those who left, and with newcomers from these blocks."""


class Links(Network):
    """Any graph, with its adjacency lists laid end to end."""

    def __init__(self, graph: Any) -> None:
        self._graph = graph
        lists = [graph.adj[node] or [node] for node in range(len(graph))]
        self._degrees = np.fromiter(map(len, lists), dtype=np.intp)
        self._starts = self._degrees.cumsum() - self._degrees
        self._ends = np.fromiter(chain.from_iterable(lists), dtype=np.intp)

    @property
    def graph(self) -> Any:
        return self._graph

    def links_below(self, count: int) -> list[tuple[int, int]]:
        return sorted(self._graph.subgraph(range(count)).edges)

    def neighbours_of(self, agents: Array, coins: Array) -> Array:
        return self._ends[self._starts[agents] + (coins * self._degrees[agents]).astype(np.intp)]

    def after(self, turnover: Turnover, blocks: Array, rng: np.random.Generator) -> "Links":
        """A newcomer is linked to as many agents as the average one has, picked at random."""
        import networkx as nx

        places = {old: new for new, old in enumerate(np.flatnonzero(turnover.kept).tolist())}
        graph = nx.empty_graph(len(places))
        staying = (link for link in self._graph.edges if places.keys() >= set(link))
        graph.add_edges_from((places[one], places[other]) for one, other in staying)
        links = max(1, round(2 * self._graph.number_of_edges() / len(self._graph)))
        for node in range(len(places), len(places) + turnover.added):
            graph.add_node(node)
            others = rng.choice(node, min(links, node), replace=False).tolist()
            graph.add_edges_from((node, other) for other in others)
        return Links(graph)


class Cliques(Network):
    """Everyone is linked to the rest of its block. The links are too many to store."""

    def __init__(self, blocks: Array) -> None:
        self._blocks, self._sizes = blocks, np.bincount(blocks)
        self._starts = self._sizes.cumsum() - self._sizes
        self._order = np.argsort(blocks, kind="stable")
        self._place = np.argsort(self._order) - self._starts[blocks]

    @cached_property
    def graph(self) -> Any:
        import networkx as nx

        limits.LINKS.check((self._sizes * (self._sizes - 1) / 2).sum(), "Use fewer agents.")
        graph = nx.empty_graph(len(self._blocks))
        for members in np.split(self._order, self._starts[1:]):
            graph.add_edges_from(combinations(members.tolist(), 2))
        return graph

    def links_below(self, count: int) -> list[tuple[int, int]]:
        return sorted(Cliques(self._blocks[:count]).graph.edges)

    def neighbours_of(self, agents: Array, coins: Array) -> Array:
        blocks = self._blocks[agents]
        sizes = self._sizes[blocks]
        ahead = 1 + (coins * (sizes - 1)).astype(np.intp)
        return self._order[self._starts[blocks] + (self._place[agents] + ahead) % sizes]

    def after(self, turnover: Turnover, blocks: Array, rng: np.random.Generator) -> "Cliques":
        return Cliques(np.append(self._blocks[turnover.kept], blocks))


@dataclass(frozen=True, eq=False)
class Fermi:
    """A share `rate` of the agents revise each round. One copies its neighbour with chance
    1 / (1 + exp(−selection × the neighbour's lead)), or with chance `mutation` takes any of
    `options`, which are places in the roster."""

    network: Network
    rate: float
    selection: float
    mutation: float
    options: Array

    def revise(self, roster: Roster[Any], utilities: Array, rng: np.random.Generator) -> None:
        agents = np.flatnonzero(rng.random(len(utilities)) < self.rate)
        looks, copies, mutates = rng.random((3, len(agents)))
        models = self.network.neighbours_of(agents, looks)
        lead = self.selection * (utilities[models] - utilities[agents])
        places = roster.places[np.where(copies < (1 + np.tanh(lead / 2)) / 2, models, agents)]
        mutants = rng.choice(self.options, len(agents))
        places, own = np.where(mutates < self.mutation, mutants, places), roster.own_steps
        if own.any():
            # A step is part of an agent's class, so it can be neither copied nor given up.
            places = np.where(
                own[places] | own[roster.places[agents]], roster.places[agents], places
            )
        roster.assign(agents, places)
