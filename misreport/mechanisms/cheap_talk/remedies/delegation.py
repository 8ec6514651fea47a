"""The best cap and the best menu on a line, for users who ask for just what they want."""

from itertools import product

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.finite import FinitePrior
from misreport.mechanisms.cheap_talk.remedies.cells import Line
from misreport.mechanisms.cheap_talk.remedies.rules import Delegation
from misreport.mechanisms.cheap_talk.rules import Channel

FINE = 4096  # cells that stand for a density while a rule is sought
GRID = 300  # actions tried for a menu: so many spread evenly, and again by the types
FEW_TYPES, MOST_POLISHED = 9, 150
Ranges = tuple[Array, Array]


def _types_of(line: Line) -> FinitePrior:
    if isinstance(line, FinitePrior):
        return line
    even = np.linspace(0, 1, FINE // 2 + 1)
    cuts = np.union1d(line.quantiles(even), np.interp(even, (0, 1), line.ends))
    masses, means, _ = line.statistics(cuts)
    return FinitePrior.of(means, masses)


def best_cap(line: Line, bias: float) -> Ranges:
    """Holmström, "On the Theory of Delegation": the cap is the mean type of those whom it binds.

    Each tail's mean is tried. Only the side to which the bias points needs a limit.
    """
    types, sign = _types_of(line), 1 if bias > 0 else -1
    points, probs = types.points[::-sign], types.probs[::-sign]
    depths = sign * (points[0] - points)  # from the far end, so that each sum is of small terms
    mass, first, second = (np.append(0, (probs * depths**k).cumsum()) for k in range(3))
    caps = first[1:] / mass[1:]
    bound = np.searchsorted(depths, caps + abs(bias))
    changes = second[bound] - 2 * caps * first[bound] + (caps**2 - bias**2) * mass[bound]
    cap = float(points[0] - sign * caps[changes.argmin()])
    if isinstance(line, ContinuousPrior):
        cap = _settled(line, bias, cap)
    low, high = np.sort([cap, -sign * np.inf])[:, None]
    return low, high


def _settled(line: ContinuousPrior, bias: float, cap: float) -> float:
    """The root of the cap's condition beside this guess."""
    from scipy.optimize import brentq

    low, high = line.ends

    def excess(trial: float) -> float:
        edge = float(np.clip(trial - bias, np.nextafter(low, high), np.nextafter(high, low)))
        return line.statistics(np.array([edge, high] if bias > 0 else [low, edge]))[1][0] - trial

    for reach in (high - low) / FINE * np.array([1, 8, 64]):
        if excess(cap - reach) > 0 > excess(cap + reach):
            return brentq(excess, cap - reach, cap + reach, xtol=1e-15 * (high - low))
    return cap


def noisy_cap(line: FinitePrior, bias: float, channel: Channel) -> Ranges:
    """Noise can carry a request too far either way, so both limits are searched for."""
    from scipy.optimize import minimize

    types, sd = line.points[:, None], line.variance**0.5 or 1.0

    def ranges(limits: Array) -> Ranges:
        low, high = line.mean + sd * np.sort(limits)[:, None]
        return low, high

    def loss(limits: Array) -> float:
        rule = Delegation(channel, *ranges(limits), bias)
        return float(line.probs @ rule.losses(rule.best_reports(types + bias), types)) / sd**2

    start = (np.concatenate(best_cap(line, bias)).clip(*line.ends) - line.mean) / sd
    simplex = start + np.array([[0, 0], [0.3, 0], [0, -0.3]])
    options = {"initial_simplex": simplex, "xatol": 1e-3, "fatol": 1e-7, "maxfev": 120}
    return ranges(minimize(loss, start, method="Nelder-Mead", options=options).x)


def menus(line: Line, bias: float) -> tuple[list[Ranges], bool]:
    """Candidates for the best menu, and whether the best is sure to be among them."""
    if isinstance(line, ContinuousPrior):
        grid, chosen = _on_grid(line, bias)
        # Neighbours on the grid stand for the whole range between them.
        apart = np.diff(chosen) > 1
        return [(grid[chosen[np.append(True, apart)]], grid[chosen[np.append(apart, True)]])], False
    if is_sure := len(line.points) <= FEW_TYPES:
        splits = product((False, True), repeat=len(line.points) - 1)
        found = [_polished(line, bias, np.cumsum([0, *split])) for split in splits]
    else:
        grid, chosen = _on_grid(line, bias)
        picks = Delegation(Channel(*line.ends), grid[chosen], grid[chosen], bias)
        used, pools = np.unique(picks.respond(line.points[:, None] + bias), return_inverse=True)
        found = [used]
        found += [_polished(line, bias, pools.ravel())] if len(used) <= MOST_POLISHED else []
    return [(actions, actions) for actions in found], is_sure


def _on_grid(line: Line, bias: float) -> tuple[Array, Array]:
    """A grid of actions, and the places of the best subset, by a dynamic program.

    Two neighbours on a menu split the types at their midpoint, whatever else is on it.
    """
    types = _types_of(line)
    points = types.points - types.mean
    mass, moment = (np.append(0, terms.cumsum()) for terms in (types.probs, types.probs * points))
    typical = points[np.unique(mass[1:-1].searchsorted(np.linspace(0, 1, GRID)))]
    even = np.linspace(points[0] + min(bias, 0), points[-1] + max(bias, 0), GRID)
    if line is types:
        grid = np.unique([*even, *typical, *typical + bias])
        splits = (grid + grid[:, None]) / 2 - bias
        below = points.searchsorted(splits + np.sign(bias) * 1e-12 * np.ptp(points))
        masses, moments = mass[below], moment[below]
    else:
        grid, edges = np.union1d(even, typical + bias), (points[1:] + points[:-1]) / 2
        splits = (grid + grid[:, None]) / 2 - bias
        masses, moments = (np.interp(splits, edges, sums[1:-1]) for sums in (mass, moment))
    # What the types below the split save by having the earlier action (a column) for the later.
    savings = (grid - grid[:, None]) * (2 * moments - (grid + grid[:, None]) * masses)
    totals, previous = np.zeros(len(grid)), np.full(len(grid), -1)
    for place in range(1, len(grid)):
        options = totals[:place] + savings[place, :place]
        if options.max() > 0:
            previous[place], totals[place] = options.argmax(), options.max()
    chosen = [int((totals - grid**2).argmax())]
    while previous[chosen[-1]] >= 0:
        chosen.append(previous[chosen[-1]])
    return grid + types.mean, np.array(chosen[::-1])


def _polished(line: FinitePrior, bias: float, pools: Array) -> Array:
    """The best action for each pool of neighbouring types, such that no type leaves its pool.

    The midpoint of two actions must lie between the wishes of the two types at their border. In
    terms of the midpoints, that is least squares with bounds.
    """
    from scipy.optimize import lsq_linear

    sd = line.variance**0.5
    points, masses = (line.points - line.mean) / sd, np.bincount(pools, line.probs)
    means, last = np.bincount(pools, line.probs * points) / masses, np.flatnonzero(np.diff(pools))
    places = np.arange(len(means))
    from_midpoints = np.tril((-1.0) ** (places[:, None] - places)) * np.where(places, 2, 1)
    bounds = [
        np.append(end, points[at] + bias / sd) for end, at in ((-np.inf, last), (np.inf, last + 1))
    ]
    weights = np.sqrt(masses)
    fitted = lsq_linear(weights[:, None] * from_midpoints, weights * means, bounds, "bvls", 1e-14)
    return np.unique(line.mean + sd * from_midpoints @ fitted.x)
