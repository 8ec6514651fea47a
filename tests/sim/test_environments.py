"""The games as PettingZoo and Gymnasium environments."""

import copy
import gc
import pickle
import runpy
import subprocess
import sys
import weakref
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import misreport
from misreport import InputError
from misreport.sim import environments
from tests.crowd.tables import crowd
from tests.games import LOAN, labeling, signaling, talk, vote

EXAMPLES = Path(__file__).parents[2] / "examples" / "rl"
BUNDLED = [
    "crawford-sobel", "biased-recommender", "job-market", "ta-strike", "spam-filter",
    "kemeny-committee", "facility-location", "doctrinal-paradox", "paying-for-labels",
]  # fmt: skip
SMALL_CROWD = crowd({"generator": "skills", "items": 30, "labelers": 5}, rounds=4, gold=0.1)
LABELS = labeling([[1, 1, 0], [0, 0, 1], [1, 0, 0]], [[1, 1, 1], [0, 0, 0], [1, 0, 0]])


@pytest.mark.parametrize("name", BUNDLED)
def test_both_libraries_own_checks_pass_with_no_warning(name):
    scenario = misreport.load(name, rounds=3)
    parallel_api_test(misreport.parallel_env(scenario), 10)
    parallel_seed_test(lambda: misreport.parallel_env(scenario), 10)
    check_env(misreport.gym_env(scenario))


@pytest.mark.parametrize(
    "scenario", [talk(count=5, noise=0.1), signaling(count=5)], ids=["cheap talk", "signaling"]
)
def test_the_checks_pass_for_a_learner_too(scenario):
    parallel_api_test(misreport.parallel_env(scenario, ["users", "learners"]), 30)
    parallel_seed_test(lambda: misreport.parallel_env(scenario, ["users", "learners"]), 30)
    check_env(misreport.gym_env(scenario, "learners"))


def episode(env, act, seed):
    """Each agent's rewards, and the first agent's metrics, by round."""
    (seen, _), rewards, metrics = env.reset(seed=seed), [], []
    while env.agents:
        seen, earned, ended, cut, infos = env.step({a: act(a, own) for a, own in seen.items()})
        assert not any(ended.values()) and all(cut.values()) == (not env.agents)
        rewards.append(list(earned.values()))
        metrics.append(next(iter(infos.values()))["metrics"])
    return np.array(rewards), metrics


def assert_same(played, result):
    rewards, metrics = played
    utilities = result.agents.pivot(index="round", columns="agent", values="utility").to_numpy()
    assert rewards[:, : utilities.shape[1]] == pytest.approx(utilities, abs=1e-6)
    for name in metrics[0]:
        assert [each[name] for each in metrics] == pytest.approx(
            result.rounds[name].tolist(), abs=1e-6
        )


# A scenario, one of its built-in policies, and that policy's action for an observation.
IMITATED = {
    "cheap talk": (
        talk(learners="adaptive", count=9, noise=0.1),
        "exaggerate",
        lambda seen: [seen.sum()],
    ),
    "signaling": (signaling(LOAN, learners="commitment", count=9), "truthful", lambda seen: seen),
    "vote": (vote(mechanism="wrd"), "truthful", lambda seen: seen),
    "generated vote": (
        misreport.load("ta-strike", {"labelers": [{}]}, rounds=5),
        "exaggerate",
        np.sign,
    ),
    "labeling": (LABELS, "truthful", lambda seen: seen > 0),
    "crowd": (SMALL_CROWD, "flip", lambda seen: (seen + 1) % 3),
}


@pytest.mark.parametrize("name", IMITATED)
def test_a_built_in_policys_actions_give_the_records_of_a_run(name):
    scenario, policy, act = IMITATED[name]
    loaded = misreport.load(scenario)
    key = f"{loaded.definition.roles[0].key}.policy"
    if name == "generated vote":  # where a department is split evenly, its favourite is no

        def act(seen):
            return np.where(seen > 0, 1.0, -1.0)

    result = misreport.run(misreport.load(loaded, {key: policy}), seed=7)
    assert_same(
        episode(env := misreport.parallel_env(loaded), lambda _, seen: act(seen), 7), result
    )
    chosen = misreport.parallel_env(loaded, policies=["truthful", policy])
    assert_same(episode(chosen, lambda agent, seen: 1, 7), result)
    trained = misreport.run(misreport.load(loaded, {key: env.as_policy(act)}), seed=7)
    assert trained.agents["utility"].tolist() == pytest.approx(
        result.agents["utility"].tolist(), abs=1e-6
    )


def test_a_learners_action_is_the_rule_that_users_answer_in_the_same_round():
    scenario = signaling(LOAN, "best-response", "ignore", 50)
    env = misreport.gym_env(scenario, "learners")
    env.reset(seed=3)
    results = [env.step(rule) for rule in ([0, 1, 2], [0, 1, 1])]
    for (_, reward, *_, info), policy in zip(results, ("credulous", "equilibrium"), strict=True):
        run = misreport.run(misreport.load(scenario, {"learners.policy": policy}), seed=3)
        assert reward == run.rounds["learner_utility"][info["metrics"]["round"] - 1]
    # Under the second rule the best type has no reason to lie, so the learner could do better.
    best_types = results[1][0].reshape(3, 3)[2, 2]
    assert results[0][4]["regret"] > 1
    assert results[1][4]["regret"] == pytest.approx(best_types * np.diff(LOAN["learner"][2])[1])
    assert results[0][0].reshape(3, 3)[2].sum() == pytest.approx(1)  # all claimed the best type
    back = misreport.load(scenario, {"learners.policy": env.as_policy(lambda seen: [0, 1, 1])})
    gain = misreport.audit(back).summary["learner"]["gain"]
    assert gain == pytest.approx(LOAN["probs"][2] * np.diff(LOAN["learner"][2])[1])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (vote(counts=[[2, 1], [0, 2]]), vote(counts=[[2, 1], [5, 1]])),
        (LABELS, LABELS | {"profile": {"labels": [[1, 1, 0], [1, 1, 0], [0, 1, 1]]}}),
        (
            talk([{"count": 1}, {"count": 3, "bias": 0.05}]),
            talk([{"count": 1}, {"count": 3, "bias": -0.01}]),
        ),
    ],
    ids=["vote", "labeling", "cheap talk"],
)
def test_another_players_private_data_changes_no_observation(one, other):
    envs = [misreport.gym_env(scenario) for scenario in (one, other)]
    seen = [[env.reset(seed=1)[0], env.step(np.ones(env.action_space.shape))[0]] for env in envs]
    assert np.array_equal(*seen)


def test_info_has_the_regret_and_uncontrolled_agents_keep_their_policies():
    env = misreport.gym_env(vote())
    honest, _ = env.reset(seed=0)
    assert env.step(honest)[4]["regret"] == pytest.approx(1 / 3)
    assert env.step([1.0])[4]["regret"] == 0
    assert [str(labeler.policy) for labeler in env.model.labelers] == ["external", "truthful"]
    groups = [{"name": "few", "count": 2}, {"name": "many", "count": 9}]
    assert misreport.parallel_env(talk(groups), ["few", "learners"]).possible_agents == [
        "user_0",
        "user_1",
        "learner_0",
    ]


@pytest.mark.parametrize(
    ("scenario", "action"),
    [
        (vote(), [1.5]),
        (vote(), [np.nan]),
        (vote(), 0.5),
        (signaling(), 3),
        (signaling(), 0.5),
        (signaling(), "1"),
        (LABELS, [0, 1]),
        (LABELS, [0, 1, 2]),
        (LABELS, None),
    ],
)
def test_an_action_outside_the_space_is_an_error_that_loses_nothing(scenario, action):
    env = misreport.gym_env(scenario)
    env.reset(seed=0)
    with pytest.raises(InputError, match="outside its space"):
        env.step(action)
    assert env.step(env.action_space.sample())[4]["metrics"]["round"] == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: misreport.parallel_env(vote(), "learners"),
            "control: unknown role, group or agent",
        ),
        (lambda: misreport.parallel_env("lying-spreads"), "Remove `imitation`"),
        (lambda: misreport.gym_env(vote(), policies=["hedge"]), "'hedge' learns"),
        (lambda: misreport.gym_env(vote()).step([0.0]), r"Call reset\(\)"),
        (
            lambda: misreport.gym_env(crowd({"generator": "skills", "items": 3000, "labelers": 1})),
            r"3,000 choices in one action.*Pass policies=",
        ),
    ],
)
def test_what_cannot_be_an_environment_gets_one_line(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_without_the_extra_both_calls_say_what_to_install(monkeypatch):
    monkeypatch.setattr(environments, "find_spec", lambda name: None)
    for call in (misreport.parallel_env, misreport.gym_env):
        with pytest.raises(InputError, match=r'pip install "\.\[rl\]"'):
            call(vote())


def test_no_game_imports_the_extra_until_an_environment_is_made():
    code = "import misreport, sys; misreport.ReportingGame.known(); misreport.gym_env; "
    code += "misreport.run('job-market', rounds=1); "
    code += "assert not {'gymnasium', 'pettingzoo'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_ppo_learns_the_lie_under_erm_and_gains_nothing_under_srd():
    pytest.importorskip("stable_baselines3")
    gain = runpy.run_path(str(EXAMPLES / "lie_with_ppo.py"))["gain"]
    assert gain("erm") == pytest.approx(1 / 3) and gain("srd") <= 1e-12


def test_the_torch_agent_learns_a_best_response(capsys):
    pytest.importorskip("torch")
    runpy.run_path(str(EXAMPLES / "torch_agent.py"), run_name="__main__")
    assert "No report was found that would serve borrowers better" in capsys.readouterr().out


COPIERS = {"pickle": lambda env: pickle.loads(pickle.dumps(env)), "deepcopy": copy.deepcopy}
TO_COPY = {
    "cheap talk": (talk("q-learning", "adaptive", 5, noise=0.1, feedback={"delay": 1}), {}),
    "its learner": (talk("hedge", count=5), {"control": ["user_0", "learners"]}),
    "signaling": (signaling(users="hedge", learners="adaptive", count=5), {}),
    "its bank": (signaling(users="best-response", count=5), {"control": ["user_0", "learners"]}),
    "vote": (vote("best-response"), {}),
    "a choice": (vote(), {"policies": ["truthful", "exaggerate"]}),
    "labeling": (LABELS, {}),
    "crowd": (SMALL_CROWD, {}),
    **{name: (name, {}) for name in ("spam-filter", "kemeny-committee", "facility-location")},
}


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("name", TO_COPY)
@pytest.mark.slow
def test_a_copy_made_in_mid_episode_gives_the_rewards_of_a_replay(name, copier):
    scenario, keys = TO_COPY[name]
    first = f"{misreport.load(scenario).definition.roles[0].noun}_0"
    env, replay = (
        misreport.parallel_env(scenario, rounds=4, **{"control": first, **keys}) for _ in "ab"
    )
    for agent in env.possible_agents:
        env.action_space(agent).seed(0)
    tried = [{a: env.action_space(a).sample() for a in env.possible_agents} for _ in range(6)]

    def played(env, actions):
        return [repr(env.step(each)) for each in actions]

    env.reset(seed=3)
    played(env, tried[:2])
    for actions in tried:
        replay.reset(seed=3)
        expected = played(replay, [*tried[:2], actions, actions])[2:]
        assert played(COPIERS[copier](env), [actions, actions]) == expected
    assert played(env, [actions, actions]) == expected


def test_a_game_against_a_trained_agent_is_saved_and_goes_on_in_another_process():
    scenario = misreport.load(signaling(count=3))
    bank = misreport.gym_env(scenario, "learners").as_policy(lambda seen: [0, 1, 2])
    env = misreport.gym_env(misreport.load(scenario, {"learners.policy": bank}))
    env.reset(seed=0)
    env.step(0)
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).step(2)[1])"
    reward = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(env))
    assert float(reward) == copy.deepcopy(env).step(2)[1] == env.step(2)[1] != 0


def test_copies_that_nobody_closes_are_freed():
    env = misreport.gym_env(vote())
    env.reset(seed=0)
    model = weakref.ref(copy.deepcopy(env).model)
    gc.collect()
    assert model() is None


def test_gymnasium_makes_it_again_from_its_spec():
    env = misreport.gym_env(vote())
    again = gymnasium.make(env.spec, render_mode=None)
    assert again.reset(seed=1)[0] == env.reset(seed=1)[0]
    with pytest.warns(UserWarning, match="human"), pytest.raises(InputError, match="draws nothing"):
        gymnasium.make(env.spec, render_mode="human")


@pytest.mark.parametrize("scenario", [vote(), signaling(count=2), LABELS, SMALL_CROWD])
def test_an_absurd_action_gets_one_short_line(scenario):
    env = misreport.gym_env(scenario)
    env.reset(seed=0)
    for value in (2**70, 10**5000, 1e300, np.nan, 1j, {"a": 1}, np.zeros((99, 99))):
        for action in (value, [value] * int(np.prod(env.action_space.shape))):
            with pytest.raises(InputError, match=r"^.{,400}$"):
                env.step(action)
