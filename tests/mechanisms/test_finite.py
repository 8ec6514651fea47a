import shlex
from fractions import Fraction

import numpy as np
import pytest

from misreport.base import limits
from misreport.base.errors import InputError
from misreport.mechanisms.cheap_talk.efg import talk_efg
from misreport.mechanisms.cheap_talk.finite import FinitePrior, best_partition
from tests.oracles.cheap_talk import VALUES, best_partition_bruteforce


@pytest.mark.parametrize("case", VALUES["finite"], ids=lambda case: case["name"])
def test_reference_values(case):
    support, probs, bias = (np.array(case["inputs"][key]) for key in ("support", "probs", "bias"))
    partition = best_partition(FinitePrior.of(support, probs), float(bias))
    cells = partition.cell_of(support)
    blocks = [np.flatnonzero(cells == cell).tolist() for cell in range(len(partition.means))]
    assert blocks == case["expected"]["blocks"]
    loss = partition.residual_variance + bias**2
    assert loss == pytest.approx(case["expected"]["user_loss"], abs=case["abs_tol"])


def scattered(rng, count):
    return rng.normal(size=count), rng.dirichlet(np.ones(count)), rng.normal(0, 0.3)


def on_a_lattice(rng, count):
    """Duplicates, exact indifference and zero bias are all common here."""
    return rng.integers(0, 11, count) / 10, rng.integers(1, 3, count), rng.integers(-6, 7) / 40


def lopsided(rng, count):
    return rng.lognormal(0, 2, count), 10 ** rng.uniform(-8, 0, count), rng.normal(0, 0.5)


@pytest.mark.parametrize("draw", [scattered, on_a_lattice, lopsided])
def test_equals_brute_force(draw):
    rng = np.random.default_rng(0)
    for _ in range(150):
        support, probs, bias = draw(rng, rng.integers(1, 10))
        prior = FinitePrior.of(support, probs)
        partition = best_partition(prior, bias)
        best, _ = best_partition_bruteforce(support, probs, bias)
        assert partition.residual_variance + bias**2 == pytest.approx(best, rel=1e-9, abs=1e-14)
        cells = partition.cell_of(prior.points)
        assert partition.regret(prior.points, cells, bias) <= 1e-12 * np.ptp(support) ** 2
        means = np.bincount(cells, prior.probs * prior.points) / np.bincount(cells, prior.probs)
        assert partition.means == pytest.approx(means)


@pytest.mark.parametrize("bias", [-1.0, 0.0, 1.0])
def test_one_type(bias):
    partition = best_partition(FinitePrior.of(np.array([0.3, 0.3])), bias)
    assert (partition.means.tolist(), partition.residual_variance) == ([0.3], 0.0)


def test_points_of_no_probability_are_dropped():
    prior = FinitePrior.of(np.array([2.0, 0.0, 1.0, 2.0]), np.array([1, 0, 2, 1]))
    assert (prior.points.tolist(), prior.probs.tolist()) == ([1, 2], [0.5, 0.5])


@pytest.mark.parametrize(("shift", "scale"), [(1e6, 1.0), (0.0, 1e-9), (-1e9, 1e9)])
def test_units_do_not_matter(shift, scale):
    support = np.random.default_rng(1).normal(size=60)
    moved = shift + scale * support
    cells = best_partition(FinitePrior.of(support), 0.1).cell_of(support)
    assert (best_partition(FinitePrior.of(moved), 0.1 * scale).cell_of(moved) == cells).all()


def test_a_fine_grid_approaches_the_uniform_prior():
    partition = best_partition(FinitePrior.of((np.arange(1000) + 0.5) / 1000), 0.05)
    assert partition.cutpoints[1:-1] == pytest.approx([2 / 15, 7 / 15], abs=5e-3)


def test_regret_is_the_gain_from_the_best_other_cell():
    points = np.array([0.0, 1.0])
    revealing = best_partition(FinitePrior.of(points), 0.0)
    assert revealing.regret(points, np.array([0, 1]), 0.75) == pytest.approx(0.75**2 - 0.25**2)


def test_too_many_points_are_refused():
    with pytest.raises(InputError, match="support points"):
        best_partition(FinitePrior.of(np.arange(limits.SUPPORT.most + 1)), 0.1)


def test_the_efg_tree_holds_every_chance_and_payoff():
    prior, bias = FinitePrior.of(np.array([0.1, 0.2, 0.3]), np.array([1, 1, 1])), 0.05
    nature, *nodes = (shlex.split(row) for row in talk_efg(prior, bias).splitlines()[3:])
    assert [Fraction(chance) for chance in nature[6:-2:2]] == [Fraction(1, 3)] * 3
    rows = iter(nodes)
    for index, truth in enumerate(prior.points):
        assert next(rows)[:4] == ["p", "", "1", str(index + 1)]
        for message in range(3):
            learner = next(rows)
            assert learner[:4] == ["p", "", "2", str(message + 1)]  # blind to the type
            assert learner[6:-2] == ["0.1", "0.15", "0.2", "0.25", "0.3"]
            for action in map(float, learner[6:-2]):
                losses = [(action - truth - bias) ** 2, (action - truth) ** 2]
                assert [-float(x) for x in next(rows)[5:7]] == pytest.approx(losses)
    assert next(rows, None) is None
