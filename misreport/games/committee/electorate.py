"""From a vote or labeling scenario to its population, and the concepts that it chooses among."""

import copy
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame
from misreport.base.guards import guarded
from misreport.games.committee.item_files import read_candidates, read_examples
from misreport.games.committee.populations import population_of
from misreport.games.committee.profile import Profile
from misreport.games.committee.schema import CommitteeScenario, Concepts, LabelFile
from misreport.mechanisms.classification.concepts import ConceptClass, Decision, Items
from misreport.mechanisms.classification.poll import Poll
from misreport.scenarios.memory import fingerprint, remembered
from misreport.scenarios.sources import Sources

MOST_KEPT = 4_000_000  # labels of shared draws, each of which counts for a thousand more


class Electorate:
    """Makes the draws of a scenario's private data, and the truthful poll of each."""

    def __init__(self, scenario: CommitteeScenario) -> None:
        self._sources = Sources(scenario.files)
        filed = isinstance(scenario.profile, LabelFile)
        self._positive = scenario.profile.positive if filed else None
        self._section: Concepts | None = getattr(scenario, "concepts", None)
        self._latest: tuple[Items, ConceptClass] | None = None
        self._given: dict[str, Any] | None = None
        self._tuning: list[str] = []
        self.population = population_of(scenario.profile, self._sources)
        if self._section is None and scenario.game == "labeling":
            if self.population.concepts is None:
                raise InputError(
                    'concepts: this key is required. Add, say, concepts = { kind = "any" }; '
                    "`misreport list` shows every kind."
                )
            self._section = Concepts(**self.population.concepts)

    @property
    def notes(self) -> list[str]:
        return [*self._sources.notes, *self.population.notes, *self._tuning]

    @property
    def warnings(self) -> list[str]:
        return self._sources.warnings

    def poll(self, profile: Profile) -> Poll:
        """The truthful reports of one draw."""
        if self._section is None:
            decision = Decision(profile.items)
            decision.sizes = None if profile.sizes is None else guarded(profile.sizes)
            return _poll(decision, profile)
        # A class keeps tables that are slow to make, so it lasts as long as its items do.
        if self._latest is None or self._latest[0] is not profile.items:
            with blame("concepts"):
                concepts = self._concepts(self._section, profile.items)
                self._tuning = concepts.tune(lambda: self._pilot(concepts, profile))
            self._latest = profile.items, concepts
        return _poll(self._latest[1], profile)

    def _pilot(self, concepts: ConceptClass, profile: Profile) -> Array:
        """Where only the labels are drawn afresh, a separate draw of them is used."""
        drawn = self.population.draw(np.random.default_rng(0))
        return _poll(concepts, drawn if drawn.items is profile.items else profile).slope

    def shared_draw(self, seed: int, round_: int, rng: np.random.Generator) -> tuple[Profile, Poll]:
        """A round's draw and its poll. The arms of a comparison make the same draws, so the first
        keeps them, with all that has been solved about them, for the others."""
        if round_ in (draws := _draws_of(self, seed)):
            profile, poll, rng.bit_generator.state = draws[round_]
            return profile, poll
        latest, profile = self._latest, self.population.draw(rng)
        poll = self.poll(profile)
        ours = self.population.built_in and poll.concepts.built_in
        # Where the items are drawn too, each poll has a concept class with tables of any size.
        ours &= self._latest is latest
        if ours and len(draws) < MOST_KEPT // (profile.labels.size + 1000):
            draws[round_] = profile, poll, rng.bit_generator.state
        return profile, poll

    def for_one_model(self, seed: int) -> "Electorate":
        """A user's concept class may have changed since it was built, so no two models share it."""
        if self._section is None:
            return self
        kind = ConceptClass.find(self._section.kind)
        is_seeded = kind.takes_seed and "seed" not in (self._section.model_extra or {})
        options = {"seed": seed % 2**31} if is_seeded else {}  # in scikit-learn's range
        if not kind.built_in:
            return self.afresh(**options)
        return _shared_by_arms(self, **options) if options else self

    def afresh(self, **options: Any) -> "Electorate":
        """A copy that builds its own concept class, with these further options."""
        own = copy.copy(self)
        own._latest, own._section = None, self._section and self._section.model_copy(update=options)
        return own

    def _concepts(self, section: Concepts, items: Items) -> ConceptClass:
        if self._given is None:
            given: dict[str, Any] = {}
            if section.path is not None:
                given["candidates"] = read_candidates(items, section, self._positive, self._sources)
            if section.train is not None:
                given["examples"] = read_examples(section.train, self._sources)
            self._given = given
        made = ConceptClass.create(section.kind, section.model_extra, replace(items, **self._given))
        _ = made.catalogue  # so that a faulty pool is refused before anything runs
        return made


def _poll(concepts: ConceptClass, profile: Profile) -> Poll:
    labels = profile.labels
    if concepts.held_out is not None:
        labels = np.where(concepts.held_out, np.nan, labels)
    return Poll(concepts, labels, profile.weights / profile.weights.sum())


@lru_cache(maxsize=1)
def _draws_of(electorate: Electorate, seed: int) -> dict[int, tuple[Profile, Poll, Any]]:
    """By round: the draw, and where it left the generator, which any later draws go on from."""
    return {}


# The arms of a replication have the same seed, so they share one concept class and its fits.
_shared_by_arms = lru_cache(maxsize=1)(Electorate.afresh)


def electorate_of(scenario: CommitteeScenario, seed: int) -> Electorate:
    key = fingerprint(scenario, "game", "profile", "concepts")
    return remembered(key, lambda: Electorate(scenario)).for_one_model(seed)
