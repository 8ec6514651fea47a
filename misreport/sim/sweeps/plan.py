"""Checking a whole grid before any of it runs, and listing its runs."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from misreport.base.errors import blame, listing
from misreport.base.naming import Named, added_classes
from misreport.base.version import __version__
from misreport.scenarios.loading import vary
from misreport.scenarios.places import with_paths
from misreport.scenarios.schema import Scenario
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.building import opened
from misreport.sim.conclusions import Span, spans_of
from misreport.sim.remedies import REMEDY_ARM
from misreport.sim.results import input_hashes
from misreport.sim.sweeps.code_hash import code_hash
from misreport.sim.sweeps.grid import Grid, Trial
from misreport.sim.sweeps.values import Cells
from misreport.sim.workers import one_thread

WORDS_ONLY = {"title", "description"}
UNUSED_IN_BUILDING = {*WORDS_ONLY, "seed", "rounds", "warmup"}


@dataclass(frozen=True, eq=False)
class Plan:
    """`trials` are in the table's order, `inputs` holds each file's hash, and `classes` that of
    each class of the user's that plays. `remedies` says where the remedy arm adopts each."""

    scenario: Scenario
    grid: Grid
    trials: list[Trial]
    inputs: dict[str, str]
    classes: dict[str, str]
    spans: list[Span]
    warnings: list[str]
    remedies: dict[str, list[Cells]]

    @property
    def identity(self) -> str:
        """Equal for sweeps whose runs can be mixed, given equal inputs, wherever those lie."""
        arms = list(dict.fromkeys(trial.arm for trial in self.trials))
        keys = self.scenario.model_dump(mode="json", exclude=WORDS_ONLY)
        settings = _hashed(with_paths(keys, lambda path: self.grid.file_names.get(path, path)))
        return _hashed([__version__, settings, list(self.grid.values), arms])


def plan_of(scenario: Scenario, as_written: bool = False) -> Plan:
    """Every file is read here, and from then on travels with the grid."""
    grid = Grid(scenario, as_written)
    trials: list[Trial] = []
    settings: set[tuple[str, str]] = set()
    repeated: dict[str, None] = {}
    spans: set[Span] = set()
    playing: set[type[Named]] = set()
    remedies: dict[str, list[Cells]] = {}
    # The schema first, for the whole grid, since building is slower.
    with scenario.blamed():
        inputs = input_hashes(scenario)
        for point in grid.points():
            with blame(f"at {grid.place(point)}"):
                for name, arm in grid.arms_at(point).items():
                    inputs.update(input_hashes(arm))
                    spans.update(spans_of([arm]))
                    playing.update(_own_classes(arm))
                    if (setting := (name, _digest(arm, WORDS_ONLY))) in settings:
                        repeated[name] = None
                    settings.add(setting)
                    if name == REMEDY_ARM and not scenario.arms:
                        (learner, *_) = getattr(arm, arm.definition.roles[-1].key)
                        remedies.setdefault(learner.policy, []).append(grid.cells_at(point))
                    trials += [Trial(point, name, k) for k in range(scenario.replications)]
            grid.check_size(len(trials))
        # An arm that is played at only some points would be summed up as if they were all.
        covered = {trial.point for trial in trials if trial.arm == AS_WRITTEN}
        if 0 < len(covered) < len({trial.point for trial in trials}):
            return plan_of(scenario, as_written=True)
        _build_each(grid)
    classes = {f"{member.noun} {member.name!r}": code_hash(member) for member in playing}
    classes = dict(sorted(classes.items()))
    warnings = _warnings(grid, list(repeated))
    return Plan(scenario, grid, trials, inputs, classes, sorted(spans), warnings, remedies)


def _own_classes(scenario: Scenario) -> list[type[Named]]:
    """The user's classes whose names stand anywhere in the scenario."""
    text = json.dumps(scenario.model_dump(mode="json"))
    return [member for member in added_classes() if json.dumps(member.name) in text]


def _build_each(grid: Grid) -> None:
    """Wrong columns, members and dimensions show only when a model is built. Nothing is solved."""
    built: set[str] = set()
    for point in grid.points():
        arms = list(grid.arms_at(point).values())
        # The usual arms differ only in how they play, which the schema has checked.
        for arm in arms if grid.base.arms else (arms[0], arms[-1]):
            small = vary(arm, changes) if (changes := arm.shortcuts()) else arm
            if (setting := _digest(small, UNUSED_IN_BUILDING)) not in built:
                with blame(f"at {grid.place(point)}"), one_thread(), opened(small):
                    built.add(setting)


def _warnings(grid: Grid, repeated: list[str]) -> list[str]:
    if not repeated:
        return []
    if grid.compare:
        return [f"A varied key has no effect on arms that set it themselves: {listing(repeated)}."]
    return ["Some points are the same scenario: a varied key has no effect, or undoes another."]


def _digest(scenario: Scenario, left_out: set[str]) -> str:
    return _hashed(scenario.model_dump(mode="json", exclude=left_out))


def _hashed(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
