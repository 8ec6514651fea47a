"""The mechanisms, the intervals and the voters who stand out."""

import numpy as np
import pandas as pd
import pytest

import misreport
from benchmarks.rigging import covered
from misreport.games.leaderboard.profiles import profile_of
from misreport.testing import check
from tests.leaderboard.tables import OPPOSITE, SHARES, SMALL, board, likeliest


def votes_of(**keys):
    return profile_of(misreport.load(board(SMALL | keys))).votes.frame()


def scores(votes, **keys):
    ranking = misreport.solve(board(votes, **keys)).summary["ranking"]
    return {name: row["score"] for name, row in ranking.items()}


@pytest.mark.parametrize(
    ("name", "known"),
    [
        ("llmfao.csv", [("GPT 4", 0.99087), ("Platypus-2", 0.64731), ("Dolly v2 (3B)", -0.88846)]),
        ("arena_counts.csv", [("chatgpt", 1.17392), ("gemini", 1.07758), ("llama-13b", -1.79820)]),
    ],
)
def test_the_known_scores_of_real_votes(name, known, data):
    found = list(scores({"path": data / name}).items())
    for (contestant, score), (start, wanted) in zip([*found[:2], found[-1]], known, strict=True):
        assert contestant.startswith(start) and score == pytest.approx(wanted, abs=1e-5)


def test_each_mechanism_follows_its_definition():
    votes = votes_of(voters=12, votes=300)
    loads = votes.groupby("voter")["voter"].transform("size")
    won = votes["winner"].map(SHARES)
    rates = pd.concat([won, 1 - won]).groupby([*votes["left"], *votes["right"]]).mean()
    own = pd.DataFrame([likeliest(rows, penalty=1) for _, rows in votes.groupby("voter")])
    for keys, wanted in (
        ({"mechanism": "win-rate"}, np.log(rates / (1 - rates))),
        ({"mechanism": "median"}, own.median()),
        (
            {"mechanism": "capped", "mechanism_options": {"cap": 10}},
            likeliest(votes, np.minimum(1, 10 / loads.to_numpy())),
        ),
    ):
        assert scores(votes, **keys) == pytest.approx(dict(wanted - wanted.mean()), abs=1e-4)


def test_a_promoter_and_a_contrarian_stand_out_and_are_screened_out():
    votes = votes_of(voters=60, votes=6000)
    promoter, contrarian = votes["voter"].value_counts().index[[3, 4]]
    for side in ("left", "right"):
        votes.loc[(votes["voter"] == promoter) & (votes[side] == "Model E"), "winner"] = side
    theirs = votes["voter"] == contrarian
    votes.loc[theirs, "winner"] = votes["winner"][theirs].replace(OPPOSITE)
    found = misreport.solve(board(votes)).summary["standouts"]
    habits = {each["voter"]: each["contestant"] for each in found}
    assert habits == {str(promoter): "Model E", str(contrarian): None}
    rest = likeliest(votes[~votes["voter"].isin([promoter, contrarian])])
    screened = scores(votes, mechanism="screened", mechanism_options={"level": 0.001})
    assert screened == pytest.approx(dict(rest), abs=1e-3)


def test_a_camp_that_pulls_the_fit_towards_itself_is_still_noticed_in_most_tables():
    leaning, noticed = dict(zip("CDEFGH", [-1, -2, -3, -2.5, -1.5, 5], strict=True)), []
    for seed in range(12):
        votes = votes_of(contestants=10, voters=60, votes=2000, seed=seed)
        camp = votes["voter"].value_counts().index[2:14:2]
        left, right = (votes[side].str[-1].map(leaning).fillna(0) for side in ("left", "right"))
        lies = votes["voter"].isin(camp) & (left != right)
        votes.loc[lies, "winner"] = np.where(left > right, "left", "right")[lies]
        found = {int(each["voter"]) for each in misreport.solve(board(votes)).summary["standouts"]}
        assert found <= set(camp)
        noticed.append(bool(found))
    assert np.mean(noticed) > 0.5


def test_a_long_ranking_is_shown_whole_or_cut_once():
    solved = misreport.solve(board(SMALL | {"contestants": 25}))
    assert len(solved.panels()[0].rows) == 25
    assert (
        solved.panels()[0]
        .shortened(20)
        .shortened(12)
        .note.endswith("bradley-terry. The first 12 of 25; --json has all.")
    )


def test_intervals_cover_where_a_voters_votes_are_correlated_only_if_voters_are_known():
    """The true scores are all but equal, which is the hardest case for ranks."""
    case = 5, 40, 1500, 0.01, 1.0
    known, unknown = (
        np.mean([covered(case, seed, by_voter, 100) for seed in range(30)], axis=0)
        for by_voter in (True, False)
    )
    assert known[0] >= 0.9 and 0.88 <= known[1] < 1 and known[2] <= 0.1
    assert unknown[0] < 0.6 and unknown[1] < 0.7


def test_intervals_of_independent_votes_are_the_usual_ones():
    counts = pd.DataFrame({"left": ["p"], "right": ["q"], "left_wins": [600], "right_wins": [400]})
    first = misreport.solve(board(counts, resamples=1000)).summary["ranking"]["p"]
    margin = 1.96 * (1 / 600 + 1 / 400) ** 0.5 / 2
    assert first["score_high"] - first["score"] == pytest.approx(margin, rel=0.07)
    assert first["rank_low"] == first["rank_high"] == 1


def test_a_function_of_your_own_ranks_is_audited_and_keeps_the_contract():
    def net_wins(votes):
        won = votes["winner"].map(SHARES) - 0.5
        return won.groupby(votes["left"]).sum().sub(won.groupby(votes["right"]).sum(), fill_value=0)

    votes = votes_of(contestants=3, voters=10, votes=90)
    wanted = net_wins(votes).sort_values(ascending=False)
    assert scores(votes, mechanism=net_wins) == pytest.approx(dict(wanted))
    flips = misreport.audit(board(votes, mechanism=net_wins), budget=100).summary["fewest"]["flip"]
    assert flips["count"] == (wanted.iloc[0] - wanted.iloc[1]) // 2 + 1
    check(misreport.Ranker.find("net_wins"))


def test_the_contract_catches_a_mechanism_that_ignores_counts():
    class Rows(misreport.Ranker):
        def scores(self, votes):
            won = votes.answers - 0.5
            return np.bincount(votes.left, won, 4) - np.bincount(votes.right, won, 4)

    with pytest.raises(AssertionError, match="must count `counts` times"):
        check(Rows)


@pytest.mark.parametrize(
    ("mechanism", "message"),
    [
        ("capped", "needs to know who voted"),
        (lambda votes: {"Model A": 1}, "a finite score to each of the 6"),
        (lambda votes: [1, 2], "a Series or a dict"),
    ],
)
def test_a_mechanism_that_cannot_rank_gets_one_line(mechanism, message):
    with pytest.raises(misreport.InputError, match=message):
        scores(votes_of().drop(columns="voter"), mechanism=mechanism)
