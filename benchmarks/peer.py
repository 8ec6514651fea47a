"""OpenSpiel as an outside check of the finite solver, and its CFR+ as a baseline.

CFR+ promises an equilibrium only in zero-sum games, and never the best one. It starts from uniform
play, where all messages mean the same, and nothing in its updates tells them apart.
"""

import time
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Figure, SkippedError, duration
from benchmarks.solvers import cpu_seconds, normal_draws
from misreport.mechanisms.cheap_talk.efg import actions_of, talk_efg
from misreport.mechanisms.cheap_talk.finite import FinitePrior, best_partition

TYPES, BIAS = 10, 0.2  # the prior's variance is 1
CONFIRMED, CLOSE_ENOUGH = 1e-12, 1e-4  # NashConv; the second is the paper's tolerance
MOST_ITERATIONS = 2_000
Table = dict[str, list[tuple[int, float]]]


def _pure_policy(game: Any, prior: FinitePrior, cells: np.ndarray, means: np.ndarray) -> Table:
    """Each type sends its cell's number. An unused message is answered as the last used one."""
    table: Table = {}

    def choose(state: Any, place: int) -> None:
        moves = enumerate(state.legal_actions())
        table[state.information_state_string()] = [(a, float(at == place)) for at, a in moves]

    root, actions = game.new_initial_state(), actions_of(prior)
    for drawn, cell in zip(root.legal_actions(), cells, strict=True):
        user = root.child(drawn)
        choose(user, cell)
        for message, sent in enumerate(user.legal_actions()):
            mean = means[min(message, len(means) - 1)]
            choose(user.child(sent), int(np.abs(actions - mean).argmin()))
    return table


def measure() -> list[Figure]:
    try:
        import pyspiel
    except ImportError:
        raise SkippedError("install OpenSpiel with: pip install 'misreport[benchmark]'") from None

    prior = normal_draws(TYPES)
    game = pyspiel.load_efg_game(talk_efg(prior, BIAS))

    def user_loss(policy: Any) -> float:
        return -pyspiel.expected_returns(game.new_initial_state(), policy, -1, True)[0]

    partition = best_partition(prior, BIAS)
    ours = _pure_policy(game, prior, partition.cell_of(prior.points), partition.means)
    gap, loss = pyspiel.nash_conv(game, ours), user_loss(pyspiel.TabularPolicy(ours))
    assert abs(loss - partition.residual_variance - BIAS**2) < CONFIRMED
    # Truth-telling is no equilibrium here, so a check that passed it would be checking nothing.
    honest_gap = pyspiel.nash_conv(game, _pure_policy(game, prior, np.arange(TYPES), prior.points))
    assert honest_gap > CLOSE_ENOUGH
    fast = cpu_seconds(partial(best_partition, prior, BIAS))

    solver, slow, iterations, their_gap = pyspiel.CFRPlusSolver(game), 0.0, 0, np.inf
    while their_gap > CLOSE_ENOUGH and iterations < MOST_ITERATIONS:
        start = time.process_time()
        solver.evaluate_and_update_policy()
        slow, iterations = slow + time.process_time() - start, iterations + 1
        their_gap = pyspiel.nash_conv(game, solver.average_policy())
    their_loss = user_loss(solver.average_policy())

    return [
        Figure(
            f"OpenSpiel's NashConv of our equilibrium, {TYPES} types",
            f"{gap:.1e}",
            f"{honest_gap:.2g}, truth-telling",
            abs(gap) / honest_gap,
        ),
        Figure(
            f"Finite solver, {TYPES} types: speed-up",
            duration(fast),
            f"{duration(slow)}, {iterations} iterations of CFR+ to NashConv {their_gap:.1e}",
            slow / fast,
        ),
        Figure(
            f"User's loss, {TYPES} types, bias {BIAS} sd",
            f"{loss:.4f}, {len(partition.means)} cells",
            f"{their_loss:.4f} by CFR+ (babbling loses {prior.variance + BIAS**2:.4f})",
            loss / their_loss,
        ),
    ]
