"""What each learner policy of the signaling game does."""

import math

import pytest

import misreport
from tests.games import LOAN, signaling


def played(policy, users="truthful", payoffs=LOAN, events=(), **options):
    learners = [{"policy": policy, "options": options}]
    return misreport.run(signaling(payoffs, users, learners, rounds=60, events=events))


def late_actions(result):
    """The commonest action for each type in the last round, by its number."""
    last = result.agents.query("round == 60")
    return [int(own["action"].mode()[0][-1]) for _, own in last.groupby("truth")]


LYING_LATER = [{"round": 50, "policy": "babble"}]


class TestCredulous:
    def test_it_answers_the_types_whose_honest_message_it_hears(self):
        assert late_actions(played("credulous")) == [0, 1, 2]
        assert late_actions(played("credulous", payoffs=LOAN | {"messages": 2})) == [0, 0, 2]


class TestIgnore:
    def test_it_takes_the_priors_best_action(self):
        assert late_actions(played("ignore")) == [1, 1, 1]


class TestEquilibrium:
    @pytest.mark.parametrize(("rank", "actions"), [(1, [0, 1, 1]), (4, [1, 1, 1])])
    def test_it_answers_as_in_the_listed_equilibrium(self, rank, actions):
        assert late_actions(played("equilibrium", "best-response", rank=rank)) == actions


class TestAdaptive:
    def test_against_best_responses_it_stops_being_fooled(self):
        rounds = played("adaptive", "best-response").rounds
        assert rounds["learner_utility"].iloc[0] < -0.8
        assert rounds["learner_utility"].iloc[-20:].mean() > 0

    @pytest.mark.parametrize(("rate", "answers"), [(0, 3), (0.9, 2)])
    def test_only_with_a_rate_does_it_forget_honest_times(self, rate, answers):
        late = played("adaptive", events=LYING_LATER, rate=rate).agents.query("round > 55")
        assert late["action"].nunique() == answers


class TestQLearning:
    @pytest.mark.parametrize("exploration", [0, 0.3])
    def test_it_learns_the_best_actions_and_explores_as_told(self, exploration):
        late = played("q-learning", exploration=exploration).rounds["learner_utility"][10:]
        at_random = (0.3 * -8 + 0.4 * 0 + 0.3 * 4) / 3
        assert late.mean() == pytest.approx(
            (1 - exploration) * 1.3 + exploration * at_random, abs=0.05
        )

    @pytest.mark.parametrize(("rate", "is_fooled"), [(0, True), (0.9, False)])
    def test_only_with_a_rate_does_it_notice_a_change(self, rate, is_fooled):
        late = played("q-learning", events=LYING_LATER, rate=rate, exploration=0.0).agents.query(
            "round == 60"
        )
        assert ("action 2" in set(late["action"])) == is_fooled


class TestRothErev:
    @pytest.mark.parametrize(("initial", "forgetting"), [(1.0, 0), (3.0, 0.5)])
    def test_it_adds_what_an_action_earned_to_its_faded_weight(self, initial, forgetting):
        learners = [
            {"policy": "roth-erev", "options": {"initial": initial, "forgetting": forgetting}}
        ]
        model = misreport.build_model(signaling(LOAN, "truthful", learners, count=1))
        model.step()
        own, action = model.users[0].truth, model.users[0].action
        model.step()
        weights = [initial * (1 - forgetting)] * 3
        weights[action] += (LOAN["learner"][own][action] + 6) / 9
        assert model.rule.chances[own] == pytest.approx([w / sum(weights) for w in weights])

    def test_it_finds_the_best_actions(self):
        learners, payoffs = (
            [{"policy": "roth-erev"}],
            LOAN | {"learner": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]},
        )
        rounds = misreport.run(signaling(payoffs, "truthful", learners, rounds=200)).rounds
        assert rounds["learner_utility"].iloc[-1] > 0.95


class TestReplicator:
    @pytest.mark.parametrize("rate", [0.1, 1.0])
    def test_the_odds_of_two_actions_grow_by_their_payoffs(self, rate):
        learners = [{"policy": "replicator", "options": {"rate": rate}}]
        model = misreport.build_model(signaling(LOAN, "truthful", learners, count=20_000))
        for _ in range(11):
            model.step()
        odds = model.rule.chances[2, 2] / model.rule.chances[2, 1]
        assert math.log(odds) == pytest.approx(10 * rate * 0.3 * (3 - 1) / 6, rel=0.02)


class TestSoftmax:
    @pytest.mark.parametrize(
        ("rate", "temperature", "decay", "learns"),
        [(0.5, 0.1, 0, True), (0, 0.1, 0, False), (0.5, 100.0, 0, False), (0.5, 100.0, 0.5, True)],
    )
    def test_it_finds_the_best_actions_once_it_is_cool(self, rate, temperature, decay, learns):
        result = played("softmax", rate=rate, temperature=temperature, decay=decay)
        assert (result.rounds["learner_utility"][-10:].mean() > 1.1) == learns

    @pytest.mark.parametrize("practice", [0, 9])
    def test_it_cools_with_each_episode_of_practice(self, practice):
        learners = [{"policy": "softmax", "options": {"decay": 0.1, "practice": practice}}]
        model = misreport.build_model(signaling(LOAN, "softmax", learners))
        model.step()
        cooled = 0.1 * math.exp(-0.1 * (1 + practice))
        assert model.learner.policy.tables.temperature == pytest.approx(cooled)
