"""Somebody else's aggregator, behind crowd-kit's interface. crowd-kit itself is not needed."""

import copy
import hashlib
import inspect
import textwrap
import traceback
from itertools import count
from typing import Any, ClassVar

import cloudpickle
import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import InputError, counted
from misreport.mechanisms.crowds.aggregator import Aggregator, Consensus, normalised, pinned
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels


class Foreign(Aggregator):
    """The object gets places, not names, as tasks, workers and labels; and a fresh copy each time.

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


def registered(fitter: Any, name: str | None) -> str:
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
