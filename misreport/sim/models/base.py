"""What the games' models share: rounds, events, feedback and imitation."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import mesa
import numpy as np

from misreport.agents.imitation import Fermi, Network
from misreport.agents.roster import Roster
from misreport.arrays import Array
from misreport.own_code import located
from misreport.scenarios.groups import Groups
from misreport.scenarios.networks import network_of
from misreport.scenarios.schema import Scenario
from misreport.scenarios.schema.common import Group
from misreport.scenarios.sources import Sources
from misreport.sim.streams import Streams

MOST_GROUPS = 40  # whose utilities are followed by round
Lesson = Callable[[], None]


class ReportingModel(mesa.Model):
    """After each step, `metrics` holds the round's figures and `columns` each agent's.

    The scenario is `setting`, because Mesa reserves the name `scenario`.
    """

    groups: Groups
    roster: Roster[Any]
    value_bytes: int  # about what one number of an agent's private data takes on disk

    def __init__(self, setting: Scenario, rng: int | None = None) -> None:
        self.run_seed = setting.seed if rng is None else rng
        super().__init__(rng=self.run_seed)
        self.setting, self.streams, self.round = setting, Streams(self.run_seed), 0
        self.metrics: dict[str, Any] = {}
        self.columns: dict[str, Array] = {}
        self.network: Network | None = None
        self.exact_regret = True
        self._sources = Sources(setting._files)
        self._imitation: Fermi | None = None
        self._lessons: deque[list[Lesson]] = deque()
        self._events: dict[int, list[Any]] = {}
        for event in getattr(setting, "events", ()):
            self._events.setdefault(event.round, []).append(event)

    def step(self) -> None:
        """Play one round."""
        with located(self):
            self._play_round()

    def _play_round(self) -> None:
        raise NotImplementedError

    def read(self, name: str, index: int) -> Any:
        """One agent's value in a column."""
        if name not in self.columns:
            return None
        value = self.columns[name][index]
        return value.item() if value.size == 1 else value.copy()

    def close(self) -> None:
        """Let the model be freed. Mesa 3.3 otherwise keeps every model alive."""
        getattr(mesa.Agent, "_ids", {}).pop(self, None)

    @property
    def adapts(self) -> bool:
        """Whether one round's play can depend on earlier rounds."""
        return self._imitation is not None or any(p.learns for p in self.roster.policies)

    def notes(self) -> list[str]:
        """What was read, and what the results assume."""
        return list(self._sources.notes)

    def warnings(self) -> list[str]:
        late = [round_ for round_ in self._events if round_ > self.setting.rounds]
        return [f"The event of round {min(late):,} falls after the last round."] if late else []

    def remarks(self) -> dict[str, Any]:
        return {"notes": self.notes(), "warnings": self.warnings()}

    def records(self, vectors: bool) -> dict[str, Array | Groups]:
        """The last round, a row for each reporting agent."""
        raise NotImplementedError

    @property
    def width(self) -> int:
        """How many numbers make one agent's private data."""
        raise NotImplementedError

    def _apply(self, event: Any) -> None:
        raise NotImplementedError

    def _enrol(self, groups: Groups, sections: Sequence[Group]) -> None:
        self.groups = groups
        self.roster = Roster(sections[0].family, len(groups.of), self.streams.policies)
        places = [self.roster.enlist(section.policy, section.options) for section in sections]
        self.roster.assign(slice(None), np.array(places)[groups.of])

    def _connect(self, departments: Array, names: Sequence[str]) -> None:
        imitation = self.setting.imitation
        if imitation is None and self.setting.network is None:
            return
        rng = self.streams.network
        self.network = network_of(self.setting, departments, names, self._sources, rng)
        if imitation is not None:
            present = [str(policy) for policy in self.roster.policies]
            options = [
                present.index(name) if name in present else self.roster.enlist(name)
                for name in imitation.policies
            ]
            places = np.array(options or range(len(present)))
            rule = imitation.rate, imitation.selection, imitation.mutation
            self._imitation = Fermi(self.network, *rule, places)

    def _begin_round(self) -> None:
        """Agents copy one another on last round's utilities, and then the round's events happen."""
        if self._imitation is not None and self.round:
            self._imitation.revise(self.roster, self.columns["utility"], self.streams.social)
        self.round += 1
        self.running = self.round < self.setting.rounds
        for event in self._events.get(self.round, ()):
            self._apply(event)

    def _switch_policy(self, event: Any) -> None:
        place = self.roster.enlist(event.policy, event.options)
        self.roster.assign(self.groups.members(event.group), place)

    def _give_feedback(self, lessons: list[Lesson]) -> None:
        feedback = self.setting.feedback
        heard = feedback.share == 1 or self.streams.feedback.random() < feedback.share
        self._lessons.append(lessons if heard else [])
        if len(self._lessons) > feedback.delay:
            for lesson in self._lessons.popleft():
                lesson()

    def _note_groups(self, *utilities: dict[str, float]) -> None:
        for name, share in self.roster.shares().items():
            self.metrics[f"share:{name}"] = share
        for means in utilities:
            if len(means) <= MOST_GROUPS:
                self.metrics.update({f"utility:{name}": mean for name, mean in means.items()})

    def _who(self) -> dict[str, Array | Groups]:
        names = [str(policy) for policy in self.roster.policies]
        distinct = list(dict.fromkeys(names))
        places = np.array([distinct.index(name) for name in names])[self.roster.places]
        return {"group": self.groups, "policy": Groups(distinct, places)}
