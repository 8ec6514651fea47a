"""Learning from samples: Mechanisms 3, 8 and 9, and the sample sizes of their theorems."""

import copy
import math

import numpy as np

from misreport.base.arrays import Array, read_only
from misreport.mechanisms.classification.concepts import Decision
from misreport.mechanisms.classification.poll import Poll


def sample_poll(truth: Poll, size: int, rng: np.random.Generator) -> Poll:
    """Honest reports on a fresh sample.

    In a vote each representative polls `size` of its own voters (Mechanism 3). Otherwise all
    label the same `size` items, drawn with replacement (Mechanism 8).
    """
    if isinstance(truth.concepts, Decision):
        decision = copy.copy(truth.concepts)
        decision.sizes = read_only(np.full(len(truth.weights), size))
        return Poll(decision, rng.binomial(size, truth.reports) / size, truth.weights)
    held = truth.concepts.held_out
    offered = np.ones(truth.reports.shape[1], bool) if held is None else ~held
    counts = rng.multinomial(size, offered / offered.sum())
    reports = np.where(counts > 0, truth.reports, np.nan)
    return Poll(truth.concepts.on_sample(counts), reports, truth.weights)


def virtual_concept(truth: Poll, honest: Poll, size: int, rng: np.random.Generator) -> Array:
    """Mechanism 9: each sampled point gets the true label of one labeler, drawn by weight.

    No real mechanism can ask for true labels, so this is a line of reference.
    """
    counts = honest.concepts.sample
    if counts is None:
        share = np.clip(truth.weights @ truth.reports, 0, 1)
        return truth.concepts.minimise(1 - 2 * rng.binomial(size, share)[None] / size)[0]
    asked = rng.multinomial(counts, truth.weights).T
    slope = np.nansum(asked * (1 - 2 * truth.reports), axis=0) / size
    return truth.concepts.minimise(slope[None])[0]


def vote_sample_size(agents: int, epsilon: float, factor: int = 20) -> int:
    """Theorem 3.7: more than 50 ln(20n/ε)/ε². The paper prints 10n; its proof gives 20n."""
    return math.floor(50 / epsilon**2 * math.log(factor * agents / epsilon)) + 1


def truthful_sample_size(agents: int, epsilon: float, vc_dimension: int) -> int:
    """Lemma B.12, for ε-truthful labelers. It omits constants, so it is indicative."""
    growth = math.log(256 * vc_dimension * agents / epsilon**3)
    return math.floor(64 * vc_dimension / epsilon**2 * growth) + 1


def rational_sample_size(epsilon: float, vc_dimension: int) -> int:
    """Theorem 4.11, for purely rational labelers. Also indicative, and free of n."""
    growth = math.log(343 * vc_dimension / epsilon**3)
    return math.floor(49 * vc_dimension / epsilon**2 * growth) + 1
