"""The commands. Each imports what it needs when it runs, so that --help and list stay quick."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import misreport
from misreport.base.atomic import claimed_file, write_bytes
from misreport.base.errors import InputError, blame, unknown
from misreport.cli import options as given
from misreport.cli.options import (
    AsJson,
    Changes,
    Jobs,
    Out,
    Overwrite,
    Plugins,
    Replications,
    Rounds,
    Seed,
    Source,
    destination,
    scenario_from,
)
from misreport.cli.results import print_json, print_result, print_written
from misreport.cli.tables import print_table
from misreport.cli.terminal import mention, working
from misreport.scenarios.files import shown

if TYPE_CHECKING:
    from misreport.sim.destinations import Destination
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


def _finish(result: "Result", as_json: bool, written: "Destination") -> None:
    """The folder is still locked, so its report is that of the result in it."""
    try:
        print_result(result, as_json)
    except (BrokenPipeError, SystemExit):  # rich exits if the reader has gone, as `head` does
        _add_report(result, written)
        raise
    _add_report(result, written)


def _add_report(result: "Result", written: "Destination") -> None:
    if (folder := written.folder) is not None:
        with working("Drawing the report"):
            from misreport.views.report import report_into

            page = report_into(folder, result)
        kept = f"{shown(folder.home)} keeps its earlier result. " if folder.replaces else ""
        mention(f"{kept}Wrote {shown(folder.path)}. Open {shown(page)}", "")


@app.command("list")
def list_(plugins: Plugins = None, as_json: AsJson = False) -> None:
    """Bundled scenarios, games, policies, mechanisms and concept classes."""
    from misreport.cli.catalogue import catalogue, cell

    given.load_plugins(plugins)
    if as_json:
        return print_json(catalogue())
    for family, entries in catalogue().items():
        keys = [
            key
            for key in ("name", "games", "summary", "options", "commands")
            if any(e.get(key) for e in entries)
        ]
        rows = [[cell(e[key]) for key in keys] for e in entries]
        title = family.replace("_", " ").capitalize()
        print_table(title, [key.capitalize() for key in keys], rows, range(len(keys)))
    return None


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
    from misreport.scenarios.changes import parse_change

    with blame("--set"):
        keys = {k.removeprefix("prior.data."): v for k, v in map(parse_change, changes or ())}
    is_table = any((target, by, positive, keys)) or (
        scenario not in bundled() and Path(scenario).is_file()
    )
    if is_table and not (target and by):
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
def run(
    scenario: Source,
    seed: Seed = None,
    rounds: Rounds = None,
    changes: Changes = None,
    plugins: Plugins = None,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Simulate, print a summary, and write a folder with a report."""
    with destination(out, scenario, "run") as folder:
        with working("Simulating") as progress:
            loaded = scenario_from(scenario, changes, plugins, seed=seed, rounds=rounds)
            result = misreport.run(loaded, out=folder, overwrite=overwrite, progress=progress)
        _finish(result, as_json, folder)


@app.command()
def compare(
    scenario: Source,
    replications: Replications = None,
    seed: Seed = None,
    rounds: Rounds = None,
    changes: Changes = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Naive against strategic play, on the same private data."""
    sizes = {"seed": seed, "rounds": rounds, "replications": replications}
    with destination(out, scenario, "compare") as folder:
        with working("Comparing") as progress:
            loaded = scenario_from(scenario, changes, plugins, **sizes)
            result = misreport.compare(
                loaded, jobs=jobs, out=folder, overwrite=overwrite, progress=progress
            )
        _finish(result, as_json, folder)


@app.command()
def solve(
    scenario: Source,
    efg: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the game for Gambit or OpenSpiel.")
    ] = None,
    seed: Seed = None,
    rounds: Annotated[int | None, Option(hidden=True)] = None,
    changes: Changes = None,
    plugins: Plugins = None,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """The one-shot answer with its certificate; no simulation."""
    with destination(out, scenario, "solve") as folder:
        with working("Solving"):
            loaded = scenario_from(scenario, changes, plugins, seed=seed, rounds=rounds)
            with claimed_file(efg, overwrite, [scenario, *loaded.paths()]) as file:
                text = misreport.to_efg(loaded) if file else ""
                result = misreport.solve(loaded, out=out and folder, overwrite=overwrite)
                if file:
                    write_bytes(file, text.encode())
        if efg:
            mention(f"Wrote {efg}", "")
        _finish(result, as_json, folder)


@app.command()
def audit(
    scenario: Source,
    coalition: Annotated[int, Option(help="Also try groups of liars up to this size.")] = 1,
    budget: Annotated[int, Option(help="The most outcomes that each search tries.")] = 20_000,
    asks: Annotated[int, Option(help="The most extra reports to ask of your policies.")] = 100,
    replications: Replications = None,
    seed: Seed = None,
    rounds: Rounds = None,
    changes: Changes = None,
    plugins: Plugins = None,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Can anyone gain by lying, and how?"""
    sizes = {"seed": seed, "rounds": rounds, "replications": replications}
    with destination(out, scenario, "audit") as folder:
        with working("Auditing") as progress:
            result = misreport.audit(
                scenario_from(scenario, changes, plugins, **sizes),
                coalition=coalition,
                budget=budget,
                asks=asks,
                out=out and folder,
                overwrite=overwrite,
                progress=progress,
            )
        _finish(result, as_json, folder)


@app.command()
def remedy(
    scenario: Source,
    seed: Seed = None,
    changes: Changes = None,
    plugins: Plugins = None,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Which rule should the learner adopt, and what does it gain?"""
    with destination(out, scenario, "remedy") as folder:
        with working("Solving") as progress:
            loaded = scenario_from(scenario, changes, plugins, seed=seed)
            result = misreport.remedy(
                loaded, out=out and folder, overwrite=overwrite, progress=progress
            )
        _finish(result, as_json, folder)


@app.command()
def disclose(
    scenario: Source,
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")],
    seed: Seed = None,
    rounds: Annotated[int | None, Option(hidden=True)] = None,
    changes: Changes = None,
    plugins: Plugins = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """The table that a user in equilibrium would hand over."""
    with working("Relabeling"):
        loaded = scenario_from(scenario, changes, plugins, seed=seed, rounds=rounds)
        result = misreport.disclose(loaded, out=out, overwrite=overwrite)
    print_result(result, as_json)
    mention(f"Wrote {out}", "")


@app.command()
def tournament(
    scenario: Source,
    policies: Annotated[
        str | None, Option(metavar="A,B", help="Only these user or labeler policies.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="C,D", help="Only these learner policies or mechanisms.")
    ] = None,
    replications: Replications = None,
    seed: Seed = None,
    rounds: Rounds = None,
    changes: Changes = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Every policy against every other, as a payoff table."""
    sizes = {"seed": seed, "rounds": rounds, "replications": replications}
    with destination(out, scenario, "tournament") as folder:
        with working("Playing") as progress:
            result = misreport.tournament(
                scenario_from(scenario, changes, plugins, **sizes),
                policies=given.names(policies),
                against=given.names(against),
                jobs=jobs,
                out=folder,
                overwrite=overwrite,
                progress=progress,
            )
        _finish(result, as_json, folder)


@app.command()
def sweep(
    scenario: Source,
    vary: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B,C", help="Values for a key, or START:STOP:STEP. May be repeated."),
    ] = None,
    compare: Annotated[
        bool | None, Option("--compare/--no-compare", help="Run every arm at each point.")
    ] = None,
    replications: Replications = None,
    seed: Seed = None,
    rounds: Rounds = None,
    changes: Changes = None,
    plugins: Plugins = None,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """A grid of runs. The same command resumes one that was cut short."""
    sizes = {"seed": seed, "rounds": rounds, "replications": replications}
    with destination(out, scenario, "sweep") as folder:
        with working("Sweeping") as progress:
            result = misreport.sweep(
                scenario_from(scenario, changes, plugins, **sizes),
                given.grid(vary),
                compare=compare,
                jobs=jobs,
                scheduler=scheduler,
                out=folder,
                overwrite=overwrite,
                progress=progress,
            )
        _finish(result, as_json, folder)
    if result.summary["failed"]:
        raise typer.Exit(1)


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
        given.load_plugins(plugins)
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
        given.load_plugins(plugins)
        return dashboard.serve(None, port=port, open_browser=open_browser)
    read = partial(scenario_from, scenario, changes, seed=seed, rounds=rounds)
    return dashboard.serve(
        read(plugins), port=port, open_browser=open_browser, reread=partial(read, None)
    )
