"""The PettingZoo environment."""

from collections.abc import Mapping
from typing import Any

from gymnasium.utils import seeding
from pettingzoo import ParallelEnv

from misreport.sim.environments.policies import Act
from misreport.sim.environments.session import Session

SEEDS = 2**53  # as many as JSON holds exactly


class ParallelGame(ParallelEnv):
    metadata = {"name": "misreport_v0", "render_modes": []}  # noqa: RUF012
    render_mode = None

    def __init__(self, session: Session) -> None:
        self._session, self._rng = session, seeding.np_random()[0]
        self.possible_agents = list(session.players)
        self.agents: list[str] = []

    @property
    def model(self) -> Any:
        """The episode's Mesa model."""
        return self._session.model

    def observation_space(self, agent: str) -> Any:
        return self._session.spaces[agent][0]

    def action_space(self, agent: str) -> Any:
        return self._session.spaces[agent][1]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        """With a seed, the episode is the run of that seed, and it fixes the later ones too."""
        if seed is not None:
            self._rng = seeding.np_random(seed)[0]
        observations = self._session.reset(int(self._rng.integers(SEEDS)) if seed is None else seed)
        self.agents = list(self.possible_agents)
        return observations, {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        observations, rewards, infos = self._session.step(actions)
        ends = (dict.fromkeys(self.agents, flag) for flag in (False, self._session.is_over))
        terminations, truncations = ends
        self.agents = [] if self._session.is_over else self.agents
        return observations, rewards, terminations, truncations, infos

    def close(self) -> None:
        self._session.close()

    def as_policy(self, act: Act, name: str = "trained", agent: str | None = None) -> str:
        """Register a function from an observation to an action as a policy, and give its name."""
        return self._session.register(act, name, agent)
