"""From a scenario's `network` to the links between its agents."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from misreport.agents.imitation import Cliques, Links, Network
from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, unknown
from misreport.scenarios.readers.edges import HEADINGS, read_edges
from misreport.scenarios.schema import NetworkSection, Scenario
from misreport.scenarios.sources import Sources


def network_of(
    scenario: Scenario,
    departments: Array,
    names: Sequence[str],
    sources: Sources,
    rng: np.random.Generator,
) -> Network:
    """`departments` numbers each agent's block. An edge list calls agents by `names`, or from 0."""
    section, count = scenario.network or NetworkSection(), len(departments)
    if section.kind in ("complete", "department"):
        return Cliques(departments if section.kind == "department" else np.zeros(count, dtype=int))
    import networkx as nx

    with blame("network"):
        if section.kind == "edges":
            return Links(_listed(section, sources, count, names))
        if section.neighbours % 2 or section.neighbours >= count:
            raise InputError(f"neighbours: must be even, and below the {count:,} agents.")
        limits.LINKS.check(count * section.neighbours / 2, "Lower `neighbours`.")
    seed = int(rng.integers(2**32))
    if section.kind == "small-world":
        return Links(nx.watts_strogatz_graph(count, section.neighbours, section.rewire, seed))
    return Links(nx.barabasi_albert_graph(count, section.neighbours // 2, seed))


def _listed(section: NetworkSection, sources: Sources, count: int, names: Sequence[str]) -> Any:
    import networkx as nx

    table = sources.table(section, HEADINGS)
    limits.LINKS.check(len(table), "Keep fewer edges.")
    edges = [edge[:2] for edge in read_edges(table)]
    table.summarise(f"{len(edges):,} links.")
    sources.gather(table)
    index = {name: place for place, name in enumerate(names)}
    if not any(end in index for edge in edges for end in edge):
        index = {str(place): place for place in range(count)}
    graph = nx.empty_graph(count)
    for row, edge in enumerate(edges):
        for end in edge:
            if end not in index:
                with blame(table.where(row)):
                    raise unknown("agent", end, [*names] or index)
        graph.add_edge(index[edge[0]], index[edge[1]])
    return graph
