"""A sweep on two cores against one, and its memory after many runs against few."""

import gc
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import joblib

import misreport
from benchmarks.harness import Figure, SkippedError, duration, seconds
from misreport.sim.sweeps.result import Sweep

SCENARIO, REPLICATIONS = "ratio-by-mu", 8  # about a minute on one core
FEW_RUNS, MANY_RUNS, USERS = 50, 500, 2_000
PROCESS_MEMORY = Path("/proc/self/statm")


def measure() -> list[Figure]:
    if joblib.cpu_count() < 2 or not PROCESS_MEMORY.exists():
        raise SkippedError("it takes two cores, and Linux to read a process's memory")
    return [_speed(), _memory()]


def _speed() -> Figure:
    """The whole call is timed: checking the grid, starting workers and writing each run."""
    misreport.sweep(SCENARIO, {"seed": [0]}, replications=1, jobs=1)  # imports, before any timing
    results: dict[int, Sweep] = {}

    def timed(jobs: int) -> float:
        def work() -> None:
            results[jobs] = misreport.sweep(SCENARIO, replications=REPLICATIONS, jobs=jobs, out=out)

        with tempfile.TemporaryDirectory() as out:
            return seconds(work, repeats=1)

    one, two = timed(1), timed(2)
    assert results[1].runs.equals(results[2].runs)
    what = f"A sweep of {len(results[1].runs):,} runs, on two cores against one"
    return Figure(what, duration(two), duration(one), one / two)


def _memory() -> Figure:
    """In a new process, where no memory freed by other work can hide growth."""
    command = [sys.executable, "-m", "benchmarks.sweeps"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[1])
    few, many = map(float, printed.split())
    what = f"Memory after {MANY_RUNS} runs of {USERS:,} users in one process, against {FEW_RUNS}"
    return Figure(what, f"{many:.0f} MB", f"{few:.0f} MB", many / few)


def _print_memory(done: int, total: int) -> None:
    if done in (FEW_RUNS, MANY_RUNS):
        gc.collect()
        print(int(PROCESS_MEMORY.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6)


if __name__ == "__main__":
    misreport.sweep(
        misreport.load("information-by-bias", {"users.count": USERS}),
        {"bias": "0.01:0.25:0.01"},
        compare=False,
        rounds=10,
        replications=MANY_RUNS // 25,
        jobs=1,
        progress=_print_memory,
    )
