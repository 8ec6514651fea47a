"""A comparison on a lender's table, as the table grows. The tables are generated."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.footprint import PEAK
from benchmarks.harness import Figure, duration

SUPPLIERS, NUMBERS, KINDS = 50, 12, 8


def loans(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    numbers, branches = rng.normal(size=(rows, NUMBERS)), rng.integers(SUPPLIERS, size=rows)
    odds = 1.5 + numbers @ np.linspace(-0.4, 0.4, NUMBERS) + rng.normal(0, 0.6, SUPPLIERS)[branches]
    table = pd.DataFrame(numbers.round(4)).add_prefix("x")
    table["kind"] = np.char.add("kind ", rng.integers(KINDS, size=rows).astype(str))
    return table.assign(branch=branches, repaid=rng.random(rows) < 1 / (1 + np.exp(-odds)))


def _compared(rows: int) -> tuple[float, float]:
    """The seconds and the peak megabytes of a whole process, with an empty cache."""
    with TemporaryDirectory() as folder:
        loans(rows).to_csv(path := Path(folder) / "loans.csv", index=False)
        scenario = {
            "game": "cheap-talk",
            "bias": {"approvals": 0.1},
            "stakes": {"gain": 1, "loss": 3},
            "prior": {"by": "branch", "data": {"path": str(path)}},
        }
        code = f"import misreport; misreport.compare({scenario!r}, jobs=1); {PEAK}"
        began, empty_cache = time.perf_counter(), os.environ | {"MISREPORT_CACHE": folder}
        peak = subprocess.check_output([sys.executable, "-c", code], env=empty_cache)
        return time.perf_counter() - began, int(peak) * 1024 / 1e6


def measure() -> list[Figure]:
    (small, least), (large, peak) = _compared(20_000), _compared(200_000)
    what = "`compare` on 200,000 generated rows and 50 suppliers, with one job, against 20,000 rows"
    return [
        Figure(what, duration(large), duration(small), large / small),
        Figure("Its peak memory", f"{peak:.0f} MB", f"{least:.0f} MB", peak / least),
    ]
