"""Generated labeling jobs with no ring, whose designs and faults are mixed at random."""

import numpy as np
import pandas as pd

from tests.crowd.planting import labels_of


def job(seed):
    """The labels and the truth. Items may go out in pages or sorted batches, be hard for all, and
    get a second round by chance, when flagged or when disputed. Some labelers guess or push."""
    rng = np.random.default_rng(seed)
    classes, items = rng.choice([2, 2, 3, 5, 8]), rng.choice([400, 1200])
    labelers, per_item = rng.choice([8, 30, 150, 600]), rng.choice([1, 2, 3, 3, 5, 7])
    shares = rng.choice([1.0, 1.0, 2.0, 6.0]) ** -np.arange(classes) + 0.02 * (classes > 3)
    shares /= shares.sum()
    truth = rng.choice(classes, items, p=shares)
    if rng.random() < 0.25:
        truth = truth[np.argsort(truth + rng.normal(0, 0.4, items))]
    keenness, page = rng.lognormal(size=labelers), rng.choice([1, 1, 20])
    who = np.argsort(rng.exponential(size=(items // page, labelers)) / keenness)[:, :per_item]
    what, who = np.arange(items).repeat(per_item), who.repeat(page, axis=0).ravel()
    label = _labelling(truth, shares, labelers, rng)
    given = label(what, who)
    votes = labels_of(what, who, given, (items, labelers, classes)).votes()
    rounds = 0, 0, rng.random(items) < 0.15, votes[:, 1:].any(axis=1), votes.max(axis=1) < per_item
    again = np.flatnonzero(rounds[rng.integers(5)]).repeat(rng.integers(1, 3))
    regulars = rng.choice(labelers, len(again), p=keenness / keenness.sum())
    second = labelers + np.arange(len(again)) % 4 if rng.random() < 0.5 else regulars
    rows = np.hstack([[what, who, given], [again, second, label(again, second)]])
    what, who, given = pd.DataFrame(rows.T).drop_duplicates([0, 1]).to_numpy().T
    active, who = np.unique(who, return_inverse=True)
    return labels_of(what, who, given, (items, len(active), classes)), truth


def _labelling(truth, shares, labelers, rng):
    """A function from items and labelers to labels. Four expert reviewers follow the labelers."""
    classes, kind = len(shares), rng.integers(4)
    skills = rng.normal(rng.choice([1, 1.7, 2.5]), rng.choice([0.1, 0.5, 0.9]), labelers)
    skills, roles = np.append(skills, [3] * 4), np.append(rng.random(labelers), [0.5] * 4)
    hardness = rng.normal(0, rng.choice([0, 1, 1.5]), len(truth))
    rivals = (truth + rng.integers(1, classes, len(truth))) % classes
    guesses, pushes = roles < rng.choice([0, 0, 0.15, 0.3]), roles > rng.choice([1, 1, 0.85])

    def label(what, who):
        right, count = truth[what], len(what)
        errors = [
            (right + rng.integers(1, classes, count)) % classes,
            rng.choice(classes, count, p=shares),
            (right + rng.choice([-1, 1], count)).clip(0, classes - 1),
            rivals[what],
        ][kind]
        given = np.where(rng.logistic(size=count) < skills[who] - hardness[what], right, errors)
        return np.where(guesses[who], rng.integers(classes, size=count), given) * ~pushes[who]

    return label
