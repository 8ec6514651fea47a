"""A mechanism's options are checked like a policy's, and reach it by every route."""

import json

import numpy as np
import pytest

import misreport
from misreport.cli import invoke
from tests.games import vote

# Two of the five voters are for, so yes has a risk of 3/5 and no of 2/5.
YES, NO = 3 / 5, 2 / 5


@pytest.fixture(autouse=True)
def quota():
    class Quota(misreport.Mechanism):
        name, games = "quota", ("vote",)

        def __init__(self, share: float = 0.5):
            self.share = share

        def decide(self, poll):
            return misreport.Lottery.certain(1.0 * (poll.weights @ poll.reports >= self.share))


def low(**keys):
    return vote(mechanism="quota", mechanism_options={"share": 0.3}, **keys)


def test_they_reach_every_command_and_the_stored_scenario(tmp_path):
    assert misreport.run(vote(mechanism="quota")).summary["risk"] == pytest.approx(NO)
    assert misreport.run(low(), out=tmp_path / "run").summary["risk"] == pytest.approx(YES)
    assert misreport.run(tmp_path / "run" / "scenario.toml").summary["risk"] == pytest.approx(YES)
    assert misreport.solve(low()).summary["mechanisms"]["quota"]["risk"] == pytest.approx(YES)
    compared = misreport.compare(low(), replications=1, jobs=1)
    own = compared.runs.query("arm == @compared.summary['as_written']")
    assert own["risk"].tolist() == pytest.approx([YES])


def test_set_reaches_them(capsys):
    changes = ["--set", "mechanism=quota", "--set", "mechanism_options.share=0"]
    assert invoke(["run", "ta-strike", "--rounds", "2", "--json", *changes]) == 0
    always_yes = misreport.load("ta-strike", {"mechanism": "quota", "mechanism_options.share": -1})
    wanted = misreport.run(always_yes, rounds=2).summary["risk"]
    assert json.loads(capsys.readouterr().out)["risk"] == wanted


def test_an_arm_sets_them_and_another_mechanism_does_not_inherit_them():
    arms = [
        {"name": "high", "set": {"mechanism_options.share": 0.9}},
        {"name": "low", "set": {}},
        {"name": "majority", "set": {"mechanism": "erm"}},
    ]
    runs = misreport.compare(low(arms=arms), replications=1, jobs=1).runs
    assert runs["risk"].tolist() == pytest.approx([NO, YES, NO])


def test_events_change_them_with_or_without_the_mechanism():
    events = [
        {"round": 2, "mechanism_options": {"share": 0.9}},
        {"round": 3, "mechanism": "quota", "mechanism_options": {"share": 0.1}},
        {"round": 4, "mechanism": "erm"},
    ]
    risks = misreport.run(low(events=events), rounds=4).rounds["risk"]
    assert risks.tolist() == pytest.approx([YES, NO, YES, NO])


def test_a_sweep_varies_them():
    shares = np.linspace(0.1, 0.7, 3) + 0.05
    swept = misreport.sweep(low(), {"mechanism_options.share": shares}, replications=1, jobs=1)
    assert swept.runs["risk"].tolist() == pytest.approx([YES, NO, NO])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"mechanism_options": {"shar": 1}}, r"mechanism_options: .*'shar'.*share"),
        ({"mechanism_options": {"share": "most"}}, r"mechanism_options\W+share: .*number"),
        ({"mechanism": "erm"}, r"mechanism_options: .*'share'"),
        (
            {"events": [{"round": 2, "mechanism_options": {"x": 1}}]},
            r"events\.0: unknown quota option",
        ),
    ],
)
def test_a_wrong_option_is_named_before_any_play(keys, message):
    with pytest.raises(misreport.InputError, match=message):
        misreport.load(low() | keys)
