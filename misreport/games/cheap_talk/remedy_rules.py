"""A remedy's rule as data, in words, and as points to draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from misreport.base.arrays import Array, spread
from misreport.base.errors import counted, listing
from misreport.base.metrics import brief, chance_text, number_text, percent
from misreport.games.cheap_talk.equilibria import Values
from misreport.games.cheap_talk.talk import Talk
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.remedies.rules import (
    Delegation,
    EvenChecks,
    Lotteries,
    RandomRule,
)
from misreport.mechanisms.cheap_talk.rules import Menu, Rule, Shift, on_axis
from misreport.sim.results import Record

SHOCKS, DRAWN_TYPES, MOST_NAMED = 15, 120, 6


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
    cells: Sequence[Cell] | None = None
    check_rate: float | None = None
    allowance: float | None = None


def deployments(game: Game, rule: Rule, types: Array) -> tuple[Array, Array, Array]:
    """For each type that best responds: the models that it may get, their chances, and the chance
    that the learner pays for a check. Noise is taken at evenly spaced quantiles."""
    from scipy.special import ndtri

    reports, paid = rule.best_reports(types + game.bias_vector), np.zeros(len(types))
    if isinstance(rule, RandomRule):
        actions, chances, checks = rule.draws(reports)
        models = np.stack([*(on_axis(reports, column) for column in actions.T), types], axis=1)
        chances = np.column_stack([chances * (1 - checks[:, None]), checks])
        return models, chances, checks if rule.price else paid
    shocks = ndtri((np.arange(SHOCKS) + 0.5) / SHOCKS) if game.noise else [0.0]
    models = np.stack([rule.respond(game.wire.carry(reports, shock)) for shock in shocks], axis=1)
    return models, np.full(models.shape[:2], 1 / len(shocks)), paid


class Rules:
    """Positions are on the conflict axis, and are those that are deployed: a learner who has the
    bias adds it to what its rule gives."""

    def __init__(self, talk: Talk) -> None:
        self._talk, self._game = talk, talk.game
        self._where = " on the conflict axis" * (len(talk.game.prior.mean) > 1)
        self._added = float(talk.deployed(np.zeros(1), talk.game.bias_vector[:1])[0])
        self._deviation = talk.game.prior.line.variance**0.5
        self._words = Positions(self._deviation)

    def entry(self, rule: Rule) -> Values:
        if isinstance(rule, Delegation):
            data, words = self._ranges(rule)
        elif isinstance(rule, Lotteries):
            data, words = self._lotteries(rule)
        elif isinstance(rule, EvenChecks):
            data, words = self._even_checks(rule)
        elif isinstance(rule, Shift):
            data, words = TalkRule([[None, None]]), "Deploy the model that each user wants."
        elif isinstance(rule, Menu) and len(rule.centres) == 1:
            action = rule.centres[0, 0] + self._added
            average = "one average model" if self._where else self._words.at(action)
            data, words = TalkRule([[action, action]]), f"Deploy {average}, whatever is reported."
        else:
            data, words = TalkRule(), "Answer as in the equilibrium that `solve` gives."
        return {"rule": data, "in_words": words}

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
            return data, f"Let each user pick{self._where} from {offers}.{self._levels(rule)}"
        cap = highs[0] if bias > 0 else lows[0]
        limits = [f"{'at most' if bias > 0 else 'at least'} {self._words.at(cap)}{self._where}"]
        limits[0] += self._meaning(cap)
        if np.isfinite(other := lows[0] if bias > 0 else highs[0]):
            limits.append(f"{'at least' if bias > 0 else 'at most'} {self._words.at(other)}")
        words = f"Deploy what each user wants, but {'; and '.join(limits)}."
        return replace(data, cap=cap), f"{words} That binds {percent(refused)} of requests."

    def _meaning(self, cap: float) -> str:
        """What a position means for a trained model."""
        talk, average = self._talk, self._game.prior.mean[None]
        if talk.trained is None or not self._deviation:
            return ""
        apart = (cap - average[0, 0]) / self._deviation
        words = f", which is {brief(abs(apart), digits=2)} standard deviations "
        words += f"{'above' if apart > 0 else 'below'} the average model"
        if talk.decisions is None:
            return words
        usual, capped = self._approvals(average[0, 0]), self._approvals(cap)
        return f"{words} and would take its approvals from {usual} to {capped}"

    def _levels(self, menu: Delegation) -> str:
        """What a menu's offers mean for a trained model."""
        if self._talk.decisions is None:
            return ""
        ends = zip(menu.lows + self._added, menu.highs + self._added, strict=True)
        each = (" to ".join(dict.fromkeys(map(self._approvals, pair))) for pair in ends)
        return f" At those positions the average model approves {listing(each, 8)}."

    def _approvals(self, place: float) -> str:
        """The share that the average model approves, if it is moved to this position."""
        decisions, average = self._talk.decisions, self._game.prior.mean[None]
        assert decisions is not None
        if math.isinf(place):
            return "any share"
        (model,) = self._talk.axis.turn(on_axis(average, place))
        return percent(decisions.approved(model, decisions.suppliers.fitted).mean())

    def _plus(self, amount: float) -> str:
        more = f" {'plus' if amount > 0 else 'less'} {brief(abs(amount))}{self._where}"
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
        for place, (low, high) in enumerate(zip(rule.cells.lows, rule.cells.highs, strict=True)):
            drawn = rule.actions[place] + self._added, rule.chances[place]
            actions, chances = merged(*drawn, within=1e-7 * self._deviation)
            check = rule.checks[place] if rule.price else None
            cells.append(Cell(low, high, actions.tolist(), chances.tolist(), check))
        if len(cells) <= MOST_NAMED:
            each = (
                f"{self._words.span(c.from_, c.to)} gets {self._words.lottery(c)}" for c in cells
            )
            words = f"a report{self._where} of {'; '.join(each)}."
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
        models, chances, paid = deployments(game, rule, types)
        rows, drawn = np.nonzero(chances > 1e-4)
        deployed = models[rows, drawn, 0] + self._added
        return {
            "points": np.column_stack([types[rows, 0], deployed, chances[rows, drawn]]),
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

    def at(self, place: float) -> str:
        if abs(place) < 10 * self.deviation or not self.deviation:
            return number_text(place)
        decimals = max(0, 3 - math.floor(math.log10(10 * self.deviation)))
        return f"{place:,.{decimals}f}".replace("-", "−")

    def span(self, low: float, high: float) -> str:
        return self.at(low) if low == high else f"{self.at(low)} to {self.at(high)}"

    def lottery(self, cell: Cell) -> str:
        drawn = np.array(cell.actions), np.array(cell.chances)
        actions, chances = merged(*drawn, within=0.01 * self.deviation)
        if len(actions) == 1:
            return self.at(actions[0])
        each = zip(actions, chances, strict=True)
        return listing((f"{self.at(action)} ({chance_text(chance)})" for action, chance in each), 4)
