"""The source of cheap_talk_values.json: what the paper does not print is recomputed here, without
the package."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import stats
from scipy.interpolate import CubicSpline
from scipy.special import softmax

from tests.oracles import cheap_talk as oracle


def cases(section):
    return pytest.mark.parametrize("case", oracle.VALUES[section], ids=lambda case: case["name"])


def crawford_sobel(bias):
    """The cutpoints and the learner's loss on a uniform prior, where cells grow by 4b each."""
    n = max(n for n in range(1, 100) if 2 * n * (n - 1) * bias < 1)
    cutpoints = [k / n + 2 * bias * k * (k - n) for k in range(n + 1)]
    return cutpoints, sum(np.diff(cutpoints) ** 3) / 12


@cases("uniform")
def test_uniform_priors(case):
    bias = case["inputs"]["bias"]
    cutpoints, loss = crawford_sobel(bias)
    ((key, expected),) = case["expected"].items()
    assert {"cutpoints": cutpoints, "user_loss": loss + bias**2}[key] == pytest.approx(expected)


@cases("payoff_table")
def test_payoff_table(case):
    b = case["inputs"]["bias"]
    pooled = crawford_sobel(b)[1]
    losses = {
        "truthful_credulous": [b**2, 0],
        "inflate_credulous": [0, b**2],
        # The top share b of types is clipped, by an amount that is uniform from 0 to b.
        "inflate_clipped_credulous": [b**3 / 3, (1 - b) * b**2 + b**3 / 3],
        "truthful_debiasing": [4 * b**2, b**2],
        "inflate_debiasing": [b**2, 0],
        "equilibrium": [pooled + b**2, pooled],
        "babbling": [1 / 12 + b**2, 1 / 12],
    }
    assert case["expected"] == {name: pytest.approx(-np.array(x)) for name, x in losses.items()}


def bisect(is_low, low, high):
    for _ in range(40):
        middle = (low + high) / 2
        below = is_low(middle)
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return high


class Density:
    """A prior on [0, 1]."""

    def __init__(self, inputs):
        x = np.linspace(0, 1, 2001)
        if "beta" in inputs:
            pdf = stats.beta.pdf(x, *inputs["beta"])
        else:
            parts = inputs["normal_mixture_weight_mean_sd"]
            pdf = sum(weight * stats.norm.pdf(x, mean, sd) for weight, mean, sd in parts)
        self.mass, self.first, self.second = (
            CubicSpline(x, pdf * x**power).antiderivative() for power in range(3)
        )

    def mean(self, low, high):
        mass = np.maximum(self.mass(high) - self.mass(low), 1e-300)
        return np.clip((self.first(high) - self.first(low)) / mass, low, high)

    def loss(self, cutpoints):
        cells = pairwise(cutpoints)
        explained = sum(self.mean(a, z) * (self.first(z) - self.first(a)) for a, z in cells)
        return (self.second(1) - explained) / self.mass(1)

    def shoot(self, first_cut, bias, cells):
        """Cutpoints that leave each type on one indifferent, and by how much the mean of a last
        cell up to 1 is then too high."""

        def next_mean(low, cut):
            return 2 * (cut + bias) - self.mean(low, cut)

        def next_cut(low, cut):
            wanted = next_mean(low, cut)
            return bisect(lambda high: self.mean(cut, high) < wanted, cut, 1.0)

        cuts = [0 * first_cut, first_cut]
        while len(cuts) < cells:
            cuts.append(next_cut(*cuts[-2:]))
        return np.array(cuts), self.mean(cuts[-1], 1.0) - next_mean(*cuts[-2:])


@cases("continuous")
def test_every_equilibrium_of_a_density(case):
    prior, bias = Density(case["inputs"]), case["inputs"]["bias"]
    listed = case["expected"]["equilibria_best_first"]
    for cutpoints, user_loss in ((known["cutpoints"], known["user_loss"]) for known in listed):
        means = np.array([prior.mean(*cell) for cell in pairwise(cutpoints)])
        assert (means[1:] + means[:-1]) / 2 - bias == pytest.approx(cutpoints[1:-1], abs=1e-8)
        assert prior.loss(cutpoints) + bias**2 == pytest.approx(user_loss, abs=1e-9)
    assert listed == sorted(listed, key=lambda known: known["user_loss"])
    # None is missing: there is one for each change of sign as the first cutpoint moves.
    sizes = [len(known["cutpoints"]) - 1 for known in listed]
    for cells in range(2, max(sizes) + 2):
        too_high = prior.shoot(np.linspace(1e-4, 1, 5000), bias, cells)[1] > 0
        assert np.diff(too_high).sum() == sizes.count(cells)


@cases("finite")
def test_finite_priors(case):
    loss, blocks = oracle.best_partition_bruteforce(**case["inputs"])
    assert case["expected"] == {"user_loss": pytest.approx(loss, abs=1e-12), "blocks": blocks}


def slopes(inputs, reports):
    """For each type, how fast E[f] and E[f²]/2 grow with its report, where f is the response.

    A type that wants `a` gains at the rate 2(a × the first − the second), so it is content where
    their ratio is `a`.
    """
    w, p, sigma, m = (
        *(np.array(inputs[k]) for k in ("support", "probs", "sigma")),
        np.array(reports),
    )
    x, step = np.linspace(m.min() - 10 * sigma, m.max() + 10 * sigma, 20_001, retstep=True)
    posterior = softmax(np.log(p) - ((x[:, None] - m) / sigma) ** 2 / 2, axis=1)
    # f′ is the posterior covariance of type and report over σ². By pairs, it never cancels.
    pairs = np.subtract.outer(w, w) * np.subtract.outer(m, m) / 2
    growth = (posterior @ pairs * posterior).sum(axis=1) / sigma**2
    weights = step * stats.norm.pdf(x, m[:, None], sigma)
    return weights @ growth, weights @ (posterior @ w * growth)


def wished_rises(inputs, reports):
    """How far above the ratio of its slopes each type's wish lies, unless an end holds it back."""
    first, second = slopes(inputs, reports)
    gaps, reports = np.add(inputs["support"], inputs["bias"]) - second / first, np.array(reports)
    return gaps.clip(np.where(reports == 0, 0, -np.inf), np.where(reports == 1, 0, np.inf))


@cases("noisy")
def test_noisy_equilibria(case):
    inputs, reports = case["inputs"], case["expected"]["reports"]
    assert wished_rises(inputs, reports) == pytest.approx(0, abs=1e-9)
    assert oracle.noisy_regret(**inputs, reports=reports) < 1e-12
    utility = oracle.noisy_user_utility(**inputs, reports=reports)
    assert utility == pytest.approx(case["expected"]["user_utility"], abs=1e-10)


@cases("noisy_slopes")
def test_slopes_of_the_low_types_utility(case):
    inputs = case["inputs"]
    wanted = inputs["support"][0] + inputs["bias"]
    for report, expected in zip(inputs["m"], case["expected"]["F"], strict=True):
        first, second = slopes(inputs, [report, 1])
        assert 2 * (wanted * first[0] - second[0]) == pytest.approx(expected, abs=1e-11)


@cases("noisy_non_equilibria")
def test_reports_that_are_no_equilibrium(case):
    inputs, expected = case["inputs"], case["expected"]
    assert oracle.noisy_regret(**inputs) == pytest.approx(expected["regret"], abs=1e-9)
    residual = np.abs(wished_rises(inputs, inputs["reports"])).max()
    assert residual == pytest.approx(expected["ratio_residual"], abs=1e-9)
