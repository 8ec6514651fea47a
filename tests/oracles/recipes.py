"""The bundled vote and spam filter, drawn and played by brute force (numpy only)."""

from itertools import product

import numpy as np

from tests.oracles.mechanisms import DICTATORS, first_best, losses

DECISIONS = np.array([[1.0], [0.0]])  # a tie goes to yes
OWNED = ["trade shows", "vendor news", "law seminars", "recruiters"]
AGREED = {"phishing": 0.98, "lotteries": 0.98, "colleagues": 0.02, "invoices": 0.02}
TOPICS = np.repeat([*OWNED, *AGREED], 125)
# Every way to block whole topics, which are in alphabetical order for the sake of ties.
FILTERS = np.array(list(product((0.0, 1.0), repeat=8)))[
    :, np.unique(TOPICS, return_inverse=True)[1]
]


def strike(rng, mu):
    """Shares for a strike, and weights, of four keen departments and eight lukewarm ones."""
    support = np.append(rng.beta(18, 2, 4), rng.beta(100 * mu, 100 * (1 - mu), 8))
    sizes = np.rint(60 * np.exp(0.3 * rng.normal(size=12))).astype(int)
    return (rng.binomial(sizes, support) / sizes)[:, None], sizes / sizes.sum()


def spam(rng, q):
    """Labels and weights of twelve managers, each three of whom want one of the OWNED topics."""
    draws, labels = rng.random(len(TOPICS)), []
    for wanted in np.repeat(OWNED, 3):
        rates = np.array([0.05 if topic == wanted else q for topic in OWNED] + [*AGREED.values()])
        is_spam = np.repeat(rates + 0.05 * rng.normal(size=8), 125) > draws
        labels.append(is_spam != (rng.random(len(TOPICS)) < 0.03))
    weights = np.exp(0.5 * rng.normal(size=12))
    return np.array(labels, dtype=float), weights / weights.sum()


def chances(mechanism, reported, weights):
    """Each concept's chance, from `reported[..., labeler, concept]` losses."""
    certain = np.eye(reported.shape[-1])
    if mechanism == "erm":
        return certain[first_best(weights @ reported)]
    favourites = certain[first_best(reported)]
    if mechanism == "srd":
        squares = (weights @ favourites) ** 2
        return squares / squares.sum(axis=-1, keepdims=True)
    return np.array(DICTATORS[mechanism](list(weights)), dtype=float) @ favourites


def in_turn(mechanism, true, distances, weights):
    """The reported losses once passes of strictly gainful lies, each a concept, settle or cycle."""
    reported, seen = true.copy(), []
    while not any(np.array_equal(reported, earlier) for earlier in seen):
        seen.append(reported.copy())
        for who, own in enumerate(true):
            tables = np.repeat(reported[None], len(distances), axis=0)
            tables[:, who] = distances
            odds = chances(mechanism, tables, weights)
            # Of equally good lies it tells the first that is itself the concept chosen.
            after = odds @ own + 1e-9 * (1 - odds.diagonal())
            if after.min() < chances(mechanism, reported, weights) @ own - 1e-9:
                reported[who] = distances[first_best(after)]
    return reported


def ratio(mechanism, policy, concepts, labels, weights):
    """Risk over the least risk, when all labelers "exaggerate" or play "best-response"."""
    true = losses(concepts, labels)
    distances = (concepts @ (1 - concepts).T + (1 - concepts) @ concepts.T) / concepts.shape[1]
    if policy == "exaggerate":
        reported = distances[first_best(true)]
    else:
        reported = in_turn(mechanism, true, distances, weights)
    return chances(mechanism, reported, weights) @ (weights @ true) / (weights @ true).min()
