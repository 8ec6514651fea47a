"""`remedy` for cheap talk: each rule, tried on the types that users hold."""

from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.game import Command
from misreport.games.cheap_talk.equilibria import is_sampled
from misreport.games.cheap_talk.lending.decisions import Tally
from misreport.games.cheap_talk.lending.rule import LendingRule
from misreport.games.cheap_talk.ranking import FOR_LENDERS, SupplierTerms, TalkRanking
from misreport.games.cheap_talk.remedy_rules import Rules, deployments
from misreport.games.cheap_talk.schema import TalkScenario
from misreport.games.cheap_talk.stakes import is_material, stakes_values
from misreport.games.cheap_talk.talk import GAME_KEYS, Talk, talk_of
from misreport.mechanisms.cheap_talk.priors import Cloud, Sphere
from misreport.mechanisms.cheap_talk.remedies import opponents
from misreport.mechanisms.cheap_talk.remedies.solving import learners_losses
from misreport.mechanisms.cheap_talk.rules import Rule
from misreport.mechanisms.remedies import KINDS, NO_REPORTS
from misreport.scenarios.memory import fingerprint, remembered
from misreport.sim.conclusions import players_of
from misreport.sim.intervals import Measured
from misreport.sim.remedies import RemedyTrial, Values
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress
from misreport.sim.summaries import Remarks
from misreport.sim.workers import one_thread

DRAWN_TYPES = 20_000  # that stand for a spherical prior
UNLIKELY = 1e-6  # a smaller chance of a model is not worth scoring


def remedy(scenario: TalkScenario, progress: Progress | None) -> Answer:
    tried = trial_of(scenario, progress)
    ranked, talk = ranking_of(scenario), tried.talk
    notes = [*talk.notes(), *_assumptions(scenario)]
    sketch = {"rules": {name: tried.words.sketch(rule) for name, rule in tried.rules.items()}}
    return Answer(ranked, Remarks(notes, talk.warnings()), sketch, objects=tried.for_use())


REMEDY = Command(remedy, TalkRanking)


def ranking_of(scenario: TalkScenario) -> TalkRanking:
    tried = trial_of(scenario)
    talk = tried.talk
    return tried.ranking(
        TalkRanking,
        players=players_of(scenario),
        held_out=is_sampled(talk),
        deviation=talk.game.prior.line.variance**0.5,
        bias=talk.sign * talk.game.bias,
        axis=talk.axis.direction if len(talk.axis.direction) > 1 else None,
        **stakes_values(scenario, talk),
        **tried.further_values(),
    )


def trial_of(scenario: TalkScenario, progress: Progress | None = None) -> "TalkTrial":
    def held() -> TalkTrial:
        kind = LendingTrial if scenario.decides else TalkTrial
        return kind(talk_of(scenario), scenario.checks.cost if scenario.checks else 0.0, progress)

    with scenario.blamed(), one_thread():
        return remembered(f"trial {fingerprint(scenario, *GAME_KEYS)}", held)


def _assumptions(scenario: TalkScenario) -> list[str]:
    biased: list[Any] = [*scenario.users, *scenario.events]
    notes = ["The promised figures assume that an indifferent user does as the rule expects."]
    if any(each.bias is not None for each in biased) or any(e.noise for e in scenario.events):
        notes.append(
            "Remedies are for the scenario's own bias and noise, not a group's or event's."
        )
    return notes


class TalkTrial(RemedyTrial):
    """In squared distance. A sampled prior's rules are tried on models that did not make them."""

    def __init__(self, talk: Talk, check_cost: float, progress: Progress | None) -> None:
        super().__init__(talk.game.remedies, progress)
        self.talk, self.words, self._check_cost = talk, Rules(talk), check_cost
        nature, self._is_sampled = talk.nature, is_sampled(talk) or isinstance(talk.nature, Sphere)
        if isinstance(nature, Cloud):
            self._types, self._chances = nature.points, nature.probs
        elif isinstance(nature, Sphere):
            self._types = nature.draw(np.random.default_rng(0), DRAWN_TYPES)
        else:
            self._types, self._chances = talk.game.remedies.grid

    def against(self, rule: Rule, times: float | None) -> Measured:
        sent = opponents.sent(self.talk.game, rule, self._types, times)
        return self._mean(-learners_losses(rule, sent, self._types))

    def _mean(self, values: Array) -> Measured:
        return Measured.of(values) if self._is_sampled else Measured(float(self._chances @ values))

    def floor(self, rule: Rule) -> float:
        least = self.against(rule, np.inf).mean
        is_boundless = (
            least
            < -opponents.FAR * opponents.reach(self.talk.game) ** 2 - self.talk.game.prior.variance
        )
        return -np.inf if is_boundless else least

    def promise(self, name: str | None) -> tuple[Measured, Values]:
        game = self.talk.game
        if name is None:
            learner, user = Measured(0.0), -(game.bias**2)
        elif self.talk.nature is game.prior:
            learner, user = (
                Measured(self.solved[name].learner_utility),
                self.solved[name].user_utility,
            )
        else:
            losses = game.remedies.losses(game.remedies.adopted(name, 0.0).rule, self._types)
            learner, user = self._mean(-losses[0]), self._mean(-losses[1]).mean
        return learner, {"learner_utility": learner.mean, "user_utility": user}

    def described(self, name: str, rule: Rule) -> tuple[Any, str]:
        return self.words.described(name, rule)

    def further_values(self) -> Values:
        return {}

    def for_use(self) -> dict[str, Any]:
        return self.rules


class LendingTrial(TalkTrial):
    """In profit on held-out rows, or with no stakes in accuracy."""

    # To a lender, talk is a menu of several rates, and a cap is one.
    preferred = (NO_REPORTS, "babbling", "cap")

    def __init__(self, talk: Talk, check_cost: float, progress: Progress | None) -> None:
        super().__init__(talk, check_cost, progress)
        assert talk.decisions is not None
        self._decisions = talk.decisions
        self._played: dict[tuple[Rule, float | None], dict[str, Measured]] = {}

    def against(self, rule: Rule, times: float | None) -> Measured:
        return self._figures(rule, times)[self._decisions.measure]

    def floor(self, rule: Rule) -> float:
        return self.against(rule, np.inf).mean

    def promise(self, name: str | None) -> tuple[Measured, Values]:
        rule = self.remedies.adopted(name, 0.0).rule if name else None
        figures = (
            self._figures(rule, 1.0) if rule else self._scored(self._meeting(self._types), 0.0)
        )
        means = {metric: figure.mean for metric, figure in figures.items()}
        return figures[self._decisions.measure], super().promise(name)[1] | means

    def _figures(self, rule: Rule, times: float | None) -> dict[str, Measured]:
        if (rule, times) not in self._played:
            self._played[rule, times] = self._scored(*self._tally(rule, times))
        return self._played[rule, times]

    def _scored(self, tally: Tally, check_rate: float) -> dict[str, Measured]:
        figures = self._decisions.figures(tally, self._decisions.measure, "approval_rate")
        if "profit" in figures:
            figures["profit"] -= Measured(self._check_cost * check_rate)
        return figures

    def _tally(self, rule: Rule, times: float | None) -> tuple[Tally, float]:
        """What is approved, and the share of reports whose check is paid for."""
        tally, check_rate = self._decisions.empty(), 0.0
        for reports, sending in opponents.sent(self.talk.game, rule, self._types, times):
            outcomes, paid = deployments(self.talk.game, rule, reports, self._types)
            check_rate += self._chances @ (sending * paid)
            for models, chances in outcomes:
                self._meeting(models, sending * chances, tally)
        return tally, float(check_rate)

    def _meeting(
        self, models: Array, chances: Array | float = 1.0, tally: Tally | None = None
    ) -> Tally:
        """Each type meets its model with this chance."""
        talk, tally = self.talk, tally or self._decisions.empty()
        weights = self._chances * chances
        if len(likely := np.flatnonzero(weights > UNLIKELY * self._chances)):
            deployed = talk.axis.turn(talk.deployed(models[likely], talk.game.bias_vector))
            self._decisions.add(tally, likely, deployed, weights[likely])
        return tally

    def adoptable(self) -> list[str]:
        """Only where honest reports would be worth having."""
        is_worth = is_material(self.promises[None][0], self.promises[NO_REPORTS][0])
        return [name for name in FOR_LENDERS if name in self.rules] if is_worth else []

    def further_values(self) -> Values:
        return {"levels": self.words.levels(), "by_supplier": self._by_supplier()}

    def _by_supplier(self) -> dict[str, SupplierTerms] | None:
        decisions, best, game = self._decisions, self.best(checks=True), self.talk.game
        if decisions.suppliers.kind != "real":
            return None
        suppliers, rule = decisions.loans.suppliers, self.rules[best]
        wanted = self._types + game.bias_vector
        tallies = self._meeting(self._types), self._meeting(wanted), self._tally(rule, 1.0)[0]
        rates = [decisions.by_group(tally, suppliers, "approval_rate") for tally in tallies]
        usual, limits = self.words.by_supplier(best, rule)
        terms = {}
        for name, unreported, limit in zip(suppliers.names, usual, limits, strict=True):
            honest, asks, gets = (each[name]["approval_rate"].mean for each in rates)
            terms[name] = SupplierTerms(honest, asks, gets, unreported, limit)
        return dict(sorted(terms.items()))

    def for_use(self) -> dict[str, Any]:
        talk = self.talk
        added = talk.deployed(np.zeros(len(talk.game.bias_vector)), talk.game.bias_vector)
        return {
            name: LendingRule.of(
                name,
                self.described(name, rule)[1],
                self._decisions,
                talk.axis,
                None if name == NO_REPORTS else rule,
                added,
            )
            for name, rule in self.rules.items()
            if KINDS[name].is_learners
        }
