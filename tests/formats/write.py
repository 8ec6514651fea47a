"""Writes what each command makes of some scenarios, to be kept with a release.

python tests/formats/write.py tests/formats/1.1/scenarios tests/formats/1.1/results
"""

import sys
from pathlib import Path

import misreport

COMMANDS = ("run", "compare", "sweep", "solve", "audit", "remedy", "tournament")
REPLICATED = ("compare", "sweep", "tournament")


def write(scenarios, results):
    for scenario in sorted(scenarios.glob("*.toml")):
        for command in (name for name in COMMANDS if hasattr(misreport, name)):
            options = {"replications": 2, "jobs": 1} if command in REPLICATED else {}
            out = results / f"{scenario.stem}-{command}"
            try:
                getattr(misreport, command)(scenario, out=out, **options)
            except misreport.InputError as error:
                print(f"{out.name} is left out: {error}")


if __name__ == "__main__":
    write(*map(Path, sys.argv[1:]))
