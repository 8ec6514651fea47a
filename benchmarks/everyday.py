"""Everyday work against release 1.1, each release on its own bundled scenarios.

Each job is a fresh process with an empty cache. The two releases take turns, and the best counts.
"""

import compileall
import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import Figure, SkippedError, data_file, duration

RELEASE, HERE = "a19b9dd", Path(__file__).parents[1]
# Loading the scenario and importing the command come before the clock starts; all else is timed.
TIMED = """
import json, sys, time, misreport
name, changes, command, options = json.loads(sys.argv[1])
scenario, command = misreport.load(name, changes), getattr(misreport, command)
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
    repeats: int = 5

    def seconds(self, release: Path) -> float:
        options = {"jobs": 1} if self.command == "compare" else {}
        given = [self.scenario, self.changes, self.command, options]
        return float(_python(release, "-c", TIMED, json.dumps(given)))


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
    crowd = {"profile.items": 50_000, "profile.labelers": 1000}
    return [
        Job("`compare` on a crowd of 250,000 labels", "pet-photos", crowd, "compare", repeats=1),
        Job("`compare` on `ta-strike`", "ta-strike", {}, "compare"),
        Job("`compare` on `spam-filter`", "spam-filter", {}, "compare"),
        Job("`compare` on the SMS corpus", "spam-filter", sms, "compare", repeats=1),
        Job("`solve` on Census, with a trained prior", "loan-bootstrap", census, "solve"),
        Job("`compare` on `loan-scoring`", "loan-scoring", {}, "compare", repeats=3),
        Job("`remedy` on `loan-scoring`", "loan-scoring", {}, "remedy", repeats=3),
    ]


def measure() -> list[Figure]:
    jobs, figures = _jobs(), []
    with TemporaryDirectory() as folder:
        _unpack(old := Path(folder))
        for release in (old, HERE):  # as an install would
            compileall.compile_dir(release / "misreport", quiet=1)
        for job in jobs:
            ours, theirs = _in_turns(job.seconds, old, job.repeats)
            times = duration(ours), duration(theirs)
            figures.append(Figure(job.what, *times, ours / theirs))
    return figures
