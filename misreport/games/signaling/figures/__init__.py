"""How a signaling game is shown."""

from functools import partial
from typing import Any

from misreport.games.signaling.figures import path, play, solved
from misreport.views.display import Display, Drawing
from misreport.views.figures import audits
from misreport.views.replay import Scene

OWN: dict[str, Drawing] = {
    "path": path.path_of_play,
    "messages": partial(play.shares_by_type, "message", "sends"),
    "outcomes": partial(play.shares_by_type, "action", "gets"),
    "gains": audits.deviations,
    "payoffs": solved.payoffs,
    "message-costs": solved.message_costs,
    "channel": solved.channel,
    "equilibria": solved.equilibria,
    "best-equilibrium": solved.best_equilibrium,
    "rules": solved.rules,
}
PLAY, GAME = "messages outcomes path", "payoffs message-costs channel"
ORDERS = {
    "run": f"{PLAY} groups metrics-by-round policy-shares network {GAME} agent-history",
    "compare": f"arms {PLAY} winners-and-losers differences metrics-by-round {GAME}",
    "solve": f"best-equilibrium equilibria {GAME}",
    "audit": f"gains {GAME}",
    "remedy": f"ladder rules {GAME}",
}


class SignalingDisplay(Display):
    how_it_works = (
        "Each user knows its own type, and sends a message to a learner, who knows only how likely "
        "each type is. The learner then chooses an action, and both get a payoff that depends on "
        "the type and the action, and perhaps the message. A message may cost something to send, "
        "or be misheard. Results are always judged against the true types."
    )
    own, orders = OWN, ORDERS
    history = play.UserHistory()
    strategic_only = tuple(GAME.split())

    def leading(self, result: Any) -> str:
        return "path" if "path" in result.sketch else ""

    def scene(self, rows: Any) -> Scene:
        return play.scene(rows)
