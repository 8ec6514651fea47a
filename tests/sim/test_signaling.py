"""The signaling game from its scenario to its results."""

import numpy as np
import pandas as pd
import pytest

import misreport
from misreport import InputError
from misreport.mechanisms.signaling import extreme, search, tracing
from tests.games import LOAN, signaling
from tests.oracles.equilibria import in_openspiel, strategies

# Each type would hide behind the other's cheap message, and the learner would find it out.
NO_PURE = {
    "probs": [0.9, 0.1],
    "user": [[0, 2], [0, 2]],
    "learner": [[1, 0], [0, 1]],
    "message_cost": [[0, 1], [1, 0]],
}
UNORDERED = {"user": [[0, 1, 2], [2, 0, 1], [1, 2, 0]], "learner": np.eye(3)}
NAMED = LOAN | {"types": ["risky", "fair", "sound"], "actions": ["none", "small", "large"]}


def test_spences_market_has_its_known_equilibria():
    summary = misreport.solve("job-market").summary
    found = [
        (e["kind"], e["sent"]["able"], e["intuitive"])
        for e in summary["equilibria"]
        if not e["mixed"]
    ]
    assert found == [
        ("separating", "2 years", True),
        ("separating", "3 years", False),
        ("pooling", "0 years", False),
    ]
    assert [e["d1"] for e in summary["equilibria"]] == [True] + 5 * [False]
    assert summary["complete"] and summary["user_utility"] == pytest.approx((1 + 2 - 0.6) / 2)


@pytest.fixture
def cut_short(monkeypatch):
    """Names the types anew, so that no answer is remembered from another test."""
    for module, limit in (
        (extreme, "MOST_BASES"),
        (search, "MOST_WORK"),
        (tracing, "MOST_CHANCES"),
    ):
        monkeypatch.setattr(module, limit, 0)
    return lambda payoffs: signaling(
        payoffs | {"types": [f"cut {n}" for n in range(len(payoffs["user"]))]}
    )


def test_where_no_equilibrium_is_found_no_sentence_claims_one(cut_short):
    result = misreport.solve(scenario := cut_short(NO_PURE))
    assert result.summary["status"] == "undecided" and "too large" in result.findings[0]
    with pytest.raises(InputError, match=r"no equilibrium was found.*the policy hedge"):
        misreport.run(scenario)
    compared, remedied = (
        misreport.compare(scenario, replications=2, jobs=1),
        misreport.remedy(scenario),
    )
    assert any(finding.startswith("No equilibrium was found") for finding in compared.findings)
    assert remedied.summary["baseline"] == "babbling" and "talk" in remedied.summary["left_out"]
    assert "in equilibrium" not in " ".join(compared.findings + remedied.findings).lower()


def test_solve_and_run_say_what_was_searched(cut_short):
    result = misreport.solve(scenario := cut_short(UNORDERED))
    assert (result.summary["status"], result.summary["complete"]) == ("best found", False)
    for words in (
        result.findings,
        misreport.run(scenario).summary["warnings"] + misreport.run(scenario).summary["notes"],
    ):
        assert "cut short. The game is too large to seek mixed ones" in " ".join(words)


def test_a_limit_on_messages_limits_the_equilibria():
    aligned = {"generator": "linear-bias", "types": 6, "actions": 11, "bias": 0}
    losses = [
        -misreport.solve(signaling(aligned | {"messages": n})).summary["learner_utility"]
        for n in (1, 2, 3, 6)
    ]
    assert losses == pytest.approx([np.var(np.arange(size) / 5) for size in (6, 3, 2, 1)])


@pytest.mark.parametrize(
    "name", ["job-market", "loan-sizes", "prosecutor", "poker", "generated", "awkward"]
)
def test_openspiel_confirms_every_equilibrium(name):
    pytest.importorskip("pyspiel")
    scenarios = {
        "generated": signaling(
            {"generator": "asymmetric-loss", "types": 5, "bias": 0.05, "messages": 3}
        ),
        "awkward": signaling(
            LOAN | {"types": ['a "b"', "a 'b'", "c\\ {d}"], "actions": ["1", "x\ny", "é"]}
        ),
    }
    scenario = misreport.load(scenarios.get(name, name))
    solved = misreport.solve(scenario)
    for each in solved.summary["equilibria"]:
        sending, answering = strategies(solved, each)
        regret, returns = in_openspiel(scenario, sending, answering)
        assert regret < 1e-12
        assert returns == pytest.approx([each["user_utility"], each["learner_utility"]])
    always_last = np.eye(answering.shape[1])[[-1] * len(answering)]
    assert in_openspiel(scenario, sending, always_last)[0] > 0.01


def test_the_usual_arms_come_to_their_expectations():
    arms = misreport.compare("loan-sizes", rounds=40, jobs=1).summary["arms"]
    wanted = {"naive": 1.3, "exploited": -1.3, "strategic": 0.7, "babbling": 0.1, "remedy": 0.7}
    assert {a["name"]: a["metrics"]["learner_utility"]["mean"] for a in arms} == pytest.approx(
        wanted, abs=0.03
    )
    assert [arm["metrics"]["information"]["mean"] for arm in arms][::3] == [1, 0]


def test_records_name_what_each_user_was_sent_and_got():
    agents = misreport.run("job-market", rounds=3).agents
    rows = agents[["type", "message", "action", "utility", "regret"]].drop_duplicates()
    assert sorted(map(tuple, rows.to_numpy())) == [
        ("able", "2 years", "wage 2", 1.4, 0),
        ("ordinary", "0 years", "wage 1", 1, 0),
    ]


def test_an_audit_names_the_lie_and_the_learners_temptation():
    summary = misreport.audit(signaling(NAMED, "truthful", "credulous")).summary
    group = summary["groups"]["users"]
    assert group["witness"] == {"type": "fair", "report": "fair", "best_report": "sound", "gain": 1}
    assert (group["mean_gain"], group["share_gaining"]) == pytest.approx((0.3 * 0.5 + 0.4, 0.7))
    assert summary["learner"]["gain"] == 0
    trusting = misreport.audit(signaling(NAMED, "best-response", "credulous")).summary
    assert trusting["groups"]["users"]["verdict"] == "stable"
    assert trusting["learner"]["gain"] == pytest.approx(0.1 + 1.3)


@pytest.mark.parametrize(
    ("name", "gain"), [("mediator", 0), ("commitment", 0.5), ("spot-checks", 0.15 * 0.05)]
)
def test_an_audit_says_what_each_remedy_asks_the_learner_to_forgo(name, gain):
    changes = {
        "users.policy": "best-response",
        "learners.policy": name,
        "learners.options.slack": 0,
    }
    audited = misreport.audit(misreport.load("loan-sizes", changes, rounds=1))
    assert audited.summary["learner"]["gain"] == pytest.approx(gain)


def test_messages_outlast_a_change_in_the_form_of_the_payoffs():
    changed = misreport.load("job-market", {"payoffs.generator": "linear-bias", "payoffs.types": 2})
    assert changed.payoffs.message_cost == misreport.load("job-market").payoffs.message_cost


def test_types_are_kept_without_redraw_through_events_and_turnover():
    events = [{"round": 3, "group": "learners", "policy": "commitment", "options": {"slack": 0}}]
    scenario = signaling(
        LOAN | {"messages": 2}, "q-learning", "adaptive", 20, redraw=False, events=events
    )
    model = misreport.build_model(scenario)
    model.step()
    types = [user.truth for user in model.users]
    model.users[0].remove()
    model.add_agents(4, "hedge")
    for _ in range(6):
        model.step()
    assert [user.truth for user in model.users[:19]] == types[1:] and len(model.users) == 23
    assert str(model.learner.policy) == "commitment" and max(u.report for u in model.users) == 2


def test_an_agent_with_its_own_step_plays_and_a_wrong_message_is_refused():
    class Boaster(misreport.SignalingUser):
        policy_name = "boaster"

        def __init__(self, model, claim: float = 2):
            super().__init__(model)
            self.claim = claim

        def step(self):
            self.report = self.claim

    assert set(misreport.run(signaling(NAMED, "boaster", "credulous", 5)).agents["action"]) == {
        "large"
    }
    assert misreport.audit(signaling(NAMED, "boaster", "credulous", 5)).summary["exact"] is False
    for claim in (3, -1, 0.5):
        Boaster.step = lambda self, claim=claim: setattr(self, "report", claim)
        with pytest.raises(InputError, match="A message is a whole number from 0 to 2"):
            misreport.run(signaling(NAMED, "boaster", "credulous", 5))


def test_a_type_with_no_chance_is_left_out():
    result = misreport.solve(signaling(NAMED | {"probs": [0, 0.5, 0.5]}))
    assert list(result.summary["equilibria"][0]["sent"]) == ["fair", "sound"]
    assert "left out: risky" in result.summary["notes"][0]


def long_table():
    rows = [
        (own, action, NAMED["user"][t][a], NAMED["learner"][t][a], NAMED["probs"][t])
        for t, own in enumerate(NAMED["types"])
        for a, action in enumerate(NAMED["actions"])
    ]
    return pd.DataFrame(rows, columns=["type", "action", "user", "learner", "prob"])


def saved(tmp_path, text):
    (path := tmp_path / "payoffs.csv").write_text(text, "utf-8")
    return signaling({"path": str(path)})


SAVED = {
    "plain": lambda t: t.to_csv(index=False),
    "with pandas' index": lambda t: t.to_csv(),
    "semicolons and decimal commas": lambda t: t.to_csv(index=False, sep=";", decimal=","),
    "titled, in capitals": lambda t: (
        "Our loans\n\n" + t.rename(columns=str.upper).to_csv(index=False)
    ),
    "by action": lambda t: t.iloc[np.arange(9).reshape(3, 3).T.ravel()].to_csv(index=False),
    "names in mixed case": lambda t: t.assign(type=[*t.type[:-1], "SOUND"]).to_csv(index=False),
    "chances given once": lambda t: t.assign(prob=t.prob.where(t.action == "none")).to_csv(
        index=False
    ),
    "fractions": lambda t: t.assign(prob=t.prob.map({0.3: "3/10", 0.4: "2/5"})).to_csv(index=False),
    "merged cells": lambda t: t.assign(type=t.type.where(t.action == "none")).to_csv(index=False),
    "percentages": lambda t: t.assign(prob=t.prob.map("{:.0%}".format)).to_csv(index=False),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_gives_what_the_inline_tables_do(form, tmp_path):
    found = misreport.solve(saved(tmp_path, SAVED[form](long_table()))).summary["equilibria"]
    assert found == misreport.solve(signaling(NAMED)).summary["equilibria"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(index=4), "no row for type 'fair' and action 'small'. Add it"),
        (lambda t: pd.concat([t, t[:1]]), "row 11: a second row for type 'risky'"),
        (lambda t: t.assign(user=t.user.where(t.index != 2)), "row 4: 'user' has no usable payoff"),
        (lambda t: t.assign(type=t.type.where(t.index != 0)), "row 2: 'type' is empty"),
        (
            lambda t: t.assign(type=t.type.where(t.index != 3)),
            "row 5: a second row for type 'risky'",
        ),
        (lambda t: t.drop(columns="prob").assign(share="1/3"), "is 'share' the types' chances"),
        (lambda t: t.assign(prob=t.prob / 3), "sum to 0.33333333. Make them sum to 1"),
        (lambda t: t.assign(prob=t.index / 10), "type 'risky' has 0, 0.1, 0.2. Give it one"),
        (lambda t: t.rename(columns={"prob": "weight"}), "is 'weight' the types' chances"),
        (lambda t: t.rename(columns={"user": "sender"}), "'user'.*name them in `columns`"),
    ],
)
def test_a_faulty_file_gets_one_line(change, message, tmp_path):
    with pytest.raises(InputError, match=message) as refusal:
        misreport.solve(saved(tmp_path, change(long_table()).to_csv(index=False)))
    assert "payoffs.csv" in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"user": [[0, 1, 2], [0, 1], [0, 1, 2]]},
            r"user: row 1 \(counted from 0\) has 2 numbers. Give 3",
        ),
        ({"learner": [[0, 1, 2]] * 2}, "learner: it has 2 rows. Give 3, one for each type"),
        ({"user": [[0, 1, None]] * 3}, "payoffs.user.0.2: must be a valid number"),
        ({"user": [[0, 1, float("nan")]] * 3}, "payoffs.user.0.2: must be"),
        ({"probs": [0.3, 0.3, 0.3]}, "probs: they sum to 0.9. Make them sum to 1"),
        ({"probs": [0.5, 0.5]}, "probs: there are 2. Give 3"),
        ({"types": ["a", "b", "a"]}, "types: the name 'a' is used twice"),
        (
            {"messages": 3, "message_cost": [0, 1]},
            "message_cost: there are 2. Give 3, one for each message",
        ),
        (
            {"message_cost": [[0, 1], [0], [0, 1]]},
            "message_cost: row 1 .* Give 2, one for each message",
        ),
        ({"messages": 10**9}, "1,000,000,000 messages in a signaling game; the limit is 1,000"),
        ({"user": [[0] * 3] * 1001}, "1,001 types in a signaling game; the limit is 1,000"),
        ({"user": [[0] * 201] * 3}, "201 actions in a signaling game; the limit is 200"),
    ],
)
def test_faulty_tables_get_one_line(change, message):
    with pytest.raises(InputError, match=message) as refusal:
        misreport.remedy(signaling(LOAN | change))
    assert "\n" not in str(refusal.value)


def test_a_generated_game_past_the_limit_is_refused_before_it_is_made():
    with pytest.raises(InputError, match=r"the limit is 1,000\. Lower `types`"):
        misreport.load(signaling({"generator": "linear-bias", "types": 10**11}))
