"""With stakes, what the lender gets is told in profit."""

import re
from pathlib import Path

import pytest

import misreport
from tests.sim.test_lending import BELIEVED, HONEST, lending

SMALL = misreport.load("loan-scoring", {"prior.draws": 200}, rounds=20, replications=3)
DISTANCE = re.compile(r"\b(loses|save|utility|hurts|helps|distance)\b")


@pytest.mark.parametrize("command", ["solve", "run", "compare", "audit", "remedy"])
def test_no_sentence_or_title_measures_the_lender_in_distance(command):
    result = getattr(misreport, command)(SMALL)
    titles = [figure.finding for figure in misreport.figures(result).values()]
    assert not [text for text in result.findings + titles if DISTANCE.search(text)]
    assert "winners-and-losers" not in misreport.figures(result)


def test_what_a_leak_would_earn_is_what_so_much_distance_costs_in_profit():
    solved = misreport.solve(SMALL)
    (said,) = re.findall(
        r"would earn about ([\d.]+) more per application", " ".join(solved.findings)
    )
    ways, held = solved.summary["ways"], solved.summary["held_out"]
    # Play in equilibrium shows what a squared distance from the honest models costs.
    rate = (ways["naive"]["profit"] - ways["strategic"]["profit"]) / held["learner_loss"]
    assert float(said) == pytest.approx(rate * held["learner_regret"], rel=0.3)


def test_a_remedy_that_earns_as_much_as_honesty_is_not_said_to_hurt(tmp_path, monkeypatch):
    guide = (Path(__file__).parents[2] / "docs" / "lending.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", guide, re.S)[1], {})
    scenario = lending("loans.csv", rounds=50, users=[{"count": 200}], **{"stakes.segments": []})
    compared = misreport.compare(scenario, replications=3)
    profits = compared.runs.groupby("arm")["profit"].mean()
    assert profits["remedy"] == pytest.approx(profits["naive"], abs=5e-4)
    assert "hurts" not in compared.findings[0]
    assert re.search("then (costs it nothing|makes no clear difference)", compared.findings[0])


def test_arms_of_ones_own_are_compared_in_profit():
    arms = [{"name": "honest", "set": HONEST}, {"name": "believed", "set": BELIEVED}]
    compared = misreport.compare(lending(arms=arms, rounds=20), replications=3)
    honest, believed = compared.runs.groupby("arm", sort=False)["profit"].mean()
    cost = f"believed costs the learner about {100 * (1 - believed / honest):.2g}% of its profit"
    assert f"Compared with honest, {cost}" in compared.findings[0]
