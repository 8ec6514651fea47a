"""What each user policy of the signaling game does."""

import numpy as np
import pytest

import misreport
from tests.games import LOAN, signaling


def sent(policy, learner="credulous", payoffs=LOAN, rounds=60, **options):
    """The share of each message by type, over the last third of the rounds."""
    users = [{"policy": policy, "count": 300, "options": options}]
    agents = misreport.run(signaling(payoffs, users, learner, rounds=rounds)).agents
    late = agents[agents["round"] > 2 * rounds // 3]
    return late.groupby("truth")["report"].value_counts(normalize=True).unstack(fill_value=0)


class TestTruthful:
    @pytest.mark.parametrize(
        ("messages", "honest"), [(3, [0, 1, 2]), (2, [0, 0, 1]), (["c", "x", "a", "b"], [2, 3, 0])]
    )
    def test_it_sends_the_message_of_its_name_or_place(self, messages, honest):
        shares = sent("truthful", payoffs=LOAN | {"messages": messages, "types": list("abc")})
        assert shares.idxmax(axis=1).tolist() == honest and (shares.max(axis=1) == 1).all()


class TestBabble:
    def test_it_spreads_evenly_over_its_cheapest_messages(self):
        shares = sent("babble", payoffs=LOAN | {"message_cost": [1, 2, 1]})
        assert list(shares) == [0, 2] and shares.to_numpy() == pytest.approx(0.5, abs=0.05)


class TestBestResponse:
    def test_it_claims_the_best_type_unless_that_costs_too_much(self):
        assert list(sent("best-response")) == [2]
        shares = sent("best-response", payoffs=LOAN | {"message_cost": [0, 0, 1.5]})
        assert shares.idxmax(axis=1).tolist() == [0, 1, 2]


class TestEquilibrium:
    @pytest.mark.parametrize(("rank", "years"), [(1, [0, 2]), (2, [0, 3]), (6, [0, 0])])
    def test_it_plays_the_listed_equilibrium(self, rank, years):
        market = misreport.load("job-market").payoffs.model_dump(exclude_none=True)
        assert sent("equilibrium", payoffs=market, rank=rank).idxmax(axis=1).tolist() == years

    def test_a_rank_past_the_list_is_refused(self):
        with pytest.raises(misreport.InputError, match="rank: `solve` lists only 4 outcomes"):
            sent("equilibrium", rank=5)


class TestHedge:
    @pytest.mark.parametrize(
        ("discount", "eagerness", "share"),
        [(0.9, 20, 1), (0.9, 0, 1 / 3), (0, 6, 1 / (1 + 0.3679 + 0.1353))],
    )
    def test_its_chances_fall_exponentially_in_the_discounted_loss(
        self, discount, eagerness, share
    ):
        # The risky type loses 0.5, 1 and 0 by the three messages, where 3 is at stake.
        assert sent("hedge", discount=discount, eagerness=eagerness).loc[0, 2] == pytest.approx(
            share, abs=0.04
        )


class TestQLearning:
    @pytest.mark.parametrize("exploration", [0, 0.3])
    def test_it_finds_the_lie_and_explores_as_told(self, exploration):
        shares = sent("q-learning", exploration=exploration)
        assert shares[2].to_numpy() == pytest.approx(1 - exploration * 2 / 3, abs=0.04)

    @pytest.mark.parametrize(("rate", "moves_on"), [(0, False), (1, True)])
    def test_only_with_a_rate_does_it_notice_a_change(self, rate, moves_on):
        users = [{"policy": "q-learning", "options": {"rate": rate, "exploration": 0.0}}]
        events = [{"round": 60, "group": "learners", "policy": "ignore"}]
        payoffs = LOAN | {
            "probs": [0, 0.5, 0.5],
            "messages": ["type 1", "type 2"],
            "message_cost": [0, 0.5],
        }
        payoffs |= {"learner": [[0, 0, 0], [0, 9, -9], [0, 1, 3]]}
        rounds = misreport.run(
            signaling(payoffs, users, "credulous", rounds=120, events=events)
        ).rounds
        assert (rounds["user_regret"].iloc[-1] == 0) == moves_on


class TestRothErev:
    @pytest.mark.parametrize(("initial", "forgetting"), [(1.0, 0), (20.0, 0), (20.0, 0.2)])
    def test_it_follows_a_plain_urn(self, initial, forgetting):
        rng, late = np.random.default_rng(0), []
        for _ in range(400):
            urn = np.full(3, initial)
            for round_ in np.flatnonzero(rng.random(60) < 0.3):
                late += [urn[2] / urn.sum()] if round_ >= 40 else []
                message = rng.choice(3, p=urn / urn.sum())
                urn *= 1 - forgetting
                urn[message] += LOAN["user"][2][message] / 3
        shares = sent("roth-erev", initial=initial, forgetting=forgetting)
        assert shares.loc[2, 2] == pytest.approx(np.mean(late), abs=0.05)


class TestReplicator:
    @pytest.mark.parametrize("rate", [0.1, 0.5])
    def test_its_shares_solve_the_replicator_equation(self, rate):
        users = [{"policy": "replicator", "count": 20_000, "options": {"rate": rate}}]
        agents = misreport.run(signaling(LOAN, users, "credulous", rounds=5)).agents
        shares = agents.query("round == 5 and truth == 2")["report"].value_counts(normalize=True)
        weights = np.exp(5 * rate * np.array(LOAN["user"][2]) / 3)
        assert shares.sort_index().tolist() == pytest.approx(weights / weights.sum(), abs=0.02)


class TestSoftmax:
    @pytest.mark.parametrize(("temperature", "decay"), [(1.0, 0), (3.0, 0), (3.0, 0.1)])
    def test_its_chances_follow_the_payoffs_at_its_temperature(self, temperature, decay):
        shares = sent("softmax", rounds=150, rate=1.0, temperature=temperature, decay=decay)
        weights = np.exp(np.array(LOAN["user"][2]) / temperature)
        expected = [0, 0, 1] if decay else weights / weights.sum()
        assert shares.loc[2].reindex(range(3), fill_value=0).tolist() == pytest.approx(
            expected, abs=0.04
        )

    @pytest.mark.parametrize(("rate", "best"), [(0, 1 / 3), (0.5, 1)])
    def test_it_learns_only_with_a_rate(self, rate, best):
        assert sent("softmax", rate=rate).loc[2, 2] == pytest.approx(best, abs=0.15)
