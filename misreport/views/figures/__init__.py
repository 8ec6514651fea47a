"""Every figure, by command and name. Each takes a result; None means nothing to show."""

from collections.abc import Callable

from matplotlib.figure import Figure

from misreport.sim.results import Result

Drawing = Callable[[Result], Figure | None]

FIGURES: dict[str, dict[str, Drawing]] = {
    "run": {},
    "compare": {},
    "solve": {},
    "audit": {},
    "tournament": {},
}
