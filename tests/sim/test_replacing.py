"""An earlier result stays until the new one is whole, and nothing outside its folder is touched."""

import errno
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

import misreport
from misreport import InputError
from misreport.cli import invoke
from misreport.sim.replacing import NEW
from tests.games import vote
from tests.sim.test_folders import COMMANDS, never, posix, sweep

FRAME = pd.DataFrame({"name": ["a", "b"], "for": [2, 0], "against": [1, 2]})
SMALL = ["ta-strike", "--rounds", "3", "--out", "out"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder="out"):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def visible(folder="out"):
    return {name: content for name, content in contents(folder).items() if name[0] != "."}


def press_ctrl_c(*given, **options):
    raise KeyboardInterrupt


@pytest.fixture
def old():
    misreport.run(vote(seed=1, profile={"path": FRAME}), out="out")
    Path("out/notes.txt").write_text("mine")
    return contents()


def failing_once(patch, step, error):
    """Make the write or the rename of this number fail."""
    steps = count()
    for name in ("replace", "rename"):

        def move(self, target, real=getattr(Path, name)):  # noqa: B008
            if next(steps) == step:
                raise error
            return real(self, target)

        patch.setattr(Path, name, move)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()], ids=repr)
def test_a_failure_at_any_step_leaves_the_old_result(command, error, old, monkeypatch):
    for step in count():
        with monkeypatch.context() as patch:
            failing_once(patch, step, error)
            try:
                new = COMMANDS[command](vote(seed=2), out="out", overwrite=True)
                break
            except type(error):
                assert (visible() if command == "sweep" else contents()) == old
        shutil.rmtree(Path("out", NEW), ignore_errors=True)
    assert step > 10 and misreport.read("out").summary == new.summary
    assert new.folder == Path("out").absolute() and new.agents.equals(misreport.read("out").agents)
    assert contents() == visible() and contents()["notes.txt"] == b"mine"
    assert not Path("out/inputs").exists()


@posix
def test_a_kill_while_the_files_change_places_is_undone(old):
    misreport.solve(vote(seed=2))
    for step in count():
        if (child := os.fork()) == 0:
            steps, rename = count(), Path.rename
            Path.rename = lambda *paths: os._exit(9) if next(steps) == step else rename(*paths)  # noqa: B023
            try:
                misreport.solve(vote(seed=2), out="out", overwrite=True)
            finally:
                os._exit(0)
        if os.waitpid(child, 0)[1] == 0:
            break
        assert misreport.read("out").summary["seed"] == 1 and visible() == old
    assert step == 9 and misreport.read("out").summary["seed"] == 2


@posix
def test_a_disk_that_really_fills_leaves_the_old_result(old):
    import resource

    command = ["run", "crawford-sobel", "--rounds=5000", "--out=out", "--overwrite"]
    ended = subprocess.run(
        [sys.executable, "-B", "-m", "misreport", *command],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000,) * 2),
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, ended.stderr.count("\n")) == (1, 1) and contents() == old


def test_the_old_result_stays_until_the_new_one_has_its_report(old, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr("misreport.views.report.page", press_ctrl_c)
        assert invoke(["solve", *SMALL, "--overwrite"]) == 130
    assert "interrupted. out keeps its earlier result.\n" in capsys.readouterr().err
    assert contents() == old
    assert invoke(["run", *SMALL, "--overwrite"]) == 0
    assert "Wrote out. Open out/report.html" in capsys.readouterr().err
    assert contents() == visible() and b"TA strike" in contents()["report.html"]


@pytest.mark.parametrize("overwrite", [True, False])
def test_a_sweep_that_was_to_replace_a_result_resumes(overwrite, old):
    with pytest.raises(KeyboardInterrupt):
        sweep(vote(), out="out", overwrite=True, progress=lambda n, _: n == 3 and press_ctrl_c())
    assert visible() == old
    told = []
    sweep(vote(), out="out", overwrite=overwrite, progress=lambda done, _: told.append(done))
    assert told == [3, 4] and contents() == visible()
    pd.testing.assert_frame_equal(misreport.read("out").runs, sweep(vote()).runs)


def test_a_sweep_whose_every_run_fails_replaces_nothing(old):
    class Broken(misreport.LabelerPolicy):
        name = "broken"

        def report(self, view):
            raise ZeroDivisionError

    assert sweep(vote("broken"), out="out", overwrite=True).summary["failed"] == 4
    assert visible() == old


def test_a_file_that_is_edited_during_the_work_is_not_replaced(old):
    def edit(done, total):
        Path("out/scenario.toml").write_text("# mine")

    with pytest.raises(InputError, match=rf"scenario\.toml has changed.* is in out/{NEW}"):
        misreport.run(vote(seed=2), out="out", overwrite=True, progress=edit)
    assert visible() == old | {"scenario.toml": b"# mine"}
    assert misreport.read(Path("out", NEW)).summary["seed"] == 2


@posix
@pytest.mark.parametrize("name", ["inputs", "agents.parquet", ".finished-runs", NEW])
def test_nothing_is_removed_or_written_through_a_link(name, old):
    Path("outside").mkdir()
    if not (link := Path("out", name)).exists():
        link.mkdir()
        (link / "0.json").write_text("mine")
    link.symlink_to(link.rename(Path("outside", name)).absolute())
    before = contents("outside")
    if name == "inputs":
        with pytest.raises(InputError, match="its inputs is a link"):
            sweep(vote(profile={"path": FRAME[::-1]}), out="out", overwrite=True, progress=never)
    sweep(vote(), out="out", overwrite=True)
    assert contents("outside") == before and len(misreport.read("out").runs) == 4


@posix
def test_a_users_link_or_pipe_is_not_replaced():
    Path("out").mkdir()
    Path("out/summary.json").symlink_to("not-mounted")
    with pytest.raises(InputError, match="no part of a result"):
        misreport.solve(vote(), out="out", overwrite=True)
    os.mkfifo("pipe")
    with pytest.raises(InputError, match="a device or a pipe"):
        misreport.report(misreport.solve(vote()), "pipe", overwrite=True)


@posix
@pytest.mark.parametrize("cause", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_takes_results_from_one_writer(cause, monkeypatch):
    def refuse(*given):
        raise OSError(cause, os.strerror(cause))

    def intrude(done, total):
        with pytest.raises(InputError, match="another command is writing"):
            misreport.solve(vote(), out="out", overwrite=True)

    monkeypatch.setattr("fcntl.flock", refuse)
    misreport.run(vote(rounds=1), out="out", progress=intrude)
    if (child := os.fork()) == 0:
        try:
            misreport.run(vote(), out="out", overwrite=True, progress=lambda *_: os._exit(9))
        finally:
            os._exit(0)
    assert os.waitpid(child, 0)[1]
    misreport.solve(vote(), out="out", overwrite=True)
    assert invoke(["new", "ta-strike"]) == 0
    assert misreport.read("out").command == "solve" and not list(Path().rglob(".*"))


@pytest.mark.parametrize(
    ("command", "where", "said"),
    [
        ("remedy prosecutor", "misreport.sim.results.plain", "No result was written."),
        ("compare", "misreport.sim.results.plain", "No result was written."),
        ("run", "misreport.sim.experiments.run._Checkpoints.keep", "No result was written."),
        (
            "run --set imitation={}",
            "misreport.agents.imitation.Fermi.revise",
            "out keeps the finished rounds.",
        ),
        (
            "sweep --vary seed=1,2 --jobs 1",
            "misreport.sim.sweeps.experiment.play_trial",
            "out keeps the finished runs. The same command resumes the sweep.",
        ),
        (
            "solve",
            "misreport.views.report.page",
            "The result is in out. To draw its report: misreport report out",
        ),
    ],
)
def test_ctrl_c_says_what_the_command_leaves(command, where, said, monkeypatch, capsys):
    monkeypatch.setattr(where, press_ctrl_c)
    assert invoke([*command.split(), *([] if "remedy" in command else SMALL)]) == 130
    assert capsys.readouterr().err.endswith(f"Error: interrupted. {said}\n")
