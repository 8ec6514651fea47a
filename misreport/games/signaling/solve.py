"""`solve` for signaling: the equilibria, each with its certificate and its refinements."""

from itertools import compress

import numpy as np

from misreport.base.game import Command
from misreport.games.signaling.payoffs import game_and_notes, game_of
from misreport.games.signaling.reporting import game_sketch
from misreport.games.signaling.schema import SignalingScenario
from misreport.games.signaling.solution import ListedEquilibrium, SignalingSolution
from misreport.games.signaling.wording import choices, quoted
from misreport.mechanisms.remedies import BEST_FOUND, EXACT
from misreport.mechanisms.signaling.efg import signaling_efg
from misreport.mechanisms.signaling.equilibria import Equilibrium
from misreport.mechanisms.signaling.extreme import ranking_tolerance
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.refinements import Breach, Refinements
from misreport.sim.conclusions import players_of
from misreport.sim.results import Answer
from misreport.sim.summaries import Remarks


def solve(scenario: SignalingScenario) -> Answer:
    with scenario.blamed():
        game, notes = game_and_notes(scenario)
    listed, players = game.equilibria.listed, players_of(scenario)
    equilibria = [_described(game, each, players["learner"]) for each in listed.found]
    users = np.array([each.user_utility for each in equilibria])
    is_users_best = users >= users.max(initial=-np.inf) - ranking_tolerance(game, for_user=True)
    solution = SignalingSolution(
        players=players,
        status=EXACT if listed.exact else BEST_FOUND if equilibria else "undecided",
        complete=listed.complete,
        searched=listed.searched,
        learner_utility=equilibria[0].learner_utility if equilibria else None,
        user_utility=equilibria[0].user_utility if equilibria else None,
        best_for_user=int(is_users_best.argmax()) + 1 if equilibria else None,
        equilibria=equilibria,
        free_messages=game.is_free,
        noisy=True if game.noise else None,
        by_message=True if game.by_message else None,
        blind_utility=game.utilities(game.blind_action)[0],
        informed_utility=game.informed_utilities[0],
    )
    return Answer(solution, Remarks(notes), game_sketch(game))


SOLVE = Command(solve, SignalingSolution)


def to_efg(scenario: SignalingScenario) -> str:
    return signaling_efg(game_of(scenario))


def _described(game: SignalingGame, found: Equilibrium, learner: str) -> ListedEquilibrium:
    """An unsent free message is read as a sent one, so only a costly one has its own belief."""
    shown = found.used.tolist() if game.is_free else range(len(game.heard))
    beliefs = {game.heard[heard]: found.belief(heard) for heard in shown}
    refinements = Refinements(found, game.equilibria.beliefs)
    intuitive = refinements.intuitive() if refinements.has_intuitive else None
    try:
        d1, has_d1 = refinements.d1() if refinements.has_d1 else None, refinements.has_d1
    except np.linalg.LinAlgError:  # the learner's payoffs are too nearly tied to judge
        d1, has_d1 = None, False
    return ListedEquilibrium(
        kind=found.kind,
        mixed=found.is_mixed,
        learner_utility=found.utilities[0],
        user_utility=found.utilities[1],
        sent=choices(game.types, game.messages, found.sending),
        answers=choices(game.heard, game.actions, found.answering),
        gets=choices(game.types, game.actions, found.outcome),
        costs=dict(zip(game.types, (found.sending * game.costs).sum(axis=1), strict=True))
        if game.costs.any()
        else None,
        beliefs={
            message: {own: chance for own, chance in zip(game.types, belief, strict=True) if chance}
            for message, belief in beliefs.items()
        },
        unheard=[game.heard[heard] for heard in found.unheard],
        user_regret=found.regrets[0],
        learner_regret=found.regrets[1],
        intuitive=intuitive is None if refinements.has_intuitive else None,
        d1=d1 is None if has_d1 else None,
        breaks_intuitive=_in_words(game, intuitive, learner, is_d1=False),
        breaks_d1=_in_words(game, d1, learner, is_d1=True),
    )


def _in_words(game: SignalingGame, breach: Breach | None, learner: str, is_d1: bool) -> str | None:
    if breach is None:
        return None
    message = f"“{game.messages[breach.message]}”"
    suspects, others = (
        quoted(compress(game.types, m)) for m in (breach.suspects, ~breach.suspects)
    )
    if is_d1:
        why = f"Whenever sending {message} would not hurt {others}, another type would gain by it"
    else:
        why = f"No sensible answer to {message} could make it pay for {others}"
    sender = "some type" if breach.sender is None else f"“{game.types[breach.sender]}”"
    return (
        f"{why}. So {learner} should put it down to {suspects}, and answer "
        f"{quoted(compress(game.actions, breach.answers))}. Then {sender} gains by sending it."
    )
