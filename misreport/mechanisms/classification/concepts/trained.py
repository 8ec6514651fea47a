"""A classifier that is refitted to whatever labels are reported."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.base.guards import guarded
from misreport.base.ranges import Positive, Whole
from misreport.mechanisms.classification.concepts.base import ConceptClass
from misreport.mechanisms.classification.concepts.items import Items
from misreport.mechanisms.training.penalty import tuned
from misreport.mechanisms.training.refits import Examples, RefittedModel, refits_of

# The shares of its labels that a labeler tries turning. A dictator needs few, and one of many more.
TURNED = (1 / 256, 1 / 64, 1 / 16, 1 / 4, 1)


class Trained(ConceptClass, built_in=True):
    """A classifier that is refitted to the reported labels, from the items' text or features.

    Each item has the label of its weighted majority, and weighs as much as that majority's lead.
    A share `holdout` of the items is kept from the labelers and the model, to score it on.
    Cross-validation chooses a `penalty` that is not given.
    """

    name = "trained"
    takes_seed = True
    lies_tried = 1 + len(TURNED)

    def __init__(
        self,
        items: Items,
        model: RefittedModel = "logistic",
        penalty: Positive | None = None,
        holdout: Annotated[float, Field(strict=True, ge=0, le=0.9)] = 0.3,
        seed: Whole = 0,
        device: str = "cpu",
    ) -> None:
        import pandas as pd

        super().__init__(items)
        columns = dict(items.features)
        if not columns and items.text is None:
            if items.topics is None:
                raise InputError(
                    "the items have no text and no features to learn from. "
                    "Give them in profile.features."
                )
            columns = {"topic": np.array(items.topics)}
        count = min(round(holdout * len(items)), len(items) - 1)
        held = np.random.default_rng(seed).permutation(len(items)) < count
        self.held_out = guarded(held) if count else None
        examples = Examples(pd.DataFrame(columns), items.text, np.flatnonzero(~held))
        self._refits = refits_of(examples, model, penalty, device, seed)

    @property
    def penalty(self) -> float | None:
        return self._refits.penalty

    def tune(self, pilot: Callable[[], Array]) -> list[str]:
        self._refits, notes = tuned(self._refits, -pilot()[self._refits.training])
        return notes

    def minimise(self, slopes: Array) -> Array:
        return self._refits(-slopes[:, self._refits.training])

    def describe(self, concept: Array) -> str:
        marked = f"{int(concept.sum()):,} of {len(concept):,} items"
        model = self._refits.model.split()[0]  # a user's classifier has a digest after its name
        return f"the {model} model that gives {self.items.positive} to {marked}"

    def lies(self, slope: Array, outcome: Array) -> Array:
        """Its favourite's labels; then its own, with more and more of them turned.

        A model treats like items alike. So to win an item on which it is overruled, a labeler
        gives the label that it wants there to the items most like it.
        """
        features, truth, labelled = self._refits.features, 1.0 * (slope < 0), slope != 0
        wanted = np.abs(slope) * (truth - outcome)
        gains = np.sign(slope) * (features @ (wanted @ features))
        ranked = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]
        lies = np.tile(truth, (self.lies_tried, 1))
        lies[0] = self.minimise(slope[None])[0]
        for lie, share in zip(lies[1:], TURNED, strict=True):
            turned = ranked[: int(np.ceil(share * labelled.sum()))]
            lie[turned] = 1 - lie[turned]
        return lies
