"""A crowd on Mesa, its stress test, and their figures."""

import pickle

import numpy as np
import pytest

import misreport
from tests.crowd.tables import attacked, crowd, frame
from tests.views.drawn import flaws

SMALL = {"attacks": ["flip", "sleeper"], "shares": [0.2, 0.5], "gold": [0.01, 0.2]}


def test_a_group_is_a_share_of_the_labelers_drawn_afresh_with_its_share_of_the_labels():
    runs = [misreport.run(crowd(labelers=attacked("flip", 0.4)), seed=seed) for seed in (0, 1)]
    members = [set(run.agents.query("group == 'attackers'")["name"]) for run in runs]
    assert members[0] != members[1] and len(members[0]) == len(members[1]) == 8
    agents, summary = runs[0].agents, runs[0].summary
    labels = agents.query("group == 'attackers'")["labels"].sum() / agents["labels"].sum()
    assert summary["shares"]["attackers"] == pytest.approx({"labelers": 0.4, "labels": labels})
    assert summary["changed"] == pytest.approx(labels)


def test_items_whose_answer_was_given_away_are_never_scored():
    table = frame([f"q{n} ann {'ab'[n % 2]}" for n in range(10)])
    wrong = table.assign(label=table["label"].map({"a": "b", "b": "a"}))[["item", "label"]]
    summary = misreport.run(
        crowd({"path": table, "truth": {"path": wrong}}, gold=0.5, mechanism="majority")
    ).summary
    assert (
        summary["accuracy"],
        summary["crowd"]["known_items"],
        summary["crowd"]["scored_items"],
    ) == (0, 5, 5)


def test_learning_labelers_work_only_where_the_payment_makes_it_pay():
    arms = misreport.compare("paying-for-labels", replications=2, jobs=1).summary["arms"]
    efforts = {arm["name"]: arm["metrics"]["effort"]["mean"] for arm in arms}
    assert max(efforts["flat"], efforts["output agreement"]) < 0.05
    assert min(efforts["known items"], efforts["correlated, at 3 a label"]) > 0.7


def test_a_labeler_can_leave_and_the_mechanism_can_change_but_nobody_can_join():
    events = [{"round": 2, "mechanism": "majority"}]
    model = misreport.build_model(
        crowd(labelers=[{"policy": "q-learning"}], events=events, rounds=3)
    )
    model.step()
    leaver, before = model.labelers[0], len(model.reported.labels)
    labels = leaver.labels
    leaver.remove()
    model.step()
    assert (
        len(model.reported.labels) == before - labels and model.metrics["mechanism"] == "majority"
    )
    with pytest.raises(misreport.InputError, match="no labeler can be added"):
        model.add_agents(1)


def test_an_agent_with_its_own_step_plays_as_the_policy_does():
    class Contrary(misreport.CrowdLabeler):
        policy_name = "contrary"

        def step(self):
            self.report = (self.view.labels + 1) % len(self.view.classes)

    own, usual = (
        misreport.run(crowd(labelers=attacked(p, 0.4))).summary for p in ("contrary", "flip")
    )
    assert own["accuracy"] == usual["accuracy"]
    Contrary.step = lambda self: setattr(self, "report", [0])
    with pytest.raises(misreport.InputError, match="a whole number from 0 to 2 for each entry"):
        misreport.run(crowd(labelers=attacked("contrary", 0.4)))


def test_only_a_policy_that_spots_known_items_is_shown_them():
    class Nosy(misreport.CrowdPolicy):
        name, watches = "nosy", True

        def report(self, view):
            assert view.is_known is None and (view.table.known == -1).all()
            return np.zeros(len(view.labels))

    assert misreport.run(crowd(gold=0.5, labelers=attacked("nosy", 0.5))).summary["changed"] > 0


def test_a_labelers_regret_is_searched_for_only_when_it_is_read():
    class Counting(misreport.Aggregator.find("dawid-skene")):
        name, calls = "counting", 0

        def beliefs(self, labels):
            Counting.calls += 1
            return super().beliefs(labels)

    scenario = crowd({"generator": "skills", "items": 60, "labelers": 8}, mechanism="counting")
    env = misreport.parallel_env(scenario)
    infos = env.step(env.reset(seed=0)[0])[4]
    assert Counting.calls == 1
    env.step({name: env.action_space(name).sample() for name in env.agents})
    lies = misreport.audit(scenario | {"stress": {"mechanisms": ["counting"]}}).summary
    lie = lies["mechanisms"]["counting"]["witness"]
    info = infos[f"labeler_{lie['agents'][0]}"]
    assert dict(info)["regret"] == pytest.approx(lie["gains"][0])
    assert pickle.loads(pickle.dumps(infos)) == infos and "function" not in repr(infos)


@pytest.mark.parametrize("command", ["run", "compare", "solve", "audit"])
def test_no_figure_has_a_flaw(command):
    scenario = crowd(gold=0.1, stress=SMALL, labelers=attacked("push", 0.3), replications=2)
    figures = misreport.figures(getattr(misreport, command)(scenario))
    assert (
        figures
        and {key: found for key, figure in figures.items() if (found := flaws(figure))} == {}
    )


def test_labelers_who_learn_get_more_than_one_round():
    learning = misreport.load(crowd(), {"labelers": [{"policy": "q-learning"}]})
    assert (learning.rounds, misreport.load(learning, rounds=3).rounds) == (200, 3)
    assert misreport.load(learning, {"labelers.policy": "truthful"}).rounds == 1
