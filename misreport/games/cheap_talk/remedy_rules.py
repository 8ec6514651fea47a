"""A remedy's rule as data, in words, and as points to draw."""

import numpy as np

from misreport.arrays import Array, spread
from misreport.errors import counted, listing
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
from misreport.sim.metrics import brief, chance_text, number_text, percent

SHOCKS, DRAWN_TYPES, MOST_NAMED = 15, 120, 6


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
    """Positions are on the conflict axis."""

    def __init__(self, talk: Talk) -> None:
        self._talk, self._game = talk, talk.game
        self._where = " on the axis of conflict" * (len(talk.game.prior.mean) > 1)

    def entry(self, rule: Rule) -> Values:
        if isinstance(rule, Delegation):
            data, words = self._ranges(rule)
        elif isinstance(rule, Lotteries):
            data, words = self._lotteries(rule)
        elif isinstance(rule, EvenChecks):
            data, words = self._even_checks(rule)
        elif isinstance(rule, Shift):
            data, words = {"ranges": [[None, None]]}, "Deploy whatever is asked."
        elif isinstance(rule, Menu) and len(rule.centres) == 1:
            action = rule.centres[0, 0]
            average = "the average model" if self._where else number_text(action)
            data, words = {"ranges": [[action, action]]}, f"Deploy {average}, whatever is reported."
        else:
            data, words = {}, "Answer as in the equilibrium that `solve` gives."
        return {"rule": data, "in_words": words}

    def _types(self, rule: Rule) -> tuple[Array, Array]:
        """Those that users hold, on the axis, with their chances."""
        if isinstance(nature := self._talk.nature, Cloud):
            return nature.points[:, :1], nature.probs
        places, chances = self._game.remedies.types_for(rule)
        return places[:, None], chances

    def _ranges(self, rule: Delegation) -> tuple[Values, str]:
        types, chances = self._types(rule)
        wanted = types + self._game.bias
        refused = float(chances @ (rule.respond(wanted) != wanted)[:, 0])
        data: Values = {"ranges": np.column_stack([rule.lows, rule.highs]), "binds": refused}
        if len(rule.lows) > 1 or rule.lows[0] == rule.highs[0]:
            offers = map(_offer, rule.lows, rule.highs)
            return data, f"Deploy the nearest to the request of{self._where}: {listing(offers, 8)}."
        limits = {"at least": rule.lows[0], "at most": rule.highs[0]}
        limits = {side: limit for side, limit in limits.items() if np.isfinite(limit)}
        data["cap"] = limits.get("at most" if self._game.bias > 0 else "at least")
        held = " and ".join(f"{side} {number_text(limit)}" for side, limit in limits.items())
        words = f"Deploy what is asked, but {held}{self._where}{self._meaning(data['cap'])}."
        return data, f"{words} That binds {percent(refused)} of requests."

    def _meaning(self, cap: float | None) -> str:
        """What a position means for a trained model."""
        talk, line = self._talk, self._game.prior.line
        if talk.trained is None or cap is None or not line.variance:
            return ""
        apart = (cap - line.mean) / line.variance**0.5
        words = f", which is {brief(abs(apart), digits=2)} standard deviations "
        words += f"{'above' if apart > 0 else 'below'} the average model"
        if (decisions := talk.decisions) is None:
            return words
        average = self._game.prior.mean[None]
        models = talk.deployed(np.vstack([average, on_axis(average, cap)]), self._game.bias_vector)
        usual, capped = (
            percent(decisions.approved(model, decisions.suppliers.fitted).mean())
            for model in talk.axis.turn(models)
        )
        return f"{words} and would take its approvals from {usual} to {capped}"

    def _even_checks(self, rule: EvenChecks) -> tuple[Values, str]:
        if rule.price is None:
            return {}, "Users reveal the truth, and it is deployed."
        data = {"check_rate": rule.chance, "allowance": rule.allowance}
        extra = f" {'plus' if rule.allowance > 0 else 'less'} {brief(abs(rule.allowance))}"
        return data, (
            f"Check {chance_text(rule.chance)} of all reports at random, and deploy the truth for "
            f"those. Otherwise deploy the report{(extra + self._where) * bool(rule.allowance)}."
        )

    def _lotteries(self, rule: Lotteries) -> tuple[Values, str]:
        cells = [
            {"from": low, "to": high, "actions": row[odds > 0], "chances": odds[odds > 0]}
            | ({"check": check} if rule.price else {})
            for low, high, row, odds, check in zip(
                rule.cells.lows,
                rule.cells.highs,
                rule.actions,
                rule.chances,
                rule.checks,
                strict=True,
            )
        ]
        data: Values = {"cells": cells}
        if len(cells) <= MOST_NAMED:
            words = f"By the type reported{self._where}: {'; '.join(map(_answer, cells))}."
        else:
            kind = "a lottery" if rule.variances.any() else "a model"
            words = f"Each of {counted(len(cells), 'range')} of reports has {kind} of its own."
        if rule.price is None:
            return data, words
        data["check_rate"], most = rule.cells.masses @ rule.checks, int(rule.checks.argmax())
        return data, (
            f"Check {chance_text(data['check_rate'])} of reports, and most often "
            f"({chance_text(rule.checks[most])}) those of {_span(cells[most])}. {words}"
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
        points = np.column_stack([types[rows, 0], models[rows, drawn, 0], chances[rows, drawn]])
        return {"points": points, "checks": np.column_stack([types[:, 0], paid]), "bias": game.bias}


def _offer(low: float, high: float) -> str:
    return number_text(low) if low == high else f"{number_text(low)} to {number_text(high)}"


def _span(cell: Values) -> str:
    return _offer(cell["from"], cell["to"])


def lottery_text(cell: Values) -> str:
    """Actions that differ only past the digits shown are one."""
    shown: dict[str, float] = {}
    for action, chance in zip(cell["actions"], cell["chances"], strict=True):
        shown[number_text(action)] = shown.get(number_text(action), 0.0) + chance
    if len(shown) == 1:
        return next(iter(shown))
    return listing((f"{action} ({chance_text(chance)})" for action, chance in shown.items()), 4)


def _answer(cell: Values) -> str:
    return f"{_span(cell)} gets {lottery_text(cell)}"
