from collections import Counter

import numpy as np
import pytest
from scipy import stats

from misreport.base import limits
from misreport.base.errors import InputError
from misreport.mechanisms.cheap_talk import noisy, stationarity
from misreport.mechanisms.cheap_talk.channel import NoisyChannel, posterior_means
from misreport.mechanisms.cheap_talk.finite import FinitePrior, best_partition
from misreport.mechanisms.cheap_talk.noisy import best_noisy, certify
from tests.oracles.cheap_talk import VALUES, named, noisy_regret, noisy_residual, noisy_user_utility

UNSTABLE = named("noisy", "Prop D.4 worse, unstable root")


def by_name(case):
    return case["name"]


def game_of(case):
    inputs = case["inputs"]
    prior = FinitePrior.of(np.array(inputs["support"]), np.array(inputs["probs"]))
    return prior, inputs["bias"], inputs["sigma"]


def standardised(points, probs=None):
    prior = FinitePrior.of(points, probs)
    return FinitePrior((prior.points - prior.mean) / prior.variance**0.5, prior.probs)


def normal_draws(count):
    return standardised(np.random.default_rng(0).normal(size=count))


def random_game(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(2, 21)
    points = (rng.normal, rng.uniform, rng.exponential)[seed % 3](size=count)
    prior = FinitePrior.of(points, rng.dirichlet(np.full(count, 2.0)))
    bias = rng.choice([-1, 1]) * 10 ** rng.uniform(-2, 0) * prior.variance**0.5
    return prior, bias, 10 ** rng.uniform(-1.7, 0)


def checked_regret(prior, bias, noise, reports):
    return noisy_regret(prior.points, prior.probs, bias, noise, reports) / prior.variance


def test_example_d1():
    case = named("examples", "Ex D.1")
    reports = best_noisy(*game_of(case)).reports
    assert reports == pytest.approx(case["expected"]["reports"], abs=case["abs_tol"])


@pytest.mark.parametrize("case", [c for c in VALUES["noisy"] if c is not UNSTABLE], ids=by_name)
def test_reference_values(case):
    prior, bias, noise = game_of(case)
    solved = best_noisy(prior, bias, noise)
    assert solved.status == "exact"
    assert solved.reports == pytest.approx(case["expected"]["reports"], abs=case["abs_tol"])
    utility = -solved.certificate.residual_variance - bias**2
    assert utility == pytest.approx(case["expected"]["user_utility"], abs=1e-10)


def test_the_worse_root_of_proposition_d4_is_certified_but_not_returned():
    prior, bias, noise = game_of(UNSTABLE)
    worse = certify(prior, bias, noise, np.array(UNSTABLE["expected"]["reports"]))
    assert worse.residual < 1e-9
    assert worse.regret < 1e-14
    utility = -worse.residual_variance - bias**2
    assert utility == pytest.approx(UNSTABLE["expected"]["user_utility"], abs=UNSTABLE["abs_tol"])
    assert best_noisy(prior, bias, noise).certificate.residual_variance < worse.residual_variance


@pytest.mark.parametrize("case", VALUES["noisy_slopes"], ids=by_name)
def test_slopes_of_utility(case):
    prior, bias, noise = game_of(case)
    step = 1e-3
    for report, slope in zip(case["inputs"]["m"], case["expected"]["F"], strict=True):
        reports = np.array([report, 1.0]) / noise
        channel = NoisyChannel(prior.points, prior.probs, reports)
        wanted = prior.points[0] + bias
        losses = channel.losses(reports[0] + step * np.array([-2, -1, 1, 2]), wanted)
        derivative = losses @ [1, -8, 8, -1] / (12 * step * noise)
        assert -derivative == pytest.approx(slope, abs=case["abs_tol"])
        assert np.sign(wanted - channel.own_ratios[0]) == np.sign(slope)


@pytest.mark.parametrize("case", VALUES["noisy_non_equilibria"], ids=by_name)
def test_the_residual_flags_what_the_regret_misses(case):
    found = certify(*game_of(case), np.array(case["inputs"]["reports"], float))
    assert found.regret == pytest.approx(case["expected"]["regret"], abs=case["abs_tol"])
    assert found.residual == pytest.approx(case["expected"]["ratio_residual"], abs=case["abs_tol"])


@pytest.mark.parametrize("games", [40, pytest.param(300, marks=pytest.mark.slow)])
def test_random_priors_pass_the_independent_check(games):
    statuses, starts = Counter(), Counter()
    for seed in range(games):
        prior, bias, noise = random_game(seed)
        solved = best_noisy(prior, bias, noise)
        statuses[solved.status] += 1
        starts.update(solved.starts.values())
        if solved.status == "exact":
            assert checked_regret(prior, bias, noise, solved.reports) < 1e-9, seed
            assert solved.certificate.residual <= 1e-10 * prior.variance**0.5, seed
    assert statuses["exact"] + statuses["not converged"] == games
    assert statuses["not converged"] <= 1
    assert starts["not converged"] <= 0.01 * starts.total()


@pytest.mark.parametrize("seed", range(12))
def test_certificates_of_arbitrary_reports_agree_with_the_independent_check(seed):
    prior, bias, noise = random_game(seed)
    reports = np.sort(np.random.default_rng(seed).uniform(-0.2, 1.2, len(prior.points))).clip(0, 1)
    found = certify(prior, bias, noise, reports)
    regret = checked_regret(prior, bias, noise, reports)
    assert found.regret / prior.variance == pytest.approx(regret, rel=1e-8, abs=1e-9)
    utility = noisy_user_utility(prior.points, prior.probs, bias, noise, reports)
    assert -found.residual_variance - bias**2 == pytest.approx(utility, abs=1e-10)


@pytest.mark.slow
def test_many_types_with_little_noise_and_little_bias():
    prior = standardised(np.linspace(0, 1, 200))
    solved = best_noisy(prior, 0.017, 0.005)
    assert set(solved.starts.values()) == {"converged"}
    assert checked_regret(prior, 0.017, 0.005, solved.reports) < 1e-9


@pytest.mark.parametrize(
    ("bias", "noise"),
    [
        (bias, noise)
        for bias in (0.0, 1e-3, -0.05, 0.5, 3.0, -1e6)
        for noise in (1e-4, 0.003, 1.0, 100.0)
    ],
)
def test_the_extremes_are_solved(bias, noise):
    solved = best_noisy(normal_draws(5), bias, noise)
    assert solved.status == "exact"
    assert solved.certificate.residual < 1e-9
    assert solved.influential == (abs(bias) < 1)


@pytest.mark.parametrize("noise", [1e-3, 1e-4])
@pytest.mark.parametrize(("count", "seed"), [(3, 0), (3, 2), (3, 5), (3, 7), (4, 5), (6, 0)])
def test_without_bias_and_with_little_noise_everything_is_revealed(count, seed, noise, monkeypatch):
    panels, summed = [], stationarity._Learner.panel_sums

    def counted(learner, low, high):
        panels.extend(low)
        assert len(panels) < 5000, "the certificate halves its panels without end"
        return summed(learner, low, high)

    monkeypatch.setattr(stationarity._Learner, "panel_sums", counted)
    solved = best_noisy(standardised(np.random.default_rng(seed).normal(size=count)), 0.0, noise)
    assert solved.status == "exact"
    assert solved.reports[[0, -1]].tolist() == [0, 1]
    assert solved.certificate.residual_variance < 1e-20


def test_less_noise_only_shrinks_reports_that_stop_short_of_zero():
    prior = normal_draws(20)
    coarse, fine = (best_noisy(prior, 0.5, noise) for noise in (1e-2, 1e-6))
    assert (1 - fine.reports) / 1e-6 == pytest.approx((1 - coarse.reports) / 1e-2, abs=1e-6)


def test_a_tolerance_admits_the_noiseless_partition():
    prior = standardised(stats.norm.ppf(np.linspace(0.02, 0.98, 12)))
    exact, loose = (best_noisy(prior, 0.2, 0.02, tolerance) for tolerance in (0.0, 0.02))
    assert (exact.status, loose.status) == ("exact", "approximate")
    left = loose.certificate.residual_variance
    assert left == pytest.approx(best_partition(prior, 0.2).residual_variance, abs=1e-6)
    assert left < exact.certificate.residual_variance
    assert checked_regret(prior, 0.2, 0.02, loose.reports) <= 0.02
    assert best_noisy(prior, 0.2, 0.02, loose.certificate.regret / 2).status == "exact"


def test_a_tolerance_does_not_relabel_an_exact_equilibrium():
    assert best_noisy(normal_draws(2), 0.1, 0.1, tolerance=1e-3).status == "exact"


def test_running_out_of_steps_is_not_called_babbling(monkeypatch):
    monkeypatch.setattr(noisy, "NEWTON_STEPS", {1: 1})
    solved = best_noisy(normal_draws(12), 0.2, 0.05)
    assert {solved.status, *solved.starts.values()} == {"not converged"}
    assert solved.influential
    assert solved.certificate.residual > 1e-6


def test_running_out_of_room_is_not_called_exact(monkeypatch):
    monkeypatch.setattr(noisy, "MOST_CELLS", 1)
    solved = best_noisy(normal_draws(3), 0.0, 0.001)
    assert solved.status == "not converged"
    assert solved.certificate.residual > 1e-6
    assert best_noisy(normal_draws(3), 0.0, 0.001, tolerance=1e-6).status == "approximate"


def test_reports_that_fail_the_certificate_are_approximate(monkeypatch):
    monkeypatch.setattr(noisy, "SPLITS", ())
    prior = standardised(np.random.default_rng(0).lognormal(size=50))
    solved = best_noisy(prior, 0.0, 0.3)
    assert (solved.status, set(solved.starts.values())) == ("approximate", {"converged"})
    missed = noisy_residual(prior.points, prior.probs, 0.0, 0.3, solved.reports)
    assert solved.certificate.residual == pytest.approx(missed, rel=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_residuals_of_arbitrary_reports_agree_with_the_independent_check(seed):
    prior, bias, noise = random_game(seed)
    reports = np.sort(np.random.default_rng(seed).uniform(-0.2, 1.2, len(prior.points))).clip(0, 1)
    missed = noisy_residual(prior.points, prior.probs, bias, noise, reports)
    assert certify(prior, bias, noise, reports).residual == pytest.approx(missed, abs=1e-12)


def test_one_type_has_nothing_to_say():
    solved = best_noisy(FinitePrior.of(np.array([0.4])), 0.1, 0.1)
    assert (solved.status, solved.influential) == ("exact", False)


def test_what_cannot_be_solved_is_refused():
    with pytest.raises(InputError, match="under noise"):
        best_noisy(normal_draws(limits.NOISY_SUPPORT.most + 1), 0.1, 0.1)
    with pytest.raises(InputError, match="set it to 0"):
        best_noisy(normal_draws(3), 0.1, 1e-7)


@pytest.mark.parametrize(("count", "gap"), [(6, 0.7), (6, 25.0), (200, 0.02), (200, 0.7)])
def test_the_jacobian_matches_finite_differences(count, gap):
    prior, rng = normal_draws(count), np.random.default_rng(1)
    reports = gap * np.arange(count) + rng.uniform(0, 0.01, count)
    direction, damping = rng.normal(size=count), np.full(count, 100.0)
    up, down = (
        NoisyChannel(prior.points, prior.probs, reports + step * direction).own_ratios
        for step in (1e-6, -1e-6)
    )
    solve = NoisyChannel(prior.points, prior.probs, reports).newton_solver(np.ones(count, bool))
    assert solve(damping, (up - down) / 2e-6 + damping * direction) == pytest.approx(
        direction, 1e-5
    )


def test_posterior_means_follow_bayes_rule_however_far_out():
    types, probs, reports = np.array([0.0, 1.0]), np.array([0.7, 0.3]), np.array([0.0, 2.0])
    means = posterior_means(np.array([-1e4, 1.0, 1e4]), types, probs, reports)
    assert means == pytest.approx([0, 0.3, 1])
