from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, stats

from misreport.base.errors import InputError
from misreport.mechanisms.cheap_talk.continuous import equilibria, largest_bias, most_reports
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from tests.oracles.cheap_talk import VALUES, named

UNIFORM = ContinuousPrior.of([stats.uniform()])
AWKWARD = {
    "two poles": ([stats.beta(0.5, 0.5)], [1], None),
    "a sharp pole": ([stats.beta(0.2, 3)], [1], None),
    "a pole and a tail": ([stats.gamma(0.5)], [1], None),
    "an inner pole": ([stats.dgamma(0.5)], [1], (-3, 4)),
    "normal": ([stats.norm()], [1], None),
    "student": ([stats.t(3)], [1], None),
    "lognormal": ([stats.lognorm(1)], [1], None),
    "pareto": ([stats.pareto(2.5)], [1], None),
    "truncated cauchy": ([stats.cauchy()], [1], (-20, 20)),
    "a far tail": ([stats.norm()], [1], (8, 9)),
    "far from zero": ([stats.beta(2, 2, loc=1e6)], [1], None),
    "a gap": ([stats.uniform(0, 1), stats.uniform(3, 1)], [0.3, 0.7], None),
    "a jump": ([stats.uniform(0, 1), stats.uniform(0.5, 0.2)], [0.5, 0.5], None),
    "a spike": ([stats.uniform(0, 1), stats.norm(0.6, 1e-4)], [0.5, 0.5], None),
}


def by_name(case):
    return case["name"]


def cell_mean(parts, weights, low, high):
    """By adaptive quadrature of the survival function, which has no poles."""

    def above(x):
        return sum(w * (part.sf(x) - part.sf(high)) for w, part in zip(weights, parts, strict=True))

    levels = [0, 1e-9, 1e-3, 0.5, 1 - 1e-3, 1]
    kinks = [x for part in parts for x in part.ppf(levels) if low < x < high]
    mass = above(low)
    area, _ = integrate.quad(lambda x: above(x) / mass, low, high, points=kinks, epsabs=1e-7)
    return low + area


def test_example_c1():
    case = named("examples", "Ex C.1")
    best = equilibria(UNIFORM, case["inputs"]["bias"])[0]
    cell = best.cell_of(case["inputs"]["w"])
    assert best.cutpoints == pytest.approx(case["expected"]["cutpoints"], abs=case["abs_tol"])
    report = best.cutpoints[cell : cell + 2]
    assert report == pytest.approx(case["expected"]["report"], abs=case["abs_tol"])


def test_corollary_4_2_1():
    case = named("examples", "Cor 4.2.1")
    influential = [len(equilibria(UNIFORM, bias)) > 1 for bias in case["inputs"]["bias"]]
    assert influential == case["expected"]["influential"]


@pytest.mark.parametrize("case", VALUES["uniform"], ids=by_name)
def test_uniform_values(case):
    bias = case["inputs"]["bias"]
    best = equilibria(UNIFORM, bias)[0]
    found = {"cutpoints": best.cutpoints, "user_loss": best.residual_variance + bias**2}
    for key, expected in case["expected"].items():
        assert found[key] == pytest.approx(expected, abs=case["abs_tol"])


@pytest.mark.parametrize("case", VALUES["continuous"], ids=by_name)
def test_continuous_values(case):
    inputs, tolerance = case["inputs"], case["abs_tol"]
    if "beta" in inputs:
        prior = ContinuousPrior.of([stats.beta(*inputs["beta"])])
    else:
        rows = inputs["normal_mixture_weight_mean_sd"]
        parts, weights = [stats.norm(*row[1:]) for row in rows], [row[0] for row in rows]
        prior = ContinuousPrior.of(parts, weights, inputs["truncated_after_mixing_to"])
    found = equilibria(prior, inputs["bias"])
    for partition, expected in zip(found, case["expected"]["equilibria_best_first"], strict=True):
        assert partition.cutpoints == pytest.approx(expected["cutpoints"], abs=tolerance)
        loss = partition.residual_variance + inputs["bias"] ** 2
        assert loss == pytest.approx(expected["user_loss"], abs=tolerance)


def test_a_negative_bias_mirrors_the_game():
    down = equilibria(ContinuousPrior.of([stats.beta(5, 2)]), -0.02)
    up = equilibria(ContinuousPrior.of([stats.beta(2, 5)]), 0.02)
    for one, other in zip(down, up, strict=True):
        assert one.cutpoints == pytest.approx(1 - other.cutpoints[::-1], abs=1e-7)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.slow
def test_awkward_priors_leave_every_cutpoint_indifferent(name, sign):
    parts, weights, truncate = AWKWARD[name]
    prior = ContinuousPrior.of(parts, weights, truncate)
    spread = prior.variance**0.5
    bias = sign * 0.4 * min(largest_bias(prior, sign), spread)
    best = equilibria(prior, bias)[0]
    assert 1 < len(best.means) <= most_reports(prior, bias)
    assert best.residual_variance < prior.variance
    means = np.array([cell_mean(parts, weights, *cell) for cell in pairwise(best.cutpoints)])
    assert best.means == pytest.approx(means, abs=1e-4 * spread)
    midpoints = (means[1:] + means[:-1]) / 2
    assert best.cutpoints[1:-1] + bias == pytest.approx(midpoints, abs=1e-4 * spread)


@pytest.mark.parametrize("name", ["student", "lognormal", "pareto", "a sharp pole", "a gap"])
def test_discretising_keeps_the_mean_and_loses_variance(name):
    prior = ContinuousPrior.of(*AWKWARD[name])
    finite = prior.discretised(100)
    assert finite.mean == pytest.approx(prior.mean, abs=1e-8)
    assert 0 < finite.variance < prior.variance


@pytest.mark.parametrize("part", [stats.cauchy(), stats.pareto(1.1), stats.lognorm(3)])
def test_very_heavy_tails_keep_their_moments(part):
    prior = ContinuousPrior.of([part])
    assert prior.mean == pytest.approx(cell_mean([part], [1], *prior.ends), rel=1e-4, abs=1e-4)


def test_largest_bias_of_the_uniform_prior():
    assert [largest_bias(UNIFORM, sign) for sign in (1, -1)] == pytest.approx([0.25, 0.25])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", ["two poles", "a sharp pole", "a gap", "a jump"])
def test_influence_ends_at_the_largest_bias(name, sign):
    prior = ContinuousPrior.of(*AWKWARD[name])
    edge = sign * largest_bias(prior, sign)
    assert len(equilibria(prior, 0.99 * edge)) > 1
    assert len(equilibria(prior, 1.01 * edge)) == 1


@pytest.mark.parametrize(("bias", "most"), [(0.6, 1), (0.1, 6), (-0.03, 17), (1e-300, 10**18)])
def test_most_reports(bias, most):
    assert most_reports(UNIFORM, bias) == most


@pytest.mark.parametrize(
    ("part", "bias"), [(stats.uniform(), 0.0), (stats.uniform(), 1e-300), (stats.beta(2, 2), 0.0)]
)
def test_too_many_cells_are_refused(part, bias):
    with pytest.raises(InputError, match="cells"):
        equilibria(ContinuousPrior.of([part]), bias)


@pytest.mark.parametrize(
    ("part", "truncate"),
    [(stats.uniform(), (2, 3)), (stats.norm(), (100, 101)), (stats.norm(0, -1), None)],
)
def test_a_prior_without_mass_is_refused(part, truncate):
    with pytest.raises(InputError, match="truncate"):
        ContinuousPrior.of([part], truncate=truncate)


@pytest.mark.parametrize("family", [stats.beta(2, 5), stats.uniform(3, 2), stats.triang(0.3)])
def test_the_chances_of_bins_are_the_distributions(family):
    prior = ContinuousPrior.of([family])
    edges = np.linspace(*prior.ends, 121)
    assert np.allclose(prior.statistics(edges)[0], np.diff(family.cdf(edges)), rtol=0, atol=1e-9)
