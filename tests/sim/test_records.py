"""Records, result folders and runs that are cut short."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import misreport
from misreport import InputError
from misreport.sim import recorder
from tests.games import talk, vote


@pytest.mark.parametrize("name", ["biased-recommender", "lying-spreads", "spam-filter"])
def test_one_seed_gives_identical_records_and_another_different_ones(name):
    first, again, other = (misreport.run(name, seed=seed, rounds=8) for seed in (1, 1, 2))
    assert first.summary == again.summary != other.summary
    for table in ("rounds", "agents"):
        pd.testing.assert_frame_equal(
            getattr(first, table), getattr(again, table), check_exact=True
        )
    assert not first.agents["truth"].equals(other.agents["truth"])


def test_a_run_leaves_global_random_state_and_the_disk_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    misreport.run("lying-spreads", rounds=5)
    assert (np.random.get_state()[1] == before).all() and not list(tmp_path.iterdir())  # noqa: NPY002


@pytest.mark.parametrize(("every", "kept"), [(1, list(range(1, 11))), (4, [4, 8, 10]), (50, [10])])
def test_rounds_are_numbered_from_one_also_when_thinned(every, kept):
    run = misreport.run(talk(count=3, rounds=10, record={"every": every}))
    assert list(run.rounds["round"]) == list(range(1, 11))
    assert list(run.agents["round"]) == list(np.repeat(kept, 3))
    means = run.agents.groupby("round")["utility"].mean()
    assert np.allclose(means, run.rounds.set_index("round")["user_utility"][kept])


def test_the_summary_leaves_out_the_warmup():
    run = misreport.run(talk(warmup=15))
    assert run.summary["user_utility"] == pytest.approx(run.rounds["user_utility"][15:].mean())


@pytest.mark.parametrize("name", ["lying-spreads", "kemeny-committee", "loan-scoring"])
def test_a_folder_holds_the_same_result_and_runs_again(name, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "BATCH", 1000)
    held, written = (misreport.run(name, seed=5, rounds=12, out=out) for out in (None, tmp_path))
    stored, again = misreport.read(tmp_path), misreport.run(tmp_path / "scenario.toml")
    assert json.loads((tmp_path / "summary.json").read_text()) == held.summary == again.summary
    for result in (written, stored):
        pd.testing.assert_frame_equal(result.agents, held.agents, check_categorical=False)
        pd.testing.assert_frame_equal(result.rounds, held.rounds)
    assert not list(tmp_path.glob(".*"))


def test_a_dataframe_is_kept_in_the_folder(tmp_path):
    frame = pd.DataFrame({"name": ["a", "b"], "for": [2, 0], "against": [1, 2]})
    first = misreport.run({"game": "vote", "profile": frame, "rounds": 2}, out=tmp_path)
    assert misreport.run(tmp_path).summary["risk"] == first.summary["risk"] == pytest.approx(0.4)


def test_a_result_is_never_overwritten_unasked(tmp_path):
    misreport.run(vote(), out=tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    for command in (misreport.run, misreport.compare, misreport.solve, misreport.audit):
        with pytest.raises(InputError, match="already holds a result"):
            command(vote(), out=tmp_path)
    with pytest.raises(InputError, match="nobody is for or against"):
        misreport.run(vote(counts=[[0, 0]]), out=tmp_path, overwrite=True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
    misreport.solve(vote(), out=tmp_path, overwrite=True)
    assert not (tmp_path / "agents.parquet").exists() and (tmp_path / "notes.txt").exists()


def test_a_users_own_scenario_file_is_not_taken_for_a_result(tmp_path):
    (tmp_path / "scenario.toml").write_text("# mine")
    with pytest.raises(InputError, match="no part of a result"):
        misreport.run(vote(), out=tmp_path, overwrite=True)
    with pytest.raises(InputError, match="is a file"):
        misreport.run(vote(), out=tmp_path / "scenario.toml" / "inside")


def test_an_interrupted_run_keeps_its_finished_rounds(tmp_path):
    def interrupt(done, total):
        if done == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        misreport.run(talk(count=3), out=tmp_path, progress=interrupt)
    partial, whole = misreport.read(tmp_path), misreport.run(talk(count=3))
    assert partial.summary["partial"] and "partial" in partial.findings[0]
    pd.testing.assert_frame_equal(partial.rounds, whole.rounds[:7])
    assert list(partial.agents["utility"]) == list(whole.agents["utility"][:21])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["SIGKILL", "SIGTERM"])
@pytest.mark.slow
def test_a_killed_run_is_readable_and_marked(how, tmp_path):
    command = ["run", "crawford-sobel", "--rounds", "1000000", "--out", str(tmp_path)]
    with subprocess.Popen([sys.executable, "-m", "misreport", *command]) as process:
        while not (tmp_path / "summary.json").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(getattr(signal, how))
    partial = misreport.read(tmp_path)
    assert partial.summary["partial"] and process.returncode in (130, -9)
    whole = misreport.run("crawford-sobel", rounds=len(partial.rounds))
    pd.testing.assert_frame_equal(partial.rounds, whole.rounds)


def test_records_too_large_for_memory_are_refused_before_the_first_round():
    with pytest.raises(InputError, match=r"record: .* Write to a folder"):
        misreport.run(talk(rounds=1_000_000))


def test_a_damaged_or_newer_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no summary.json"):
        misreport.read(tmp_path)
    summary = misreport.run(vote(), out=tmp_path).summary
    for text, cause in (
        ("{", "damaged"),
        ("[]", "damaged"),
        (json.dumps({**summary, "format": 99}), "newer"),
    ):
        (tmp_path / "summary.json").write_text(text)
        with pytest.raises(InputError, match=cause):
            misreport.read(tmp_path)


def test_jupyter_shows_tables_with_users_text_escaped():
    page = misreport.run(vote(title="<script>alert(1)</script>"))._repr_html_()
    assert "<table>" in page and "&lt;script&gt;" in page and "<script>" not in page


def test_a_folder_left_by_a_full_disk_can_be_overwritten(tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("pyarrow.parquet.write_table", full)
        misreport.compare(vote(), replications=1, out=tmp_path)
    assert misreport.run(vote(), out=tmp_path, overwrite=True).folder == tmp_path


def test_files_that_only_an_arm_reads_are_hashed(tmp_path):
    (path := tmp_path / "counts.csv").write_text("name,for,against\na,2,1\nb,0,2\n")
    arms = [{"name": "mine", "set": {"profile": {"path": path}}}]
    assert list(misreport.compare(vote(arms=arms), replications=1).summary["inputs"]) == [path.name]


def test_overwriting_never_removes_the_scenarios_own_input(tmp_path):
    misreport.run(vote(), out=tmp_path)
    (tmp_path / "runs.csv").write_text("name,for,against\na,2,1\nb,0,2\n")
    with pytest.raises(InputError, match=r"the scenario reads its runs\.csv"):
        misreport.run(vote(profile={"path": tmp_path / "runs.csv"}), out=tmp_path, overwrite=True)


def test_a_folder_keeps_only_the_dataframes_that_its_scenario_names(tmp_path):
    frame = pd.DataFrame({"name": ["a", "b"], "for": [2, 0], "against": [1, 2]})
    scenario = misreport.load(vote())
    misreport.run(misreport.load(scenario, {"profile.path": frame}), out=tmp_path)
    misreport.run(scenario, out=tmp_path, overwrite=True)
    assert not list(tmp_path.glob("inputs/*"))


def test_a_result_notices_that_its_folder_was_overwritten(tmp_path):
    first = misreport.run(vote(), out=tmp_path)
    misreport.run(vote(rounds=3), out=tmp_path, overwrite=True)
    with pytest.raises(InputError, match="replaced or removed"):
        first.frame("agents")


def test_findings_own_up_to_events():
    findings = misreport.run(vote(events=[{"round": 6, "mechanism": "srd"}])).findings
    assert "srd" not in findings[0] and any("warmup = 5" in finding for finding in findings)
    late = misreport.run(vote(events=[{"round": 60, "mechanism": "srd"}]))
    assert "after the last round" in late.summary["warnings"][0]
