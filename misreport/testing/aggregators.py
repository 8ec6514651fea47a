"""A crowd mechanism is repeatable, keeps the known answers, and lives up to what it claims."""

import numpy as np

from misreport.mechanisms.crowds.aggregator import Aggregator
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels, Names
from misreport.mechanisms.crowds.lies import best_lie
from misreport.testing.expect import alike, expect, travelled

CROWDS, ITEMS, LABELERS, CLASSES = 12, 4, 4, 3


def random_crowd(rng: np.random.Generator) -> CrowdLabels:
    """Sparse, but everyone labels something. The first item's answer is known."""
    given = (rng.random((ITEMS, LABELERS)) < 0.6) | np.eye(ITEMS, LABELERS, dtype=bool)
    items, labelers = given.nonzero()
    names = Names(*([str(n) for n in range(count)] for count in (ITEMS, LABELERS, CLASSES)))
    known = np.array([rng.integers(CLASSES), *[UNKNOWN] * (ITEMS - 1)])
    return CrowdLabels(names, items, labelers, rng.integers(CLASSES, size=len(items)), known)


def check_aggregator(mechanism: Aggregator) -> None:
    rng, copy = np.random.default_rng(0), travelled(mechanism)
    for labels in (random_crowd(rng) for _ in range(CROWDS)):
        outcome = mechanism.aggregate(labels)
        same = alike(outcome.chances, copy.aggregate(labels).chances)
        expect(same, mechanism, "it and a pickled copy must give the same labels one outcome")
        expect(outcome.agreement(labels.known) == 1, mechanism, "it must keep the known answers")
        for labeler in range(LABELERS * mechanism.strategyproof):
            lie = best_lie(labels, labels.labels, labeler, mechanism, outcome)
            expect(not lie.gain, mechanism, "it is called strategyproof, so no single lie may pay")
