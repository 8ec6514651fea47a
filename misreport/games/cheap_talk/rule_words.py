"""A remedy's rule as data, and in words."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from misreport.base.arrays import Array
from misreport.base.errors import counted, listing
from misreport.base.metrics import LEAST_CHANCE, brief, chance_text, number_text, percent
from misreport.games.cheap_talk.built_game import BuiltGame
from misreport.games.cheap_talk.lending.approvals import segment_of, segment_words
from misreport.games.cheap_talk.lending.decisions import Decisions
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.remedies.rules import (
    Delegation,
    EvenChecks,
    Lotteries,
    unwrapped,
)
from misreport.mechanisms.cheap_talk.rules import Menu, Rule, Shift
from misreport.mechanisms.remedies import NO_REPORTS
from misreport.sim.results import Record

MOST_NAMED, LEVELS = 6, 200


@dataclass(frozen=True)
class Cell(Record):
    """A range of reports, the lottery that it gets, and the chance of a check."""

    from_: float
    to: float
    actions: Sequence[float]
    chances: Sequence[float]
    check: float | None = None


@dataclass(frozen=True)
class TalkRule(Record):
    """A rule has `ranges` on offer, or `cells`, or one `check_rate` for all reports."""

    ranges: Sequence[Sequence[float | None]] | None = None  # an open end is None
    binds: float | None = None
    cap: float | None = None
    limit: float | None = None  # for a lender, the cap as an approval rate on its table
    cells: Sequence[Cell] | None = None
    check_rate: float | None = None
    allowance: float | None = None


class RuleWords:
    """Positions are on the conflict axis, and are those that are deployed: a learner who has the
    bias adds it to what its rule gives."""

    granting, picking, asking = "Deploy what each user wants", "user pick", "a report"

    def __init__(self, built: BuiltGame) -> None:
        self._built, self._game, self._added = built, built.game, float(built.added[0])
        self._places = Positions(built.game.prior.line.variance**0.5)
        self._where = " on the conflict axis" if len(built.added) > 1 else ""

    def described(self, name: str, rule: Rule) -> tuple[TalkRule, str]:
        rule = unwrapped(rule, self._game.prior.mean[None])[0]
        if isinstance(rule, Delegation):
            return self._ranges(rule)
        if isinstance(rule, Lotteries):
            return self._lotteries(rule)
        if isinstance(rule, EvenChecks):
            return self._even_checks(rule)
        if isinstance(rule, Shift):
            return TalkRule([[None, None]]), f"{self.granting}."
        if isinstance(rule, Menu) and len(rule.centres) == 1:
            action = rule.centres[0, 0] + self._added
            average = "one average model" if rule.centres.shape[1] > 1 else self._places.at(action)
            return TalkRule([[action, action]]), f"Deploy {average}, whatever is reported."
        return TalkRule(), "Answer as in the equilibrium that `solve` gives."

    def _ranges(self, rule: Delegation) -> tuple[TalkRule, str]:
        bias, lows, highs = self._game.bias, rule.lows + self._added, rule.highs + self._added
        if isinstance(nature := self._built.nature, Cloud):
            types, chances = nature.points[:, 0], nature.probs
        else:
            types, chances = self._game.remedies.types_for(rule)
        refused = float(chances @ (rule.respond(types[:, None] + bias)[:, 0] != types + bias))
        data = TalkRule(np.column_stack([lows, highs]).tolist(), refused)
        if len(lows) > 1 or lows[0] == highs[0]:
            offers = listing(map(self._places.span, lows, highs), 8)
            return data, f"Let each {self.picking}{self._where} from {offers}."
        limits = [("at most", highs[0]), ("at least", lows[0])]
        (side, cap), (other_side, other) = limits if bias > 0 else limits[::-1]
        words = f"{self.granting}, but {side} {self._places.at(cap)}{self._meaning(cap)}"
        if np.isfinite(other):
            words += f"; and {other_side} {self._places.at(other)}"
        return replace(data, cap=cap), f"{words}. That binds {percent(refused)} of requests."

    def _meaning(self, cap: float) -> str:
        """Words to follow a limit, which alone says little of a trained model."""
        if self._built.trained is None or not self._places.deviation:
            return self._where
        apart = (cap - self._game.prior.mean[0]) / self._places.deviation
        size, side = brief(abs(apart), digits=2), "above" if apart > 0 else "below"
        return f"{self._where}, which is {size} standard deviations {side} the average model"

    def _plus(self, amount: float) -> str:
        return f" {'plus' if amount > 0 else 'less'} {brief(abs(amount))}{self._where}"

    def _even_checks(self, rule: EvenChecks) -> tuple[TalkRule, str]:
        truth = f"the truth{self._plus(self._added) if self._added else ''}"
        if rule.price is None:
            return TalkRule(), f"Users reveal all, and {truth} is deployed."
        allowance = rule.allowance + self._added
        data = TalkRule(check_rate=rule.chance, allowance=allowance)
        if rule.chance == 1:
            return data, f"Check every report, and deploy {truth}."
        return data, (
            f"Check {chance_text(rule.chance)} of all reports at random, and deploy {truth} for "
            f"those. Otherwise deploy the report{self._plus(allowance) if allowance else ''}."
        )

    def _lotteries(self, rule: Lotteries) -> tuple[TalkRule, str]:
        cells, places, lows, highs = [], self._places, rule.cells.lows, rule.cells.highs
        if self._built.decisions:  # a new report may fall between the types that were seen
            lows, highs = np.append(lows[0], rule.edges), np.append(rule.edges, highs[-1])
        for cell, (low, high) in enumerate(zip(lows, highs, strict=True)):
            drawn = rule.actions[cell] + self._added, rule.chances[cell]
            actions, chances = merged(*drawn, within=1e-7 * places.deviation)
            check = rule.checks[cell] if rule.price else None
            cells.append(Cell(low, high, actions.tolist(), chances.tolist(), check))
        if len(cells) <= MOST_NAMED:
            each = (f"{places.span(c.from_, c.to)} gets {places.lottery(c)}" for c in cells)
            words = f"{self.asking}{self._where} of {'; '.join(each)}."
        else:
            kind = "a lottery" if any(len(cell.actions) > 1 for cell in cells) else "a model"
            words = f"each of {counted(len(cells), 'range')} of reports has {kind} of its own."
        if rule.price is None:
            return TalkRule(cells=cells), words[0].upper() + words[1:]
        rate, most = float(rule.cells.masses @ rule.checks), cells[rule.checks.argmax()]
        return TalkRule(cells=cells, check_rate=rate), (
            f"Check {chance_text(rate)} of reports, and most often "
            f"({chance_text(rule.checks.max())}) those of {places.span(most.from_, most.to)}. "
            f"If there is no check, {words}"
        )


class LenderWords(RuleWords):
    """Positions are told as the approval rates that they give on the lender's own table, by the
    models that serve new applications."""

    granting = "Let each supplier's report set the approval rate of the learner's own model"
    picking, asking = "supplier pick an approval rate", "a request for an approval rate"

    def __init__(self, built: BuiltGame, decisions: Decisions) -> None:
        super().__init__(built)
        self._suppliers, loans = decisions.suppliers, decisions.loans
        self._members = segment_of(loans, built.where)
        self._moves = loans.inputs.design @ built.axis.direction
        self._pooled = self._suppliers.scorer.log_odds(loans.inputs) - decisions.cuts
        self._by_history = self._pooled + self._suppliers.applied(self._suppliers.corrections)
        self._places = replace(self._places, rate=self.rate)
        self._where, where = "", segment_words(built.where)
        self._sample = f"the table's rows where {where}" if where else "the table's rows"

    def _approved(self, place: float | None) -> Array:
        """For None, by the learner's own history."""
        if place is None:
            return self._by_history > 0
        # With periods, a report says what has changed. Otherwise it takes the history's place.
        margins = self._by_history if self._suppliers.has_periods else self._pooled
        return margins + np.clip(place, -1e12, 1e12) * self._moves > 0

    def rate(self, place: float | None) -> float:
        """Among the rows that the suppliers push for."""
        return float(self._approved(place)[self._members].mean())

    def levels(self) -> list[tuple[float, float]]:
        """Some positions, each with its approval rate."""
        low, high, reach = self._game.wire.low, self._game.wire.high, 3 * abs(self._game.bias)
        places = np.linspace(low - reach, high + reach, LEVELS).tolist()
        return [(place, self.rate(place)) for place in places]

    def by_supplier(self, name: str, rule: Rule) -> tuple[dict[str, float], dict[str, float]]:
        """Each one's approval rate on its rows with no report, and at the rule's limit if any."""
        rates = self._suppliers.loans.suppliers.means
        rule, silent = unwrapped(rule, np.zeros((1, len(self._built.added))))
        unreported = None if name == NO_REPORTS else rule.respond(silent)[0, 0] + self._added
        limits = {}
        if isinstance(rule, Delegation):
            limit = rule.highs[-1] if self._game.bias > 0 else rule.lows[0]
            limits = rates(self._approved(limit + self._added))
        return rates(self._approved(unreported)), limits

    def described(self, name: str, rule: Rule) -> tuple[TalkRule, str]:
        if name == NO_REPORTS:
            approved = f"{percent(self.rate(None))} of {self._sample}"
            return TalkRule(), f"Go by the learner's own model, which approves {approved}."
        data, words = super().described(name, rule)
        if name in ("babbling", "persuasion"):
            return data, words
        if name != "cap":
            words += f" Rates are shares of {self._sample}."
        if self._suppliers.has_periods:
            words += " That is over all suppliers: each starts from its own history"
            if limits := self.by_supplier(name, rule)[1].values():
                least, most = percent(min(limits)), percent(max(limits))
                words += f", so their limits run from {least} to {most}"
            words += "."
        loans = self._suppliers.loans
        if caught := listing(sorted(compress(loans.suppliers.names, loans.overstating())), 5):
            words += f" Reports of {caught} are not read, as they overstate their outcomes."
        return replace(data, limit=None if data.cap is None else self.rate(data.cap)), words

    def _meaning(self, cap: float) -> str:
        return f" of {self._sample}, against {self._places.at(self._added)} with no report"

    def _plus(self, amount: float) -> str:
        before, after = self._places.at(0.0), self._places.at(amount)
        return f", shifted by as much as takes an approval rate of {before} to {after}"


def merged(actions: Array, chances: Array, within: float) -> tuple[Array, Array]:
    """A lottery in order of its actions, with those that lie this close together as one."""
    order = np.flatnonzero(chances)[actions[chances > 0].argsort()]
    runs = np.append(0, np.diff(actions[order]) > within).cumsum()
    sums, lows = np.bincount(runs, chances[order]), actions[order][np.unique(runs, True)[1]]
    return lows + np.bincount(runs, chances[order] * (actions[order] - lows[runs])) / sums, sums


@dataclass(frozen=True)
class Positions:
    """Words for places on the axis, with as many digits as the prior's `deviation` calls for."""

    deviation: float
    rate: Callable[[float], float] | None = None  # a lender's places are shown as approval rates

    def at(self, place: float) -> str:
        if self.rate is not None:
            return percent(self.rate(place))
        if abs(place) < 10 * self.deviation or not self.deviation:
            return number_text(place)
        decimals = max(0, 3 - math.floor(math.log10(10 * self.deviation)))
        return f"{place:,.{decimals}f}".replace("-", "−")

    def span(self, low: float, high: float) -> str:
        return " to ".join(dict.fromkeys(map(self.at, (low, high))))

    def lottery(self, cell: Cell) -> str:
        drawn = np.array(cell.actions), np.array(cell.chances)
        actions, chances = merged(*drawn, within=0.01 * self.deviation)
        actions, chances = actions[chances > LEAST_CHANCE], chances[chances > LEAST_CHANCE]
        if len(actions) == 1:
            return self.at(actions[0])
        each = zip(actions, chances, strict=True)
        return listing((f"{self.at(action)} ({chance_text(chance)})" for action, chance in each), 4)
