"""The contents of the files that a scenario names. They are read once and travel with it."""

import hashlib
import os
from pathlib import Path
from typing import Any

from misreport.base import limits
from misreport.base.errors import InputError, blame, likeliest
from misreport.scenarios.frames import parquet_bytes

FRAMES = "inputs"  # where a result folder keeps the DataFrames that its scenario was given


def shown(path: str | Path) -> str:
    """A path as the user would type it here."""
    if str(path).startswith(f"{FRAMES}/"):
        return "the DataFrame"  # every real input's path is absolute
    return str(
        Path(path).relative_to(Path.cwd()) if Path(path).is_relative_to(Path.cwd()) else path
    )


def read_bytes(path: Path) -> bytes:
    with blame(shown(path)):
        try:
            if not path.is_file():
                raise _absent(path)
            limits.FILE_BYTES.check(path.stat().st_size, "Use a sample of it.")
            return path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot be read ({error}). Check the path.") from None


def _absent(path: Path) -> InputError:
    if path.is_dir():
        return InputError("this is a folder. Name a file.")
    beside = os.listdir(path.parent) if path.parent.is_dir() else []  # noqa: PTH208
    if meant := likeliest(path.name, beside):
        return InputError(f"there is no such file. Did you mean {meant!r}?")
    return InputError("there is no such file. Paths in a scenario file are relative to that file.")


def _not_handed_over(path: str) -> InputError:
    if not Path(path).is_absolute():
        return InputError(f"its DataFrame, {path}, is missing. Copy the whole folder again.")
    return InputError(
        f"its data file is missing. Put it beside the result's folder, as {shown(path)}."
    )


class Files:
    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}
        self._digests: dict[str, str] = {}
        self.frames: list[str] = []
        # For a result's scenario: each file's hash at the time; the folder, if that was named.
        self.recorded: dict[str, str | None] = {}
        self.result_folder: Path | None = None

    def read(self, path: str) -> bytes:
        if path not in self._contents:
            if path in self.recorded and not Path(path).exists():
                raise _not_handed_over(path)
            self._contents[path] = read_bytes(Path(path))
        return self._contents[path]

    def digest(self, path: str) -> str:
        if path not in self._digests:
            self._digests[path] = hashlib.sha256(self.read(path)).hexdigest()
        return self._digests[path]

    def changed(self) -> list[str]:
        """The files in use that are no longer as they were for the result that was loaded."""
        return [p for p, now in self._digests.items() if self.recorded.get(p) not in (None, now)]

    def restore(self, folder: Path, path: str) -> None:
        """Hold a DataFrame that a result kept, so that the next result keeps it too."""
        self._contents[path] = read_bytes(folder / path)
        self.frames.append(path)

    def keep(self, frame: Any) -> str:
        """Hold a DataFrame as a file of its own, and give that file's path."""
        content = parquet_bytes(frame)
        path = f"{FRAMES}/{hashlib.sha256(content).hexdigest()[:12]}.parquet"
        self._contents[path] = content
        self.frames.append(path)
        return path
