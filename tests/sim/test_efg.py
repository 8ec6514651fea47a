"""An .efg file, read in exact fractions as Gambit reads it, has the solved equilibria."""

import shlex
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import misreport
from tests.games import talk


def read(text):
    """The chances, and each player's payoff by type and action."""
    nature, *nodes = (shlex.split(row) for row in text.splitlines()[3:])
    chances = np.array([Fraction(chance) for chance in nature[6:-2:2]])
    payoffs = np.array([[Fraction(x) for x in node[5:7]] for node in nodes if node[0] == "t"])
    user, learner = payoffs.reshape(len(chances), len(chances), -1, 2)[:, 0].transpose(2, 0, 1)
    return chances, user, learner


def least_loss(text):
    """The learner's loss in the best pure equilibrium, trying every strategy of the user."""
    chances, user, learner = read(text)
    assert chances.sum() == 1 and chances.min() > 0
    types, losses = np.arange(len(chances)), []
    for sent in map(np.array, product(types, repeat=len(types))):
        played = np.array([(chances * (sent == own) @ learner).argmax() for own in sent])
        if (user[types, played] == user[:, played].max(axis=1)).all():
            losses.append(-chances @ learner[types, played])
    return min(losses)


def test_users_indifferent_between_decimals_stay_indifferent():
    text = misreport.to_efg(talk(prior={"support": [0.1, 0.2, 0.3]}, bias=0.05))
    assert least_loss(text) == 0
    assert read(text)[1][0, 0] == -Fraction("0.0025")


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (1e6, 1), (0, 1 / 3), (5, np.pi), (0, 1e-12)])
@pytest.mark.slow
def test_the_best_equilibrium_of_the_file_is_the_solved_one(shift, scale):
    rng = np.random.default_rng(0)
    for _ in range(12):
        support = shift + scale * rng.choice(7, 4, replace=False) / 10
        weights = rng.integers(1, 3, 4)
        prior = {"support": support.tolist(), "probs": (weights / weights.sum()).tolist()}
        scenario = talk(prior=prior, bias=float(scale * rng.choice([-2, -1, 1, 2]) / 20))
        loss = misreport.solve(scenario).summary["learner_loss"]
        assert float(least_loss(misreport.to_efg(scenario))) == pytest.approx(loss, 1e-6, 0)


@pytest.mark.parametrize("probs", [[0.25] * 4, [0.25, 0.25, 0.5 - 1e-12, 1e-12]])
def test_a_far_or_rare_type_costs_the_others_no_action(probs):
    scenario = talk(prior={"support": [0, 1, 2, 1e13], "probs": probs}, bias=0.6)
    loss = misreport.solve(scenario).summary["learner_loss"]
    assert float(least_loss(misreport.to_efg(scenario))) == pytest.approx(loss, 1e-9, 0)
