"""The games as environments for reinforcement learning. Only this package needs the `rl` extra."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from misreport.errors import missing_extra
from misreport.scenarios.loading import Source, load


def parallel_env(
    scenario: Source,
    control: str | Sequence[str] | None = None,
    *,
    policies: Sequence[str] | None = None,
    rounds: int | None = None,
) -> Any:
    """A PettingZoo `ParallelEnv`, in which one step is one round.

    `control` names the roles, groups or agents that the caller plays; by default, all who report.
    The others follow their policies. With `policies`, an action of one who reports is the choice
    of one of those for the round.
    """
    _check_installed("parallel_env")
    from misreport.sim.environments.parallel import ParallelGame
    from misreport.sim.environments.session import Session

    return ParallelGame(Session(load(scenario, rounds=rounds), control, policies))


def gym_env(
    scenario: Source,
    control: str | None = None,
    *,
    policies: Sequence[str] | None = None,
    rounds: int | None = None,
) -> Any:
    """A Gymnasium `Env` for one agent, among others who follow their policies.

    That is the first agent of the role or group that `control` names, or the agent of that name.
    """
    _check_installed("gym_env")
    from misreport.sim.environments.single import SingleGame

    return SingleGame(load(scenario, rounds=rounds), control, policies)


def _check_installed(purpose: str) -> None:
    if not all(map(find_spec, ("gymnasium", "pettingzoo"))):
        raise missing_extra(purpose, "rl")
