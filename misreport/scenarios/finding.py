"""Finding the data files of a stored result, on its author's computer or on another.

A result keeps two routes to each file: from its own folder, and from the root. So as not to give
a path away, a route has a checksum in place of each folder's name.
"""

import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from misreport.scenarios import origins
from misreport.scenarios.places import file_name

Route = list[str | int]
Routes = dict[str, tuple[Route, Route, Route]]
_NO_NAME = re.compile(r"\.\.|/|\w:\\")


def routes_to(file: Path, folder: Path) -> tuple[Route, Route, Route]:
    """To the file from the folder, to the file from the root, and to the folder itself."""
    relative = Path(os.path.relpath(file, folder)) if file.drive == folder.drive else file
    return [*_route(relative.parent), file.name], [*_route(file.parent), file.name], _route(folder)


def _route(folder: Path) -> Route:
    return [name if _NO_NAME.fullmatch(name) else _checksum(name) for name in folder.parts]


def _checksum(name: str) -> int:
    return zlib.crc32(os.fsencode(name)) % 2**16


def _follow(route: Route, start: Path) -> list[Path]:
    """The files that a route leads to."""
    paths = [start]
    for step in route:
        if isinstance(step, str):
            paths = [Path(os.path.normpath(path / step)) for path in paths]
        else:
            paths = [path / n for path in paths for n in _entries(path) if _checksum(n) == step]
    return list(filter(os.path.isfile, paths))


def _entries(folder: Path) -> list[str]:
    """A shared computer may not list /home, so the names on the way home are tried too."""
    names = set(Path(os.path.expanduser("~")).parts)  # noqa: PTH111
    with suppress(OSError):
        names.update(entry.name for entry in folder.iterdir())
    return sorted(names)


def found_files(folder: Path) -> dict[str, str]:
    """The path here of each file that the folder's result names.

    A file that is found nowhere gets the path beside the folder, and a DataFrame keeps its name.
    """
    folder = Path(os.path.normpath(folder.absolute()))
    sketch = origins.stored_json(folder / origins.SKETCH)
    routes: Routes = {}
    with suppress(ValueError):  # a damaged file leaves only the names to go by
        routes = TypeAdapter(Routes).validate_python(sketch.get(origins.PLACES, {}))

    def found(name: str) -> str:
        # Releases up to 1.1 kept the whole path as the name.
        whole: Route = [name] if Path(name).is_absolute() else []
        relative, absolute, home = routes.get(name, ([], whole, _route(folder)))
        original, bare = _follow(absolute, folder), file_name(name)
        # A result's own labels.csv is not the labels.csv that it read.
        inside = [] if bare in (sketch.get(origins.MANIFEST) or ()) else _follow([bare], folder)
        around = inside + _follow(relative, folder) + _follow([os.pardir, bare], folder)
        around = [path for path in around if path not in original]
        paths = original + around if home == _route(folder) else around + original
        return str(paths[0] if paths else folder.parent / bare)

    names = [*(origins.stored_summary(folder) or {}).get("inputs", {}), *routes]
    return {n: n if re.fullmatch(origins.KEPT_FRAME, n) else found(n) for n in names}
