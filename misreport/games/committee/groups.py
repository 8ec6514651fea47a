"""Which labeler of a profile belongs to which of the scenario's groups."""

import numpy as np

from misreport.arrays import Array
from misreport.errors import InputError, blame, unknown
from misreport.games.committee.profile import Profile
from misreport.games.committee.schema import Labelers
from misreport.scenarios.groups import Groups
from misreport.scenarios.schema import group_names


def labeler_groups(groups: list[Labelers], profile: Profile, rng: np.random.Generator) -> Groups:
    """Named members first; then counts in order of listing, or shares picked at random."""
    count = len(profile.names)
    of = np.full(count, -1)
    for place, group in enumerate(groups):
        with blame(f"labelers.{place}.members"):
            for member in group.members or ():
                named = _named(member, profile)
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
                raise InputError(f"labelers: the groups need more than the profile's {count}.")
            of[free[:size]] = place
    for place, group in enumerate(groups):
        if group.takes_the_rest:
            of[of < 0] = place
    if left := int((of < 0).sum()):
        raise InputError(
            f"labelers: {left} of the profile's {count} are in no group. "
            "Add a group with no `count`, to take the rest."
        )
    return Groups(group_names("labelers", groups), of)


def _named(member: str, profile: Profile) -> Array:
    """A labeler, or a whole department."""
    for names in (profile.names, profile.departments or ()):
        if member in names:
            return np.flatnonzero(np.array(names) == member)
    raise unknown("labeler or department", member, [*profile.names, *(profile.departments or ())])
