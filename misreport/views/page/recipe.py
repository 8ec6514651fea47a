"""How to get a result again on another computer."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import tomli_w

from misreport.scenarios.files import FRAMES
from misreport.sim.results import Result


@dataclass(frozen=True)
class Input:
    name: str
    source: str
    digest: str


@dataclass(frozen=True)
class Recipe:
    scenario: str
    inputs: list[Input]
    command: str


def recipe(result: Result) -> Recipe:
    """The scenario names each file as lying beside it, and stops where the result did."""
    summary, keys = result.summary, tomllib.loads(result.scenario_text)
    names = _local_names(list(summary["inputs"]))
    portable = _renamed(keys, names)
    if summary.get("partial") and result.command == "run":
        portable |= {"rounds": summary["rounds"], "warmup": summary["warmup"]}
    inputs = [
        Input(names[path], _source(path), digest) for path, digest in summary["inputs"].items()
    ]
    text = result.scenario_text if portable == keys else tomli_w.dumps(portable)
    return Recipe(text, inputs, summary["reproduce"])


def _local_names(paths: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for number, path in enumerate(paths, start=1):
        name = re.split(r"[/\\]", path)[-1]
        names[path] = f"{number}-{name}" if name in names.values() else name
    return names


def _source(path: str) -> str:
    if PurePath(path).parent.name != FRAMES or PurePath(path).is_absolute():
        return ""
    return (
        f"It is the DataFrame that was given. A result's folder holds it in {FRAMES}/, and "
        "DataFrame.to_parquet writes it too, though with another hash."
    )


def _renamed(value: Any, names: dict[str, str], key: str = "") -> Any:
    if isinstance(value, dict):
        return {inner: _renamed(each, names, inner) for inner, each in value.items()}
    if isinstance(value, list):
        return [_renamed(each, names, key) for each in value]
    return names.get(value, value) if key.rpartition(".")[2] == "path" else value
