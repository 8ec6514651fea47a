"""Profiles on which mechanisms meet their bounds: the paper's, and those that a search finds."""

from abc import abstractmethod
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.ranges import Count, Few, Positive, Whole
from misreport.games.committee.generators.base import Generator, check_size
from misreport.games.committee.profile import Profile, numbered
from misreport.mechanisms.classification.concepts import ConceptClass, Items
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Poll
from misreport.mechanisms.classification.worst_cases import climb, tight_counts, tight_labels

Steps = Annotated[int, Field(strict=True, ge=1, le=1_000_000)]


def _all_or_nothing(size: int) -> dict[str, object]:
    return {"kind": "explicit", "rows": [[1] * size, [0] * size]}


class Extreme(Generator):
    random = False

    @property
    @abstractmethod
    def profile(self) -> Profile: ...

    def draw(self, rng: np.random.Generator) -> Profile:
        return self.profile


class TightVote(Extreme, built_in=True):
    """One group barely for, the rest wholly against: tight for wrd, and with two for pm and srd."""

    name = "tight-vote"
    game = "vote"

    def __init__(self, agents: Count = 2, margin: Count = 500) -> None:
        check_size(agents, 1)
        self._counts = tight_counts(agents, margin)

    @cached_property
    def profile(self) -> Profile:
        return Profile.of_counts(self._counts, numbered("group", len(self._counts)))


class TightLabels(Extreme, built_in=True):
    """The first labeler barely prefers all-yes, and the rest want all-no: tight for any dictator
    rule under which the first has the worst ratio of chance to weight."""

    name = "tight-labels"

    def __init__(self, weights: list[Positive] | None = None, margin: Count = 500) -> None:
        self._weights = np.array(weights or [1.0] * 3)
        check_size(len(self._weights), 2 * margin + 1)
        self._labels = tight_labels(len(self._weights), 0, margin)
        self.concepts = _all_or_nothing(2 * margin + 1)

    @cached_property
    def profile(self) -> Profile:
        agents, size = self._labels.shape
        items = Items(numbered("item", size))
        return Profile(items, self._labels, self._weights, numbered("labeler", agents))


class WorstLabels(Extreme, built_in=True):
    """The profile with the highest ratio for `mechanism` that annealing finds in `steps` steps,
    for equal weights and a choice between all-yes and all-no."""

    name = "worst-labels"

    def __init__(
        self,
        mechanism: str = "wrd",
        agents: Few = 3,
        points: Few = 15,
        steps: Steps = 3000,
        seed: Whole = 0,
    ) -> None:
        self._mechanism = Mechanism.create(mechanism)
        if self.game not in self._mechanism.games:
            raise InputError(f"mechanism: {mechanism!r} is not for the {self.game} game.")
        self._shape, self._steps, self._seed = (agents, points), steps, seed
        self._items = Items(numbered("item", points))
        self.concepts = _all_or_nothing(points) if self.game == "labeling" else {"kind": "decision"}
        self.notes = [f"The profile is the worst for {mechanism} that a search found."]

    def _profile_of(self, bits: Array) -> Profile:
        return Profile(self._items, 1.0 * bits, np.ones(len(bits)), numbered("labeler", len(bits)))

    @cached_property
    def profile(self) -> Profile:
        options = dict(self.concepts or {})
        items = self._profile_of(np.ones(self._shape, dtype=bool)).items
        concepts = ConceptClass.create(options.pop("kind"), options, items)
        weights = np.full(self._shape[0], 1 / self._shape[0])

        def poll_of(bits: Array) -> Poll:
            return Poll(concepts, self._profile_of(bits).labels, weights)

        rng = np.random.default_rng(self._seed)
        return self._profile_of(climb(self._mechanism, poll_of, self._shape, self._steps, rng))


class WorstVote(WorstLabels, built_in=True):
    """The same search for a vote, with `points` voters in each group."""

    name = "worst-vote"
    game = "vote"

    def _profile_of(self, bits: Array) -> Profile:
        counts = np.column_stack([bits.sum(axis=1), (~bits).sum(axis=1)])
        return Profile.of_counts(counts, numbered("group", len(bits)))
