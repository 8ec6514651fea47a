"""Users report to learners, who deploy a model for each."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from misreport.agents.players import Reporter
from misreport.agents.roster import ready
from misreport.agents.turnover import Turnover
from misreport.base import limits
from misreport.base.arrays import Array, read_only, spread, squared_norms, without_rounding
from misreport.base.errors import InputError, blame
from misreport.games.cheap_talk.built_game import built_game
from misreport.games.cheap_talk.lending.decisions import Decisions, Ledger
from misreport.games.cheap_talk.matching import Matcher
from misreport.games.cheap_talk.measures import distance, information, learner_regret
from misreport.games.cheap_talk.players import Learner, User
from misreport.games.cheap_talk.policies.base import LearnerPolicy, UserPolicy, UserView
from misreport.games.cheap_talk.reporting import VECTORS, TalkReporting
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.remedies.rules import Enacted, RandomRule, unwrapped
from misreport.mechanisms.cheap_talk.rules import Rule
from misreport.mechanisms.incentives.spaces import Between
from misreport.scenarios.schema import group_names
from misreport.sim.checks import checked_count
from misreport.sim.lessons import Lesson
from misreport.sim.model import Observation, ReportingModel


class TalkModel(TalkReporting, ReportingModel):
    """Columns are held along the conflict axis; agents show them in the model's own coordinates."""

    reporter_class = User
    shows_the_past = False
    rules: dict[Learner, Rule]

    def observe_round(self) -> list[Observation]:
        """Nature draws the types, users are matched to learners, and those announce their rules."""
        self.columns["truth"] = self._draw_types()
        self._matcher.serve([learner.number for learner in self.learners])
        self._matcher.match(self.streams.matching)
        self.columns["learner"] = self._matcher.learner_of
        return self.announce_round()

    def announce_round(self) -> list[Observation]:
        """The learners' part of observing. An environment repeats it once they have acted."""
        self.rules = {learner: learner.announce(self.game) for learner in self.learners}
        return list(self._observations(self.columns["truth"]))

    def resolve_round(self, reports: Array) -> None:
        """The channel carries the reports, and each learner responds to what it hears."""
        shocks = self.streams.channel.standard_normal(len(reports)) if self.game.noise else 0.0
        self._heard = self.game.wire.carry(reports, shocks)
        self._score(reports, done := self._respond(self._heard))
        if self.setting.record.regret:
            self._measure_regrets(done.models, shocks)

    def report_space(self) -> Between:
        """Any report is heard. These bounds reach well past all that any user wants."""
        wanted, wire = self.columns["truth"] + self.columns["bias"], self.game.wire
        reach = wire.high - wire.low + 2 * np.abs(self.columns["bias"]).max() or 1.0
        return Between(wanted.min(axis=0) - reach, wanted.max(axis=0) + reach)

    def utilities(self, reports: Array) -> Array:
        """Expected over the noise and the rule's coins."""
        utilities = np.empty(len(reports))
        for seen in self.observations:
            rule = seen.view.rule.facing(seen.view.bias)
            utilities[seen.rows] = -rule.losses(reports[seen.rows], seen.view.wanted)
        return utilities

    def _draw_types(self) -> Array:
        nature, rng = self.built.nature, self.streams.nature
        if self.built.decisions is not None:
            assert isinstance(nature, Cloud)
            if self.setting.redraw is not False:
                self.columns.pop("supplier", None)
            suppliers = self.fill("supplier", lambda agents: nature.pick(rng, len(agents)))
            return read_only(nature.points[suppliers])
        if self.setting.redraw is False:
            return read_only(self.fill("truth", lambda agents: nature.draw(rng, len(agents))))
        return read_only(nature.draw(rng, len(self.groups.of)))

    def _observations(self, truth: Array) -> Iterator[Observation]:
        biases, rng = self.columns["bias"], self.streams.policies
        for cohort in self.roster.cohorts:
            for learner, rule in self.rules.items():
                agents, rows = cohort.agents, cohort.rows
                if len(self.rules) > 1:
                    agents = rows = agents[self._matcher.learner_of[agents] == learner.number]
                if len(agents):
                    own = _private(truth, rows), _private(biases, rows)
                    yield Observation(cohort, rows, UserView(agents, *own, rule, self.game, rng))

    def _respond(self, heard: Array) -> Enacted:
        if len(self.rules) == 1:
            ((learner, rule),) = self.rules.items()
            return self._enact(learner, rule, heard, slice(None))
        done = Enacted(np.empty(heard.shape), np.zeros(len(heard), bool), np.zeros(len(heard)))
        for learner, rule in self.rules.items():
            if len(own := heard[clients := self._matcher.clients(learner.number)]):
                part = self._enact(learner, rule, own, clients)
                for name, column in vars(done).items():
                    column[clients] = getattr(part, name)
        return done

    def _enact(self, learner: Learner, rule: Rule, heard: Array, rows: Array | slice) -> Enacted:
        rule, heard = unwrapped(rule, heard)
        if not isinstance(rule, RandomRule):
            return Enacted(learner.respond(rule, heard))
        coins = self.streams.sampling.random((len(heard), 2))
        return rule.enact(heard, self.columns["truth"][rows], coins)

    def _score(self, reports: Array, done: Enacted) -> None:
        """Payoffs are measured against the truth."""
        truth, biases = self.columns["truth"], self.columns["bias"]
        errors = done.models - truth
        misses, losses = squared_norms(errors - biases), squared_norms(errors)
        for squares in (misses, losses):
            squares[squares < self._rounding] = 0.0
        utilities = -misses
        axis_loss = float(np.mean(losses if self.width == 1 else np.square(errors[:, 0])))
        deployed = self.built.deployed(done.models, biases)
        self.columns.update(report=reports, deployed=deployed, utility=utilities)
        quality = self._quality(deployed)
        if self.game.checks and self.setting.checks:
            utilities -= done.fines
            losses += self.game.checks.cost * done.checked
            quality["check_rate"] = float(np.mean(done.checked))
            if "profit" in quality:
                quality["profit"] -= self.setting.checks.cost * quality["check_rate"]
        missed = truth[:, 0] - self.game.prior.mean[0]
        blind_loss = float(np.square(missed, out=missed).mean())
        self.metrics.update(
            user_utility=float(utilities.mean()),
            learner_utility=0.0 - float(losses.mean()),
            information=information(axis_loss, blind_loss),
            axis_loss=axis_loss,
            blind_loss=blind_loss,
            **quality,
        )
        self._score_learners(losses)

    @property
    def _rounding(self) -> float:
        """A squared distance under this is what adding and subtracting the bias leaves of 0."""
        return 1e-20 * min(self.game.bias**2, self.game.prior.line.variance)

    def _quality(self, deployed: Array) -> dict[str, float]:
        """How the deployed models do on the rows of the table that none trained on."""
        if (source := self.built.source) is None:
            return {}
        scored = spread(len(deployed), source.most_scored)
        models = self.built.axis.turn(deployed[scored])
        if not isinstance(source, Decisions):
            return source.quality(models)
        # The warm-up is forgotten once it is over, as it is in every other mean.
        if self.ledger is None or self.round == self.setting.warmup + 1:
            self.ledger = Ledger(source)
        return self.ledger.enter(self.columns["supplier"][scored], models)

    def _score_learners(self, losses: Array) -> None:
        totals: dict[str, Array] = {}
        for learner in self.rules:
            own = losses[self._matcher.clients(learner.number)]
            tally = np.array([0.0 - own.sum(), len(own)])
            learner.users, learner.utility = len(own), tally[0] / len(own) if len(own) else None
            totals[learner.group] = totals.get(learner.group, 0) + tally
        if len(totals) > 1:
            self.metrics |= {f"users:{name}": n / len(losses) for name, (_, n) in totals.items()}
        self._learner_utilities = {name: sum_ / n for name, (sum_, n) in totals.items() if n}

    def _measure_regrets(self, estimates: Array, shocks: Any) -> None:
        truth, reports, biases = (self.columns[name] for name in ("truth", "report", "bias"))
        regrets = -self.utilities(reports)
        for seen in self.observations:
            wanted, rule = seen.view.wanted, seen.view.rule.facing(seen.view.bias)
            losses = regrets[seen.rows]
            regrets[seen.rows] = without_rounding(losses - rule.least_losses(wanted), losses)
            self.exact_regret &= rule.exact
        regrets[regrets < self._rounding] = 0.0
        self.columns["regret"], self.measured_games[self.game] = regrets, None
        errors = truth[:, 0] - estimates[:, 0]
        learners = self._matcher.learner_of if len(self.rules) > 1 else None
        self.metrics.update(
            user_regret=float(regrets.mean()),
            learner_regret=learner_regret(self.built, self._heard, errors, learners),
            distance=distance(self.game, truth, biases, shocks, estimates),
        )

    def group_utilities(self) -> list[dict[str, float]]:
        return [*super().group_utilities(), self._learner_utilities]

    def lessons(self) -> Iterator[Lesson]:
        yield from super().lessons()
        for learner in self.rules:
            if learner.policy.learns and learner.users:
                rows = self._matcher.clients(learner.number)
                seen = _private(self._heard, rows), _private(self.columns["truth"], rows)
                yield Lesson(learner.policy.learn, self.game, seen)
        if self._matcher.adapts:
            yield Lesson(self._matcher.remember, self._matcher.visits(), (self.columns["utility"],))

    @property
    def adapts(self) -> bool:
        learning = any(learner.policy.learns for learner in self.learners)
        return super().adapts or learning or self._matcher.adapts

    def apply(self, event: Any) -> None:
        super().apply(event)
        self.game = self.built.game_after(self.game, event)
        if event.bias is not None:
            own = [n for n, group in enumerate(self.setting.users) if group.bias is not None]
            usual, biases = ~np.isin(self.groups.of, own), self.columns["bias"]
            self.columns["bias"] = np.where(usual[:, None], self.game.bias_vector, biases)
        for learner in self.learners:
            if event.policy is not None and learner.group == event.group:
                learner.adopt(event.policy, event.options)

    # The agents.

    def populate(self) -> None:
        setting = self.setting
        self.built = built_game(setting)
        self.game, self.measured_games = self.built.game, {}
        self.learners, self._learners_ever = [], 0
        self.rules = {}
        users, learners = (sum(g.count for g in side) for side in (setting.users, setting.learners))
        with blame("users"):
            self._check_state(users)
        with blame("matching"):
            self._matcher = Matcher(setting.matching, users, learners)
        for place, event in enumerate(setting.events):
            with blame(f"events.{place}"):
                self.built.game_after(self.game, event)  # refused now rather than in mid-run
        self.enrol()
        self.reporters.connect(self.groups.of, (), self.sources)
        self.columns["bias"] = self._biases(self.groups.of)
        self.make_agents()
        names = group_names("learners", setting.learners)
        for name, group in zip(names, setting.learners, strict=True):
            self._add_learners(group.count, group.policy, name, group.options)

    def _check_state(self, users: int) -> None:
        held = users * self.width * (1 + self.setting.feedback.delay)
        limits.STATE.check(len(VECTORS) * held, "Use fewer users, or a smaller model.")

    def _biases(self, groups: Array) -> Array:
        """For users in these groups. One that the scenario does not list has the usual bias."""
        biases, rng = np.tile(self.game.bias_vector, (len(groups), 1)), self.streams.setup
        for place, group in enumerate(self.setting.users):
            if group.bias is not None:
                members = groups == place
                with blame(f"users.{place}.bias"):
                    biases[members] = self.built.biases(group.bias, members.sum(), rng)
        return biases

    @property
    def users(self) -> list[Any]:
        return list(self.reporters)

    def add_agents(
        self,
        count: int,
        policy: Any = None,
        *,
        group: str | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> list[Any]:
        """They are users, unless the group is one of learners or only learners have that policy."""
        own = {learner.group: learner for learner in self.learners}
        only_learners = LearnerPolicy.known().keys() - UserPolicy.known()
        named = isinstance(policy, str) and policy in only_learners
        if not (group in own or named or isinstance(policy, LearnerPolicy)):
            return super().add_agents(count, policy, group=group, options=options)
        if group in self.groups.names:
            raise InputError(f"{group!r} is a group of users, and '{policy}' is for learners.")
        if checked_count(count) > 1 and isinstance(policy, LearnerPolicy):
            raise InputError("each learner needs a policy of its own. Give a name, or add one.")
        limits.LEARNERS.check(len(self.learners) + count, "Add fewer.")
        group = group or self.learners[0].group
        return self._add_learners(count, policy or str(own[group].policy), group, options)

    def _add_learners(
        self, count: int, policy: Any, group: str, options: Mapping[str, Any] | None
    ) -> list[Learner]:
        numbers = range(self._learners_ever, self._learners_ever + count)
        rng = self.streams.policies
        added = [
            Learner(self, group, ready(LearnerPolicy, policy, options, 1, rng), n) for n in numbers
        ]
        self.learners, self._learners_ever = [*self.learners, *added], numbers.stop
        return added

    def dismiss_learner(self, learner: Learner) -> None:
        if self.learners == [learner]:
            raise InputError("this is the last learner, and the users need one.")
        self.learners = [other for other in self.learners if other is not learner]

    def check_joining(self, kind: type[Reporter], count: int) -> None:
        self._check_state(len(self.reporters) + count)
        super().check_joining(kind, count)

    def follow(self, turnover: Turnover) -> None:
        super().follow(turnover)
        self._matcher.follow(turnover)
        self.fill("bias", lambda agents: self._biases(self.groups.of[agents]))

    def read(self, name: str, index: int) -> Any:
        value = super().read(name, index)
        if value is None or name not in VECTORS:
            return value
        value = value * self.built.sign if name == "bias" else value
        return value if self.width == 1 else self.built.axis.turn(value)

    def write(self, name: str, index: int, value: Any) -> None:
        """Set one user's bias. Views already handed out keep the old one."""
        given = np.array(value, dtype=float, ndmin=self.width == 1).tolist()
        biases = self.columns[name] = self.columns[name].copy()
        biases[index] = self.built.biases(given, 1, self.streams.setup)[0]

    def as_column(self, report: Array) -> Array:
        return self.built.axis.turn(report)


def _private(column: Array, rows: Array | slice) -> Array:
    """Just these rows, read-only. Part of a column is copied, or it would lead to the rest."""
    own = column[rows]
    partial_slice = isinstance(rows, slice) and len(own) < len(column)
    return read_only(own.copy() if partial_slice else own.view())
