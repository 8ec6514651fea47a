"""What the commands that give a result share: their options, and the way to a report."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from misreport.cli.options import (
    AsJson,
    Changes,
    Details,
    Out,
    Overwrite,
    Plugins,
    Seed,
    Source,
    scenario_from,
)
from misreport.cli.results import print_result
from misreport.cli.terminal import mention, working
from misreport.scenarios.files import shown
from misreport.scenarios.origins import stored_summary

if TYPE_CHECKING:
    from misreport.sim.folders import ResultFolder
    from misreport.sim.results import Result

RUNS = Path("runs")


class InterruptedCommandError(Exception):
    """Ctrl-C, with what the command leaves behind."""


def experiment(doing: str, needs_out: bool = False, **common: Any) -> Callable[..., Any]:
    """Makes a command of a function from a scenario to its result.

    The function gets its own options, and `out`, `overwrite` and `progress`. `common` are options
    that several commands have. With `needs_out`, nothing is written unless --out is given.
    """

    def decorate(answer: Callable[..., "Result"]) -> Callable[..., None]:
        def command(
            scenario: Source,
            *,
            seed: Seed = None,
            changes: Changes = None,
            plugins: Plugins = None,
            out: Out = None,
            overwrite: Overwrite = False,
            details: Details = False,
            as_json: AsJson = False,
            **own: Any,
        ) -> None:
            from misreport.sim.destinations import Destination

            usual = RUNS / f"{Path(scenario).absolute().stem}-{answer.__name__}"
            held = Destination(out or usual, numbered=out is None)
            replaced = {key: own.pop(key, None) for key in ("rounds", "replications")}
            try:
                with held:
                    with working(doing) as progress:
                        loaded = scenario_from(scenario, changes, plugins, seed=seed, **replaced)
                        own["out"] = None if needs_out and out is None else held
                        result = answer(loaded, overwrite=overwrite, progress=progress, **own)
                    _finish(result, as_json, details, held.folder)
            except KeyboardInterrupt:
                raise InterruptedCommandError(_left_behind(held.folder, answer.__name__)) from None
            if result.command == "sweep" and result.summary["failed"]:
                raise typer.Exit(1)

        # Typer reads the options off the signature.
        source, *shared, _ = signature(command).parameters.values()
        _, *options, _ = signature(answer).parameters.values()
        options += [
            Parameter(key, Parameter.KEYWORD_ONLY, default=None, annotation=option)
            for key, option in common.items()
        ]
        command.__signature__ = Signature([source, *options, *shared])  # type: ignore[attr-defined]
        command.__name__, command.__doc__ = answer.__name__, answer.__doc__
        return command

    return decorate


def _finish(result: "Result", as_json: bool, details: bool, folder: "ResultFolder | None") -> None:
    """The folder is still locked, so its report is that of the result in it."""
    try:
        print_result(result, as_json, details)
    except (BrokenPipeError, SystemExit):  # rich exits if the reader has gone, as `head` does
        _add_report(result, folder)
        raise
    _add_report(result, folder)


def _add_report(result: "Result", folder: "ResultFolder | None") -> None:
    if folder is not None:
        with working("Drawing the report"):
            from misreport.views.report import report_into

            page = report_into(folder, result)
        kept = f"{shown(folder.home)} keeps its earlier result. " if folder.replaces else ""
        mention(f"{kept}Wrote {shown(folder.path)}. Open {shown(page)}", "")


def _left_behind(folder: "ResultFolder | None", command: str) -> str:
    summary = None if folder is None else stored_summary(folder.home)
    if folder is None or summary is None:
        return "No result was written."
    home = shown(folder.home)
    resume = " The same command resumes the sweep." if command == "sweep" else ""
    if folder.replaces is not None:
        return f"{home} keeps its earlier result.{resume}"
    if folder.is_whole or not summary.get("partial"):
        return f"The result is in {home}. To draw its report: misreport report {home}"
    return f"{home} keeps the finished {'runs' if resume else 'rounds'}.{resume}"
