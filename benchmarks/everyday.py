"""Everyday work against release 1.0, on that release's own scenario files.

Each job is a fresh process with an empty cache. The two releases take turns, and the best counts.
"""

import compileall
import json
import os
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.footprint import PEAK
from benchmarks.harness import Figure, SkippedError, data_file, duration
from benchmarks.lending import loans

RELEASE, HERE = "46ee1e0", Path(__file__).parents[1]
# Loading the scenario and importing the command come before the clock starts; all else is timed.
TIMED = """
import json, sys, time, misreport
path, changes, command, options = json.loads(sys.argv[1])
scenario, command = misreport.load(path, changes), getattr(misreport, command)
began = time.process_time()
command(scenario, **options)
print(time.process_time() - began)
"""


@dataclass(frozen=True)
class Job:
    what: str
    scenario: str
    changes: dict[str, Any]
    command: str
    target: float
    repeats: int = 7

    def costs(self, release: Path, scenarios: Path) -> tuple[float, float]:
        """Seconds of processor time, and peak megabytes."""
        options = {"jobs": 1} if self.command == "compare" else {}
        given = [str(scenarios / f"{self.scenario}.toml"), self.changes, self.command, options]
        taken, peak = _python(release, "-c", TIMED + PEAK, json.dumps(given)).split()
        return float(taken), int(peak) * 1024 / 1e6


def _python(release: Path, *arguments: str) -> str:
    with TemporaryDirectory() as empty:
        settings = os.environ | {"MISREPORT_CACHE": empty, "PYTHONPATH": str(release)}
        run = subprocess.run(
            [sys.executable, *arguments], cwd=empty, env=settings, capture_output=True, text=True
        )
    if run.returncode:
        raise RuntimeError(run.stderr)
    return run.stdout


def _unpack(folder: Path) -> None:
    archive = subprocess.run(["git", "archive", RELEASE], cwd=HERE, capture_output=True)
    if archive.returncode:
        raise SkippedError(f"it needs a clone that holds commit {RELEASE}")
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")


def _in_turns(cost: Callable[[Path], Any], old: Path, repeats: int) -> tuple[Any, Any]:
    ours, theirs = zip(*((cost(HERE), cost(old)) for _ in range(repeats)), strict=True)
    return min(ours), min(theirs)


def _jobs() -> list[Job]:
    sms = {"profile.corpus": {"path": str(data_file("SMSSpamCollection")), "label": 0, "text": 1}}
    census = {"prior.data": {"path": str(data_file("adult.data.gz"))}}
    return [
        Job("`compare` on `ta-strike`", "ta-strike", {}, "compare", 3),
        Job("`compare` on `spam-filter`", "spam-filter", {}, "compare", 3),
        Job("`compare` on the SMS corpus", "spam-filter", sms, "compare", 4, repeats=1),
        Job("`solve` on Census, with a trained prior", "loan-scoring", census, "solve", 4),
    ]


def measure() -> list[Figure]:
    jobs, figures = _jobs(), []
    with TemporaryDirectory() as folder:
        _unpack(old := Path(folder))
        for release in (old, HERE):  # as an install would
            compileall.compile_dir(release / "misreport", quiet=1)
        scenarios = old / "misreport" / "scenarios" / "bundled"

        def faster(what: str, ours: float, theirs: float, target: float | None) -> None:
            figures.append(Figure(what, duration(ours), duration(theirs), theirs / ours, target))

        def costs(job: Job) -> tuple[Any, Any]:
            return _in_turns(lambda release: job.costs(release, scenarios), old, job.repeats)

        def whole(release: Path) -> float:
            began = time.perf_counter()
            _python(release, "-m", "misreport", "compare", str(scenarios / "ta-strike.toml"))
            return time.perf_counter() - began

        for job in jobs:
            ours, theirs = costs(job)
            faster(job.what, ours[0], theirs[0], job.target)
        what = "`misreport compare ta-strike` with its report, the whole process by the clock"
        faster(what, *_in_turns(whole, old, 7), 2)
        loans(200_000).drop(columns="branch").to_csv(table := old / "loans.csv", index=False)
        large = {"prior.data": {"path": str(table)}}
        job = Job("`compare` on 200,000 generated rows", "loan-scoring", large, "compare", 0.5, 1)
        (taken, peak), (their_time, their_peak) = costs(job)
        faster(job.what, taken, their_time, None)
        peaks = f"{peak:.0f} MB", f"{their_peak:.0f} MB"
        figures.append(Figure("Its peak memory", *peaks, peak / their_peak, at_most=job.target))
    return figures
