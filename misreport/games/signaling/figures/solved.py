"""The game itself, its equilibria, and the rules of its remedies."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from misreport.base.arrays import Array
from misreport.base.errors import counted
from misreport.base.metrics import brief
from misreport.games.signaling.figures.tables import draw_table, table_height
from misreport.games.signaling.ranking import SignalingRanking
from misreport.games.signaling.solution import SignalingSolution
from misreport.games.signaling.wording import Choice, chances_of
from misreport.sim.experiments.one_shot import Ranking, Solution
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.figures.parts import dots, dots_at
from misreport.views.figures.remedies import best_rule_words, distinct_rules
from misreport.views.records import sketches

KINDS = {
    "separating": style.GREEN,
    "partly pooling": style.BLUE,
    "hybrid": style.LIE,
    "pooling": style.ORANGE,
}
MOST_RULES = 6


def _game(result: Result) -> Any:
    return next(iter(sketches(result).values()))["game"]


def payoffs(result: Result) -> Figure | None:
    if "user" not in (game := _game(result)):
        return None
    rows, noun, axis = game["types"], "type", "Type"
    if np.ndim(game["user"]) == 3:
        rows = [f"{own}, {sent}" for own in rows for sent in game["messages"]]
        noun, axis = "row", "Type and message"
    tables = [np.reshape(game[side], (len(rows), -1)) for side in ("user", "learner")]
    chart, panels = style.new_figure(2, height=table_height(len(rows), 2), sharey=True)
    for panel, side, table in zip(panels, ("users", "learner"), tables, strict=True):
        draw_table(panel, table, (rows, game["actions"]), brief, (table.min(), table.max()))
        if not panel.texts:
            dots(panel, table.argmax(axis=1), range(len(table)), "white", 3)
        style.label(panel, "Action", axis, f"Payoff of {result.wording.players[side]}")
    user, learner = (table == table.max(axis=1, keepdims=True) for table in tables)
    differing = int((~(user & learner).any(axis=1)).sum())
    finding = f"The two sides want different actions for {differing} of {counted(len(user), noun)}"
    marks = "" if panels[0].texts else ", and a dot marks each type's best"
    costs = " The costs of messages are shown apart." if "costs" in game else ""
    return style.finish(chart, finding, f"Darker is better{marks}.{costs}")


def message_costs(result: Result) -> Figure | None:
    if "costs" not in (game := _game(result)):
        return None
    costs, names = np.array(game["costs"]), (game["types"], game["messages"])
    chart, (panel,) = style.new_figure(height=table_height(len(costs), 1))
    draw_table(panel, costs, names, brief, (0.0, costs.max()), style.ORANGE)
    style.label(panel, "Message", "Type")
    alike = "depends on the type" if np.ptp(costs, axis=0).any() else "is the same for every type"
    return style.finish(chart, f"What a message costs {alike}", "Darker is dearer.")


def channel(result: Result) -> Figure | None:
    if "channel" not in (game := _game(result)):
        return None
    chart, (panel,) = style.new_figure(height=table_height(len(game["messages"]), 1))
    draw_table(panel, np.array(game["channel"]), (game["messages"], game["heard"]))
    style.label(panel, "Heard as", "Sent")
    return style.finish(chart, f"What {result.wording.learner} hears of each message")


def _table(chosen: Mapping[str, Choice], columns: Sequence[str]) -> Array:
    return np.array(
        [[chances_of(own).get(name, 0.0) for name in columns] for own in chosen.values()]
    )


def best_equilibrium(result: Solution[SignalingSolution]) -> Figure | None:
    if not result.typed.equilibria:
        return None
    best, game = result.typed.equilibria[0], result.sketch["game"]
    sent, gets = _table(best.sent, game["messages"]), _table(best.outcome, game["actions"])
    chart, panels = style.new_figure(2, height=table_height(len(sent), 2), sharey=True)
    draw_table(panels[0], sent, (game["types"], game["messages"]))
    style.label(panels[0], "Message", "Type", "It sends")
    draw_table(panels[1], gets, (game["types"], game["actions"]))
    style.label(panels[1], "Action", "Type", "It gets")
    used = counted(int(sent.any(axis=0).sum()), "message")
    return style.finish(
        chart, f"The best equilibrium listed is {best.kind_in_words}, and uses {used}"
    )


def equilibria(result: Solution[SignalingSolution]) -> Figure | None:
    solved = result.typed
    if len(listed := solved.equilibria) < 2:
        return None
    chart, (panel,) = style.new_figure(height=3.2)
    legend = {}
    for kind in (kind for kind in KINDS if any(each.kind == kind for each in listed)):
        points = [(e.user_utility, e.learner_utility) for e in listed if e.kind == kind]
        dots_at(panel, np.array(points), KINDS[kind], 8, alpha=0.8, zorder=3)
        legend[kind] = style.key(KINDS[kind], "o")
    for name, level, line in (
        ("ignoring", solved.blind_utility, ":"),
        ("the truth", solved.informed_utility, "--"),
    ):
        panel.axhline(level, color=style.GREY, linestyle=line, linewidth=1)
        legend[name] = style.key(style.GREY, "", line)
    learner, users = solved.players["learner"], solved.players["users"]
    style.label(panel, f"Utility of {users}", f"Utility of {learner}")
    low, high = (brief(each.learner_utility) for each in (listed[-1], listed[0]))
    gets = high if low == high else f"from {low} to {high}"
    finding = f"In the {len(listed)} equilibria listed, {learner} gets {gets}"
    return style.finish(chart, finding, "Equilibria with the same utilities share a dot.", legend)


def rules(result: Ranking[SignalingRanking]) -> Figure:
    ranked, game = result.typed, result.sketch["game"]
    names = distinct_rules(ranked)[:MOST_RULES]
    height = table_height(len(game["types"]), len(names))
    chart, panels = style.new_figure(len(names), 2, height, sharey=True)
    for panel, name in zip(panels, names, strict=True):
        rule, columns = ranked.remedies[name].rule, game["actions"]
        table = _table(rule.lotteries, columns)
        if rule.checks:
            checks = np.array([*rule.checks.values()])[:, None]
            table, columns = np.hstack([table * (1 - checks), checks]), [*columns, "a check"]
        shade = style.CHOICE if name in ranked.recommended else style.BLUE
        draw_table(panel, table, (game["types"], columns), shade=shade)
        style.label(panel, "Action", "Type", name)
    note = "The chance of each action for each type. Green marks what is recommended."
    return style.finish(chart, best_rule_words(result), note)
