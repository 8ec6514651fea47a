"""A sweep in sentences. Every claim is read off its table."""

from typing import Any

from misreport.base.errors import counted
from misreport.base.game import ReportingGame
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.sweeps.table import SweepTable


def caveats(summary: dict[str, Any]) -> list[str]:
    """Why some runs are missing from the means."""
    findings = []
    if summary["partial"]:
        findings.append(
            f"This sweep is unfinished, at {summary['finished']:,} of "
            f"{counted(summary['runs'], 'run')}. The same command resumes it."
        )
    if summary["failed"]:
        findings.append(
            f"{counted(summary['failed'], 'run')} of {summary['runs']:,} failed, and the means "
            "leave them out. The same command tries them again."
        )
    return findings


def sweep_findings(
    game: ReportingGame, summary: dict[str, Any], runs: Any, rounds: str
) -> list[str]:
    """The main finding comes first."""
    if not summary["points"]:
        return []
    table, words = SweepTable(game, summary, runs), game.findings(game, summary)
    if not table.arms:
        findings = words.sweep(table)
    elif not summary["usual_arms"]:
        findings = table.leaders(table.arms, "Of the arms")
    else:
        findings = words.extremes(table, AS_WRITTEN) + words.sweep_of_usual_arms(table)
    findings.append(
        f"Means are over {rounds}. Nothing is known between or beyond the points tried."
    )
    if summary["replications"] == 1:
        findings.append("One replication gives no intervals, so differences may be chance.")
    return findings
