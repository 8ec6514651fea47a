"""Sweeps in worker processes and on a Dask cluster, and what happens when processes die."""

import json
import multiprocessing
import os
import random
import runpy
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from pandas.testing import assert_frame_equal
from threadpoolctl import threadpool_info, threadpool_limits

import misreport
from misreport import InputError
from misreport.sim import workers
from misreport.sim.sweeps import cluster
from tests.sim.test_sweep import TALK, loans, never, sweep

PATIENCE = 180  # seconds; only a hang takes this long
PLUGIN = """
import os

import misreport


class Jitter(misreport.UserPolicy):
    name = "jitter"

    def __init__(self, fatal: bool = False):
        self.fatal = fatal

    def report(self, view):
        if self.fatal:
            os._exit(1)
        return view.wanted + view.rng.normal(0, 0.01, view.truth.shape)
"""
# It stops short of the last run, so that a kill cannot come too late.
DOOMED_SWEEP = """
import json, runpy, sys, threading
import misreport

def tell(done, total):
    print(done, flush=True)
    if done == total - 1:
        threading.Event().wait()

runpy.run_path(sys.argv[1])
misreport.sweep(**json.loads(sys.argv[2]), progress=tell)
"""
VARY = {"users.policy": "jitter,equilibrium", "bias.sd": "0.1:0.6:0.1"}


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    # Workers would otherwise import every test module that defines a class.
    others, added = workers.added_classes(), workers.added_classes
    monkeypatch.setattr(workers, "added_classes", lambda: [c for c in added() if c not in others])
    (path := tmp_path / "plugin.py").write_text(PLUGIN)
    runpy.run_path(str(path))
    return path


@pytest.fixture
def scenario(tmp_path, plugin):
    return {**loans(tmp_path / "loans.csv"), "replications": 3}


def assert_same(result, serial):
    assert serial.summary["failed"] == 0
    assert_frame_equal(result.runs, serial.runs, check_exact=True)
    assert result.summary == serial.summary


def test_two_processes_give_the_serial_table_though_workers_are_killed(
    scenario, tmp_path, monkeypatch
):
    serial, dice, killed = sweep(scenario, VARY), random.Random(1), []
    moments, others = dice.sample(range(1, 30), 2), set(multiprocessing.active_children())
    monkeypatch.setenv("MISREPORT_CACHE", str(tmp_path / "workers train for themselves"))

    def kill_a_worker(done, total):
        (tmp_path / "loans.csv").unlink(missing_ok=True)
        if done in moments:
            time.sleep(dice.uniform(0, 0.005))
            alive = set(multiprocessing.active_children()) - others - set(killed)
            if alive:
                killed.append(dice.choice(sorted(alive, key=lambda child: child.pid)))
                killed[-1].terminate()

    assert_same(sweep(scenario, VARY, jobs=2, progress=kill_a_worker), serial)
    assert killed
    assert set(multiprocessing.active_children()) <= others


def test_a_run_that_always_kills_its_worker_fails_alone(plugin):
    scenario = {**TALK, "users": {"policy": "jitter"}, "replications": 1}
    vary = {"users.options": [{"fatal": True}, {"fatal": False}, {}]}
    result = sweep(scenario, vary, jobs=2)
    assert result.summary["failed"] == 1
    assert result.runs.error[0].startswith("WorkerDiedError: its worker died 3 times")
    assert result.runs.information[1] == misreport.run(scenario).summary["information"]


def test_a_sweep_killed_at_random_moments_resumes(scenario, plugin, tmp_path):
    dice, out, reached = random.Random(2), tmp_path / "out", 0
    for jobs, moment in zip((1, 2), sorted(dice.sample(range(1, 25), 2)), strict=True):
        call = json.dumps({"scenario": scenario, "vary": VARY, "out": str(out), "jobs": jobs})
        command = [sys.executable, "-c", DOOMED_SWEEP, plugin, call]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                kept = int(process.stdout.readline())
                assert kept >= reached
                reached = kept
                while reached < min(max(moment, kept + 1), 35):
                    reached = int(process.stdout.readline())
                time.sleep(dice.uniform(0, 0.02))
            finally:
                process.kill()
            # Workers share this pipe, so it ends only when they have all gone too.
            process.communicate(timeout=PATIENCE)
        assert misreport.read(out).summary["partial"]
    told = []
    result = sweep(scenario, VARY, out=out, progress=lambda done, total: told.append(done))
    assert reached <= told[0] < 36
    assert_same(result, sweep(scenario, VARY))
    assert not list(out.glob(".*"))


def test_a_run_has_one_blas_thread_and_the_caller_keeps_its_own():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen = []

    class Counting(misreport.UserPolicy):
        name = "counting"

        def report(self, view):
            seen.append(threads())
            return view.truth

    sweep(TALK, {"seed": [0]})  # loads the libraries
    with threadpool_limits(2):
        if threads() != {2}:
            pytest.skip("this BLAS cannot be told how many threads to use")
        sweep(TALK, {"users.policy": ["counting"]})
        assert threads() == {2}
    assert seen == [{1}] * 6


@pytest.fixture
def dask_cluster(tmp_path):
    """The address of a scheduler on loopback, and its two workers' processes."""
    distributed = pytest.importorskip("distributed")
    (home := tmp_path / "cluster").mkdir()
    found = home / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    environment = os.environ | {"MISREPORT_CACHE": str(home), "DASK_TEMPORARY_DIRECTORY": str(home)}
    with ExitStack() as started:

        def start(role, *options):
            command = [sys.executable, "-m", "dask", role, *local, "--scheduler-file", found]
            process = subprocess.Popen([*command, *options], cwd=home, env=environment)
            started.enter_context(process)
            started.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        processes = [start("worker", "--no-nanny", "--nthreads", "2") for _ in range(2)]
        options = {"timeout": PATIENCE, "set_as_default": False}
        with distributed.Client(scheduler_file=str(found), **options) as client:
            client.wait_for_workers(2, timeout=PATIENCE)
            address = client.scheduler.address
        yield address, processes


def test_dask_gives_the_serial_table_without_the_file_though_a_worker_is_killed(
    scenario, dask_cluster, tmp_path, monkeypatch
):
    (address, processes), serial = dask_cluster, sweep(scenario, VARY)
    moment = random.Random(3).randrange(10, 30)

    def disturb(done, total):
        (tmp_path / "loans.csv").unlink(missing_ok=True)
        if done == moment:
            processes[0].kill()

    options = {"scheduler": address, "jobs": None}
    assert_same(sweep(scenario, VARY, **options, progress=disturb, out=tmp_path / "out"), serial)
    assert list((tmp_path / "cluster").glob("*.npz")), "the workers trained the prior themselves"

    processes[1].kill()
    monkeypatch.setattr(cluster, "WAIT_FOR_WORKERS_SECONDS", 0.1)
    with pytest.raises(InputError, match=r"has no workers\. Start some"):
        sweep(TALK, {"bias": [0.1]}, **options)


def test_a_scheduler_that_does_not_answer_is_refused(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"scheduler: cannot reach {address}"):
            sweep(TALK, {"bias": [0.1]}, scheduler=address, out=tmp_path / "out", progress=never)
    assert not (tmp_path / "out").exists()


def test_a_cluster_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r'pip install "\.\[cluster\]"'):
        sweep(TALK, {"bias": [0.1]}, scheduler="never used")


@pytest.mark.parametrize("jobs", [0, -1, 2.0])
def test_jobs_are_checked(jobs):
    with pytest.raises(InputError, match="jobs: must be from 1"):
        sweep(TALK, {"bias": [0.1]}, jobs=jobs, progress=never)
