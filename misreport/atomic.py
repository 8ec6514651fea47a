"""Writing a file so that nothing is lost, and a reader finds all of it or none of it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from misreport.errors import InputError

UNFINISHED = ".unfinished"


def claim_file(
    out: str | os.PathLike[str] | None, overwrite: bool, inputs: Iterable[str] = ()
) -> Path | None:
    """The path, if writing there would lose nothing unasked. An input is never overwritten."""
    if out is None:
        return None
    path = Path(out).expanduser()
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Name a file.")
    if path.resolve() in (Path(source).resolve() for source in inputs):
        raise InputError(f"{path}: the scenario reads this file. Name another.")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: it already exists. Name another file, or use --overwrite.")
    return path


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which becomes `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}{UNFINISHED}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with write_atomically(path) as temporary:
        temporary.write_bytes(content)
