"""Reading scenarios, changing their keys, and refusing wrong ones in one line."""

import copy
import tomllib

import pytest

import misreport
from misreport import InputError
from misreport.scenarios.bundled import bundled
from misreport.scenarios.changes import parse_change
from misreport.scenarios.loading import to_toml, written
from tests.games import labeling, talk, vote

NAN, INF = float("nan"), float("inf")
ROWS = [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ({}, "game: this key is required"),
        (talk(game="cheap talk"), "Did you mean 'cheap-talk'?"),
        (talk(format=2), "format: 2 is newer"),
        (talk(bais=0.1), "unknown key 'bais'. Did you mean 'bias'?"),
        (talk(rounds=0), "rounds: must be greater than or equal to 1; got 0."),
        (talk(rounds="ten"), "rounds: must be a valid integer; got 'ten'."),
        (talk(rounds=10**7), "rounds: 10,000,000 rounds; the limit is 1,000,000."),
        (talk(warmup=20), "warmup: must be below rounds"),
        (talk(bias=NAN), "bias: must be a finite number"),
        (talk(bias=[0.1, 0.2]), "bias: it has 2 numbers. Give 1"),
        (talk(noise=-1), "noise: must be greater than or equal to 0"),
        (
            talk("truthfull"),
            "users.0: policy: unknown user policy 'truthfull'. Did you mean 'truthful'?",
        ),
        (talk([{"policy": "hedge", "options": {"mesages": 3}}]), "Did you mean 'messages'?"),
        (talk(count=10**9), "users: 1,000,000,000 agents; the limit is 2,000,000."),
        (talk(prior={"suport": [1]}), "prior: unknown key 'suport'. Did you mean 'support'?"),
        (talk(prior={"support": [0, INF]}), "prior.support.1: must be a finite number"),
        (talk(prior={"support": [0, 1], "probs": [0.5, 0.6]}), "probs: they sum to 1.1."),
        (talk(prior={"support": list(range(10_001))}), "the limit is 10,000"),
        (talk(prior={"distribution": "normal"}), "Did you mean 'norm'?"),
        (talk(prior={"distribution": "beta"}), "beta needs a, b"),
        (talk(prior={"data": {"dataset": "loanap"}}), "Did you mean 'loanapp'?"),
        (talk(prior={"data": {"path": "nowhere.csv"}}), "nowhere.csv: there is no such file"),
        (talk(events=[{"round": 2, "group": "user", "policy": "babble"}]), "Did you mean 'users'?"),
        (talk(network={"kind": "small-world", "neighbours": 3}), "neighbours: must be even"),
        (vote(arms=[{"name": "a", "set": {"title": None}}]), "arms.0.set: use only numbers"),
        (talk(prior={"support": [0], "rounds": 5}), "Move it above the first [table]."),
        (talk(prior={"data": {"path": "x.csv", "drop": "id"}}), "Did you mean ['id']?"),
        (
            labeling(ROWS, ROWS, profile={"path": "x", "truth": "t.csv"}),
            "Did you mean { path = 't.csv' }?",
        ),
        ("loans.csv", "this is data, not a scenario"),
        (vote(mechanism="crd"), "mechanism: 'crd' is not for the vote game."),
        (vote(counts=[[1, -1]]), "profile.counts.0.1: must be greater than or equal to 0"),
        (vote([{"count": 1}]), "1 of the profile's 2 are in no group"),
        (vote([{"members": ["grop 1"]}, {}]), "Did you mean 'group 1'?"),
        (vote(profile={"generator": "strike", "mu": 2}), "mu: must be less than 1"),
        (labeling(ROWS, ROWS, weights=[1, -1]), "profile.weights.1: must be greater than 0"),
        (labeling(ROWS, ROWS, weights=[1]), "weights: there are 1. Give one for each of the 2"),
        (labeling([[1, 0], [1]], ROWS), "labels.1: there are 1. Give one for each of the 2 items"),
        (labeling(ROWS, [[1, 0, 1]]), "concepts: the concept 'concept 0' must give a 0 or a 1"),
        (labeling(ROWS, ROWS, concepts=None), "concepts: this key is required"),
        (labeling(ROWS, ROWS, concepts={"kind": "stump"}), "Did you mean 'stumps'?"),
        (labeling(ROWS, ROWS, profile={"generator": "spam", "emails": 10**9}), "the limit is"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_scenario_gets_one_clear_line(scenario, message):
    with pytest.raises(InputError) as refusal:
        misreport.run(scenario)
    assert message in str(refusal.value) and "\n" not in str(refusal.value)


def test_errors_name_the_file_once_and_paths_are_relative_to_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "inner").mkdir()
    (folder / "counts.csv").write_text("name,for,against\na,2,1\nb,0,2\n")
    (folder / "s.toml").write_text('game = "vote"\nprofile = { path = "counts.csv" }\n')
    assert misreport.solve("inner/s.toml").summary["optimal_risk"] == pytest.approx(0.4)
    (folder / "s.toml").write_text('game = "vote"\nprofile = { path = "count.csv" }\n')
    with pytest.raises(InputError, match=r"Did you mean 'counts.csv'") as refusal:
        misreport.run("inner/s.toml")
    assert (
        str(refusal.value).startswith("inner/s.toml: ") and str(refusal.value).count("s.toml") == 1
    )


@pytest.mark.parametrize(
    ("encode", "cause"),
    [
        (lambda text: text.encode("utf-8-sig"), None),
        (lambda text: text.replace("\n", "\r\n").encode(), None),
        (lambda text: text.replace("[[labelers]]", "[labelers]").encode(), None),
        (lambda text: text.encode("utf-16"), "Save the scenario as UTF-8"),
        (lambda text: text.replace('"erm"', "“erm”").encode(), "straight quotes"),
        (lambda text: text.replace("0.4", "0,4").encode(), "decimals with a point"),
        (lambda text: text.replace("\n", "\r").encode(), "line endings"),
        (lambda text: text.replace("seed = ", "seed =\u00a0").encode(), "no-break space"),
        (lambda text: f"```toml\n{text}```".encode(), "Markdown fence"),
        (lambda text: text.replace('"erm"', "erm").encode(), "in .quotes"),
        (lambda text: text.replace("= true", "= True").encode(), "lower case"),
        (lambda text: text.replace("seed =", "seed:").encode(), "key = value"),
        (lambda text: text.replace('"erm"', '"C:\\data"').encode(), "Write a path with /"),
    ],
)
def test_a_scenario_saved_another_way_is_the_same_or_refused(encode, cause, tmp_path):
    (path := tmp_path / "strike.toml").write_bytes(encode(bundled()["ta-strike"]))
    if cause is None:
        assert written(misreport.load(path)) == written(misreport.load("ta-strike"))
    else:
        with pytest.raises(InputError, match=cause):
            misreport.load(path)


@pytest.mark.parametrize("name", bundled())
def test_a_bundled_scenario_survives_being_written(name):
    scenario = misreport.load(name)
    again = misreport.load(tomllib.loads(to_toml(scenario)))
    assert again.model_dump() == scenario.model_dump()


def test_changes_reach_into_tables_and_groups():
    texts = [
        "users.policy=hedge",
        "users.1.count=7",
        "bias=[0.2]",
        "title=1 + 1",
        "record.agents=false",
    ]
    given = talk([{"name": "a"}, {"name": "b", "policy": "level-k", "options": {"level": 1}}])
    untouched = copy.deepcopy(given)
    scenario = misreport.load(given, dict(map(parse_change, texts)))
    assert [(g.policy, g.count, g.options) for g in scenario.users] == [
        ("hedge", 200, {}),
        ("hedge", 7, {}),
    ]
    assert (scenario.bias, scenario.title, scenario.record.agents) == ([0.2], "1 + 1", False)
    assert given == untouched


def test_a_shortened_run_keeps_its_share_of_warmup():
    assert misreport.load("learning-to-talk", rounds=40).warmup == 30


def test_another_form_of_prior_replaces_the_old_one():
    scenario = misreport.load(
        "crawford-sobel", {"prior.probs": [0.2, 0.8], "prior.support": [0, 1]}
    )
    assert written(scenario)["prior"] == {"support": [0, 1], "probs": [0.2, 0.8]}


def test_an_unused_arm_with_a_nan_does_not_spoil_a_run():
    assert "nan" in misreport.run(vote(arms=[{"name": "a", "set": {"seed": NAN}}])).scenario_text
