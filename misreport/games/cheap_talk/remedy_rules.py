"""A remedy's rule as data, in words, and as points to draw."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress

import numpy as np

from misreport.base.arrays import Array, spread
from misreport.base.errors import counted, listing
from misreport.base.metrics import LEAST_CHANCE, brief, chance_text, number_text, percent
from misreport.games.cheap_talk.equilibria import Values
from misreport.games.cheap_talk.lending.approvals import segment_of, segment_words
from misreport.games.cheap_talk.lending.reference import Reference
from misreport.games.cheap_talk.talk import Talk
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.remedies import opponents
from misreport.mechanisms.cheap_talk.remedies.rules import (
    Delegation,
    EvenChecks,
    Lotteries,
    RandomRule,
    unwrapped,
)
from misreport.mechanisms.cheap_talk.rules import Menu, Rule, Shift, on_axis
from misreport.mechanisms.remedies import NO_REPORTS
from misreport.sim.results import Record

SHOCKS, DRAWN_TYPES, MOST_NAMED, LEVELS = 15, 120, 6, 200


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


def deployments(
    game: Game, rule: Rule, reports: Array, types: Array
) -> tuple[Iterable[tuple[Array, Array]], Array]:
    """The models that these senders may get, each with their chances; and the chance that the
    learner pays to check each sender. Noise is taken at evenly spaced quantiles."""
    from scipy.special import ndtri

    (rule, reports), unpaid = unwrapped(rule, reports), np.zeros(len(types))
    if isinstance(rule, RandomRule):
        actions, chances, checks = rule.draws(reports)
        drawn = zip(actions.T, chances.T * (1 - checks), strict=True)
        unchecked = ((on_axis(reports, action), chance) for action, chance in drawn if chance.any())
        return chain(unchecked, [(types, checks)]), checks if rule.price else unpaid
    shocks = ndtri((np.arange(SHOCKS) + 0.5) / SHOCKS) if game.noise else [0.0]
    evenly = np.full(len(types), 1 / len(shocks))
    return ((rule.respond(game.wire.carry(reports, shock)), evenly) for shock in shocks), unpaid


class Rules:
    """Positions are on the conflict axis, and are those that are deployed: a learner who has the
    bias adds it to what its rule gives. A lender's are put into words as approval rates."""

    def __init__(self, talk: Talk) -> None:
        self._talk, self._game = talk, talk.game
        self._added = float(talk.deployed(np.zeros(1), talk.game.bias_vector[:1])[0])
        self._deviation = talk.game.prior.line.variance**0.5
        self._reference, self._sample = None, "the table's rows"
        if (decisions := talk.decisions) is not None:
            where = talk.conversion.where if talk.conversion else {}
            members = segment_of(decisions.loans, where)
            self._reference = Reference(decisions, talk.axis.direction, members)
            self._sample += f" where {segment_words(where)}" if where else ""
        self._words = Positions(self._deviation, self._reference.rate if self._reference else None)
        is_turned = len(talk.game.prior.mean) > 1 and not self._reference
        self._where = " on the conflict axis" if is_turned else ""

    def described(self, name: str, rule: Rule) -> tuple[TalkRule, str]:
        rule = unwrapped(rule, self._game.prior.mean[None])[0]
        if name == NO_REPORTS and self._reference:
            rate = percent(self._reference.rate(None))
            return (
                TalkRule(),
                f"Go by the learner's own model, which approves {rate} of {self._sample}.",
            )
        data, words = self._described(rule)
        if self._reference and name not in ("babbling", "persuasion"):
            words += self._for_each_supplier(name, rule)
        return data, words

    def _for_each_supplier(self, name: str, rule: Rule) -> str:
        """How a lender's rates, which are for all suppliers together, apply to each."""
        assert self._talk.decisions is not None
        suppliers, loans = self._talk.decisions.suppliers, self._talk.decisions.loans
        words = "" if name == "cap" else f" Rates are shares of {self._sample}."
        if suppliers.has_periods:
            words += " That is over all suppliers: each starts from its own history"
            limits = [limit for limit in self.by_supplier(name, rule)[1] if limit is not None]
            ends = (
                limits
                and f", so their limits run from {percent(min(limits))} to {percent(max(limits))}"
            )
            words += f"{ends or ''}."
        if caught := sorted(compress(loans.suppliers.names, loans.overstating())):
            words += (
                f" Reports of {listing(caught, 5)} are not read, as they overstate their outcomes."
            )
        return words

    def _described(self, rule: Rule) -> tuple[TalkRule, str]:
        if isinstance(rule, Delegation):
            return self._ranges(rule)
        if isinstance(rule, Lotteries):
            return self._lotteries(rule)
        if isinstance(rule, EvenChecks):
            return self._even_checks(rule)
        if isinstance(rule, Shift):
            return TalkRule([[None, None]]), f"{self._granting}."
        if isinstance(rule, Menu) and len(rule.centres) == 1:
            action = rule.centres[0, 0] + self._added
            average = "one average model" if rule.centres.shape[1] > 1 else self._words.at(action)
            return TalkRule([[action, action]]), f"Deploy {average}, whatever is reported."
        return TalkRule(), "Answer as in the equilibrium that `solve` gives."

    @property
    def _granting(self) -> str:
        if self._reference:
            return "Let each supplier's report set the approval rate of the learner's own model"
        return "Deploy what each user wants"

    def levels(self) -> list[tuple[float, float]]:
        """Some of a lender's positions, each with its approval rate."""
        assert self._reference is not None
        low, high, reach = self._game.wire.low, self._game.wire.high, 3 * abs(self._game.bias)
        places = np.linspace(low - reach, high + reach, LEVELS).tolist()
        return [(place, self._reference.rate(place)) for place in places]

    def by_supplier(self, name: str, rule: Rule) -> tuple[Sequence[float], Sequence[float | None]]:
        """Each one's approval rate on its rows with no report, and at the rule's limit if any."""
        assert self._reference is not None
        game, silent = self._game, np.zeros((1, len(self._game.prior.mean)))
        usual = self._reference.rates(
            None if name == NO_REPORTS else rule.respond(silent)[0, 0] + self._added
        )
        rule = unwrapped(rule, silent)[0]
        if not isinstance(rule, Delegation):
            return usual, [None] * len(usual)
        return usual, self._reference.rates(
            (rule.highs[-1] if game.bias > 0 else rule.lows[0]) + self._added
        )

    def _types(self, rule: Rule) -> tuple[Array, Array]:
        """Those that users hold, on the axis, with their chances."""
        if isinstance(nature := self._talk.nature, Cloud):
            return nature.points[:, :1], nature.probs
        places, chances = self._game.remedies.types_for(rule)
        return places[:, None], chances

    def _ranges(self, rule: Delegation) -> tuple[TalkRule, str]:
        (types, chances), bias = self._types(rule), self._game.bias
        refused = float(chances @ (rule.respond(types + bias) != types + bias)[:, 0])
        lows, highs = rule.lows + self._added, rule.highs + self._added
        data = TalkRule(np.column_stack([lows, highs]).tolist(), refused)
        if len(lows) > 1 or lows[0] == highs[0]:
            offers = listing(map(self._words.span, lows, highs), 8)
            choice = (
                "supplier pick an approval rate" if self._reference else f"user pick{self._where}"
            )
            return data, f"Let each {choice} from {offers}."
        cap = highs[0] if bias > 0 else lows[0]
        limits = [f"{'at most' if bias > 0 else 'at least'} {self._words.at(cap)}{self._where}"]
        limits[0] += self._meaning(cap)
        if np.isfinite(other := lows[0] if bias > 0 else highs[0]):
            limits.append(f"{'at least' if bias > 0 else 'at most'} {self._words.at(other)}")
        words = f"{self._granting}, but {'; and '.join(limits)}."
        data = replace(data, cap=cap, limit=self._reference.rate(cap) if self._reference else None)
        return data, f"{words} That binds {percent(refused)} of requests."

    def _meaning(self, cap: float) -> str:
        """What a position means for a trained model."""
        if self._reference:
            return f" of {self._sample}, against {self._words.at(self._added)} with no report"
        if self._talk.trained is None or not self._deviation:
            return ""
        apart = (cap - self._game.prior.mean[0]) / self._deviation
        side = "above" if apart > 0 else "below"
        return (
            f", which is {brief(abs(apart), digits=2)} standard deviations {side} the average model"
        )

    def _plus(self, amount: float) -> str:
        more = f" {'plus' if amount > 0 else 'less'} {brief(abs(amount))}"
        more += self._where
        if self._reference:
            before, after = self._words.at(0.0), self._words.at(amount)
            more = f", shifted by as much as takes an approval rate of {before} to {after}"
        return more * bool(amount)

    def _even_checks(self, rule: EvenChecks) -> tuple[TalkRule, str]:
        truth = f"the truth{self._plus(self._added)}"
        if rule.price is None:
            return TalkRule(), f"Users reveal all, and {truth} is deployed."
        allowance = rule.allowance + self._added
        data = TalkRule(check_rate=rule.chance, allowance=allowance)
        if rule.chance == 1:
            return data, f"Check every report, and deploy {truth}."
        return data, (
            f"Check {chance_text(rule.chance)} of all reports at random, and deploy {truth} for "
            f"those. Otherwise deploy the report{self._plus(allowance)}."
        )

    def _lotteries(self, rule: Lotteries) -> tuple[TalkRule, str]:
        cells = []
        lows, highs = rule.cells.lows, rule.cells.highs
        if self._reference:  # a new report may fall between the types that were seen
            lows, highs = np.append(lows[0], rule.edges), np.append(rule.edges, highs[-1])
        for place, (low, high) in enumerate(zip(lows, highs, strict=True)):
            drawn = rule.actions[place] + self._added, rule.chances[place]
            actions, chances = merged(*drawn, within=1e-7 * self._deviation)
            check = rule.checks[place] if rule.price else None
            cells.append(Cell(low, high, actions.tolist(), chances.tolist(), check))
        if len(cells) <= MOST_NAMED:
            each = (
                f"{self._words.span(c.from_, c.to)} gets {self._words.lottery(c)}" for c in cells
            )
            asking = "a request for an approval rate" if self._reference else "a report"
            words = f"{asking}{self._where} of {'; '.join(each)}."
        else:
            kind = "a lottery" if any(len(cell.actions) > 1 for cell in cells) else "a model"
            words = f"each of {counted(len(cells), 'range')} of reports has {kind} of its own."
        if rule.price is None:
            return TalkRule(cells=cells), words[0].upper() + words[1:]
        rate, most = float(rule.cells.masses @ rule.checks), cells[rule.checks.argmax()]
        return TalkRule(cells=cells, check_rate=rate), (
            f"Check {chance_text(rate)} of reports, and most often "
            f"({chance_text(rule.checks.max())}) those of "
            f"{self._words.span(most.from_, most.to)}. If there is no check, {words}"
        )

    def sketch(self, rule: Rule) -> Values:
        """Some types, with what each may get on the axis."""
        game, prior = self._game, self._game.prior
        if isinstance(prior.line, ContinuousPrior):
            low, high = prior.line.quantiles(np.array([0.002, 0.998]))
            types = on_axis(
                np.tile(prior.mean, (DRAWN_TYPES, 1)), np.linspace(low, high, DRAWN_TYPES)
            )
        else:
            nature = self._talk.nature
            assert isinstance(nature, Cloud)
            types = nature.points[
                nature.points[:, 0].argsort()[spread(len(nature.points), DRAWN_TYPES)]
            ]
        outcomes, paid = deployments(
            game, rule, opponents.sent(game, rule, types, 1.0)[0][0], types
        )
        points = np.vstack(
            [np.c_[types[:, 0], models[:, 0] + self._added, each] for models, each in outcomes]
        )
        return {
            "points": points[points[:, 2] > 1e-4],
            "checks": np.column_stack([types[:, 0], paid]),
            "biased": "learner" if self._added else "user",
            "bias": self._added or game.bias,
        }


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
