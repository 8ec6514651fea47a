"""A concept class is repeatable, describes its concepts, and is exact if it says so."""

from collections.abc import Callable

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.classification.concepts import ConceptClass, Items
from misreport.testing.expect import alike, expect, travelled

SLOPES, LISTED = 200, 20_000


def sample_items() -> Items:
    x, y = np.random.default_rng(0).integers(6, size=(2, 8)).astype(float)
    text = [
        "free prize",
        "lunch today",
        "free lunch",
        "claim prize",
        "call me",
        "free call",
        "hi",
        "prize",
    ]
    names = [f"item{number}" for number in range(8)]
    return Items(names, {"x": x, "y": y}, text, ["a", "a", "b", "b", "c", "c", "d", "d"])


def check_concepts(make: Callable[[Items], ConceptClass], items: Items | None) -> None:
    items = items or sample_items()
    concepts = make(items)
    # Whole slopes make ties, where a careless order shows.
    slopes = np.random.default_rng(0).integers(-2, 3, (SLOPES, len(items))) / len(items)
    found = concepts.minimise(slopes)
    expect(np.shape(found) == slopes.shape, concepts, "it must give one concept for each slope")
    expect(np.isin(found, (0, 1)).all(), concepts, "a concept must be a row of zeros and ones")
    if concepts.exact:
        _check_exactness(concepts, slopes, found)
    singly = [concepts.minimise(slope[None])[0] for slope in slopes[:20]]
    others = [twin.minimise(slopes) for twin in (make(items), travelled(concepts))]
    steady = alike(singly, found[:20]) and alike(others, [found] * 2)
    expect(steady, concepts, "it must always break ties the same way")
    words = [concepts.describe(concept) for concept in found[:20]]
    expect(
        all(isinstance(w, str) and w for w in words),
        concepts,
        "it must describe a concept in words",
    )


def _check_exactness(concepts: ConceptClass, slopes: Array, found: Array) -> None:
    listed = concepts.all_concepts(LISTED)
    rivals = found if listed is None else listed
    is_least = alike((slopes * found).sum(axis=1), (slopes @ rivals.T).min(axis=1))
    expect(is_least, concepts, "it sets `exact`, so it must minimise exactly")
    own = concepts.minimise(concepts.costs(1.0 * found).slope)
    expect(alike(own, found), concepts, "a concept must be the best one for its own labels")
