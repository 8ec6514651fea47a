"""Profiles on which mechanisms meet their bounds: the paper's, and those that a search finds."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.ranges import Count, Few, Positive, Whole
from misreport.games.committee.generators.base import Generator, check_size
from misreport.games.committee.profile import DECISION, Fixed, Profile, numbered
from misreport.mechanisms.classification.concepts import ConceptClass, Decision, Items
from misreport.mechanisms.classification.concepts.pool import Explicit
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Poll
from misreport.mechanisms.classification.worst_cases import (
    annealed_profile,
    tight_counts,
    tight_labels,
)

Steps = Annotated[int, Field(strict=True, ge=1, le=1_000_000)]


def _all_or_nothing(size: int) -> dict[str, Any]:
    return {"kind": "explicit", "rows": [[1] * size, [0] * size]}


class TightVote(Generator, Fixed, built_in=True):
    """One group barely for, the rest wholly against: tight for wrd, and with two for pm and srd."""

    name = "tight-vote"
    game = "vote"

    def __init__(self, agents: Count = 2, margin: Count = 500) -> None:
        check_size(agents, 1)
        self.profile = Profile.of_counts(tight_counts(agents, margin), numbered("group", agents))


class TightLabels(Generator, Fixed, built_in=True):
    """The first labeler barely prefers all-yes, and the rest want all-no: tight for any dictator
    rule under which the first has the worst ratio of chance to weight."""

    name = "tight-labels"

    def __init__(self, weights: list[Positive] | None = None, margin: Count = 500) -> None:
        weights, size = weights or [1.0] * 3, 2 * margin + 1
        check_size(agents := len(weights), size)
        items, labels = Items(numbered("item", size)), tight_labels(agents, 0, margin)
        self.profile = Profile(items, labels, np.array(weights), numbered("labeler", agents))
        self.concepts = _all_or_nothing(size)


class WorstLabels(Generator, Fixed, built_in=True):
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
        rule = Mechanism.create(mechanism)
        if self.game not in rule.games:
            raise InputError(f"mechanism: {mechanism!r} is not for the {self.game} game.")
        self._items = Items(numbered("item", points))
        self.concepts = _all_or_nothing(points)
        self.notes = [f"The profile is the worst for {mechanism} that a search found."]
        concepts, weights = self._concept_class(), np.full(agents, 1 / agents)

        def poll_of(bits: Array) -> Poll:
            return Poll(concepts, self._profile_of(bits).labels, weights)

        rng = np.random.default_rng(seed)
        self.profile = self._profile_of(
            annealed_profile(rule, poll_of, (agents, points), steps, rng)
        )

    def _concept_class(self) -> ConceptClass:
        return Explicit(self._items, _all_or_nothing(len(self._items))["rows"])

    def _profile_of(self, bits: Array) -> Profile:
        return Profile(self._items, 1.0 * bits, np.ones(len(bits)), numbered("labeler", len(bits)))


class WorstVote(WorstLabels, built_in=True):
    """The same search for a vote, with `points` voters in each group."""

    name = "worst-vote"
    game = "vote"

    def _concept_class(self) -> ConceptClass:
        return Decision(DECISION)

    def _profile_of(self, bits: Array) -> Profile:
        counts = np.column_stack([bits.sum(axis=1), (~bits).sum(axis=1)])
        return Profile.of_counts(counts, numbered("group", len(bits)))
