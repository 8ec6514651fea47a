"""Scenario files and result folders of every released format still open, whole.

The files under tests/formats are never edited: they are what users hold.
"""

import json
import shutil
from pathlib import Path

import pytest

import misreport
from misreport.version import FORMAT

FORMATS = Path(__file__).with_name("formats")
# Release 1.0 got these wrong; tests/sim/test_numbers.py holds their right values.
CORRECTED = ("information", "learner_regret", "user_regret")
KEPT = [
    FORMATS / str(version) / game
    for version in range(1, FORMAT + 1)
    for game in ("cheap-talk", "vote", "labeling")
]
pytestmark = pytest.mark.parametrize(
    "kept", KEPT, ids=lambda path: f"{path.parent.name}-{path.name}"
)


def test_a_scenario_file_still_gives_its_result(kept):
    stored = json.loads((kept / "summary.json").read_text("utf-8"))
    for scenario in (kept.with_suffix(".toml"), kept / "scenario.toml"):
        summary = misreport.run(scenario).summary
        figures = {key: value for key, value in stored.items() if isinstance(value, float)}
        figures = {key: value for key, value in figures.items() if key not in CORRECTED}
        assert {key: summary[key] for key in figures} == pytest.approx(figures)
        assert stored.keys() <= summary.keys()


def test_a_result_folder_still_opens_and_is_drawn(kept, tmp_path):
    result = misreport.read(shutil.copytree(kept, tmp_path / "kept"))
    summary = result.summary
    assert len(result.rounds) == summary["rounds"]
    assert len(result.agents) == summary["rounds"] * summary["agents"]
    assert result.findings and result.panels() and misreport.figures(result)
    assert summary["title"] in misreport.report(result).read_text("utf-8")
