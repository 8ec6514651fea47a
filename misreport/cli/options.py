"""The options that commands share, and what they come to."""

import runpy
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from misreport.base.errors import InputError, blame

if TYPE_CHECKING:
    from misreport.scenarios.schema import Scenario

Source = Annotated[str, Argument(metavar="SCENARIO", help="A bundled name, or a TOML file.")]
Seed = Annotated[int | None, Option(help="In place of the scenario's seed.")]
Rounds = Annotated[int | None, Option(help="In place of the scenario's rounds.")]
UnusedRounds = Annotated[int | None, Option(hidden=True)]
Replications = Annotated[int | None, Option(help="In place of the scenario's replications.")]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a key, such as users.policy=truthful."),
]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", help="Run a Python file that defines your own classes."),
]
Out = Annotated[Path | None, Option(metavar="FOLDER", help="Where to write the result and report.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what is there.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Details = Annotated[bool, Option("--details", help="Print every table and finding.")]
Jobs = Annotated[int | None, Option(help="Worker processes. By default, all cores for long work.")]


def load_plugins(paths: list[Path] | None) -> None:
    from misreport.scenarios.files import read_bytes

    for path in paths or ():
        read_bytes(path)
        with blame(path):
            try:
                runpy.run_path(str(path))
            except InputError:
                raise
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                lines = [f"line {f.lineno}: " for f in frames if f.filename == str(path)]
                problem = f"{type(error).__name__}: {error}"
                raise InputError(f"{''.join(lines[-1:])}{problem}. Mend the plugin.") from None


def scenario_from(
    source: str, changes: list[str] | None, plugins: list[Path] | None, **given: Any
) -> "Scenario":
    from misreport.scenarios.loading import load

    load_plugins(plugins)
    return load(source, parsed(changes), **given)


def parsed(changes: list[str] | None) -> dict[str, Any]:
    from misreport.scenarios.changes import parse_change

    with blame("--set"):
        return dict(map(parse_change, changes or ()))


def names(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


def grid(vary: list[str] | None) -> dict[str, str] | None:
    """Each key's values, as typed."""
    varied: dict[str, str] = {}
    for text in vary or ():
        key, _, values = (part.strip() for part in text.partition("="))
        if not key or not values:
            raise InputError(
                f"--vary: cannot read {text!r}. Write KEY=A,B,C or KEY=START:STOP:STEP."
            )
        if varied.setdefault(key, values) is not values:
            raise InputError(f"--vary: {key} is given twice. List all its values at once.")
    return varied or None
