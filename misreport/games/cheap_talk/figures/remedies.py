"""What each remedy's rule gives each type."""

import numpy as np
from matplotlib.figure import Figure

from misreport.games.cheap_talk.ranking import TalkRanking
from misreport.sim.experiments.one_shot import Ranking
from misreport.views import style
from misreport.views.figures.parts import diagonal
from misreport.views.figures.remedies import best_rule_words, distinct_rules


def rules(result: Ranking[TalkRanking]) -> Figure:
    ranked, sketches = result.typed, result.sketch["rules"]
    names = [name for name in distinct_rules(ranked) if name not in ("persuasion", "no-reports")]
    shown = ranked.rate if ranked.levels else np.asarray
    checked = [name for name in names if np.array(sketches[name]["checks"])[:, 1].any()]
    chart, panels = style.new_figure(len(names) + len(checked), height=2.6 if names[1:] else 3.4)
    for panel, name in zip(panels, names, strict=False):
        types, models, chances = np.array(sketches[name]["points"]).T
        wanted = shown(np.sort(types) + sketches[name]["bias"])
        types, models = shown(types), shown(models)
        diagonal(panel, types.min(), types.max())
        panel.plot(np.sort(types), wanted, color=style.LIE, linewidth=1, linestyle=":")
        is_best = name in ranked.recommended
        size = 12 if len(np.unique(types)) > 30 else 45
        shade = style.CHOICE if is_best else style.BLUE
        panel.scatter(types, models, size * (0.06 + chances), shade, linewidths=0, zorder=3)
        for axis in (panel.xaxis, panel.yaxis) if ranked.levels else ():
            style.percent_ticks(axis)
        across, up = ("Honest", "Granted") if ranked.levels else ("True type", "Deployed")
        style.label(panel, across, up, name)
    for panel, name in zip(panels[len(names) :], checked, strict=True):
        types, chances = np.array(sketches[name]["checks"]).T
        line = ".-" if len(types) > 30 else "o"
        panel.plot(shown(types), chances, line, color=style.INK, linewidth=1, ms=3)
        panel.set_ylim(0, 1.15 * chances.max())
        style.percent_ticks(panel.yaxis)
        style.label(panel, "Reported type", "Checked", f"{name}: whom to check")
    own_words = result.wording.in_own_words
    legend = {
        "the truth": style.key(style.GREY, "", "--"),
        own_words(f"what the {sketches[names[0]]['biased']} wants"): style.key(style.LIE, "", ":"),
        "best remedy": style.key(style.CHOICE, "o"),
        **({"other rules": style.key(style.BLUE, "o")} if names[1:] else {}),
    }
    note = "Users make the best of each rule. A larger dot is a likelier model."
    if ranked.levels:
        note += " Positions are approval rates on the rows of the table."
    elif ranked.axis:
        note += " Positions are on the conflict axis."
    return style.finish(chart, best_rule_words(result), own_words(note), legend)
