"""Making a scenario's model, for our own commands and for Mesa's users."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import mesa

from misreport.base.own_code import located
from misreport.scenarios.loading import Source, load
from misreport.scenarios.schema import Scenario
from misreport.sim.model import ReportingModel
from misreport.sim.streams import replicated


def model_of(scenario: Scenario) -> Any:
    with scenario.blamed(), located():
        return scenario.definition.model(scenario)


@contextmanager
def opened(scenario: Scenario, paired: bool = False) -> Iterator[Any]:
    """The scenario's model, freed afterwards. Errors inside name the scenario."""
    with scenario.blamed(), closing(model_of(scenario)) as model, located():
        model.is_paired = paired
        yield model


def build_model(scenario: Source, *, rng: int | None = None, **changes: Any) -> Any:
    """Make the scenario's Mesa model, before its first round. Each `step()` plays one round.

    Under `mesa.batch_run`, iteration k plays replication k of the scenario.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.
        rng: The seed, by Mesa's name for it.
        **changes: Keys to set by dotted name, such as `seed=1` or `**{"users.count": 50}`.

    Returns:
        The model. Its `datacollector` gathers each round's metrics.

    Example:
        >>> model = misreport.build_model("ta-strike", mechanism="srd")
        >>> model.step()
        >>> model.round, model.metrics["bound"]
        (1, 2.0)
    """
    seed = changes.pop("seed", None)
    loaded = load(scenario, changes, seed=seed if rng is None else rng)
    model = model_of(loaded if rng is not None else replicated(loaded, _batch_iteration()))
    reporters = {name: partial(_metric, name) for name in ("round", *model.measured())}
    model.datacollector = mesa.DataCollector(model_reporters=reporters)
    model.after_round.append(model.datacollector.collect)
    return model


def _metric(name: str, model: ReportingModel) -> Any:
    return model.metrics.get(name)


def _batch_iteration() -> int:
    """`batch_run` does not tell a model its iteration, and counts on it being unseeded.

    Ours are seeded, so every iteration would be the same run. Each gets the same arguments, perhaps
    in a process of its own, so only the caller's frame tells them apart.
    """
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_globals.get("__name__") == "mesa.batchrunner" and "iteration" in frame.f_locals:
            return int(frame.f_locals["iteration"])
    return 0
