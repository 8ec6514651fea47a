"""The remedies, against dense linear programs and against a comparison of the same scenario."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import misreport
from benchmarks.harness import Figure, duration, seconds
from misreport.games.signaling.payoffs import game_of
from tests.oracles import remedies as dense

TYPES, BIAS, CHECKS = 100, 0.1, {"cost": 0.05, "fine": 1.0}


def _on_a_line(types: int) -> dict[str, Any]:
    support = np.linspace(0, 1, types).tolist()
    return {"game": "cheap-talk", "prior": {"support": support}, "bias": BIAS, "checks": CHECKS}


def _dense() -> tuple[dict[str, float], dict[str, float]]:
    """The seconds for each program, and the values of those that HiGHS did not give up on."""
    misses = np.linspace(0, 1, TYPES) - np.linspace(0, 1, TYPES)[:, None]
    game = np.full(TYPES, 1 / TYPES), -((misses - BIAS) ** 2), -(misses**2)
    programs = {
        "commitment": lambda: dense.commitment(*game)[0],
        "mediator": lambda: dense.mediator(*game)[0],
        "spot-checks": lambda: dense.spot_checks(*game, **CHECKS)[0],
        "persuasion": lambda: dense.persuasion(*game)[1],
    }
    times, values = {}, {}
    for name, program in programs.items():
        began = time.process_time()
        with suppress(AttributeError):  # there is no solution to read
            values[name] = program()
        times[name] = time.process_time() - began
    return times, values


def _timed(scenario: dict[str, Any]) -> float:
    return seconds(lambda: misreport.remedy(scenario), 1, time.process_time)


def _whole_process(command: str, scenario: Any) -> float:
    with TemporaryDirectory() as empty_cache:
        code = f"import misreport; misreport.{command}({json.dumps(scenario)})"
        began = time.perf_counter()
        subprocess.check_call(
            [sys.executable, "-c", code], env=os.environ | {"MISREPORT_CACHE": empty_cache}
        )
        return time.perf_counter() - began


def measure() -> list[Figure]:
    _timed(_on_a_line(3))  # imports
    times, values = _dense()
    payoffs = {"generator": "linear-bias", "types": TYPES, "actions": TYPES, "bias": BIAS}
    tables = {"game": "signaling", "payoffs": payoffs, "checks": CHECKS}
    game, began = replace(game_of(misreport.load(tables))), time.process_time()
    for name, value in values.items():
        program = game.remedies.find(name).rule.utilities()
        assert abs(program[name == "persuasion"] - value) < 1e-6
    same = time.process_time() - began
    failed = "".join(
        f"; that of {name} fails after {duration(times[name])}" for name in times.keys() - values
    )
    rows = [
        (f"The same {len(values)} programs", same, sum(map(times.get, values)), "dense"),
        (
            "All the remedies, tried, signaling",
            _timed(tables),
            sum(times.values()),
            f"all four{failed}",
        ),
        (
            "All the remedies, tried, cheap talk",
            _timed(_on_a_line(TYPES)),
            sum(times.values()),
            "the same",
        ),
    ]
    figures = [
        Figure(
            f"{what}, {TYPES} types",
            duration(ours),
            f"{duration(slow)}, {how}",
            ours / slow,
        )
        for what, ours, slow, how in rows
    ]
    large = {
        "game": "signaling",
        "payoffs": payoffs | {"types": 1000, "actions": 21},
        "checks": CHECKS,
    }
    scenarios = {
        "1,000 types, cheap talk": _on_a_line(1000),
        "1,000 types and 21 actions, signaling": large,
        "`loan-scoring`": "loan-scoring",
    }
    for name, scenario in scenarios.items():
        ours, theirs = (_whole_process(command, scenario) for command in ("remedy", "compare"))
        what = f"`remedy` against `compare`: {name}"
        figures.append(Figure(what, duration(ours), duration(theirs), ours / theirs))
    return figures
