"""Agents join and leave in mid-run, and all that is kept by agent follows them."""

import mesa
import numpy as np
import pytest

import misreport
from tests.games import labeling, talk, vote


def played(scenario, rounds=1):
    model = misreport.build_model(scenario)
    for _ in range(rounds):
        model.step()
    return model


class Diarist(misreport.UserPolicy):
    """Sums each agent's own types, in every kind of container."""

    def reset(self, count, rng):
        self.array, self.listed = np.zeros((2, count)), [0.0] * count
        self.keyed = dict.fromkeys(range(count), 0.0)

    def report(self, view):
        return view.truth

    def learn(self, view, reports, utilities):
        self.array[1, view.agents] += reports[:, 0]
        for agent, report in zip(view.agents.tolist(), reports[:, 0], strict=True):
            self.listed[agent] += report
            self.keyed[agent] += report


def test_newcomers_play_their_policy_from_the_next_round():
    model = played(talk("truthful", "credulous", 6))
    added = model.add_agents(2, policy="exaggerate", group="keen", options={"times": 2})
    assert [(a.group, a.utility) for a in added] == [("keen", None)] * 2
    model.step()
    assert len(model.users) == 8 and set(added) <= set(model.agents)
    assert [user.report - user.truth for user in model.users] == pytest.approx([0] * 6 + [0.1] * 2)
    assert model.metrics["learner_utility"] == pytest.approx(-2 / 8 * 0.1**2)
    assert model.metrics["share:exaggerate"] == 2 / 8
    assert model.metrics["utility:keen"] == pytest.approx(-(0.05**2))


def test_those_who_stay_keep_their_own_types_biases_and_policies():
    model = played(talk("truthful", "credulous", 5, redraw=False))
    first, second, *rest = model.users
    rest[0].bias, rest[1].policy = 0.3, "exaggerate"
    before = [(user.truth, user.bias, str(user.policy)) for user in [first, *rest]]
    second.remove()
    model.add_agents(1)
    model.step()
    assert [(user.truth, user.bias, str(user.policy)) for user in model.users[:4]] == before
    assert second not in model.agents and (second.truth, second.utility) == (None, None)


@pytest.mark.parametrize("delay", [0, 2])
def test_learned_state_and_late_lessons_follow_their_agents(delay):
    model = played(talk("truthful", "credulous", 6, feedback={"delay": delay}), 0)
    policy, types, rng = Diarist(), {}, np.random.default_rng(0)
    for user in model.users:
        user.policy = policy
    for number in range(9):
        model.users[rng.integers(len(model.users))].remove()
        model.add_agents(number % 3, policy=policy)
        model.step()
        for user in model.users:
            types.setdefault(user, []).append(user.truth)
    heard = [sum(types[user][: max(0, len(types[user]) - delay)]) for user in model.users]
    for state in (policy.array[1].tolist(), policy.listed, list(policy.keyed.values())):
        assert state == pytest.approx(heard)


@pytest.mark.parametrize("policy", misreport.UserPolicy.needing_no_options())
def test_every_user_policy_survives_turnover(policy):
    model = played(talk(policy, "adaptive", 6), 3)
    model.users[2].remove()
    model.add_agents(3)
    model.step()
    assert [str(user.policy) for user in model.users] == [policy] * 8
    assert np.isfinite([user.utility for user in model.users]).all()


@pytest.mark.parametrize("policy", misreport.LabelerPolicy.needing_no_options())
def test_every_labeler_policy_survives_a_departure(policy):
    model = played(vote(policy, [[2, 1], [0, 2], [1, 3]], feedback={"delay": 1}), 3)
    model.labelers[1].remove()
    model.step()
    model.step()
    assert [labeler.truth for labeler in model.labelers] == pytest.approx([2 / 3, 1 / 4])


def test_a_built_in_learner_keeps_exactly_what_it_had_learned():
    model = played(talk("hedge", "credulous", 5), 4)
    policy = model.users[0].policy
    before = policy.at_ends.copy()
    model.users[1].remove()
    (newcomer,) = model.add_agents(1)
    assert np.array_equal(policy.at_ends[:4], before[[0, 2, 3, 4]]) and before.any()
    assert not policy.at_ends[newcomer.index].any()


def test_state_that_cannot_follow_is_refused_before_anything_changes():
    class Lazy(misreport.UserPolicy):
        name = "lazy"

        def report(self, view):
            self.last = np.array(view.truth)
            return view.truth

    model = played(talk("lazy", count=4))
    for change in (model.users[0].remove, lambda: model.add_agents(1)):
        with pytest.raises(misreport.InputError, match=r"'lazy' keeps state .* define `resize`"):
            change()
    model.step()
    assert len(model.users) == 4 and len(model.agents) == 5


@pytest.mark.parametrize("kind", ["small-world", "complete"])
def test_the_network_keeps_its_links_and_connects_newcomers(kind):
    model = played(talk(count=12, network={"kind": kind}, imitation={"rate": 0.5}))

    def links():
        return {frozenset(model.users[i] for i in link) for link in model.network.graph.edges}

    before, leaver = links(), model.users[3]
    leaver.remove()
    (newcomer,) = model.add_agents(1)
    assert {link for link in links() if newcomer not in link} == {
        link for link in before if leaver not in link
    }
    assert any(newcomer in link for link in links())
    model.step()


@pytest.mark.parametrize("policy", ["truthful", "best-response"])
def test_a_committee_without_a_member_plays_as_one_that_never_had_it(policy):
    labels, rows = [[1, 1, 0], [0, 0, 0], [0, 1, 1], [1, 0, 1]], [[1, 1, 1], [0, 0, 0], [0, 1, 1]]
    model = played(labeling(labels, rows, policy, [4, 3, 2, 1], mechanism="wrd"))
    model.labelers[1].remove()
    model.step()
    smaller = played(labeling(labels[:1] + labels[2:], rows, policy, [4, 2, 1], mechanism="wrd"), 2)
    assert [labeler.weight for labeler in model.labelers] == pytest.approx([4 / 7, 2 / 7, 1 / 7])
    assert model.metrics["risk"] == pytest.approx(smaller.metrics["risk"])


def test_where_the_data_fixes_the_players_one_line_says_so():
    model = played(vote())
    with pytest.raises(misreport.InputError, match="profile gives each player its private data"):
        model.add_agents(1)
    with pytest.raises(misreport.InputError, match="needs its committee"):
        model.committee.remove()
    model.labelers[0].remove()
    with pytest.raises(misreport.InputError, match="last agent"):
        model.labelers[0].remove()


def test_learners_come_and_go_and_users_follow():
    model = played(talk("exaggerate", "credulous", 40))
    (first,), (second,) = model.learners, model.add_agents(1, policy="debias", group="wary")
    model.step()
    assert first.users + second.users == 40 and first.users and second.users
    first.remove()
    model.step()
    assert second.users == 40 and model.metrics["learner_utility"] == pytest.approx(0)


def test_records_keep_each_agents_number_and_never_reuse_one(tmp_path):
    class Restless(misreport.User):
        policy_name = "restless"

        def step(self):
            self.report = self.truth
            if self.model.round == 2:
                self.remove()
                self.model.add_agents(2, "truthful", group="heirs")

    users = [{"policy": "restless", "count": 1}, {"policy": "truthful", "count": 2}]
    misreport.run(talk(users, redraw=False), rounds=4, out=tmp_path / "run")
    stored = misreport.read(tmp_path / "run")
    present = stored.agents.groupby("round")["agent"].agg(list).tolist()
    assert present == [[0, 1, 2]] * 2 + [[1, 2, 3, 4]] * 2
    assert set(stored.agents.groupby("agent")["truth"].nunique()) == {1}
    assert set(stored.agents.query("agent > 2")["group"]) == {"heirs"}
    assert misreport.report(tmp_path / "run").exists()


def test_mesas_own_ways_to_make_and_remove_agents_work():
    model = played(talk("truthful", count=4))
    misreport.User.create_agents(model, 3)
    model.agents.select(agent_type=misreport.User, at_most=2).do("remove")
    model.step()
    assert len(model.users) == len(model.agents_by_type[misreport.User]) == 5
    assert all(isinstance(user, mesa.Agent) and user.report == user.truth for user in model.users)


def test_replacing_users_one_by_one_keeps_the_learners_even():
    model = played(talk(learners=[{"count": 3}], count=6))
    for _ in range(6):
        model.users[0].remove()
        model.add_agents(1)
        model.step()
        assert [learner.users for learner in model.learners] == [2, 2, 2]


def test_options_for_newcomers_are_used_or_refused():
    model = played(talk("exaggerate", count=2))
    (newcomer,) = model.add_agents(1, options={"times": 3})
    assert (newcomer.policy.times, model.users[0].policy.times) == (3, 1)
    with pytest.raises(misreport.InputError, match="options go with a policy's name"):
        model.add_agents(1, newcomer.policy, options={"times": 2})
