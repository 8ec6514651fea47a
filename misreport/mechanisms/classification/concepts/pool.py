"""Classes that are a list of labelings, and the class of all labelings."""

import copy
from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Self

import numpy as np

from misreport.base import limits
from misreport.base.arrays import TIE, Array, chunks, read_only
from misreport.base.errors import InputError, listing
from misreport.mechanisms.classification.concepts.base import ConceptClass, bit_patterns
from misreport.mechanisms.classification.concepts.catalogue import Catalogue, Labelings
from misreport.mechanisms.classification.concepts.items import Items


def _whole(labels: Array) -> bool:
    return labels.dtype == bool or bool(((labels == 0) | (labels == 1)).all())


class Pool(ConceptClass):
    """A list of labelings fixed before any report is seen. Ties go to the first listed.

    Example:
        >>> import numpy as np
        >>> class AllOrNone(misreport.Pool):
        ...     def labelings(self):
        ...         return {"none": np.zeros(len(self.items)), "all": np.ones(len(self.items))}
        >>> AllOrNone(misreport.Items(["a", "b"])).describe(np.ones(2))
        'all'
    """

    exact = True

    @abstractmethod
    def labelings(self) -> Mapping[str, Array]:
        """Each concept's 0/1 labels, under its description."""

    @cached_property
    def _listed(self) -> Mapping[str, Array]:
        return self.labelings()

    @cached_property
    def catalogue(self) -> Catalogue:
        for words, labels in self._listed.items():
            if len(labels) != len(self.items) or not _whole(np.asarray(labels)):
                raise InputError(
                    f"the concept {words!r} must give a 0 or a 1 to each of the "
                    f"{len(self.items):,} items. Fill any gaps, and round probabilities."
                )
        return Labelings(np.array(list(self._listed.values()), dtype=bool))

    def words(self, index: int) -> str:
        return list(self._listed)[index]

    def locate(self, slopes: Array) -> Array:
        parts = chunks(len(slopes), len(self.catalogue), cells=10_000_000)
        if len(parts) == 1:
            return self.catalogue.least(slopes)
        return np.concatenate([self.catalogue.least(slopes[part]) for part in parts])

    def minimise(self, slopes: Array) -> Array:
        return self.catalogue.rows(self.locate(slopes))

    def describe(self, concept: Array) -> str:
        return self.words(int(self.locate(self.slope_for(concept)[None])[0]))


class GeneratedPool(Pool):
    """A pool too large to name concept by concept: it gives `catalogue` and `words` itself."""

    def labelings(self) -> Mapping[str, Array]:
        rows = self.catalogue.rows(np.arange(len(self.catalogue)))
        return {self.words(index): row for index, row in enumerate(rows)}


class Explicit(Pool, built_in=True):
    """The labelings given as `rows`, or read from the file at `path`."""

    name = "explicit"

    def __init__(self, items: Items, rows: list[list[float]] | None = None) -> None:
        super().__init__(items)
        if not rows and not items.candidates:
            raise InputError("there are no concepts to choose from. Give `rows` or `path`.")
        self._rows = rows

    def labelings(self) -> Mapping[str, Array]:
        if not self._rows:
            return self.items.candidates
        return {f"concept {index}": np.array(row) for index, row in enumerate(self._rows)}


class Others(Pool, built_in=True):
    """The labelings of the people who are not on the committee."""

    name = "others"

    def labelings(self) -> Mapping[str, Array]:
        others = self.items.others.items()
        complete = {f"the labels of {who}": row for who, row in others if _whole(row)}
        if not complete:
            raise InputError(
                "nobody outside the committee labelled every item. "
                "Set profile.committee or profile.labelers to leave some people out."
            )
        return complete


class Decision(ConceptClass, built_in=True):
    """The two outcomes of a vote, as labelings of one item. A tie goes to yes."""

    name, figure_shape = "decision", "decision"
    exact = True
    itemwise = True

    def __init__(self, items: Items) -> None:
        super().__init__(items)
        self.sizes: Array | None = None  # how many voters each representative counts

    def minimise(self, slopes: Array) -> Array:
        return (slopes <= TIE).astype(float)

    def enumerate(self, most: int) -> Array:
        return np.array([[1], [0]])

    def describe(self, concept: Array) -> str:
        return "yes" if concept[0] else "no"

    def among(self, kept: Array) -> Self:
        fewer = copy.copy(self)
        fewer.sizes = None if self.sizes is None else read_only(self.sizes[kept])
        return fewer

    def part_way(self, start: Array, end: Array, share: float, rng: np.random.Generator) -> Array:
        sizes = 1 if self.sizes is None else self.sizes[:, None]
        return np.rint((start + share * (end - start)) * sizes) / sizes

    def all_reports(self, labeler: int, like: Array, most: int) -> Array | None:
        size = 1 if self.sizes is None else int(self.sizes[labeler])
        return np.arange(size + 1)[:, None] / size if size < most else None


class AnyLabeling(ConceptClass, built_in=True):
    """Every labeling, so each item goes to its weighted majority. A tie goes to 0."""

    name = "any"
    exact = True
    itemwise = True

    @property
    def vc_dimension(self) -> int:
        return len(self.items)

    def minimise(self, slopes: Array) -> Array:
        return (slopes * len(self.items) < -TIE).astype(float)

    def enumerate(self, most: int) -> Array | None:
        return bit_patterns(len(self.items)) if len(self.items) <= 12 else None

    def describe(self, concept: Array) -> str:
        return f"{self.items.positive} for {int(concept.sum()):,} of {len(concept):,} items"


class TopicFilters(GeneratedPool, built_in=True):
    """Every choice of whole topics to mark. Ties go to leaving the earlier topics unmarked."""

    name, figure_shape = "topics", "topics"

    def __init__(self, items: Items) -> None:
        super().__init__(items)
        if items.topics is None:
            raise InputError("this class needs each item's topic. Set profile.features.topic.")
        self._topics, self._topic_of_item = np.unique(items.topics, return_inverse=True)
        limits.CONCEPTS.check(2 ** len(self._topics), "Merge some topics.")
        self._marked = bit_patterns(len(self._topics))

    @cached_property
    def catalogue(self) -> Labelings:
        return Labelings(self._marked, self._topic_of_item)

    def words(self, index: int) -> str:
        marked = self._topics[self._marked[index]]
        if not len(marked):
            return f"never {self.items.positive}"
        return f"{self.items.positive} if the topic is one of: {listing(marked, 20)}"
