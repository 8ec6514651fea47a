"""Writing so that nothing is lost: one writer at a time, and all of a file or none of it."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from misreport.base.errors import InputError

UNFINISHED = ".unfinished"
NO_LOCKS = (errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP)
TRIAL_BYTES = 1_000_000  # about what a small result and its report take


class TakenError(InputError):
    """Somebody else's work is in that place, or is being written there."""


@contextmanager
def sole_writer(place: Path, lock_file: Path) -> Iterator[None]:
    """Hold a lock that dies with this process, once a trial shows that its folder takes writing.

    The lock's file goes afterwards, and so do folders that were made for it and stayed empty.
    """
    folder = lock_file.absolute().parent
    with ExitStack() as undo:
        for new in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
            undo.callback(remove_if_empty, new)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            _lock(place, lock_file, undo)
            with tempfile.TemporaryFile(dir=folder) as trial:
                trial.write(bytes(TRIAL_BYTES))
        except OSError as error:
            raise InputError(
                f"{place}: cannot write there ({error.strerror}). Name another place."
            ) from None
        yield


def _lock(place: Path, file: Path, undo: ExitStack) -> None:
    """Where the file system has no locks, a file that names this process stands for one."""
    from filelock import FileLock, SoftFileLock, Timeout

    fix = "Wait for it, or name another place."
    try:
        try:
            undo.enter_context(FileLock(file, blocking=False))
            # While it is still held: filelock lets nobody acquire a file that has been unlinked.
            undo.callback(_unlink, file)
        except OSError as error:
            if error.errno not in NO_LOCKS:
                raise
            _unlink(file)
            fix += f" If none is, delete {file}-holder."
            # It takes a second try to replace the file of a process that has died.
            undo.enter_context(SoftFileLock(f"{file}-holder", timeout=0.2))
    except Timeout:
        raise TakenError(f"{place}: another command is writing there. {fix}") from None


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _unlink(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


@contextmanager
def claimed_file(
    out: str | os.PathLike[str] | None, overwrite: bool, inputs: Iterable[str] = ()
) -> Iterator[Path | None]:
    """The path, held for this writer if it would lose nothing unasked. Inputs are never lost."""
    if out is None:
        yield None
        return
    path = Path(out).expanduser()
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "a device or a pipe"
        raise InputError(f"{path}: this is {kind}. Name a file.")
    if os.path.realpath(path) in map(os.path.realpath, inputs):
        raise InputError(f"{path}: the scenario reads this file. Name another.")
    with sole_writer(path, path.with_name(f".{path.name}.misreport-lock")):
        if os.path.lexists(path) and not overwrite:
            raise TakenError(f"{path}: it already exists. Name another file, or use --overwrite.")
        yield path


@contextmanager
def naming_failures(path: Path) -> Iterator[None]:
    """A failed write names the file that was meant, where it would name none or a temporary."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from None


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which becomes `path` if the block ends well."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}{UNFINISHED}")
    with naming_failures(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with write_atomically(path) as temporary:
        temporary.write_bytes(content)
