"""Reads a result of format 1 as one of format 2, so that no other code has to know format 1.

A migration only adds keys. Each function here supplies those that some release did not write, and
leaves alone what is stored. A game supplies its own in `ReportingGame.migrate`.
"""

from collections.abc import Callable
from typing import Any

from misreport.base.game import ReportingGame
from misreport.mechanisms.incentives.verdicts import SAFETY
from misreport.sim.conclusions import usual_players
from misreport.sim.experiments.compare import STRESS_TEST

Json = dict[str, Any]


def migrate(summary: Json, sketch: Json, scenario: Json) -> None:
    """Change the summary and the figure data in place. `scenario` is the folder's, as parsed."""
    is_stress_test = summary["command"] == "compare" and "arms" not in summary
    summary.update(format=2, result_kind=STRESS_TEST if is_stress_test else summary["command"])
    for step in STEPS.get(summary["result_kind"], ()):
        step(summary, scenario)
    if summary["game"] in ReportingGame.known():  # a user's game may not have been imported
        game = ReportingGame.named(summary["game"])
        summary.setdefault("players", usual_players(game))
        game.migrate(summary, sketch)


def _spans(summary: Json, scenario: Json) -> None:
    """Release 1.0 kept the warm-up of every result but a run only in its scenario."""
    summary.setdefault("warmup", scenario["warmup"])
    summary.setdefault("spans", [[summary["warmup"] + 1, summary["rounds"]]])


def _comparison(summary: Json, scenario: Json) -> None:
    summary.setdefault("as_written", None)
    summary.setdefault("changes", {})
    if "headline" not in summary:
        summary["headline"] = ReportingGame.named(summary["game"]).headline(())
    for arm in summary["arms"]:
        arm.setdefault("rounds", summary["rounds"])
        arm.setdefault("warmup", summary["warmup"])
        arm.setdefault("events_in_means", [])
        arm.setdefault("segments", {})


def _sweep(summary: Json, scenario: Json) -> None:
    summary.setdefault("classes", {})
    summary.setdefault("remedies", {})


def _ranking(summary: Json, scenario: Json) -> None:
    for standing in (summary["informed"], *summary["remedies"].values()):
        standing.setdefault("won_back_interval", None)
    for remedy in summary["remedies"].values():
        remedy.setdefault("floor", None)
    summary.setdefault("holds_to", None)


def _audit(summary: Json, scenario: Json) -> None:
    if "groups" in summary:
        verdicts = [group["verdict"] for group in summary["groups"].values()]
        for group in summary["groups"].values():
            group.setdefault("policies", [])
        _fill(summary, rounds=scenario["rounds"], warmup=scenario["warmup"], convergence=None)
    else:
        _fill(summary, mechanism=scenario["mechanism"], agents=0, draws=1, coalition=1)
        by_name = {n: _verdicts(each, summary) for n, each in summary["mechanisms"].items()}
        _fill(summary, safe=[name for name in by_name if by_name[name] == {"strategyproof"}])
        verdicts = list(by_name[summary["mechanism"]])
    summary["verdict"] = min(verdicts, key=SAFETY.__getitem__)


def _verdicts(judgement: Json, summary: Json) -> set[str]:
    """Completes one mechanism's entry, and gives its verdicts on all sizes and draws."""
    _fill(judgement, coalitions={}, manipulable_share=float(judgement["witness"] is not None))
    _fill(judgement, undecided_share=float(judgement["verdict"] == "undecided"))
    searches = [judgement, *judgement["coalitions"].values()]
    for search in searches:
        _fill(search, theorem=None, tried=summary["agents"], gaining=search.get("lies_found"))
        _fill(search, witnesses=[search["witness"]] if search["witness"] else [])
        for lie in filter(None, [search["witness"], *search["witnesses"]]):
            _fill(lie, draw=1)
    later = {each for each in ("manipulable", "undecided") if judgement[f"{each}_share"]}
    return later | {search["verdict"] for search in searches}


def _fill(entry: Json, **defaults: Any) -> None:
    for key, value in defaults.items():
        entry.setdefault(key, value)


# By kind of result, in order.
STEPS: dict[str, list[Callable[[Json, Json], None]]] = {
    "run": [_spans],
    "compare": [_spans, _comparison],
    "remedy": [_ranking],
    "audit": [_audit],
    "tournament": [_spans],
    "sweep": [_spans, _sweep],
}
