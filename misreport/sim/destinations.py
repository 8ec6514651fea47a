"""Choosing and claiming the folder that a command will write to, before it starts its work."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from misreport.base.atomic import TakenError
from misreport.base.errors import InputError
from misreport.scenarios.files import FRAMES
from misreport.scenarios.origins import KEPT_FRAME, SUMMARY
from misreport.sim.folders import RESERVED, RUNS, ResultFolder, locked_folder
from misreport.sim.replacing import NEW, OLD, discard

Folder = str | os.PathLike[str]


class Destination(ExitStack):
    """An `out` whose folder stays locked after the command, until this context ends.

    Its owner adds the report, and then publishes the result. If it is `numbered`, a path that is
    taken gives way to PATH-2, PATH-3 and so on.
    """

    def __init__(self, path: Folder, numbered: bool = False) -> None:
        super().__init__()
        self.path, self.numbered = Path(path).expanduser(), numbered
        self.folder: ResultFolder | None = None

    def __fspath__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class _Claim:
    inputs: Collection[str]
    extra_files: Sequence[str]
    resumes: Callable[[Path], bool] | None

    def take(self, destination: Destination, overwrite: bool) -> ResultFolder:
        if not destination.numbered:
            return destination.enter_context(self._held(destination.path, overwrite))
        usual = destination.path
        for number in count(1):
            path = usual.with_name(f"{usual.name}-{number}") if number > 1 else usual
            replacing = overwrite and number == 1
            if not os.path.lexists(path) or (path.is_dir() and (replacing or self.resumes)):
                try:
                    return destination.enter_context(self._held(path, replacing))
                except TakenError:
                    continue
        raise AssertionError("there is always a further number")

    @contextmanager
    def _held(self, path: Path, overwrite: bool) -> Iterator[ResultFolder]:
        with locked_folder(path) as folder:
            self._check_inputs(path)
            begun = self._has_begun(path / NEW)
            replacing = begun or (overwrite and folder.holds_a_result)
            if folder.holds_a_result and not (replacing or (self.resumes and self.resumes(path))):
                raise TakenError(
                    f"{path}: it already holds a result. Name another folder, or use --overwrite."
                )
            folder.check_replaceable([*RESERVED, *self.extra_files])
            if not folder.holds_a_result and not replacing:
                folder.forget()
            if not replacing:
                yield folder
                return
            if not begun:
                discard(path / NEW)
                (path / NEW).mkdir()
            try:
                yield ResultFolder(path / NEW, folder, self.inputs)
            except BaseException as error:
                # A sweep's runs stay to be resumed, and so does a result that cannot move in.
                is_of_use = self.resumes or isinstance(error, TakenError)
                if not (path / OLD).exists() and not (
                    is_of_use and (path / NEW / SUMMARY).exists()
                ):
                    discard(path / NEW)
                raise

    def _has_begun(self, hidden: Path) -> bool:
        """Whether this command was cut short on its way to replacing the folder's result."""
        with suppress(TakenError):
            return self.resumes is not None and self.resumes(hidden)
        return False

    def _check_inputs(self, path: Path) -> None:
        read = set(map(os.path.realpath, self.inputs))
        for name in (*RESERVED, RUNS, *self.extra_files):
            if os.path.realpath(path / name) in read:
                raise InputError(f"{path}: the scenario reads its {name}. Name another folder.")
        is_in_the_way = (path / FRAMES).is_symlink() or (path / FRAMES).is_file()
        if is_in_the_way and any(re.fullmatch(KEPT_FRAME, source) for source in self.inputs):
            raise TakenError(
                f"{path}: its {FRAMES} is a link or a file, where the result keeps its DataFrames. "
                "Move it, or name another folder."
            )


@contextmanager
def claimed(
    out: Folder | None,
    overwrite: bool,
    inputs: Collection[str],
    extra_files: Sequence[str] = (),
    resumes: Callable[[Path], bool] | None = None,
) -> Iterator[ResultFolder | None]:
    """Where to write, locked, if a result there would lose nothing unasked.

    `extra_files` are those that this command writes beyond every result's. `resumes` tells
    whether the result in a folder is this command's own earlier work.
    """
    if out is None:
        yield None
        return
    with ExitStack() as own:
        destination = out if isinstance(out, Destination) else own.enter_context(Destination(out))
        destination.folder = _Claim(inputs, extra_files, resumes).take(destination, overwrite)
        destination.folder.awaits_report = destination is out
        yield destination.folder
