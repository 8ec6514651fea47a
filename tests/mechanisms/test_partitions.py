"""Partitions in many dimensions: the search, and what dependence between s and z costs."""

from itertools import product

import numpy as np
import pytest

from misreport.mechanisms.cheap_talk import search
from misreport.mechanisms.cheap_talk.certificate import epsilon_ic
from misreport.mechanisms.cheap_talk.dependence import explained_by_z
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.priors import Cloud
from tests.mechanisms.test_games import CLOUD, played, squared
from tests.oracles.cheap_talk import (
    best_cells_bruteforce,
    cell_regret,
)


def scattered(rng):
    points = rng.normal(size=(rng.integers(2, 7), rng.choice([1, 2, 9])))
    return Cloud(points, rng.dirichlet(np.ones(len(points)))), rng.normal(0, 0.7)


def on_a_lattice(rng):
    """Duplicates and exact indifference are common here."""
    return Cloud(rng.integers(0, 4, (6, 2))), rng.integers(-4, 5) / 2


@pytest.mark.parametrize("draw", [scattered, on_a_lattice])
def test_the_exhaustive_search_equals_brute_force(draw):
    rng = np.random.default_rng(6)
    for _ in range(40):
        (prior, bias), most = draw(rng), rng.integers(1, 4)
        game = Game(prior, bias, disclosure="search", cells=most)
        solved, models = game.equilibrium, played(game, prior.points)[1]
        best = best_cells_bruteforce(prior.points, prior.probs, bias, most)
        assert (solved.status, solved.regret) == ("exact", 0)
        assert solved.learner_loss == pytest.approx(best, abs=1e-12)
        assert prior.probs @ squared(models - prior.points) == pytest.approx(best, abs=1e-12)
        assert solved.cells == len(np.unique(models, axis=0)) <= most


def test_an_indifferent_support_point_keeps_its_searched_cell():
    # The type at (2, 2) is as near to one cell's mean as to the other, whatever its bias.
    prior = Cloud(np.array([[1, 3], [2, 2], [3, 1], [4, 2]]))
    models = played(Game(prior, 1.5, disclosure="search"), prior.points)[1]
    assert models.tolist() == [[2.5, 2.5], [2.5, 1.5], [2.5, 1.5], [2.5, 2.5]]


def test_restarts_find_equilibria_and_usually_the_best(monkeypatch):
    rng = np.random.default_rng(7)
    games = [(Cloud(rng.normal(size=(9, 2))), rng.normal(0, 0.7)) for _ in range(20)]
    best = [Game(*game, disclosure="search", cells=3).equilibrium.learner_loss for game in games]
    monkeypatch.setattr(search, "MOST_PARTITIONS", 0)
    found = [Game(*game, disclosure="search", cells=3).equilibrium for game in games]
    assert {(solved.status, solved.regret) for solved in found} == {("best found", 0)}
    excess = np.array([solved.learner_loss for solved in found]) - best
    assert excess.min() > -1e-12
    assert (excess < 1e-12).sum() >= 15


def test_epsilon_ic_is_the_largest_gain_from_naming_another_cell():
    rng = np.random.default_rng(8)
    for _ in range(50):
        prior, bias = scattered(rng)
        cells = np.unique(rng.integers(3, size=len(prior.points)), return_inverse=True)[1]
        expected = cell_regret(prior.points, prior.probs, bias, cells)[0]
        assert epsilon_ic(prior, cells, bias) == pytest.approx(expected, abs=1e-10)


def test_the_papers_cells_are_exact_only_where_s_and_z_are_independent():
    grid = Cloud(np.array(list(product(np.linspace(0, 1, 9), [-1, 0, 3]))))
    for prior, status in [(grid, "exact"), (CLOUD, "approximate")]:
        game = Game(prior, 0.05, disclosure="cells")
        solved, models = game.equilibrium, played(game, prior.points)[1]
        cells = np.unique(models, axis=0, return_inverse=True)[1].ravel()
        assert (solved.status, solved.cells) == (status, cells.max() + 1)
        stated = solved.regret, solved.learner_loss
        assert stated == pytest.approx(cell_regret(prior.points, prior.probs, 0.05, cells))


def test_z_explains_exactly_what_it_tells_apart_in_a_finite_prior():
    whole = np.zeros(4, int)
    independent, telling, half = ([0, 1, 0, 1], [5, 6, 7, 8], [0, 1, 1, 1])
    found = [
        explained_by_z(Cloud(np.column_stack([[0, 0, 2, 2], z])), whole)
        for z in (independent, telling, half)
    ]
    assert found == pytest.approx([0, 1, 1 / 3])
    assert explained_by_z(Cloud(np.column_stack([[0, 0, 2, 2], telling])), np.arange(4) // 2) == 0


@pytest.mark.parametrize("share", [0.0, 0.6])
def test_z_explains_its_true_share_of_a_sample_without_overfitting(share):
    points = np.random.default_rng(9).normal(size=(500, 51))
    points[:, 0] = (1 - share) ** 0.5 * points[:, 0] + share**0.5 * points[:, 1]
    prior = Cloud(points, sampled=True)
    found = explained_by_z(prior, np.zeros(500, int)) / prior.line.variance
    assert share - 0.08 <= found <= share + 0.02
