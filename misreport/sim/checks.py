"""Slips in a game's rules, caught in its first round and named in the terms of its author."""

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from misreport.base.errors import InputError

if TYPE_CHECKING:
    from misreport.sim.model import ReportingModel

RECORDS_OWN = ("round", "agent", "group", "policy")


def check_observed(model: "ReportingModel", observations: Any) -> None:
    if observations is None:
        raise _slip(model, "observe_round", "return self.show(...)")
    _check_columns(model, "observe_round", "truth")


def check_resolved(model: "ReportingModel") -> None:
    _check_columns(model, "resolve_round", "report", "utility")
    utilities = model.columns["utility"]
    if utilities.ndim > 1 or not np.isfinite(utilities).all():
        raise _slip(model, "resolve_round", "give each agent one finite number as its utility")
    for name in model.measured():
        if not isinstance(model.metrics.get(name), Real | np.bool_):
            raise _slip(model, "resolve_round", f"set metrics[{name!r}] to a number")
    for name, value in model.metrics.items():
        if not isinstance(value, Real | np.bool_ | str):
            raise _slip(model, "resolve_round", f"set metrics[{name!r}] to a number")


def _check_columns(model: "ReportingModel", method: str, *needed: str) -> None:
    count = len(model.groups.of)
    for name in (*needed, *model.columns):
        column = model.columns.get(name)
        if name in RECORDS_OWN:
            raise _slip(model, method, f"give columns[{name!r}] a name that the records do not use")
        if not isinstance(column, np.ndarray) or column.shape[:1] != (count,):
            wanted = f"an array with a row for each of the {count:,} agents"
            raise _slip(model, method, f"set columns[{name!r}] to {wanted}")


def _slip(model: "ReportingModel", method: str, duty: str) -> InputError:
    return InputError(f"{type(model).__name__}.{method} must {duty}.")


def checked_count(count: Any) -> int:
    if not isinstance(count, int | np.integer) or count < 0:
        raise InputError(f"count: must be a whole number from 0; got {count!r}.")
    return int(count)
