"""A report is a dataset: new labels that make the refitted model land on a chosen vector."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.mechanisms.training.flips import flipped_labels, matched_labels
from misreport.mechanisms.training.linear import MarginClassifier, Ridge
from misreport.mechanisms.training.shifts import shifted_labels
from misreport.mechanisms.training.trainer import Trainer

_METHODS: dict[type, Callable[..., Array]] = {
    Ridge: shifted_labels,
    MarginClassifier: flipped_labels,
}


@dataclass(frozen=True, eq=False)
class Relabeling:
    """The new labels, how many of them differ, and the models fitted before and after."""

    labels: Array
    changed: int
    before: Array
    after: Array


def check_supported(trainer: Trainer) -> None:
    if not isinstance(trainer, tuple(_METHODS)):
        problem = f"the {trainer.name} model"
    elif trainer.task.classes > 2:
        problem = f"a target with {trainer.task.classes} classes"
    else:
        return
    raise InputError(
        f"labels cannot be rewritten for {problem}. Use logistic, linear-svm or ridge on two "
        "classes, or ridge on a continuous target."
    )


def relabel(
    trainer: Trainer, features: Array, labels: Array, axis: Array, target: Array
) -> Relabeling:
    """Labels whose model matches `target` along the unit `axis` first, and elsewhere second.

    Ridge labels are shifted, and become real numbers; the other models' labels are flipped.
    The table may not be able to reach the target, so compare `after` with it.
    """
    check_supported(trainer)
    method = next(method for kind, method in _METHODS.items() if isinstance(trainer, kind))
    before = trainer.fit_whole(features, labels)
    with threadpool_limits(1, "blas"):
        rewritten = method(trainer, features, labels, axis, before, target)
    changed = int(np.count_nonzero(rewritten != labels))
    return Relabeling(rewritten, changed, before, trainer.fit_whole(features, rewritten))


def relabelings(
    trainer: Trainer, features: Array, labels: Array, axis: Array, target: Array
) -> list[Relabeling]:
    """That of `relabel`, and where labels are flipped, one that aims at the whole of `target`."""
    found = [relabel(trainer, features, labels, axis, target)]
    if isinstance(trainer, MarginClassifier):
        before = found[0].before
        with threadpool_limits(1, "blas"):
            matched = matched_labels(trainer, features, labels, before, target)
        changed = int(np.count_nonzero(matched != labels))
        found.append(Relabeling(matched, changed, before, trainer.fit_whole(features, matched)))
    return found
