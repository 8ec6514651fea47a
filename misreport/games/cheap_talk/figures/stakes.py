"""The figures that lead where a scenario has stakes, and so measures profit."""

from matplotlib.figure import Figure

from misreport.base.metrics import brief
from misreport.games.cheap_talk.metrics import METRICS
from misreport.games.cheap_talk.solution import WAYS, TalkSolution
from misreport.sim.experiments.compare import Comparison
from misreport.sim.experiments.one_shot import Solution
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.arms import side_by_side, winners_and_losers
from misreport.views.figures.parts import bar_chart


def _profits(result: Result, honest: float, wary: float) -> str:
    return result.wording.in_own_words(
        f"The learner earns {brief(honest)} per application with honest users, and {brief(wary)} "
        "in equilibrium"
    )


def arms(result: Comparison) -> Figure | None:
    if result.typed.headline != "profit" or not result.typed.usual_arms:
        return side_by_side(result)
    earned = result.typed.means("profit")
    return side_by_side(result, _profits(result, earned["naive"], earned["strategic"]))


def winners(result: Comparison) -> Figure | None:
    """With stakes, profit says how the learner fares, so this is only for several groups."""
    is_two_sided = len(result.typed.arms[0].groups) <= 2
    return None if "stakes" in result.summary and is_two_sided else winners_and_losers(result)


def profits(result: Solution[TalkSolution]) -> Figure | None:
    """A solution's profit under each way of playing."""
    if not (earned := result.typed.profits):
        return None
    bars = {"profit": ([earned[way] for way in WAYS], [*map(style.colour, WAYS)])}
    finding = _profits(result, earned["naive"], earned["strategic"])
    return bar_chart(
        [*WAYS.values()], bars, METRICS["profit"].heading, finding, "On held-out rows."
    )
