"""The figures that lead where a scenario has stakes, and so measures profit."""

from matplotlib.figure import Figure

from misreport.base.metrics import brief, percent
from misreport.games.cheap_talk.metrics import METRICS
from misreport.games.cheap_talk.solution import WAYS, TalkSolution
from misreport.sim.experiments.compare import Comparison
from misreport.sim.experiments.one_shot import Solution
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.arms import side_by_side, winners_and_losers
from misreport.views.figures.parts import bar_chart


def _profits(result: Result, profits: list[float]) -> str:
    """For the usual ways of playing, in their order."""
    honest, believed, wary, ignored = map(brief, profits)
    return (
        f"Per application {result.wording.learner} earns {honest} with honest "
        f"{result.wording.reporters}, {believed} if it believes their exaggerations, {wary} in "
        f"equilibrium and {ignored} if it ignores them"
    )


def arms(result: Comparison) -> Figure | None:
    compared = result.typed
    if compared.headline != "profit" or not compared.usual_arms:
        return side_by_side(result)
    means = [compared.by_name[way].means for way in WAYS]
    before, after = (percent(each["approval_rate"]) for each in means[:2])
    profits = _profits(result, [each["profit"] for each in means])
    return side_by_side(result, f"{profits}. Believing takes approvals from {before} to {after}")


def winners(result: Comparison) -> Figure | None:
    """With stakes, profit says how the learner fares, so this is only for several groups."""
    is_two_sided = len(result.typed.arms[0].groups) <= 2
    return None if "stakes" in result.summary and is_two_sided else winners_and_losers(result)


def profits(result: Solution[TalkSolution]) -> Figure | None:
    """A solution's profit under each way of playing."""
    if not result.typed.profits:
        return None
    earned = [result.typed.profits[way] for way in WAYS]
    bars, axis = {"profit": (earned, [*map(style.colour, WAYS)])}, METRICS["profit"].heading
    return bar_chart([*WAYS.values()], bars, axis, _profits(result, earned), "On held-out rows.")
