"""A comparison's arms, led by profit and approvals where the scenario has stakes."""

from matplotlib.figure import Figure

from misreport.games.cheap_talk.stakes_findings import WAYS, players
from misreport.sim.experiments.compare import Comparison
from misreport.sim.metrics import brief, percent
from misreport.views.figures.arms import side_by_side


def arms(result: Comparison) -> Figure | None:
    compared = result.typed
    if compared.headline != "profit" or not compared.usual_arms:
        return side_by_side(result)
    (users, learner), means = players(result.summary), [compared.by_name[w].means for w in WAYS]
    honest, believed, wary, ignored = (brief(each["profit"]) for each in means)
    before, after = (percent(each["approval_rate"]) for each in means[:2])
    return side_by_side(
        result,
        f"Per application {learner} earns {honest} with honest {users}, {believed} if it believes "
        f"their exaggerations, {wary} in equilibrium and {ignored} if it ignores them. "
        f"Believing takes approvals from {before} to {after}",
    )
