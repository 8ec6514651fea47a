"""Where to draw the nodes of a graph."""

import numpy as np

from misreport.base.arrays import Array

LARGEST_STRETCHED = 150  # above this, matching every pair's distance takes seconds


def graph_layout(count: int, edges: Array) -> Array:
    """The same places every time, so that a network holds still from round to round."""
    import networkx as nx

    graph = nx.empty_graph(count)
    graph.add_edges_from(np.asarray(edges).tolist())
    if count <= 2 or 2 * len(edges) > count * (count - 1) / 2:
        places = nx.circular_layout(graph)
    elif count <= LARGEST_STRETCHED and nx.is_connected(graph):
        places = nx.kamada_kawai_layout(graph)
    elif count <= 3 * LARGEST_STRETCHED:
        places = nx.spring_layout(graph, k=2.5 / np.sqrt(count), seed=0)
    else:
        places = nx.spectral_layout(graph)
    return np.array([places[node] for node in range(count)])
