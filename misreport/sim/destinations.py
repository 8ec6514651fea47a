"""Choosing and claiming the folder that a command will write to, before it starts its work."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from misreport.base.atomic import TakenError
from misreport.base.errors import InputError
from misreport.scenarios.files import FRAMES
from misreport.scenarios.origins import KEPT_FRAME, SUMMARY
from misreport.sim.folders import RESERVED, RUNS, ResultFolder, locked_folder
from misreport.sim.replacing import NEW, OLD, discard

Folder = str | os.PathLike[str]
# Tells whether the result in a folder is this command's own earlier work.
Resumes = Callable[[Path], bool]


class Destination(ExitStack):
    """An `out` whose folder stays locked after the command, until this context ends.

    Its owner adds the report, and then publishes the result. If it is `numbered`, a path that is
    taken is passed over for PATH-2, PATH-3 and so on.
    """

    def __init__(self, path: Folder, numbered: bool = False) -> None:
        super().__init__()
        self.path, self.numbered = Path(path).expanduser(), numbered
        self.folder: ResultFolder | None = None

    def __fspath__(self) -> str:
        return str(self.path)


@contextmanager
def claimed(
    out: Folder | None,
    overwrite: bool,
    inputs: Collection[str],
    extra_files: Sequence[str] = (),
    resumes: Resumes | None = None,
) -> Iterator[ResultFolder | None]:
    """Where to write, locked, if a result there would lose nothing unasked.

    `extra_files` are those that this command writes beyond every result's.
    """
    if out is None:
        yield None
        return
    with ExitStack() as own:
        destination = out if isinstance(out, Destination) else own.enter_context(Destination(out))
        usual, numbered, names = destination.path, destination.numbered, [*RESERVED, *extra_files]
        for number in count(1):
            path = usual.with_name(f"{usual.name}-{number}") if number > 1 else usual
            replacing = overwrite and number == 1
            may_be_ours = path.is_dir() and (replacing or resumes)
            if numbered and os.path.lexists(path) and not may_be_ours:
                continue
            try:
                folder = destination.enter_context(_held(path, replacing, inputs, names, resumes))
                break
            except TakenError:
                if not numbered:
                    raise
        destination.folder, folder.awaits_report = folder, destination is out
        yield folder


@contextmanager
def _held(
    path: Path, overwrite: bool, inputs: Collection[str], names: list[str], resumes: Resumes | None
) -> Iterator[ResultFolder]:
    """The folder itself, or the hidden one inside it if its result is to be replaced."""
    with locked_folder(path) as folder:
        _check_inputs(path, inputs, names)
        begun = False  # whether this command was cut short on its way to replacing the result
        with suppress(TakenError):
            begun = resumes is not None and resumes(path / NEW)
        replacing = begun or (overwrite and folder.holds_a_result)
        if folder.holds_a_result and not (replacing or (resumes and resumes(path))):
            raise TakenError(
                f"{path}: it already holds a result. Name another folder, or use --overwrite."
            )
        folder.check_replaceable(names)
        if not replacing:
            if not folder.holds_a_result:
                folder.forget()
            yield folder
            return
        if not begun:
            discard(path / NEW)
            (path / NEW).mkdir()
        try:
            yield ResultFolder(path / NEW, folder, inputs)
        except BaseException as error:
            # A sweep's runs stay to be resumed, and so does a result that cannot move in.
            is_of_use = resumes or isinstance(error, TakenError)
            if not (path / OLD).exists() and not (is_of_use and (path / NEW / SUMMARY).exists()):
                discard(path / NEW)
            raise


def _check_inputs(path: Path, inputs: Collection[str], names: list[str]) -> None:
    read = set(map(os.path.realpath, inputs))
    for name in (*names, RUNS):
        if os.path.realpath(path / name) in read:
            raise InputError(f"{path}: the scenario reads its {name}. Name another folder.")
    is_in_the_way = (path / FRAMES).is_symlink() or (path / FRAMES).is_file()
    if is_in_the_way and any(re.fullmatch(KEPT_FRAME, source) for source in inputs):
        raise TakenError(
            f"{path}: its {FRAMES} is a link or a file, where the result keeps its DataFrames. "
            "Move it, or name another folder."
        )
