"""Users report to learners, who deploy a model for each."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from misreport import limits
from misreport.agents.players import Learner, User
from misreport.agents.policies.base import UserView
from misreport.agents.roster import Cohort
from misreport.arrays import Array, read_only, squared_norms
from misreport.errors import blame
from misreport.mechanisms.cheap_talk.rules import Rule
from misreport.scenarios.groups import Groups
from misreport.scenarios.schema import TalkScenario
from misreport.scenarios.schema.common import group_names
from misreport.scenarios.talk import information, talk_of
from misreport.sim.models.base import Lesson, ReportingModel
from misreport.sim.models.matching import Matcher
from misreport.sim.models.talk_gauges import Gauges

VECTORS = ("truth", "report", "deployed", "bias")
# Who reported together: their cohort, their rows, and what they knew.
Party = tuple[Cohort[Any], Array | slice, UserView]


class TalkModel(ReportingModel):
    """Columns are held along the conflict axis; agents show them in the model's own coordinates."""

    setting: TalkScenario
    value_bytes = 8

    def __init__(self, setting: TalkScenario, rng: int | None = None) -> None:
        super().__init__(setting, rng)
        self.talk = talk_of(setting)
        self.game = self.talk.game
        counts = [group.count for group in setting.users]
        held = sum(counts) * self.width * (1 + setting.feedback.delay)
        with blame("users"):
            limits.STATE.check(len(VECTORS) * held, "Use fewer users, or a smaller model.")
        with blame("matching"):
            learners = sum(group.count for group in setting.learners)
            self._matcher = Matcher(setting.matching, sum(counts), learners)
        names = group_names("users", setting.users)
        self._enrol(Groups(names, np.arange(len(counts)).repeat(counts)), setting.users)
        self._connect(self.groups.of, ())
        self.columns["bias"] = self._biases()
        self.users = [User(self, index) for index in range(sum(counts))]
        sides = zip(group_names("learners", setting.learners), setting.learners, strict=True)
        self.learners = [
            Learner(self, name, group.policy, group.options)
            for name, group in sides
            for _ in range(group.count)
        ]
        self.rules: list[Rule] = []
        self._gauges = Gauges(self.talk)

    def _play_round(self) -> None:
        self._begin_round()
        truth = self._draw_types()
        self.rules = [learner.announce(self.game) for learner in self.learners]
        self._matcher.match(self.streams.matching)
        parties = list(self._parties(truth))
        reports = self._gather_reports(parties, truth)
        shocks = self.streams.channel.standard_normal(len(truth)) if self.game.noise else 0.0
        heard = self.game.wire.carry(reports, shocks)
        estimates = self._respond(heard)
        self._score(truth, reports, estimates)
        if self.setting.record.regret:
            self._gauge(parties, heard, estimates, shocks)
        self._give_feedback(list(self._lessons_of(parties, heard)))

    def _biases(self) -> Array:
        biases = np.tile(self.game.bias_vector, (len(self.groups.of), 1))
        for place, group in enumerate(self.setting.users):
            if group.bias is not None:
                with blame(f"users.{place}.bias"):
                    own = self.talk.biases(group.bias, group.count, self.streams.setup)
                biases[self.groups.of == place] = own
        for place, event in enumerate(self.setting.events):
            with blame(f"events.{place}"):
                self.talk.game_after(self.game, event)  # refused now rather than in mid-run
        return biases

    def _apply(self, event: Any) -> None:
        self.game = self.talk.game_after(self.game, event)
        if event.bias is not None:
            usual = np.array([group.bias is None for group in self.setting.users])[self.groups.of]
            biases = self.columns["bias"]
            self.columns["bias"] = np.where(usual[:, None], self.game.bias_vector, biases)
        if event.policy is not None and event.group in (None, *self.groups.names):
            self._switch_policy(event)
        for learner in self.learners:
            if event.policy is not None and learner.group == event.group:
                learner.adopt(event.policy, event.options)

    def _draw_types(self) -> Array:
        if self.setting.redraw is False and "truth" in self.columns:
            return self.columns["truth"]
        return read_only(self.talk.nature.draw(self.streams.nature, len(self.users)))

    def _parties(self, truth: Array) -> Iterator[Party]:
        biases, rng = self.columns["bias"], self.streams.policies
        for cohort in self.roster.cohorts:
            for place, rule in enumerate(self.rules):
                agents, rows = cohort.agents, cohort.rows
                if len(self.rules) > 1:
                    agents = rows = agents[self._matcher.learner_of[agents] == place]
                if len(agents):
                    own = _private(truth, rows), _private(biases, rows)
                    yield cohort, rows, UserView(agents, *own, rule, self.game, rng)

    def _gather_reports(self, parties: list[Party], truth: Array) -> Array:
        reports = np.empty(truth.shape)
        for cohort, rows, view in parties:
            reports[rows] = cohort.checked(cohort.policy.report(view), view.truth)
        return reports

    def _respond(self, heard: Array) -> Array:
        if len(self.rules) == 1:
            return self.learners[0].respond(self.rules[0], heard)
        estimates = np.empty(heard.shape)
        for place, rule in enumerate(self.rules):
            if len(own := heard[clients := self._matcher.clients(place)]):
                estimates[clients] = self.learners[place].respond(rule, own)
        return estimates

    def _score(self, truth: Array, reports: Array, estimates: Array) -> None:
        """Payoffs are measured against the truth."""
        biases, errors = self.columns["bias"], estimates - truth
        utilities, losses = -squared_norms(errors - biases), squared_norms(errors)
        # A biased learner adds its bias to its estimate, and users want that much less.
        deployed = estimates if self.talk.sign > 0 else estimates - biases
        self.columns.update(truth=truth, report=reports, deployed=deployed, utility=utilities)
        self.columns["learner"] = self._matcher.learner_of
        learner_loss = float(losses.mean())
        axis_loss = learner_loss if self.width == 1 else float(np.square(errors[:, 0]).mean())
        blind_loss = float(np.square(truth[:, 0] - self.game.prior.mean[0]).mean())
        self.metrics = {
            "round": self.round,
            "user_utility": float(utilities.mean()),
            "learner_utility": 0.0 - learner_loss,
            "information": information(axis_loss, blind_loss),
            "axis_loss": axis_loss,
            "blind_loss": blind_loss,
            **self._gauges.quality(deployed),
        }
        self._note_groups(self.groups.means(utilities), self._score_learners(losses))

    def _score_learners(self, losses: Array) -> dict[str, float]:
        totals: dict[str, Array] = {}
        for place, learner in enumerate(self.learners):
            own = losses[self._matcher.clients(place)]
            tally = np.array([0.0 - own.sum(), len(own)])
            learner.users, learner.utility = len(own), tally[0] / len(own) if len(own) else None
            totals[learner.group] = totals.get(learner.group, 0) + tally
        if len(totals) > 1:
            self.metrics.update(
                {f"users:{name}": n / len(losses) for name, (_, n) in totals.items()}
            )
        return {name: total / count for name, (total, count) in totals.items() if count}

    def _gauge(self, parties: list[Party], heard: Array, estimates: Array, shocks: Any) -> None:
        truth, reports, biases = (self.columns[name] for name in ("truth", "report", "bias"))
        regrets = np.empty(len(truth))
        for _, rows, view in parties:
            wanted = view.wanted
            regrets[rows] = view.rule.losses(reports[rows], wanted) - view.rule.least_losses(wanted)
            self.exact_regret &= view.rule.exact
        self.columns["regret"] = np.maximum(regrets, 0.0, out=regrets)
        errors, learners = truth[:, 0] - estimates[:, 0], self._matcher.learner_of
        self.metrics.update(
            user_regret=float(regrets.mean()),
            learner_regret=self._gauges.learner_regret(heard, errors, learners, len(self.rules)),
            distance=self._gauges.distance(self.game, truth, biases, shocks, estimates),
        )

    def _lessons_of(self, parties: list[Party], heard: Array) -> Iterator[Lesson]:
        truth, reports, utilities = (self.columns[name] for name in ("truth", "report", "utility"))
        for cohort, rows, view in parties:
            if cohort.policy.learns:
                own = _private(reports, rows), _private(utilities, rows)
                yield partial(cohort.policy.learn, view, *own)
        for place, learner in enumerate(self.learners):
            if learner.policy.learns and learner.users:
                rows = self._matcher.clients(place)
                seen = _private(heard, rows), _private(truth, rows)
                yield partial(learner.policy.learn, self.game, *seen)
        if self._matcher.adapts:
            yield partial(self._matcher.remember, self._matcher.learner_of, utilities)

    @property
    def width(self) -> int:
        return len(self.game.prior.mean)

    @property
    def adapts(self) -> bool:
        learning = any(learner.policy.learns for learner in self.learners)
        return super().adapts or learning or self._matcher.adapts

    def read(self, name: str, index: int) -> Any:
        value = super().read(name, index)
        if value is None or name not in VECTORS:
            return value
        value = value * self.talk.sign if name == "bias" else value
        return value if self.width == 1 else self.talk.axis.turn(value)

    def write(self, name: str, index: int, value: Any) -> None:
        """Set one user's bias. Views already handed out keep the old one."""
        given = np.array(value, dtype=float, ndmin=self.width == 1).tolist()
        biases = self.columns[name] = self.columns[name].copy()
        biases[index] = self.talk.biases(given, 1, self.streams.setup)[0]

    def records(self, vectors: bool) -> dict[str, Array | Groups]:
        records = {**self._who(), "learner": self.columns["learner"].astype(np.int16)}
        records.update({name: self.columns[name][:, 0] for name in VECTORS})
        records["bias"] = self.talk.sign * self.columns["bias"][:, 0]
        records.update({k: self.columns[k] for k in ("utility", "regret") if k in self.columns})
        for name in VECTORS[:3] if vectors and self.width > 1 else ():
            records[f"{name}_vector"] = self.talk.axis.turn(self.columns[name])
        return records

    def notes(self) -> list[str]:
        notes = [*self.talk.notes(), *super().notes()]
        assuming = any(str(learner.policy) == "equilibrium" for learner in self.learners)
        if assuming and (self.columns["bias"] != self.game.bias_vector).any():
            notes.append(
                "Biases differ, but an equilibrium learner assumes that every user has the "
                "scenario's bias. Equilibrium users answer its rule with their own."
            )
        return notes

    def warnings(self) -> list[str]:
        policies = [*self.roster.policies, *(learner.policy for learner in self.learners)]
        solved = self.setting.record.regret or "equilibrium" in map(str, policies)
        doubts = self._gauges.doubts(self.game) if solved else []
        return [*self.talk.warnings(), *doubts, *super().warnings()]


def _private(column: Array, rows: Array | slice) -> Array:
    """Just these rows, read-only. Part of a column is copied, or it would lead to the rest."""
    own = column[rows]
    partial_slice = isinstance(rows, slice) and len(own) < len(column)
    return read_only(own.copy() if partial_slice else own.view())
