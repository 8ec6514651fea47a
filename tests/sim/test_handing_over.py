"""A result folder runs on a colleague's computer, gives no path away, and says if it is damaged."""

import json
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import misreport
from misreport import InputError
from misreport.cli import invoke
from tests.crowd.tables import crowd
from tests.games import vote
from tests.sim.test_folders import COMMANDS, COUNTS, sweep
from tests.sim.test_sweep import loans

WITH_FILES = Path(__file__).parents[1] / "formats" / "1.1" / "with-files"
OTHER_COUNTS = COUNTS + "c,9,0\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(path, text=COUNTS):
    (path := Path(path).absolute()).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def authored():
    scenario = vote(profile={"path": written("secret/project/data/counts.csv")})
    return misreport.run(scenario, out="secret/project/runs/a")


def assert_gives_nothing_away(folder, tmp_path):
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        is_table = path.suffix == ".parquet"
        table = pq.read_table(path) if is_table else None
        text = str((table.to_pydict(), table.schema.metadata)) if is_table else path.read_text()
        assert "secret" not in text and tmp_path.name not in text, path


@pytest.mark.parametrize("author_is_here", [True, False])
@pytest.mark.parametrize("place", ["b/runs", "b/runs/a", "b/data"])
def test_the_file_is_found_beside_the_folder_in_it_or_in_the_same_place(place, author_is_here):
    first = authored()
    shutil.copytree(first.folder, "b/runs/a")
    if not author_is_here:
        shutil.rmtree("secret")
    written(f"{place}/counts.csv")
    for source in ("b/runs/a", "b/runs/a/scenario.toml"):
        assert misreport.run(source).summary == first.summary | {"title": "scenario"}
    written(f"{place}/counts.csv", OTHER_COUNTS)
    again = misreport.run("b/runs/a").summary
    assert again["agents"] == 3 and again["warnings"][0].startswith("counts.csv has changed")


def test_one_line_says_where_to_put_a_missing_file(capsys):
    shutil.copytree(authored().folder, "b/a")
    shutil.rmtree("secret")
    assert invoke(["run", "b/a"]) == 2
    told = capsys.readouterr().err
    assert told.count("\n") == 1 and "beside the result's folder, as b/counts.csv" in told
    assert misreport.read("b/a").findings
    elsewhere = misreport.load("b/a", {"profile.path": written("mine.csv")})
    assert misreport.run(elsewhere).summary["agents"] == 2


def test_the_author_finds_the_file_and_no_namesake(monkeypatch):
    folder = authored().folder
    written("secret/project/runs/counts.csv", OTHER_COUNTS)
    monkeypatch.chdir("secret")
    assert misreport.run(folder).summary["agents"] == 2
    Path("archive/2024").mkdir(parents=True)
    assert misreport.run(shutil.copytree(folder, "archive/2024/a")).summary["agents"] == 2
    Path("project").rename("renamed")
    assert misreport.run("renamed/runs/a").summary["agents"] == 2


def test_a_file_in_the_folder_is_used_once_the_original_is_gone():
    folder = authored().folder
    written(folder / "counts.csv", OTHER_COUNTS)
    assert misreport.run(folder).summary["agents"] == 2
    Path("secret/project/data/counts.csv").unlink()
    assert misreport.run(folder).summary["agents"] == 3


def test_a_results_own_table_is_not_taken_for_its_input():
    rows = "".join(f"{i},{w},{(i + (w == i)) % 2}\n" for i in range(6) for w in range(3))
    scenario = crowd({"path": written("secret/labels.csv", "item,worker,label\n" + rows)})
    first = misreport.solve(scenario, out="b/a")
    Path("secret").rename("hidden")
    with pytest.raises(InputError, match="data file is missing"):
        misreport.solve("b/a")
    shutil.copy("hidden/labels.csv", "b")
    assert misreport.solve("b/a").summary["mechanisms"] == first.summary["mechanisms"]


def test_a_sweep_over_files_of_one_name_is_resumed_by_a_colleague(tmp_path):
    paths = [written("secret/1/counts.csv"), written("secret/2/counts.csv", OTHER_COUNTS)]
    options = {"replications": 1, "jobs": 1}

    def interrupt(done, total):
        if done == 1:
            raise KeyboardInterrupt

    scenario, vary = vote(profile={"path": paths[0]}), {"profile.path": paths}
    whole = misreport.sweep(scenario, vary, **options)
    with pytest.raises(KeyboardInterrupt):
        misreport.sweep(scenario, vary, out="b/a", progress=interrupt, **options)
    assert_gives_nothing_away("b/a", tmp_path)
    for path, name in zip(paths, whole.summary["inputs"], strict=True):
        path.rename(f"b/{name}")
    told = []
    again = misreport.sweep("b/a", jobs=1, progress=lambda done, _: told.append(done))
    assert told == [1, 2] and again.runs.equals(whole.runs)


@pytest.mark.parametrize("name", ["lending", "crowd", "signaling"])
@pytest.mark.slow
def test_no_file_of_any_command_holds_a_path(name, tmp_path):
    source = shutil.copytree(WITH_FILES, tmp_path / "secret") / f"{name}.toml"
    scenario = misreport.load(source, {"warmup": 0}, rounds=2, replications=1)
    for command in ("run", "solve", "compare", "audit"):
        result = getattr(misreport, command)(scenario, out=command)
        if command == "solve":
            misreport.report(result)
        assert_gives_nothing_away(command, tmp_path)


def test_nor_do_notes_arms_options_and_the_failures_of_own_code(tmp_path):
    plugin = """
import misreport
class Opens(misreport.UserPolicy):
    name = "opens"
    def __init__(self, path: str = ""): ...
    def report(self, view):
        open(__file__ + " weights")
"""
    runpy.run_path(str(written("secret/my code.py", plugin)))
    scenario = loans(tmp_path / "secret" / "loans.csv")
    scenario["users"] = [{"policy": "opens", "options": {"path": "secret/w.npy"}}]
    scenario["arms"] = [{"name": "a", "set": {"prior.data.path": "secret/other.csv"}}]
    result = misreport.sweep(scenario, {"seed": [1]}, jobs=1, out="out")
    assert 'File "my code.py", line 7' in result.summary["warnings"][0]
    assert result.runs.error[0].endswith("'my code.py weights'")
    misreport.report(result)
    assert_gives_nothing_away("out", tmp_path)


def test_a_folder_that_holds_a_whole_path_runs_here_and_elsewhere():
    folder, path = authored().folder, str(Path("secret/project/data/counts.csv").absolute())
    for name in ("scenario.toml", "summary.json"):
        text = (folder / name).read_text().replace('"counts.csv"', json.dumps(path))
        (folder / name).write_text(text)
    sketch = json.loads((folder / "sketch.json").read_text())
    (folder / "sketch.json").write_text(json.dumps({**sketch, "places": {}}))
    assert misreport.run(folder).summary["agents"] == 2
    assert path not in misreport.report(folder).read_text()
    Path(path).unlink()
    written(folder.parent / "counts.csv", OTHER_COUNTS)
    assert misreport.run(folder).summary["warnings"][0].startswith("counts.csv has changed")


def test_a_report_never_replaces_the_data_file():
    result = authored()
    for given in (result, result.folder):
        with pytest.raises(InputError, match="the scenario reads this file"):
            misreport.report(given, "secret/project/data/counts.csv", overwrite=True)


def without(key):
    def damage(path):
        path.write_text(
            json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != key})
        )

    return damage


def scramble(path):
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 200 + content[204:])


def truncate(path):
    path.write_bytes(path.read_bytes()[:-40])


DAMAGE = [
    *(
        (name, truncate)
        for name in ("summary.json", "sketch.json", "rounds.parquet", "agents.parquet")
    ),
    *(("summary.json", without(key)) for key in ("game", "findings", "command", "convergence")),
    ("summary.json", lambda path: path.write_text("[]")),
    ("sketch.json", lambda path: path.write_text("null")),
    ("sketch.json", Path.unlink),
    ("scenario.toml", lambda path: path.write_bytes(b"\xff")),
    ("rounds.parquet", Path.unlink),
    ("rounds.parquet", scramble),
    ("agents.parquet", lambda path: pd.DataFrame({"other": [1]}).to_parquet(path)),
]


@pytest.mark.parametrize(("name", "damage"), DAMAGE)
def test_a_damaged_folder_gets_one_line(name, damage, capsys):
    misreport.run(vote(), out="out")
    damage(Path("out", name))
    assert invoke(["report", "out"]) == 2
    told = capsys.readouterr().err
    assert told.startswith("Error: out: this result is damaged") and told.count("\n") == 1


@pytest.mark.parametrize("name", ["summary.json", "sketch.json", "runs.parquet"])
def test_python_says_so_at_once_and_the_scenario_still_runs(name):
    first = sweep(vote(profile={"path": written("counts.csv")}), out="out")
    truncate(Path("out", name))
    with pytest.raises(InputError, match=f"damaged .{name} cannot be read.* out/scenario.toml"):
        misreport.read("out")
    if name == "summary.json":
        for command in (misreport.load, *COMMANDS.values()):
            with pytest.raises(InputError, match="damaged"):
                command("out")
    if name != "sketch.json":
        assert misreport.sweep("out/scenario.toml", jobs=1).runs.equals(first.runs)
