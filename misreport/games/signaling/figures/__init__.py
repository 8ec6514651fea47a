"""How a signaling game is shown."""

from typing import Any

from misreport.games.signaling.figures import play, solved
from misreport.views.display import REGRET, Display, Drawing
from misreport.views.figures import audits
from misreport.views.replay import Scene

OWN: dict[str, Drawing] = {
    "messages": play.messages,
    "outcomes": play.outcomes,
    "gains": audits.deviations,
    "payoffs": solved.payoffs,
    "equilibria": solved.equilibria,
    "best-equilibrium": solved.best_equilibrium,
    "rules": solved.rules,
}
ORDERS = {
    "run": "messages outcomes groups metrics-by-round policy-shares network payoffs agent-history",
    "compare": "arms messages outcomes winners-and-losers differences metrics-by-round payoffs",
    "solve": "best-equilibrium equilibria payoffs",
    "audit": "gains payoffs",
    "remedy": "ladder rules payoffs",
}


class SignalingDisplay(Display):
    how_it_works = (
        "Each user knows its own type, and sends a message to a learner, who knows only how likely "
        "each type is. The learner then chooses an action, and both get a payoff that depends on "
        "the type and the action. A message may cost something to send. Results are always judged "
        "against the true types."
    )
    terms = {
        "type": "What a user knows about itself, and the learner does not.",
        "utility": "The mean payoff, less any costs. More is better.",
        "equilibrium": "Play from which neither side gains by changing. In a pure one, nobody "
        "tosses a coin.",
        "pooling": "Said of play in which all types send the same message.",
        "separating": "Said of play in which each type sends a message of its own.",
        "intuitive criterion": "It rules out an equilibrium that needs the learner to put an "
        "unsent message down to a type that could never gain by sending it.",
        "information": "The share that the learner gets of what knowing the truth would add.",
        "regret": REGRET,
    }
    own, orders = OWN, ORDERS
    history = play.UserHistory()
    strategic_only = ("payoffs",)

    def scene(self, rows: Any) -> Scene:
        return play.scene(rows)
