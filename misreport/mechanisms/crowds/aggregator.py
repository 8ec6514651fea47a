"""What every crowd mechanism is: a way from the crowd's labels to one for each item."""

import copy
import hashlib
import inspect
import textwrap
import traceback
from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import count
from typing import Any, ClassVar

import cloudpickle
import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError, counted
from misreport.base.naming import Named, drop_inherited_claims
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels

TIED = 1e-9  # an iteration leaves equal beliefs this far apart


@dataclass(frozen=True, eq=False)
class Consensus:
    """By item and class: the `chances` of being the final label, and the mechanism's `beliefs`."""

    chances: Array
    beliefs: Array

    def agreement(self, classes: Array) -> float:
        """The expected share of items that get these classes, of those that have one."""
        items = np.flatnonzero(classes != UNKNOWN)
        return float(self.chances[items, classes[items]].mean()) if len(items) else np.nan

    def overlap(self, other: "Consensus", items: Array) -> float:
        """The share of these items that get the same label, if both draws use one coin."""
        shared = np.minimum(self.chances[items], other.chances[items]).sum(axis=1)
        return float(shared.mean().round(12)) if len(shared) else np.nan

    def adopted(self, labels: CrowdLabels) -> Array:
        """For each labeler, the expected share of its items that come out as these labels say."""
        return labels.by_labeler(labels.of_each(self.chances))


class Aggregator(Named, ABC):
    """A crowd's mechanism. A subclass writes `beliefs`.

    It is `strategyproof` if a labeler who wants its own labels adopted never gains by a lie.

    Example:
        >>> import numpy as np
        >>> class Count(misreport.Aggregator):
        ...     name = "count"
        ...
        ...     def beliefs(self, labels):
        ...         votes = np.zeros(labels.shape[::2])
        ...         np.add.at(votes, (labels.items, labels.labels), 1)
        ...         return votes
        >>> misreport.testing.check(Count)
    """

    noun = "crowd mechanism"
    strategyproof: ClassVar[bool] = False
    # Whether it learns from known items, and whether it misses its purpose without any.
    uses_known: ClassVar[bool] = False
    needs_known: ClassVar[bool] = False
    # If true, the final label is drawn from the beliefs. Otherwise it is the likeliest.
    draws: ClassVar[bool] = False

    def __init_subclass__(cls, built_in: bool = False) -> None:
        super().__init_subclass__(built_in)
        drop_inherited_claims(cls, Aggregator, {"strategyproof": ("beliefs", "aggregate")})

    @abstractmethod
    def beliefs(self, labels: CrowdLabels) -> Array:
        """A weight of 0 or more for each item and class."""

    def aggregate(self, labels: CrowdLabels) -> Consensus:
        """A tie is a fair draw, and an item whose answer is known gets that answer."""
        items, _, classes = labels.shape
        beliefs = np.array(self.beliefs(labels), dtype=float)
        if beliefs.shape != (items, classes) or not (np.isfinite(beliefs) & (beliefs >= 0)).all():
            raise InputError(
                f"the mechanism '{self}' must give a weight of 0 or more for each item and class: "
                f"{(items, classes)}."
            )
        beliefs = normalised(pinned(beliefs, labels.known))
        likeliest = beliefs >= beliefs.max(axis=1, keepdims=True) - TIED
        return Consensus(beliefs if self.draws else normalised(1.0 * likeliest), beliefs)

    @classmethod
    def wrapping(cls, fitter: Any, name: str | None = None) -> str:
        """Register an object that has crowd-kit's `fit_predict`, and give its name."""
        return _registered(fitter, name)


def normalised(weights: Array) -> Array:
    """Rows that sum to 1. A row of zeros becomes even."""
    sums = weights @ np.ones(weights.shape[-1])
    if not sums.all():
        return normalised(weights + (sums == 0)[..., None])
    return weights / sums[..., None]


def pinned(beliefs: Array, known: Array) -> Array:
    """The same array, with each known item sure of its answer."""
    items = np.flatnonzero(known != UNKNOWN)
    beliefs[items] = np.eye(beliefs.shape[1])[known[items]]
    return beliefs


class Foreign(Aggregator):
    """Somebody else's aggregator, behind crowd-kit's interface. crowd-kit itself is not needed.

    The object gets places, not names, as tasks, workers and labels; and a fresh copy each time.
    Its own labels stand, however it broke its ties. An item that it leaves out is a fair draw.
    """

    fitter: ClassVar[Any]
    digest: ClassVar[str]

    def beliefs(self, labels: CrowdLabels) -> Array:
        return self.aggregate(labels).beliefs

    def aggregate(self, labels: CrowdLabels) -> Consensus:
        import pandas as pd

        (items, _, classes), fitter = labels.shape, copy.deepcopy(self.fitter)
        table = pd.DataFrame(
            {"task": labels.items, "worker": labels.labelers, "label": labels.labels}
        )
        known = pd.Series(labels.known, name="label").rename_axis("task")
        known = known[known != UNKNOWN]
        if self.needs_known and known.empty:
            raise InputError(f"the mechanism '{self}' needs known items. Set `gold` above 0.")
        given = {"true_labels": known} if self.uses_known and not known.empty else {}
        try:
            chosen = fitter.fit_predict(table, **given)
        except Exception as error:
            raise InputError(self._failure(error, labels)) from error
        chosen = chosen.dropna() if isinstance(chosen, pd.Series) else pd.Series([UNKNOWN])
        if not (chosen.index.isin(range(items)).all() and chosen.isin(range(classes)).all()):
            raise InputError(f"fit_predict of '{self}' must return a Series of labels by task.")
        chances = np.zeros((items, classes))
        chances[chosen.index.to_numpy(int), chosen.to_numpy(int)] = 1.0
        beliefs = chances.copy()
        if isinstance(stated := getattr(fitter, "probas_", None), pd.DataFrame):
            beliefs = (
                stated.reindex(range(items), columns=range(classes))
                .fillna(0)
                .to_numpy(float, copy=True)
            )
        return Consensus(*(normalised(pinned(each, labels.known)) for each in (chances, beliefs)))

    def _failure(self, error: Exception, labels: CrowdLabels) -> str:
        cause = textwrap.shorten(f"{type(error).__name__}: {error}", 150, placeholder="…")
        fix = "Mend it, or choose another mechanism."
        tested = labels.labelers[labels.known[labels.items] != UNKNOWN]
        if self.needs_known and (untested := len(np.setdiff1d(labels.labelers, tested))):
            fix = (
                f"No known item was met by {counted(untested, 'labeler')}. If it needs one for "
                "each, raise `gold`, or use gold-weighted."
            )
        *_, place = traceback.extract_tb(error.__traceback__, limit=2)  # in fit_predict itself
        return f"the mechanism '{self}' failed at {place.filename}:{place.lineno} ({cause}). {fix}"


def _registered(fitter: Any, name: str | None) -> str:
    """By default it goes by its class's name, numbered if another object already does."""
    if isinstance(fitter, type) or not callable(getattr(fitter, "fit_predict", None)):
        raise InputError(f"{fitter!r} is no object with a method fit_predict. Pass an instance.")
    digest, known = hashlib.sha256(cloudpickle.dumps(fitter)).hexdigest(), Aggregator.known()
    names = (f"{type(fitter).__name__}{f' {number}' * (number > 1)}" for number in count(1))
    name = name or next(
        n for n in names if n not in known or getattr(known[n], "digest", "") == digest
    )
    if getattr(known.get(name), "digest", "") != digest:
        wanted = inspect.signature(fitter.fit_predict).parameters.get("true_labels")
        members = {
            "name": name,
            "fitter": copy.deepcopy(fitter),
            "digest": digest,
            "uses_known": wanted is not None,
            "needs_known": wanted is not None and wanted.default is wanted.empty,
            "__doc__": f"Your own {type(fitter).__name__}.",
        }
        type(type(fitter).__name__, (Foreign,), members)
    return name
