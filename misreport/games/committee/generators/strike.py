"""Departments' head counts on a strike: a keen minority and a lukewarm majority."""

from typing import Annotated

import numpy as np
from pydantic import Field

from misreport.base.errors import InputError
from misreport.base.ranges import Count, Whole
from misreport.games.committee.generators.base import Generator, check_size
from misreport.games.committee.profile import Profile, numbered

DEPARTMENTS = [
    "History",
    "Sociology",
    "English",
    "Philosophy",
    "Physics",
    "Chemistry",
    "Biology",
    "Mathematics",
    "Economics",
    "Computer Science",
    "Engineering",
    "Business",
]


class Strike(Generator, built_in=True):
    """The first `keen` departments are about 90% for a strike, and the rest about `mu`.

    Support is Beta(18, 2) or has mean `mu` and the given `concentration`; sizes are lognormal
    about `size`; votes are binomial.
    """

    name = "strike"
    game = "vote"

    def __init__(
        self,
        departments: Count = 12,
        keen: Whole | None = None,
        mu: Annotated[float, Field(strict=True, gt=0, lt=1)] = 0.4,
        concentration: Annotated[float, Field(strict=True, ge=0.01, le=1e9)] = 100.0,
        size: Annotated[int, Field(strict=True, ge=1, le=10**9)] = 60,
    ) -> None:
        check_size(departments, 1)
        keen = departments // 3 if keen is None else keen
        if keen > departments:
            raise InputError(f"keen: there are only {departments} departments. Lower it.")
        is_keen = np.arange(departments) < keen
        self._a = np.where(is_keen, 18, concentration * mu)
        self._b = np.where(is_keen, 2, concentration * (1 - mu))
        self._size, few = size, departments <= len(DEPARTMENTS)
        self._names = DEPARTMENTS[:departments] if few else numbered("department", departments)
        self._camps = None if few else ["keen" if flag else "lukewarm" for flag in is_keen]

    def draw(self, rng: np.random.Generator) -> Profile:
        drawn = rng.lognormal(np.log(self._size), 0.3, len(self._a))
        sizes = np.maximum(np.rint(drawn), 1).astype(int)
        ayes = rng.binomial(sizes, rng.beta(self._a, self._b))
        return Profile.of_counts(np.array([ayes, sizes - ayes]).T, self._names, self._camps)
