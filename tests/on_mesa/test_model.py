"""The models as a Mesa user meets them, and what players may know."""

import gc
import weakref

import mesa
import numpy as np
import pytest

import misreport
from misreport.sim.building import opened
from tests.games import talk, vote


def test_agents_are_real_and_their_attributes_live():
    model = misreport.build_model(talk("truthful", "credulous", 10))
    users = list(model.agents.select(lambda agent: agent.group == "users"))
    assert isinstance(model, mesa.Model) and (len(model.agents), len(users)) == (11, 10)
    collector = mesa.DataCollector(agent_reporters={"utility": "utility"})
    assert users[0].truth is None
    model.step()
    collector.collect(model)
    assert all(user.report == user.truth for user in users)
    users[3].policy, users[3].bias = "exaggerate", 0.5
    model.step()
    collector.collect(model)
    assert [round(user.report - user.truth, 9) for user in users] == [0, 0, 0, 0.5] + [0] * 6
    utilities = collector.get_agent_vars_dataframe()["utility"].to_numpy().reshape(2, 11)
    assert utilities[:, 3] == pytest.approx([-0.0025, 0]) and utilities[1, 10] == pytest.approx(
        -0.025
    )
    with pytest.raises(AttributeError, match="result of play"):
        users[0].utility = 1


def test_a_committee_changes_its_mechanism_in_mid_run():
    model = misreport.build_model(vote())
    model.step()
    assert model.metrics["risk"] == pytest.approx(2 / 5)
    model.committee.mechanism, model.labelers[0].policy = "srd", "exaggerate"
    model.step()
    assert model.metrics["risk"] == pytest.approx(7 / 13)
    assert (model.labelers[0].truth, model.labelers[0].report) == pytest.approx((2 / 3, 1))


def test_mesa_runs_a_model_for_the_scenarios_rounds():
    model = misreport.build_model(talk(rounds=7), seed=3)
    model.run_model()
    assert model.round == 7
    last = misreport.run(talk(rounds=7), seed=3).rounds.iloc[-1]
    assert model.metrics["user_utility"] == last["user_utility"]


def test_a_closed_model_is_freed():
    with opened(misreport.load(talk())) as model:
        model.step()
        alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


def test_a_user_cohort_is_shown_its_own_types_and_cannot_change_them():
    seen = []

    class Nosy(misreport.UserPolicy):
        name = "nosy"

        def report(self, view):
            seen.append(view)
            return view.truth

    misreport.run(talk([{"policy": "nosy", "count": 3}, {"count": 5}], rounds=1))
    (view,) = seen
    assert view.truth.shape == (3, 1) and view.truth.base is None
    with pytest.raises(ValueError, match="read-only"):
        view.truth[0] = 0


def test_a_mechanism_and_other_labelers_see_reports_but_no_true_labels():
    shown = []

    class Peeking(misreport.LabelerPolicy):
        name, watches = "peeking", True

        def report(self, view):
            shown.append(view.table.reports[0, 0])
            assert len(view.honest) == len(view.wishes.slope) == 1
            return view.honest

    class Blind(misreport.LabelerPolicy):
        name = "blind"

        def report(self, view):
            shown.append(view.table)
            return view.honest

    groups = [{"policy": policy, "count": 1} for policy in ("exaggerate", "peeking", "blind")]
    misreport.run(vote(groups, counts=[[2, 1], [0, 2], [1, 3]]), rounds=1)
    assert shown == [None, 1.0]


@pytest.mark.parametrize("wrong", [lambda truth: truth[:, 0], lambda truth: truth * np.nan])
def test_a_faulty_policy_is_named(wrong):
    class Faulty(misreport.UserPolicy):
        name = "faulty"

        def report(self, view):
            return wrong(view.truth)

    with pytest.raises(misreport.InputError, match="the policy 'faulty' returned"):
        misreport.run(talk("faulty"))


def test_a_policy_cannot_spoil_what_later_runs_share():
    class Vandal(misreport.LabelerPolicy):
        name, watches = "vandal", True

        def report(self, view):
            view.table.reports[:] = 0

    class Drifter(misreport.UserPolicy):
        name = "drifter"

        def report(self, view):
            view.game.prior.mean += 1

    for scenario in (vote("vandal"), talk("drifter")):
        with pytest.raises(ValueError, match="read-only"):
            misreport.run(scenario)


def test_a_redefined_concept_class_is_used_afresh():
    for label in (0, 1):
        members = {
            "name": "mine",
            "labelings": lambda self, label=label: {"only": np.array([label])},
        }
        type("Mine", (misreport.Pool,), members)
        scenario = {"game": "labeling", "profile": {"labels": [[1]]}, "concepts": {"kind": "mine"}}
        assert misreport.solve(scenario).summary["optimal_risk"] == 1 - label


def test_setting_a_scenarios_key_on_the_model_is_not_ignored_in_silence():
    model = misreport.build_model(talk())
    model.bias = 0.3
    with pytest.warns(UserWarning, match=r"model\.bias does not change the game"):
        model.step()
