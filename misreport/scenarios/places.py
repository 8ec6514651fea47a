"""How a result refers to its data files without giving their paths away.

A result calls each file by its name alone. To find the file again, it keeps a trail: a short
checksum of the name of each folder on the way there.
"""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Place:
    """Where a file was. The first `shared` steps of its trail are those of the result's folder.

    `has_namesake` tells that the folder already held some other file of its name.
    """

    name: str
    drive: str
    trail: list[int]
    folder_trail: list[int]
    shared: int
    has_namesake: bool

    @classmethod
    def of(cls, file: Path, folder: Path) -> "Place":
        shared = sum(folder.is_relative_to(parent) for parent in file.parents[:-1])
        drive = file.drive if len(file.drive) == len("C:") else ""
        has_namesake = file.parent != folder and (folder / file.name).exists()
        return cls(file.name, drive, _trail(file.parent), _trail(folder), shared, has_namesake)

    def candidates(self, folder: Path, nearby: Sequence[Path]) -> list[Path]:
        """A file that was put into the folder comes first. After that, a folder that has not moved
        keeps to the original, and any other looks nearby."""
        if not self.has_namesake and (inside := [p for p in nearby if p.parent == folder]):
            return inside
        original = self._follow(Path(self.drive + os.sep), self.trail)
        common = folder.joinpath(*[os.pardir] * (len(self.folder_trail) - self.shared))
        relative = self._follow(Path(os.path.normpath(common)), self.trail[self.shared :])
        around = [path for path in (*relative, *nearby) if path not in original]
        return (original or around) if _trail(folder) == self.folder_trail else (around or original)

    def _follow(self, start: Path, trail: Sequence[int]) -> list[Path]:
        folders = [start]
        for step in trail:
            folders = [f / name for f in folders for name in _entries(f) if _checksum(name) == step]
        return [folder / self.name for folder in folders if os.path.exists(folder / self.name)]  # noqa: PTH110


def _entries(folder: Path) -> list[str]:
    """A shared computer may not list /home, so the user's own folders' names are tried too."""
    names = {*Path(os.path.expanduser("~")).parts[1:], *Path.cwd().parts[1:]}  # noqa: PTH111
    with suppress(OSError):
        names.update(entry.name for entry in folder.iterdir())
    return sorted(names)


def _trail(folder: Path) -> list[int]:
    return [_checksum(name) for name in folder.parts[1:]]


def _checksum(name: str) -> int:
    return zlib.crc32(os.fsencode(name)) % 2**16
