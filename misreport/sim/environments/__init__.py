"""The games as environments for reinforcement learning. Only this package needs the `rl` extra."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from misreport.base.errors import missing_extra
from misreport.scenarios.loading import Source, load


def parallel_env(
    scenario: Source,
    control: str | Sequence[str] | None = None,
    *,
    policies: Sequence[str] | None = None,
    rounds: int | None = None,
) -> Any:
    """Make a PettingZoo environment. The agents that you do not control follow their policies.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.
        control: The roles, groups or agents that you play. By default, all who report.
        policies: Names of policies. An action is then the choice of one of them for the round.
        rounds: Replaces the scenario's number of rounds.

    Returns:
        The `ParallelEnv`, in which one step is one round.

    Example:
        >>> observations, infos = misreport.parallel_env("ta-strike").reset(seed=0)
        >>> len(observations)
        12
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
    """Make a Gymnasium environment for one agent, among others who follow their policies.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.
        control: The name of an agent, or of a role or group whose first agent is meant.
        policies: Names of policies. An action is then the choice of one of them for the round.
        rounds: Replaces the scenario's number of rounds.

    Returns:
        The `Env`, in which one step is one round.

    Example:
        >>> env = misreport.gym_env("ta-strike")
        >>> observation, info = env.reset(seed=0)
        >>> observation, reward, terminated, truncated, info = env.step(env.action_space.sample())
        >>> reward <= 0, truncated
        (True, False)
    """
    _check_installed("gym_env")
    from misreport.sim.environments.single import SingleGame

    return SingleGame(load(scenario, rounds=rounds), control, policies)


def _check_installed(purpose: str) -> None:
    if not all(map(find_spec, ("gymnasium", "pettingzoo"))):
        raise missing_extra(purpose, "rl")
