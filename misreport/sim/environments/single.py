"""The Gymnasium environment."""

from collections.abc import Sequence
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from misreport.base.errors import InputError
from misreport.scenarios.schema import Scenario
from misreport.sim.environments.parallel import SEEDS
from misreport.sim.environments.policies import Act
from misreport.sim.environments.session import Session


class SingleGame(gymnasium.Env):
    metadata: dict[str, Any] = {"render_modes": []}  # noqa: RUF012

    def __init__(
        self,
        scenario: Scenario,
        control: str | None,
        policies: Sequence[str] | None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode is not None:
            raise InputError(
                f"render_mode: the game draws nothing. Pass None; got {render_mode!r}."
            )
        self._session = Session(scenario, control, policies, most=1)
        ((self.agent, (self.observation_space, self.action_space)),) = self._session.spaces.items()
        given = {"scenario": scenario, "control": control, "policies": policies}
        self.spec = EnvSpec("misreport/Game-v0", f"{__name__}:SingleGame", kwargs=given)

    @property
    def model(self) -> Any:
        """The episode's Mesa model."""
        return self._session.model

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """With a seed, the episode is the run of that seed, and it fixes the later ones too."""
        super().reset(seed=seed)
        seed = int(self.np_random.integers(SEEDS)) if seed is None else seed
        return self._session.reset(seed)[self.agent], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        seen, rewards, infos = self._session.step({(agent := self.agent): action})
        return seen[agent], rewards[agent], False, self._session.is_over, infos[agent].copy()

    def close(self) -> None:
        self._session.close()

    def as_policy(self, act: Act, name: str = "trained") -> str:
        """Register a function from an observation to an action as a policy, and give its name."""
        return self._session.register(act, name, None)
