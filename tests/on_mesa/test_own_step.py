"""Agents that are written the plain Mesa way play in the same engine."""

import mesa
import pytest

import misreport
from tests.games import talk, vote


@pytest.fixture
def shader():
    class Shader(misreport.User):
        policy_name = "shader"

        def __init__(self, model, times: float = 1.0):
            super().__init__(model)
            self.times, self.steps = times, 0

        def step(self):
            self.steps += 1
            self.report = self.truth + self.times * self.bias

    return Shader


@pytest.mark.parametrize("prior", [{"distribution": "uniform"}, {"support": [[0, 0], [1, 2]]}])
def test_it_plays_exactly_as_the_same_rule_written_as_a_policy(shader, prior):
    game = {"prior": prior, "bias": [0.03, 0.04] if "support" in prior else 0.05, "rounds": 4}
    own, usual = (
        misreport.run(talk([{"policy": name, "count": 9, "options": {"times": 2}}], **game))
        for name in ("shader", "exaggerate")
    )
    for column in ("truth", "report", "utility", "regret"):
        assert own.agents[column].tolist() == pytest.approx(usual.agents[column].tolist())


def test_it_can_be_added_by_its_class_or_simply_made(shader):
    model = misreport.build_model(talk("truthful", "credulous", 3))
    agents = [*model.add_agents(2, policy=shader, options={"times": 3}), shader(model)]
    model.step()
    model.step()
    assert [agent.report - agent.truth for agent in agents] == pytest.approx([0.15, 0.15, 0.05])
    assert [agent.steps for agent in agents] == [2, 2, 2]
    assert model.metrics["share:shader"] == 0.5


def test_a_labeler_with_its_own_step_swings_the_vote():
    class Zealot(misreport.Labeler):
        policy_name = "zealot"

        def step(self):
            self.report = round(self.truth)

    assert misreport.run(vote("zealot")).summary["risk"] == pytest.approx(3 / 5)


@pytest.mark.slow
def test_it_travels_to_workers_and_keeps_the_contract(shader):
    from misreport.testing import check

    check(misreport.UserPolicy.find("shader"), {"times": 2})
    swept = misreport.sweep(
        talk("shader", "credulous", 3), {"users.options.times": [1, 2]}, replications=1, jobs=2
    )
    assert swept.runs["learner_utility"].tolist() == pytest.approx([-(0.05**2), -(0.1**2)])


def test_a_step_that_reports_nothing_is_named():
    class Mute(misreport.User):
        policy_name = "mute"

        def step(self):
            pass

    with pytest.raises(misreport.InputError, match="step of 'mute' made no report"):
        misreport.run(talk("mute"))


class Regulator(mesa.Agent):
    """It plays no role, but bans the user who lied most."""

    def step(self):
        if self.model.round > 1:
            max(self.model.users, key=lambda user: user.report - user.truth).remove()


def test_any_mesa_agent_steps_before_the_players_do():
    users = [{"policy": "truthful", "count": 3}, {"policy": "exaggerate", "count": 2}]
    model = misreport.build_model(talk(users, "credulous", rounds=3))
    Regulator(model)
    model.run_model()
    assert [str(user.policy) for user in model.users] == ["truthful"] * 3
    assert model.metrics["learner_utility"] == 0


@pytest.mark.parametrize("scenario", [talk("truthful", "credulous", 2), vote()])
def test_one_data_collector_serves_every_agent(scenario):
    model = misreport.build_model(scenario)
    onlooker = mesa.Agent(model)
    collector = mesa.DataCollector(agent_reporters={n: n for n in ("group", "utility", "regret")})
    collector.collect(model)
    model.step()
    collector.collect(model)
    table = collector.get_agent_vars_dataframe()
    assert len(table) == 2 * 4 and table.loc[0, "utility"].isna().all()
    assert table.loc[1].iloc[:2].notna().all(axis=None)
    assert table.loc[1, "regret"].iloc[2:].isna().all()
    assert table.loc[1, onlooker.unique_id].isna().all()


def test_newcomers_get_their_groups_options_which_no_event_can_change(shader):
    users = [{"policy": "shader", "count": 2, "options": {"times": 4}}]
    model = misreport.build_model(talk(users))
    added = [*model.add_agents(1), *model.add_agents(1, options={"times": 5})]
    assert [agent.times for agent in added] == [4, 5]
    events = [{"round": 2, "policy": "shader", "options": {"times": 2}}]
    with pytest.raises(misreport.InputError, match="its options cannot change later"):
        misreport.run(talk(users, events=events))
