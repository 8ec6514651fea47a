"""A report is a dataset: new labels that make the refitted model land on a chosen vector."""

from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.mechanisms.training.flips import flipped_labels, matched_labels
from misreport.mechanisms.training.linear import MarginClassifier, Ridge
from misreport.mechanisms.training.shifts import shifted_labels
from misreport.mechanisms.training.trainer import Trainer


@dataclass(frozen=True, eq=False)
class Relabeling:
    """The new labels, how many of them differ, and the models fitted before and after."""

    labels: Array
    changed: int
    before: Array
    after: Array


def check_supported(trainer: Trainer) -> None:
    if not isinstance(trainer, Ridge | MarginClassifier):
        problem = f"the {trainer.name} model"
    elif trainer.task.classes > 2:
        problem = f"a target with {trainer.task.classes} classes"
    else:
        return
    raise InputError(
        f"labels cannot be rewritten for {problem}. Use logistic, linear-svm or ridge on two "
        "classes, or ridge on a continuous target."
    )


def relabelings(
    trainer: Trainer, features: Array, labels: Array, axis: Array, target: Array
) -> list[Relabeling]:
    """The first has labels whose model matches `target` along the unit `axis` above all.

    Ridge labels are shifted, and become real numbers. The other models' labels are flipped, and
    they get a second relabeling that aims at the whole of `target`. The table may not be able to
    reach the target, so compare `after` with it.
    """
    check_supported(trainer)
    before = trainer.fit_whole(features, labels)
    with threadpool_limits(1, "blas"):
        if isinstance(trainer, Ridge):
            tried = [shifted_labels(trainer, features, labels, axis, before, target)]
        elif isinstance(trainer, MarginClassifier):
            tried = [
                flipped_labels(trainer, features, labels, axis, before, target),
                matched_labels(trainer, features, labels, before, target),
            ]
    return [
        Relabeling(new, int((new != labels).sum()), before, trainer.fit_whole(features, new))
        for new in tried
    ]
