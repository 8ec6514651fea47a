"""Slow, plain answers for a finite game between one user and one learner.

`probs[t]` is the prior; `user[t, a]` and `learner[t, a]` are utilities. Every function gives
(learner's utility, user's utility).
"""

import itertools

import numpy as np
from scipy.optimize import linprog

TIE = 1e-9


def value(probs, user, learner, chances):
    return float(probs @ (chances * learner).sum(1)), float(probs @ (chances * user).sum(1))


def babbling(probs, user, learner):
    """The learner ignores the user. Its ties go the user's way."""
    own = probs @ learner
    return float(own.max()), float((probs @ user)[own >= own.max() - TIE].max())


def trust(probs, user, learner):
    """The user picks the action. Its ties go the learner's way."""
    liked = user >= user.max(1, keepdims=True) - TIE
    picks = np.where(liked, learner, -np.inf).argmax(1)
    return value(probs, user, learner, np.eye(user.shape[1])[picks])


def menu(probs, user, learner):
    """The user picks from the set of actions that suits the learner best."""
    actions = range(user.shape[1])
    sets = (list(s) for size in actions for s in itertools.combinations(actions, size + 1))
    return max(trust(probs, user[:, s], learner[:, s]) for s in sets)


def talk(probs, user, learner):
    """The learner's best pure equilibrium of free messages; None if no outcome passes."""
    types, actions = user.shape
    best = None
    for picks in map(np.array, itertools.product(range(actions), repeat=types)):
        chances, used = np.eye(actions)[picks], np.unique(picks)
        content = (user[np.arange(types), picks] >= user[:, used].max(1) - TIE).all()
        heard = (probs[:, None] * chances).T @ learner
        if content and (heard[used, used] >= heard[used].max(1) - TIE).all():
            best = max(filter(None, (best, value(probs, user, learner, chances))))
    return best


def program(probs, user, learner, serves, honest, obedient):
    """The best chances[t, a] for `serves`, if reports must be honest and advice obeyed."""
    types, actions = user.shape
    rows = []
    for t, other in itertools.permutations(range(types), 2) if honest else ():
        row = np.zeros((types, actions))
        row[other], row[t] = user[t], -user[t]
        rows.append(row.ravel())
    for a, other in itertools.permutations(range(actions), 2) if obedient else ():
        row = np.zeros((types, actions))
        row[:, a] = probs * (learner[:, other] - learner[:, a])
        rows.append(row.ravel())
    total = np.kron(np.eye(types), np.ones(actions))
    found = linprog(
        -(probs[:, None] * serves).ravel(), rows, np.zeros(len(rows)), total, np.ones(types)
    )
    return value(probs, user, learner, found.x.reshape(types, actions))


def commitment(probs, user, learner):
    return program(probs, user, learner, learner, honest=True, obedient=False)


def mediator(probs, user, learner):
    return program(probs, user, learner, learner, honest=True, obedient=True)


def persuasion(probs, user, learner):
    return program(probs, user, learner, user, honest=False, obedient=True)


def spot_checks(probs, user, learner, cost, fine):
    """Commitment with one more outcome: pay `cost`, see the type, act on it, and fine a liar."""
    types, actions = user.shape
    when_checked = np.where(learner == learner.max(1, keepdims=True), user, -np.inf).max(1)
    gains = np.c_[learner, learner.max(1) - cost]
    rows = []
    for t, other in itertools.permutations(range(types), 2):
        row = np.zeros((types, actions + 1))
        row[other], row[t] = (
            np.r_[user[t], when_checked[t] - fine],
            -np.r_[user[t], when_checked[t]],
        )
        rows.append(row.ravel())
    total = np.kron(np.eye(types), np.ones(actions + 1))
    found = linprog(
        -(probs[:, None] * gains).ravel(), rows, np.zeros(len(rows)), total, np.ones(types)
    )
    return value(probs, np.c_[user, when_checked], gains, found.x.reshape(types, actions + 1))


def pure_equilibria(probs, user, learner, costs):
    """Every pair of pure strategies that is a perfect Bayesian equilibrium, as the pairs of each
    type's message and action."""
    (types, actions), messages, found = user.shape, costs.shape[1], set()
    rational = [a for a in range(actions) if _is_best_for_some_belief(learner, a)]
    for answers in map(np.array, itertools.product(rational, repeat=messages)):
        payoffs = user[:, answers] - costs
        best = (np.flatnonzero(row >= row.max() - TIE) for row in payoffs)
        for sent in map(np.array, itertools.product(*best)):
            heard = (probs * (sent == np.arange(messages)[:, None])) @ learner
            if (heard[np.arange(messages), answers] >= heard.max(1) - TIE).all():
                found.add(tuple(zip(sent.tolist(), answers[sent].tolist(), strict=True)))
    assert all(len(each) == types for each in found)
    return found


def _is_best_for_some_belief(learner, action):
    behind, types = (learner - learner[:, [action]]).T, len(learner)
    return linprog(np.zeros(types), behind, np.zeros(len(behind)), np.ones((1, types)), [1]).success
