"""A sweep's folder: interruptions, failed runs, and what it refuses to mix."""

import errno
import json
from itertools import count
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import misreport
from misreport import InputError
from misreport.sim.sweeps.journal import FINISHED_RUNS
from tests.sim.test_sweep import TALK, VOTE, never, sweep

VARY = {"bias": [0.05, 0.1, 0.2]}


@pytest.fixture(scope="module")
def undisturbed():
    return sweep(TALK, VARY)


def interrupt(out, after, scenario=TALK, vary=VARY, **options):
    def press_ctrl_c(done, total):
        if done == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(scenario, vary, out=out, progress=press_ctrl_c, **options)


def resumed(out, scenario=TALK, vary=VARY, **options):
    """The result, and how many runs did not have to be played again."""
    told = []
    result = sweep(scenario, vary, out=out, progress=lambda done, _: told.append(done), **options)
    assert told == list(range(told[0], result.summary["runs"] + 1))
    return result, told[0]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("after", [0, 3, 6])
def test_ctrl_c_leaves_a_readable_sweep_that_resumes(after, tmp_path, undisturbed):
    interrupt(tmp_path, after)
    partial = misreport.read(tmp_path)
    assert len(partial.runs) == after
    assert partial.summary["partial"] == ("unfinished" in partial.findings[0]) == (after < 6)
    with pytest.raises(InputError, match="already holds a result"):
        misreport.run(TALK, out=tmp_path)
    result, kept = resumed(tmp_path)
    assert kept == after
    assert_frame_equal(result.runs, undisturbed.runs, check_exact=True)
    assert result.summary == undisturbed.summary


def test_a_finished_sweep_is_played_again_only_on_overwrite(tmp_path):
    sweep(VOTE, vary := {"profile.mu": "0.3:0.4:0.1"}, compare=True, out=tmp_path)
    before = contents(tmp_path)
    assert resumed(tmp_path, VOTE, {"profile.mu": [0.3, 0.4]}, compare=True)[1] == 24
    assert contents(tmp_path) == before
    assert resumed(tmp_path, VOTE, vary, compare=True, overwrite=True)[1] == 0


def test_a_disk_that_fills_at_any_write_loses_no_finished_run(tmp_path, monkeypatch, undisturbed):
    replace = Path.replace
    for room in count():
        out, writes = tmp_path / str(room), []

        def filling(self, target, room=room, writes=writes):
            if len(writes) == room:
                self.write_bytes(self.read_bytes()[:10])
                raise OSError(errno.ENOSPC, "No space left on device")
            writes.append(target)
            return replace(self, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", filling)
            try:
                sweep(TALK, VARY, out=out)
                break
            except OSError as error:
                assert error.errno == errno.ENOSPC
        result, kept = resumed(out)
        assert kept == sum(path.parent.name == FINISHED_RUNS for path in writes)
        assert_frame_equal(misreport.read(out).runs, undisturbed.runs, check_exact=True)
        assert result.summary == undisturbed.summary
    assert room > len(undisturbed.runs)


def test_damaged_files_are_played_again(tmp_path, undisturbed):
    interrupt(tmp_path, 4)
    (tmp_path / "runs.parquet").write_bytes(b"PAR1")
    (tmp_path / FINISHED_RUNS / "1.json").write_bytes(b"")
    result, kept = resumed(tmp_path)
    assert kept == 3
    assert_frame_equal(result.runs, undisturbed.runs, check_exact=True)


@pytest.mark.parametrize("raised", [ZeroDivisionError, SystemExit])
def test_a_run_that_raises_is_recorded_and_tried_again(raised, tmp_path):
    broken = {0.1}

    class Brittle(misreport.UserPolicy):
        name = "brittle"

        def report(self, view):
            if view.game.bias in broken:
                raise raised("not this bias")
            return view.truth

    scenario = {**TALK, "users": {"policy": "brittle"}}
    result = sweep(scenario, VARY, out=tmp_path)
    error, failed = f"{raised.__name__}: not this bias", result.runs.bias == 0.1
    assert result.summary["failed"] == 2
    assert result.runs.error[failed].tolist() == [error] * 2
    assert result.runs.information.isna().tolist() == failed.tolist()
    assert result.runs.seed.nunique() == 2
    assert result.findings[0].startswith("2 runs of 6 failed")
    assert result.panels()[-1].rows == [(error, "2", "bias = 0.1")]
    assert sweep(scenario, {"bias": [0.1]}).summary["points"] == []

    broken.clear()
    result, kept = resumed(tmp_path, scenario)
    assert (kept, result.summary["failed"]) == (4, 0)
    assert_frame_equal(result.runs, sweep(scenario, VARY).runs, check_exact=True)


@pytest.mark.parametrize(
    "other",
    [{"vary": {"bias": [0.05, 0.1]}}, {"seed": 1}, {"replications": 3}, {"compare": True}],
    ids=str,
)
def test_a_different_sweep_is_refused_and_inherits_nothing(other, tmp_path):
    interrupt(tmp_path, 3)
    before, other = contents(tmp_path), {"vary": VARY, **other}
    with pytest.raises(InputError, match=r"holds a different sweep.* --overwrite"):
        sweep(TALK, **other, out=tmp_path, progress=never)
    assert contents(tmp_path) == before
    interrupt(tmp_path, 1, **other, overwrite=True)
    assert resumed(tmp_path, **other)[1] == 1


def test_another_kind_of_result_is_refused(tmp_path):
    interrupt(tmp_path, 3)
    misreport.compare(TALK, out=tmp_path, overwrite=True)
    with pytest.raises(InputError, match="already holds a result"):
        sweep(TALK, VARY, out=tmp_path, progress=never)
    assert resumed(tmp_path, overwrite=True)[1] == 0
    assert not (tmp_path / "rounds.parquet").exists()


def test_changed_input_data_is_refused(tmp_path):
    paths = [tmp_path / "first.csv", tmp_path / "second.csv"]
    for path in paths:
        path.write_text("name,for,against\na,2,1\nb,0,2\n")
    scenario, vary = {**VOTE, "profile": {"path": paths[0]}}, {"profile.path": paths}
    interrupt(tmp_path / "out", 3, scenario, vary)
    paths[1].write_text("name,for,against\na,2,1\nb,1,2\n")
    with pytest.raises(InputError, match=r"second\.csv changed since this sweep began"):
        sweep(scenario, vary, out=tmp_path / "out", progress=never)


def test_a_sweep_from_another_release_says_why_it_is_not_resumed(tmp_path):
    interrupt(tmp_path, 2)
    summary = json.loads((tmp_path / "summary.json").read_text())
    summary |= {"identity": "other", "versions": {"misreport": "1.0.0"}}
    (tmp_path / "summary.json").write_text(json.dumps(summary))
    with pytest.raises(InputError, match=r"release 1\.0\.0 ran this sweep"):
        sweep(TALK, VARY, out=tmp_path)
    assert "none of its runs is reused" in misreport.sweep(tmp_path, jobs=1).summary["warnings"][0]
