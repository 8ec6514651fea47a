"""Choosing and claiming the folder that a command will write to, before it starts its work."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from misreport.atomic import TakenError
from misreport.errors import InputError
from misreport.sim.folders import RESERVED, RUNS, ResultFolder, locked_folder

Folder = str | os.PathLike[str]


class Destination(ExitStack):
    """An `out` whose folder stays locked after the command, until this context ends.

    If it is `numbered`, a path that is taken gives way to PATH-2, PATH-3 and so on.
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
            if not path.exists() or (path.is_dir() and (replacing or self.resumes)):
                try:
                    return destination.enter_context(self._held(path, replacing))
                except TakenError:
                    continue
        raise AssertionError("there is always a further number")

    @contextmanager
    def _held(self, path: Path, overwrite: bool) -> Iterator[ResultFolder]:
        with locked_folder(path) as folder:
            read = {Path(source).resolve() for source in self.inputs}
            for name in (*RESERVED, RUNS, *self.extra_files):
                if (path / name).resolve() in read:
                    raise InputError(f"{path}: the scenario reads its {name}. Name another folder.")
            welcome = overwrite or not folder.holds_a_result
            if not (welcome or (self.resumes and self.resumes(path))):
                raise TakenError(
                    f"{path}: it already holds a result. Name another folder, or use --overwrite."
                )
            folder.check_replaceable([*RESERVED, *self.extra_files])
            yield folder


@contextmanager
def claimed(
    out: Folder | None,
    overwrite: bool,
    inputs: Collection[str],
    extra_files: Sequence[str] = (),
    resumes: Callable[[Path], bool] | None = None,
) -> Iterator[ResultFolder | None]:
    """The folder, locked, if a result there would lose nothing unasked. Nothing is changed yet.

    `extra_files` are those that this command writes beyond every result's. `resumes` tells
    whether the result in a folder is this command's own earlier work.
    """
    if out is None:
        yield None
        return
    with ExitStack() as own:
        destination = out if isinstance(out, Destination) else own.enter_context(Destination(out))
        destination.folder = _Claim(inputs, extra_files, resumes).take(destination, overwrite)
        yield destination.folder
