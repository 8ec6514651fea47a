"""What is public about the items that everyone labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError, listing, unknown
from misreport.base.guards import guarded


@dataclass(frozen=True, eq=False)
class Items:
    """Everything a concept class may be built from. None of it depends on any report.

    Args:
        names: Each item's name.
        features: Columns of values by name, with an entry for each item.
        text: Each item's text.
        topics: Each item's topic.
        positive: The word for a label of 1.

    Example:
        >>> len(misreport.Items(["first", "second"], text=["win a prize", "see you at noon"]))
        2
    """

    names: Sequence[str]
    features: Mapping[str, Array] = field(default_factory=dict)
    text: Sequence[str] | None = None
    topics: Sequence[str] | None = None
    positive: str = "yes"
    # Named labelings to choose among, and those of labelers who are not on the committee.
    candidates: Mapping[str, Array] = field(default_factory=dict)
    others: Mapping[str, Array] = field(default_factory=dict)
    # Other labelled data, for fitting classifiers: (its items, their 0/1 labels).
    examples: tuple["Items", Array] | None = None
    alternatives: Sequence[str] = ()
    graph: Any = None

    def __post_init__(self) -> None:
        for name in ("features", "candidates", "others"):
            vars(self)[name] = {key: guarded(row) for key, row in getattr(self, name).items()}

    def __len__(self) -> int:
        return len(self.names)

    def numeric(
        self, wanted: Sequence[str] | None, count: int | None = None
    ) -> tuple[list[str], Array]:
        """The wanted numeric features (by default all), as names and an items-by-features array."""
        known = [name for name, values in self.features.items() if values.dtype.kind == "f"]
        if not known:
            raise InputError(
                "this class needs numeric item features. Give them in profile.features."
            )
        spelt = {name.casefold(): name for name in known}
        for name in wanted or ():
            if name.casefold() not in spelt:
                raise unknown("numeric feature", name, known)
        names = [spelt[name.casefold()] for name in wanted] if wanted else known
        if count is not None and len(names) != count:
            key = "feature" if count == 1 else "features"
            raise InputError(f"this class uses {count} of: {listing(known)}. Set `{key}`.")
        values = np.column_stack([self.features[name] for name in names])
        for item, column in np.argwhere(~np.isfinite(values))[:1]:
            raise InputError(
                f"item {self.names[item]!r} has no value for {names[column]!r}. Fill it in."
            )
        return names, values
