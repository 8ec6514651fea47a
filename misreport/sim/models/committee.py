"""Labelers report to a committee, whose mechanism picks one concept for all. A vote is the case
of one item with fractional labels."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from misreport.agents.players import Committee, Labeler
from misreport.agents.policies.base import LabelerView
from misreport.agents.roster import Cohort
from misreport.arrays import Array
from misreport.errors import InputError, blame
from misreport.guards import guarded
from misreport.mechanisms.classification.concepts.base import differs
from misreport.mechanisms.classification.dynamics import Turns, fingerprint, one_pass, until_settled
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Poll
from misreport.mechanisms.classification.sampling import sample_poll, virtual_concept
from misreport.naming import built_in
from misreport.scenarios.electorate import electorate_of
from misreport.scenarios.groups import Groups, labeler_groups
from misreport.scenarios.schema import CommitteeScenario
from misreport.sim.models.base import MOST_GROUPS, Lesson, ReportingModel
from misreport.sim.models.scoring import Outcome, checked_lottery, unlabelled_warnings


class CommitteeModel(ReportingModel):
    """`truth` holds the true labels, `honest` what truthful labelers would report this round (a
    sample, if the scenario asks for one), and `table` what they did report."""

    setting: CommitteeScenario
    value_bytes = 1  # labels pack well

    def __init__(self, setting: CommitteeScenario, rng: int | None = None) -> None:
        super().__init__(setting, rng)
        self.electorate = electorate_of(setting)
        population = self.electorate.population
        self.redraw = population.random if setting.redraw is None else setting.redraw
        self.lying_cost = setting.lying_cost
        if not population.same_people and any(group.members for group in setting.labelers):
            raise InputError("labelers: `members` cannot name a random committee. Use `count`.")
        self._draw_profile()
        self.honest = self.table = self.truth
        self._enrol(
            labeler_groups(setting.labelers, self.profile, self.streams.setup), setting.labelers
        )
        names, departments = self.profile.names, self.profile.departments
        if departments is None and population.same_people and len(names) <= MOST_GROUPS:
            self.blocs = Groups.by_name(names)
        else:
            self.blocs = Groups.by_name(departments) if departments else self.groups
        self._connect(
            self.blocs.of if departments else self.groups.of,
            names if population.same_people else (),
        )
        self.labelers = [Labeler(self, index) for index in range(len(names))]
        self.committee = Committee(self, setting.game, setting.mechanism)
        self.outcome: Outcome | None = None
        self.tables: list[bytes] = []  # one fingerprint a round, while the data is held fixed
        self.moving = False
        self._at_rest: object = None
        if setting.sampling is not None:
            with blame("sampling"):
                sample_poll(self.truth, setting.sampling.size, np.random.default_rng(0))

    def _play_round(self) -> None:
        self._begin_round()
        if self.redraw and self.round > 1:
            self._draw_profile()
        self._draw_sample()
        table = self._report_blind()
        table = self._report_watching(table)
        turns = self._report_in_turn(table)
        self.table, self.moving = turns.poll, not turns.settled
        outcome = self._decide()
        concept = self.committee.draw(outcome.lottery, self.streams.channel)
        self._score(outcome, concept, turns)
        self._give_feedback(list(self._lessons_of(self.columns["utility"])))

    @property
    def fixed(self) -> bool:
        """Whether every round has the same private data, so that reports stay on the table."""
        return not self.redraw and self.setting.sampling is None

    def _apply(self, event: Any) -> None:
        if event.mechanism is not None:
            self.committee.mechanism = event.mechanism
        if event.lying_cost is not None:
            self.lying_cost = event.lying_cost
        if event.policy is not None:
            self._switch_policy(event)

    def _draw_profile(self) -> None:
        self.profile = self.electorate.population.draw(self.streams.nature)
        self.truth = self.electorate.poll(self.profile)
        self.columns.update(truth=self.truth.reports, weight=self.truth.weights)

    def _draw_sample(self) -> None:
        sampling, rng = self.setting.sampling, self.streams.sampling
        self.honest = sample_poll(self.truth, sampling.size, rng) if sampling else self.truth

    def _view(self, agents: Array, table: Poll | None) -> LabelerView:
        return LabelerView(
            agents=agents,
            honest=self.honest.reports[agents],
            wishes=self.truth.costs[agents],
            concepts=self.honest.concepts,
            mechanism=self.committee.mechanism,
            lying_cost=self.lying_cost,
            table=table,
            rng=self.streams.policies,
        )

    def _ask(self, cohort: Cohort[Any], agents: Array, table: Poll | None) -> Array:
        view = self._view(agents, table)
        honest = self.honest.reports[agents]
        reports = cohort.checked(cohort.policy.report(view), honest, missing=True)
        reports = np.where(np.isnan(honest), np.nan, reports)
        if not (np.isnan(honest) | ((reports >= 0) & (reports <= 1))).all():
            raise InputError(f"the policy '{cohort.policy}' must report labels from 0 to 1.")
        return reports

    def _report_blind(self) -> Poll:
        reports = (self.table if self.fixed else self.honest).reports.copy()
        for cohort in self.roster.cohorts:
            if cohort.policy.watches:
                reports[cohort.rows] = self.honest.reports[cohort.rows]
            elif not cohort.policy.sequential:
                reports[cohort.rows] = self._ask(cohort, cohort.agents, None)
        return self._poll_of(reports)

    def _report_watching(self, opening: Poll) -> Poll:
        table = opening
        for cohort in self.roster.cohorts:
            if cohort.policy.watches:
                table = table.replacing(cohort.agents, self._ask(cohort, cohort.agents, opening))
        return table

    def _poll_of(self, reports: Array) -> Poll:
        """A table that is already worked out, where there is one with these reports."""
        for known in (self.honest, self.table) if self.fixed else (self.honest,):
            if not differs(reports, known.reports).any():
                return known
        return Poll(self.honest.concepts, reports, self.honest.weights)

    def _report_in_turn(self, table: Poll) -> Turns:
        """One pass a round while the data is fixed; otherwise passes until they settle or cycle."""
        cohorts = [cohort for cohort in self.roster.cohorts if cohort.policy.sequential]
        dice = self.streams.policies.bit_generator
        mechanism, options = self.committee.mechanism, [dict(vars(c.policy)) for c in cohorts]
        situation = table, mechanism, self.lying_cost, cohorts, options, dice.state
        if not cohorts or situation == self._at_rest:
            return Turns(table, [], settled=True)

        def propose(poll: Poll, waiting: Array) -> Array:
            proposals = poll.reports[waiting]
            for cohort in cohorts:
                if (mine := np.isin(waiting, cohort.agents) | (len(cohorts) == 1)).any():
                    proposals[mine] = self._ask(cohort, waiting[mine], poll)
            return proposals

        movers = np.sort(np.concatenate([cohort.agents for cohort in cohorts]))
        turns = (one_pass if self.fixed else until_settled)(table, movers, propose)
        # Our own classes would stay put again in this situation. A user's may depend on anything.
        players = [mechanism, *(cohort.policy for cohort in cohorts)]
        resting = not turns.movers and all(built_in(type(player)) for player in players)
        self._at_rest = situation if resting else None
        return turns

    def _decide(self) -> Outcome:
        mechanism, gold = self.committee.mechanism, self.electorate.population.gold
        outcome = Outcome(self.truth, self.honest, self.table, mechanism, self.lying_cost, gold)
        if self.outcome is None or not self.outcome.repeats(outcome):
            self.outcome = outcome
        return self.outcome

    def _score(self, outcome: Outcome, concept: Array, turns: Turns) -> None:
        self.columns.update(report=self.table.reports, utility=outcome.utilities)
        self.columns.update(lied=outcome.lied, pivotal=outcome.pivotal)
        self.metrics = {"round": self.round, "mechanism": str(outcome.mechanism), **outcome.metrics}
        self.metrics.update(drawn_risk=self.truth.risk(concept), cycled=float(turns.cycled))
        if self.setting.record.regret:
            self.columns["regret"], exact = outcome.regrets
            self.metrics["regret"] = float(self.columns["regret"].mean())
            self.exact_regret &= exact
        if (sampling := self.setting.sampling) is not None:
            virtual = virtual_concept(self.truth, self.honest, sampling.size, self.streams.sampling)
            self.metrics["reference_risk"] = self.truth.risk(virtual)
        if self.fixed:
            self.tables.append(fingerprint(self.table.reports)[:8])
        sides = (self.blocs, self.groups) if len(self.groups.names) > 1 else (self.blocs,)
        self._note_groups(*(side.means(outcome.utilities) for side in sides))

    def _lessons_of(self, utilities: Array) -> Iterator[Lesson]:
        for cohort in self.roster.cohorts:
            if cohort.policy.learns:
                view = self._view(cohort.agents, self.table)
                yield partial(cohort.policy.learn, view, guarded(utilities[cohort.agents]))

    @property
    def width(self) -> int:
        return len(self.profile.items)

    def read(self, name: str, index: int) -> Any:
        return self.profile.names[index] if name == "name" else super().read(name, index)

    def records(self, vectors: bool) -> dict[str, Array | Groups]:
        names, columns = self.profile.names, self.columns
        records = {"name": Groups(names, np.arange(len(names))), **self._who()}
        if self.profile.departments:
            records["department"] = self.blocs
        if self.profile.sizes is not None:
            records["voters"] = self.profile.sizes
        given = ~np.isnan(self.table.reports)
        labelled = given.sum(axis=1).clip(min=1)
        records["truth"] = np.nanmean(columns["truth"], axis=1)
        records["report"] = np.nansum(columns["report"], axis=1) / labelled
        records["changed"] = (
            np.nansum(abs(columns["report"] - self.honest.reports), axis=1) / labelled
        )
        kept = ("weight", "lied", "pivotal", "utility", "regret")
        records.update({name: columns[name] for name in kept if name in columns})
        if vectors and self.width > 1:
            records.update(truth_vector=columns["truth"], report_vector=columns["report"])
        return records

    def notes(self) -> list[str]:
        return [*self.electorate.notes, *super().notes()]

    def warnings(self) -> list[str]:
        lottery, name = self.committee.lottery, str(self.committee.mechanism)
        unlabelled = unlabelled_warnings(self.truth, {} if lottery is None else {name: lottery})
        return [*self.electorate.warnings, *unlabelled, *super().warnings()]

    def remarks_on(self, mechanisms: Sequence[str]) -> dict[str, Any]:
        """The remarks for a result that covers all these mechanisms."""
        names = () if self.truth.shared else mechanisms
        lotteries = {name: checked_lottery(Mechanism.create(name), self.truth) for name in names}
        unlabelled = unlabelled_warnings(self.truth, lotteries)
        warnings = [*self.electorate.warnings, *unlabelled, *super().warnings()]
        return {"notes": self.notes(), "warnings": warnings}
