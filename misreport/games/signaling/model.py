"""Users send messages, and one learner answers each with an action."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from misreport.agents.policies.base import View
from misreport.agents.roster import Cohort
from misreport.agents.turnover import Turnover
from misreport.base import limits
from misreport.base.arrays import Array, drawn_from
from misreport.base.errors import InputError, blame
from misreport.games.signaling.pairs import LearnersSoftmax
from misreport.games.signaling.path import Path
from misreport.games.signaling.payoffs import game_and_notes
from misreport.games.signaling.players import SignalingLearner, SignalingUser
from misreport.games.signaling.policies import SignalingView
from misreport.games.signaling.reporting import SignalingReporting, information
from misreport.mechanisms.incentives.spaces import OneOf
from misreport.mechanisms.signaling.rules import CheckingRule
from misreport.mechanisms.signaling.softmax import practise
from misreport.scenarios.schema import Feedback, group_names
from misreport.sim.lessons import Lesson
from misreport.sim.model import Observation, ReportingModel


class SignalingModel(SignalingReporting, ReportingModel):
    reporter_class = SignalingUser
    shows_the_past = False

    def observe_round(self) -> list[Observation]:
        """Nature draws the types, and the learner announces its rule."""
        if self.setting.redraw is not False:
            self.columns["truth"] = np.empty(0, int)
        self.fill("truth", self._types)
        self._practise()
        return self.announce_round()

    def announce_round(self) -> list[Observation]:
        """The learner's part of observing. An environment repeats it once the learner has acted."""
        truth = self.columns["truth"]
        self.rule = rule = self.learner.announce(self.game)
        rng = self.streams.policies
        return self.show(lambda agents: SignalingView(agents, truth[agents], rule, self.game, rng))

    def resolve_round(self, reports: Array) -> None:
        """The rule's coins choose the actions, and whom to check."""
        game, rule, truth, sent = self.game, self.rule, self.columns["truth"], reports.astype(int)
        coins = self.streams.sampling.random((2, len(sent)))
        users, checked = np.arange(len(sent)), np.zeros(len(sent), bool)
        heard = sent
        if game.noise:
            heard = drawn_from(game.channel[sent], self.streams.channel.random(len(sent)))
            self.columns["heard"] = heard
        actions = rule.chosen(users, heard, coins[0])
        costs, honest = rule.costs[truth, sent], sent == rule.honest[truth]
        fines = fees = 0.0
        if isinstance(rule, CheckingRule):
            seen = coins[1] < rule.checks[sent]
            actions = np.where(seen, drawn_from(rule.when_checked[truth], coins[0]), actions)
            if rule.price is not None:
                checked, fines = seen, rule.price.fine * (seen & ~honest)
                fees = rule.price.cost * float(seen.mean())
        met = truth, rule.sent[sent], actions
        utilities = game.user_cells[met] - costs - fines
        self.columns.update(report=sent, action=actions, utility=utilities)
        earned = float(game.learner_cells[met].mean())
        blind = float(game.learner[truth, game.blind_action].mean())
        informed = float(game.informed_payoffs[0, truth].mean())
        self.learner.utility = earned - fees
        self.metrics.update(
            learner_utility=earned - fees,
            user_utility=float(utilities.mean()),
            information=information(earned - blind, informed - blind),
            honesty=float(honest.mean()),
            information_gained=earned - blind,
            information_worth=informed - blind,
        )
        self._measure(costs, checked)
        self.path.add(self.round, truth, sent, rule)

    def report_space(self) -> OneOf:
        return OneOf(range(len(self.rule.sent)))

    def utilities(self, reports: Array) -> Array:
        """Expected over the rule's coins."""
        places = self.rule.places(np.arange(len(reports)), self.columns["truth"])
        return self.rule.payoffs[places, reports.astype(int)]

    def _types(self, agents: Array) -> Array:
        levels = self.game.probs.cumsum()
        return levels.searchsorted(self.streams.nature.random(len(agents)) * levels[-1], "right")

    def _practise(self) -> None:
        if not (isinstance(policy := self.learner.policy, LearnersSoftmax) and policy.practice):
            return
        if (pairs := self.pairs) is None or self.setting.feedback != Feedback():
            raise InputError(
                "`practice` needs every user to play softmax, with the same options and with no "
                "`feedback`. Change those, or set it to 0."
            )
        practise(self.game, *pairs, policy.practice, self.streams.policies)

    def _measure(self, costs: Array, checked: Array) -> None:
        if self.game.costs.any():
            self.metrics["message_cost"] = float(costs.mean())
        if self.game.checks:
            self.metrics["check_rate"] = float(checked.mean())
        self.metrics.update(self.pair_metrics())
        if self.setting.record.regret:
            places = self.rule.places(np.arange(len(costs)), self.columns["truth"])
            regrets = self.rule.regrets[places, self.columns["report"]]
            self.columns["regret"], self.metrics["user_regret"] = regrets, float(regrets.mean())

    def ask(self, cohort: Cohort[Any], view: Any, honest: Array, gaps: bool = False) -> Array:
        reports, count = super().ask(cohort, view, honest, gaps), len(view.rule.sent)
        for wrong in reports[reports != reports.round().clip(0, count - 1)][:1]:
            raise InputError(
                f"the policy '{cohort.policy}' sent {wrong:g}. A message is a whole number from 0 "
                f"to {count - 1}."
            )
        return reports

    def group_utilities(self) -> list[dict[str, float]]:
        return [*super().group_utilities(), {self.learner.group: self.learner.utility}]

    def lessons(self) -> Iterator[Lesson]:
        yield from super().lessons()
        truth, actions = self.columns["truth"], self.columns["action"]
        if isinstance(policy := self.learner.policy, LearnersSoftmax):
            seen = self.heard, actions, self.game.learner_cells[truth, self.sent, actions]
            yield Lesson(policy.learn_by_user, View(np.arange(len(truth))), seen)
        elif policy.learns:
            also = (self.sent,) if policy.learns_sent else ()
            yield Lesson(policy.learn, self.game, (self.heard, actions, truth, *also))

    @property
    def heard(self) -> Array:
        return self.columns["heard" if self.game.noise else "report"]

    @property
    def sent(self) -> Array:
        """The game's messages that the last round's reports were, or went with."""
        return self.rule.sent[self.columns["report"]]

    def follow(self, turnover: Turnover) -> None:
        super().follow(turnover)
        if isinstance(policy := self.learner.policy, LearnersSoftmax):
            policy.resize(turnover.kept, turnover.added, self.streams.policies)

    @property
    def adapts(self) -> bool:
        return super().adapts or self.learner.policy.learns

    def apply(self, event: Any) -> None:
        super().apply(event)
        if event.group == self.learner.group:
            self.learner.adopt(event.policy, event.options)

    def populate(self) -> None:
        self.game, self.notes = game_and_notes(self.setting)
        self.path = Path(self.game)
        with blame("users"):
            self._check_state(self.setting.known_agents() or 0)
        super().populate()
        (keys,), (name,) = self.setting.learners, group_names("learners", self.setting.learners)
        self.learner = SignalingLearner(self, name, keys.policy, keys.options)
        self.starts_in_pairs = self.pairs is not None

    def _check_state(self, users: int) -> None:
        """A policy or a lottery may need a row of the game's tables for each user."""
        limits.STATE.check(users * self.game.width, "Use fewer users, or a smaller game.")

    def check_joining(self, kind: Any, count: int) -> None:
        self._check_state(len(self.reporters) + count)
        super().check_joining(kind, count)

    @property
    def users(self) -> list[Any]:
        return list(self.reporters)
