"""`tournament`: every reporting policy against every learner policy or mechanism."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import pyarrow as pa

from misreport.agents.policies import LabelerPolicy, LearnerPolicy, UserPolicy
from misreport.errors import InputError, counted, listing
from misreport.scenarios.loading import Source, load, vary
from misreport.scenarios.schema import CommitteeScenario, Scenario
from misreport.sim.arms import pitted
from misreport.sim.conclusions import headline, score
from misreport.sim.destinations import Folder, claimed
from misreport.sim.intervals import interval, paired, side, with_margin
from misreport.sim.metrics import METRICS, known, metrics_in
from misreport.sim.replications import replicate
from misreport.sim.results import Panel, Result
from misreport.sim.simulation import Progress, opened, run_row, simulate
from misreport.sim.streams import replicated

ENOUGH_REPLICATIONS = 5
Pair = tuple[str, str]
Runs = dict[Pair, list[dict[str, Any]]]


@dataclass(frozen=True, eq=False, repr=False)
class Tournament(Result):
    command = "tournament"

    def _findings(self) -> list[str]:
        cells, payoff = self.summary["pairings"], self.summary["payoffs"][1]
        metric = METRICS[payoff]

        def merit(cell: dict[str, Any]) -> float:
            return score(payoff, cell["metrics"][payoff]["mean"])

        def named(cell: dict[str, Any]) -> str:
            return f"{cell['policy']} against {cell['against']}"

        def scored(cell: dict[str, Any]) -> str:
            return f"{named(cell)} ({metric.show(cell['metrics'][payoff]['mean'])})"

        stable = sorted((cell for cell in cells if cell["mutual_best"]), key=merit, reverse=True)
        top = max(cells, key=lambda cell: (merit(cell), cell["mutual_best"]))
        findings = [
            f"Over {self.rounds_covered}, the best {metric.label.lower()} comes from {scored(top)}"
        ]
        findings[0] += "." if top["mutual_best"] else ", but one side would switch from it."
        if self.summary["replications"] < ENOUGH_REPLICATIONS:
            findings.append(
                "With so few replications few switches are clearly better, so too many pairings "
                f"may count as mutual best responses. Use {ENOUGH_REPLICATIONS} or more."
            )
        if not stable:
            return [
                *findings,
                "No pairing is a mutual best response: one side always gains by switching.",
            ]
        return [
            *findings,
            f"Neither side clearly gains by switching in {counted(len(stable), 'pairing')}: "
            f"{listing(map(named, stable), 6)}. The best of them is {scored(stable[0])}.",
        ]

    def panels(self) -> list[Panel]:
        summary = self.summary
        cells = {(cell["policy"], cell["against"]): cell for cell in summary["pairings"]}
        note = (
            f"Means over {self.rounds_covered}, ± 95% intervals over "
            f"{counted(summary['replications'], 'replication')}. "
            "* Mutual best responses: no switch by either side is clearly better."
        )

        def panel(payoff: str) -> Panel:
            metric = METRICS[payoff]

            def text(pair: Pair) -> str:
                cell = cells[pair]
                return with_margin(metric, cell["metrics"][payoff]) + "*" * cell["mutual_best"]

            rows = [(p, *(text((p, a)) for a in summary["against"])) for p in summary["policies"]]
            return Panel(
                f"{metric.label} ({metric.unit})", ("Policy", *summary["against"]), rows, note
            )

        return [panel(payoff) for payoff in summary["payoffs"]]


def tournament(
    scenario: Source,
    *,
    policies: Sequence[str] | None = None,
    against: Sequence[str] | None = None,
    seed: int | None = None,
    rounds: int | None = None,
    replications: int | None = None,
    jobs: int | None = None,
    out: Folder | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Tournament:
    """A payoff table with intervals. `policies` are the users' or the labelers', and `against` the
    learners' policies or the mechanisms; by default, all that need no options."""
    loaded = load(scenario, seed=seed, rounds=rounds, replications=replications)
    rows, columns = _entrants(loaded, policies, against)
    with claimed(out, overwrite, loaded.paths()) as folder:
        return _held(loaded, rows, columns, jobs, progress).saved(folder)


def _held(
    loaded: Scenario,
    rows: list[str],
    columns: list[str],
    jobs: int | None,
    progress: Progress | None,
) -> Tournament:
    committee = isinstance(loaded, CommitteeScenario)
    base = vary(loaded, {"record.regret": committee})
    games = {pair: pitted(base, *pair) for pair in product(rows, columns)}
    with opened(vary(loaded, {"record.regret": True})) as model:
        said = model.remarks_on(columns) if committee else model.remarks()
    runs = replicate(_play, games, loaded.replications, jobs, progress)

    # A labeler's utility depends on what the other labelers do, so a policy is their best response
    # when it leaves them the least regret.
    measured = next(iter(runs.values()))[0]
    payoffs = "regret" if committee else "user_utility", headline(loaded.game, measured)
    figures: dict[str, Any] = {"rounds": loaded.rounds, "warmup": loaded.warmup}
    figures.update(replications=loaded.replications, payoffs=payoffs)
    figures.update(
        policies=rows, against=columns, pairings=[_cell(p, runs, payoffs) for p in games]
    )
    table = [
        {"policy": policy, "against": rival, "replication": number, **run_row(summary)}
        for (policy, rival), played in runs.items()
        for number, summary in enumerate(played)
    ]
    options = f"--policies {','.join(rows)} --against {','.join(columns)}"
    tables = {"runs": pa.Table.from_pylist(table)}
    return Tournament.of(loaded, figures, options=options, tables=tables, **said)


def _play(game: Scenario, replication: int) -> dict[str, Any]:
    return simulate(replicated(game, replication))


def _entrants(
    scenario: Scenario, policies: Sequence[str] | None, against: Sequence[str] | None
) -> tuple[list[str], list[str]]:
    def ready(family: Any) -> list[str]:
        return [name for name, kind in family.known().items() if not kind.needs_options()]

    if isinstance(scenario, CommitteeScenario):
        usual = ready(LabelerPolicy), scenario.mechanisms()
    else:
        usual = ready(UserPolicy), ready(LearnerPolicy)
    for key, given in (("policies", policies), ("against", against)):
        if isinstance(given, str) or (given is not None and not given):
            raise InputError(f"{key}: give a list of names; got {given!r}.")
    return list(dict.fromkeys(policies or usual[0])), list(dict.fromkeys(against or usual[1]))


def _cell(pair: Pair, runs: Runs, payoffs: tuple[str, str]) -> dict[str, Any]:
    def unbeaten(player: int) -> bool:
        payoff = payoffs[player]
        own = [summary[payoff] for summary in runs[pair]]
        for other, played in runs.items():
            if other[1 - player] == pair[1 - player]:
                theirs = [summary[payoff] for summary in played]
                if _beats(theirs, own, payoff):
                    return False
        return True

    best = unbeaten(0), unbeaten(1)
    return {
        "policy": pair[0],
        "against": pair[1],
        "metrics": {m: interval([run[m] for run in runs[pair]]) for m in metrics_in(runs[pair][0])},
        "best_response": best,
        "mutual_best": all(best),
    }


def _beats(these: list[float], those: list[float], payoff: str) -> bool:
    """Clearly, where there is an interval to tell by; otherwise on the plain totals."""
    if payoff == "regret" and any(those) and not any(these):
        return True  # a regret is a gain that was found, and no matter of chance
    difference, better = paired(these, those), METRICS[payoff].better
    if known(difference["low"]):
        return side(difference) == better
    return better * sum(these) > better * sum(those) + 1e-12
