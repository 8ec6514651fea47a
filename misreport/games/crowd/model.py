"""Labelers report their labels, and a buyer's mechanism picks one for each item."""

from typing import Any

import numpy as np

from misreport.agents.own_step import OwnStep
from misreport.agents.roster import Cohort
from misreport.agents.turnover import Turnover
from misreport.base.arrays import Array
from misreport.games.crowd.harm import Harm, SteeredSegment
from misreport.games.crowd.learner import learner_of
from misreport.games.crowd.players import Buyer, CrowdLabeler
from misreport.games.crowd.policies import CrowdView, Steer
from misreport.games.crowd.profiles import profile_of, scored, scoring_remarks, size_of
from misreport.games.crowd.schema import CrowdScenario
from misreport.mechanisms.crowds.aggregator import Aggregator, Consensus
from misreport.mechanisms.crowds.labels import UNKNOWN, CrowdLabels
from misreport.mechanisms.crowds.payments import PAYMENTS
from misreport.mechanisms.incentives.spaces import OneOf
from misreport.sim.entries import EntryModel
from misreport.sim.model import Observation
from misreport.sim.summaries import Remarks


class CrowdModel(EntryModel):
    """`real` and `reported` hold the labels, one entry each. The columns sum them up by labeler."""

    setting: CrowdScenario
    reporter_class = CrowdLabeler
    shows_the_past = False
    _honest: tuple[CrowdLabels, Aggregator, Consensus] | None = None

    def observe_round(self) -> list[Observation]:
        """A policy that `watches` gets another view later, with the others' reports."""
        if self.setting.redraw and self.round > 1:
            self.give_away(self.setting.gold)
        return [Observation(c, c.rows, self._view(c, None)) for c in self.roster.cohorts]

    def decide_round(self, observations: list[Observation]) -> Array:
        reports, self._efforts = self.real.labels.copy(), np.ones(len(self.real.labels))
        for seen in sorted(observations, key=lambda seen: seen.cohort.policy.watches):
            cohort, view = seen.cohort, seen.view
            entries = self.entries_of(cohort, self.real.labelers)[0]
            if cohort.policy.watches:
                view = self._view(cohort, self.real.relabelled(reports))
            count = len(view.classes)
            wanted = f"a whole number from 0 to {count - 1} for each entry of view.labels"
            reports[entries] = self.ask_entries(cohort, view, view.labels, range(count), wanted)
            if not isinstance(cohort.policy, OwnStep):
                self._efforts[entries] = cohort.policy.effort(view)
        return reports

    def resolve_round(self, reports: Array) -> None:
        """The mechanism aggregates the reports, and the labelers are paid."""
        real, changed = self.real, reports != self.real.labels
        self.reported = real.relabelled(reports) if changed.any() else real
        honest = self.honest_outcome
        self.outcome = self.buyer.mechanism.aggregate(self.reported) if changed.any() else honest
        answers = self.profile.truth if self.setting.has_truth else honest.chances.argmax(axis=1)
        right = np.where(answers == UNKNOWN, np.nan, answers)[real.items]
        self.columns.update(
            truth=real.by_labeler(np.equal(real.labels, right) + 0 * right),
            report=real.by_labeler(np.equal(reports, right) + 0 * right),
            changed=real.by_labeler(1.0 * changed),
            effort=real.by_labeler(self._efforts),
            **self._paid(self.reported, self.outcome),
        )
        if self.setting.has_truth:
            self.metrics["accuracy"] = self.outcome.agreement(scored(self.profile.truth, real))
        self.metrics.update(
            unchanged=self.outcome.overlap(honest, real.known == UNKNOWN),
            changed=float(changed.mean()),
            effort=float(self._efforts.mean()),
            labeler_utility=float(self.columns["utility"].mean()),
            mechanism=str(self.buyer.mechanism),
        )
        if self.learner is not None:
            self.flags = self.learner.held_out_flags(self.reported, self.buyer.mechanism)
            self.metrics["model_accuracy"] = self.learner.accuracy(self.flags)
        if self.setting.payment is not None:
            self.metrics["pay"] = float(np.average(self.columns["pay"], weights=real.workloads))

    def report_space(self) -> OneOf:
        return OneOf(range(self.real.shape[2]))

    def utilities(self, reports: Array) -> Array:
        """The reports have an entry for each label. Everyone's effort is that of this round."""
        reported = self.real.relabelled(reports)
        return self._paid(reported, self.buyer.mechanism.aggregate(reported))["utility"]

    def _paid(self, reported: CrowdLabels, outcome: Consensus) -> dict[str, Array]:
        """The columns of utility, and of pay if there is any."""
        adopted = outcome.adopted(self.real)
        if (terms := self.setting.payment) is None:
            return {"utility": adopted}
        pay = terms.rate * PAYMENTS[terms.kind](reported)
        toil = terms.effort * self.real.by_labeler(self._efforts)
        return {"utility": pay - toil + terms.stake * adopted, "pay": pay}

    @property
    def honest_outcome(self) -> Consensus:
        """What the mechanism makes of the real labels."""
        if self._honest is None or self._honest[:2] != (self.real, self.buyer.mechanism):
            mechanism = self.buyer.mechanism
            self._honest = self.real, mechanism, mechanism.aggregate(self.real)
        return self._honest[2]

    def give_away(self, share: float) -> None:
        """Draw the items whose answers the mechanism is given."""
        self.real = self.profile.with_known(share, self.streams.nature)

    def _view(self, cohort: Cohort[Any], table: CrowdLabels | None) -> CrowdView:
        real, policy = self.real, cohort.policy
        entries, owners = self.entries_of(cohort, real.labelers)
        items = real.items[entries]
        spots = getattr(policy, "agent_class", policy).spots_known
        return CrowdView(
            agents=cohort.agents,
            owners=owners,
            items=items,
            labels=real.labels[entries],
            is_known=real.known[items] != UNKNOWN if spots else None,
            classes=real.names.classes,
            usual=tuple(real.usual_classes.tolist()),
            commonest=int(real.class_shares.argmax()),
            mechanism=self.buyer.mechanism,
            table=table if spots or table is None else table.hiding_known(),
            rng=self.streams.policies,
            item_table=self.learner.table if self.learner else None,
        )

    def apply(self, event: Any) -> None:
        super().apply(event)
        if event.mechanism is not None or event.mechanism_options is not None:
            name = event.mechanism or str(self.buyer.mechanism)
            self.buyer.mechanism = Aggregator.create(name, event.mechanism_options)

    # The agents.

    def populate(self) -> None:
        setting = self.setting
        self.profile = profile_of(setting)
        self.learner = learner_of(setting)
        self.give_away(setting.gold)
        self.enrol_named(self.real.names.labelers)
        self.columns["labels"] = self.real.workloads
        self.buyer = Buyer(self, setting.create_mechanism(setting.mechanism))

    def follow(self, turnover: Turnover) -> None:
        super().follow(turnover)
        self.real, self.profile = self.real.among(turnover.kept), self.profile.among(turnover.kept)

    @property
    def labelers(self) -> list[Any]:
        return list(self.reporters)

    # What it tells its results.

    def measured(self) -> list[str]:
        optional = {"accuracy": self.setting.has_truth, "pay": self.setting.payment}
        optional["model_accuracy"] = self.learner is not None
        return [name for name in self.setting.definition.metrics if optional.get(name, True)]

    def remarks(self) -> Remarks:
        mechanism, warnings = self.buyer.mechanism, []
        if mechanism.needs_known and not self.setting.gold:
            warnings.append(f"{mechanism} is meant to use known items, and has none. Set `gold`.")
        own = Remarks(warnings=warnings) + scoring_remarks(self.setting, self.profile, self.real)
        if self.learner:
            own += self.learner.remarks + Remarks(warnings=self.learner.fit_warnings)
        return self.profile.remarks + own + super().remarks()

    def details(self) -> dict[str, Any]:
        groups, workloads = self.reporters.groups, self.real.workloads
        labels = np.bincount(groups.of, workloads, len(groups.names)) / workloads.sum()
        shares = {
            name: {"labelers": size / len(workloads), "labels": own}
            for name, size, own in zip(groups.names, groups.sizes, labels, strict=True)
        }
        paid = {"payment": terms.model_dump()} if (terms := self.setting.payment) else {}
        return {"mechanism": str(self.buyer.mechanism), "shares": shares, **paid, **self._harm()}

    def _harm(self) -> dict[str, Harm]:
        """On the segments that any group steers, and those that look steered."""
        if (learner := self.learner) is None or not self.round:
            return {}
        found = learner.steered(self.reported)
        aims = dict(p.aim(learner.table) for p in self.roster.policies if isinstance(p, Steer))
        aims |= {each.segment: each.members for each in found}
        steered = [SteeredSegment.of(each, self.reported, self.real) for each in found]
        honest = learner.held_out_flags(self.real, self.buyer.mechanism)
        return {"learner": Harm(learner.harm(honest, self.flags, aims), steered)}

    def background(self) -> dict[str, Any]:
        return {"crowd": size_of(self.profile, self.real)}
