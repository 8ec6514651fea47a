"""Play that creeps is not called settled or stable, and play that has come to rest is."""

import numpy as np
import pytest

import misreport
from misreport.sim.convergence import by_drift

UTILITY = misreport.Metric("Utility", "points")
REGRET = misreport.Metric("Regret", "points", is_regret=True)
ROUNDS = np.arange(1, 401)


def against_adaptive(rate, seed):
    keys = {"users.policy": "best-response", "learners.policy": "adaptive", "record.agents": False}
    keys["learners.0.options"] = {"rate": rate}
    return misreport.run(misreport.load("crawford-sobel", keys), rounds=400, seed=seed)


@pytest.mark.parametrize("seed", range(5))
def test_a_learner_that_never_forgets_is_still_creeping(seed):
    creeping, resting = (against_adaptive(rate, seed) for rate in (0, 0.2))
    # Three cells leave a loss of 1/108 + 8b²/3, and only one of the two has got there.
    losses = [-run.rounds["learner_utility"].tail(100).mean() for run in (creeping, resting)]
    assert np.divide(losses, 1 / 108 + 0.02 / 3) == pytest.approx([0.4, 1], abs=0.05)
    assert creeping.summary["convergence"]["verdict"] == "neither"
    assert "stable" not in " ".join(creeping.findings)
    assert resting.summary["convergence"]["verdict"] == "settled"


@pytest.mark.parametrize(
    ("utility", "regret", "verdict"),
    [
        (1 + 0.03 * np.log2(ROUNDS), 0, "neither"),
        (1 - np.exp(-ROUNDS / 25), np.exp(-ROUNDS / 25), "settled"),
        # A large constant in the payoffs must not hide that there is still something to learn.
        (100 - ROUNDS**-0.5, ROUNDS**-0.5, "neither"),
        (1, 0.5, "settled"),
    ],
)
def test_series_with_and_without_regret(utility, regret, verdict):
    rng = np.random.default_rng(0)
    for _ in range(20):
        noises = rng.normal(0, 0.005, (2, len(ROUNDS)))
        series = {UTILITY: utility + noises[0], REGRET: regret + noises[1]}
        assert by_drift(series).verdict == verdict


def test_a_metric_with_gaps_does_no_harm():
    assert by_drift({UTILITY: np.where(ROUNDS % 7, 1.0, np.nan)}).verdict == "settled"


# The judge convicts everyone and nobody by turns, in a cycle of uneven length.
@pytest.mark.parametrize(
    ("name", "end"), [("prosecutor", "undecided"), ("crawford-sobel", "stable")]
)
def test_an_audit_calls_nobody_stable_before_play_has_settled(name, end):
    keys = {"users.policy": "best-response", "learners.policy": "adaptive"}
    early, late = (
        misreport.audit(misreport.load(name, keys, rounds=rounds)) for rounds in (5, 400)
    )
    assert {group["verdict"] for group in early.summary["groups"].values()} == {"undecided"}
    assert any("has not settled" in finding for finding in early.findings)
    assert {group["verdict"] for group in late.summary["groups"].values()} == {end}
