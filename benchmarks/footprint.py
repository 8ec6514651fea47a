"""Peak memory and start-up time, each in a fresh process."""

import subprocess
import sys
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.engine import uniform_game
from benchmarks.harness import Figure, duration, seconds

# The kernel's high-water mark, which unlike getrusage's is not inherited from the parent.
PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def _peak_megabytes(scenario: dict[str, Any]) -> float:
    with TemporaryDirectory() as folder:
        code = f"import misreport; misreport.run({scenario!r}, out={folder!r}); {PEAK}"
        return int(subprocess.check_output([sys.executable, "-c", code])) * 1024 / 1e6


def _python(*arguments: str) -> float:
    return seconds(lambda: subprocess.check_output([sys.executable, *arguments]))


def measure() -> list[Figure]:
    short, long = (_peak_megabytes(uniform_game(10_000, rounds=rounds)) for rounds in (100, 1000))
    million = _peak_megabytes(uniform_game(1_000_000, rounds=10))
    mesa = _python("-c", "import mesa")
    started = {name: _python("-m", "misreport", name) for name in ("--help", "list")}
    what = "Peak memory for 1,000 rounds of 10,000 users written to a folder, against 100 rounds"
    return [
        Figure(what, f"{long:.0f} MB", f"{short:.0f} MB", long / short),
        Figure(
            "Peak memory for a million users, all recorded, against 10,000",
            f"{million:.0f} MB",
            f"{short:.0f} MB",
            million / short,
        ),
        *(
            Figure(
                f"`misreport {name}`, against importing Mesa", duration(t), duration(mesa), t / mesa
            )
            for name, t in started.items()
        ),
    ]
