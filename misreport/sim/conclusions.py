"""The judgements that a result's sentences, tables and figures all read, so that they agree."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from misreport.errors import listing
from misreport.scenarios.schema import Scenario
from misreport.sim.metrics import METRICS, known

Span = tuple[int, int]  # the first and the last round that a mean covers


def headline(game: str, measured: Collection[str] = ()) -> str:
    """The one metric that ranks ways of playing. Where a truth is known, accuracy leads."""
    if game == "cheap-talk":
        return "learner_utility"
    return "accuracy" if "accuracy" in measured else "ratio"


def headline_of(summary: Mapping[str, Any]) -> str:
    """A result of release 1.0 does not name its own."""
    return summary.get("headline") or headline(summary["game"])


def score(metric: str, mean: float | None) -> float:
    """More is better, and a mean that is not finite comes last."""
    return METRICS[metric].better * mean if mean is not None and known(mean) else -np.inf


def leaders(metric: str, means: Mapping[str, float | None], last: bool = False) -> list[str]:
    """All the names that tie for the best mean, or for the worst."""
    scores = {name: score(metric, mean) for name, mean in means.items()}
    top = (min if last else max)(scores.values())
    return [name for name in scores if np.isclose(scores[name], top, rtol=1e-10, atol=0)]


def bound_applies(figures: Any) -> Any:
    """Whether a run, a round or each row of them is one that its bound speaks of.

    The theorems assume truthful reports, so they also cover lies that changed nothing. A bound
    of 1 is erm's, which claims nothing once anybody lies.
    """
    bound, liars, changed = (
        np.asarray(figures[name], dtype=float) for name in ("bound", "liars", "outcome_changed")
    )
    return np.isfinite(bound) & ((liars == 0) | ((changed == 0) & (bound > 1)))


def spans_of(scenarios: Iterable[Scenario]) -> list[Span]:
    return sorted({(scenario.warmup + 1, scenario.rounds) for scenario in scenarios})


def span_of(run: Mapping[str, Any]) -> Span:
    return run["warmup"] + 1, run["rounds"]


def rounds_words(*spans: Span) -> str:
    """Such as "rounds 501 to 600"; where runs differ in their rounds, each span is named."""
    each = [f"{first:,} to {last:,}" if first < last else f"{last:,}" for first, last in spans]
    if len(each) > 1:
        return f"each run's own rounds ({listing(each, 4)})"
    return f"{'rounds' if spans[0][0] < spans[0][1] else 'round'} {each[0]}"
