"""Equilibria when the learner hears each report in [0, 1] plus N(0, σ²).

The paper's Algorithm 3 solves a system for each of O(n²) pooling patterns. Here, from a few starts,
best-response sweeps find the rough shape and damped Newton steps (pseudo-transient continuation)
settle the pattern and the reports together. Where Newton stalls, the sweeps resume. The best
reports are then checked by `stationarity`, and refined on finer panels until they pass.
"""

import copy
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from misreport.base import limits
from misreport.base.arrays import Array, freeze
from misreport.base.errors import InputError
from misreport.base.progress import counting
from misreport.mechanisms.cheap_talk.channel import NoisyChannel, channel_cells
from misreport.mechanisms.cheap_talk.finite import FinitePrior, best_partition
from misreport.mechanisms.cheap_talk.stationarity import rounding_of, stationarity
from misreport.mechanisms.cheap_talk.ties import slack

SETTLED = 1e-10  # where the search stops, in prior standard deviations
REFINED = 1e-12  # and where refining does
SPLITS = (2, 4, 8)  # of each panel, in turn
REFINING_STEPS = 8
BABBLING_SPAN = 1e-6
NEWTON_STEPS = {3: 12, 10: 12, 22: 12, 50: 150}  # how many to try after each of these sweeps
UNDAMPED_SWEEPS = 10
LEAST_NOISE = 1e-6  # below this, doubles in [0, 1] cannot hold reports to the residual
# The search starts within so many σ of the top, in all and for each type. Its cost grows with the
# width, and between distant reports ρ is too steep for it.
WINDOW, WINDOW_A_TYPE = 200.0, 12.0
WIDENING_STEPS = 60
MOST_CELLS = 12_000_000  # of a channel wider than the window
PINNED = 1e12
Outcome = Literal["converged", "babbling", "not converged"]
Status = Literal["exact", "approximate", "not converged"]


@dataclass(frozen=True)
class Certificate:
    """The variance left unexplained, the largest gain from deviating, and max |ρ − w − b|.

    The regret alone certifies nothing: reports many σ apart can have none and not be stationary.
    """

    residual_variance: float
    regret: float
    residual: float
    stationary: bool = True


@dataclass(frozen=True, eq=False)
class NoisyEquilibrium:
    """Each support point's report. The best found: unstable equilibria can be missed."""

    reports: Array
    certificate: Certificate
    status: Status
    starts: dict[str, str]

    def __post_init__(self) -> None:
        freeze(self)

    @property
    def influential(self) -> bool:
        return bool(np.ptp(self.reports) > 0)


class _Game:
    """The game with standardised types, a bias of at least 0, and reports in [0, top]."""

    def __init__(self, prior: FinitePrior, bias: float, noise: float) -> None:
        if noise < LEAST_NOISE:
            raise InputError(f"noise {noise:g} is under {LEAST_NOISE:g}. Raise it, or set it to 0.")
        self.scale, self.mirrored, self.top = math.sqrt(prior.variance), bias < 0, 1 / noise
        types, self.probs = prior.centred / self.scale, prior.probs
        if self.mirrored:
            types, self.probs = -types[::-1], self.probs[::-1]
        self.types, self.bias = types, abs(bias) / self.scale
        self.wanted = types + self.bias
        self.magnitude = np.abs(prior.points).max() / self.scale
        # An outlier inflates the standard deviation, so the other types keep a smaller unit.
        usual = np.median(prior.gaps) * len(types) / self.scale
        self.units = np.minimum(1.0, 100 * (usual + np.abs(self.wanted)))
        self.goal, self.splits = SETTLED, 1

    def within(self, width: float) -> "_Game":
        window = copy.copy(self)
        window.top = min(width, self.top)
        return window

    def finer(self, splits: int) -> "_Game":
        finer = copy.copy(self)
        finer.goal, finer.splits = REFINED, splits
        return finer

    def outward(self, reports: Array) -> Array:
        return 1 - reports[::-1] / self.top if self.mirrored else reports / self.top

    def inward(self, reports: Array) -> Array:
        return (1 - reports[::-1] if self.mirrored else reports) * self.top

    def channel(self, reports: Array) -> NoisyChannel:
        return NoisyChannel(self.types, self.probs, reports, splits=self.splits)

    def imbalance(self, channel: NoisyChannel) -> Array:
        """ρ − c, and 0 for a type held at an end that it would like to pass."""
        gaps = channel.own_ratios - self.wanted
        held = np.where(gaps >= 0, channel.reports <= 0, channel.reports >= self.top)
        return np.where(held, 0.0, gaps)

    def certify(self, reports: Array) -> Certificate:
        if np.ptp(reports) == 0:
            return Certificate(self.scale**2, 0.0, 0.0)
        checked = stationarity(self.types, self.probs, self.wanted, reports, self.top)
        # ρ rises, so a stationary report is the best one: only the others can gain.
        off = ~checked.stationary
        regret = self.regret(reports, off) if off.any() else 0.0
        residual = float(checked.residuals.max() * self.scale)
        return Certificate(checked.loss * self.scale**2, regret, residual, not off.any())

    def regret(self, reports: Array, who: Array) -> float:
        cover = max(0, reports[0] - 40), self.top
        channel, wanted = NoisyChannel(self.types, self.probs, reports, cover), self.wanted[who]
        best = channel.losses(channel.best_reports(wanted, self.top), wanted)
        return max(0.0, float((channel.losses(reports[who], wanted) - best).max())) * self.scale**2

    def loss(self, reports: Array) -> float:
        return float(self.probs @ self.channel(reports).losses(reports, self.types))

    def refined(self, reports: Array) -> tuple[Array, Certificate]:
        """Settled reports, settled again on finer panels for as long as the check fails them."""
        certificate = self.certify(reports)
        for splits in SPLITS:
            if certificate.stationary or splits * channel_cells(reports) > 2 * MOST_CELLS:
                break
            outcome, closer = self.finer(splits).settle(reports, REFINING_STEPS, caution=0.0)
            if outcome != "babbling":
                reports, certificate = closer, self.certify(closer)
        return reports, certificate

    def starts(self) -> dict[str, Array]:
        linear = (self.types - self.types[0]) / np.ptp(self.types)
        starts = {
            "full width": linear * self.top,
            "top 2σ": self.top - (1 - linear) * min(2.0, self.top / 2),
        }
        partition = best_partition(FinitePrior(self.types, self.probs), self.bias)
        if len(partition.means) > 1:
            cells = partition.cell_of(self.types)
            starts["noiseless partition"] = cells / cells[-1] * self.top
        return starts

    def closed_form(self) -> Array | None:
        """Proposition D.6: two types, and a bias of half the gap between them."""
        gap = np.ptp(self.types)
        if len(self.types) != 2 or abs(2 * self.bias - gap) > slack(gap, self.magnitude):
            return None
        odds = max(1.0, self.probs[1] / self.probs[0])
        return np.array([max(0.0, self.top - math.sqrt(2 * math.log(odds))), self.top])

    def sweep(self, reports: Array, damped: bool) -> Array:
        """Every type best-responds, and the top type moves to the top."""
        ratios, grid = self.channel(reports).ratio_table(max(0.0, reports[0] - 6), self.top, 32)
        best = np.interp(self.wanted, ratios, grid)
        best += self.top - best[-1]
        # A full step can overshoot into babbling, from which nothing returns.
        return (best + reports) / 2 if damped or np.ptp(best) < np.ptp(reports) / 2 else best

    def step(self, channel: NoisyChannel, gaps: Array, caution: float) -> Array:
        """An implicit step along dm/dt = c − ρ, which becomes Newton's as the gaps close."""
        reports = channel.reports.copy()
        free = (gaps != 0) | ((reports > 0) & (reports < self.top))
        start, push = reports[free], -gaps[free]
        damping = np.full(len(start), caution * np.abs(gaps).max() / min(1.0, np.ptp(reports)))
        solve = channel.newton_solver(free)
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            for _ in range(4):
                reports[free] = moved = start + np.nan_to_num(solve(damping, push))
                past = ((moved < 0) | (moved > self.top)) & (damping < PINNED)
                if not past.any():
                    break
                # Pin the types that would leave [0, top], and let the rest allow for it.
                damping[past] = PINNED
                push[past] = PINNED * (moved.clip(0, self.top) - start)[past]
            reports[free] = np.where(damping < PINNED, moved, self.top * (moved > self.top / 2))
        reports = np.sort(reports.clip(0, self.top))
        return reports + (self.top - reports[-1])

    def babbles(self, reports: Array) -> bool:
        return bool(np.ptp(reports) < BABBLING_SPAN * min(1.0, self.top))

    def settle(self, reports: Array, steps: int, caution: float = 0.2) -> tuple[Outcome, Array]:
        channel = self.channel(reports)
        gaps = self.imbalance(channel)
        for _ in range(steps):
            if self.babbles(channel.reports):
                return "babbling", channel.reports
            if np.abs(gaps / self.units).max() < max(self.goal, rounding_of(channel.reports) / 2):
                return "converged", channel.reports
            reports, growth = self.step(channel, gaps, caution), np.inf
            if np.ptp(reports) > np.ptp(channel.reports) / 3:
                trial = self.channel(reports)
                closer = self.imbalance(trial)
                growth = float(
                    np.linalg.norm(closer / self.units) / np.linalg.norm(gaps / self.units)
                )
            # The path to a stable equilibrium may climb a little, so a mild rise is accepted.
            if growth < 1.3:
                channel, gaps, caution = trial, closer, caution * (0.6 if growth < 1.02 else 1.5)
            else:
                caution = max(4 * caution, 0.02)
        return "not converged", channel.reports

    def descend(self, reports: Array) -> tuple[Outcome, Array]:
        """Sweeps are sure but slow and Newton the reverse, so a failed attempt is thrown away."""
        for done in range(1, max(NEWTON_STEPS) + 1):
            reports = self.sweep(reports, damped=done > UNDAMPED_SWEEPS)
            if self.babbles(reports):
                return "babbling", reports
            if done in NEWTON_STEPS:
                outcome, settled = self.settle(reports, NEWTON_STEPS[done])
                if outcome != "not converged":
                    break
        return outcome, settled

    def solve_from(self, window: "_Game", start: Array) -> tuple[Outcome, Array]:
        """Descend in the window, and double it for as long as its edge holds the lowest type."""
        outcome, reports = window.descend(start)
        while outcome == "converged" and reports[0] == 0 and window.top < self.top:
            wider = self.within(2 * window.top)
            guess = _stretched(reports, wider.top)
            if channel_cells(guess) > MOST_CELLS:
                outcome = "not converged"
            else:
                window, (outcome, reports) = wider, wider.settle(guess, WIDENING_STEPS)
        return outcome, reports + (self.top - window.top)


def _stretched(reports: Array, top: float) -> Array:
    """Widen the large gaps equally in their squares, whose differences keep their types still."""
    from scipy.optimize import brentq

    gaps = np.diff(reports)
    large = gaps >= gaps.max() / 2
    added = brentq(lambda square: np.sqrt(gaps**2 + square * large).sum() - top, -1.0, 2 * top**2)
    stretched = np.append(0, np.sqrt(gaps**2 + added * large).cumsum())
    return stretched / stretched[-1] * top


def certify(prior: FinitePrior, bias: float, noise: float, reports: Array) -> Certificate:
    """Check any non-decreasing reports in [0, 1], one for each support point."""
    game = _Game(prior, bias, noise)
    return game.certify(game.inward(reports))


def best_noisy(
    prior: FinitePrior, bias: float, noise: float, tolerance: float = 0.0
) -> NoisyEquilibrium:
    """The equilibrium of least loss among those found.

    With a `tolerance`, reports whose regret is within that share of the prior variance compete
    too, as approximate equilibria.
    """
    limits.NOISY_SUPPORT.check(len(prior.points), "Round the support, or use fewer draws.")
    if len(prior.points) == 1:
        return NoisyEquilibrium(np.ones(1), Certificate(0.0, 0.0, 0.0), "exact", {})
    game = _Game(prior, bias, noise)
    if (closed := game.closed_form()) is not None:
        return _checked(game, closed, {"closed form": "converged"})

    window = game.within(min(WINDOW, WINDOW_A_TYPE * len(prior.points)))
    begun = window.starts()
    starts = counting("Solving under noise", begun.items())
    ended = {name: game.solve_from(window, start) for name, start in starts}
    outcomes: dict[str, str] = {name: outcome for name, (outcome, _) in ended.items()}

    def candidate(reports: Array, status: Status) -> NoisyEquilibrium:
        return NoisyEquilibrium(game.outward(reports), game.certify(reports), status, outcomes)

    solved = [reports for outcome, reports in ended.values() if outcome == "converged"]
    stuck = [reports for outcome, reports in ended.values() if outcome == "not converged"]
    distinct = list({reports.round(6).tobytes(): reports for reports in solved}.values())
    if len(distinct) > 1:
        distinct = [min(distinct, key=game.loss)]
    found = [_checked(game, reports, outcomes) for reports in distinct]
    if tolerance > 0:
        spread = [
            full if channel_cells(full) <= MOST_CELLS else begun[name] + (game.top - window.top)
            for name, full in game.starts().items()
        ]
        near = (candidate(reports, "approximate") for reports in spread + stuck)
        found += [c for c in near if c.certificate.regret <= tolerance * prior.variance]
    if found:
        # An approximate candidate must be better by more than rounding to displace an exact one.
        margin = {"exact": 0.0, "approximate": 1e-9 * prior.variance}
        return min(found, key=lambda c: c.certificate.residual_variance + margin[c.status])
    if stuck:
        unsettled = (candidate(reports, "not converged") for reports in stuck)
        return min(unsettled, key=lambda c: c.certificate.regret)
    return _checked(game, np.full(len(prior.points), game.top), outcomes)


def _checked(game: _Game, reports: Array, starts: dict[str, str]) -> NoisyEquilibrium:
    reports, certificate = game.refined(reports)
    status: Status = "exact" if certificate.stationary else "approximate"
    return NoisyEquilibrium(game.outward(reports), certificate, status, starts)
