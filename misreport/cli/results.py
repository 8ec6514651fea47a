"""Printing a result."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.table import Table

from misreport.cli.tables import print_table
from misreport.cli.terminal import mention, open_console, plain_text
from misreport.scenarios.files import shown

if TYPE_CHECKING:
    from misreport.sim.results import Result


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_result(result: "Result", as_json: bool) -> None:
    summary = result.summary
    for note in summary["notes"]:
        mention(note)
    for warning in summary["warnings"]:
        mention(f"Warning: {warning}", "yellow")
    if as_json:
        return print_json(summary)
    console = open_console()
    console.print("", plain_text(summary["title"], "bold underline"), "", sep="\n")
    for answer in result.findings[:1]:
        console.print(plain_text(answer, "bold"), "", sep="\n")
    for panel in result.panels():
        print_table(panel.title, panel.columns, panel.rows, panel.words, panel.note)
    sentences = Table.grid(padding=(0, 1))
    for finding in result.findings[1:]:
        sentences.add_row("•", plain_text(finding))
    if sentences.row_count:
        console.print(sentences, "", sep="\n")
    return None


def print_written(paths: list[Path], as_json: bool, advice: str = "") -> None:
    if as_json:
        print_json({"written": [shown(path) for path in paths]})
    else:
        words = f"Wrote {' and '.join(map(shown, paths))}{advice}"
        open_console().print(plain_text(words), soft_wrap=True)
