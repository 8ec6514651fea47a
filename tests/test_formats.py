"""Scenario files and result folders of every released format still open, whole.

The files under tests/formats are never edited: they are what users hold.
"""

import json
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import tomli_w

import misreport
from misreport.base.version import FORMAT
from misreport.sim.results import plain

FORMATS = Path(__file__).with_name("formats")
# Release 1.0 got these wrong; tests/sim/test_numbers.py holds their right values.
CORRECTED = ("information", "learner_regret", "user_regret")
AGAIN = ("-run", "-solve", "-remedy")  # the commands that are quick to repeat
KEPT = [FORMATS / "1" / game for game in ("cheap-talk", "vote", "labeling")]
FOLDERS = sorted(path.parent for path in FORMATS.rglob("summary.json"))


def each(paths):
    paths = sorted(FORMATS.glob(paths)) if isinstance(paths, str) else paths
    assert paths
    return pytest.mark.parametrize("kept", paths, ids=lambda p: p.relative_to(FORMATS).as_posix())


def entries(value, place=()):
    """Everything in some JSON, by its place. Types are kept, because True == 1 == 1.0."""
    if isinstance(value, dict | list):
        yield place, (list, len(value)) if isinstance(value, list) else (dict, None)
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from entries(part, (*place, key))
    else:
        yield place, (type(value), value)


def numbers(summary):
    """Every real number of a summary but its timings, by its place."""
    for place, (kind, value) in entries(summary):
        if kind is float and not any("seconds" in str(key) for key in place):
            yield place, value


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@each(KEPT)
def test_a_scenario_file_still_gives_its_result(kept):
    stored = json.loads((kept / "summary.json").read_text("utf-8"))
    for scenario in (kept.with_suffix(".toml"), kept / "scenario.toml"):
        summary = misreport.run(scenario).summary
        figures = {key: value for key, value in stored.items() if isinstance(value, float)}
        figures = {key: value for key, value in figures.items() if key not in CORRECTED}
        assert {key: summary[key] for key in figures} == pytest.approx(figures)
        assert stored.keys() <= summary.keys()


@each(KEPT)
def test_a_result_folder_still_opens_and_is_drawn(kept, tmp_path):
    result = misreport.read(shutil.copytree(kept, tmp_path / "kept"))
    summary = result.summary
    assert len(result.rounds) == summary["rounds"]
    assert len(result.agents) == summary["rounds"] * summary["agents"]
    assert result.findings and result.panels() and misreport.figures(result)
    assert summary["title"] in misreport.report(result).read_text("utf-8")


@each(FOLDERS)
def test_reading_a_folder_loses_no_key_or_value_and_changes_no_file(kept):
    before = contents(kept)
    result = misreport.read(kept)
    summary, sketch = (json.loads(before[kept / name]) for name in ("summary.json", "sketch.json"))
    # These two keys are about the folder's files, and are no figure data.
    sketch = {key: value for key, value in sketch.items() if key not in ("written", "places")}
    assert not set(entries(summary | {"format": FORMAT})) - set(entries(result.summary))
    assert not set(entries(sketch)) - set(entries(result.sketch))
    assert contents(kept) == before


@pytest.mark.parametrize(
    ("folder", "added"),
    [
        ("1.1/results/crowd-compare", {"result_kind": "stress test"}),
        ("1.1/results/lending-compare", {"result_kind": "compare"}),
        ("1.0/results/vote-solve", {"players": {"labelers": "representatives"}}),
        ("1.0/results/cheap-talk-compare", {"headline": "learner_utility", "as_written": None}),
    ],
)
def test_the_migration_declares_what_format_1_left_unsaid(folder, added):
    assert added.items() <= misreport.read(FORMATS / folder).summary.items()


def test_the_warm_up_that_only_a_stored_scenario_holds_is_left_out_of_the_rounds(tmp_path):
    kept = FORMATS / "1.0" / "results" / "vote-compare"
    folder = shutil.copytree(kept, tmp_path / "kept", copy_function=shutil.copyfile)
    scenario = tomllib.loads((folder / "scenario.toml").read_text("utf-8"))
    (folder / "scenario.toml").write_text(tomli_w.dumps(scenario | {"warmup": 1}), "utf-8")
    assert misreport.read(folder).summary["spans"] == [[2, scenario["rounds"]]]


@each([path for path in FOLDERS if path.name.endswith(("-solve", "-remedy"))])
def test_a_typed_solution_or_ranking_holds_all_of_its_summary(kept):
    result = misreport.read(kept)
    about = {"format", "command", "result_kind", "game", "title", "description", "seed", "findings"}
    about |= {"notes", "warnings", "reproduce", "inputs", "versions"}
    about.add("lead_over_simpler")  # which format 1 kept for one of its sentences
    own = {key: value for key, value in result.summary.items() if key not in about}
    assert plain(result.typed) == own


def test_a_summary_with_a_value_of_the_wrong_kind_is_refused_by_its_key(tmp_path):
    summary = misreport.remedy("prosecutor", out=tmp_path / "out").to_dict()
    summary["remedies"]["menu"]["gain"] = "much"
    (tmp_path / "out" / "summary.json").write_text(json.dumps(summary))
    with pytest.raises(misreport.InputError, match=r"damaged \(summary.json: remedies.menu.gain: "):
        misreport.read(tmp_path / "out")


def test_a_newer_format_is_refused(tmp_path):
    summary = misreport.solve("prosecutor", out=tmp_path / "new").summary
    (tmp_path / "new" / "summary.json").write_text(json.dumps(summary | {"format": FORMAT + 1}))
    with pytest.raises(misreport.InputError, match=r"format 3 is newer .* Upgrade"):
        misreport.read(tmp_path / "new")
    with pytest.raises(misreport.InputError, match=r"format: 2 is newer .* Upgrade"):
        misreport.load({"format": 2, "game": "vote"})


@each("*/results/*")
def test_every_commands_folder_opens_whole(kept):
    result, stored = misreport.read(kept), json.loads((kept / "summary.json").read_text("utf-8"))
    for table in kept.glob("*.parquet"):
        assert result.frame(table.stem).shape == pd.read_parquet(table).shape
    assert result.findings and result.panels() and misreport.figures(result)
    assert misreport.load(kept / "scenario.toml").game == stored["game"]


@each([path for path in sorted(FORMATS.glob("1.1/results/*")) if path.name.endswith(AGAIN)])
def test_a_later_scenario_file_still_gives_its_result(kept):
    scenario, command = kept.name.rsplit("-", 1)
    again = getattr(misreport, command)(kept.parents[1] / "scenarios" / f"{scenario}.toml")
    stored = dict(numbers(json.loads((kept / "summary.json").read_text("utf-8"))))
    found = dict(numbers(again.summary))
    if scenario == "lending":
        # Release 1.1 scored one split, calibrated on rows that the model had seen.
        dropped = {"lead_over_simpler", "cutpoints", "responses", "blocks"}
        assert {place[0] for place in stored} - dropped <= {place[0] for place in found}
        return
    if scenario == "crowd":
        # In release 1.1 known items could hurt, and confidence and suspicion were overstated.
        mended = {"anchored", "gold-weighted", "by_confidence", "most_suspect", "suspects_labels"}
        stored = {place: value for place, value in stored.items() if not mended & set(place)}
    if (scenario, command) == ("signaling", "solve"):
        # Release 1.1 listed only the pure equilibria.
        again.summary["equilibria"] = [e for e in again.summary["equilibria"] if not e["mixed"]]
        found = dict(numbers(again.summary))
    if command == "remedy":
        # A rule now has its slack, and release 1.1 gave the one that was promised.
        for remedy in again.summary["remedies"].values():
            remedy["rule"] = remedy.get("promised_rule", remedy["rule"])
        found = dict(numbers(again.summary))
    assert {place: found[place] for place in stored} == pytest.approx(stored, rel=1e-5, abs=1e-7)


def test_scenario_files_still_find_and_read_their_tables():
    folder = FORMATS / "1.1" / "with-files"
    remedies = misreport.remedy(folder / "signaling.toml").summary["remedies"]
    assert remedies["persuasion"]["user_utility"] == pytest.approx(0.6)
    answers, truth = (pd.read_csv(folder / name) for name in ("answers.csv", "truth.csv"))
    right = answers.merge(truth).eval("answer == truth").groupby(answers["question"]).mean()
    accuracy = misreport.solve(folder / "crowd.toml").summary["mechanisms"]["majority"]["accuracy"]
    assert (right > 0.5).mean() <= accuracy <= (right >= 0.5).mean()
    segments = misreport.run(folder / "lending.toml", rounds=1).summary["segments"]
    assert segments["homeowner"].keys() == {"yes", "no"}


@each("1.0/scenarios/*.toml")
def test_the_scenarios_that_came_with_a_release_still_play(kept):
    assert misreport.run(misreport.load(kept, {"warmup": 0}), rounds=2).summary["rounds"] == 2
