"""How to get a result again on another computer."""

import re
import tomllib
from dataclasses import dataclass

import tomli_w

from misreport.scenarios.files import FRAMES
from misreport.scenarios.origins import KEPT_FRAME
from misreport.scenarios.places import file_name, names_in, with_paths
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
    names = {path: file_name(name) for path, name in names_in(keys).items()}
    portable = with_paths(keys, names.__getitem__)
    if summary.get("partial") and result.command == "run":
        portable |= {"rounds": summary["rounds"], "warmup": summary["warmup"]}
    inputs = [
        Input(names.get(path, file_name(path)), _source(path), digest)
        for path, digest in summary["inputs"].items()
    ]
    text = result.scenario_text if portable == keys else tomli_w.dumps(portable)
    return Recipe(text, inputs, summary["reproduce"])


def _source(path: str) -> str:
    if not re.fullmatch(KEPT_FRAME, path):
        return ""
    return (
        f"It is the DataFrame that was given. A result's folder holds it in {FRAMES}/, and "
        "DataFrame.to_parquet writes it too, though with another hash."
    )
