"""Values as people type them after --set and --vary, or copy them from runs.csv."""

import csv
import json

import pytest

import misreport
from misreport.cli import invoke
from tests.games import talk


def printed(capsys, *arguments):
    assert invoke([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("typed", "bias"), [(".1", 0.1), ("-.05", -0.05), ("1.", 1), (".5e-1", 0.05)]
)
def test_a_number_needs_no_digit_on_one_side_of_its_point(capsys, typed, bias):
    assert printed(capsys, "solve", "crawford-sobel", "--set", f"bias={typed}")["bias"] == bias


@pytest.mark.parametrize("title", ["2024", "1.10", ".5", "2024-05-01", "true", "[draft] two"])
def test_a_title_is_as_typed(capsys, title):
    assert printed(capsys, "solve", "ta-strike", "--set", f"title={title}")["title"] == title


def test_varied_values_are_read_alike():
    vary = {"bias": ".1,.2", "title": "2024", "users.name": "2024-05-01"}
    runs = misreport.sweep(talk(rounds=1, replications=1), vary).runs
    assert runs["bias"].tolist() == [0.1, 0.2]
    assert runs["error"].isna().all()


@pytest.mark.slow
def test_seeds_survive_a_spreadsheet_and_give_their_runs_again(capsys, tmp_path):
    scenario = misreport.load("crawford-sobel", rounds=2, replications=4)
    runs = misreport.sweep(scenario, {"bias": [scenario.bias]}, out="swept").runs
    assert runs["seed"].max() > 10**15
    with (tmp_path / "swept" / "runs.csv").open(newline="") as file:
        cells = [row["seed"] for row in csv.DictReader(file)]
    # A spreadsheet takes digits for a number, of which it keeps the first 15.
    assert not any(cell.isdigit() and len(cell) > 15 for cell in cells)
    assert list(map(int, cells)) == runs["seed"].tolist()
    for cell, information in zip(cells, runs["information"], strict=True):
        assert misreport.run(scenario, seed=int(cell)).summary["information"] == information
    longest = max(cells, key=len)
    assert printed(capsys, "solve", "crawford-sobel", "--seed", longest)["seed"] == int(longest)


def test_a_disclosed_table_keeps_its_long_numbers(tmp_path):
    rows = [f"{10**17 + n},{n % 7},{int(n % 3 == 0)}" for n in range(40)]
    (tmp_path / "loans.csv").write_text("\n".join(["account,x,ok", *rows]))
    data = {"path": "loans.csv", "drop": ["account"]}
    misreport.disclose(talk(prior={"data": data, "draws": 8}), out="disclosed.csv")
    written = (tmp_path / "disclosed.csv").read_text().splitlines()[1:]
    assert [line[:-2] for line in written] == [row[:-2] for row in rows]
