"""A population read from a file of people's labels."""

from dataclasses import replace

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame, unknown
from misreport.games.committee import schema
from misreport.games.committee.item_files import places_of, read_gold, with_features
from misreport.games.committee.label_tables import WEIGHT, LabelTable, read_labels, read_weights
from misreport.games.committee.profile import Fixed, Population, Profile
from misreport.mechanisms.classification.concepts import Items
from misreport.scenarios.readers.answers import HEADINGS, LABELER
from misreport.scenarios.readers.names import as_in_labels
from misreport.scenarios.sources import Sources

UNGUARANTEED = (
    "The labelers did not all label the same items, so this runs without guarantee: no proven "
    "bound on the ratio applies. Each labeler's weight is spread over its own labels, so a label "
    "counts 1 ÷ its labeler's labels, and an item need not go to its plain majority."
)


class Committees(Population):
    """A few of the labelers, picked at random. The rest lend their labelings as `others`."""

    same_people = False

    def __init__(self, everyone: Profile, size: int) -> None:
        self._everyone, self._size = everyone, size

    def draw(self, rng: np.random.Generator) -> Profile:
        rows = rng.choice(len(self._everyone.names), self._size, replace=False)
        return _committee_of(self._everyone, np.sort(rows))


def _committee_of(everyone: Profile, rows: Array) -> Profile:
    names, labels = everyone.names, everyone.labels
    outside = {names[row]: labels[row] for row in np.setdiff1d(np.arange(len(names)), rows)}
    items = replace(everyone.items, others={**everyone.items.others, **outside})
    return Profile(items, labels[rows], everyone.weights[rows], [names[row] for row in rows])


def from_label_file(section: schema.LabelFile, sources: Sources) -> Population:
    table = sources.table(section, HEADINGS)
    answers = read_labels(table, section, section.positive)
    sources.gather(table)
    picked = _picked(answers, section.labelers)
    kept = _kept_items(answers, picked, section.sparse, table.name, sources)
    # "1 for 32 items" would read as a count.
    positive = answers.positive if answers.positive[0].isalpha() else f"label {answers.positive}"
    items = Items([answers.items[column] for column in kept], positive=positive)
    items = with_features(items, section.features, sources, answers.titles["item"])
    weights = np.ones(len(answers.labelers))
    with blame("weights"):
        weights[picked] = _weights(answers, picked, section, sources)
    everyone = Profile(items, answers.labels[:, kept], weights, answers.labelers)
    profile = _committee_of(everyone, picked)

    population: Population = Fixed(profile)
    if section.committee is not None:
        if section.committee > len(picked):
            raise InputError(f"committee: there are only {len(picked)} labelers. Lower it.")
        population = Committees(profile, section.committee)
    population.spellings = answers.negative, answers.positive
    if section.truth is not None:
        with blame("truth"):
            population.gold = read_gold(items, section, answers.titles["item"], sources)
    return population


def _picked(answers: LabelTable, wanted: list[str] | None) -> Array:
    rows = {name: row for row, name in enumerate(answers.labelers)}
    for name in wanted or ():
        if name not in rows:
            with blame("labelers"):
                raise unknown("labeler", name, rows)
    return np.array([rows[name] for name in dict.fromkeys(wanted or rows)])


def _kept_items(
    answers: LabelTable, picked: Array, sparse: str, file: str, sources: Sources
) -> Array:
    given = ~np.isnan(answers.labels[picked])
    touched, shared = np.flatnonzero(given.any(axis=0)), np.flatnonzero(given.all(axis=0))
    if len(shared) < len(touched) and sparse == "keep":
        sources.warnings.append(UNGUARANTEED)
        return touched
    if len(shared) < len(touched) and (sparse == "refuse" or not len(shared)):
        raise InputError(
            f"{file}: the labels are sparse: these {len(picked):,} labelers share "
            f"{len(shared):,} of {len(touched):,} items, and the guarantees need everyone to label "
            f'the same items. Set sparse = "shared" to keep the items that they share'
            f'{_overlap_hint(answers)}; or set sparse = "keep" to run without guarantee. To '
            'aggregate sparse labels and stress-test them, use game = "crowd".'
        )
    if dropped := len(answers.items) - len(shared):
        sources.notes.append(
            f"{file}: kept the {len(shared):,} items that all {len(picked):,} chosen labelers "
            f"labelled, and left out {dropped:,}."
        )
    return shared


def _overlap_hint(answers: LabelTable, size: int = 3) -> str:
    """A few labelers who overlap well, picked greedily."""
    given = ~np.isnan(answers.labels)
    shared = np.ones(given.shape[1], dtype=bool)
    chosen: list[int] = []
    for _ in range(min(size, len(given))):
        overlaps = (given & shared).sum(axis=1)
        overlaps[chosen] = -1
        if overlaps.max() < 1:
            break
        chosen.append(int(overlaps.argmax()))
        shared &= given[chosen[-1]]
    names = ", ".join(f'"{answers.labelers[row]}"' for row in chosen)
    return f" (with labelers = [{names}] that is {shared.sum():,})" if len(chosen) > 1 else ""


def _weights(
    answers: LabelTable, picked: Array, section: schema.LabelFile, sources: Sources
) -> Array:
    names = [answers.labelers[row] for row in picked]
    given, source = section.weights, "this table"
    if given is None:
        return np.ones(len(names))
    if isinstance(given, schema.WeightFile):
        table = sources.table(given, LABELER | WEIGHT)
        labeler = as_in_labels(table, given.labeler, answers.titles["labeler"])
        given, source = read_weights(table, labeler, given.weight), table.name
        table.summarise(f"the weights of {len(given):,} labelers.")
        sources.gather(table)
    return np.array(list(given.values()))[places_of(names, list(given), "labeler", source)]
