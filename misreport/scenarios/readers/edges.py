"""A graph as a list of edges."""

import numpy as np

from misreport.base.errors import InputError, counted
from misreport.scenarios.readers import names
from misreport.scenarios.readers.table import Table

_START, _END = {"from", "source", "start", "origin"}, {"to", "target", "end", "destination"}
_LENGTH = {"length", "weight", "distance", "cost"}
HEADINGS = _START | _END | _LENGTH | {"node"}


def read_edges(table: Table) -> list[tuple[str, str, float]]:
    """Two columns of node names, then lengths if there are any; a header may order them freely."""
    length = names.headed(table, _LENGTH)
    start, end = names.headed(table, _START), names.headed(table, _END)
    ends = [start, end] if start and end else [t for t in table.columns if t != length][:2]
    rest = [title for title in table.columns if title not in ends]
    if length is None and len(rest) == 1:
        if table.has_header:
            raise InputError(
                f"{table.name}: cannot tell whether column {rest[0]!r} holds the edges' lengths. "
                "Head it length, or delete it."
            )
        length = rest[0]
    if len(ends) < 2 or (rest and length is None):
        raise InputError(
            f"{table.name}: edges take two columns of nodes and an optional one of lengths; got "
            f"{counted(len(table.columns), 'column')}. Head them from, to and length."
        )
    for title in ends:
        names.names_in(table, [title], "node", np.arange(len(table)))
    lengths = np.ones(len(table)) if length is None else table.numbers(length)
    if (wrong := np.flatnonzero(~(lengths > 0))).size:
        raise InputError(f"{table.where(wrong[0])}: the length must be a number above 0.")
    starts, stops = (map(str, table.text(title)) for title in ends)
    return list(zip(starts, stops, lengths.tolist(), strict=True))
