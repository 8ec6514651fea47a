"""From each form of `profile` to a population."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, unknown
from misreport.games.committee import schema
from misreport.games.committee.count_files import COUNT_HEADINGS, read_counts
from misreport.games.committee.generators import Generator
from misreport.games.committee.item_files import read_examples, with_features
from misreport.games.committee.label_files import from_label_file
from misreport.games.committee.profile import Fixed, Population, Profile, numbered
from misreport.games.committee.ranking_files import holds_rankings, read_rankings
from misreport.mechanisms.classification.concepts import Items
from misreport.mechanisms.classification.concepts.rankings import pair_labels, ranking_items
from misreport.scenarios.files import shown
from misreport.scenarios.readers.edges import HEADINGS, read_edges
from misreport.scenarios.readers.layout import Layout
from misreport.scenarios.schema import File, distinct
from misreport.scenarios.sources import Sources


def population_of(section: Any, sources: Sources) -> Population:
    with blame("profile"):
        return _BUILDERS[type(section)](section, sources)


def _one_each(key: str, values: Sequence[Any] | None, count: int, noun: str) -> None:
    if values is not None and len(values) != count:
        raise InputError(
            f"{key}: there are {len(values)}. Give one for each of the {count} {noun}."
        )


def _names(section: schema.People, noun: str, count: int) -> list[str]:
    for key in ("names", "departments", "weights"):
        _one_each(key, getattr(section, key, None), count, f"{noun}s")
    distinct("names", section.names or [])
    return section.names or numbered(noun, count)


def _profile(section: schema.Weighted, items: Items, labels: Array) -> Profile:
    names = _names(section, "labeler", len(labels))
    weights = np.array(section.weights or [1.0] * len(labels))
    return Profile(items, labels, weights, names, section.departments)


def _counts(section: schema.Counts, sources: Sources) -> Population:
    counts = np.array(section.counts)
    for row in np.flatnonzero(~counts.any(axis=1))[:1]:
        raise InputError(f"counts.{row}: nobody is for or against. Remove it.")
    names = _names(section, "group", len(counts))
    return Fixed(Profile.of_counts(counts, names, section.departments))


def _count_file(section: schema.CountFile, sources: Sources) -> Population:
    table = sources.table(section, COUNT_HEADINGS)
    names, counts = read_counts(table, section.name, section.yes, section.no)
    sources.gather(table)
    return Fixed(Profile.of_counts(counts, names))


def _labels(section: schema.Labels, sources: Sources) -> Population:
    width = len(section.labels[0])
    for number, row in enumerate(section.labels):
        _one_each(f"labels.{number}", row, width, "items")
    _one_each("items", section.items, width, "items")
    distinct("items", section.items or [])
    items = Items(section.items or numbered("item", width), positive=section.positive)
    items = with_features(items, section.features, sources)
    return Fixed(_profile(section, items, np.array(section.labels, dtype=float)))


def _rankings(section: schema.Rankings, sources: Sources) -> Population:
    alternatives = sorted(set(section.rankings[0]))
    for number, ranking in enumerate(section.rankings):
        if sorted(ranking) != alternatives:
            raise InputError(f"rankings.{number}: list each of {', '.join(alternatives)} once.")
    items = ranking_items(alternatives)
    orders = np.searchsorted(alternatives, section.rankings)
    return Fixed(_profile(section, items, pair_labels(orders)), {"kind": "rankings"})


def _label_file(section: schema.LabelFile, sources: Sources) -> Population:
    if not holds_rankings(shown(section.path), sources.files.read(section.path)):
        return from_label_file(section, sources)
    for key in section.model_fields_set - {"path", *Layout.model_fields}:
        raise InputError(f"{key}: this does not apply to a file of rankings. Remove it.")
    read = read_rankings(shown(section.path), sources.files.read(section.path), section)
    sources.notes += read.notes
    items, voters = ranking_items(read.alternatives), int(read.counts.sum())
    limits.AGENTS.check(voters, "Use a sample of the voters.")
    limits.LABELS.check(voters * len(items), "Use a sample of the voters.")
    orders = read.orders.repeat(read.counts, axis=0)
    camps = [f"for {read.alternatives[first]}" for first in orders[:, 0]]
    profile = Profile(items, pair_labels(orders), np.ones(voters), numbered("voter", voters), camps)
    return Fixed(profile, {"kind": "rankings"})


def _locations(section: schema.Locations, sources: Sources) -> Population:
    import networkx as nx

    graph = nx.Graph()
    with blame("graph"):
        for start, end, length in _edges(section.graph, sources):
            shortest = min(length, graph.get_edge_data(start, end, {}).get("length", length))
            graph.add_edge(start, end, length=shortest)
    nodes = {name: index for index, name in enumerate(graph)}
    limits.LABELS.check(len(nodes) * len(section.locations), "Coarsen the graph.")
    for home in section.locations:
        if home not in nodes:
            with blame("locations"):
                raise unknown("node", home, nodes)
    homes = np.array([nodes[home] for home in section.locations])
    labels = 1.0 * (homes[:, None] == np.arange(len(nodes)))
    return Fixed(_profile(section, Items(list(nodes), graph=graph), labels), {"kind": "facility"})


def _edges(section: File | schema.Edges, sources: Sources) -> list[tuple[str, str, float]]:
    if isinstance(section, File):
        table = sources.table(section, HEADINGS)
        table.summarise(f"{len(table):,} edges.")
        sources.gather(table)
        return read_edges(table)
    edges = [(str(edge[0]), str(edge[1]), [*edge, 1][2]) for edge in section.edges]
    for number, (_, _, length) in enumerate(edges):
        if type(length) not in (int, float) or not 0 < length < 1e100:
            raise InputError(
                f"edges.{number}: the length must be a number above 0; got {length!r}."
            )
    return edges


def _generated(section: schema.Generated, sources: Sources) -> Population:
    generator = Generator.create(section.generator, section.model_extra)
    if section.corpus is not None:
        with blame("corpus"):
            examples, labels = read_examples(section.corpus, sources)
            if examples.text is None:
                raise InputError("cannot tell which column holds the messages. Set `text`.")
        generator.use_corpus(examples.text, labels)
    return generator


_BUILDERS: dict[type, Callable[[Any, Sources], Population]] = {
    schema.Counts: _counts,
    schema.CountFile: _count_file,
    schema.Labels: _labels,
    schema.Rankings: _rankings,
    schema.LabelFile: _label_file,
    schema.Locations: _locations,
    schema.Generated: _generated,
}
