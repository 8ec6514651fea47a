"""Pairs of a user and a learner who learn by softmax Q-learning."""

import numpy as np
import pytest

import misreport
from misreport import InputError
from misreport.mechanisms.signaling.softmax import SoftmaxTables
from tests.games import LOAN, signaling
from tests.oracles.softmax import with_lists
from tests.views.drawn import flaws


def pairs(bias, count=300, practice=999, rounds=3, decay=2e-3, **keys):
    changes = {
        "payoffs.bias": bias,
        "users.count": count,
        "users.options.decay": decay,
        "learners.options.decay": decay,
        "learners.options.practice": practice,
        "warmup": rounds - 1,
    }
    return misreport.load("cheap-talking-algorithms", changes | keys, rounds=rounds)


@pytest.mark.parametrize("temperature", [1.0, 0.1, 1e-20])
def test_options_are_drawn_with_their_softmax_chances(temperature):
    values = np.array([[[0.0, -0.3, 0.1, 0.1], [-9.0, 5.0, -9.0, 4.9]]], np.float32)
    tables, coins = SoftmaxTables(values, 0.1, temperature, 0.0), np.arange(10_000) / 10_000
    for row, own in enumerate(values[0].astype(float)):
        weights = np.exp((own - own.max()) / temperature)
        drawn = np.bincount(tables.choose(np.full(len(coins), row), coins), minlength=4)
        assert drawn / len(coins) == pytest.approx(weights / weights.sum(), abs=2e-4)
        assert tables.chances()[0, row] == pytest.approx(weights / weights.sum())


@pytest.mark.parametrize("bias", [0.075, 0.325])
@pytest.mark.slow
def test_the_cohort_learns_what_a_plain_loop_over_one_pair_does(bias):
    looped = [with_lists(bias, 3000, 2e-3, seed) for seed in range(60)]
    learned = misreport.run(pairs(bias, 1000)).summary["learned_information"]
    assert learned == pytest.approx(np.mean(looped), abs=3 * np.std(looped) / np.sqrt(60))


def test_practice_comes_to_what_recorded_rounds_do():
    """With costly messages, and types that are not equally likely."""

    def played(practice, rounds):
        options = {"temperature": 1.0, "decay": 0.01}
        users = [{"policy": "softmax", "count": 2000, "options": options}]
        learners = [{"policy": "softmax", "options": options | {"practice": practice}}]
        game = LOAN | {"probs": [0.1, 0.3, 0.6], "message_cost": [0, 0.3, 1]}
        keys = {"rounds": rounds, "warmup": rounds - 1, "record": {"agents": False}}
        summary = misreport.run(signaling(game, users, learners, **keys)).summary
        return summary["learned_information"], summary["message_cost"]

    assert played(99, 3) == pytest.approx(played(0, 300), abs=0.04)


def test_learned_information_is_what_play_then_gives():
    summary = misreport.run(pairs(0.125, 20_000, 299, 2, 0.01)).summary
    assert summary["learned_information"] == pytest.approx(summary["information"], abs=0.02)


def test_a_sweep_sets_what_is_learned_against_the_equilibria():
    result = misreport.sweep(pairs(0), {"payoffs.bias": [0, 0.225, 0.475]}, jobs=1)
    means = result.runs.groupby("payoffs.bias").mean(numeric_only=True)
    assert means["learned_information"].is_monotonic_decreasing
    # Of the types' sum of squares, 17.5 in fifths, a pool of two loses 0.5 and one of five 10.
    assert means["best_information"].tolist() == pytest.approx([1, 1 - 10 / 17.5, 0])
    second = means["second_best_information"].tolist()
    assert second == pytest.approx([1 - 0.5 / 17.5, 0, np.nan], nan_ok=True)
    figure = misreport.figures(result)["curves"]
    assert not flaws(figure)
    named = {text.get_text() for text in figure.legends[0].get_texts()}
    assert named == {"simulated", "the best equilibrium", "the second best", "babbling"}


def test_a_user_answers_its_own_learner_and_keeps_it_when_others_leave():
    model = misreport.build_model(
        signaling(LOAN, "best-response", "softmax", 30, feedback={"delay": 2})
    )
    for _ in range(5):
        model.step()
        own = model.game.user[model.columns["truth"], None, :] * model.rule.by_user
        assert model.columns["report"].tolist() == own.sum(axis=2).argmax(axis=1).tolist()
    held = model.learner.policy.tables.values[1:].copy()
    model.users[0].remove()
    model.add_agents(2)
    model.step()
    assert model.learner.policy.tables.values.shape[0] == 31
    assert np.count_nonzero(model.learner.policy.tables.values[:29] != held) <= 29


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: misreport.run(pairs(0, feedback={"delay": 1})), "`practice` needs"),
        (
            lambda: misreport.run(misreport.load(pairs(0), {"users": [{"policy": "hedge"}]})),
            "`practice` needs",
        ),
        (lambda: misreport.audit(pairs(0, practice=0)), "one rule for all users"),
    ],
)
def test_what_pairs_cannot_do_gets_one_line(call, message):
    with pytest.raises(InputError, match=message):
        call()
