"""Nobody's work is lost: one writer a folder, and only our own files are ever replaced."""

import errno
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import misreport
from misreport import InputError
from misreport.cli import invoke
from tests.games import labeling, talk, vote

FORMAT_1 = Path(__file__).parents[1] / "formats" / "1"
LABELING = labeling([[1, 0], [0, 1]], [[1, 1], [0, 0]])
COUNTS = "name,for,against\na,2,1\nb,0,2\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX limits")


def sweep(scenario, **options):
    return misreport.sweep(scenario, {"lying_cost": [0, 0.1]}, replications=2, jobs=1, **options)


COMMANDS = {
    "run": misreport.run,
    "compare": lambda scenario, **options: misreport.compare(scenario, replications=1, **options),
    "audit": misreport.audit,
    "tournament": lambda scenario, **options: misreport.tournament(
        scenario, policies=["truthful"], against=["erm"], replications=1, **options
    ),
    "sweep": sweep,
}


def never(done, total):
    raise AssertionError("the work began")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_second_writer_is_refused_at_its_start(command):
    refused = []

    def intrude(done, total):
        for other in COMMANDS.values():
            with pytest.raises(InputError, match="out: another command is writing there"):
                other(vote(seed=2), out="out", overwrite=True, progress=never)
        refused.append(done)

    result = COMMANDS[command](vote(seed=1), out="out", progress=intrude)
    assert refused and misreport.read("out").summary == result.summary
    assert not list(Path("out").glob(".*"))


# Each command is forked from one interpreter that has done the imports, so that four really do
# start at once. The page is left bare, since drawing would take most of the time.
RACE = """
import json, multiprocessing, os, sys
import misreport, misreport.views.report as report
from misreport.cli import invoke

report.page = lambda result, *drawn: str(result.summary["seed"])
report.figures = report.replay = lambda *given: None
misreport.solve("ta-strike")
fork = multiprocessing.get_context("fork")

def command(gate, seed, options):
    sys.stdout = sys.stderr = open(os.devnull, "w")
    gate.wait()
    os._exit(invoke(["run", "ta-strike", "--rounds", "3", "--seed", str(seed), *options]))

statuses, home = {}, os.getcwd()
for trial in range(8):
    os.makedirs(f"{home}/{trial}")
    os.chdir(f"{home}/{trial}")
    gate = fork.Barrier(4)
    racers = [fork.Process(target=command, args=(gate, seed, sys.argv[1:])) for seed in range(4)]
    for racer in racers:
        racer.start()
    for racer in racers:
        racer.join()
    statuses[trial] = [racer.exitcode for racer in racers]
print(json.dumps(statuses))
"""


@posix
@pytest.mark.parametrize("options", ["", "--out shared", "--out shared --overwrite"])
@pytest.mark.slow
def test_four_commands_at_once_lose_and_mix_nothing(options):
    root = {"PYTHONPATH": str(Path(misreport.__file__).parents[1])}
    command = [sys.executable, "-W", "ignore", "-c", RACE, *options.split()]
    races = json.loads(subprocess.check_output(command, env=os.environ | root))
    alone = [misreport.run("ta-strike", rounds=3, seed=seed) for seed in range(4)]
    assert len(races) == 8
    for trial, statuses in races.items():
        kept = [misreport.read(path.parent) for path in Path(trial).rglob("summary.json")]
        seeds = sorted(result.summary["seed"] for result in kept)
        winners = [seed for seed, status in enumerate(statuses) if status == 0]
        assert set(statuses) <= {0, 2} and len(kept) == (1 if options else 4)
        assert set(seeds) <= set(winners) if "--overwrite" in options else seeds == winners
        for result in kept:
            whole = alone[result.summary["seed"]]
            assert result.summary == whole.summary and result.rounds.equals(whole.rounds)
            assert list(result.agents["truth"]) == list(whole.agents["truth"])
            assert (result.folder / "report.html").read_text() == str(result.summary["seed"])


@posix
def test_a_killed_writer_does_not_block_the_next_and_leaves_no_litter(tmp_path):
    command = ["run", "crawford-sobel", "--rounds", "1000000", "--out", "out"]
    with subprocess.Popen([sys.executable, "-m", "misreport", *command]) as process:
        try:
            while not list(Path("out").glob(".agents*")) and process.poll() is None:
                time.sleep(0.05)
            with pytest.raises(InputError, match="another command is writing"):
                misreport.solve(vote(), out="out", overwrite=True)
        finally:
            process.kill()
    misreport.solve(vote(), out="out", overwrite=True)
    assert set(contents(tmp_path)) == {"scenario.toml", "sketch.json", "summary.json"}


def test_different_sweeps_get_default_folders_of_their_own_and_each_resumes_its_own(capsys):
    def swept(values):
        small = ["--rounds", "2", "--replications", "1", "--jobs", "1"]
        assert invoke(["sweep", "ta-strike", "--vary", f"profile.mu={values}", *small]) == 0
        return capsys.readouterr().err.split("Wrote ")[1].split(". ")[0]

    folders = [swept(values) for values in ("0.3", "0.4", "0.4")]
    assert folders == ["runs/ta-strike-sweep", *["runs/ta-strike-sweep-2"] * 2]


@pytest.mark.parametrize("earlier", [None, "solve"])
@pytest.mark.parametrize(
    ("name", "command", "scenario", "needed"),
    [
        ("runs.csv", "run", vote(), False),
        ("runs.csv", "sweep", vote(), True),
        ("labeling.csv", "compare", LABELING, False),
        ("labeling.csv", "run", LABELING, True),
        ("runs.parquet", "run", vote(), True),
        ("scenario.toml", "audit", vote(), True),
        ("summary.json", "run", vote(), True),
    ],
)
def test_overwriting_never_replaces_a_users_own_file(name, command, scenario, needed, earlier):
    mine = Path("mine")
    if earlier == "solve":
        misreport.solve(vote(), out=mine)
    mine.mkdir(exist_ok=True)
    (mine / name).write_text("# my own work")
    before = contents(mine)
    if needed:
        with pytest.raises(InputError, match=r"mine: its .* never replaced\. Move it"):
            COMMANDS[command](scenario, out=mine, overwrite=True, progress=never)
        assert contents(mine) == before
    else:
        COMMANDS[command](scenario, out=mine, overwrite=True)
        assert misreport.read(mine).summary["command"] == command
    assert (mine / name).read_text() == "# my own work"


def test_a_scenario_edited_in_its_result_folder_is_not_rewritten():
    misreport.run(vote(), out="mine")
    misreport.run("mine", seed=5, out="mine", overwrite=True)
    edited = "# My notes\n" + (path := Path("mine/scenario.toml")).read_text()
    path.write_text(edited)
    with pytest.raises(InputError, match=r"its scenario\.toml has changed since it was written"):
        misreport.run(path, out="mine", overwrite=True)
    assert path.read_text() == edited


def test_a_folder_that_lists_no_files_is_never_overwritten():
    before = contents(shutil.copytree(FORMAT_1 / "labeling", Path("old")))
    with pytest.raises(InputError, match=r"never replaced\. Move it, or name another folder"):
        misreport.solve(vote(), out="old", overwrite=True)
    assert contents(Path("old")) == before


def test_a_report_replaces_neither_a_users_page_nor_a_newer_results():
    first = misreport.solve(vote(), out="out")
    Path("out/report.html").write_text("mine")
    with pytest.raises(InputError, match=r"its report\.html is no part of a result"):
        misreport.report(first)
    Path("out/report.html").unlink()
    misreport.solve(vote(seed=1), out="out", overwrite=True)
    with pytest.raises(InputError, match="has been replaced"):
        misreport.report(first)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("cause", [errno.EROFS, errno.ENOSPC])
def test_a_folder_that_takes_no_writing_is_refused_before_the_work(command, cause, monkeypatch):
    # The tests may run as root, whom permissions do not stop.
    opened = os.open

    def refuse(path, flags, *rest, **options):
        if "out" in Path(path).parts and flags & (os.O_RDWR | os.O_WRONLY):
            raise OSError(cause, os.strerror(cause))
        return opened(path, flags, *rest, **options)

    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(InputError, match=rf"out: cannot write there \({os.strerror(cause)}\)"):
        COMMANDS[command](vote(), out="new/out", progress=never)
    assert not list(Path().iterdir())


@posix
@pytest.mark.parametrize(("room", "status", "named"), [(9, 2, "out: "), (2e6, 1, "agents.parquet")])
@pytest.mark.slow
def test_running_out_of_room_names_the_file_and_leaves_no_hidden_one(room, status, named):
    import resource

    ended = subprocess.run(
        [sys.executable, "-m", "misreport", "run", "crawford-sobel", "--rounds=5000", "--out=out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (int(room),) * 2),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, ended.stderr.count("\n")) == (status, 1) and named in ended.stderr
    assert not list(Path().rglob(".*"))
    assert status == 2 or misreport.read("out").summary["partial"]


def test_a_result_too_large_for_the_disk_is_refused_with_its_size():
    with pytest.raises(InputError, match=r"out: .* about 2\.0 TB.* record\.every"):
        misreport.run(talk(count=100_000, rounds=1_000_000), out="out", progress=never)
    assert not Path("out").exists()


@pytest.mark.parametrize("scenario", [talk(count=500, rounds=200), "spam-filter", "loan-bootstrap"])
def test_the_likely_size_is_near_the_real_one(scenario, monkeypatch):
    real = sum(map(len, contents(misreport.run(scenario, out="out").folder).values()))
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=real // 3))
    with pytest.raises(InputError, match="is free"):
        misreport.run(scenario, out="other", progress=never)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=real * 3))
    with pytest.raises(AssertionError, match="the work began"):
        misreport.run(scenario, out="other", progress=never)


@pytest.mark.parametrize("through", ["python", "the command line"])
def test_a_sweep_given_as_its_folder_resumes_there(through):
    def press_ctrl_c(done, total):
        if done == 3:
            raise KeyboardInterrupt

    counts = pd.DataFrame({"name": ["a", "b"], "for": [2, 0], "against": [1, 2]})
    scenario, told = vote(profile={"path": counts}), []
    with pytest.raises(KeyboardInterrupt):
        sweep(scenario, out="cut", progress=press_ctrl_c)
    if through == "python":
        misreport.sweep("cut", jobs=1, progress=lambda done, _: told.append(done))
        assert told == [3, 4]
    else:
        assert invoke(["sweep", "cut", "--jobs", "1"]) == 0
    assert [path.name for path in Path().iterdir()] == ["cut"]
    pd.testing.assert_frame_equal(misreport.read("cut").runs, sweep(scenario).runs)
    assert misreport.sweep("cut", seed=1, jobs=1).folder is None


@pytest.mark.parametrize("command", COMMANDS)
def test_a_result_run_again_warns_if_its_data_has_changed(command):
    Path("counts.csv").write_text(COUNTS)
    misreport.run(vote(profile={"path": "counts.csv"}), out="first")
    assert not any("changed" in w for w in COMMANDS[command]("first").summary["warnings"])
    Path("counts.csv").write_text(COUNTS + "c,9,0\n")
    for source in ("first", "first/scenario.toml"):
        warning = COMMANDS[command](source).summary["warnings"][0]
        assert warning.startswith("counts.csv has changed since the result")


def _sweep_in_two_jobs():
    return misreport.sweep(vote(), {"lying_cost": [0, 0.1]}, replications=2, jobs=2).runs


def test_a_sweep_inside_a_pool_of_processes_runs_in_that_process():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pd.testing.assert_frame_equal(pool.apply(_sweep_in_two_jobs), sweep(vote()).runs)
