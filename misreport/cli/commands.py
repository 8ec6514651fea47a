"""The commands. Each imports what it needs when it runs, so that --help and list stay quick."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import misreport
from misreport.base.atomic import claimed_file, write_bytes
from misreport.base.errors import InputError, unknown
from misreport.cli.experiments import experiment
from misreport.cli.options import (
    AsJson,
    Changes,
    Details,
    Jobs,
    Overwrite,
    Plugins,
    Replications,
    Rounds,
    Seed,
    Source,
    UnusedRounds,
    grid,
    load_plugins,
    names,
    parsed,
    scenario_from,
)
from misreport.cli.results import print_json, print_result, print_written
from misreport.cli.terminal import mention, working

if TYPE_CHECKING:
    from misreport.scenarios.schema import Scenario
    from misreport.sim.results import Result

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@app.callback(invoke_without_command=True)
def about(version: Annotated[bool, Option("--version", help="Print the version.")] = False) -> None:
    """Simulate strategic data reporting: who lies, who gains, and which rule to adopt.

    Start with: misreport compare loan-scoring
    """
    if version:
        print(f"misreport {misreport.__version__}")
        raise typer.Exit


@app.command("list")
def list_(plugins: Plugins = None, as_json: AsJson = False) -> None:
    """Bundled scenarios, games, policies, mechanisms and concept classes."""
    from misreport.cli.catalogue import catalogue, print_catalogue

    load_plugins(plugins)
    (print_json if as_json else print_catalogue)(catalogue())


@app.command()
def new(
    scenario: Annotated[
        str, Argument(metavar="SCENARIO", help="A bundled name; or with --target, your table.")
    ],
    path: Annotated[Path | None, Argument(help="By default, SCENARIO.toml.")] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The table's outcome.")] = None,
    by: Annotated[str | None, Option(metavar="COLUMN", help="Who supplied each row.")] = None,
    positive: Annotated[str | None, Option(metavar="LABEL", help="The good outcome.")] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="How to read the table, such as missing=Exempt."),
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a commented scenario to edit: a bundled one, or one for your own table of loans."""
    from misreport.scenarios.bundled import bundled
    from misreport.scenarios.files import read_bytes

    keys = {key.removeprefix("prior.data."): value for key, value in parsed(changes).items()}
    is_file = bool(Path(scenario).suffix) or Path(scenario).name != scenario
    is_table = any((target, by, positive, keys, is_file)) or (
        scenario not in bundled() and Path(scenario).is_file()
    )
    if is_table and not (target and by):
        read_bytes(Path(scenario))  # so that a missing file is called missing
        raise InputError(
            f"{scenario}: give --target and --by, the columns of outcome and supplier."
        )
    if not is_table and scenario not in bundled():
        raise unknown("bundled scenario", scenario, bundled())
    name = f"{Path(scenario).name.partition('.')[0]}.toml"
    path = (path or Path()) / name if path is None or path.is_dir() else path
    with claimed_file(path, overwrite, [scenario] * is_table) as file:
        if target and by:
            from misreport.games.cheap_talk.starter import starter

            keys = {"target": target, "positive": positive} | keys
            text, remarks = starter(Path(scenario), by, path.parent, keys)
            for remark in remarks:
                mention(remark)
        else:
            text = bundled()[scenario]
        write_bytes(file or path, text.encode())
    print_written([path], as_json, f". Edit it, then: misreport compare {path}")


@app.command()
@experiment("Simulating", rounds=Rounds)
def run(scenario: "Scenario", **given: Any) -> "Result":
    """Simulate, print a summary, and write a folder with a report."""
    return misreport.run(scenario, **given)


@app.command()
@experiment("Comparing", jobs=Jobs, replications=Replications, rounds=Rounds)
def compare(scenario: "Scenario", **given: Any) -> "Result":
    """Naive against strategic play, on the same private data."""
    return misreport.compare(scenario, **given)


@app.command()
@experiment("Solving", needs_out=True, rounds=UnusedRounds)
def solve(
    scenario: "Scenario",
    efg: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the game for Gambit or OpenSpiel.")
    ] = None,
    **given: Any,
) -> "Result":
    """The one-shot answer with its certificate; no simulation."""
    with claimed_file(efg, given["overwrite"], [scenario.origin, *scenario.paths()]) as file:
        text = misreport.to_efg(scenario) if file else ""
        result = misreport.solve(scenario, out=given["out"], overwrite=given["overwrite"])
        if file:
            write_bytes(file, text.encode())
            mention(f"Wrote {efg}", "")
    return result


@app.command()
@experiment("Auditing", needs_out=True, replications=Replications, rounds=Rounds)
def audit(
    scenario: "Scenario",
    coalition: Annotated[int, Option(help="Also try groups of liars up to this size.")] = 1,
    budget: Annotated[int, Option(help="The most outcomes that each search tries.")] = 20_000,
    asks: Annotated[int, Option(help="The most extra reports to ask of your policies.")] = 100,
    **given: Any,
) -> "Result":
    """Can anyone gain by lying, and how?"""
    return misreport.audit(scenario, coalition=coalition, budget=budget, asks=asks, **given)


@app.command()
@experiment("Solving", needs_out=True)
def remedy(scenario: "Scenario", **given: Any) -> "Result":
    """Which rule should the learner adopt, and what does it gain?"""
    return misreport.remedy(scenario, **given)


@app.command()
def disclose(
    scenario: Source,
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")],
    seed: Seed = None,
    rounds: UnusedRounds = None,
    changes: Changes = None,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
    details: Details = False,
    as_json: AsJson = False,
) -> None:
    """The table that serves its owner best against the scenario's learner."""
    with working("Relabeling"):
        loaded = scenario_from(scenario, changes, plugins, seed=seed, rounds=rounds)
        result = misreport.disclose(loaded, out=out, overwrite=overwrite)
    print_result(result, as_json, details)
    mention(f"Wrote {out}", "")


@app.command()
@experiment("Playing", jobs=Jobs, replications=Replications, rounds=Rounds)
def tournament(
    scenario: "Scenario",
    policies: Annotated[
        str | None, Option(metavar="A,B", help="Only these user or labeler policies.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="C,D", help="Only these learner policies or mechanisms.")
    ] = None,
    **given: Any,
) -> "Result":
    """Every policy against every other, as a payoff table."""
    return misreport.tournament(scenario, policies=names(policies), against=names(against), **given)


@app.command()
@experiment("Sweeping", jobs=Jobs, replications=Replications, rounds=Rounds)
def sweep(
    scenario: "Scenario",
    vary: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B,C", help="Values for a key, or START:STOP:STEP. May be repeated."),
    ] = None,
    compare: Annotated[
        bool | None, Option("--compare/--no-compare", help="Run every arm at each point.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    **given: Any,
) -> "Result":
    """A grid of runs. The same command resumes one that was cut short."""
    return misreport.sweep(scenario, grid(vary), compare=compare, scheduler=scheduler, **given)


@app.command()
def report(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="A folder that a command wrote.")],
    animate: Annotated[bool, Option("--animate", help="Also write replay.gif.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="In place of its report.html.")] = None,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Redraw the report of a stored result."""
    with working("Drawing the report"):
        load_plugins(plugins)
        page = misreport.report(folder, out, animate=animate, overwrite=overwrite)
    print_written([page, *[page.with_name("replay.gif")] * animate], as_json)


@app.command()
def serve(
    scenario: Annotated[str | None, Argument(help="A bundled name, or a TOML file.")] = None,
    port: Annotated[int, Option(min=1, max=65535, help="On this computer only.")] = 8765,
    open_browser: Annotated[bool, Option("--open/--no-open", help="Open a browser.")] = True,
    seed: Seed = None,
    rounds: Rounds = None,
    changes: Changes = None,
    plugins: Plugins = None,
) -> None:
    """The live dashboard."""
    from misreport.views import dashboard

    if scenario is None and (changes or seed is not None or rounds is not None):
        raise InputError("--set, --seed and --rounds change a scenario. Name one.")
    if scenario is None:
        load_plugins(plugins)
        return dashboard.serve(None, port=port, open_browser=open_browser)
    read = partial(scenario_from, scenario, changes, seed=seed, rounds=rounds)
    return dashboard.serve(
        read(plugins), port=port, open_browser=open_browser, reread=partial(read, None)
    )
