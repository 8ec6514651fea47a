"""How a leaderboard is shown."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from misreport.base.errors import counted
from misreport.base.metrics import percent
from misreport.games.leaderboard.attacks import DOUBLED, FRESH
from misreport.games.leaderboard.audit import WAYS
from misreport.sim.experiments.compare import STRESS_TEST
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.display import HISTORY, Display
from misreport.views.figures import parts
from misreport.views.figures.history import ShareHistory
from misreport.views.figures.reports import scatter
from misreport.views.replay import Replay, of_rows

SHOWN = 15
REAL, CAST = "Real votes that follow the honest ranking", "Cast votes that follow it"
KINDS = {"favourite or rival": style.RED, "other": style.BLUE}


def ranking(result: Any) -> Figure:
    solved = result.typed
    names, rows = zip(*list(solved.ranking.items())[:SHOWN], strict=True)
    chart, (panel,) = style.new_figure(height=parts.rows_height(len(names), 0.26))
    note = f"The first {SHOWN} of {count:,}." if (count := len(solved.ranking)) > SHOWN else ""
    if solved.resamples:
        ends = np.array([(row.score_low, row.score_high) for row in rows]).T
        panel.hlines(range(len(rows)), *ends, color=style.SKY, linewidth=2.5)
        note += " Lines are 95% intervals."
    parts.dots(panel, [row.score for row in rows], range(len(rows)), style.BLUE, 7)
    parts.name_rows(panel, names)
    style.label(panel, "Score")
    able = sum(row.rank_low == 1 for row in solved.ranking.values())
    finding = f"{names[0]} has the highest score" if rows[1].rank > 1 else "First place is shared"
    finding += f", and {able:,} could be best" if able > 1 else ""
    return style.finish(chart, finding, note.strip())


def fewest(result: Any) -> Figure | None:
    audit = result.typed
    if not (counts := {WAYS[k]: each.count for k, each in audit.fewest.items() if each.count}):
        return None
    finding = f"The fewest changes found that {audit.aim}"
    bars = {"": (list(counts.values()), style.RED)}
    note = f"Of {counted(audit.votes, 'vote')}, under {audit.mechanism}."
    return parts.bar_chart(list(counts), bars, "Number", finding, note)


def attacks(result: Any) -> Figure:
    test = result.typed
    shades = {"promote": style.SKY, "steer": style.ORANGE, DOUBLED: style.BLUE, FRESH: style.RED}
    gains = {
        attack: ([round(each.lift(attack), 1) for each in test.mechanisms.values()], shade)
        for attack, shade in shades.items()
    }
    steered = test.mechanisms[test.recommended].lift("steer")
    finding = f"Under {test.recommended}, steering gains {steered:.1f} places"
    note = (
        f"Attackers are {percent(test.share)} of the voters. Twice as many also steer, and so do "
        "those who cast each vote from a fresh account."
    )
    return parts.bar_chart(list(test.mechanisms), gains, "Places gained", finding, note)


def moves(result: Result) -> Figure | None:
    """Each followed contestant's rank by round, from its honest rank."""
    if not (followed := result.wording.moves):
        return None
    rounds, legend = result.frame("rounds"), {}
    chart, (panel,) = style.new_figure(height=3.4)
    shades = style.colours(name for name, move in followed.items() if move.aimed_at)
    for name, move in followed.items():
        ranks = [move.honest, *rounds[f"rank:{name}"]]
        [line] = panel.plot([0, *rounds["round"]], ranks, color=style.PALE, zorder=1)
        if move.aimed_at:
            line.set(color=shades[name], linewidth=2.5, zorder=2)
        legend[name if move.aimed_at else "others"] = line
    panel.invert_yaxis()
    style.whole_ticks(panel.xaxis)
    style.whole_ticks(panel.yaxis)
    style.label(panel, "Round", "Rank")
    held = {name: rounds[f"rank:{name}"].astype(int) for name in shades or followed}
    name = max(held, key=lambda name: abs(held[name] - followed[name].honest).mean())
    span = " to ".join(map(str, dict.fromkeys([held[name].min(), held[name].max()])))
    finding = f"{name} has rank {span}; its honest rank is {followed[name].honest}"
    return style.finish(chart, finding, "Round 0 is the honest ranking.", legend)


def reports(result: Result) -> Figure | None:
    if (drawn := scatter(result, REAL, CAST, is_share=True)) is None:
        return None
    changed = max(rows["changed"].mean() for rows in drawn.arms.values())
    where = " in the worst arm" if len(drawn.arms) > 1 else ""
    return drawn.finish(f"{percent(changed)} of the average voter's votes are false{where}")


class VoterHistory(ShareHistory):
    axis, answers = "Share that follows the honest ranking", "votes"
    wording = "follows the honest ranking in {} of its real votes and {} as cast, with {} false"


class LeaderboardDisplay(Display):
    how_it_works = (
        "Voters are shown two contestants at a time, and say which is better. A mechanism turns "
        "the votes into a ranking. Voters keep the pairs that they were really shown, and some "
        "change their answers to lift a favourite or to sink a rival."
    )
    own = {
        "ranking": ranking,
        "fewest": fewest,
        "attacks": attacks,
        "moves": moves,
        "reports": reports,
    }
    orders = {
        "solve": "ranking",
        "audit": "fewest",
        STRESS_TEST: "attacks",
        "run": f"moves metrics-by-round reports groups policy-shares network {HISTORY}",
    }
    history = VoterHistory()

    def replay(self, result: Result) -> Replay | None:
        if not (followed := result.wording.moves) or "rounds" not in result.tables:
            return None
        rows = {
            name: (move.honest, list(KINDS)[not move.aimed_at]) for name, move in followed.items()
        }
        return of_rows(result, "rank", rows, KINDS, ring="honest rank")
