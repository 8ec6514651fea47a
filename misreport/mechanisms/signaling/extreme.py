"""Every extreme equilibrium of a small game.

Equilibria form products of two polytopes, one for each side. So the corners of the two sides'
best-reply polyhedra are listed, and a pair is an equilibrium if each plays only best replies to the
other. Utilities are bilinear, so the best and the worst for each side are among those pairs.
"""

import math
from collections.abc import Iterator

import numpy as np

from misreport.base.arrays import TIE, Array, chunks
from misreport.mechanisms.signaling.beliefs import Beliefs
from misreport.mechanisms.signaling.pivoting import ZERO, corners
from misreport.mechanisms.signaling.tables import GameTables

MOST_COLUMNS = 64  # chances in the two strategies
MOST_BASES = 2e13  # ways to choose one, times the cube of the columns; four of each just passes


def is_small(game: GameTables) -> bool:
    types, actions = len(game.types), len(game.actions)
    messages, heard = channel_of(game).shape
    columns = types * messages + heard * actions
    if columns > MOST_COLUMNS or not all(map(Beliefs(game).can_list, range(heard))):
        return False
    return math.comb(columns, types * (messages - 1) + heard) * columns**3 <= MOST_BASES


def channel_of(game: GameTables) -> Array:
    """No extreme outcome needs more free messages than there are types.

    With two actions it needs only two, since any other answer is a mix of the highest and lowest.
    """
    if not game.is_free:
        return game.channel
    return np.eye(min(*game.costs.shape, 2 if len(game.actions) <= 2 else len(game.types)))


def agent_payoffs(game: GameTables) -> tuple[Array, Array]:
    """What each chance of the other side adds to each option of the user, and of the learner.

    The user's are by type, message, message heard and action, and the learner's by message heard,
    action, type and message.
    """
    channel = channel_of(game)
    user = game.net_cells[:, : len(channel)]
    learner = game.learner_cells[:, : len(channel)]
    # A message that is never worth sending, such as one that a huge cost bars, must not set the
    # scale on which ties are judged.
    user, tolerance = (
        user - user.min(axis=2).max(axis=1)[:, None, None],
        game.user_tolerance[:, None, None],
    )
    is_barred = user.max(axis=2, keepdims=True) < -tolerance
    stake = np.abs(user * ~is_barred).max(axis=(1, 2), keepdims=True)
    user = np.where(is_barred, np.where(stake > tolerance, -stake, -1 - 2 * tolerance), user)
    user[np.abs(user) <= tolerance] = 0.0
    learner = learner - learner.max(axis=2, keepdims=True)
    learner[np.abs(learner) <= game.learner_tolerance[:, None, None]] = 0.0
    return (
        np.einsum("tma,mh->tmha", user, channel),
        np.einsum("t,tma,mh->hatm", game.probs, learner, channel),
    )


def extreme_equilibria(game: GameTables) -> Iterator[tuple[Array, Array]]:
    """One for each outcome, as plain as any that gives it, and best for the learner first."""
    game, types, actions = game.sorted
    (user, learner), channel, beliefs = agent_payoffs(game), channel_of(game), Beliefs(game)
    answering, best_messages = corners(user, [beliefs.answers(h) for h in range(len(learner))])
    sending, best_actions = corners(learner)
    x, y = _complementary(_flat(sending > 0, ~best_actions), _flat(~best_messages, answering > 0))
    joint, answers = game.probs[:, None] * sending, channel @ answering

    def totals(table: Array) -> Array:
        weighted = np.einsum("xtm,tma->xma", joint, table[:, : len(channel)])
        parts = chunks(len(x), answers[0].size)
        return np.concatenate([(weighted[x[p]] * answers[y[p]]).sum(axis=(1, 2)) for p in parts])

    names = totals(_random_payoffs(game) / game.probs[:, None, None])
    order = names.argsort()
    outcomes = np.empty(len(x), int)
    outcomes[order] = np.append(0, np.diff(names[order]) > 10 * ZERO).cumsum()
    is_heard, extra = (joint.sum(axis=1) @ channel > 0)[x], (answering > 0).sum(axis=2)[y] - 1
    mixing = (sending > 0).sum(axis=(1, 2))[x] + (extra * is_heard).sum(axis=1)
    # Of equally plain answers to an unsent message, those that tempt users least are the safest.
    tempts = np.einsum("t,tma,yma->y", game.probs, game.net_cells[:, : len(channel)], answers)[y]
    tempts = (tempts / ranking_tolerance(game, for_user=True)).round()
    order = np.lexsort((tempts, extra.sum(axis=1), is_heard.sum(axis=1), mixing, outcomes))
    plainest = order[np.unique(outcomes[order], return_index=True)[1]]
    x, y = x[plainest], y[plainest]
    users = (totals(game.net_cells) / ranking_tolerance(game, for_user=True)).round()
    learners = (totals(game.learner_cells) / ranking_tolerance(game)).round()
    ranked = np.lexsort((is_heard[plainest].sum(axis=1), mixing[plainest], -users, -learners))
    # The best for the user comes second, so that a list that is cut off still has it.
    for place in dict.fromkeys([ranked[0], ranked[users[ranked].argmax()], *ranked]):
        yield sending[x[place], types], answering[y[place]][:, actions]


def _random_payoffs(game: GameTables) -> Array:
    """Their expectation tells outcomes apart, but not those that differ in nothing that matters:
    in the names of free messages, or in actions that come to the same after some message."""
    types, messages, actions = shape = game.learner_cells.shape
    marks = np.random.default_rng(0).random((types, 1 if game.is_free else messages, actions))
    for message in range(messages) if game.by_message else ():
        both = np.vstack([game.user_table[:, message], game.learner_table[:, message]])
        marks[:, message] = marks[
            :, message, np.unique(both, axis=1, return_inverse=True)[1].ravel()
        ]
    return np.broadcast_to(marks, shape)


def ranking_tolerance(game: GameTables, for_user: bool = False) -> float:
    """A side's utilities are ranked in steps of this size."""
    table = game.user_table if for_user else game.learner_table
    steps = ZERO * np.ptp(table, axis=(1, 2)) + TIE * np.abs(table).max(axis=(1, 2))
    return float(game.probs @ steps) or ZERO


def _flat(*marks: Array) -> Array:
    return np.hstack([each.reshape(len(each), -1) for each in marks]).astype(np.float32)


def _complementary(ones: Array, others: Array) -> tuple[Array, Array]:
    """The places of the pairs of rows that have no mark in common."""
    pairs = []
    for part in chunks(len(ones), len(others), 500_000):
        pairs.append(np.flatnonzero(ones[part] @ others.T == 0) + part.start * len(others))
    return np.divmod(np.concatenate(pairs), len(others))
