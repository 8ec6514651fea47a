"""An audit's verdict covers every smaller coalition and every draw."""

import numpy as np
import pytest

import misreport
from misreport.mechanisms.classification.audit import PollStage
from misreport.mechanisms.incentives.verdicts import judge_up_to
from tests.games import labeling
from tests.mechanisms.test_audit import gaining_groups
from tests.mechanisms.test_manipulation import random_game
from tests.mechanisms.test_rules import explicit

LABELS = [[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1], [1, 1, 1, 1, 1, 1], [1, 1, 0, 1, 1, 0]]
ROWS = [[0, 1, 1, 0, 1, 1], [1, 0, 0, 1, 0, 1], [0, 0, 0, 0, 0, 0], [0, 0, 0, 1, 1, 1]]


def test_what_one_or_two_can_do_up_to_three_can_and_each_lie_is_listed_once():
    result = misreport.audit(labeling(LABELS, ROWS), coalition=3)
    erm = result.to_dict()["mechanisms"]["erm"]
    assert {found["verdict"] for found in (erm, *erm["coalitions"].values())} == {"manipulable"}
    assert min(erm["coalitions"]["3"]["witness"]["gains"]) > 0
    lies = next(panel.rows for panel in result.panels() if "lies" in panel.title)
    assert len(set(lies)) == len(lies)


@pytest.mark.parametrize("name", ["erm", "crd"])
def test_a_larger_coalition_never_makes_a_verdict_safer(name):
    rng, rule, inherited = np.random.default_rng(0), misreport.Mechanism.create(name), 0
    for _ in range(40):
        rows = rng.integers(2, size=(5, 4))
        truth, honest, weights = random_game(rng, explicit(rows), "whole", 4)
        gains = [bool(gaining_groups(name, rows, truth, honest, weights, n)) for n in (1, 2, 3)]
        expected = ["manipulable" if any(gains[:n]) else "strategyproof" for n in (1, 2, 3)]
        found = judge_up_to(PollStage(rule, truth, honest), 3)
        assert [each.verdict for each in found] == expected
        inherited += any(gains) and not gains[-1]
    assert inherited or name != "erm"


def test_an_unfinished_search_of_lone_liars_leaves_coalitions_undecided():
    scenario = {**labeling(np.ones((3, 60)), []), "concepts": {"kind": "schedules"}}
    erm = misreport.audit(scenario, coalition=2).to_dict()["mechanisms"]["erm"]
    assert erm["verdict"] == erm["coalitions"]["2"]["verdict"] == "undecided"


def test_a_lie_in_a_later_draw_decides_the_verdict_and_leads_the_findings():
    result = misreport.audit("facility-location")
    erm = result.summary["mechanisms"]["erm"]
    lie = erm["witness"]
    assert erm["verdict"] == "manipulable" and 0 < erm["manipulable_share"] < 1 < lie["draw"]
    assert (
        result.findings[0].startswith("Under erm") and f"draw {lie['draw']}" in result.findings[0]
    )
    assert result.sketch["committee"]["chosen"]["words"] == lie["after"]
    # The lie pays in a plain run of the same draws.
    model = misreport.build_model("facility-location")
    for _ in range(lie["draw"]):
        model.step()
    truth = model.truth
    lying = truth.replacing(np.array(lie["agents"]), np.array(lie["reports"]))
    gains = truth.costs.of(truth.best) - truth.costs.of(lying.best)
    assert gains[lie["agents"]] == pytest.approx(lie["gains"])


@pytest.mark.slow
def test_coalitions_are_searched_in_every_draw():
    def pairs(draws):
        scenario = misreport.load("facility-location", replications=draws)
        rules = misreport.audit(scenario, coalition=2).to_dict()["mechanisms"]
        return rules["erm"]["coalitions"]["2"]

    assert pairs(1)["verdict"] == "strategyproof" and pairs(10)["verdict"] == "manipulable"
