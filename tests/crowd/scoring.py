"""What the tests of advice measure on a crowd."""

from dataclasses import replace

import numpy as np

from misreport import Aggregator
from misreport.mechanisms.crowds.rings import blocs


def accuracy(mechanism, labels, truth):
    outcome = Aggregator.create(mechanism).aggregate(labels)
    return outcome.agreement(np.where(labels.known < 0, truth, -1))


def told(labels, truth, share, seed):
    is_known = np.random.default_rng(seed).random(len(truth)) < share
    return replace(labels, known=np.where(is_known, truth, -1))


def ring_members(labels):
    rings = [bloc.members for bloc in blocs(labels) if bloc.is_ring]
    return np.any([np.zeros(labels.shape[1], bool), *rings], axis=0)
