"""`compare` for a leaderboard: the shared trial of every mechanism, against voters who rig it.

Each replication splits the voters. A mechanism ranks one half, in which attackers back a target,
and is scored by how far the target lands from where the other half honestly puts it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from misreport.base.arrays import spread
from misreport.base.errors import InputError, counted
from misreport.base.game import Command
from misreport.base.metrics import brief, percent
from misreport.base.own_code import located
from misreport.base.tables import Column, Panel
from misreport.games.leaderboard.attacks import ATTACKS, DOUBLED, FRESH, OPPONENTS, TRIPLED, played
from misreport.games.leaderboard.profiles import profile_of
from misreport.games.leaderboard.schema import LeaderboardScenario
from misreport.mechanisms.leaderboard.fit import bradley_terry, places
from misreport.mechanisms.leaderboard.uncertainty import LEAST_SMOOTHING
from misreport.sim.findings import amount
from misreport.sim.intervals import FEWEST_UNITS, Estimate, Measured
from misreport.sim.replications import replicate
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress
from misreport.sim.summaries import Remarks
from misreport.sim.trial import Advice, Trial

BASELINE, HONEST = "bradley-terry", "honest"
TARGETS = 6  # in each replication
# Of the strongest opponent, which mostly decides. Else the luck of its draws would hide a lead.
MORE_DRAWS = 4
FEWEST_VOTES = 20
NEGLIGIBLE = 0.1  # of a place
LEVELS = {1: "steer", 2: DOUBLED, 3: TRIPLED}
PRICED = ("promote", "busiest promote", "steer", DOUBLED, FRESH)  # on the whole table
DOUBTS = (0.5, 1.5)  # times the intervals' widths, which is about how far another seed moves them


def _short(value: float) -> str:
    return brief(round(value, 2), digits=2 if abs(value) < 10 else 3)


def _places(gap: Estimate) -> str:
    return amount(gap, _short, " place" if _short(abs(gap.mean or 0)) == "1" else " places")


@dataclass(frozen=True)
class Price:
    """On the whole table. A place has no price where the attack gains none for sure."""

    places: Estimate
    votes_a_place: float | None


@dataclass(frozen=True)
class Tried:
    """Up to `floor`, these are places between a rank and that by the held-out voters.

    On the whole table of real votes it has this `leader`, and has `moved` the mean contestant so
    many places from the plain fit.
    """

    honest: float
    honest_cost: Estimate
    trial: Mapping[str, float]
    tried: float
    floor: float
    leader: str
    moved: float
    attacks: Mapping[str, Price]

    def lift(self, *attacks: str) -> float:
        return max(self.attacks[attack].places.mean or 0 for attack in attacks)

    columns = (
        Column("honest", "Off if honest", _short),
        Column("tried", "Off if attacked", _short),
        Column("floor", "Off at worst", _short),
        Column("moved", "Moves today's", _short),
        Column(lambda row: row.attacks["promote"].votes_a_place, "Votes a place: promote", _short),
        Column(lambda row: row.attacks["steer"].votes_a_place, "Votes a place: steer", _short),
    )


@dataclass(frozen=True, kw_only=True)
class StressSummary:
    replications: int
    share: float
    recommended: str
    advice: Advice
    mechanisms: Mapping[str, Tried]

    def findings(self) -> list[str]:
        return [self.advice.answer, self.advice.limits]

    def panels(self) -> list[Panel]:
        note = (
            "“Off” is the places between a target's rank by half the voters and its honest rank by "
            f"the other half, over {counted(self.replications, 'halving')}; under attack it is the "
            "worst of the trial, and at worst there are fresh accounts or three times the "
            "attackers. In the whole table, “moves” is how far the mechanism takes the mean "
            f"contestant from its place by {BASELINE}, and the last two columns are the false "
            "votes that buy one place."
        )
        return [Panel.of("Mechanisms", self.mechanisms, "Mechanism", note)]


def _replication(scenario: LeaderboardScenario, number: int) -> pd.DataFrame:
    profile, rng = profile_of(scenario), np.random.default_rng([scenario.seed, number])
    whole, rankers = profile.votes, profile.rankers(scenario)
    if not any(ranker.reads_order for ranker in rankers.values()):
        whole = whole.merged(by_voter=True)[0]
    halves = replace(whole, smoothing=max(whole.smoothing, LEAST_SMOOTHING)).split(0.5, rng)
    followers = np.argsort(-bradley_terry(whole.wins), kind="stable")[1:]
    targets = followers[spread(len(followers), TARGETS)]
    if (named := profile.target(scenario)) is not None:
        targets = np.array([named])
    targets = np.resize(targets, TARGETS)
    with scenario.blamed(), located():
        honest_places = {n: places(r.rank(halves[0])) for n, r in rankers.items()}
        once = played(scenario, halves[0], targets, ATTACKS, rng)
        again = played(scenario, halves[0], targets.repeat(MORE_DRAWS), [DOUBLED], rng)
        tried = pd.DataFrame([*once, *again])
        priced = pd.DataFrame(played(scenario, whole, targets, PRICED, rng))
    held_out = places(bradley_terry(halves[1].wins))
    tried["off"] = abs(tried["place"] - held_out[tried["target"]])
    runs = pd.concat([tried.assign(table="half"), priced.assign(table="whole")])
    runs["target"] = np.array(whole.names, object)[runs["target"]]
    honest = pd.DataFrame(
        {"mechanism": name, "attack": HONEST, "table": "half", "off": abs(own - held_out).mean()}
        for name, own in honest_places.items()
    )
    return pd.concat([runs, honest]).assign(replication=number)


def stress_test(
    scenario: LeaderboardScenario, jobs: int | None, progress: Progress | None
) -> Answer:
    count, share = scenario.replications, scenario.stress.share
    with scenario.blamed():
        profile = profile_of(scenario)
        share = max(share, 1 / len(profile.voters)) if profile.voters else share
        if profile.votes.counts.sum() < FEWEST_VOTES:
            raise InputError(f"a trial needs {FEWEST_VOTES} votes or more, as half are held out.")
    runs = pd.concat(replicate(_replication, {0: scenario}, count, jobs, progress)[0])
    off = runs[runs["table"] == "half"].pivot_table("off", "replication", ["mechanism", "attack"])
    rankers = profile.rankers(scenario)
    figures = {
        name: {
            each: Measured.over_splits(-off[name, each].to_numpy()) for each in (HONEST, *OPPONENTS)
        }
        for name in rankers
    }
    trial, means = Trial(figures, [BASELINE], NEGLIGIBLE), off.mean()
    whole = runs[runs["table"] == "whole"]
    real = {name: places(ranker.rank(profile.votes)) for name, ranker in rankers.items()}
    mechanisms = {
        name: Tried(
            honest=means[name, HONEST],
            honest_cost=(figures[BASELINE][HONEST] - own[HONEST]).estimate(),
            trial={attack: means[name, attack] for attack in ATTACKS},
            tried=-trial.tried(name).mean,
            floor=means[name].max(),
            leader=profile.votes.names[int(real[name].argmin())],
            moved=abs(real[name] - real[BASELINE]).mean(),
            attacks={
                attack: _price(whole[(whole["mechanism"] == name) & (whole["attack"] == attack)])
                for attack in PRICED
            },
        )
        for name, own in figures.items()
    }
    best = best_of(trial)
    holds_to = trial.holds_to(best, lambda name, n: -means[name, LEVELS[int(n)]], list(LEVELS))
    attackers = f"{brief(100 * share)}% of the {'voters' if profile.voters else 'votes'}"
    answer, limits = _sentences(trial, mechanisms, rankers[best].in_words(profile.votes), attackers)
    if holds_to:
        more = "the most tried" if holds_to == max(LEVELS) else "but not with more"
        limits.append(f"It stays ahead with {brief(100 * holds_to * share)}% attacking, {more}.")
    if not profile.voters and best == BASELINE:
        answer.append("The stronger defences need to know who voted, so record that.")
    limits.append(
        "No mechanism can tell a fresh account from a new voter, so make accounts costly."
    )
    own, gain = mechanisms[best], trial.lead(best, BASELINE)
    said = " ".join(answer), " ".join(limits)
    advice = Advice(best, BASELINE, own.tried, own.floor, gain, holds_to, *said)
    summary = StressSummary(
        replications=count, share=share, recommended=best, advice=advice, mechanisms=mechanisms
    )
    target = scenario.target
    whom = target.contestant if target else "contestants from all over the ranking"
    note = (
        f"The table's votes are taken as honest. Attackers are {percent(share)} of the voters "
        f"(stress.share), and back {whom}."
    )
    few = f"With under {FEWEST_UNITS} replications, no lead counts as clear."
    remarks = profile.remarks + Remarks([note], [few] if count < FEWEST_UNITS else [])
    table = pa.Table.from_pandas(runs, preserve_index=False)
    return Answer(vars(summary), remarks, tables={"runs": table})


def _price(runs: pd.DataFrame) -> Price:
    draws = runs.groupby("replication")[["honest_place", "place", "false_votes"]].mean()
    gained = Measured.of((draws["honest_place"] - draws["place"]).to_numpy())
    is_sure = gained.estimate().side > 0
    return Price(gained.estimate(), draws["false_votes"].mean() / gained.mean if is_sure else None)


def _is_worth_it(trial: Trial, name: str) -> bool:
    """What it gains against the worst attack exceeds what it loses against any other voters."""
    own, plain = trial.figures[name], trial.figures[BASELINE]
    loss = max(plain[each].mean - own[each].mean for each in own)
    return trial.tried(name).mean - trial.tried(BASELINE).mean > loss


def best_of(trial: Trial, doubt: float = 1.0) -> str:
    """The mechanism to advise, if every interval were `doubt` times as wide."""
    if trial.tried(BASELINE).units < FEWEST_UNITS:
        return BASELINE
    figures = {
        name: {each: replace(figure, parts=doubt * figure.parts) for each, figure in own.items()}
        for name, own in trial.figures.items()
    }
    return replace(trial, figures=figures).best([n for n in figures if _is_worth_it(trial, n)])


def narrowness(trial: Trial) -> list[str]:
    others = sorted({best_of(trial, doubt) for doubt in DOUBTS} - {best_of(trial)})
    return [f"That is narrow: another seed may advise {' or '.join(others)}."] if others else []


def _sentences(
    trial: Trial, mechanisms: Mapping[str, Tried], rule: str, attackers: str
) -> tuple[list[str], list[str]]:
    """The answer, and its limits."""
    best, top = best_of(trial), trial.ranked(0.0)[0]
    own, plain = mechanisms[best], mechanisms[BASELINE]

    def is_worse(attack: str) -> bool:
        return own.lift(attack) > plain.lift(attack) + NEGLIGIBLE

    def bought(*attacks: str) -> str:
        beside = "" if best == BASELINE else f" ({_short(plain.lift(*attacks))} under {BASELINE})"
        lifted = _short(own.lift(*attacks))
        return f"{lifted} {'place' if lifted == '1' else 'places'}{beside}"

    lift = f"Under it, {attackers} can lift a contestant by {bought('promote', 'steer')}."
    if best == BASELINE:
        answer = f"No mechanism clearly resists rigging better than {BASELINE}, so use it."
        limits = ["That is so with up to twice as many attackers."]
        if top != best:
            why = "that may be chance" if _is_worth_it(trial, top) else "it loses more elsewhere"
            lead = _short(trial.lead(top, best).mean or 0)
            limits.append(f"Against the worst of them {top} is {lead} places ahead, but {why}.")
        return [answer, *narrowness(trial), lift], limits
    proviso, same = "", "The same"
    if is_worse(FRESH):
        proviso = " only if each person can have just one account"
        same = f"Otherwise use {BASELINE}: under {best} the same"
    gain = _places(trial.lead(best, BASELINE))
    advised = [
        f"Use {best}{proviso}: {rule}.",
        f"In its worst trial it keeps a target {gain} nearer its place.",
        *narrowness(trial),
        lift,
        f"{same} votes, each from a fresh account, lift it by {bought(FRESH)}.",
    ]
    side = "larger" if (own.honest_cost.mean or 0) > 0 else "smaller"
    limits = [f"With honest voters the error of {best} is {_places(own.honest_cost)} {side}."]
    for attack in filter(is_worse, PRICED[:-1]):
        limits.append(f"It does worse against “{attack}”, which gains {bought(attack)}.")
    if own.leader != plain.leader:
        limits.append(f"On today's votes it puts {own.leader} first.")
    return advised, limits


STRESS_TEST = Command(stress_test, StressSummary)
