"""From a scenario to the crowd's real labels, and the truth where there is one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array, read_only
from misreport.base.errors import blame
from misreport.games.crowd.reading import read_answer_key, read_crowd
from misreport.games.crowd.schema import CrowdScenario, Generated, LabelFile
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels, Names
from misreport.scenarios.memory import fingerprint, remembered
from misreport.scenarios.readers.answers import HEADINGS, TRUTH, read_answers
from misreport.scenarios.readers.names import as_in_labels, headed
from misreport.scenarios.sources import Sources
from misreport.sim.summaries import Remarks


@dataclass(frozen=True, eq=False)
class Profile:
    """`truth` holds each item's right class, or UNKNOWN."""

    labels: CrowdLabels
    truth: Array
    remarks: Remarks

    def with_known(self, share: float, rng: np.random.Generator) -> CrowdLabels:
        """The labels, with the answers to this share of the items, or to all that have one.

        For one seed, a larger share has all the items of a smaller one.
        """
        answers = self.truth
        if not share:
            return self.labels
        given = rng.permutation(np.flatnonzero(answers != UNKNOWN))[
            : max(1, round(share * len(answers)))
        ]
        known = np.full(len(answers), UNKNOWN)
        known[given] = answers[given]
        return self.labels.knowing(known)

    def among(self, kept: Array) -> "Profile":
        return replace(self, labels=self.labels.among(kept))

    def of_items(self, kept: Array) -> "Profile":
        """With only the items that `kept` marks. Every labeler keeps its place."""
        labels = self.labels.only(kept[self.labels.items])
        names = replace(labels.names, items=np.array(labels.names.items, object)[kept].tolist())
        items = (kept.cumsum() - 1)[labels.items]
        labels = replace(labels, names=names, items=items, known=labels.known[kept])
        return replace(self, labels=labels, truth=self.truth[kept])


def scored(answers: Array, labels: CrowdLabels) -> Array:
    """The answers that count: those that the mechanism was not given."""
    return np.where(labels.known == UNKNOWN, answers, UNKNOWN)


def profile_of(scenario: CrowdScenario) -> Profile:
    with blame("profile"):
        return remembered(f"crowd {fingerprint(scenario, 'profile')}", lambda: _built(scenario))


def _built(scenario: CrowdScenario) -> Profile:
    section = scenario.profile
    profile = (
        _generated(section)
        if isinstance(section, Generated)
        else _read(section, Sources(scenario.files))
    )
    items, labelers, classes = profile.labels.shape
    limits.AGENTS.check(labelers, "Keep fewer labelers.")
    limits.STATE.check(classes * max(items, labelers * classes), "Keep fewer items or classes.")
    read_only(profile.truth)
    return profile


def _read(section: LabelFile, sources: Sources) -> Profile:
    file = section.truth
    beside = [file.label] if file and not file.path and file.label is not None else []
    answers = read_answers(sources.table(section, HEADINGS, *beside), section, beside)
    labels = read_crowd(answers, section)
    sources.gather(answers.table)
    truth, names = labels.known, labels.names
    if file is not None:
        with blame("truth"):
            values = names.items, names.classes
            table = sources.table(file, HEADINGS, values=values) if file.path else answers.table
            item = as_in_labels(table, file.item, answers.titles["item"])
            item = answers.titles["item"] if item is None and not file.path else item
            truth, classes = read_answer_key(table, item, file.label, names, bool(section.classes))
        sources.gather(table)
        labels = replace(labels, names=replace(names, classes=classes))
    elif column := headed(answers.table, TRUTH):
        sources.notes.append(
            f'To score against the column {column!r}, set profile.truth.label = "{column}".'
        )
    return Profile(labels, truth, Remarks(sources.notes, sources.warnings))


def _generated(section: Generated) -> Profile:
    """Workloads are lognormal, and skills follow a beta distribution. Each class is half again as
    common as the next. A labeler's errors favour one class of its own."""
    rng, classes = np.random.default_rng(section.seed), len(section.classes)
    commonness, keenness = 1.5 ** -np.arange(classes), rng.lognormal(size=section.labelers)
    truth = rng.choice(classes, section.items, p=commonness / commonness.sum())
    drawn = rng.choice(
        section.labelers, (section.items, section.per_item), p=keenness / keenness.sum()
    )
    pairs = np.unique(np.arange(section.items)[:, None] * section.labelers + drawn)
    items, people = np.divmod(pairs, section.labelers)
    skills = rng.beta(12 * section.accuracy, 12 * (1 - section.accuracy), section.labelers)
    favourites, careless = (
        rng.integers(classes, size=section.labelers),
        rng.random(section.labelers) < section.careless,
    )
    wrong = (truth[items] + rng.integers(1, classes, len(items))) % classes
    is_habit = (rng.random(len(items)) < 0.5) & (favourites[people] != truth[items])
    labels = np.where(
        rng.random(len(items)) < skills[people],
        truth[items],
        np.where(is_habit, favourites[people], wrong),
    )
    labels = np.where(careless[people], rng.integers(classes, size=len(items)), labels)
    active, labelers = np.unique(people, return_inverse=True)
    names = Names(
        [f"item {n}" for n in range(section.items)],
        [f"labeler {n}" for n in active],
        section.classes,
    )
    crowd = CrowdLabels(names, items, labelers, labels, np.full(section.items, UNKNOWN))
    guessers = careless[active].sum()
    note = f"The crowd is generated: {len(items):,} labels from {len(active):,} labelers, "
    note += f"of whom {guessers:,} guess." if guessers else "none of whom guesses."
    return Profile(crowd, truth, Remarks([note]))


@dataclass(frozen=True)
class CrowdSize:
    """`scored_items` are those with a truth that the mechanism is not given."""

    labels: int
    labelers: int
    items: int
    classes: Sequence[Any]
    known_items: int
    scored_items: int


def size_of(profile: Profile, labels: CrowdLabels) -> CrowdSize:
    items, labelers, _ = labels.shape
    known = int(np.count_nonzero(labels.known != UNKNOWN))
    left = int(np.count_nonzero(scored(profile.truth, labels) != UNKNOWN))
    return CrowdSize(len(labels.labels), labelers, items, labels.names.classes, known, left)


def scoring_remarks(scenario: CrowdScenario, profile: Profile, labels: CrowdLabels) -> Remarks:
    if not scenario.has_truth or size_of(profile, labels).scored_items:
        return Remarks()
    warning = "Every answer in the truth is given away, so none is left to score accuracy on."
    return Remarks(warnings=[warning])
