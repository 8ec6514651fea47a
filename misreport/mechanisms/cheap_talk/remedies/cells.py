"""A prior as a few cells, such that a rule made for the cells also holds for every type in them."""

from dataclasses import dataclass

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.finite import FinitePrior

Line = FinitePrior | ContinuousPrior
LEAST_MASS = 1e-7  # below which a cell's constraints would be lost in a program's rounding


@dataclass(frozen=True, eq=False)
class Cells:
    """Each cell's types run from its entry in `lows` to that in `highs`.

    A program on mere grid points would use the gaps between them, and promise too much. The cells
    of a density leave no gaps.
    """

    masses: Array
    means: Array
    variances: Array
    lows: Array
    highs: Array

    @classmethod
    def of(cls, line: Line, count: int, kept: Array) -> "Cells":
        """About `count` of them, with the cutpoints `kept` among their edges."""
        if isinstance(line, FinitePrior) and len(line.points) <= count:
            return cls.cut(line, line.points[:-1])
        levels = np.linspace(0, 1, 2 * count // 3 + 1)[1:-1]
        if isinstance(line, FinitePrior):
            typical = line.points[line.probs.cumsum().searchsorted(levels)]
            tails = np.array(line.ends)
        else:
            typical, tails = line.quantiles(levels), line.quantiles(np.array([1e-4, 1 - 1e-4]))
        # Cells of equal mass alone would be too wide in the tails.
        edges, step = list(kept), np.ptp(tails) / (count // 3)
        for grid, room in ((typical, 0.0), (np.arange(tails[0], tails[1], step)[1:], step / 2)):
            apart = np.abs(grid[:, None] - edges).min(axis=1, initial=np.inf)
            edges += grid[apart > room].tolist()
        return cls.cut(line, np.unique(edges), LEAST_MASS)

    @classmethod
    def cut(cls, line: Line, edges: Array, least: float = 0.0) -> "Cells":
        """A type on an edge belongs to the lower cell. A density's cell of less than the `least`
        mass joins its neighbour."""
        if isinstance(line, FinitePrior):
            _, firsts, cells = np.unique(edges.searchsorted(line.points), True, True)
            lows, highs = line.points[firsts], line.points[np.append(firsts[1:], 0) - 1]
            masses, heights = np.bincount(cells, line.probs), line.points - lows[cells]
            above = np.bincount(cells, line.probs * heights) / masses
            variances = np.bincount(cells, line.probs * (heights - above[cells]) ** 2) / masses
            return cls(masses, lows + above, variances, lows, highs)
        cuts = np.union1d(line.ends, edges.clip(*line.ends))
        starts = cuts[:-1][line.statistics(cuts)[0] >= least]
        cuts = np.array([cuts[0], *starts[1:], cuts[-1]])
        return cls(*line.statistics(cuts), cuts[:-1], cuts[1:])
