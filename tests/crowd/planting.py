"""Generated crowds of several kinds, and rings planted in a crowd."""

import numpy as np
import pandas as pd

from misreport.mechanisms.crowds.labels import CrowdLabels, Names


def labels_of(items, labelers, labels, shape):
    names = Names(*([str(n) for n in range(count)] for count in shape))
    return CrowdLabels(names, items, labelers, labels, np.full(shape[0], -1))


def generated(seed):
    """The labels and the truth of a crowd with no ring. Seeds give in turn one that is sparse,
    one that is dense, one of unequal classes, and one in which no item has two labels."""
    rng, kind = np.random.default_rng(seed), seed % 4
    classes, items = rng.choice([2, 2, 3, 5, 10]), rng.choice([300, 600, 1000])
    labelers, per_item = [
        (rng.choice([items // 4, items]), rng.choice([2, 3, 5])),
        (rng.integers(4, 15),) * 2,
        (rng.choice([20, 100]), rng.choice([3, 5])),
        (rng.choice([5, 50]), 1),
    ][kind]
    commonness = rng.choice([3.0, 9.0] if kind == 2 else [1.0, 1.5]) ** -np.arange(classes)
    truth = rng.choice(classes, items, p=commonness / commonness.sum())
    keenness = rng.lognormal(size=labelers) ** rng.choice([0, 1])
    who = np.argsort(rng.exponential(size=(items, labelers)) / keenness)[:, :per_item].ravel()
    what = np.arange(items).repeat(per_item)
    usual, evenness = rng.uniform(0.65, 0.9), rng.choice([8, 20, 1000])
    skills = rng.beta(evenness * usual, evenness * (1 - usual), labelers)
    skills[rng.random(labelers) < rng.choice([0, 0.15])] = 1 / classes
    ease = np.where(rng.random(items) < rng.choice([0, 0.2]), 0.4, 1)
    is_right = rng.random(len(what)) < 1 / classes + (skills[who] - 1 / classes) * ease[what]
    given = (truth[what] + ~is_right * rng.integers(1, classes, len(what))) % classes
    active, who = np.unique(who, return_inverse=True)
    return labels_of(what, who, given, (items, len(active), classes)), truth


def with_labels(labels, items, labelers, given):
    """With these labels too, which may come from new labelers."""
    old = labels.items, labels.labelers, labels.labels
    columns = map(np.concatenate, zip(old, (items, labelers, given), strict=True))
    return labels_of(
        *columns, (labels.shape[0], max(labels.shape[1], labelers.max() + 1), labels.shape[2])
    )


def with_ring(labels, share, slips, rng):
    """With six or more new labelers, who give this share of all labels from one random sheet."""
    items, labelers, classes = labels.shape
    count = int(share / (1 - share) * len(labels.labels))
    size, sheet = max(6, count // items + 1), rng.integers(classes, size=items)
    what = np.concatenate([rng.choice(items, count // size, replace=False) for _ in range(size)])
    slipped = (rng.random(len(what)) < slips) * rng.integers(1, classes, len(what))
    who = labelers + np.arange(size).repeat(count // size)
    joined = with_labels(labels, what, who, (sheet[what] + slipped) % classes)
    return joined, np.arange(labelers + size) >= labelers


def turned(labels, share, slips, rng):
    """Its own labelers, with up to this share of all labels, give those from one random sheet."""
    (items, labelers, classes), work = labels.shape, labels.workloads / len(labels.labels)
    order = rng.permutation(np.flatnonzero(work < share / 2))
    members = np.isin(np.arange(labelers), order[work[order].cumsum() <= share])
    rows = members[labels.labelers]
    slipped = (rng.random(rows.sum()) < slips) * rng.integers(1, classes, rows.sum())
    sheet = rng.integers(classes, size=items)
    return labels.relabelled((sheet[labels.items[rows]] + slipped) % classes, rows), members


def as_table(labels, truth):
    columns = labels.items, labels.labelers, labels.labels, truth[labels.items]
    return pd.DataFrame(dict(zip(("task", "worker", "label", "gold"), columns, strict=True)))
