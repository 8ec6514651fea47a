"""On tiny cases of every built-in game, the shared search, the exact one and brute force agree."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import misreport
from misreport.mechanisms.incentives.stage import Stage
from misreport.mechanisms.incentives.verdicts import judge
from tests.crowd.tables import crowd
from tests.games import labeling, signaling, talk, vote
from tests.oracles import mechanisms as oracle


def shared(scenario, reports=None):
    """The model after a round, and a stage that knows only its two rules."""
    model = misreport.build_model(scenario)
    model.step()
    sent = model.columns["report"] if reports is None else reports(model)
    assert model.utilities(sent) == pytest.approx(model.columns["utility"])
    return model, Stage(model.report_space(), sent, model.utilities)


def exact(scenario, size=1):
    audit = misreport.audit(scenario, coalition=size).typed
    found = audit.mechanisms[audit.mechanism]
    return found.coalitions.get(size, found)


def lone_gains(finding):
    return {int(lie.agents[0]): lie.gains[0] for lie in finding.lies}


def listed_gains(search):
    return {lie.agents[0]: lie.gains[0] for lie in search.witnesses}


@pytest.mark.parametrize("mechanism", ["erm", "wrd"])
@pytest.mark.slow
def test_labeling(mechanism):
    rng, verdicts = np.random.default_rng(0), set()
    weights = [1] * 4
    for _ in range(15):
        labels, rows = rng.integers(2, size=(4, 3)), np.unique(rng.integers(2, size=(4, 3)), axis=0)
        scenario = labeling(labels.tolist(), rows.tolist(), mechanism=mechanism)
        stage, true = shared(scenario)[1], oracle.losses(rows, labels)
        options = oracle.losses(rows, np.array([*product([0, 1], repeat=3)]))
        before, brute = oracle.odds(mechanism, true, weights), {}
        for group in (*combinations(range(4), 1), *combinations(range(4), 2)):
            after = oracle.deviations(mechanism, true, weights, group, [options] * len(group))
            if (gain := ((before - after) @ true[list(group)].T).min(axis=1).max()) > 1e-9:
                brute[group] = gain
        alone = {group[0]: gain for group, gain in brute.items() if len(group) == 1}
        assert lone_gains(judge(stage, 1)) == pytest.approx(alone) == listed_gains(exact(scenario))
        pairs = {group for group in brute if len(group) == 2}
        assert {tuple(lie.agents) for lie in judge(stage, 2).lies} == pairs
        assert exact(scenario, 2).verdict == ("manipulable" if brute else "strategyproof")
        verdicts.add(bool(brute))
    assert verdicts == {True, False} or mechanism != "erm"


def test_vote():
    rng, found = np.random.default_rng(0), 0
    for _ in range(25):
        counts = rng.integers(1, 5, size=(3, 2))
        sizes, ayes = counts.sum(axis=1), counts[:, 0]

        def losses(total, counts=counts, sizes=sizes):
            return counts[:, int(2 * total >= sizes.sum())] / sizes

        brute = {}
        for agent in range(3):
            totals = ayes.sum() - ayes[agent] + np.arange(sizes[agent] + 1)
            if (gain := max((losses(ayes.sum()) - losses(t))[agent] for t in totals)) > 1e-9:
                brute[agent] = gain
        scenario = vote(counts=counts.tolist())
        assert lone_gains(judge(shared(scenario)[1], 1)) == pytest.approx(brute)
        assert listed_gains(exact(scenario)) == pytest.approx(brute)
        found += bool(brute)
    assert 0 < found < 25


@pytest.mark.slow
def test_crowd():
    """Everyone labels every item, so the shared search can take a row for each labeler."""
    rng, found = np.random.default_rng(0), 0
    for _ in range(10):
        labels = np.c_[[0, 1, 0, 1], rng.integers(2, size=(4, 3))]
        rows = [(f"q{i}", f"w{w}", labels[w, i]) for w, i in np.ndindex(labels.shape)]
        frame = pd.DataFrame(rows, columns=["task", "worker", "label"])
        scenario = crowd({"path": frame}, stress={"mechanisms": ["majority"]})
        model = shared(scenario, lambda model: model.real.labels)[0]
        assert np.array_equal(model.real.labels, labels.ravel())

        def pay(reports, model=model):
            return model.utilities(reports.ravel().astype(int))

        brute = {}
        for agent, report in product(range(4), product([0, 1], repeat=4)):
            said = labels.copy()
            said[agent] = report
            if (gain := (pay(said) - pay(labels))[agent]) > brute.get(agent, 1e-9):
                brute[agent] = gain
        stage = Stage(model.report_space(), labels, pay)
        assert lone_gains(judge(stage, 1)) == pytest.approx(brute) == listed_gains(exact(scenario))
        found += bool(brute)
    assert found


def test_signaling():
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(20):
        user, learner = rng.integers(5, size=(3, 3)), rng.random((3, 3))
        payoffs = {"user": user.tolist(), "learner": learner.tolist()}
        scenario = signaling(payoffs, "truthful", "credulous", 40, rounds=1)
        model, stage = shared(scenario)
        gets = user[:, learner.argmax(axis=1)]
        brute = gets.max(axis=1) - gets.diagonal()
        by_agent = {a: brute[t] for a, t in enumerate(model.columns["truth"]) if brute[t]}
        assert lone_gains(judge(stage, 1)) == by_agent
        group = misreport.audit(scenario).typed.groups["users"]
        assert (group.largest_gain, group.mean_gain) == pytest.approx((brute.max(), brute.mean()))
        verdicts.add(group.verdict)
    assert verdicts == {"manipulable", "stable"}


@pytest.mark.parametrize("users", ["truthful", "exaggerate", "best-response"])
@pytest.mark.parametrize("learners", ["credulous", "debias", "equilibrium", "ignore"])
def test_cheap_talk(users, learners):
    scenario = talk(users, learners, 20, rounds=1, bias=0.3, prior={"support": [0, 0.5, 1.5]})
    model, stage = shared(scenario)
    rule, wanted = model.observations[0].view.rule, model.columns["truth"] + 0.3
    reachable = rule.respond(np.linspace(-1, 3, 4001)[:, None])[:, 0]
    now = (rule.respond(model.columns["report"]) - wanted)[:, 0] ** 2
    brute = (now - ((reachable - wanted) ** 2).min(axis=1)).clip(min=0)
    found = lone_gains(judge(stage, 1))
    assert [found.get(agent, 0) for agent in range(20)] == pytest.approx(brute, abs=1e-6)
    group = misreport.audit(scenario).typed.groups["users"]
    assert group.largest_gain == pytest.approx(brute.max(), abs=1e-6)


@pytest.mark.parametrize("asks", [0, 2, 100])
@pytest.mark.parametrize(
    ("family", "game"), [(misreport.UserPolicy, talk), (misreport.SignalingUserPolicy, signaling)]
)
def test_an_audit_asks_a_users_policy_no_more_than_it_says(family, game, asks):
    asked = []

    class Dear(family):
        name = "dear"

        def report(self, view):
            asked.extend(view.agents)
            return view.truth

    users = [{"name": name, "policy": "dear", "count": 1} for name in "ab"]
    result = misreport.audit(game(users=users, learners="ignore", rounds=1), asks=asks)
    assert len(asked) <= 2 + asks
    assert f"at most {asks} more reports" in result.summary["notes"][-1]
    # No report moves this learner, but that is only shown if every type was asked.
    is_shown = asks > 2 and game is signaling
    assert result.summary["verdict"] == ("stable" if is_shown else "undecided")
