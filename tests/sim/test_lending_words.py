"""With stakes, what the lender gets is told in profit."""

import re
from pathlib import Path

import pytest

import misreport
from tests.sim.test_lending import BELIEVED, HONEST, lending
from tests.views.drawn import texts

SMALL = misreport.load("loan-scoring", {"prior.draws": 200}, rounds=20, replications=3)
DISTANCE = re.compile(r"\b(loses|save|utility|hurts|helps|distance)\b")


@pytest.mark.parametrize("command", ["solve", "run", "compare", "audit", "remedy"])
@pytest.mark.slow
def test_no_sentence_or_title_measures_the_lender_in_distance(command):
    result = getattr(misreport, command)(SMALL)
    titles = [figure.finding for figure in misreport.figures(result).values()]
    assert not [text for text in result.findings + titles if DISTANCE.search(text)]
    assert "winners-and-losers" not in misreport.figures(result)


NAMED = {"users.name": "shops", "learners.name": "the agency"}


@pytest.mark.parametrize("keys", [{"noise": 0.1}, {"bias_side": "learner"}])
def test_headings_and_figures_call_the_players_by_the_scenarios_names(keys):
    scenario = misreport.load("loan-scoring", NAMED | keys | {"prior.draws": 20})
    result = misreport.solve(scenario)
    said = [text for panel in result.panels() for text in (panel.title, *panel.columns, panel.note)]
    said += [row[0] for panel in result.panels() for row in panel.rows]
    said += [text for figure in misreport.figures(result).values() for text in texts(figure)]
    assert "shops" in " ".join(said)
    assert not [text for text in said if re.search(r"\b(user|learner)", text, re.IGNORECASE)]


def test_on_the_guides_table_compare_says_to_ask_for_nothing(tmp_path, monkeypatch):
    guide = (Path(__file__).parents[2] / "docs" / "lending.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", guide, re.S)[1], {})
    scenario = lending("loans.csv", rounds=5, users=[{"count": 200}], **{"stakes.segments": []})
    compared = misreport.compare(scenario, replications=3)
    profits = compared.runs.groupby("arm")["profit"].mean()
    assert profits["remedy"] == pytest.approx(profits["naive"])
    assert "Ask for no reports" in compared.findings[0] and "hurts" not in compared.findings[0]


def test_arms_of_ones_own_are_compared_in_profit():
    arms = [{"name": "honest", "set": HONEST}, {"name": "believed", "set": BELIEVED}]
    compared = misreport.compare(
        lending(arms=arms, rounds=20, **{"bias.approvals": 0.2}), replications=3
    )
    honest, believed = compared.runs.groupby("arm", sort=False)["profit"].mean()
    cost = f"believed costs the learner about {100 * (1 - believed / honest):.2g}% of its profit"
    assert f"Compared with honest, {cost}" in compared.findings[0]
