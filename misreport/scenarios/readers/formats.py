"""Text that is no delimited table, though it could be split into one."""

import re

from misreport.errors import InputError

_NUMBER = r"[+-]?[\d.]+(?:[eE][+-]?\d+)?"
_LIBSVM = re.compile(rf"{_NUMBER}(?:,\d+)*(?:\s+(?:qid|\d+):{_NUMBER})*(?:\s+#.*)?")
_ARFF = re.compile(r"@(relation|attribute)\s", re.IGNORECASE)
_JSON = re.compile(r"""(\[\s*)?\{\s*"[^"]*"\s*:""")
_PREFLIB = re.compile(r"#\s*NUMBER ALTERNATIVES\s*:", re.IGNORECASE)


class HoldsRankings(InputError):
    """The file is PrefLib's, whatever its name."""


def refuse_other_formats(name: str, top: list[str]) -> None:
    """`top` holds the file's first lines that are not blank."""
    if any(map(_PREFLIB.match, top)):
        raise HoldsRankings(
            f"{name}: these are PrefLib rankings, not a table. "
            'Name the file in profile.path, with game = "labeling".'
        )
    lines = [line.strip() for line in top if not line.startswith(("#", "%"))]
    if any(map(_ARFF.match, lines[:2])):
        kind, reader = "ARFF", "scipy.io.arff.loadarff"
    elif _JSON.match("".join(lines[:3])):
        kind, reader = "JSON", "pandas.read_json"
    elif all(map(_LIBSVM.fullmatch, lines)) and any(":" in line for line in lines):
        kind, reader = "LIBSVM", "sklearn.datasets.load_svmlight_file"
    else:
        return
    raise InputError(
        f"{name}: this is the {kind} format. Read it with {reader}, and save it as CSV or "
        "Parquet. If it is a plain table, set `separator`."
    )
