"""A round of a vote or a labeling."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

import numpy as np

from misreport.agents.players import Reporter
from misreport.agents.roster import Cohort
from misreport.agents.turnover import Turnover
from misreport.base.arrays import Array
from misreport.base.errors import InputError, blame
from misreport.games.committee.electorate import electorate_of
from misreport.games.committee.held_out import HeldOutLog
from misreport.games.committee.players import Committee, Labeler
from misreport.games.committee.policies.base import LabelerView
from misreport.games.committee.reporting import CommitteeReporting
from misreport.games.committee.scoring import RoundOutcome
from misreport.mechanisms.classification.concepts.base import differs
from misreport.mechanisms.classification.dynamics import Turns, one_pass, until_settled
from misreport.mechanisms.classification.mechanism import Mechanism
from misreport.mechanisms.classification.poll import Poll
from misreport.mechanisms.classification.sampling import sample_poll, virtual_concept
from misreport.mechanisms.incentives.spaces import Between, OneOf, ReportSpace
from misreport.scenarios.groups import Groups
from misreport.scenarios.picking import picked_groups
from misreport.sim.intervals import means_of
from misreport.sim.lessons import Lesson
from misreport.sim.model import MOST_GROUPS, Observation, ReportingModel

FEW_MOVERS = 20


class CommitteeModel(CommitteeReporting, ReportingModel):
    """`truth` holds the true labels, `honest` what truthful labelers would report this round (a
    sample, if the scenario asks for one), and `reported` what they did report."""

    reporter_class = Labeler
    shows_the_past = False  # moves in turn are judged exactly, by `steadiness`
    outcome: RoundOutcome | None = None

    def observe_round(self) -> list[Observation]:
        """Nature draws the labels. Only those who see no other reports are shown a view now."""
        if self.redraw and self.round > 1:
            self._draw_profile()
        sampling, rng = self.setting.sampling, self.streams.sampling
        self.honest = sample_poll(self.truth, sampling.size, rng) if sampling else self.truth
        blind = (c for c in self.roster.cohorts if not (c.policy.watches or c.policy.sequential))
        return [
            Observation(cohort, cohort.rows, self._view(cohort.agents, None)) for cohort in blind
        ]

    def decide_round(self, observations: list[Observation]) -> Array:
        """Those who see no other reports go first, then those who watch, then those in turn."""
        opening = self._report_first(observations)
        self.turns = self._report_in_turn(self._report_watching(opening))
        return self.turns.poll.reports

    def resolve_round(self, reports: Array) -> None:
        """The mechanism makes a lottery of the reports, and the committee draws from it."""
        poll = self.turns.poll
        self.reported = poll if reports is poll.reports else self._poll_of(reports)
        outcome = self._outcome()
        self._score(outcome, self.committee.draw(outcome.lottery, self.streams.channel))

    def report_space(self) -> ReportSpace:
        """Any share may be reported, but in a labeling whole labels are all that need trying."""
        concepts = self.honest.concepts
        if concepts.reports_are_concepts and concepts.catalogue is not None:
            return OneOf(concepts.all_concepts(len(concepts.catalogue)))
        return Between(0, 1) if self.setting.game == "vote" else OneOf([0, 1])

    def utilities(self, reports: Array) -> Array:
        polls = self.truth, self.honest, self._poll_of(reports)
        return RoundOutcome(*polls, self.committee.mechanism, self.lying_cost).utilities

    def _draw_profile(self) -> None:
        electorate, rng = self.electorate, self.streams.nature
        if self.is_paired and self._remaining is None:
            self._use_profile(*electorate.shared_draw(self.run_seed, self.round, rng))
        else:
            drawn = electorate.population.draw(rng)
            self._use_profile(drawn if self._remaining is None else drawn.among(self._remaining))

    def _use_profile(self, profile: Any, truth: Poll | None = None) -> None:
        self.profile, self.truth = profile, truth or self.electorate.poll(profile)
        self.columns.update(truth=self.truth.reports, weight=self.truth.weights)

    def _view(self, agents: Array, poll: Poll | None) -> LabelerView:
        everyone = len(agents) == len(self.truth.weights)
        return LabelerView(
            agents=agents,
            honest=self.honest.reports if everyone else self.honest.reports[agents],
            wishes=self.truth.costs if everyone else self.truth.costs[agents],
            concepts=self.honest.concepts,
            mechanism=self.committee.mechanism,
            lying_cost=self.lying_cost,
            table=poll,
            rng=self.streams.policies,
        )

    def _labels_of(self, cohort: Cohort[Any], view: LabelerView) -> Array:
        if self.honest.is_full and self._is_built_in(cohort.policy):
            return cohort.policy.report(view)  # which the contract tests check instead
        unlabelled = np.isnan(view.honest)
        reports = np.where(unlabelled, np.nan, self.ask(cohort, view, view.honest, gaps=True))
        if not (unlabelled | ((reports >= 0) & (reports <= 1))).all():
            raise InputError(f"the policy '{cohort.policy}' must report labels from 0 to 1.")
        return reports

    def _is_built_in(self, policy: Any) -> bool:
        """Whether no class of a user's has a part in what this policy reports."""
        return (
            policy.built_in and self.committee.mechanism.built_in and self.truth.concepts.built_in
        )

    def _report_first(self, observations: list[Observation]) -> Poll:
        if not observations and not self.fixed:
            return self.honest
        reports = (self.reported if self.fixed else self.honest).reports.copy()
        for cohort in self.roster.cohorts:
            if cohort.policy.watches:
                reports[cohort.rows] = self.honest.reports[cohort.rows]
        for seen in observations:
            reports[seen.rows] = self._labels_of(seen.cohort, seen.view)
        return self._poll_of(reports)

    def _report_watching(self, opening: Poll) -> Poll:
        poll = opening
        for cohort in self.roster.cohorts:
            if cohort.policy.watches:
                reports = self._labels_of(cohort, self._view(cohort.agents, opening))
                poll = poll.replacing(cohort.agents, reports)
        return poll

    def _poll_of(self, reports: Array) -> Poll:
        """A poll that is already worked out, where there is one with these reports."""
        for known in (self.honest, self.reported) if self.fixed else (self.honest,):
            if not differs(reports, known.reports).any():
                return known
        return Poll(self.honest.concepts, reports, self.honest.weights)

    def _report_in_turn(self, opening: Poll) -> Turns:
        """One pass a round while the data is fixed; otherwise passes until they settle or cycle."""
        cohorts = [cohort for cohort in self.roster.cohorts if cohort.policy.sequential]
        if not cohorts:
            return Turns(opening, [], settled=True)

        def propose(poll: Poll, waiting: Array) -> Array:
            if len(cohorts) == 1:
                # Asking a few more costs little, and the next pass finds their answers ready.
                few = len(movers) <= FEW_MOVERS and self._is_built_in(cohorts[0].policy)
                few &= not poll.concepts.lies_tried
                view = self._view(movers if few else waiting, poll)
                return self._labels_of(cohorts[0], view)[-len(waiting) :]
            proposals = poll.reports[waiting]
            for cohort in cohorts:
                if (mine := np.isin(waiting, cohort.agents)).any():
                    proposals[mine] = self._labels_of(cohort, self._view(waiting[mine], poll))
            return proposals

        movers = cohorts[0].agents
        if len(cohorts) > 1:
            movers = np.sort(np.concatenate([cohort.agents for cohort in cohorts]))
        if not self.fixed:
            return until_settled(opening, movers, propose)
        return one_pass(opening, movers, propose)

    def _outcome(self) -> RoundOutcome:
        given = self.truth, self.honest, self.reported, self.committee.mechanism, self.lying_cost
        if self.outcome is None or not self.outcome.repeats(*given):
            self.outcome = RoundOutcome(*given, self.electorate.population.gold)
        return self.outcome

    def _score(self, outcome: RoundOutcome, concept: Array) -> None:
        self.columns.update(report=self.reported.reports, utility=outcome.utilities)
        self.columns.update(lied=outcome.lied, pivotal=outcome.pivotal)
        self.metrics.update(mechanism=str(outcome.mechanism), **outcome.metrics)
        if len(concept) == 1:  # a vote's yes or no
            self.metrics["chosen"] = self.truth.concepts.describe(concept)
        if held_out := self.held_out(outcome.lottery.mean):
            self.metrics.update(means_of(held_out))
            if self.round > self.setting.warmup:
                self.held_out_log.add(held_out)
        certain = len(outcome.lottery.chances) == 1
        drawn_risk = outcome.metrics["risk"] if certain else self.truth.risk(concept)
        self.metrics.update(drawn_risk=drawn_risk, cycled=float(self.turns.cycled))
        if self.setting.record.regret:
            regrets, exact = outcome.regrets()
            self.columns["regret"], self.metrics["regret"] = (
                regrets,
                float(regrets.sum()) / len(regrets),
            )
            self.exact_regret &= exact
        if (sampling := self.setting.sampling) is not None:
            virtual = virtual_concept(self.truth, self.honest, sampling.size, self.streams.sampling)
            self.metrics["reference_risk"] = self.truth.risk(virtual)
        if self.fixed:
            self.fingerprints.append(sha256(self.reported.reports.tobytes()).digest()[:8])

    def group_utilities(self) -> list[dict[str, float]]:
        if self.blocs is None:
            return super().group_utilities()
        sides = (self.blocs, self.groups) if len(self.groups.names) > 1 else (self.blocs,)
        return [side.means(self.columns["utility"]) for side in sides]

    def lessons(self) -> Iterator[Lesson]:
        for cohort in self.roster.cohorts:
            if cohort.policy.learns:
                view = self._view(cohort.agents, self.reported)
                rows = self.reported.reports[cohort.agents], self.columns["utility"][cohort.agents]
                yield Lesson(cohort.policy.learn, view, rows)

    def apply(self, event: Any) -> None:
        if event.mechanism is not None or event.mechanism_options is not None:
            name = event.mechanism or str(self.committee.mechanism)
            self.committee.mechanism = Mechanism.create(name, event.mechanism_options)
        if event.lying_cost is not None:
            self.lying_cost = event.lying_cost
        super().apply(event)

    # The agents.

    def populate(self) -> None:
        setting = self.setting
        self.electorate = electorate_of(setting, self.run_seed)
        population = self.electorate.population
        self.redraw = population.random if setting.redraw is None else setting.redraw
        self.lying_cost = setting.lying_cost
        if not population.same_people and any(group.members for group in setting.labelers):
            raise InputError("labelers: `members` cannot name a random committee. Use `count`.")
        self._remaining: Array | None = None  # the rows of a drawn profile, once some have left
        self._draw_profile()
        self.honest = self.reported = self.truth
        self.turns, self.fingerprints = Turns(self.truth, [], settled=True), []
        self.held_out_log = HeldOutLog()
        names, departments, rng = self.profile.names, self.profile.departments, self.streams.setup
        self.enrol(
            picked_groups("labelers", setting.labelers, len(names), self.profile.rows_named, rng)
        )
        by_name = population.same_people and len(names) <= MOST_GROUPS
        self.blocs = Groups.by_name(departments or names) if departments or by_name else None
        blocks = self.blocs if self.blocs and departments else self.groups
        self.reporters.connect(blocks.of, names if population.same_people else (), self.sources)
        self.make_agents()
        self.committee = Committee(self, setting.create_mechanism(setting.mechanism))
        if setting.sampling is not None:
            with blame("sampling"):
                sample_poll(self.truth, setting.sampling.size, np.random.default_rng(0))

    @property
    def labelers(self) -> list[Any]:
        return list(self.reporters)

    def check_joining(self, kind: type[Reporter], count: int) -> None:
        raise InputError(
            "the profile gives each player its private data, so none can be added. "
            "Build the model from a larger profile."
        )

    def follow(self, turnover: Turnover) -> None:
        """The weights of those who stay grow to fill the gap."""
        super().follow(turnover)
        rows = turnover.rows
        self._remaining = rows if self._remaining is None else self._remaining[rows]
        self._use_profile(self.profile.among(rows))
        self.honest, self.reported = self.truth, self.reported.among(turnover.kept)
        self.blocs = self.blocs and Groups(self.blocs.names, self.blocs.of[rows])

    def read(self, name: str, index: int) -> Any:
        return self.profile.names[index] if name == "name" else super().read(name, index)
