"""From a name, a path or a mapping to a validated scenario, and back to TOML."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import tomli_w

from misreport.base.errors import InputError, blame, complaint, unknown
from misreport.base.game import ReportingGame
from misreport.base.version import SCENARIO_FORMAT
from misreport.scenarios.bundled import bundled
from misreport.scenarios.changes import changed, parsed_changes
from misreport.scenarios.files import Files, read_bytes, shown
from misreport.scenarios.finding import found_files
from misreport.scenarios.origins import (
    KEPT_FRAME,
    SCENARIO,
    SKETCH,
    SUMMARY,
    stored_summary,
    unreadable,
)
from misreport.scenarios.places import names_in, with_paths
from misreport.scenarios.schema import Scenario
from misreport.scenarios.section import FORM
from misreport.scenarios.syntax import parsed

Source = str | os.PathLike[str] | Mapping[str, Any] | Scenario
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".parquet", ".gz", ".soc")
TABLE_HINT = "A scenario names its data in prior.data.path or profile.path; see `misreport new`."
S = TypeVar("S", bound=Scenario)


def load(
    scenario: Source,
    changes: Mapping[str, Any] | None = None,
    *,
    seed: int | None = None,
    rounds: int | None = None,
    replications: int | None = None,
) -> Scenario:
    """Read a scenario and check it. A DataFrame may stand for any `path` in it.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.
        changes: Keys to set by dotted name, as `--set` does. None removes a key.
        seed: Replaces the scenario's seed.
        rounds: Replaces the scenario's number of rounds.
        replications: Replaces the scenario's number of replications.

    Returns:
        The `Scenario`.

    Example:
        >>> misreport.load("ta-strike", {"profile.mu": 0.3}, rounds=5).rounds
        5
    """
    given = {"seed": seed, "rounds": rounds, "replications": replications}
    changes = {**(changes or {}), **{key: v for key, v in given.items() if v is not None}}
    if isinstance(scenario, Scenario):
        return vary(scenario, changes) if changes else scenario
    files = Files()
    origin, base, raw = _read(scenario, files)
    with blame(origin):
        return _validated(_plain(raw, base, files), changes, origin, files)


def vary(scenario: S, changes: Mapping[str, Any]) -> S:
    """The same scenario with some keys changed."""
    with scenario.blamed():
        return _validated(written(scenario), changes, scenario.origin, scenario.files)


def written(scenario: Scenario) -> dict[str, Any]:
    """The keys that were given."""
    return scenario.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)


def stored_names(scenario: Scenario) -> dict[str, str]:
    """What a result calls each file that the scenario names, by its path."""
    return names_in(written(scenario))


def to_toml(scenario: Scenario) -> str:
    """Enough to run it again, with the main defaults spelt out and files called by name."""
    always = {"format", "game", "title", "seed", "rounds", "warmup", "replications"}
    always |= {*scenario.spelt_out, *(role.key for role in scenario.definition.roles)}
    spelt = scenario.model_dump(mode="json", include=always, exclude_none=True)
    given = written(scenario)
    return tomli_w.dumps(with_paths({**spelt, **given, **spelt}, names_in(given).__getitem__))


def _read(scenario: Any, files: Files) -> tuple[str, Path, Mapping[str, Any]]:
    if isinstance(scenario, Mapping):
        return "", Path.cwd(), scenario
    if not isinstance(scenario, str | os.PathLike):
        raise InputError(
            f"a scenario is a name, a path or a mapping, not a {type(scenario).__name__}. "
            f"{TABLE_HINT}"
        )
    path, name = Path(scenario), str(scenario)
    if name in bundled() and not os.path.isfile(path):  # noqa: PTH113
        return name, Path.cwd(), tomllib.loads(bundled()[name])
    if name == path.stem and not os.path.exists(path):  # noqa: PTH110
        here = [entry.name for entry in Path.cwd().glob("*.toml")]
        raise unknown("scenario", name, [*bundled(), *here])
    path = path.absolute()
    if os.path.isdir(path):  # noqa: PTH112
        if (path / SKETCH).exists() and (path / SUMMARY).exists() and not stored_summary(path):
            raise unreadable(path / SUMMARY)
        files.result_folder, path = path, path / SCENARIO
    found = found_files(path.parent) if path.name == SCENARIO else {}
    digests = (stored_summary(path.parent) or {}).get("inputs", {}) if found else {}
    for name, place in found.items():
        files.recorded[place] = digests.get(name)
        if re.fullmatch(KEPT_FRAME, name) and (path.parent / name).is_file():
            files.restore(path.parent, name)
    with blame(shown(path)):
        if path.suffix.lower() in TABLE_SUFFIXES:
            raise InputError(f"this is data, not a scenario. {TABLE_HINT}")
        raw = parsed(read_bytes(path))
    return shown(path), path.parent, with_paths(raw, lambda name: found.get(name, name))


def _plain(value: Any, base: Path, files: Files, key: str = "") -> Any:
    """TOML's own types, with paths made absolute and DataFrames held as files."""
    names_a_file = key.rpartition(".")[2] == "path"
    if names_a_file and hasattr(value, "to_frame"):  # a Series, of values by name
        levels = [name or f"name {n or ''}".strip() for n, name in enumerate(value.index.names)]
        value = value.rename_axis(levels).to_frame(value.name or "value")
    if hasattr(value, "to_parquet"):
        return files.keep(value) if names_a_file else {"path": files.keep(value)}
    if isinstance(value, Mapping):
        return {str(k): _plain(inner, base, files, str(k)) for k, inner in value.items()}
    if hasattr(value, "to_frame") and value.index.inferred_type == "string":
        return _plain(value.to_dict(), base, files)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        if set(map(type, value)) <= {int, float}:
            return list(value)
        return [_plain(inner, base, files, key) for inner in value]
    if names_a_file and isinstance(value, str | os.PathLike) and value not in files.frames:
        return os.path.normpath(base / os.path.expanduser(value))  # noqa: PTH111
    return value


def _misplaced(error: Mapping[str, Any], schema: type[Scenario]) -> str | None:
    """In TOML, a key added at the end of a file falls into the last table."""
    key = getattr(error.get("ctx", {}).get("error"), "stray_key", None)
    if error["loc"] and key in schema.known_keys():
        fixed = ", which no event changes" * (error["loc"][0] == "events")
        when = " to set it from the start" * bool(fixed)
        return (
            f"{key!r} is a key of the whole scenario{fixed}. Move it above the first [table]{when}."
        )
    return None


def _game_of(raw: Mapping[str, Any]) -> ReportingGame:
    version = raw.get("format", SCENARIO_FORMAT)
    if type(version) is int and version > SCENARIO_FORMAT:
        raise InputError(f"format: {version} is newer than this release reads. Upgrade misreport.")
    if raw.get("game") is None:
        games = ", ".join(ReportingGame.known())
        raise InputError(f"game: this key is required. Add one of: {games}.")
    if not isinstance(raw["game"], str):
        raise unknown("game", raw["game"], ReportingGame.known())
    return ReportingGame.named(raw["game"])


def _validated(raw: dict[str, Any], changes: Mapping[str, Any], origin: str, files: Files) -> Any:
    chosen = {key: changes[key] for key in ("format", "game") if key in changes}
    game = _game_of({**raw, **parsed_changes(Scenario, chosen)})
    changes = _plain(parsed_changes(game.scenario, changes), Path.cwd(), files)
    raw = changed(game, raw, changes)
    for key in (*(role.key for role in game.roles), "events", "arms"):
        if isinstance(raw.get(key), dict):
            raw[key] = [raw[key]]  # [users] for [[users]]
    try:
        return game.scenario.model_validate(raw, context=(origin, files))
    except pydantic.ValidationError as failure:
        error = failure.errors()[0]
        with blame(".".join(str(step) for step in error["loc"] if not str(step).startswith(FORM))):
            raise InputError(_misplaced(error, game.scenario) or complaint(error)) from None
