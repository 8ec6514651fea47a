"""What an audit found that lying would gain."""

from matplotlib.figure import Figure

from misreport.base.game import AS_WRITTEN
from misreport.base.metrics import brief, percent
from misreport.sim.experiments.audit import Audit
from misreport.views import style
from misreport.views.figures.parts import bar_chart
from misreport.views.records import numbers

LIES, LIES_ON_A_PHONE = 8, 5


def lies(result: Audit) -> Figure | None:
    """The largest lies under the mechanisms. None if nobody gains."""
    audit = result.typed
    found = [
        (lie, "" if name == AS_WRITTEN else f"under {name}")
        for name, judgement in audit.mechanisms.items()
        for of_one_size in judgement.lies_by_size
        for lie in of_one_size
    ]
    if not found:
        return None
    most = LIES_ON_A_PHONE if style.is_narrow() else LIES
    shown, under = zip(*sorted(found, key=lambda pair: -pair[0].gain)[:most], strict=True)
    names = [lie.who for lie in shown]
    scale = 100 if audit.in_points else 1
    gains, costs = scale * numbers([(lie.gain, lie.cost_to_others) for lie in shown]).T
    bars = {"the liar's gain": (gains, style.LIE), "the others' mean loss": (costs, style.SKY)}
    finding = f"The best lie is by {f'{names[0]} {under[0]}'.strip()}: it gains "
    finding += audit.amount(shown[0].gain)
    is_one_rule = len(set(under)) == 1
    where = f" {under[0]}".rstrip() if is_one_rule else ""
    note = f"Each lie is told{where} while everyone else is honest."
    note += f" The {most} largest are shown." * (len(found) > most)
    measure = f"Change in the {audit.measure[1]}" + " (points)" * audit.in_points
    return bar_chart(names, bars, measure, finding, note, under=() if is_one_rule else under)


def deviations(result: Audit) -> Figure | None:
    """Each group's gain from other reports to its learner. None if nobody gains."""
    groups = result.typed.groups
    top = max(groups, key=lambda name: groups[name].largest_gain)
    if not groups[top].witness:
        return None
    bars = {
        "the type that gains most": ([each.largest_gain for each in groups.values()], style.LIE),
        "the mean over types": ([each.mean_gain for each in groups.values()], style.SKY),
    }
    finding = (
        f"Another report would pay for {percent(groups[top].share_gaining)} of {top}, by up to "
        f"{brief(groups[top].largest_gain)}"
    )
    measure = f"Gain in utility ({result.definition.metrics['user_regret'].unit})"
    note = "Against the rule in force in the last round."
    return bar_chart(list(groups), bars, measure, finding, note)
