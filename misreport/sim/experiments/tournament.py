"""`tournament`: every reporting policy against everything that it can meet."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from math import isclose

import pyarrow as pa

from misreport.base.errors import InputError, counted, listing
from misreport.base.game import AS_WRITTEN, Pairings
from misreport.base.metrics import Metric
from misreport.base.tables import Panel
from misreport.scenarios.loading import Source, load, vary
from misreport.scenarios.schema import Scenario
from misreport.sim.arms import played_as
from misreport.sim.building import opened
from misreport.sim.conclusions import score, spans_of
from misreport.sim.destinations import Folder, claimed
from misreport.sim.intervals import Figure, interval, paired
from misreport.sim.replications import replicate
from misreport.sim.results import Answer, Result
from misreport.sim.simulation import Progress, simulate
from misreport.sim.streams import replicated
from misreport.sim.summaries import Pairing, RunSummary, TournamentSummary, from_json

SEARCH_ERROR = 1e-5  # of a payoff: best responses are found no more finely
ENOUGH_REPLICATIONS = 5
Pair = tuple[str, str]


class Tournament(Result):
    command = "tournament"

    @cached_property
    def typed(self) -> TournamentSummary:
        return from_json(TournamentSummary, self.summary)

    def _findings(self) -> list[str]:
        cells, payoff = self.typed.pairings, self.typed.payoffs[1]
        metric = self.definition.metrics[payoff]

        def merit(cell: Pairing) -> float:
            return score(metric, cell.metrics[payoff].mean)

        def named(cell: Pairing) -> str:
            return f"{cell.policy} against {cell.against}"

        stable = sorted((cell for cell in cells if cell.mutual_best), key=merit, reverse=True)
        top = max(cells, key=lambda cell: (merit(cell), cell.mutual_best))
        findings = ["No pairing is a mutual best response: one side always gains by switching."]
        if stable:
            best, words = stable[0], self.wording
            tied = sum(isclose(merit(cell), merit(best)) for cell in stable[1:])
            level = f", level with {counted(tied, 'other')}" * bool(tied)
            means = {name: estimate.mean for name, estimate in best.metrics.items()}
            findings = [
                f"Of the pairings that neither side would clearly leave, the best is "
                f"{words.reporters} who play {best.policy} against {words.introduced(best.against)}"
                f"{level}. Over {self.rounds_covered}, {words.state(means)}.",
                f"Neither side clearly gains by switching in {counted(len(stable), 'pairing')}: "
                f"{listing(map(named, stable), 6)}.",
            ]
        if stable and not self.definition.metrics[self.typed.payoffs[0]].is_regret:
            findings.append("A side switches as a whole. One agent alone may still gain by lying.")
        if not top.mutual_best:
            value = metric.show(top.metrics[payoff].mean)
            findings.insert(
                1,
                f"Over {self.rounds_covered}, the best {metric.in_sentence} comes from "
                f"{named(top)} ({value}), but one side would switch from it.",
            )
        if self.typed.replications < ENOUGH_REPLICATIONS:
            findings[0] += (
                " With so few replications few switches are clearly better, so too many pairings "
                f"may count as mutual best responses. Use {ENOUGH_REPLICATIONS} or more."
            )
        return findings

    def first_panel(self) -> Panel:
        """The answer speaks of the second payoff."""
        return self.panels()[1]

    def panels(self) -> list[Panel]:
        held, cells = self.typed, self.typed.by_pair
        note = (
            f"Means over {self.rounds_covered}, ± 95% intervals over "
            f"{counted(held.replications, 'replication')}. "
            "* Mutual best responses: no switch by either side is clearly better."
        )

        def panel(payoff: str) -> Panel:
            metric = self.definition.metrics[payoff]

            def text(cell: Pairing) -> str:
                return cell.metrics[payoff].show(metric) + "*" * cell.mutual_best

            rows = [(p, *(text(cells[p, a]) for a in held.against)) for p in held.policies]
            return Panel(metric.heading, ("Policy", *held.against), rows, note)

        return [panel(payoff) for payoff in held.payoffs]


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
    """Play each policy against each of the other side's policies or mechanisms.

    Args:
        scenario: A bundled name, a path, a mapping or a loaded `Scenario`.
        policies: Those of the agents who report. By default, all that need no options.
        against: The other side's policies or mechanisms. By default, all that need no options.
        seed: Replaces the scenario's seed.
        rounds: Replaces the scenario's number of rounds.
        replications: Replaces the scenario's number of replications.
        jobs: How many processes to use. By default, every core if the work is long enough.
        out: A folder to write the result to. Without one, nothing is written.
        overwrite: Whether to replace what an earlier command wrote there.
        progress: Is called with the number of steps done, and the number in all.

    Returns:
        A `Result` with a table of payoffs and their intervals.

    Example:
        >>> played = misreport.tournament(
        ...     "ta-strike", policies=["truthful"], against=["erm", "pm"], rounds=5, replications=2
        ... )
        >>> len(played.runs)
        4
    """
    loaded = load(scenario, seed=seed, rounds=rounds, replications=replications)
    with loaded.blamed():
        pairings = loaded.definition.command("tournament")
    rows = _entrants("policies", policies, loaded.reporters[0].family.needing_no_options())
    columns = _entrants("against", against, pairings.opponents(loaded))
    with claimed(out, overwrite, loaded.paths()) as folder:
        answer = _held(loaded, pairings, rows, columns, jobs, progress)
        options = f"--policies {','.join(rows)} --against {','.join(columns)}"
        return Tournament.of(loaded, answer, options).saved(folder)


def _entrants(key: str, given: Sequence[str] | None, usual: list[str]) -> list[str]:
    if isinstance(given, str) or (given is not None and not given):
        raise InputError(f"{key}: give a list of names; got {given!r}.")
    return list(dict.fromkeys(given or usual))


def _held(
    loaded: Scenario,
    pairings: Pairings,
    rows: list[str],
    columns: list[str],
    jobs: int | None,
    progress: Progress | None,
) -> Answer:
    game = loaded.definition
    base = vary(loaded, {"record.regret": game.metrics[pairings.payoff].is_regret})
    if not (key := pairings.opponent_key) and columns != [AS_WRITTEN]:
        raise InputError(f"against: the {game.name} game has no `mechanism_key`. Leave it out.")
    games = {
        (policy, rival): played_as(
            base, {f"{game.roles[0].key}.policy": policy} | ({key: rival} if key else {})
        )
        for policy, rival in product(rows, columns)
    }
    with opened(vary(loaded, {"record.regret": True})) as model:
        remarks, background = model.remarks_facing(columns), model.background()
    runs = replicate(_play, games, loaded.replications, jobs, progress)
    payoffs = pairings.payoff, game.headline(next(iter(runs.values()))[0].metrics)
    aims = [(name, game.metrics[name]) for name in payoffs]
    cells = [_cell(pair, runs, aims) for pair in games]
    held = TournamentSummary(loaded.replications, payoffs, rows, columns, cells)
    table = [
        {"policy": policy, "against": rival, "replication": number, **summary.row()}
        for (policy, rival), played in runs.items()
        for number, summary in enumerate(played)
    ]
    rounds = {"rounds": loaded.rounds, "warmup": loaded.warmup, "spans": spans_of([loaded])}
    values = rounds | vars(held) | background
    return Answer(values, remarks, tables={"runs": pa.Table.from_pylist(table)})


def _play(game: Scenario, replication: int) -> RunSummary:
    return simulate(replicated(game, replication), paired=True)


def _cell(
    pair: Pair, runs: dict[Pair, list[RunSummary]], aims: list[tuple[str, Metric]]
) -> Pairing:
    def each(pair: Pair, name: str) -> list[Figure]:
        return [summary.figure(name) for summary in runs[pair]]

    def unbeaten(side: int) -> bool:
        name, metric = aims[side]
        switches = (other for other in runs if other[1 - side] == pair[1 - side])
        return not any(_beats(each(other, name), each(pair, name), metric) for other in switches)

    best = unbeaten(0), unbeaten(1)
    metrics = {name: interval(each(pair, name)) for name in runs[pair][0].metrics}
    return Pairing(*pair, metrics, best, all(best))


def _beats(these: list[Figure], those: list[Figure], payoff: Metric) -> bool:
    """Clearly, where there is an interval to tell by; otherwise on the plain totals."""
    if payoff.is_regret and any(those) and not any(these):
        return True  # a regret is a gain that was found, and no matter of chance
    difference = paired(these, those)
    if abs(difference.mean or 0.0) < SEARCH_ERROR * abs(interval(those).mean or 0.0):
        return False
    if difference.low is not None:
        return difference.side == payoff.better
    return payoff.better * (difference.mean or 0.0) > 0
