"""A result's folder: the files that it may hold, which of them we wrote, and writing more."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from misreport.base import limits
from misreport.base.atomic import (
    UNFINISHED,
    TakenError,
    sole_writer,
    write_atomically,
    write_bytes,
)
from misreport.base.errors import InputError, blame
from misreport.scenarios.files import shown
from misreport.scenarios.origins import (
    KEPT_FRAME,
    MANIFEST,
    SCENARIO,
    SKETCH,
    SUMMARY,
    stored_json,
)
from misreport.sim.replacing import NEW, OLD, discard, exchange, is_behind_link, recover

REPORT, ANIMATION = "report.html", "replay.gif"
RUNS = "runs.csv"
TABLES = ("rounds", "agents", "runs")
FINISHED_RUNS = ".finished-runs"  # a sweep's, until its table is whole
LOCK = ".misreport-lock"
# The names that every result needs for itself.
RESERVED = (SKETCH, SUMMARY, SCENARIO, REPORT, *(f"{name}.parquet" for name in TABLES))
# For each file that we wrote, the hashes that it may have. Only these kinds are edited by hand.
HASHED = (".toml", ".csv", ".json")
Manifest = dict[str, list[str]]


class ResultFolder:
    """A folder whose lock this process holds. It changes only files that its manifest lists.

    A result that `replaces` another is written to a hidden folder, until `publish` moves it to its
    `home`. The files in `inputs` are never removed.
    """

    def __init__(
        self, path: Path, replaces: "ResultFolder | None" = None, inputs: Iterable[str] = ()
    ) -> None:
        self.path, self.replaces = path.absolute(), replaces
        self.home: Path = replaces.path if replaces else self.path
        self.is_whole = self.awaits_report = False
        self._inputs = {os.path.realpath(source) for source in inputs if Path(source).is_absolute()}
        self._sketch, self._manifest = _stored(self.path)

    @property
    def listed(self) -> list[str]:
        return list(self._manifest)

    @property
    def holds_a_result(self) -> bool:
        return any((self.path / name).exists() for name in self._manifest.keys() - {SKETCH})

    def check_replaceable(self, names: Iterable[str]) -> None:
        for name in names:
            if os.path.lexists(self.path / name) and not self._is_ours(name):
                listed = name in self._manifest
                why = "has changed since it was written" if listed else "is no part of a result"
                raise TakenError(
                    f"{shown(self.path)}: its {name} {why}, so it is never replaced. "
                    "Move it, or name another folder."
                )

    def check_room(self, size: float, fix: str) -> None:
        """Refuse a result whose likely size, in bytes, is too great."""
        free = shutil.disk_usage(self.path).free
        with blame(shown(self.path)):
            if size > min(free, limits.RESULT_BYTES.most):
                most = f"the limit is {_in_bytes(limits.RESULT_BYTES.most)}"
                most = f"{_in_bytes(free)} is free" if size > free else most
                likely = f"this result would take about {_in_bytes(size)}"
                raise InputError(f"{likely}, and {most}. {fix}")

    def publish(self) -> None:
        """Put the result in the place of the one that it replaces, if it is whole."""
        if (old := self.replaces) is None or not self.is_whole:
            return
        try:
            old.check_replaceable(self.listed)
        except TakenError as error:
            raise TakenError(f"{error} The new result is in {shown(self.path)}.") from None
        ours = filter(old._is_ours, old.listed)
        leaving = [name for name in ours if os.path.realpath(old.path / name) not in self._inputs]
        exchange(self.home, leaving, self.listed)
        discard(self.home / FINISHED_RUNS)
        self.path, self.replaces = self.home, None

    def forget(self) -> None:
        """Start a new manifest, in a folder whose listed files are all gone."""
        self._sketch, self._manifest = {}, {}

    def remove(self, name: str) -> None:
        if self._is_ours(name):
            (self.path / name).unlink()
            del self._manifest[name]

    def write(
        self, files: Mapping[str, bytes | pa.Table | None], sketch: dict[str, Any] | None = None
    ) -> None:
        """Write these files in order. None stands for a table that streams in by itself.

        The manifest admits both a file's old and its new content until the new is in place, so
        that a kill never leaves a file of ours looking like somebody else's.
        """
        self._sketch = self._sketch if sketch is None else sketch
        hashes = {
            name: [_hashed(content)] if isinstance(content, bytes) and name.endswith(HASHED) else []
            for name, content in files.items()
        }
        self._note({n: new and [*self._manifest.get(n, ()), *new] for n, new in hashes.items()})
        for name, content in files.items():
            if isinstance(content, bytes):
                write_bytes(self.path / name, content)
            elif content is not None:
                with write_atomically(self.path / name) as temporary:
                    pq.write_table(content, temporary)
        self._note(hashes)

    def _note(self, hashes: Manifest) -> None:
        self._manifest = dict(sorted({**self._manifest, **hashes, SKETCH: []}.items()))
        text = json.dumps({**self._sketch, MANIFEST: self._manifest})
        write_bytes(self.path / SKETCH, text.encode())

    def _is_ours(self, name: str) -> bool:
        path = self.path / name
        if name not in self._manifest or not path.is_file() or is_behind_link(path, self.path):
            return False
        return not (hashes := self._manifest[name]) or _hashed(path.read_bytes()) in hashes


@contextmanager
def locked_folder(path: Path) -> Iterator[ResultFolder]:
    """The folder, with this process as its one writer. No half-written file outlasts that."""
    existing = next(place for place in (path, *path.absolute().parents) if place.exists())
    if not existing.is_dir():
        raise InputError(f"{path}: {existing.name} is a file. Name a folder for the result.")
    with sole_writer(path, path / LOCK):
        for hidden in (NEW, OLD, FINISHED_RUNS, f"{NEW}/{FINISHED_RUNS}"):
            if (path / hidden).is_symlink():
                (path / hidden).unlink()
        recover(path)
        folder = ResultFolder(path)
        try:
            yield folder
        finally:
            for name in {*RESERVED, *folder.listed}:
                for unfinished in path.glob(f".{name}*{UNFINISHED}"):
                    unfinished.unlink()


def _hashed(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _in_bytes(size: float) -> str:
    power = min(4, (len(f"{size:.0f}") - 1) // 3)
    return f"{size / 1000**power:,.1f} {('bytes', 'kB', 'MB', 'GB', 'TB')[power]}"


def _stored(folder: Path) -> tuple[dict[str, Any], Manifest]:
    """The sketch, and the manifest that it carries."""
    sketch = stored_json(folder / SKETCH)
    with suppress(KeyError, AttributeError, TypeError):
        listed = sketch.pop(MANIFEST).items()
        own = {n: list(h) for n, h in listed if re.fullmatch(rf"\w[\w.-]*|{KEPT_FRAME}", n)}
        return sketch, own
    return sketch, {}
