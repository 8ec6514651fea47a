"""The remedies of cheap talk, against closed forms, dense programs and plain recomputation."""

import itertools

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import misreport
from tests.games import talk
from tests.oracles import remedies
from tests.oracles.test_remedies_values import assert_ordered

BIMODAL = {
    "mixture": [{"distribution": "norm", "params": {"loc": at, "scale": 0.2}} for at in (0, 2)]
}


def solved(**keys):
    return misreport.remedy(talk(**keys)).summary


def promised(summary, name):
    return summary["remedies"][name].get("promised_rule", summary["remedies"][name]["rule"])


def losses(summary):
    return {name: -remedy["learner_utility"] for name, remedy in summary["remedies"].items()}


BIASES, UNITS = [0.003, 0.1, -0.1, 0.125, 0.3, 0.49], [(-3, 40), (1e6, 1), (0, 1e-6)]


@pytest.mark.parametrize(
    ("b", "loc", "scale"),
    [(b, 0, 1) for b in BIASES]
    + [pytest.param(b, *u, marks=[pytest.mark.slow] * (b != -0.1)) for b in BIASES for u in UNITS],
)
def test_a_uniform_prior_gives_the_closed_forms(b, loc, scale):
    prior = {"distribution": "uniform", "params": {"loc": loc, "scale": scale}}
    summary, size = solved(prior=prior, bias=b * scale), abs(b)
    cells = max(n for n in range(1, 99) if 2 * size * n * (n - 1) < 1)
    capped = b**2 - 4 * size**3 / 3
    wanted = {
        "babbling": 1 / 12,
        "talk": 1 / (12 * cells**2) + b**2 * (cells**2 - 1) / 3,
        "mediator": size * (1 - size) / 3,
        "trust": b**2,
        **dict.fromkeys(("cap", "menu", "commitment"), capped),
        "persuasion": 0,
    }
    assert {n: loss / scale**2 for n, loss in losses(summary).items()} == pytest.approx(
        wanted, 1e-6
    )
    assert {remedy["status"] for remedy in summary["remedies"].values()} == {"exact"}
    cap = promised(summary, "cap")
    assert (cap["cap"] - loc) / scale == pytest.approx(1 - b if b > 0 else size, abs=1e-8)
    assert cap["binds"] == pytest.approx(2 * size, 1e-6)
    # A cap wins nothing back at twice 0.3, and at 0.003 talk loses next to nothing.
    assert summary["best"] == {0.003: "talk", 0.3: "babbling", 0.49: "babbling"}.get(b, "cap")


@pytest.mark.parametrize("b", [0.5, 2.0])
def test_past_half_the_range_nothing_gains(b):
    summary = solved(bias=b)
    assert summary["best"] == "babbling" and summary["findings"][0].startswith("No rule is shown")


@pytest.mark.parametrize("b", [0.1, -0.2])
def test_programs_on_a_density_never_report_a_grids_artefact(b):
    """A prior that is all but uniform takes the general path. A mere grid shows 5% too much."""
    found = losses(
        solved(prior={"distribution": "beta", "params": {"a": 1, "b": 1.000001}}, bias=b)
    )
    size = abs(b)
    for name, least in (
        ("mediator", size * (1 - size) / 3),
        ("commitment", b**2 - 4 * size**3 / 3),
    ):
        assert least * (1 - 1e-5) <= found[name] <= least * 1.01


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_a_finite_prior_matches_the_dense_programs_on_a_fine_grid_of_actions(seed):
    rng = np.random.default_rng(seed)
    support, probs = (
        np.sort(rng.random(5)).round(2) + np.arange(5) / 50,
        rng.dirichlet(np.ones(5) * 3),
    )
    b = rng.choice([0.15, -0.25, 0.3])
    checks = {"cost": 0.02, "fine": 0.05}
    summary = solved(prior={"support": support, "probs": probs}, bias=b, checks=checks)
    found, misses = losses(summary), np.arange(-1, 2.2, 0.005) - support[:, None]
    game = probs, -((misses - b) ** 2), -(misses**2)
    dense = {
        "commitment": remedies.commitment(*game),
        "spot-checks": remedies.spot_checks(*game, **checks),
    }
    for name, (utility, _) in dense.items():
        assert -utility - 2e-5 <= found[name] <= -utility + 1e-8
    # Whether the mediator closes its last billionths depends on how the processor rounds.
    unsure = {n: r["gap"] for n, r in summary["remedies"].items() if r["status"] != "exact"}
    assert unsure.keys() <= {"mediator"} and unsure.get("mediator", 0) < 1e-7
    assert -1e-8 <= mediated(support, probs, b) - found["mediator"] <= 5e-5
    assert_ordered(summary["remedies"])


def mediated(support, probs, b):
    """Advice from a fine grid, where each piece must be the mean of those who get it."""
    misses = (
        np.append(np.linspace(support[0], support[-1], 400), probs @ support) - support[:, None]
    )
    own, honest = np.eye(len(support)), []
    for truth, other in itertools.permutations(range(len(support)), 2):
        honest.append(np.outer(own[truth] - own[other], (misses[truth] - b) ** 2).ravel())
    obeyed = np.hstack([np.diag(row) for row in probs[:, None] * misses])
    equal = np.vstack([np.kron(own, np.ones(misses.shape[1])), obeyed])
    costs = (probs[:, None] * misses**2).ravel()
    return optimize.linprog(
        costs, honest, np.zeros(len(honest)), equal, np.arange(len(equal)) < len(own)
    ).fun


@pytest.mark.parametrize("count", [4, 14])
def test_no_menu_or_cap_that_a_plain_search_finds_is_better(count):
    rng = np.random.default_rng(count)
    support, b = np.sort(rng.random(count)), 0.2
    found = losses(solved(prior={"support": support}, bias=b))

    def loss(menu):
        return np.mean((menu[np.abs(menu - support[:, None] - b).argmin(axis=1)] - support) ** 2)

    searched = optimize.differential_evolution(
        loss, [(-0.2, 1.3)] * min(count, 6), rng=0, maxiter=150
    )
    assert found["commitment"] - 1e-9 <= found["menu"] <= searched.fun + 1e-9
    caps = np.linspace(0, 1.3, 130_001)[:, None]
    scanned = ((np.minimum(support + b, caps) - support) ** 2).mean(axis=1).min()
    assert found["cap"] == pytest.approx(scanned, abs=1e-9)


def test_a_normal_priors_cap_is_the_mean_of_those_whom_it_binds():
    summary = solved(prior={"distribution": "norm", "truncate": [-9, 9]}, bias=0.8)
    cap = optimize.brentq(lambda h: stats.norm.pdf(h - 0.8) / stats.norm.sf(h - 0.8) - h, 0, 3)
    beyond = integrate.quad(lambda t: (cap - t) ** 2 * stats.norm.pdf(t), cap - 0.8, 9)[0]
    assert promised(summary, "cap")["cap"] == pytest.approx(cap, 1e-6)
    assert losses(summary)["cap"] == pytest.approx(0.64 * stats.norm.cdf(cap - 0.8) + beyond, 1e-7)


def test_a_mediator_of_a_density_is_obeyed_and_tempts_no_type():
    """From the published rule alone."""
    found = solved(prior={"distribution": "norm", "truncate": [-4, 4]}, bias=0.3)["remedies"]
    cells, pulls = found["mediator"]["rule"]["cells"], {}
    for cell in cells:
        mass, moment = (
            np.diff(f([cell["from"], cell["to"]]))[0] for f in (stats.norm.cdf, stats.norm.pdf)
        )
        for action, chance in zip(cell["actions"], cell["chances"], strict=True):
            pulls[round(action, 4)] = pulls.get(round(action, 4), 0) + chance * (
                -moment - action * mass
            )
        for truth in np.linspace(cell["from"], cell["to"], 5):
            each = [
                np.dot(c["chances"], (np.array(c["actions"]) - truth - 0.3) ** 2)
                for c in (cell, *cells)
            ]
            assert each[0] <= min(each) + 1e-7
    assert np.abs([*pulls.values()]).max() < 1e-8
    assert found["mediator"]["gain"] > 0.1 and found["mediator"]["coarser_grid"]


def test_a_prior_with_two_humps_wants_a_menu_with_a_gap():
    summary = solved(prior=BIMODAL, bias=0.5)
    assert summary["best"] == "menu" and losses(summary)["menu"] < losses(summary)["cap"] / 3
    assert_ordered(summary["remedies"])


def test_even_checks_cost_what_their_formula_says_where_cells_would_be_too_coarse():
    b, cost = 0.001, 0.05
    summary = solved(bias=b, checks={"cost": cost, "fine": 1})
    assert losses(summary)["spot-checks"] == pytest.approx(b**2 * cost / (1 + cost), 1e-4)


def test_a_large_support_says_that_it_was_solved_on_a_coarser_grid():
    result = misreport.remedy(talk(prior={"support": np.linspace(0, 1, 1000)}, bias=0.1))
    found, statuses = (
        result.summary["remedies"],
        {row[0]: row[-1].rpartition("(")[2][:-1] for row in result.panels()[2].rows},
    )
    assert statuses["mediator"] == statuses["commitment"] == "best found, on a coarser grid"
    assert statuses["talk"] == statuses["cap"] == "exact"
    assert_ordered(found)


def test_a_cell_that_is_nearly_always_checked_does_not_spoil_the_rule():
    prior = {"support": [0, 0.3, 0.6], "probs": [4 / 13, 6 / 13, 3 / 13]}
    assert losses(solved(prior=prior, bias=0.6, checks={"cost": 0.01}))["spot-checks"] < 0.00661


def test_talk_is_not_called_the_best_where_another_disclosure_may_be_better():
    plane = {"support": [[0, 0], [1, 0], [0, 1], [1, 2]]}
    lifted, searched = (
        solved(prior=plane, bias=[0.8, 0.1], disclosure=way)["remedies"]["talk"]
        for way in ("lifted", "search")
    )
    assert (
        lifted["learner_utility"] < searched["learner_utility"] and lifted["status"] == "best found"
    )


def test_a_far_support_keeps_the_digits_that_tell_its_actions_apart():
    found = solved(prior={"support": [20001, 20002, 20003, 20005]}, bias=0.6)["remedies"]
    assert "at most 20,005.00" in found["cap"]["in_words"]


def test_noise_leaves_the_rules_that_survive_it():
    summary = solved(bias=0.1, noise=0.05)
    assert set(summary["left_out"]) == {
        "menu",
        "mediator",
        "commitment",
        "spot-checks",
        "persuasion",
    }
    # A believed report is clipped to the prior's range, and then blurred.
    assert losses(summary)["trust"] == pytest.approx(0.9 * 0.01 + 0.001 / 3 + 0.05**2)
    assert losses(summary)["cap"] < losses(summary)["trust"]


@pytest.mark.parametrize("keys", [{"bias": 0}, {"prior": {"support": [3]}}], ids=str)
def test_with_no_conflict_or_nothing_to_learn_no_remedy_is_needed(keys):
    assert solved(checks={"cost": 0.1}, **keys)["findings"][0].startswith("No rule is needed")
