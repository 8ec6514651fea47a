"""Putting a whole new result in the place of an old one, or else leaving the old one as it was.

The new result is written to a hidden folder inside the old one's. Only renames follow, which need
no room on the disk. Each result's sketch arrives first and its summary last, so those two files
show how far the exchange has come.
"""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from misreport.base.atomic import naming_failures, remove_if_empty
from misreport.scenarios.files import FRAMES
from misreport.scenarios.origins import MANIFEST, SKETCH, SUMMARY, stored_json

NEW, OLD = ".misreport-new", ".misreport-old"


def exchange(folder: Path, old: Iterable[str], new: Iterable[str]) -> None:
    """Move the files `old` out of the folder, and the files `new` in."""
    arriving = _in_order(new)
    with naming_failures(folder):
        for name in arriving:
            # A network disk may only now say that it is full.
            with (folder / NEW / name).open("rb+") as file:
                os.fsync(file.fileno())
        try:
            _move(reversed(_in_order(old)), folder, folder / OLD)
            _move(arriving, folder / NEW, folder)
        finally:
            recover(folder)
    discard(folder / NEW)
    remove_if_empty(folder / FRAMES)


def recover(folder: Path) -> None:
    """Undo an exchange that was cut short, or tidy up after one that ended."""
    new, old = folder / NEW, folder / OLD
    if old.is_dir() and not os.path.lexists(folder / SUMMARY):
        if new.is_dir() and not (new / SKETCH).exists():
            listed = stored_json(folder / SKETCH).get(MANIFEST, ())
            _move(reversed([name for name in _files(folder) if name in listed]), folder, new)
        _move(_files(old), old, folder)
    discard(old)


def discard(folder: Path) -> None:
    """Remove one of our hidden folders, and nothing that a link leads to."""
    if folder.is_dir() and not folder.is_symlink():
        shutil.rmtree(folder, ignore_errors=True)
    else:
        folder.unlink(missing_ok=True)


def _files(folder: Path) -> list[str]:
    paths = [*folder.glob("*"), *folder.glob(f"{FRAMES}/*")]
    files = (path for path in paths if not path.is_dir() and not is_behind_link(path, folder))
    return _in_order(path.relative_to(folder).as_posix() for path in files)


def is_behind_link(path: Path, folder: Path) -> bool:
    """Whether the path only seems to lie in the folder."""
    return path.parent != folder and path.parent.is_symlink()


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name == SUMMARY, name != SKETCH))


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).rename(target / name)
