"""A crowd on Mesa, its stress test, and their figures."""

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
    assert min(efforts["known items"], efforts["the same at rate 3"]) > 0.7


def test_a_stress_tests_verdicts_are_read_off_runs_that_a_plain_run_repeats():
    stress = SMALL | {"attacks": ["flip"]}
    result = misreport.compare(crowd(gold=0.05, stress=stress), replications=4, jobs=1)
    runs, found = result.runs.query("not sizing"), result.summary["mechanisms"]
    for row in runs.query("attack == 'flip'").iloc[::7].itertuples():
        scenario = crowd(gold=0.05, mechanism=row.mechanism, labelers=attacked("flip", row.share))
        assert misreport.run(scenario, seed=row.seed).summary["accuracy"] == row.accuracy
    for name, own in runs.groupby("mechanism"):
        worst = own.query("attack == 'flip'").groupby("share")["accuracy"].min()
        broken = worst.index[worst < own.query("share == 0")["accuracy"].mean() - 0.05]
        assert found[name]["attacks"]["flip"]["worst_breaks_at"] == next(iter(broken), None)
    known = result.summary["known_items"]
    assert result.findings[0].startswith("Use auto (")
    assert f"buy the answers to {known['buy']['items']} items" in result.findings[0]
    assert [each["items"] for each in known["tried"]] == [2, 10, 40]
    assert f"then averages {known['buy']['under_attack']:.1%}" in result.findings[0]
    assert any("With only 4 draws" in warning for warning in result.summary["warnings"])


def test_with_no_truth_a_stress_test_measures_agreement_with_the_honest_consensus(tmp_path):
    table = frame(
        [f"q{n} w{w} {'ab'[(n + (w == n % 7)) % 2]}" for n in range(40) for w in range(5)]
    )
    result = misreport.compare(
        crowd({"path": table}, stress=SMALL), replications=2, jobs=1, out=tmp_path / "out"
    )
    assert result.summary["measure"] == "agreement"
    assert result.summary["mechanisms"]["dawid-skene"]["honest"] == 1
    assert misreport.read(tmp_path / "out").panels() == result.panels()


def test_a_share_that_comes_to_nobody_is_not_said_to_be_withstood():
    stress = {"attacks": ["flip"], "shares": [0.01, 0.5], "mechanisms": ["majority"]}
    summary = misreport.compare(crowd(stress=stress), replications=1).summary
    assert len(summary["shares"]) == 1 and "not one of the 20 labelers" in summary["warnings"][0]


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


@pytest.mark.parametrize("command", ["run", "compare", "solve", "audit"])
def test_no_figure_has_a_flaw(command):
    scenario = crowd(gold=0.1, stress=SMALL, labelers=attacked("push", 0.3), replications=2)
    figures = misreport.figures(getattr(misreport, command)(scenario))
    assert (
        figures
        and {key: found for key, figure in figures.items() if (found := flaws(figure))} == {}
    )
