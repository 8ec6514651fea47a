"""Finding the data files of a stored result, on its author's computer or on another."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from misreport.scenarios.origins import (
    KEPT_FRAME,
    MANIFEST,
    PLACES,
    SKETCH,
    stored_json,
    stored_summary,
)
from misreport.scenarios.places import Place, file_name


def found_files(folder: Path) -> dict[str, str]:
    """The path here of each file that the folder's result names.

    A file that is found nowhere gets the path beside the folder, and a DataFrame keeps its name.
    """
    folder = Path(os.path.normpath(folder.absolute()))
    sketch = stored_json(folder / SKETCH)
    digests = (stored_summary(folder) or {}).get("inputs", {})
    places: dict[str, Place] = {}
    written: dict[str, list[str]] = {}
    # A damaged sketch leaves only the names to go by.
    with suppress(TypeError, AttributeError, ValueError):
        written = {name: list(hashes) for name, hashes in sketch.get(MANIFEST, {}).items()}
        places = TypeAdapter(dict[str, Place]).validate_python(sketch.get(PLACES, {}))

    def found(name: str) -> str:
        inside, beside = (place / file_name(name) for place in (folder, folder.parent))
        # A result's own labels.csv is not the labels.csv that it read.
        is_output = (own := written.get(inside.name)) == [] or (own and _digest(inside) in own)
        paths = [path for path in ([beside] if is_output else [inside, beside]) if path.is_file()]
        if name in places:
            paths = places[name].candidates(folder, paths)
        elif Path(name).is_absolute() and os.path.isfile(name):  # noqa: PTH113
            return name  # releases up to 1.1 kept the whole path
        if len(paths) > 1:
            paths.sort(key=lambda path: _digest(path) != digests.get(name))
        return str(paths[0] if paths else beside)

    return {
        name: name if re.fullmatch(KEPT_FRAME, name) else found(name) for name in digests | places
    }


def _digest(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return ""
