"""What each built-in learner policy deploys."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import misreport
from tests.games import talk
from tests.policies.test_users import BIAS, CELL_MEANS, CUTPOINTS, PLANE


def play(policy, options=None, users="exaggerate", count=200, **keys):
    learners = [{"policy": policy, "options": options or {}}]
    keys = {"rounds": 2, "record": {"regret": False}, **keys}
    return misreport.run(talk(users, learners, count, **keys)).agents


def corrections(agents):
    return np.stack(agents["deployed_vector"]) - np.stack(agents["report_vector"])


class TestCredulous:
    def test_deploys_the_report(self):
        assert_allclose(corrections(play("credulous", **PLANE)), 0, atol=1e-12)


class TestDebias:
    def test_subtracts_the_scenarios_bias_and_not_the_users_own(self):
        users = [{"policy": "exaggerate", "bias": 2.0}]
        assert_allclose(corrections(play("debias", users=users, **PLANE)) + BIAS, 0, atol=1e-12)


class TestIgnore:
    def test_deploys_the_prior_mean(self):
        prior = {"support": [[0, 0], [1, 4]], "probs": [0.75, 0.25]}
        deployed = np.stack(play("ignore", prior=prior, bias=[0.3, 0.4])["deployed_vector"])
        assert_allclose(deployed - [0.25, 1], 0, atol=1e-12)


class TestEquilibrium:
    def test_deploys_the_mean_of_the_cell_that_holds_the_report(self):
        agents = play("equilibrium")
        assert_allclose(agents["deployed"], CELL_MEANS[np.digitize(agents["report"], CUTPOINTS)])

    def test_under_noise_deploys_the_posterior_mean(self):
        # In Example D.1 the types send 0.2823 and 1, which are d = 0.7177 / 0.2 deviations of the
        # noise apart. By Bayes' rule the log-odds of the high type are then N(∓d²/2, d²).
        keys = {"prior": {"support": [0.8, 0.9]}, "bias": 0.03, "noise": 0.2}
        agents = play("equilibrium", users="equilibrium", count=5000, **keys)
        log_odds = np.log((agents["deployed"] - 0.8) / (0.9 - agents["deployed"]))
        by_type, d = log_odds.groupby(agents["truth"]), 0.7177 / 0.2
        assert list(by_type.mean()) == pytest.approx([-(d**2) / 2, d**2 / 2], abs=0.2)
        assert list(by_type.std()) == pytest.approx([d, d], abs=0.15)


class TestLevelK:
    @pytest.mark.parametrize("level", [0, 1, 3])
    def test_subtracts_so_many_biases(self, level):
        agents = play("level-k", {"level": level}, **PLANE)
        assert_allclose(corrections(agents) + level * BIAS, 0, atol=1e-12)


class TestAdaptive:
    @pytest.mark.parametrize(("messages", "rate"), [(2, 0.2), (5, 0.7), (4, 1.0), (3, 0.0)])
    def test_deploys_the_average_truth_behind_earlier_reports_in_the_bin(self, messages, rate):
        # With four users, some bins get several reports in a round and others get none.
        agents = play("adaptive", {"messages": messages, "rate": rate}, count=4, rounds=12)
        agents["bin"] = (agents["report"] * messages).astype(int).clip(upper=messages - 1)
        for row in agents.itertuples():
            earlier = agents[(agents["bin"] == row.bin) & (agents["round"] < row.round)]
            centre = (row.bin + 0.5) / messages
            if rate:
                means = pd.Series([centre, *earlier.groupby("round")["truth"].mean()])
                expected = means.ewm(alpha=rate, adjust=False).mean().iloc[-1]
            else:
                expected = earlier["truth"].mean() if len(earlier) else centre
            assert row.deployed == pytest.approx(expected)


class TestRegressor:
    @pytest.mark.parametrize(("memory", "every"), [(1000, 1), (25, 1), (40, 3)])
    def test_refits_on_its_latest_reports_every_so_many_rounds(self, memory, every):
        events = [{"round": 4, "bias": 0.4}]
        options = {"memory": memory, "every": every}
        agents = play("regressor", options, count=10, rounds=10, events=events)
        for round_, rows in agents.groupby("round"):
            seen = agents[agents["round"] <= (round_ - 1) // every * every].tail(memory)
            correction = 0
            if len(seen):
                # On n standardised reports, a penalty of 1 shrinks the slope by n / (n + 1).
                errors = seen["truth"] - seen["report"]
                slope = np.polyfit(seen["report"], errors, 1)[0] * len(seen) / (len(seen) + 1)
                correction = errors.mean() + slope * (rows["report"] - seen["report"].mean())
            assert_allclose(rows["deployed"], rows["report"] + correction)

    @pytest.mark.parametrize(
        ("model", "power", "expected"),
        [
            ("ridge", 1, [-1, 0, 1]),
            ("ridge", 2, [2 / 3] * 3),  # no line through z does better than the mean of z²
            ("tree", 2, [1, 0, 1]),
        ],
    )
    def test_reads_the_disputed_part_from_the_rest(self, model, power, expected):
        class Secretive(misreport.UserPolicy):
            name = "secretive"

            def report(self, view):
                return view.truth * [0, 1]

        keys = {"prior": {"support": [[z**power, z] for z in (-1, 0, 1)]}, "bias": [0.1, 0]}
        agents = play("regressor", {"model": model, "every": 1}, "secretive", 2000, **keys)
        last = agents.query("round == 2")
        by_z = last["deployed"].groupby(np.stack(last["truth_vector"])[:, 1]).mean()
        assert list(by_z) == pytest.approx(expected, abs=0.06)
