"""A metric is what the manual says it is, and means the same in every command."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import misreport
from misreport import InputError
from tests.games import talk, vote

PRIORS = st.sampled_from(
    [
        {"distribution": "uniform"},
        {"distribution": "beta", "params": {"a": 2, "b": 5, "loc": 1e4}},
        {"support": [0, 1, 2, 3, 1e6], "probs": [0.3, 0.3, 0.2, 0.1, 0.1]},
        {"support": [[0, 0], [0.4, 1], [0.9, 0.2]]},
        {"spherical": "ball", "mean": [1, 2]},
    ]
)


def arms(result):
    return {arm["name"]: arm["metrics"] for arm in result.summary["arms"]}


@settings(max_examples=40)
@given(
    prior=PRIORS,
    users=st.sampled_from(["truthful", "exaggerate", "babble", "hedge"]),
    count=st.integers(1, 12),
    redraw=st.booleans(),
    noise=st.sampled_from([0.0, 0.2]),
    side=st.sampled_from(["user", "learner"]),
    seed=st.integers(0, 99),
)
def test_a_learner_that_ignores_the_reports_recovers_no_information(
    prior, users, count, redraw, noise, side, seed
):
    keys = {"prior": prior, "redraw": redraw, "noise": noise, "bias_side": side, "seed": seed}
    keys |= {"bias": {"direction": "random", "sd": 0.3}, "record": {"regret": False}}
    run = misreport.run(talk(users, "ignore", count, rounds=4, **keys))
    assert run.summary["information"] == 0 and not run.rounds["information"].any()
    assert "recovers 0.0%" in run.findings[0]


@pytest.mark.parametrize("name", ["crawford-sobel", "loan-scoring"])
def test_ignoring_recovers_nothing_in_every_command(name):
    changes = {"learners.policy": "ignore", "users.count": 10, "redraw": False}
    scenario = misreport.load(name, changes, seed=3, rounds=3, replications=2)
    pairing = misreport.tournament(scenario, policies=["truthful"], against=["ignore"])
    assert misreport.run(scenario).summary["information"] == 0
    assert arms(misreport.compare(scenario))["babbling"]["information"]["high"] == 0
    assert not pairing.runs["information"].any()
    assert not misreport.sweep(scenario, {"seed": [1, 2]}, jobs=1).runs["information"].any()


def test_information_sets_the_loss_against_that_of_ignoring_the_same_types():
    run = misreport.run(talk("exaggerate", "credulous", 3, warmup=5))
    truth = run.agents.query("round > 5")["truth"]
    assert run.summary["information"] == pytest.approx(1 - 0.05**2 / np.mean((truth - 0.5) ** 2))


def test_the_usual_arms_and_a_tournaments_entries_get_their_own_options():
    users = [{"policy": "exaggerate", "options": {"times": 10}, "count": 5}]
    scenario = talk(users, "credulous", rounds=2, replications=2)
    compared = misreport.compare(scenario)
    losses = {name: -arm["learner_utility"]["mean"] for name, arm in arms(compared).items()}
    assert (losses["exploited"], losses["as written"]) == pytest.approx((0.0025, 0.25))
    pairing = misreport.tournament(scenario, policies=["exaggerate"], against=["credulous"])
    assert list(pairing.runs["learner_utility"]) == pytest.approx([-0.0025] * 2)
    swept = misreport.sweep(scenario, {"bias": [0.1]}, compare=True, jobs=1).runs
    assert list(swept.query("arm == 'exploited'")["learner_utility"]) == pytest.approx([-0.01] * 2)


def test_an_entry_with_no_defaults_still_borrows_the_scenarios_options():
    class Shifted(misreport.UserPolicy):
        name = "shifted"

        def __init__(self, by: float):
            self.by = by

        def report(self, view):
            return view.truth + self.by

    scenario = talk([{"policy": "shifted", "options": {"by": 0.5}}], rounds=1, replications=1)
    pairing = misreport.tournament(scenario, policies=["shifted"], against=["credulous"])
    assert pairing.runs["learner_utility"][0] == pytest.approx(-0.25)


@pytest.mark.parametrize("own", [{"norm": 0.1}, 0.1, {"sd": 0.2}])
@pytest.mark.parametrize("direction", [[-1], [-1, 0]])
def test_a_groups_or_an_events_bias_lies_along_the_scenarios_direction(direction, own):
    support = [[s, 0][: len(direction)] for s in (0, 1)]
    users = [{"count": 1}, {"count": 1, "bias": own}]
    keys = {"prior": {"support": support}, "events": [{"round": 2, "bias": own}]}
    model = misreport.build_model(talk(users, bias={"direction": direction, "norm": 0.3}, **keys))
    seen = []
    for _ in range(2):
        model.step()
        seen.append([np.ravel(user.bias)[0] for user in model.users])
    assert np.allclose(seen, [[-0.3, -0.1], [-0.1, -0.1]])


def test_a_bias_set_on_a_user_reads_back_the_same():
    model = misreport.build_model(talk(bias={"direction": [-1], "norm": 0.1}))
    model.users[0].bias = 0.2
    assert model.users[0].bias == 0.2


def against(response, **keys):
    """Best-responding users who face a rule of the user's own."""

    class Own(misreport.Rule):
        def respond(self, heard):
            return response(heard)

    class Announces(misreport.LearnerPolicy):
        name = "own"

        def rule(self, game):
            return Own(game.wire)

    return talk("best-response", "own", 50, rounds=3, **keys)


@pytest.mark.parametrize(
    "response",
    [lambda r: r - 0.03, lambda r: r - 40, lambda r: 0.01 * r, lambda r: 1 - 3 * r, np.sinh],
)
def test_best_responders_get_just_what_they_want_from_a_rule_that_can_give_it(response):
    assert misreport.run(against(response)).summary["user_utility"] == pytest.approx(0, abs=1e-10)


def test_best_responders_undo_a_shift_of_every_coordinate():
    keys = {"prior": {"spherical": "ball", "mean": [0, 0, 0]}, "bias": [0.1, 0, 0]}
    summary = misreport.run(against(lambda heard: heard - 0.03, **keys)).summary
    assert summary["user_utility"] == pytest.approx(0, abs=1e-20)


def test_regret_shows_a_report_that_the_players_search_misses():
    # Only reports in a window between two of the players' grid points get anything but 0.
    scenario = against(lambda r: 1.05 * (abs(r - 0.335) < 0.012), prior={"support": [0, 1]})
    run = misreport.run(scenario)
    ones = run.agents["truth"].mean()
    assert run.summary["user_regret"] == pytest.approx(ones * 1.05**2) and ones > 0
    assert not run.summary["exact_regret"]
    assert misreport.audit(scenario).summary["groups"]["users"]["verdict"] == "manipulable"


def test_regret_shows_a_lie_that_the_labelers_search_misses():
    class Moderate(misreport.Mechanism):
        """Says yes only to support that is firm but not total."""

        name = "moderate"

        def decide(self, poll):
            return misreport.Lottery.certain(1.0 * (abs(poll.reports[0] - 0.8) < 0.1))

    run = misreport.run(vote("best-response", [[600, 400]], mechanism="moderate"))
    assert run.summary["regret"] == pytest.approx(0.6 - 0.4)


def test_the_learners_saving_agrees_across_commands_and_with_switching():
    scenario = misreport.load("loan-bootstrap", rounds=40)
    audit, run = misreport.audit(scenario), misreport.run(scenario).summary
    switched = misreport.load(scenario, {"learners.policy": "regressor", "warmup": 20})
    saved = misreport.run(switched).summary["learner_utility"] - run["learner_utility"]
    solved = misreport.solve(scenario).summary["held_out"]["learner_regret"]
    assert audit.summary["learner_regret"] == run["learner_regret"]
    assert run["learner_regret"] == pytest.approx(solved, rel=0.15)
    assert 0.7 * saved < run["learner_regret"] < 1.1 * saved
    assert "would save it an estimated 0.03" in audit.findings[-1]


def test_the_learners_saving_on_a_finite_prior_is_the_solvers():
    # A huge bias leaves one cell, but z tells the types apart: a quarter is there to be saved.
    scenario = talk(prior={"support": [[0, 0], [1, 1], [0, 2], [1, 3]]}, bias=[5, 0])
    assert misreport.solve(scenario).summary["learner_regret"] == pytest.approx(0.25)
    assert misreport.audit(scenario).summary["learner_regret"] == pytest.approx(0.25)


def test_chance_alone_gives_an_equilibrium_learner_no_saving():
    audit = misreport.audit(talk(count=20, rounds=400))
    assert audit.summary["learner_regret"] < 0.01 * audit.summary["learner_loss"]
    assert "no better reading of the reports was found" in audit.findings[-1]


def test_a_far_outlier_hides_no_gain_from_an_audit():
    scenario = talk("truthful", "credulous", bias=0.8, prior={"support": [0, 1, 2, 3, 1e9]})
    audited = misreport.audit(scenario).summary["groups"]["users"]
    assert (audited["verdict"], audited["share_gaining"]) == ("manipulable", pytest.approx(1))
    assert audited["mean_gain"] == pytest.approx(0.64)


def test_a_comparisons_bound_is_the_worst_of_its_replications():
    result = misreport.compare("ta-strike", rounds=2, replications=3)
    bounds = result.runs.query("arm == 'wrd'")["bound"]
    assert arms(result)["wrd"]["bound"]["mean"] == bounds.max() > bounds.min()


def test_matching_past_the_limit_is_refused_before_any_agent_is_made(monkeypatch):
    monkeypatch.setattr("mesa.Agent.__init__", None)
    crowd = talk(count=10**6, learners=[{"count": 1000}], matching={"kind": "utility"})
    with pytest.raises(InputError, match=r"matching: .* each user and learner"):
        misreport.build_model(crowd)
    with pytest.raises(InputError, match="record: "):
        misreport.run(talk(count=10**6, rounds=1000))


def test_a_vast_number_gets_a_limit_that_can_be_read():
    with pytest.raises(InputError, match=r"bias: must be less than or equal to 1e\+100; got 1e"):
        misreport.load(talk(bias=1e200))
