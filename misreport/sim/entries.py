"""The model of a game in which a table fixes what each agent answers, and how many answers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from misreport.agents.own_step import OwnStep
from misreport.agents.policies.base import EntryView
from misreport.agents.roster import Cohort
from misreport.base.arrays import Array
from misreport.base.errors import InputError, unknown
from misreport.scenarios.groups import Groups
from misreport.scenarios.picking import picked_groups
from misreport.sim.lessons import Lesson
from misreport.sim.model import ReportingModel


class EntryModel(ReportingModel):
    """An entry is one answer. Its owner is the agent who gives it."""

    def enrol_named(self, names: Sequence[str]) -> None:
        """Make an agent for each name, in the groups that the scenario picks."""
        role = self.setting.definition.roles[0]

        def find(name: str) -> Array:
            if name not in names:
                raise unknown(role.noun, name, names)
            return np.array([names.index(name)])

        sections, rng = self.setting.reporters, self.streams.setup
        self.enrol(picked_groups(role.key, sections, len(names), find, rng))
        self.reporters.connect(self.groups.of, names, self.sources)
        self.columns["name"] = np.array(names)
        self.make_agents()

    def entries_of(self, cohort: Cohort[Any], owners: Array) -> tuple[Array | slice, Array]:
        """A cohort's entries, and for each of them its owner's place in the cohort."""
        if len(cohort.agents) == len(self.groups.of):
            return slice(None), owners
        places = np.full(len(self.groups.of), -1)
        places[cohort.agents] = np.arange(len(cohort.agents))
        entries = places[owners] >= 0
        return entries, places[owners[entries]]

    def ask_entries(
        self, cohort: Cohort[Any], view: EntryView, real: Array, possible: Any, wanted: str
    ) -> Array:
        """An answer for each of the `real` ones. `wanted` says in words which are `possible`."""
        policy = cohort.policy
        given = self._stepped(view, real) if isinstance(policy, OwnStep) else policy.report(view)
        if np.shape(given) != real.shape or not np.isin(given, possible).all():
            raise InputError(f"the policy '{policy}' must give {wanted}.")
        return np.asarray(given)

    def _stepped(self, view: EntryView, real: Array) -> Array:
        """A report that is missing or of the wrong length is left to be refused."""
        reports = np.full(len(real), np.nan)
        for place, index in enumerate(view.agents.tolist()):
            agent, own = self.reporters[index], view.owners == place
            report = agent.take_turn(view, place)
            if report is None and self.reporters.is_leaving(agent):
                report = real[own]
            if np.shape(report) == (own.sum(),):
                reports[own] = report
        return reports

    def lessons(self) -> Iterator[Lesson]:
        for seen in self.observations:
            if (policy := seen.cohort.policy).learns:
                rows = policy.choices(seen.view), self.columns["utility"][seen.view.agents]
                yield Lesson(policy.learn, seen.view, rows)

    def check_joining(self, kind: Any, count: int) -> None:
        noun = self.setting.definition.roles[0].noun
        raise InputError(f"the table fixes who answered what, so no {noun} can be added.")

    def records(self, vectors: bool) -> dict[str, Array | Groups]:
        names = self.columns["name"].tolist()
        return super().records(vectors) | {"name": Groups(names, np.arange(len(names)))}
