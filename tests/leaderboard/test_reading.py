"""Votes are read in their usual spellings, and what is doubtful gets one line."""

import numpy as np
import pandas as pd
import pytest

import misreport
from tests.leaderboard.tables import board, likeliest, replayed, table

VOTES = table(
    *("ox yak left", "yak ox right", "ox yak right", "yak elk left", "elk yak tie"),
    *("elk ox right", "ox elk left", "elk ox left", "yak elk left", "ox yak left"),
)
NAMED = np.select(
    [VOTES.winner == "left", VOTES.winner == "right"], [VOTES.left, VOTES.right], "tie"
)
ARENA = {"left": "model_a", "right": "model_b", "tie": "tie (bothbad)"}
SIDES = VOTES[["left", "right"]]
COUNTS = pd.crosstab([VOTES.left, VOTES.right], VOTES.winner).set_axis(
    ["left_wins", "right_wins", "ties"], axis=1
)
SPELLINGS = {
    "plain": (VOTES, {}),
    "arena": (VOTES.replace(ARENA).rename(columns=ARENA).assign(question_id=range(10)), {}),
    "names": (VOTES.assign(winner=NAMED), {}),
    "capitals": (VOTES.assign(winner=VOTES.winner.str.upper()).rename(columns=str.title), {}),
    "numbered too": (VOTES.assign(model_x=1, model_y=2), {}),
    "counts": (COUNTS.reset_index(), {}),
    "a count a row": (VOTES.value_counts().reset_index(), {}),
    "one-hot": (
        SIDES.rename(columns=ARENA).join(
            pd.get_dummies(VOTES.winner.replace(ARENA | {"tie": "tie"}), "winner", dtype=int)
        ),
        {},
    ),
    "home and away": (
        VOTES.replace({"left": "H", "right": "A", "tie": "D"}).set_axis(
            ["HomeTeam", "AwayTeam", "Result"], axis=1
        ),
        {},
    ),
    "goals": (
        SIDES.set_axis(["home_team", "away_team"], axis=1).assign(
            home_score=VOTES.winner.map({"left": 7, "tie": 1, "right": 0}), away_score=1
        ),
        {},
    ),
    "winner, loser and draw": (
        pd.DataFrame(
            {
                "winner": VOTES.left.where(VOTES.winner != "right", VOTES.right),
                "loser": VOTES.right.where(VOTES.winner != "right", VOTES.left),
                "draw": VOTES.winner == "tie",
            }
        ),
        {},
    ),
    "swapped, with words": (
        VOTES,
        {"left": "right", "right": "left", "words": {"left": "right", "right": "left"}},
    ),
    "own words": (
        VOTES.replace({"left": "1", "right": "2", "tie": "0"}).set_axis(["p", "q", "r"], axis=1),
        {"left": "p", "right": "q", "winner": 2, "words": {"left": 1, "right": 2, "tie": 0}},
    ),
}


def scores(profile, **keys):
    ranking = misreport.solve(board(profile, **keys)).summary["ranking"]
    return {name: row["score"] for name, row in ranking.items()}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same_scores_from_a_file_and_a_dataframe(spelling, tmp_path):
    frame, keys = SPELLINGS[spelling]
    frame.to_csv(tmp_path / "votes.csv", index=False)
    for path in (frame, tmp_path / "votes.csv"):
        assert scores({"path": path, **keys}) == pytest.approx(dict(likeliest(VOTES)), abs=1e-5)


def test_a_file_without_a_header_loses_no_vote(tmp_path):
    VOTES.to_csv(tmp_path / "votes.csv", index=False, header=False)
    found = scores({"path": tmp_path / "votes.csv", "left": 0, "right": 1, "winner": 2})
    assert found == pytest.approx(dict(likeliest(VOTES)), abs=1e-5)


def test_a_table_of_winners_and_losers():
    decisive = VOTES[VOTES.winner != "tie"].pipe(lambda f: pd.concat([f, table("elk yak left")]))
    winners = np.where(decisive.winner == "left", decisive.left, decisive.right)
    losers = np.where(decisive.winner == "left", decisive.right, decisive.left)
    found = scores(pd.DataFrame({"chosen": winners, "rejected": losers}))
    assert found == pytest.approx(dict(likeliest(decisive)), abs=1e-5)


def test_contestants_called_a_and_b_are_not_taken_for_sides():
    votes = table("A B A", "B A A", "B A A", "A B B")
    with pytest.raises(misreport.InputError, match="may be a side or a contestant"):
        scores(votes)
    assert scores({"path": votes, "words": {"tie": "tie"}})["A"] == pytest.approx(np.log(3) / 2)
    assert scores({"path": votes, "words": {"left": "A", "right": "B"}})["B"] > 0


@pytest.mark.parametrize(
    ("votes", "keys", "message"),
    [
        (table("a1 b1 left", "b1 a1 left", "c1 a1 left"), {}, "c1 never lost to the others"),
        (table("a1 b1 left", "b1 a1 left", "c1 a1 right"), {}, "c1 never beat the others"),
        (table("p q tie", "r s tie", "s t tie"), {}, "p, q never met the other 3"),
        (table("p q left", "q p left", "p q maybe"), {}, "row 3: the winner 'maybe' is not"),
        (table("p q p", "q p q", "p q r", "r p r"), {}, "row 3: the winner 'r' is not"),
        (table("p q 1", "q p 0"), {}, "row 1: the winner '1' is not"),
        (table("p p left", "q q tie"), {}, "no vote between two different contestants"),
        (VOTES.assign(winner=[None, *VOTES.winner[1:]]), {}, "row 1: no winner"),
        (VOTES.assign(user=1, judge=2), {}, "any of user, judge may be the voter"),
        (VOTES.assign(count=0.5), {}, "row 1: column 'count' needs a whole number"),
        (VOTES.assign(n=range(10)), {}, "column 'n' may say how many votes"),
        (SPELLINGS["arena"][0], {"left": "model_b", "right": "model_a"}, "Exchange them"),
        (COUNTS.reset_index(), {"left": "right", "right": "left"}, "Exchange them"),
        (SPELLINGS["winner, loser and draw"][0].assign(draw=3.2), {}, "whether the vote is a tie"),
        (
            SPELLINGS["goals"][0].assign(away_score=[None, *[1] * 9]),
            {},
            "row 1: a score is missing",
        ),
        (COUNTS.reset_index().assign(ties=-1), {}, "column 'ties' needs a whole number"),
        (VOTES.set_axis(["p", "q", "r"], axis=1), {}, "Set `left`, `right` and `winner`"),
        (VOTES, {"left": "left", "right": "left"}, "are both column 'left'"),
        (VOTES.assign(other=1), {"ties": "other"}, "`ties` does not go with `winner`"),
    ],
)
def test_a_doubtful_table_gets_one_line(votes, keys, message):
    with pytest.raises(misreport.InputError, match=message) as refusal:
        scores({"path": votes, **keys})
    assert "\n" not in str(refusal.value)


def test_a_second_column_of_ties_is_not_dropped_in_silence():
    solved = misreport.solve(board(COUNTS.reset_index().assign(ties_bothbad=1)))
    assert "'ties_bothbad' is not read" in solved.summary["warnings"][0]


def test_a_lead_is_called_sure_only_if_the_voters_are_known():
    votes = pd.concat([table("p q left", "p q left", "p q left", "p q right")] * 50)
    blind, known = (
        misreport.solve(board(each, resamples=100)).findings[0]
        for each in (votes, votes.assign(judge_hash=np.arange(200) % 41))
    )
    assert "chance, unless a few voters" in blind and "too large to be chance." in known


def test_smoothing_ranks_an_unbeaten_contestant_first_and_is_unsure_of_it():
    votes = table("p q left", "p q left", "p q left")
    ranking = misreport.solve(board(votes, smoothing=1, resamples=200)).summary["ranking"]
    assert ranking["p"]["score"] == pytest.approx(np.log(3.5 / 0.5) / 2)
    assert (ranking["p"]["rank"], ranking["p"]["rank_high"], ranking["p"]["votes"]) == (1, 2, 3)


def test_with_only_ties_all_share_first_place_and_there_is_no_leader_to_change():
    ties = board(table("p q tie", "q r tie", "r p tie"), resamples=100)
    solved = misreport.solve(ties)
    rows = solved.summary["ranking"].values()
    assert {(r["score"], r["rank"], r["rank_low"], r["rank_high"]) for r in rows} == {(0, 1, 1, 3)}
    assert "p, q, r share first place" in solved.findings[0]
    with pytest.raises(misreport.InputError, match="no leader to change"):
        misreport.audit(ties)


def test_rows_left_out_keep_the_others_positions(tmp_path):
    votes = pd.concat([table("ox ox left", "elk ox left", "elk elk tie"), VOTES])
    votes.to_csv(tmp_path / "votes.csv", index=False)
    audit = misreport.audit(board({"path": tmp_path / "votes.csv", "drop_rows": [3]})).summary
    assert "left out rows 2, 4, in which a contestant meets itself" in audit["warnings"][0]
    flipped = replayed(votes, "flip", audit["fewest"]["flip"])[3:]
    assert likeliest(VOTES).idxmax() == "ox" != likeliest(flipped).idxmax()
