"""A model whose round waits, between observing and deciding, for the actions of some players."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from misreport.agents.roster import ready
from misreport.base import limits
from misreport.base.errors import InputError, blame, unknown
from misreport.base.own_code import located
from misreport.scenarios.schema import Scenario
from misreport.sim.building import model_of
from misreport.sim.environments import policies as outside
from misreport.sim.environments.info import LazyInfo
from misreport.sim.environments.spaces import PolicyChoice, ReporterSpaces
from misreport.sim.model import ReportingModel

FEWEST_ROUNDS = 2  # Gymnasium takes an episode of one step for a fault


@dataclass(frozen=True)
class Player:
    """A player: its place among those who report, or among the learners."""

    index: int
    is_learner: bool
    group: str


class Session:
    """The players are fixed when it is made, by the scenario's own seed, so that spaces are too."""

    model: ReportingModel | None = None

    def __init__(
        self,
        scenario: Scenario,
        control: str | Sequence[str] | None,
        policies: Sequence[str] | None,
        most: int | None = None,
    ) -> None:
        """`most` is how many of the named players to take."""
        game = scenario.definition
        self.scenario = scenario.model_copy(update={"rounds": max(scenario.rounds, FEWEST_ROUNDS)})
        self._families = game.families()
        if game.spaces is None:
            raise InputError(
                f"the {game.name} game declares no `spaces`, so it has no environment."
            )
        with scenario.blamed(), closing(model_of(scenario)) as model:
            _check_fixed(scenario)
            model.open_round()
            self.reporters, *learning = (kind(model) for kind in game.spaces)
            self.learners = learning[0] if learning else None
            if policies is not None:
                self.reporters = self._choosing(policies, len(model.groups.of))
            self.players = dict(list(self._named(model, control).items())[:most])
            limits.CONTROLLED.check(len(self.players), "Control fewer, or write a policy.")
            self.spaces = {name: self._spaces_of(player) for name, player in self.players.items()}

    def _choosing(self, names: Sequence[str], count: int) -> ReporterSpaces:
        if isinstance(names, str) or not names:
            raise InputError(f"policies: give a list of names; got {names!r}.")
        with blame("policies"):
            made: list[Any] = [
                ready(self._families[0], n, None, count, np.random.default_rng(0)) for n in names
            ]
        for policy in made:
            if policy.learns or any(getattr(policy, trait, False) for trait in _SEES_MORE):
                raise InputError(
                    f"policies: '{policy}' learns, or sees more than an agent does. Leave it out."
                )
        return PolicyChoice(self.reporters, made)

    def _named(self, model: Any, control: str | Sequence[str] | None) -> dict[str, Player]:
        roles, groups = self.scenario.definition.roles, model.groups
        players = {
            f"{roles[0].noun}_{n}": Player(n, False, groups.names[g])
            for n, g in enumerate(groups.of.tolist())
        }
        for number, learner in enumerate(self.learners.learners(model) if self.learners else ()):
            players[f"{roles[1].noun}_{number}"] = Player(number, True, learner.group)
        names = {
            name: {name, player.group, roles[player.is_learner].key}
            for name, player in players.items()
        }
        control = roles[0].key if control is None else control
        wanted = {control} if isinstance(control, str) else set(control)
        known = [
            *(role.key for role in roles),
            *(player.group for player in players.values()),
            *players,
        ]
        for stranger in sorted(wanted - set(known), key=str):
            with blame("control"):
                raise unknown("role, group or agent", stranger, known)
        if not wanted:
            raise InputError("control: name at least one role, group or agent.")
        return {name: player for name, player in players.items() if names[name] & wanted}

    def _spaces_of(self, player: Player) -> tuple[Any, Any]:
        """Those of observations and of actions."""
        if player.is_learner and self.learners:
            return self.learners.observation_space(), self.learners.action_space()
        spaces, index = self.reporters, player.index
        return spaces.observation_space(index), spaces.action_space(index)

    # An episode.

    def reset(self, seed: int) -> dict[str, Any]:
        """Start the run that has this seed, and give the first observations."""
        self.close()
        self.model = model = model_of(self.scenario.model_copy(update={"seed": seed}))
        self._names = {
            player.index: name for name, player in self.players.items() if not player.is_learner
        }
        self._policy = outside.outside_policy(outside.Reporting, self._families[0], self.reporters)
        if self._names:
            model.reporters.switch(np.array(list(self._names)), self._policy)
        self._ruling = {
            name: self._rule_for(name) for name, player in self.players.items() if player.is_learner
        }
        return self._opened()

    def _rule_for(self, name: str) -> Any:
        """Until its first action, it announces any rule; nobody plays against that one."""
        assert self.learners is not None and self.model is not None
        policy = outside.outside_policy(outside.Ruling, self._families[1], self.learners)
        policy.action = np.zeros(self.spaces[name][1].shape, self.spaces[name][1].dtype)
        learner = self.learners.learners(self.model)[self.players[name].index]
        learner.policy = policy
        return learner

    def _opened(self) -> dict[str, Any]:
        assert self.model is not None
        self.model.open_round()
        seen = {name: learner.policy.observation for name, learner in self._ruling.items()}
        for view in (o.view for o in self.model.observations if o.cohort.policy is self._policy):
            names = (self._names[agent] for agent in view.agents.tolist())
            seen.update(zip(names, self.reporters.observe(view), strict=True))
        return {name: seen[name] for name in self.players}

    @property
    def is_over(self) -> bool:
        return self.model is None or self.model.round > self.scenario.rounds

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, float], dict[str, Any]]:
        """Play the round, and open the next: the observations, the rewards and the infos."""
        if (model := self.model) is None or self.is_over:
            raise InputError("no episode is being played. Call reset().")
        if not isinstance(actions, Mapping):
            raise InputError("give the actions as a dictionary, with one for each of `agents`.")
        for name in sorted(self.players.keys() ^ actions.keys(), key=str)[:1]:
            problem = "has no action" if name in self.players else "is no agent of this environment"
            raise InputError(f"{name!r} {problem}. Give one action for each of `agents`.")
        checked = {n: outside.checked(self.spaces[n][1], a, n) for n, a in actions.items()}
        self._policy.actions = {index: checked[name] for index, name in self._names.items()}
        for name, learner in self._ruling.items():
            learner.policy.action = checked[name]
        with self.scenario.blamed(), located(model):
            if self._ruling:
                model.observations = model.announce_round()
            model.close_round()
            results = {name: self._result(name) for name in self.players}
            observations = self._opened()
        rewards = {name: reward for name, (reward, _) in results.items()}
        return observations, rewards, {name: info for name, (_, info) in results.items()}

    def _result(self, name: str) -> tuple[float, dict[str, Any]]:
        """A learner with no users in the round gets 0. Figures that are undefined are left out."""
        model, player = self.model, self.players[name]
        assert model is not None
        regret: float | Callable[[], float] | None
        if player.is_learner and self.learners:
            utility, regret = self._ruling[name].utility, self.learners.regret(model)
        else:
            utility = model.read("utility", player.index)
            regret = self.reporters.regret(model, player.index)
        metrics = {key: model.metrics[key] for key in ("round", *model.measured())}
        defined = {
            key: v for key, v in metrics.items() if isinstance(v, Real) and not math.isnan(v)
        }
        if callable(regret):
            return float(utility or 0.0), LazyInfo({"metrics": defined}, regret)
        measured = {} if regret is None else {"regret": regret}
        return float(utility or 0.0), {"metrics": defined, **measured}

    def close(self) -> None:
        if self.model is not None:
            self.model.close()
        self.model = None

    def __del__(self) -> None:
        self.close()  # a search makes many copies, and closes none

    def register(self, act: outside.Act, name: str, agent: str | None) -> str:
        """Make `act` a policy of this name, for the role of the agent; by default, the first's."""
        if agent is not None and agent not in self.players:
            raise unknown("agent", agent, self.players)
        is_learner = self.players[agent or next(iter(self.players))].is_learner
        role = outside.Ruling if is_learner else outside.Reporting
        spaces = self.learners if is_learner else self.reporters
        outside.register_trained(role, self._families[is_learner], spaces, act, name)
        return name


_SEES_MORE = ("watches", "sequential", "spots_known", "agent_class")


def _check_fixed(scenario: Scenario) -> None:
    if scenario.imitation is not None or any(event.policy for event in scenario.events):
        raise InputError(
            "an environment's agents cannot be imitated or given another policy. Remove "
            "`imitation`, and the events that set a `policy`."
        )
