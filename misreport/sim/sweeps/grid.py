"""The points of a sweep, and the scenarios that are played at each."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from misreport.base import limits
from misreport.base.errors import InputError, blame
from misreport.scenarios import loading
from misreport.scenarios.changes import flattened, kinds_of
from misreport.scenarios.places import with_paths
from misreport.scenarios.schema import Scenario
from misreport.sim.arms import AS_WRITTEN, arms_of
from misreport.sim.sweeps.values import cell_text, cells_of, values_of

# For each varied key, a position in its values.
Point = tuple[int, ...]
SHARED_KEYS = ("game", "format", "replications", "sweep")
NO_ARM = ""


class Trial(NamedTuple):
    """One run of a sweep."""

    point: Point
    arm: str
    replication: int


def with_sweep(scenario: Scenario, vary: Any, compare: bool | None) -> Scenario:
    """The scenario whose [sweep] lists every value, so that it alone describes the sweep."""
    given = scenario.sweep.vary if vary is None else vary
    with scenario.blamed(), blame("sweep.vary"):
        if not isinstance(given, Mapping):
            raise InputError(
                f'give keys with their values, as in {{"bias": [0.1]}}; got {given!r}.'
            )
        if not given:
            raise InputError("nothing is varied. Add, say, --vary seed=1,2,3.")
        listed = {}
        for key, values in flattened(given).items():
            with blame(key):
                if key.partition(".")[0] in SHARED_KEYS:
                    raise InputError("all runs share this key. Set it at the top instead.")
                listed[key] = values_of(values, kinds_of(type(scenario), key))
                # Loading resolved the text as one path, which leaves all but the first astray.
                in_file = vary is None and isinstance(values, str)
                if in_file and key.endswith(".path") and len(listed[key]) > 1:
                    raise InputError('give the paths as a list, such as ["a.csv", "b.csv"].')
    comparing = scenario.sweep.compare if compare is None else compare
    names = {"names": scenario.sweep.names} if scenario.sweep.names else {}
    return loading.vary(scenario, {"sweep": {"vary": listed, "compare": comparing, **names}})


def column_of(key: str) -> str:
    """The column `seed` holds each run's own seed, which is derived from the varied one."""
    return "base_seed" if key == "seed" else key


def place_text(cells: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {cell_text(cell)}" for key, cell in cells.items())


class Grid:
    """Points are made on demand, so a grid is small enough to send to every worker."""

    def __init__(self, scenario: Scenario, as_written: bool = False) -> None:
        """With `as_written`, that arm is played even where a usual arm plays the same."""
        self._as_written = as_written
        self.values, self.compare = scenario.sweep.vary, scenario.sweep.compare
        self.base = loading.vary(scenario, {"sweep": None})
        self.file_names = loading.stored_names(scenario)
        self.cells: dict[str, list[Any]] = {}
        self._latest: tuple[Point, dict[str, Scenario]] | None = None
        with scenario.blamed():
            points = math.prod(map(len, self.values.values()))
            self.check_size(points * len(self._arms_of(self.base)) * scenario.replications)
            for key, values in with_paths(self.values, self.file_names.__getitem__).items():
                with blame("sweep.vary"), blame(key):
                    self.cells[column_of(key)] = cells_of(values)

    @staticmethod
    def check_size(runs: int) -> None:
        with blame("sweep.vary"):
            limits.RUNS.check(runs, "Vary fewer values, or lower `replications`.")

    def points(self) -> Iterator[Point]:
        return product(*(range(len(values)) for values in self.values.values()))

    def arms_at(self, point: Point) -> dict[str, Scenario]:
        if self._latest is None or self._latest[0] != point:
            self._latest = point, self._arms_of(loading.vary(self.base, _at(self.values, point)))
        return self._latest[1]

    def _arms_of(self, scenario: Scenario) -> dict[str, Scenario]:
        arms = arms_of(scenario) if self.compare else {NO_ARM: scenario}
        return arms | {AS_WRITTEN: scenario} if self._as_written else arms

    def cells_at(self, point: Point) -> tuple[Any, ...]:
        return tuple(_at(self.cells, point).values())

    def place(self, point: Point) -> str:
        return place_text(dict(zip(self.values, self.cells_at(point), strict=True)))

    @property
    def label_columns(self) -> list[str]:
        """The columns that tell one run from another."""
        return [*self.cells, *(["arm"] if self.compare else []), "replication"]

    def labels(self, trial: Trial) -> tuple[Any, ...]:
        arm = [trial.arm] if self.compare else []
        return *self.cells_at(trial.point), *arm, trial.replication


def _at(lists: Mapping[str, list[Any]], point: Point) -> dict[str, Any]:
    return {key: lists[key][position] for key, position in zip(lists, point, strict=True)}
