"""`remedy` for cheap talk: each rule, tried on the types that users hold."""

from dataclasses import replace
from typing import Any

import numpy as np

from misreport.base.arrays import Array
from misreport.base.game import Command
from misreport.games.cheap_talk.built_game import GAME_KEYS, BuiltGame, built_game
from misreport.games.cheap_talk.figure_data import drawable_rule
from misreport.games.cheap_talk.lending.decisions import Tally
from misreport.games.cheap_talk.lending.rule import LendingRule
from misreport.games.cheap_talk.ranking import FOR_LENDERS, SupplierTerms, TalkRanking
from misreport.games.cheap_talk.rule_words import LenderWords, RuleWords
from misreport.games.cheap_talk.schema import TalkScenario
from misreport.games.cheap_talk.table_entries import is_material, lending_entries, tally_of
from misreport.mechanisms.cheap_talk.priors import Cloud, Sphere
from misreport.mechanisms.cheap_talk.remedies import opponents
from misreport.mechanisms.cheap_talk.remedies.solving import learners_losses
from misreport.mechanisms.cheap_talk.rules import Rule, Shift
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


def remedy(scenario: TalkScenario, progress: Progress | None) -> Answer:
    tried = trial_of(scenario, progress)
    notes = ["The promised figures assume that an indifferent user does as the rule expects."]
    if scenario.has_other_biases or any(event.noise for event in scenario.events):
        notes.append(
            "Remedies are for the scenario's own bias and noise, not a group's or event's."
        )
    remarks = tried.built.remarks() + Remarks(notes)
    drawn = {name: drawable_rule(tried.built, rule) for name, rule in tried.rules.items()}
    return Answer(ranking_of(scenario), remarks, {"rules": drawn}, objects=tried.for_use())


REMEDY = Command(remedy, TalkRanking)


def ranking_of(scenario: TalkScenario) -> TalkRanking:
    tried = trial_of(scenario)
    built = tried.built
    return tried.ranking(
        TalkRanking,
        players=players_of(scenario),
        held_out=built.is_sampled,
        deviation=built.game.prior.line.variance**0.5,
        bias=built.sign * built.game.bias,
        axis=built.axis.direction if len(built.axis.direction) > 1 else None,
        **lending_entries(scenario, built),
        **tried.further_entries(),
    )


def trial_of(scenario: TalkScenario, progress: Progress | None = None) -> "TalkTrial":
    def held() -> TalkTrial:
        built, cost = built_game(scenario), scenario.checks.cost if scenario.checks else 0.0
        return (
            LendingTrial(built, progress, cost) if built.decisions else TalkTrial(built, progress)
        )

    with scenario.blamed(), one_thread():
        return remembered(f"trial {fingerprint(scenario, *GAME_KEYS)}", held)


class TalkTrial(RemedyTrial):
    """In squared distance. A sampled prior's rules are tried on models that did not make them."""

    def __init__(self, built: BuiltGame, progress: Progress | None) -> None:
        super().__init__(built.game.remedies, progress)
        self.built, self.game, self.words = built, built.game, RuleWords(built)
        self._is_sampled = built.is_sampled or isinstance(built.nature, Sphere)
        if isinstance(built.nature, Cloud):
            self._types, self._chances = built.nature.points, built.nature.probs
        elif isinstance(built.nature, Sphere):
            self._types = built.nature.draw(np.random.default_rng(0), DRAWN_TYPES)
        else:
            self._types, self._chances = self.game.remedies.grid

    def against(self, rule: Rule, times: float | None) -> Measured:
        sent = opponents.sent(self.game, rule, self._types, times)
        return self._mean(-learners_losses(rule, sent, self._types))

    def _mean(self, values: Array) -> Measured:
        return Measured.of(values) if self._is_sampled else Measured(float(self._chances @ values))

    def floor(self, rule: Rule) -> float:
        least = self.against(rule, np.inf).mean
        boundless = opponents.FAR * opponents.reach(self.game) ** 2 + self.game.prior.variance
        return -np.inf if -least > boundless else least

    def promise(self, name: str | None) -> tuple[Measured, Values]:
        if name is None:
            learner, user = Measured(0.0), -(self.game.bias**2)
        elif self.built.nature is self.game.prior:
            solved = self.solved[name]
            learner, user = Measured(solved.learner_utility), solved.user_utility
        else:
            losses = self.game.remedies.losses(self.remedies.adopted(name, 0.0).rule, self._types)
            learner, user = self._mean(-losses[0]), self._mean(-losses[1]).mean
        return learner, {"learner_utility": learner.mean, "user_utility": user}

    def described(self, name: str, rule: Rule) -> tuple[Any, str]:
        return self.words.described(name, rule)

    def further_entries(self) -> Values:
        return {}

    def for_use(self) -> dict[str, Any]:
        return self.rules


class LendingTrial(TalkTrial):
    """In profit on held-out rows, or with no stakes in accuracy."""

    # To a lender, talk is a menu of several rates, and a cap is one.
    preferred = (NO_REPORTS, "babbling", "cap")
    words: LenderWords

    def __init__(self, built: BuiltGame, progress: Progress | None, check_cost: float) -> None:
        super().__init__(built, progress)
        assert built.decisions is not None
        self._decisions, self._check_cost = built.decisions, check_cost
        self.words = LenderWords(built, built.decisions)
        self._played: dict[tuple[Rule, float | None], dict[str, Measured]] = {}

    def against(self, rule: Rule, times: float | None) -> Measured:
        return self._figures(rule, times)[self._decisions.measure]

    def floor(self, rule: Rule) -> float:
        return self.against(rule, np.inf).mean

    def promise(self, name: str | None) -> tuple[Measured, Values]:
        rule = self.remedies.adopted(name, 0.0).rule if name else self._granting
        figures = self._figures(rule, 1.0 if name else 0.0)
        means = {metric: figure.mean for metric, figure in figures.items()}
        return figures[self._decisions.measure], super().promise(name)[1] | means

    @property
    def _granting(self) -> Rule:
        """Gives each supplier just what it asks for, with no noise."""
        return Shift(replace(self.game.wire, noise=0.0))

    def _tally(self, rule: Rule, times: float | None) -> Tally:
        return tally_of(self.built, rule, opponents.sent(self.game, rule, self._types, times))

    def _figures(self, rule: Rule, times: float | None) -> dict[str, Measured]:
        if (rule, times) not in self._played:
            tally = self._tally(rule, times)
            figures = self._decisions.figures(tally, self._decisions.measure, "approval_rate")
            if "profit" in figures:
                figures["profit"] -= Measured(self._check_cost * tally.check_rate)
            self._played[rule, times] = figures
        return self._played[rule, times]

    def adoptable(self) -> list[str]:
        """Only where honest reports would be worth having."""
        is_worth = is_material(self.promises[None][0], self.promises[NO_REPORTS][0])
        return [name for name in FOR_LENDERS if name in self.rules] if is_worth else []

    def further_entries(self) -> Values:
        is_real = self._decisions.suppliers.kind == "real"
        return {"levels": self.words.levels(), "by_supplier": self._terms() if is_real else None}

    def _terms(self) -> dict[str, SupplierTerms]:
        best, suppliers = self.best(checks=True), self._decisions.loans.suppliers
        plays = (self._granting, 0.0), (self._granting, 1.0), (self.rules[best], 1.0)
        rates = [
            self._decisions.by_group(self._tally(*p), suppliers, "approval_rate") for p in plays
        ]
        unreported, limits = self.words.by_supplier(best, self.rules[best])
        terms = {}
        for name in sorted(suppliers.names):
            honest, asks, gets = (each[name]["approval_rate"].mean for each in rates)
            terms[name] = SupplierTerms(honest, asks, gets, unreported[name], limits.get(name))
        return terms

    def for_use(self) -> dict[str, Any]:
        given = self._decisions, self.built.axis, self.built.added
        return {
            name: LendingRule(name, self.described(name, rule)[1], rule, *given)
            for name, rule in self.rules.items()
            if KINDS[name].is_learners
        }
