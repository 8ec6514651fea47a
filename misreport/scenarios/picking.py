"""Groups of people whom a file names, so that the scenario says only who plays how."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame
from misreport.base.ranges import Share, Whole
from misreport.scenarios.groups import Groups
from misreport.scenarios.schema import Name, Players, group_names


class Picked(Players):
    """Some of the profile's people: by name, the next so many, a random share, or the rest."""

    policy: str = "truthful"
    count: Whole | None = None
    share: Share | None = None
    members: list[Name] | None = None

    @property
    def takes_the_rest(self) -> bool:
        return self.count is None and self.share is None and self.members is None

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if sum(size is not None for size in (self.count, self.share, self.members)) > 1:
            raise InputError("give only one of `count`, `share` and `members`.")
        return self


def picked_groups(
    key: str,
    groups: Sequence[Picked],
    count: int,
    find: Callable[[str], Array],
    rng: np.random.Generator,
) -> Groups:
    """Named members first; then counts in order of listing, or shares picked at random.

    `key` is the scenario's for the groups. `find` gives the places of those whom a name stands for.
    """
    of = np.full(count, -1)
    for place, group in enumerate(groups):
        with blame(f"{key}.{place}.members"):
            for member in group.members or ():
                named = find(member)
                if ((of[named] >= 0) & (of[named] != place)).any():
                    raise InputError(f"{member!r} is in two groups. Remove it from one.")
                of[named] = place
    shuffled, shared = rng.permutation(count), 0.0
    for place, group in enumerate(groups):
        size, order = group.count, np.arange(count)
        if group.share is not None:
            # Rounding the running total lets shares that sum to one cover everybody.
            size = int((shared + group.share) * count + 0.5) - int(shared * count + 0.5)
            shared, order = shared + group.share, shuffled
        if size is not None:
            free = order[of[order] < 0]
            if size > len(free):
                raise InputError(f"{key}: the groups need more than the profile's {count}.")
            of[free[:size]] = place
    for place, group in enumerate(groups):
        if group.takes_the_rest:
            of[of < 0] = place
    if left := int((of < 0).sum()):
        raise InputError(
            f"{key}: {left} of the profile's {count} are in no group. "
            "Add a group with no `count`, to take the rest."
        )
    return Groups(group_names(key, list(groups)), of)
