"""Aggregators with crowd-kit's interface get the known items, and fail in one line."""

import numpy as np
import pandas as pd
import pytest

import misreport
from misreport import Aggregator, InputError
from tests.crowd.test_mechanisms import dense

STRESS = {"mechanisms": ["majority"], "attacks": ["flip"], "shares": [0.3]}


def scenario(mechanism, gold):
    profile = {"generator": "skills", "items": 60, "labelers": 20, "per_item": 3}
    keys = {"profile": profile, "mechanism": mechanism, "gold": gold, "stress": STRESS}
    return misreport.load({"game": "crowd", **keys}, replications=2)


def crowd_kit(name):
    return getattr(pytest.importorskip("crowdkit.aggregation"), name)()


class CountsKnown:
    """Gives every item the class 1 if it was handed known items, and otherwise 0."""

    def fit_predict(self, data, skills=None, true_labels=None):
        return pd.Series(int(true_labels is not None), data["task"].unique())


def test_optional_known_items_are_passed_when_there_are_any_and_not_missed_otherwise():
    mechanism = Aggregator.create(Aggregator.wrapping(CountsKnown()))
    for known, last in (([0, -1], 1), ([-1, -1], 0)):
        assert mechanism.aggregate(dense([[0, 0]], 2, known)).chances[1].argmax() == last
    assert not misreport.run(scenario(CountsKnown(), 0)).summary["warnings"]


@pytest.mark.filterwarnings("ignore:::crowdkit")
def test_crowd_kits_dawid_skene_learns_from_known_items_that_the_majority_lies():
    truth = np.arange(40) % 2
    known = np.where(np.arange(40) < 30, truth, -1)
    mechanism = Aggregator.create(Aggregator.wrapping(crowd_kit("DawidSkene")))
    outcome = mechanism.aggregate(dense([truth, 1 - truth, 1 - truth], 2, known))
    assert outcome.agreement(truth) == 1


def test_crowd_kits_gold_majority_vote_says_what_it_lacks():
    fitter = crowd_kit("GoldMajorityVote")
    with pytest.raises(InputError, match="Set `gold` above 0"):
        misreport.solve(scenario(fitter, 0))
    with pytest.raises(InputError, match=r"No known item was met by \d+ labelers") as caught:
        misreport.compare(scenario(fitter, 0.02), jobs=1)
    assert "\n" not in str(caught.value)


class Fails:
    def fit_predict(self, data):
        raise ValueError("no\ngood")


def test_a_failure_is_one_line():
    with pytest.raises(
        InputError, match=r"'Fails' failed at .*foreign.py:\d+ \(ValueError: no good\)"
    ) as caught:
        misreport.solve(scenario(Fails(), 0))
    assert caught.match("choose another mechanism")
