"""`solve` for signaling: the pure equilibria, each with its certificate."""

import numpy as np

from misreport.base.game import Command
from misreport.games.signaling.payoffs import game_and_notes, game_of
from misreport.games.signaling.reporting import game_sketch
from misreport.games.signaling.schema import SignalingScenario
from misreport.games.signaling.solution import PureEquilibrium, SignalingSolution
from misreport.mechanisms.signaling.efg import signaling_efg
from misreport.mechanisms.signaling.equilibria import Equilibrium
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.sim.conclusions import players_of
from misreport.sim.results import Answer
from misreport.sim.summaries import Remarks

# By whether an equilibrium was found, and whether it is sure that none, or none better, exists.
STATUSES = {
    (True, True): "exact",
    (True, False): "best found",
    (False, True): "none",
    (False, False): "undecided",
}


def solve(scenario: SignalingScenario) -> Answer:
    with scenario.blamed():
        game, notes = game_and_notes(scenario)
    (listed, is_complete), is_sure = game.equilibria.listed, game.equilibria.best[1]
    equilibria = [_described(game, equilibrium) for equilibrium in listed]
    solution = SignalingSolution(
        players=players_of(scenario),
        status=STATUSES[bool(listed), is_sure or is_complete],
        complete=is_complete,
        learner_utility=equilibria[0].learner_utility if equilibria else None,
        user_utility=equilibria[0].user_utility if equilibria else None,
        equilibria=equilibria,
        free_messages=game.is_free,
        blind_utility=game.utilities(game.blind_action)[0],
        informed_utility=game.utilities(game.informed_actions)[0],
    )
    return Answer(solution, Remarks(notes), game_sketch(game))


SOLVE = Command(solve, SignalingSolution)


def to_efg(scenario: SignalingScenario) -> str:
    return signaling_efg(game_of(scenario))


def _described(game: SignalingGame, found: Equilibrium) -> PureEquilibrium:
    """An unsent free message is read as a sent one, so only a costly one has its own belief."""
    user_regret, learner_regret = found.regrets()
    types, messages, actions = (
        np.array(n, object) for n in (game.types, game.messages, game.actions)
    )
    shown = np.unique(found.sent) if game.is_free else np.arange(len(messages))
    beliefs = {messages[message]: found.belief(message) for message in shown.tolist()}
    return PureEquilibrium(
        kind=found.kind,
        learner_utility=found.utilities[0],
        user_utility=found.utilities[1],
        sent=dict(zip(types, messages[found.sent], strict=True)),
        answers=dict(zip(messages, actions[found.answers], strict=True)),
        beliefs={
            message: dict(zip(types[belief > 0], belief[belief > 0], strict=True))
            for message, belief in beliefs.items()
        },
        user_regret=user_regret,
        learner_regret=learner_regret,
        intuitive=game.is_free or game.equilibria.is_intuitive(found),
    )
