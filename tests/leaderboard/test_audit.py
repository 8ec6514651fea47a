"""The fewest votes and voters: against brute force, and refitted by another library."""

from itertools import combinations, combinations_with_replacement, count, permutations, product

import numpy as np
import pandas as pd
import pytest

import misreport
from tests.leaderboard.tables import OPPOSITE, SHARES, SMALL, board, has_fit, likeliest, replayed

NAMES = ["p", "q", "r"]


def evalica_scores(frame):
    evalica = pytest.importorskip("evalica", reason="install the benchmark extra for evalica")
    sides = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    winners = frame["winner"].map(sides)
    weights = frame.get("weight", pd.Series(np.ones(len(frame)))).tolist()
    fit = evalica.bradley_terry(
        frame["left"], frame["right"], winners, weights=weights, tolerance=1e-7, limit=10_000
    )
    return fit.scores


def test_the_known_fewest_of_real_votes_replay_in_evalica(data):
    votes = pd.read_csv(data / "llmfao.csv")
    audit = misreport.audit(board({"path": data / "llmfao.csv"})).summary
    assert audit["verdict"] == "manipulable" and {"15", "47", "58"} <= {*audit["lone_voters"]}
    for kind, known in {"flip": 10, "drop": 13, "add": 11, "voters": 1}.items():
        witness = audit["fewest"][kind]
        assert witness["count"] <= known and witness["least_possible"] == (known == 1)
        assert (
            evalica_scores(replayed(votes, kind, witness)).idxmax() == witness["leader"] != "GPT 4"
        )
    lone = audit["fewest"]["voters"]
    assert {*votes["worker"][lone["rows"]].astype(str)} == {*lone["names"]}


@pytest.mark.slow
def test_the_known_fewest_of_arena_counts_replay_in_evalica(data):
    counts = pd.read_csv(data / "arena_counts.csv").set_axis(
        ["a", "b", "left", "right", "tie"], axis=1
    )
    votes = counts.melt(["a", "b"], var_name="winner", value_name="weight")
    votes = votes.rename(columns={"a": "left", "b": "right"})
    assert evalica_scores(votes).idxmax() == "chatgpt-4o-latest"
    fewest = misreport.audit(board({"path": data / "arena_counts.csv"})).summary["fewest"]
    assert fewest["voters"]["count"] is None
    for kind, known in {"flip": 198, "drop": 462, "add": 364}.items():
        changes = pd.DataFrame(fewest[kind]["changes"]).rename(columns={"votes": "weight"})
        assert changes["weight"].sum() == fewest[kind]["count"] <= known
        parts = [votes, changes.assign(weight=changes["weight"] * (1 if kind == "add" else -1))]
        parts += [changes.assign(winner=changes["winner"].map(OPPOSITE))] * (kind == "flip")
        both = pd.concat(parts)
        mirror = both.assign(left=both.right, right=both.left, winner=both.winner.replace(OPPOSITE))
        after = pd.concat([both, mirror]).groupby(["left", "right", "winner"])["weight"].sum()
        assert after.min() >= 0
        assert evalica_scores(after.reset_index()).idxmax() == fewest[kind]["leader"]
        assert fewest[kind]["leader"] != "chatgpt-4o-latest"


def is_passed(rows, leader):
    """By Zermelo's iteration, or where no fit exists, by who has a chain of wins over whom."""
    wins = np.zeros((3, 3))
    for left, right, winner in rows:
        pair = NAMES.index(left), NAMES.index(right)
        wins[pair] += SHARES[winner]
        wins[pair[::-1]] += 1 - SHARES[winner]
    reaches = np.linalg.matrix_power(np.eye(3) + wins, 2) > 0
    if (reaches[:, leader] & ~reaches[leader]).any():
        return True
    group = np.flatnonzero(reaches[:, leader])
    wins, strengths = wins[np.ix_(group, group)], np.ones(len(group))
    for _ in range(200 * (len(group) > 1)):
        strengths = wins.sum(axis=1) / ((wins + wins.T) / (strengths[:, None] + strengths)).sum(1)
    return strengths.max() > strengths[group == leader][0] * (1 + 1e-5)


def changed_tables(frame, kind, size):
    rows = list(frame[["left", "right", "winner"]].itertuples(index=False))
    if kind == "add":
        for pairs in combinations_with_replacement(permutations(NAMES, 2), size):
            yield rows + [(*pair, "left") for pair in pairs]
        return
    units = frame.groupby("voter").indices.values() if kind == "voters" else np.c_[frame.index]
    for group in combinations(units, size):
        own = np.concatenate(group)
        rest = [row for place, row in enumerate(rows) if place not in own]
        ways = {
            "drop": [[]],
            "flip": [[OPPOSITE.get(rows[place].winner, "tie") for place in own]],
            "voters": product(SHARES, repeat=len(own)),
        }
        for said in ways[kind]:
            yield rest + [(*rows[place][:2], w) for place, w in zip(own, said, strict=False)]


def tiny_tables(wanted):
    for seed in count():
        rng = np.random.default_rng(seed)
        pairs = np.sort([rng.choice(NAMES, 2, replace=False) for _ in range(12)])
        frame = pd.DataFrame(pairs, columns=["left", "right"]).assign(voter=np.arange(12) % 8)
        frame["winner"] = rng.choice(list(SHARES), 12, p=[0.7, 0.15, 0.15])
        if has_fit(frame) and np.diff(np.sort(likeliest(frame)))[-1] > 0.3:
            yield frame
            if not (wanted := wanted - 1):
                return


def check_against_brute_force(frame):
    fewest = misreport.audit(board(frame)).summary["fewest"]
    leader = NAMES.index(likeliest(frame).idxmax())
    for kind, witness in fewest.items():
        sizes = range(1, 13)
        works = (
            n for n in sizes if any(is_passed(t, leader) for t in changed_tables(frame, kind, n))
        )
        assert witness["count"] == next(works), kind
        assert witness["least_possible"]
        after = replayed(frame, kind, witness)[["left", "right", "winner"]]
        assert is_passed(after.itertuples(index=False), leader)


@pytest.mark.parametrize("frame", list(tiny_tables(2)))
def test_on_tiny_tables_the_fewest_are_those_of_brute_force(frame):
    check_against_brute_force(frame)


@pytest.mark.parametrize(("contestant", "place"), [("Model E", 2), ("Model B", 5)])
def test_a_named_contestant_is_moved_up_or_down(contestant, place):
    scenario = misreport.load(board(target={"contestant": contestant, "place": place}))
    votes = misreport.build_model(scenario).real.frame()
    audit = misreport.audit(scenario)
    assert f"move {contestant} from rank" in audit.findings[0]
    for kind, witness in audit.summary["fewest"].items():
        ranks = likeliest(replayed(votes, kind, witness)).rank(ascending=False)
        assert ranks[contestant] == witness["rank"]
        assert abs(witness["rank"] - audit.summary["rank"]) >= abs(place - audit.summary["rank"])


def test_a_witness_replays_for_a_function_that_depends_on_the_order_of_the_votes():
    def elo(votes):
        ratings = dict.fromkeys([*votes["left"], *votes["right"]], 0.0)
        for left, right, winner in votes[["left", "right", "winner"]].to_numpy():
            surprise = SHARES[winner] - 1 / (1 + np.exp(ratings[right] - ratings[left]))
            ratings[left] += 0.05 * surprise
            ratings[right] -= 0.05 * surprise
        return pd.Series(ratings)

    scenario = board(SMALL | {"contestants": 3, "voters": 8, "votes": 90}, mechanism=elo)
    votes = misreport.build_model(scenario).real.frame()
    for kind, witness in misreport.audit(scenario, budget=100).summary["fewest"].items():
        assert (
            elo(replayed(votes, kind, witness)).idxmax() == witness["leader"] != elo(votes).idxmax()
        )


def test_a_witness_under_a_cap_changes_the_capped_leader():
    scenario = board(mechanism="capped", mechanism_options={"cap": 10})
    votes = misreport.build_model(scenario).real.frame()
    audit = misreport.audit(scenario).summary
    for kind, witness in audit["fewest"].items():
        after = replayed(votes, kind, witness)
        loads = after.groupby("voter")["voter"].transform("size").fillna(1).to_numpy()
        assert likeliest(after, np.minimum(1, 10 / loads)).idxmax() != audit["contestant"]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"contestant": "Model a"}, "Did you mean 'Model A'"),
        ({"contestant": "Model F", "place": 7}, "only 6 contestants"),
        ({"contestant": "Model F", "place": 6}, "has rank 6 already"),
    ],
)
def test_an_impossible_target_gets_one_line(target, message):
    with pytest.raises(misreport.InputError, match=message):
        misreport.audit(board(target=target))
