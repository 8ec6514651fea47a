"""Running independent jobs here, or in worker processes that know the user's own classes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from misreport.errors import InputError
from misreport.naming import added_classes

T = TypeVar("T")


def in_order(work: Callable[..., T], tasks: Iterable[tuple[Any, ...]], jobs: int) -> Iterator[T]:
    """`work(*task)` for each task. A result depends on its task alone, wherever it is run."""
    if checked_jobs(jobs) == 1:
        return (work(*task) for task in tasks)
    import joblib

    classes = packed_classes()
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        parallel = joblib.Parallel(jobs, return_as="generator")
        return parallel(joblib.delayed(with_classes)(classes, work, *task) for task in tasks)


def checked_jobs(jobs: int) -> int:
    if type(jobs) is not int or not 1 <= jobs <= 1024:
        raise InputError(f"jobs: must be from 1 to 1,024; got {jobs!r}.")
    return jobs


def packed_classes() -> bytes:
    """Classes from scripts, notebooks and plugin files travel whole; installed ones by name."""
    import cloudpickle

    return cloudpickle.dumps(added_classes())


def with_classes(classes: bytes, work: Callable[..., T], *task: Any) -> T:
    import cloudpickle

    for member in cloudpickle.loads(classes):
        member.register()
    return work(*task)
