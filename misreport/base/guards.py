"""Arrays as users' classes get them: read-only, so that no slip can change the truth."""

from typing import Any

import numpy as np

from misreport.base.arrays import Array, freeze


class Guarded:
    """Its arrays stay read-only in a copy, where NumPy would make them writable again."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        freeze(self)


def guarded(values: Any) -> Array:
    """A read-only view. Whoever made the array can still write to it."""
    array = np.asarray(values)
    if array.flags.writeable:
        array = array.view()
        array.setflags(write=False)
    return array


def protect(holder: Any, *names: str) -> None:
    """Make these fields of a frozen dataclass read-only views."""
    fields = vars(holder)
    for name in names:
        fields[name] = guarded(fields[name])
