"""What an audit found that each group of users would gain by other reports."""

from matplotlib.figure import Figure

from misreport.base.metrics import brief, percent
from misreport.sim.learner_findings import largest_gains
from misreport.sim.results import Result
from misreport.views.figures.parts import paired_bars


def gains(result: Result) -> Figure | None:
    """None if nobody gains."""
    groups, largest = result.summary["groups"], largest_gains(result.summary)
    if not any(largest.values()):
        return None
    top = max(largest, key=largest.__getitem__)
    bars = {
        "the type that gains most": list(largest.values()),
        "the mean over types": [group["mean_gain"] for group in groups.values()],
    }
    finding = (
        f"Another report would pay for {percent(groups[top]['share_gaining'])} of {top}, by up to "
        f"{brief(largest[top])}"
    )
    measure = f"Gain in utility ({result.definition.metrics['user_regret'].unit})"
    note = "Against the rule in force in the last round."
    return paired_bars(list(groups), bars, measure, finding, note)
