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


def print_result(result: "Result", as_json: bool, details: bool) -> None:
    """The answer with one table and its words; or with `details`, every table and finding."""
    from misreport.sim.terms import brief_terms_in

    summary = result.summary
    for note in summary["notes"]:
        mention(note)
    for warning in summary["warnings"]:
        mention(f"Warning: {warning}", "yellow")
    if as_json:
        return print_json(summary)
    console, (answer, *rest), every = open_console(), result.findings, result.panels()
    console.print("", plain_text(summary["title"], "bold underline"), sep="\n")
    console.print(plain_text(answer, "bold"), "", sep="\n")
    panels = every if details else list(filter(None, [result.first_panel()]))
    for panel in panels:
        print_table(panel)
    if details and rest:
        sentences = Table.grid(padding=(0, 1))
        for finding in rest:
            sentences.add_row("•", plain_text(finding))
        console.print(sentences, "", sep="\n")
    said = [text for panel in panels[:1] for text in panel.texts() if text != panel.note]
    if terms := brief_terms_in(result, [answer, *said]):
        meanings = (plain_text(f"{t}: ", "bold") + plain_text(m, "dim") for t, m in terms.items())
        console.print(plain_text(" ").join(meanings), "", sep="\n")
    if not details and (rest or panels != every):
        mention("--details prints every table and finding.")
    return None


def print_written(paths: list[Path], as_json: bool, advice: str = "") -> None:
    if as_json:
        print_json({"written": [shown(path) for path in paths]})
    else:
        words = f"Wrote {' and '.join(map(shown, paths))}{advice}"
        open_console().print(plain_text(words), soft_wrap=True)
