"""Every known value of the remedies, through the public API."""

import json
from pathlib import Path

import numpy as np
import pytest

import misreport
from misreport.mechanisms.signaling import tracing
from tests.games import signaling
from tests.oracles import remedies

KNOWN = json.loads(Path(__file__).with_name("remedies_values.json").read_text("utf-8"))
CHECKS = {"cost": 0.05, "fine": 1}
LEARNERS = ("babbling", "talk", "mediator", "trust", "menu", "commitment")


def solved(probs, user, learner):
    payoffs = {"probs": probs, "user": user, "learner": learner}
    return misreport.remedy(signaling(payoffs, checks=CHECKS)).summary["remedies"]


@pytest.mark.parametrize("name", KNOWN)
def test_known_values_hold(name):
    known = KNOWN[name]
    found = solved(known["probs"], known["user"], known["learner"])
    for key, utility in known["learner_utility"].items():
        remedy = found[key.partition(",")[0]]
        assert remedy["learner_utility"] == pytest.approx(utility, abs=1e-9)
        assert remedy["status"] == "exact" or (key == "talk" and len(known["probs"]) > 4)
    wanted = known["user_utility_under_persuasion"]
    assert found["persuasion"]["user_utility"] == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("five types, bias 0.2", {"bias": 0.2}),
        ("five types, bias grows with the type", {"bias": 0, "slope": 0.6}),
    ],
)
def test_the_generator_makes_the_known_games(name, options):
    payoffs = {"generator": "linear-bias", "types": 5, "actions": 5, **options}
    found = misreport.remedy(signaling(payoffs)).summary["remedies"]
    for key in LEARNERS:
        assert found[key]["learner_utility"] == pytest.approx(KNOWN[name]["learner_utility"][key])


@pytest.mark.parametrize("batch", range(5))
@pytest.mark.slow
def test_random_games_agree_with_the_checker_and_keep_the_orderings(batch, monkeypatch):
    """Twenty games a batch. Every other has small whole payoffs, and so many ties."""
    monkeypatch.setattr(tracing, "STARTS", 3)
    rng = np.random.default_rng(batch)
    for number in range(20):
        shape, is_tied = (2, *rng.integers(2, 6, 2)), number % 2
        user, learner = (
            rng.integers(-2, 3, shape).astype(float) if is_tied else rng.normal(size=shape)
        )
        weights = rng.integers(1, 3, len(user)) if is_tied else rng.dirichlet(np.ones(len(user)))
        game = weights / weights.sum(), user, learner
        found = solved(*game)
        wanted = {name: getattr(remedies, name)(*game) for name in (*LEARNERS, "persuasion")}
        # The checker knows only pure equilibria. The mediator bounds the mixed ones from above.
        assert found["talk"]["learner_utility"] >= wanted.pop("talk")[0] - 1e-9
        assert found["talk"]["status"] == "exact" or max(user.shape) > 4
        for name, utilities in (
            wanted | {"spot-checks": remedies.spot_checks(*game, 0.05, 1)}
        ).items():
            got = found[name]["learner_utility"], found[name]["user_utility"]
            # With ties, only the side that a remedy serves has one right value.
            sides = slice(1, 2) if name == "persuasion" else slice(1)
            sides = sides if is_tied else slice(2)
            assert got[sides] == pytest.approx(utilities[sides], abs=1e-6), (name, game)
            assert found[name]["status"] == "exact"
        assert_ordered(found)


def assert_ordered(found):
    if all(len(answer) == 1 for answer in found["talk"]["rule"].get("answers", {}).values()):
        assert found["talk"]["learner_utility"] <= found["menu"]["learner_utility"] + 1e-8
    for chain in (
        ("babbling", "talk", "mediator", "commitment", "spot-checks"),
        ("menu", "commitment"),
        ("trust", "cap", "menu"),
    ):
        utilities = [found[name]["learner_utility"] for name in chain if name in found]
        assert (np.diff(utilities) >= -1e-8 * np.abs(utilities).max()).all(), (chain, utilities)
