"""Independent judges of a signaling game's equilibria. They see only `to_efg` and the summary."""

import io
import itertools

import numpy as np
from scipy.optimize import linprog

import misreport


def random_payoffs(rng, shape, form, tied=False):
    """`form` is "free", "costly", "by message" or "noisy". Tied games have few distinct payoffs."""
    types, messages, actions = shape
    size = (2, types, messages, actions) if form in ("by message", "noisy") else (2, types, actions)
    user, learner = rng.integers(-1, 2, size) if tied else rng.integers(-500, 500, size) / 100
    weights = rng.integers(1, 3 if tied else 20, types)
    payoffs = {"probs": weights / weights.sum(), "user": user, "learner": learner}
    if form == "costly":
        costs = rng.integers(0, 2 if tied else 300, (types, messages))
        payoffs["message_cost"] = costs / (1 if tied else 100)
    if form == "noisy":
        weights = rng.integers(0, 3, (messages, messages)) + 3 * np.eye(messages)
        payoffs["channel"] = weights / weights.sum(axis=1, keepdims=True)
    return {key: value.tolist() for key, value in payoffs.items()} | {"messages": messages}


def chances(chosen, columns):
    """A table from a summary's names and lotteries."""
    rows = ({own: 1.0} if isinstance(own, str) else own for own in chosen.values())
    return np.array([[row.get(name, 0.0) for name in columns] for row in rows])


def strategies(solved, listed):
    names = solved.sketch["game"]
    return chances(listed["sent"], names["messages"]), chances(listed["answers"], names["actions"])


def in_openspiel(scenario, sending, answering):
    """What both sides would gain by best replies; and the user's and the learner's utility."""
    import pyspiel

    game, table = pyspiel.load_efg_game(misreport.to_efg(scenario)), {}

    def visit(state):
        if not (state.is_chance_node() or state.is_terminal()):
            name = state.information_state_string()
            row = (sending, answering)[state.current_player()][int(name.split("-")[2]) - 1]
            table[name] = list(zip(state.legal_actions(), row.tolist(), strict=True))
        for action in state.legal_actions():
            visit(state.child(action))

    visit(root := game.new_initial_state())
    returns = pyspiel.expected_returns(root, pyspiel.TabularPolicy(table), -1, True)
    return pyspiel.nash_conv(game, table), returns


def in_gambit(scenario, shape):
    """Every extreme Nash equilibrium: the learner's and the user's utility, and both strategies."""
    import pygambit

    types, messages, actions = shape
    game = pygambit.read_efg(io.StringIO(misreport.to_efg(scenario)))

    def behaviour(mix, situations, choices):
        plans = np.array([*itertools.product(range(choices), repeat=situations)])
        return np.tensordot([*map(float, dict(mix).values())], np.eye(choices)[plans], 1)

    return [
        (
            float(each.payoffs["Learner"]),
            float(each.payoffs["User"]),
            behaviour(each["User"], types, messages),
            behaviour(each["Learner"], messages, actions),
        )
        for each in pygambit.nash.enummixed_solve(game).equilibria
    ]


def is_supported(learner, answering):
    """Whether the answer to every message is best for some belief."""
    table = np.array(learner, float)
    for message, answer in enumerate(answering):
        own = table[:, message] if table.ndim == 3 else table
        behind = np.vstack([(own - own[:, [action]]).T for action in np.flatnonzero(answer)])
        total = np.ones((1, len(own)))
        if not linprog(np.zeros(len(own)), behind, np.zeros(len(behind)), total, [1]).success:
            return False
    return True


def judged(payoffs, shape):
    """Asserts that the solver agrees with both judges. Says if a Nash equilibrium is better."""
    scenario = misreport.load({"game": "signaling", "payoffs": payoffs})
    solved = misreport.solve(scenario)
    summary, listed = solved.summary, solved.summary["equilibria"]
    assert summary["status"] == "exact"
    for each in listed:
        regret, returns = in_openspiel(scenario, *strategies(solved, each))
        assert regret < 1e-9 and is_supported(payoffs["learner"], strategies(solved, each)[1])
        assert np.allclose(returns, [each["user_utility"], each["learner_utility"]], atol=1e-9)
    nash = in_gambit(scenario, shape)
    perfect = np.array([each[:2] for each in nash if is_supported(payoffs["learner"], each[3])])
    best = summary["learner_utility"], listed[summary["best_for_user"] - 1]["user_utility"]
    assert np.allclose(best, perfect.max(axis=0), atol=1e-9)
    gap = max(each[0] for each in nash) - best[0]
    assert gap > -1e-9 and (gap < 1e-9 or not summary["free_messages"])
    return gap > 1e-9
