"""A result calls each data file by its name alone, so that it gives no path away."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from misreport.scenarios.origins import KEPT_FRAME


def with_paths(value: Any, change: Callable[[str], str], key: str = "") -> Any:
    """A copy of a scenario's keys, in which every `path` has gone through `change`."""
    if isinstance(value, Mapping):
        return {name: with_paths(inner, change, name) for name, inner in value.items()}
    if isinstance(value, list) and not set(map(type, value)) <= {int, float}:
        return [with_paths(inner, change, key) for inner in value]
    return change(value) if isinstance(value, str) and key.rpartition(".")[2] == "path" else value


def file_name(path: str) -> str:
    """The last part of a path from any system."""
    return re.split(r"[/\\]", path)[-1]


def names_in(keys: Mapping[str, Any]) -> dict[str, str]:
    """What a result calls each path in a scenario's keys. Files of one name are numbered."""
    names: dict[str, str] = {}

    def name_of(path: str) -> str:
        if path not in names:
            name = path if re.fullmatch(KEPT_FRAME, path) else file_name(path)
            while name in names.values():
                name = f"{len(names) + 1}-{name}"
            names[path] = name
        return names[path]

    with_paths(keys, name_of)
    return names


def without_paths(texts: Iterable[str], names: Mapping[str, str]) -> list[str]:
    """Messages spell a path from the working folder, so each ending of it becomes its name."""
    spellings = {
        str(Path(*Path(path).parts[start:])): name
        for path, name in names.items()
        for start in range(len(Path(path).parts) - 1)
    }
    if not spellings:
        return list(texts)
    pattern = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return [re.sub(pattern, lambda found: spellings[found[0]], text) for text in texts]
