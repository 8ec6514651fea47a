"""Those who report in a model: their groups, policies and network, as they join and leave."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import mesa
import numpy as np

from misreport.agents.imitation import Fermi, Network
from misreport.agents.own_step import OwnStep, agent_class_of
from misreport.agents.players import Reporter
from misreport.agents.roster import Roster
from misreport.agents.turnover import Turnover
from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.errors import InputError
from misreport.scenarios.groups import Groups
from misreport.scenarios.networks import network_of
from misreport.scenarios.schema import Scenario
from misreport.scenarios.sources import Sources
from misreport.sim.streams import Streams


@dataclass(frozen=True)
class _Newcomer:
    group: str
    place: int  # of its policy in the roster


class Reporters:
    """An agent's index is its row in every column. `numbers` holds what the records call each.

    Joining and leaving are noted at once and take effect together in `settle`, between rounds.
    """

    def __init__(self, setting: Scenario, groups: Groups, streams: Streams) -> None:
        self._setting, self._streams, self.groups = setting, streams, groups
        sections, count = setting.reporters, len(groups.of)
        self.roster: Roster[Any] = Roster(sections[0].family, count, streams.policies)
        self._first_places = [self.roster.enlist(s.policy, s.options) for s in sections]
        self.roster.assign(slice(None), np.array(self._first_places)[groups.of])
        self.numbers = np.arange(count, dtype=np.int32)
        self.ever = self._first_count = count
        self.unmade = count  # how many of the scenario's own agents are still to be made
        self.network: Network | None = None
        self.imitation: Fermi | None = None
        self._present: list[Reporter] = []
        self._joining: dict[Reporter, _Newcomer] = {}
        self._leaving: set[Reporter] = set()
        self._expected: _Newcomer | None = None

    def __iter__(self) -> Iterator[Reporter]:
        """Everyone who will play the next round."""
        return iter([a for a in self._present if a not in self._leaving] + [*self._joining])

    def __len__(self) -> int:
        return len(self._present) - len(self._leaving) + len(self._joining)

    def __getitem__(self, index: int) -> Reporter:
        return self._present[index]

    @property
    def is_original(self) -> bool:
        """Whether these are still just the agents that the scenario began with."""
        return len(self.numbers) == self.ever == self._first_count

    def is_leaving(self, agent: Reporter) -> bool:
        return agent in self._leaving

    def connect(self, departments: Array, names: Sequence[str], sources: Sources) -> None:
        """`departments` numbers each agent's block. An edge list calls agents by `names`."""
        imitation = self._setting.imitation
        if imitation is None and self._setting.network is None:
            return
        self.network = network_of(self._setting, departments, names, sources, self._streams.network)
        if imitation is not None:
            present = [str(policy) for policy in self.roster.policies]
            options = [
                present.index(name) if name in present else self.roster.enlist(name)
                for name in imitation.policies
            ]
            places = np.array(options or range(len(present)))
            rule = imitation.rate, imitation.selection, imitation.mutation
            self.imitation = Fermi(self.network, *rule, places)

    def imitate(self, utilities: Array) -> None:
        """Newcomers have no utility yet, so they neither copy nor are copied."""
        if self.imitation is not None:
            if missing := len(self.numbers) - len(utilities):
                utilities = np.append(utilities, np.full(missing, np.nan))
            self.imitation.revise(self.roster, utilities, self._streams.social)

    def switch(self, indices: Array, policy: Any, options: Mapping[str, Any] | None = None) -> None:
        if options and agent_class_of(self.roster.family, policy):
            raise InputError(f"'{policy}' is a class of agent, so its options cannot change later.")
        place = self.roster.enlist(policy, options)
        self._check_able((self._present[index] for index in indices), place)
        self.roster.assign(indices, place)

    def _check_able(self, agents: Any, place: int) -> None:
        policy = self.roster.policies[place]
        if isinstance(policy, OwnStep) and not all(
            isinstance(a, policy.agent_class) for a in agents
        ):
            raise InputError(
                f"'{policy}' is a class of agent, so others cannot switch to it. Make it a group's "
                "policy from the start, or add such agents."
            )

    def usual_place(self, group: str | None) -> int:
        """The place of the policy that most of the group plays, or else that it began with."""
        names = self.groups.names
        number = names.index(group) if group in names else 0
        places = self.roster.places[self.groups.of == number]
        if len(places):
            return int(np.bincount(places).argmax())
        return self._first_places[number if number < len(self._first_places) else 0]

    def check_joining(self, count: int) -> None:
        limits.AGENTS.check(len(self) + count, "Add fewer.")
        if not self._joining:
            self.roster.check_follows(Turnover(np.ones(len(self.numbers), dtype=bool), 1))

    def admit(self, agent: Reporter, group: str | None) -> int | None:
        """The new agent's index, if it is one of the scenario's own; a newcomer gets one later."""
        if self.unmade:
            self.unmade -= 1
            self._present.append(agent)
            return self.ever - self.unmade - 1
        if self._expected is not None:
            self._joining[agent] = self._expected
        elif type(agent).step is mesa.Agent.step:
            self._joining[agent] = self._newcomer(group, self.usual_place(group))
        else:
            self._joining[agent] = self._newcomer(group, self.roster.enlist(OwnStep(type(agent))))
        return None

    @contextmanager
    def welcoming(self, group: str | None, place: int) -> Iterator[None]:
        """Agents who are made inside join this group, with the policy at this place."""
        self._expected = self._newcomer(group, place)
        try:
            yield
        finally:
            self._expected = None

    def _newcomer(self, group: str | None, place: int) -> _Newcomer:
        return _Newcomer(group or self.groups.names[0], place)

    def dismiss(self, agent: Reporter) -> None:
        if agent in self._leaving or (agent not in self._joining and agent.index is None):
            return
        if len(self) == 1:
            raise InputError("this is the last agent who reports, and a game needs one.")
        if self._joining.pop(agent, None) is None:
            if not self._leaving:
                self.roster.check_follows(Turnover(np.arange(len(self.numbers)) != agent.index, 0))
            self._leaving.add(agent)

    def settle(self) -> Turnover | None:
        """Let all who have joined or left do so. None if nobody has."""
        if not (self._joining or self._leaving):
            return None
        newcomers = list(self._joining.values())
        turnover = Turnover(
            np.array([a not in self._leaving for a in self._present]), len(newcomers)
        )
        for agent in self._leaving:
            agent.index = None
        self._present, self._joining, self._leaving = list(self), {}, set()
        for index, agent in enumerate(self._present):
            agent.index = index
        self.roster.follow(turnover, np.array([n.place for n in newcomers], dtype=np.intp))
        names = list(dict.fromkeys([*self.groups.names, *(n.group for n in newcomers)]))
        joined = np.array([names.index(n.group) for n in newcomers], dtype=np.intp)
        self.groups = Groups(names, np.append(self.groups.of[turnover.kept], joined))
        fresh = np.arange(self.ever, self.ever + turnover.added, dtype=np.int32)
        self.numbers = np.append(self.numbers[turnover.kept], fresh)
        self.ever += turnover.added
        self._relink(turnover, joined)
        return turnover

    def _relink(self, turnover: Turnover, groups: Array) -> None:
        if self.network is not None:
            section = self._setting.network
            blocks = groups * (section is not None and section.kind == "department")
            self.network = self.network.after(turnover, blocks, self._streams.network)
            self.imitation = self.imitation and replace(self.imitation, network=self.network)
