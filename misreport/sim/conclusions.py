"""The judgements that a result's sentences, tables and figures all read, so that they agree."""

from collections.abc import Iterable, Mapping

import numpy as np

from misreport.base.errors import listing
from misreport.base.game import ReportingGame
from misreport.base.metrics import Metric, known
from misreport.scenarios.schema import Scenario, group_names

Span = tuple[int, int]  # the first and the last round that a mean covers


def score(metric: Metric, mean: float | None) -> float:
    """More is better, and a mean that is not finite comes last."""
    return metric.better * mean if mean is not None and known(mean) else -np.inf


def leaders(metric: Metric, means: Mapping[str, float | None], last: bool = False) -> list[str]:
    """All the names that tie for the best mean, or for the worst."""
    scores = {name: score(metric, mean) for name, mean in means.items()}
    top = (min if last else max)(scores.values())
    return [name for name in scores if np.isclose(scores[name], top, rtol=1e-10, atol=0)]


def players_of(scenario: Scenario) -> dict[str, str]:
    """What the scenario calls those who report, in the plural, and then the one who hears them."""
    players = usual_players(scenario.definition)
    for key, role in zip(players, scenario.definition.roles, strict=True):
        names = group_names(role.key, getattr(scenario, role.key))
        if len(names) == 1 and names[0] != role.key:
            players[key] = names[0]
    return players


def usual_players(game: ReportingGame) -> dict[str, str]:
    """The game's own words for its players."""
    reporters, *others = game.roles
    return {reporters.key: f"{reporters.noun}s"} | {r.noun: f"the {r.noun}" for r in others}


def metrics_for(game: ReportingGame, players: Mapping[str, str]) -> dict[str, Metric]:
    """The game's metrics, labelled with the names that a scenario has given to its players."""
    metrics = dict(game.metrics)
    for role, (key, usual) in zip(game.roles, usual_players(game).items(), strict=True):
        if (name := players.get(key, usual)) != usual:
            metrics = {each: metric.of_player(role.noun, name) for each, metric in metrics.items()}
    return metrics


def spans_of(scenarios: Iterable[Scenario]) -> list[Span]:
    return sorted({(scenario.warmup + 1, scenario.rounds) for scenario in scenarios})


def rounds_words(*spans: Span) -> str:
    """Such as "rounds 501 to 600"; where runs differ in their rounds, each span is named."""
    each = [f"{first:,} to {last:,}" if first < last else f"{last:,}" for first, last in spans]
    if len(each) > 1:
        return f"each run's own rounds ({listing(each, 4)})"
    return f"{'rounds' if spans[0][0] < spans[0][1] else 'round'} {each[0]}"
