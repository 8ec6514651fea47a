"""The Mesa model that every game builds on. A round is observe, decide, resolve."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any, ClassVar

import mesa
import numpy as np

from misreport.agents.imitation import Network
from misreport.agents.own_step import OwnStep, agent_class_of
from misreport.agents.players import Player, Reporter
from misreport.agents.policies.base import CommonPolicy, View
from misreport.agents.roster import Cohort, Roster, checked_rows
from misreport.agents.turnover import Turnover
from misreport.base.arrays import Array, mean_of
from misreport.base.errors import InputError
from misreport.base.own_code import location
from misreport.base.progress import counting_many
from misreport.scenarios.groups import Groups
from misreport.scenarios.schema import Scenario, group_names
from misreport.scenarios.sources import Sources
from misreport.sim.checks import check_observed, check_resolved, checked_count
from misreport.sim.lessons import Lesson, Lessons
from misreport.sim.referee import Referee
from misreport.sim.reporters import Reporters
from misreport.sim.reporting import Reporting
from misreport.sim.streams import Streams

MOST_GROUPS = 40  # whose utilities are followed by round


@lru_cache(maxsize=16)
def _utility_columns(*groups: str) -> list[str]:
    return [f"utility:{name}" for name in groups]


@dataclass(frozen=True, eq=False)
class Observation:
    """What some agents of one cohort are shown. `rows` picks them out of a column."""

    cohort: Cohort[Any]
    rows: Array | slice
    view: Any


class ReportingModel(Reporting, mesa.Model):
    """A game writes `observe_round` and `resolve_round`.

    With two more methods it gets an audit, regret, the common policies, a tournament and the
    environments. `report_space()` gives a `Between` or a `OneOf`. `utilities(reports)` gives each
    agent's true, expected utility in this round, and changes nothing.

    After each step, `metrics` holds the round's figures and `columns` each reporting agent's.
    The scenario is `setting`, because Mesa reserves the name `scenario`.

    Args:
        setting: The scenario.
        rng: A seed, in place of the scenario's.

    Example:
        >>> model = misreport.build_model("ta-strike")
        >>> model.step()
        >>> model.metrics["round"], model.columns["utility"].shape
        (1, (12,))
    """

    reporter_class: ClassVar[type[Reporter]] = Reporter
    # If views show nothing of earlier rounds, fixed policies are known to have settled.
    shows_the_past: ClassVar[bool] = True
    # Other models play the same seed just before or after this one, so draws are worth keeping.
    is_paired = False

    def __init__(self, setting: Scenario, rng: int | None = None) -> None:
        self.run_seed = setting.seed if rng is None else rng
        super().__init__(rng=self.run_seed)
        self.setting, self.streams, self.round = setting, Streams(self.run_seed), 0
        self.metrics: dict[str, Any] = {}
        self.columns: dict[str, Array] = {}
        self.observations: list[Observation] = []
        self.sources = Sources(setting.files)
        self.exact_regret = True
        # Called with the model after each round.
        self.after_round: list[Callable[[Any], None]] = []
        self._lessons = Lessons(setting.feedback, self.streams.feedback)
        self._bystanders: dict[mesa.Agent, None] = {}
        self._in_round, self._last_id = False, 0
        self._shares: tuple[object, dict[str, float]] = None, {}  # and the cohorts that they are of
        self._events: dict[int, list[Any]] = {}
        for event in setting.events:
            self._events.setdefault(event.round, []).append(event)
        self._referee = Referee(self) if setting.definition.is_refereed else None
        self.populate()
        self._unread_keys = set(type(setting).model_fields) - set(dir(self))

    # The rules of a round.

    def step(self) -> None:
        """Play one round."""
        try:
            self.open_round()
            self.close_round()
        except Exception as error:
            location(error, self.round)
            raise

    def open_round(self) -> None:
        """The round up to where the players decide. An environment waits here for its actions."""
        try:
            self.begin_round()
            self.observations = self.observe_round()
        except BaseException:
            self._in_round = False
            raise

    def close_round(self) -> None:
        """The rest of it."""
        try:
            reports = self.decide_round(self.observations)
            self.metrics = {"round": self.round}
            # Before the round is resolved, since that may change what reports would pay.
            regrets = self._referee.regrets(reports) if self._referee else None
            self.resolve_round(reports)
            if regrets is not None:
                self.columns["regret"], self.metrics["regret"] = regrets, mean_of(regrets)
        finally:
            self._in_round = False
        self.end_round()

    def begin_round(self) -> None:
        """Agents copy one another on last round's utilities, and then the round's events happen."""
        for key in self._unread_keys & vars(self).keys():
            self._unread_keys.remove(key)
            fix = "Pass it to build_model, or change it with an event."
            warnings.warn(f"Setting model.{key} does not change the game. {fix}", stacklevel=2)
        self.settle()
        if self.round:
            self.reporters.imitate(self.columns["utility"])
        self.round += 1
        self.running = self.round < self.setting.rounds
        for event in self._events.get(self.round, ()):
            self.apply(event)
        if self._bystanders or self.round in self._events:
            self._step_bystanders()
        self._in_round = True

    def observe_round(self) -> list[Observation]:
        """Draw the private data into `columns["truth"]`, and show each cohort what it may know."""
        raise NotImplementedError

    def decide_round(self, observations: list[Observation]) -> Array:
        """Everyone's reports, in the shape of the truth."""
        if self.round == 1:
            check_observed(self, observations)
        if self._referee is not None:
            return self._referee.decide(observations)
        truth = self.columns["truth"]
        reports = np.empty(truth.shape)
        for seen in observations:
            reports[seen.rows] = self.ask(seen.cohort, seen.view, truth[seen.rows])
        return reports

    def resolve_round(self, reports: Array) -> None:
        """Act on the reports: set the columns "report" and "utility", and add to `metrics`."""
        raise NotImplementedError

    def theorem(self, size: int) -> str | None:
        """The name of a proof that no group of this size can gain by lying, if there is one."""
        return None

    def end_round(self) -> None:
        """Note how each policy and group did, and let those who learn hear of it."""
        if self.round == 1:
            check_resolved(self)
        # These names and shares seldom change, and remaking them slows a small game by 4%.
        if self._shares[0] is not (cohorts := self.roster.cohorts):
            self._shares = cohorts, {f"share:{p}": s for p, s in self.roster.shares().items()}
        self.metrics.update(self._shares[1])
        for means in self.group_utilities():
            if len(means) <= MOST_GROUPS:
                self.metrics.update(zip(_utility_columns(*means), means.values(), strict=True))
        self._lessons.give(list(self.lessons()))
        for listener in self.after_round:
            listener(self)

    # What a game may use or change in a round.

    def fill(self, name: str, make: Callable[[Array], Array]) -> Array:
        """A column that agents keep. `make` gives the rows of those who have none yet.

        If the scenario sets `redraw`, nobody keeps a truth.
        """
        redrawn = name == "truth" and self.setting.redraw
        held = self.columns[name] if name in self.columns and not redrawn else np.empty(0)
        if len(lacking := np.arange(len(held), len(self.groups.of))):
            made = make(lacking)
            held = self.columns[name] = np.concatenate([held, made]) if len(held) else made
        return held

    def group_keys(self, agent: int) -> Any:
        """The scenario's entry for an agent's group. A group that it lacks takes the first's."""
        sections, group = self.setting.reporters, self.groups.of[agent]
        return sections[group if group < len(sections) else 0]

    def show(self, view_of: Callable[[Array], View]) -> list[Observation]:
        """An observation for each cohort, given the view of any agents."""
        return [Observation(c, c.rows, view_of(c.agents)) for c in self.roster.cohorts]

    def ask(self, cohort: Cohort[Any], view: Any, honest: Array, gaps: bool = False) -> Array:
        """The reports of the agents in a view. They take the shape of the `honest` ones."""
        policy = cohort.policy
        stepping = isinstance(policy, OwnStep)
        reports = self._step_each(policy, view, honest) if stepping else policy.report(view)
        return checked_rows(policy, "reports", reports, honest, missing=gaps)

    def _step_each(self, policy: OwnStep, view: View, honest: Array) -> Array:
        reports = np.array(honest, dtype=float)
        for row, index in enumerate(view.agents):
            agent = self.reporters[index]
            report = agent.take_turn(view, row)
            if report is not None:
                report = np.reshape(report, -1) if np.size(report) == reports[row].size else report
                like = reports[row].reshape(-1)
                checked = checked_rows(policy, "a report", report, like, missing=True)
                reports[row] = self.as_column(checked).reshape(reports[row].shape)
            elif not self.reporters.is_leaving(agent):
                raise InputError(f"the step of '{policy}' made no report. Set self.report in it.")
        return reports

    def _step_bystanders(self) -> None:
        """Mesa agents who play no role, such as a regulator, step before the others observe."""
        for agent in list(self._bystanders):
            if agent in self._bystanders:
                agent.step()
            if vars(agent).get("report") is not None:
                base = f"misreport.{self.reporter_class.__name__}"
                raise InputError(f"{type(agent).__name__} has a report. To play, subclass {base}.")
        self.settle()

    def apply(self, event: Any) -> None:
        """Make an event's changes. A game that has events of its own extends this."""
        if event.policy is not None and event.group in (None, *self.groups.names):
            self.reporters.switch(self.groups.members(event.group), event.policy, event.options)

    def group_utilities(self) -> list[dict[str, float]]:
        """Mean utilities by name, for each way of grouping the players."""
        return [self.groups.means(self.columns["utility"])]

    def lessons(self) -> Iterator[Lesson]:
        for seen in self.observations:
            if seen.cohort.policy.learns:
                rows = (self.columns[name][seen.view.agents] for name in ("report", "utility"))
                yield Lesson(seen.cohort.policy.learn, seen.view, tuple(rows))

    @property
    def adapts(self) -> bool:
        """Whether one round's play can depend on earlier rounds."""
        remembering = OwnStep | CommonPolicy
        learning = any(p.learns or isinstance(p, remembering) for p in self.roster.policies)
        copying = self.reporters.imitation is not None
        return self.shows_the_past or learning or copying or bool(self._bystanders)

    # The agents.

    def populate(self) -> None:
        """Make the scenario's agents. By default each group has its `count`."""
        self.enrol()
        self.reporters.connect(self.groups.of, (), self.sources)
        self.make_agents()

    def enrol(self, groups: Groups | None = None) -> None:
        """Give the reporting agents their groups and policies."""
        key, sections = self.setting.definition.roles[0].key, self.setting.reporters
        groups = groups or Groups.counted(group_names(key, sections), [s.count for s in sections])
        self.reporters = Reporters(self.setting, groups, self.streams)

    def make_agents(self) -> None:
        """Make a Mesa agent for each of those enrolled."""
        makers = [
            self._maker(section.policy, section.options) for section in self.setting.reporters
        ]
        groups = self.groups.of.tolist()
        for group in counting_many("Making agents", groups, len(groups)):
            kind, options = makers[group]
            kind(self, **options)

    def _maker(self, policy: Any, options: Mapping[str, Any] | None) -> tuple[Any, dict[str, Any]]:
        own = agent_class_of(self.roster.family, policy)
        if own is None:
            return self.reporter_class, {}
        if isinstance(policy, str):
            return own, self.roster.family.find(policy).check(options or {})
        named = self.roster.family.known().get(str(policy))
        given = policy.options_given
        return own, named.check(given) if agent_class_of(None, named) is own else given

    def add_agents(
        self,
        count: int,
        policy: Any = None,
        *,
        group: str | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> list[Any]:
        """Add agents who report from the next round on, and return them.

        `policy` is a name, an instance, or a class of agent with its own `step`; by default, what
        most of the group plays. `group` may be a new name; by default it is the first group.
        """
        checked_count(count)
        if isinstance(policy, type) and issubclass(policy, Reporter):
            policy, options = OwnStep(policy, options), None
        elif policy is None:
            policy = self.roster.policies[self.reporters.usual_place(group)]
            policy = str(policy) if options else policy
        elif options and not isinstance(policy, str):
            raise InputError("options go with a policy's name. An instance already has its own.")
        kind, given = self._maker(policy, options)
        self.check_joining(kind, count)
        place = self.reporters.roster.enlist(policy, options)
        with self.reporters.welcoming(group, place):
            newcomers = [kind(self, **given) for _ in range(count)]
        self.settle()
        return newcomers

    def check_joining(self, kind: type[Reporter], count: int) -> None:
        """Raise an InputError if so many agents of this class cannot join."""
        if not issubclass(kind, self.reporter_class):
            base = f"misreport.{self.reporter_class.__name__}"
            raise InputError(f"{kind.__name__} cannot play {self.setting.game}. Subclass {base}.")
        self.reporters.check_joining(count)

    def settle(self) -> None:
        """Let those who have joined or left do so, unless a round is being played."""
        if not self._in_round and (turnover := self.reporters.settle()) is not None:
            self.follow(turnover)

    def follow(self, turnover: Turnover) -> None:
        """Bring whatever is kept by agent into line. A column has no rows yet for newcomers."""
        self.columns = {
            n: column[turnover.kept[: len(column)]] for n, column in self.columns.items()
        }
        self._lessons.keep(turnover.kept)
        if self._referee is not None:
            self._referee.forget()
        self.observations = []

    @property
    def groups(self) -> Groups:
        return self.reporters.groups

    @property
    def roster(self) -> Roster[Any]:
        return self.reporters.roster

    @property
    def network(self) -> Network | None:
        """Its graph's nodes are the agents' indices."""
        self.settle()
        return self.reporters.network

    def read(self, name: str, index: int) -> Any:
        """One agent's value in a column."""
        if index >= len(self.columns.get(name, ())):
            return None
        value = self.columns[name][index]
        return value.item() if value.size == 1 else value.copy()

    def as_column(self, report: Array) -> Array:
        """An agent's own report, as the model's columns hold it."""
        return report

    # Mesa's own hooks.

    def register_agent(self, agent: mesa.Agent) -> None:
        super().register_agent(agent)
        self._last_id = agent.unique_id
        if not isinstance(agent, Player):
            self._bystanders[agent] = None
            for name in ("group", "utility", "regret"):
                if not hasattr(type(agent), name):
                    vars(agent).setdefault(name, None)

    def deregister_agent(self, agent: mesa.Agent) -> None:
        super().deregister_agent(agent)
        self._bystanders.pop(agent, None)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        # Mesa 3.3 counts agents outside the model, so a copy would start again from 1.
        getattr(mesa.Agent, "_ids", {})[self] = count(self._last_id + 1)

    def close(self) -> None:
        """Let the model be freed. Mesa 3.3 otherwise keeps every model alive."""
        getattr(mesa.Agent, "_ids", {}).pop(self, None)
