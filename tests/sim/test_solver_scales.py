"""Cheap-talk answers do not depend on the units, the origin, or how far away one type is."""

from fractions import Fraction

import numpy as np
import pytest

import misreport
from tests.games import talk
from tests.oracles.cheap_talk import exact_loss, least_exact_loss, noisy_residual

# The shift and the scale of a change of units.
UNITS = [(1e6, 1.0), (-3e8, 10.0), (0.0, 1e-9), (0.0, 1e12), (1e4, np.pi), (-1e-3, 1e-8)]


def solve(support, bias, **keys):
    prior = {"support": np.array(support, float).tolist()}
    return misreport.solve(talk(prior=prior, bias=np.array(bias, float).tolist(), **keys))


def cells_of(summary):
    cells = {index: cell for cell, block in enumerate(summary["blocks"]) for index in block}
    return [cells[index] for index in sorted(cells)]


def tenths(rng, count, dimensions=1):
    """Distinct points of a lattice, in order, where exact indifference is common."""
    side = 14 if dimensions == 1 else 4
    picked = np.sort(rng.choice(side**dimensions, count, replace=False))
    points = np.transpose(np.unravel_index(picked, (side,) * dimensions))
    return (points.astype(object) * Fraction(1, 10)).squeeze()


@pytest.mark.parametrize("keys", [{}, {"disclosure": "cells"}, {"disclosure": "search"}])
@pytest.mark.parametrize(
    ("outlier", "bias", "loss", "cells"),
    [(1e7, 0.8, 0.4, 3), (1e9, 0.8, 0.4, 3), (1e12, 1.5, 1.0, 2), (-1e40, -0.8, 0.4, 3)],
)
def test_a_far_type_leaves_the_others_their_equilibrium(outlier, bias, loss, cells, keys):
    result = solve([0, 1, 2, 3, outlier], bias, **keys)
    answer = result.summary
    assert (answer["status"], answer["regret"], answer["cells"]) == ("exact", 0, cells)
    assert answer["learner_loss"] == pytest.approx(loss, abs=1e-12)
    assert f"which of {cells} cells" in result.findings[0]
    assert f"still loses {loss:g}" in result.findings[0]


@pytest.mark.parametrize("disclosure", ["lifted", "cells", "search"])
def test_one_far_outlier_never_makes_a_wrong_answer_exact(disclosure):
    rng = np.random.default_rng(0)
    for _ in range(40):
        far = Fraction(int(rng.choice([-1, 1])) * 10 ** int(rng.integers(3, 30)))
        support, bias = sorted([*tenths(rng, 4), far]), Fraction(int(rng.integers(-12, 13)), 40)
        answer = solve(support, bias, disclosure=disclosure, cells=5).summary
        best = least_exact_loss(support, bias)
        assert (answer["status"], exact_loss(support, bias, cells_of(answer))) == ("exact", best)
        assert answer["learner_loss"] == pytest.approx(float(best), rel=1e-9, abs=0)


def test_an_outlier_in_the_plane_never_makes_a_wrong_answer_exact():
    rng = np.random.default_rng(1)
    for _ in range(25):
        far = [
            Fraction(int(sign) * 10 ** int(rng.integers(3, 13))) for sign in rng.choice([-1, 1], 2)
        ]
        far[rng.integers(2)] *= int(rng.integers(2))
        support, bias = [*tenths(rng, 4, 2).tolist(), far], Fraction(int(rng.integers(1, 9)), 40)
        searched, slabs = (
            solve(support, [bias, 0], disclosure=way, cells=3).summary
            for way in ("search", "cells")
        )
        best = least_exact_loss(support, bias, 3)
        assert (searched["status"], exact_loss(support, bias, cells_of(searched))) == (
            "exact",
            best,
        )
        assert (slabs["status"] == "exact") == (
            exact_loss(support, bias, cells_of(slabs)) is not None
        )


def test_an_outlier_in_the_undisputed_part_merges_no_types():
    answer = solve([[0, 0], [1, 0], [2, 0], [3, 1e13]], [0.8, 0]).summary
    assert answer["blocks"] == [[0], [1, 2, 3]]


def test_the_undisputed_part_is_influential_beside_a_vast_dispute():
    answer = solve([[0, 0], [1e9, 0], [0, 2], [1e9, 2]], [1e10, 0]).summary
    assert (answer["cells"], answer["influential"], answer["gain"]) == (1, True, 1)


def test_under_noise_a_far_outlier_never_makes_wrong_reports_exact():
    rng, spread_out = np.random.default_rng(3), 0
    for _ in range(12):
        support = np.sort(
            [*tenths(rng, 4).astype(float), rng.choice([-1, 1]) * 10 ** rng.uniform(7, 20)]
        )
        bias = rng.choice([-1, 1]) * rng.uniform(0.01, 0.1)
        answer = solve(support, bias, noise=0.01).summary
        assert answer["status"] == "exact"
        assert noisy_residual(support, np.ones(5), bias, 0.01, answer["reports"]) < 1e-7
        spread_out += len(set(answer["reports"])) > 2
    assert spread_out > 6  # or the near types' conditions were never put to the test


@pytest.mark.parametrize(
    ("dimensions", "keys"),
    [(1, {}), (1, {"noise": 0.1}), (2, {"disclosure": "cells"}), (2, {"disclosure": "search"})],
)
def test_a_change_of_units_changes_neither_cells_nor_status(dimensions, keys):
    rng = np.random.default_rng(2)
    for _ in range(8):
        support = tenths(rng, 6, dimensions).astype(float)
        bias = np.eye(dimensions)[0].squeeze() * rng.choice([-4, -2, -1, 1, 2, 3, 20]) / 40
        plain = solve(support, bias, **keys).summary
        for shift, scale in UNITS:
            moved = solve(shift + scale * support, scale * bias, **keys).summary
            for key in ("status", "cells", "blocks", "influential"):
                assert moved.get(key) == plain.get(key), (key, support, bias, shift, scale)
            assert moved.get("reports", []) == pytest.approx(plain.get("reports", []), abs=1e-6)
            assert moved["learner_loss"] / scale**2 == pytest.approx(plain["learner_loss"], 1e-6)


def test_ties_between_written_decimals_survive_any_offset():
    answer = solve([1000000000000.1, 1000000000000.2, 1000000000000.3], 0.05).summary
    assert (answer["status"], answer["learner_loss"], answer["cells"]) == ("exact", 0, 3)


@pytest.mark.parametrize(
    ("family", "params", "bias"),
    [("uniform", {}, 1 / 12), ("uniform", {}, -0.25), ("beta", {"a": 2, "b": 5}, -0.03)],
)
def test_a_change_of_units_moves_the_cutpoints_of_a_density_with_it(family, params, bias):
    def solved(shift, scale):
        prior = {"distribution": family, "params": {**params, "loc": shift, "scale": scale}}
        return misreport.solve(talk(prior=prior, bias=bias * scale)).summary

    plain = solved(0.0, 1.0)
    for shift, scale in [*UNITS, (1e6, 0.3)]:
        moved = solved(shift, scale)
        for key in ("status", "cells", "influential", "most_reports"):
            assert moved[key] == plain[key], (key, shift, scale)
        cutpoints = (np.array(moved["cutpoints"]) - shift) / scale
        assert cutpoints == pytest.approx(plain["cutpoints"], abs=1e-7)


def test_a_far_part_of_a_mixture_leaves_each_part_its_variance():
    parts = [{"distribution": "uniform", "params": {"loc": loc}} for loc in (0.0, 1e7)]
    answer = misreport.solve(talk(prior={"mixture": parts}, bias=1e6)).summary
    assert (answer["status"], answer["cells"]) == ("best found", 2)
    assert answer["learner_loss"] == pytest.approx(1 / 12, rel=1e-9)


def test_cutpoints_far_out_in_a_heavy_tail_are_indifferent():
    prior = {"distribution": "pareto", "params": {"b": 1.5}, "truncate": [1, 1e5]}
    answer = misreport.solve(talk(prior=prior, bias=100.0)).summary
    cuts = np.array(answer["cutpoints"])
    means = 3 * np.diff(cuts**-0.5) / np.diff(cuts**-1.5)
    assert answer["status"] == "best found" and answer["cells"] > 2
    assert cuts[1:-1] + 100 == pytest.approx((means[1:] + means[:-1]) / 2, rel=1e-7)


@pytest.mark.parametrize("keys", [{}, {"disclosure": "cells"}, {"disclosure": "search"}])
@pytest.mark.parametrize(("low", "far"), [(0.0, 1e12), (0.0, -1e12), (1e12, 1e12 + 100)])
def test_simulated_users_play_the_solved_equilibrium(low, far, keys):
    deployed = {low: low, low + 1: low + 2, low + 2: low + 2, low + 3: low + 2, far: far}
    scenario = talk(prior={"support": list(deployed)}, bias=0.8, **keys)
    agents = misreport.run(scenario, rounds=1).agents
    assert set(zip(agents["truth"], agents["deployed"], strict=True)) == set(deployed.items())
    assert not agents["regret"].any()


@pytest.mark.parametrize("support", [[-1e12, 0, 1, 2, 3], [1e9, 1e9 + 1, 1e9 + 2, 1e9 + 3]])
def test_simulated_users_lose_what_was_solved_under_noise(support):
    scenario = talk(prior={"support": support}, bias=0.3, noise=0.01, count=5000)
    played = misreport.run(scenario, rounds=4).rounds
    loss = misreport.solve(scenario).summary["learner_loss"]
    assert -played["learner_utility"].mean() == pytest.approx(loss, rel=0.05)
    assert played["user_regret"].max() < 1e-6


@pytest.mark.parametrize("seed", [0, 2, 5])
@pytest.mark.parametrize("bias", [0.0, 0.3, -0.1])
def test_exact_under_noise_holds_under_a_finer_quadrature(seed, bias):
    support = np.sort(np.random.default_rng(seed).lognormal(size=50))
    answer = solve(support, bias * support.std(), noise=0.3).summary
    assert answer["status"] == "exact" and answer["residual"] <= 1e-10
    assert (
        noisy_residual(support, np.ones(50), answer["bias"], 0.3, answer["reports"])
        <= 1e-10 * support.std()
    )


@pytest.mark.parametrize(
    ("truncate", "message"),
    [
        ([5, 6], "5 to 6 lies outside the distribution, which runs from 0 to 1"),
        ([1, 0], "lower end"),
    ],
)
def test_truncating_everything_away_is_refused_by_name(truncate, message):
    with pytest.raises(misreport.InputError, match=f"truncate: .*{message}"):
        misreport.solve(talk(prior={"distribution": "uniform", "truncate": truncate}))
