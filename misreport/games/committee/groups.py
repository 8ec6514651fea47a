"""Which labeler of a profile belongs to which of the scenario's groups."""

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import unknown
from misreport.games.committee.profile import Profile
from misreport.games.committee.schema import Labelers
from misreport.scenarios.groups import Groups
from misreport.scenarios.picking import picked_groups


def labeler_groups(groups: list[Labelers], profile: Profile, rng: np.random.Generator) -> Groups:
    return picked_groups(groups, len(profile.names), lambda name: _named(name, profile), rng)


def _named(member: str, profile: Profile) -> Array:
    """A labeler, or a whole department."""
    for names in (profile.names, profile.departments or ()):
        if member in names:
            return np.flatnonzero(np.array(names) == member)
    raise unknown("labeler or department", member, [*profile.names, *(profile.departments or ())])
