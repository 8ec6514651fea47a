"""Sweeps in worker processes and on a Dask cluster, and what happens when processes die."""

import json
import multiprocessing
import os
import random
import runpy
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import ExitStack
from types import SimpleNamespace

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
ENDLESS_TASKS = """
import os, signal, threading
from misreport.sim.workers import in_order

def work():
    os.write(1, b"playing\\n")
    threading.Event().wait()

signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs inherit "ignore"
try:
    list(in_order(work, [()] * 3, 2))
except KeyboardInterrupt:
    print("interrupted")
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


@pytest.mark.slow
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


def assert_a_fatal_run_fails_alone(**options):
    scenario = {**TALK, "users": {"policy": "jitter"}, "replications": 1}
    vary = {"users.options": [{"fatal": True}, {"fatal": False}, {}]}
    result = sweep(scenario, vary, **options)
    assert result.summary["failed"] == 1
    assert result.runs.error[0].startswith("WorkerDiedError: its worker died 3 times")
    assert result.runs.information[1] == misreport.run(scenario).summary["information"]


@pytest.mark.slow
def test_a_run_that_always_kills_its_worker_fails_alone(plugin):
    assert_a_fatal_run_fails_alone(jobs=2)


def test_a_death_costs_no_other_worker_its_task(plugin, tmp_path):
    def work(fatal):
        with (tmp_path / str(fatal)).open("a") as attempts:
            attempts.write("x")
        if fatal:
            os._exit(1)
        while not (tmp_path / "given up").exists():
            time.sleep(0.01)
        return "played"

    with workers.local_pool(2) as pool:
        results = workers.as_finished(work, [[(False,)], [(True,)]], pool)
        number, death = next(results)
        (tmp_path / "given up").touch()
        assert (number, type(death), list(results)) == (1, workers.WorkerDiedError, [(0, "played")])
    assert [(tmp_path / name).read_text() for name in ("False", "True")] == ["x", "xxx"]


def test_a_batch_stays_with_one_worker_until_the_others_run_out(plugin):
    class Instant:
        deaths = ()

        def workers(self):
            return "ab"

        def submit(self, worker, payload, task):
            future = Future()
            future.set_result(misreport.__version__ if task is None else worker)
            return future

    results = dict(workers.as_finished(print, [[()] * size for size in (2, 0, 8, 2)], Instant()))
    given = "".join(results[number] for number in range(12))
    assert (given[:6], sorted(given[6:10]), given[10:]) == ("aabbbb", list("aabb"), "aa")


def test_workers_that_cannot_start_give_one_error(plugin, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\nif '--process-name' in sys.orig_argv:\n    os._exit(1)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(ChildProcessError, match="workers die as they start"):
        sweep(TALK, {"bias": [0.1]}, jobs=2)


@pytest.mark.skipif(os.name != "posix", reason="it signals a process group")
def test_ctrl_c_ends_busy_workers_quietly():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", ENDLESS_TASKS]
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            assert [process.stdout.readline() for _ in range(2)] == ["playing\n"] * 2
            os.killpg(process.pid, signal.SIGINT)
            # Workers share these pipes, so they end only when the workers have all gone too.
            assert process.communicate(timeout=PATIENCE) == ("interrupted\n", "")
        finally:
            process.kill()


@pytest.mark.slow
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
    """A scheduler on loopback with two workers, and a way to add more."""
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

        def add_worker():
            return start("worker", "--no-nanny", "--nthreads", "2")

        scheduler, processes = start("scheduler", "--port", "0"), [add_worker(), add_worker()]
        options = {"timeout": PATIENCE, "set_as_default": False}
        with distributed.Client(scheduler_file=str(found), **options) as client:
            client.wait_for_workers(2, timeout=PATIENCE)
            address = client.scheduler.address
        yield SimpleNamespace(
            address=address, scheduler=scheduler, workers=processes, add_worker=add_worker
        )


def test_dask_gives_the_serial_table_without_the_file_though_a_worker_is_killed(
    scenario, dask_cluster, tmp_path, monkeypatch
):
    address, processes, serial = dask_cluster.address, dask_cluster.workers, sweep(scenario, VARY)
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


def test_on_dask_a_fatal_run_fails_alone_and_late_workers_get_the_classes(plugin, dask_cluster):
    def add_two_workers(done, total):
        if done == 0:
            dask_cluster.add_worker()
            dask_cluster.add_worker()

    assert_a_fatal_run_fails_alone(scheduler=dask_cluster.address, jobs=2, progress=add_two_workers)


def test_another_release_on_the_cluster_and_a_lost_scheduler_are_named(
    plugin, dask_cluster, monkeypatch
):
    options = {"scheduler": dask_cluster.address, "jobs": None}
    with monkeypatch.context() as patch:
        patch.setattr(workers, "__version__", "0.0.1")
        with pytest.raises(
            InputError, match=f"has misreport {misreport.__version__}. Install 0.0.1"
        ):
            sweep(TALK, {"bias": [0.1]}, **options)

    def kill_the_scheduler(done, total):
        if done == 1:
            dask_cluster.scheduler.kill()

    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 3)
    with pytest.raises(InputError, match=f"scheduler: lost {dask_cluster.address}"):
        sweep(TALK, {"bias": "0.1:0.5:0.1"}, **options, progress=kill_the_scheduler)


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
