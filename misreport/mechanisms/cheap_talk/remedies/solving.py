"""The remedies of cheap talk. Each is a rule on the conflict axis that holds for every type."""

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.finite import FinitePrior
from misreport.mechanisms.cheap_talk.plays import Play
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.remedies import opponents
from misreport.mechanisms.cheap_talk.remedies.cells import Cells, Line
from misreport.mechanisms.cheap_talk.remedies.commitment import Commitment
from misreport.mechanisms.cheap_talk.remedies.delegation import GRID, best_cap, menus, noisy_cap
from misreport.mechanisms.cheap_talk.remedies.mediation import Mediation
from misreport.mechanisms.cheap_talk.remedies.programs import Program
from misreport.mechanisms.cheap_talk.remedies.rules import (
    Delegation,
    EvenChecks,
    LevelOnly,
    Lotteries,
    RandomRule,
    unwrapped,
)
from misreport.mechanisms.cheap_talk.rules import Menu, Rule, Shift, on_axis
from misreport.mechanisms.remedies import (
    BEST_FOUND,
    EXACT,
    NO_CHECKS,
    NO_REPORTS,
    Found,
    InapplicableError,
    Remedies,
)

if TYPE_CHECKING:
    from misreport.mechanisms.cheap_talk.game import Game

# A finite prior of up to this many types is solved as it is, and any other on the coarser cells.
MOST_TYPES, COARSE_CELLS = 120, {"mediator": 48, "commitment": 96, "spot-checks": 60}
SURVIVING_NOISE = (NO_REPORTS, "babbling", "talk", "trust", "cap")
SEARCHED = ("cap", "menu", "mediator", "commitment", "spot-checks")


class TalkRemedies(Remedies):
    """Rules for a sample of models are made for the smooth density behind it, since they would
    otherwise be fitted to its gaps."""

    slacks = (0.25, 0.5)  # a half makes the rule for twice the bias

    def __init__(self, game: "Game", strained_from: "TalkRemedies | None" = None) -> None:
        prior = game.prior
        self.game, self._is_strained = game, strained_from is not None
        self.has_history = game.history is not None
        self.line: Line = strained_from.line if strained_from else prior.line
        self.is_smoothed = isinstance(prior, Cloud) and prior.sampled and prior.line.variance > 0
        if self.is_smoothed and isinstance(self.line, FinitePrior):
            self.line = ContinuousPrior.smoothed(self.line)
        super().__init__(0.0, 1e-9 * min(self.line.variance, 100 * game.bias**2 or np.inf))

    def utilities(self, rule: Rule) -> tuple[float, float]:
        game = self.game
        if isinstance(rule, RandomRule | Delegation | Shift):
            types, chances = self.types_for(rule)
            learner, user = (chances @ losses for losses in self.losses(rule, types[:, None]))
            return 0.0 - float(learner), 0.0 - float(user)
        if isinstance(rule, Play):
            loss = game.equilibrium.learner_loss
        else:  # it deploys one model, whatever is reported
            mean = game.prior.mean[None]
            loss = game.prior.variance + float(rule.losses(mean, mean)[0])
        return 0.0 - loss, 0.0 - loss - game.bias**2

    def strained(self, slack: float) -> "TalkRemedies":
        """Under squared loss, such users are those with a larger bias."""
        bias = self.game.bias / max(1 - slack, 1e-3)
        return TalkRemedies(replace(self.game, bias=bias), self)

    def in_force(self, name: str, rule: Rule) -> Rule:
        rule = rule.facing(self.game.bias_vector[None])
        reads_reports = name not in (NO_REPORTS, "babbling", "persuasion")
        return LevelOnly(rule) if self.game.history and reads_reports else rule

    def slacks_for(self, name: str) -> tuple[float, ...]:
        return super().slacks_for(name) if self.game.bias and not self._is_rigid(name) else ()

    def _is_rigid(self, name: str) -> bool:
        """Where types leave no gaps, advice that is made for one bias keeps no other honest."""
        return name == "mediator" and isinstance(self.line, ContinuousPrior)

    @cached_property
    def grid(self) -> tuple[Array, Array]:
        """Types on the conflict axis, and chances, fine enough for users with any bias."""
        if isinstance(self.line, FinitePrior):
            places, chances = self.line.points, self.line.probs
        else:
            places, chances = self.line.quadrature(self.line.quantiles(np.linspace(0, 1, 501)))
        mean = self.game.prior.mean[None]
        return on_axis(np.broadcast_to(mean, (len(places), mean.size)), places), chances

    def against(self, rule: Rule, times: float | None) -> float:
        types, chances = self.grid
        sent = opponents.sent(self.game, rule, types, times)
        return 0.0 - float(chances @ learners_losses(rule, sent, types))

    def types_for(self, rule: Rule) -> tuple[Array, Array]:
        """Positions on the conflict axis, with chances, that give this rule's means exactly."""
        if isinstance(self.line, FinitePrior):
            return self.line.points, self.line.probs
        if self.game.wire.blur and not rule.exact:
            coarse = self.line.discretised(2000)
            return coarse.points, coarse.probs
        breaks = np.array(self.line.ends) - self.game.bias
        if isinstance(rule, Delegation):
            breaks = np.concatenate([rule.lows, rule.highs, rule.edges]) - self.game.bias
        return self.line.quadrature(rule.edges if isinstance(rule, Lotteries) else breaks)

    def losses(self, rule: Rule, types: Array) -> tuple[Array, Array]:
        """The learner's and the user's from each type, which sends its best report."""
        bias = self.game.bias_vector[: types.shape[1]]
        rule = rule.facing(bias[None])
        reports = rule.best_reports(types + bias)
        learner = learners_losses(rule, [(reports, np.ones(len(types)))], types)
        return learner, rule.losses(reports, types + bias)

    def find(self, name: str) -> Found:
        game = self.game
        if game.wire.blur and name not in SURVIVING_NOISE:
            raise InapplicableError(
                "it needs reports that arrive as they were sent. Set noise = 0."
            )
        if self._is_strained and self._is_rigid(name):
            raise InapplicableError("on a continuous range of types it can have no `slack`.")
        if name == "spot-checks" and game.checks is None:
            raise InapplicableError(NO_CHECKS)
        if name in SEARCHED and not (game.bias or game.wire.blur):
            return Found(Shift(game.wire), EXACT, "With no conflict, nothing beats trust.")
        if name in SEARCHED and not self.line.variance:
            only = np.array([self.line.mean])
            return Found(self._delegating(only, only), EXACT, "There is one type.")
        found: Found = getattr(self, f"_{name.replace('-', '_')}")()
        if name in SEARCHED and self.is_smoothed:
            caveat = "The prior's models were smoothed into a density."
        elif name in SEARCHED and game.prior.across and name != "cap":
            caveat = "Only rules on the conflict axis were sought."
        else:
            return found
        return replace(found, status=BEST_FOUND, method=f"{found.method} {caveat}", bound=None)

    def _delegating(self, lows: Array, highs: Array) -> Delegation:
        return Delegation(self.game.wire, lows, highs, self.game.bias)

    def _drawing(self, cells: Cells, *lotteries: Array, checks: Array | None = None) -> Lotteries:
        game, price = self.game, None if checks is None else self.game.checks
        return Lotteries(game.wire, game.bias_vector, cells, lotteries, checks, price)  # type: ignore[arg-type]

    @property
    def _is_uniform(self) -> bool:
        return isinstance(self.line, ContinuousPrior) and self.line.uniform

    def _no_reports(self) -> Found:
        game = self.game
        if game.history is None:
            return self._babbling()
        if game.history == "score":
            uncorrected = Menu(game.wire, np.zeros((1, len(game.prior.mean))))
            return Found(uncorrected, EXACT, "The learner's own model.")
        known = self._persuasion().rule
        return Found(known, EXACT, "The learner's own model, corrected for each supplier.")

    def _babbling(self) -> Found:
        return Found(Menu(self.game.wire, self.game.prior.mean[None]), EXACT, "The prior's mean.")

    def _talk(self) -> Found:
        if (game := self.game).refusal:
            raise InapplicableError(f"the equilibrium was not solved: {game.refusal}")
        if (solved := game.equilibrium).status == "not converged":
            raise InapplicableError("the noisy solver did not converge. Set `tolerance`.")
        rule: Rule = solved.play
        if len(self._cutpoints) and game.disclosure == "lifted":
            # The same play, in which a user who is indifferent also stays in its own cell.
            actions = solved.partitions[0].means[:, None]
            rule = self._drawing(Cells.cut(game.prior.line, self._cutpoints), actions, actions**0)
        # With noise or in many dimensions, an exact equilibrium need not be the best one.
        is_open = solved.status == EXACT and (game.noise or game.prior.across or self.is_smoothed)
        status = BEST_FOUND if is_open else solved.status
        return Found(rule, status, "The equilibrium that `solve` gives.")

    @cached_property
    def _cutpoints(self) -> Array:
        """Those of the equilibrium, unless it has none, or very many."""
        partitions = [] if self.game.refusal else self.game.equilibrium.partitions
        inner = partitions[0].cutpoints[1:-1] if partitions and self.game.bias else np.empty(0)
        return inner if len(inner) < limits.CELLS.most else np.empty(0)

    def _trust(self) -> Found:
        return Found(Shift(self.game.wire), EXACT, "Each user asks for what it wants.")

    def _cap(self) -> Found:
        game = self.game
        if game.wire.blur:
            ranges = noisy_cap(game.finite_line, game.bias, game.wire)
            return Found(self._delegating(*ranges), BEST_FOUND, "A search of both limits.")
        return Found(self._delegating(*best_cap(self.line, game.bias)), EXACT, "A scan of caps.")

    def _menu(self) -> Found:
        if self._is_uniform:
            return self._commitment()
        ranges, is_sure = menus(self.line, self.game.bias)
        best = max((self._delegating(*each) for each in ranges), key=self.utilities)
        if is_sure:
            return Found(best, EXACT, "Every way of pooling the types was tried.")
        is_coarse = isinstance(self.line, ContinuousPrior) or len(self.line.points) > GRID
        return Found(best, BEST_FOUND, "A dynamic program on a grid of actions.", None, is_coarse)

    def _commitment(self) -> Found:
        if self._is_uniform:
            return Found(self["cap"].rule, EXACT, "For a uniform prior nothing beats the cap.")
        return self._programmed("commitment", Commitment)

    def _spot_checks(self) -> Found:
        found, even = self._programmed("spot-checks", Commitment), self._even_checks()
        if self.utilities(found.rule)[0] > self.utilities(even)[0] + self.tolerance:
            return found
        method = f"{found.method} Even checks did as well or better."
        return replace(found, rule=even, method=method)

    def _even_checks(self) -> Rule:
        """Cells blur the types, which at a small bias costs more than checks do. This has none.

        A liar gains the square of the bias less the allowance, so that sets the chance of a check.
        """
        from scipy.optimize import minimize_scalar

        game, price = self.game, self.game.checks
        assert price is not None

        def chance(share: float) -> float:
            gain = (game.bias * (1 - share)) ** 2
            return gain / (gain + price.fine) if gain else 0.0

        def loss(share: float) -> float:
            return (1 - chance(share)) * (game.bias * share) ** 2 + price.cost * chance(share)

        inner = minimize_scalar(loss, bounds=(0, 1), options={"xatol": 1e-10}).x
        share = float(min((0.0, 1.0, inner), key=loss))
        return EvenChecks(game.wire, game.bias_vector, chance(share), game.bias * share, price)

    def _mediator(self) -> Found:
        share = abs(self.game.bias) / np.ptp(self.line.ends)
        if not self._is_uniform or 2 * share * limits.CELLS.most**2 < 1:
            return self._programmed("mediator", Mediation)
        return Found(self._uniform_mediator(share), EXACT, "The closed form for a uniform prior.")

    def _uniform_mediator(self, bias: float) -> Rule:
        """Goltsman, Hörner, Pavlov and Squintani, "Mediation, Arbitration and Negotiation", on a
        range of 1: every cell is now and then advised what the most modest type wants."""
        count = math.ceil((2 * bias) ** -0.5 - 1e-9)
        start, stop = self.line.ends[:: int(np.sign(self.game.bias))]
        places = np.arange(1, count)
        cuts = 2 * bias * places**2 - (2 * bias * count**2 - 1) * (2 * places - 1) / (2 * count - 1)
        cells = Cells.cut(self.line, start + (stop - start) * cuts)
        if count == 1:
            return self._drawing(cells, cells.means[:, None], np.ones((1, 1)))
        first, modest = cuts[0], start + self.game.bias
        garbled = first * (2 * bias - first) / ((1 - first) * (1 + first - 2 * bias))
        is_first = np.abs(cells.means - start) < abs(stop - start) * first
        chances = np.where(is_first[:, None], [1.0, 0.0], [garbled, 1 - garbled])
        return self._drawing(cells, np.c_[np.full(len(chances), modest), cells.means], chances)

    def _persuasion(self) -> Found:
        rule = EvenChecks(self.game.wire, self.game.bias_vector, 1.0, 0.0, None)
        return Found(rule, EXACT, "A user whose bias is constant does best to reveal all.")

    def _programmed(self, name: str, kind: type[Program]) -> Found:
        line, checks = self.line, self.game.checks if name == "spot-checks" else None
        is_whole = isinstance(line, FinitePrior) and len(line.points) <= MOST_TYPES
        kept = self._cutpoints if len(self._cutpoints) <= COARSE_CELLS["mediator"] else np.empty(0)
        cells = Cells.of(line, MOST_TYPES if is_whole else COARSE_CELLS[name], kept)
        solved = kind(cells, self.game.bias, checks).solved() if len(cells.masses) > 1 else None
        if solved is None:
            return Found(
                self["babbling"].rule, BEST_FOUND, "The linear program could not be solved."
            )
        rule = self._drawing(cells, *solved.lotteries, checks=solved.checks if checks else None)
        if kind is Mediation and not self.keeps_honest(rule):
            rule = self["babbling"].rule
        if is_whole:
            return Found(rule, BEST_FOUND, "A linear program.", -solved.bound)
        method = f"A linear program on a coarser grid, of {len(cells.masses)} cells."
        return Found(rule, BEST_FOUND, method, is_coarse=True)

    def keeps_honest(self, rule: Rule) -> bool:
        if not isinstance(rule, Lotteries):
            return True
        places, chances = self.types_for(rule)
        types, bias = places[:, None], self.game.bias
        sent = rule.facing(np.array([[bias]])).best_reports(types + bias)
        return bool(chances @ rule.is_lie(sent, types) < 1e-6)


def learners_losses(rule: Rule, sent: opponents.Sent, types: Array) -> Array:
    """From each type, in expectation over what it sends."""
    losses = np.zeros(len(types))
    for reports, chances in sent:
        answer, read = unwrapped(rule, reports)
        of = answer.learner_losses if isinstance(answer, RandomRule) else answer.losses
        losses += chances * of(read, types)
    return losses
