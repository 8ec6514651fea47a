"""How good a crowd's advice is: python -m benchmarks.crowd_advice"""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.harness import data_file
from misreport import Aggregator
from misreport.mechanisms.crowds.confidence import Evidence, confidence, gains_of_another_round
from misreport.mechanisms.crowds.labels import CrowdLabels
from misreport.mechanisms.crowds.suspicion import assessed
from tests.crowd.jobs import job
from tests.crowd.planting import generated, turned, with_ring
from tests.crowd.scoring import accuracy, ring_members, told
from tests.crowd.tables import PUBLIC, arrays, real

DRAWS, FIRST_SEED = 10, 5000
SENT_AGAIN = 2000  # items over all draws, since a tenth of a small table is too few to count on
RIVALS = ("majority", "dawid-skene", "one-coin", "gold-weighted", "anchored")
RINGS = [(share, slips) for share in (0.1, 0.2, 1 / 3) for slips in (0, 0.1)]
Row = dict[str, str]


def chosen_for(labels: CrowdLabels) -> np.ndarray:
    return Aggregator.create("auto").aggregate(labels).chances.argmax(axis=1)


def accuracies(labels: CrowdLabels, truth: np.ndarray, rng: np.random.Generator) -> Row:
    row = {f"`{n}`": f"{accuracy(n, labels, truth):.3f}" for n in (*RIVALS[:2], "auto")}
    draws = [told(labels, truth, 0.1, FIRST_SEED + draw) for draw in range(DRAWS)]
    means = [np.mean([accuracy(n, each, truth) for each in draws]) for n in ("auto", *RIVALS)]
    return row | {"With 10% known: `auto` (best other)": f"{means[0]:.3f} ({max(means[1:]):.3f})"}


def _bands(sure: np.ndarray, right: np.ndarray) -> float:
    """Confidence less accuracy, in the band of 50 items or more where they differ most."""
    bands = np.searchsorted([0.5, 0.7, 0.9, 0.99], sure, "right")
    sizes, gaps = np.bincount(bands), np.bincount(bands, sure - right)
    return max(gaps[sizes >= 50] / sizes[sizes >= 50], key=abs)


def confidences(labels: CrowdLabels, truth: np.ndarray, rng: np.random.Generator) -> Row:
    chosen, votes = chosen_for(labels), labels.votes()
    right, row = chosen == truth, {}
    blind, told_all = (
        confidence(Evidence.of(labels.knowing(answers)), chosen, answers, labels.known)
        for answers in (labels.known, truth)
    )
    for name, sure in (("no truth", blind), ("a truth", told_all)):
        row[f"Confidence less accuracy in the worst band, {name}"] = f"{_bands(sure, right):+.3f}"
    band_errors = [_bands(sure, drawn) for drawn in rng.random((1000, len(sure))) < sure]
    by_luck = np.mean(np.abs(band_errors) >= abs(_bands(sure, right)))
    row["Chance of such a band, were it perfectly calibrated"] = f"{by_luck:.2f}"
    share = votes[np.arange(len(truth)), chosen] / votes.sum(axis=1)
    areas = (f"{roc_auc_score(right, each):.2f}" for each in (blind, share))
    return row | {"AUC for errors, no truth (`share`)": "{} ({})".format(*areas)}


def rings(labels: CrowdLabels, truth: np.ndarray, rng: np.random.Generator) -> Row:
    named, wronged, least = 0, 0, 1.0
    for ring in RINGS * DRAWS:
        joined, members = with_ring(labels, *ring, rng)
        accused = ring_members(joined)
        named += accused[members].mean() > 0.5
        wronged += joined.workloads[accused & ~members].sum() > len(labels.labels) / 50
        least = min(least, accuracy("auto", joined, truth))
    loss = accuracy("auto", labels, truth) - least
    title = f"Planted rings named, of {len(RINGS) * DRAWS}"
    others = "Draws that also name real labelers with over 2% of the labels"
    return {title: str(named), others: str(wronged), "Their worst cost": f"{loss:.3f}"}


def own_rings(labels: CrowdLabels, truth: np.ndarray, rng: np.random.Generator) -> Row:
    named, losses = 0, []
    for ring in RINGS * DRAWS:
        joined, members = turned(labels, *ring, rng)
        named += np.average(ring_members(joined), weights=joined.workloads * members) > 0.5
        losses.append(
            accuracy("auto", joined.without(members), truth) - accuracy("auto", joined, truth)
        )
    title = f"Rings of the table's own labelers named, of {len(losses)}"
    return {
        title: str(named),
        "Their mean cost (worst)": f"{np.mean(losses):.3f} ({max(losses):.3f})",
    }


def suspects(labels: CrowdLabels, truth: np.ndarray, rng: np.random.Generator) -> Row:
    (_, labelers, classes), areas = labels.shape, []
    for _ in range(DRAWS):
        planted = rng.permutation(labelers) < labelers // 10
        rows = planted[labels.labelers]
        guessed = labels.relabelled(rng.integers(classes, size=rows.sum()), rows)
        pushed = labels.relabelled(labels.class_shares.argmax(), rows)
        tables = guessed, replace(guessed, known=truth), pushed
        areas.append([roc_auc_score(planted, assessed(each).suspicion) for each in tables])
    names = "guessers, no truth", "guessers, a truth", "those who give the commonest class"
    return {f"AUC for {n}": f"{a:.2f}" for n, a in zip(names, np.mean(areas, axis=0), strict=True)}


def mended(labels: CrowdLabels, truth: np.ndarray, rng: np.random.Generator) -> Row:
    """Half of each item's labels are kept back, and handed out for the items sent again."""
    counts, tenth = [], len(truth) // 10
    for _ in range(max(DRAWS, SENT_AGAIN // tenth)):
        ranks = pd.Series(rng.random(len(labels.items))).groupby(labels.items).rank().to_numpy()
        is_first = ranks <= np.ceil(np.bincount(labels.items)[labels.items] / 2)
        half = labels.only(is_first)
        chosen, evidence = chosen_for(half), Evidence.of(half)
        sure = confidence(evidence, chosen, half.known, half.known)
        gains = gains_of_another_round(
            evidence, chosen, sure, np.bincount(labels.items) - evidence.sizes
        )
        lists = np.argsort(-gains)[:tenth], rng.permutation(len(truth))[:tenth]
        again = (chosen_for(labels.only(is_first | np.isin(labels.items, s))) for s in lists)
        fixed = [
            ((a == truth) * 1 - (chosen == truth))[s].sum()
            for a, s in zip(again, lists, strict=True)
        ]
        counts.append([*fixed, gains[lists[0]].sum()])
    first, random, expected = np.mean(counts, axis=0)
    return {
        "Errors mended in the first tenth (expected)": f"{first:.1f} ({expected:.1f})",
        "In a random tenth": f"{random:.1f}",
    }


def main() -> None:
    tables = [arrays(real(data_file(""), name)) for name in PUBLIC]
    print(f"| | {' | '.join(PUBLIC)} |\n|---|{'--:|' * len(PUBLIC)}")
    for study in (accuracies, confidences, mended, rings, own_rings, suspects):
        columns = [study(*table, np.random.default_rng(FIRST_SEED)) for table in tables]
        for name in columns[0]:
            print(f"| {name} | {' | '.join(column[name] for column in columns)} |", flush=True)
    for name, make, count in (("crowds", generated, 100), ("jobs", job, 1000)):
        crowds = [make(FIRST_SEED + seed) for seed in range(count)]
        named = sum(ring_members(labels).any() for labels, _ in crowds)
        print(f"On {count:,} generated {name}, a ring is named in {named}.")
        for mechanism in ("auto", "dawid-skene"):
            gains = np.array([accuracy(mechanism, *c) - accuracy("majority", *c) for c in crowds])
            print(
                f"  {mechanism} gains {gains.mean():.3f} on the majority on average and "
                f"{gains.min():.3f} at worst, and loses over 0.02 in {np.sum(gains < -0.02)}."
            )


if __name__ == "__main__":
    main()
