"""`compare` for a leaderboard: the shared trial of every mechanism, against voters who rig it.

Each replication splits the voters. A mechanism ranks one half, in which attackers back a target,
and is scored by how far the target lands from where the other half honestly puts it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from misreport.base.arrays import Array, spread
from misreport.base.errors import InputError, counted
from misreport.base.game import Command
from misreport.base.metrics import brief, percent
from misreport.base.own_code import located
from misreport.base.tables import Column, Panel
from misreport.games.leaderboard.policies import Published, VoterPolicy, VoterView
from misreport.games.leaderboard.profiles import profile_of
from misreport.games.leaderboard.schema import LeaderboardScenario
from misreport.mechanisms.leaderboard.fit import bradley_terry, places
from misreport.mechanisms.leaderboard.rankers import Ranker
from misreport.mechanisms.leaderboard.uncertainty import LEAST_SMOOTHING
from misreport.mechanisms.leaderboard.votes import Votes
from misreport.sim.findings import amount
from misreport.sim.intervals import FEWEST_UNITS, Estimate, Measured
from misreport.sim.replications import replicate
from misreport.sim.results import Answer
from misreport.sim.simulation import Progress
from misreport.sim.summaries import Remarks
from misreport.sim.trial import Advice, Trial

BASELINE, HONEST, FLOOR = "bradley-terry", "honest", "fresh accounts"
TARGETS = 6  # in each replication
# Of the strongest opponent, which mostly decides. Else the luck of its draws would hide a lead.
MORE_DRAWS = 4
FEWEST_VOTES = 20
NEGLIGIBLE = 0.1  # of a place
EVASIONS, CAUTION = 6, 0.6  # how often attackers who are caught try again, with what share of lies


@dataclass(frozen=True)
class Attack:
    """By a policy, so many `times` the assumed share of the voters, over so many `rounds`."""

    policy: str
    times: int = 1
    rounds: int = 1
    by_the_busiest: bool = False
    with_fresh_accounts: bool = False


OPPONENTS = {
    "promote": Attack("promote"),
    "busiest promote": Attack("promote", by_the_busiest=True),
    "steer": Attack("steer"),
    "twice as many": Attack("steer", times=2),
    "learners": Attack("q-learning", rounds=5),
}
LEVELS = {1: "steer", 2: "twice as many", 3: "three times as many"}
ATTACKS = OPPONENTS | {
    LEVELS[3]: Attack("steer", 3),
    FLOOR: Attack("steer", with_fresh_accounts=True),
}
# These are also played on the whole table.
PRICED = ("promote", "busiest promote", "steer", LEVELS[2], FLOOR)


def _short(value: float) -> str:
    return brief(round(value, 2), digits=2 if abs(value) < 10 else 3)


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


def _attackers(votes: Votes, attack: Attack, share: float, rng: Any) -> tuple[Votes, Votes]:
    """The votes that they cast, as they would be if honest; and the others'."""
    if attack.by_the_busiest and votes.voters is not None:
        order = np.argsort(-votes.workloads, kind="stable")
        cast = votes.workloads[order].cumsum() / votes.workloads.sum()
        theirs, rest = votes.by(order[: 1 + np.abs(cast - share).argmin()])
    elif votes.voters is not None:
        # Evenly spaced by workload, so that their share of the votes varies little by chance.
        order = np.argsort(-votes.workloads, kind="stable")[: np.count_nonzero(votes.workloads)]
        count = max(1, round(attack.times * share * len(order)))
        picks = (np.arange(count) + rng.random(count)) * len(order) / count
        theirs, rest = votes.by(order[picks.astype(int)])
    else:
        theirs, rest = votes.split(attack.times * share, rng)
    if attack.with_fresh_accounts:
        theirs = votes.from_fresh_accounts(theirs)
    return theirs.one_by_one(), rest


def _played(
    scenario: LeaderboardScenario, votes: Votes, targets: Array, attacks: Any, rng: Any
) -> Iterator[dict[str, Any]]:
    """Every mechanism meets the same attackers, who work for each target in turn."""
    rankers = profile_of(scenario).rankers(scenario)
    honest = {name: ranker.rank(votes) for name, ranker in rankers.items()}
    for target in targets.tolist():
        seed = rng.integers(2**32)
        for attack in attacks:
            draw = np.random.default_rng(seed)  # so that attacks of one size have the same voters
            theirs, rest = _attackers(votes, ATTACKS[attack], scenario.stress.share, draw)
            seen = draw.random((2, len(theirs))) < scenario.recognition
            for name, ranker in rankers.items():
                opening = Published(votes.names, honest[name], votes.wins, target, target)
                scores, answers = _attacked(
                    ATTACKS[attack], ranker, theirs, rest, seen, opening, rng
                )
                false = np.count_nonzero(answers != theirs.answers)
                before, after = (places(each)[target] for each in (honest[name], scores))
                about = {"mechanism": name, "attack": attack, "target": target}
                yield about | {"honest_place": before, "place": after, "false_votes": false}


def _attacked(
    attack: Attack,
    ranker: Ranker,
    theirs: Votes,
    rest: Votes,
    seen: Array,
    published: Published,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """The scores and the attackers' answers in the last round. They act as one agent."""
    policy: Any = VoterPolicy.create(
        attack.policy, {"exploration": 0.0} if attack.rounds > 1 else {}
    )
    policy.reset(1, rng)
    view = VoterView.of(np.zeros(1, int), np.zeros(len(theirs), int), theirs, seen, published, rng)
    for _ in range(attack.rounds):
        answers = policy.report(view)
        if attack.policy == "steer" and theirs.voters is not None:
            answers = _evading(ranker, theirs, rest, answers, rng)
        scores = ranker.rank(rest.plus(theirs.answering(answers)))
        policy.learn(view, policy.choices(view), np.array([policy.utility(published, scores)]))
    return scores, answers


def _evading(ranker: Ranker, theirs: Votes, rest: Votes, lies: Array, rng: Any) -> Array:
    """The answers once each attacker whose lies cost it its weight has taken back enough."""

    def weights(answers: Array) -> Array:
        return ranker.weights(rest.plus(theirs.answering(answers)))[len(rest) :]

    usual, answers = weights(theirs.answers), lies
    for _ in range(EVASIONS):
        if not (is_caught := weights(answers) < usual / 2).any():
            break
        answers = np.where(is_caught & (rng.random(len(lies)) > CAUTION), theirs.answers, answers)
    return answers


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
        played = [*_played(scenario, halves[0], targets, ATTACKS, rng)]
        played += _played(scenario, halves[0], targets.repeat(MORE_DRAWS), [LEVELS[2]], rng)
        tried = pd.DataFrame(played)
        priced = pd.DataFrame(_played(scenario, whole, targets, PRICED, rng))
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
            raise InputError(
                f"a trial needs {FEWEST_VOTES} votes or more, since half are held out."
            )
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
    able = [name for name in rankers if count >= FEWEST_UNITS and _is_worth_it(trial, name)]
    best = trial.best(able)
    holds_to = trial.holds_to(
        best, lambda name, times: -means[name, LEVELS[int(times)]], list(LEVELS)
    )
    rule = rankers[best].in_words(profile.votes)
    advice = _advice(trial, mechanisms, best, rule, share, holds_to, bool(profile.voters))
    summary = StressSummary(
        replications=count, share=share, recommended=best, advice=advice, mechanisms=mechanisms
    )
    whom = (
        scenario.target.contestant if scenario.target else "contestants from all over the ranking"
    )
    note = (
        f"The table's votes are taken as honest. Attackers are {percent(share)} of the voters "
        f"(stress.share), and back {whom}."
    )
    few = f"With under {FEWEST_UNITS} replications, no lead counts as clear."
    remarks = profile.remarks + Remarks([note], [few] if count < FEWEST_UNITS else [])
    return Answer(
        vars(summary), remarks, tables={"runs": pa.Table.from_pandas(runs, preserve_index=False)}
    )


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


def _advice(
    trial: Trial,
    mechanisms: Mapping[str, Tried],
    best: str,
    rule: str,
    share: float,
    holds_to: float | None,
    knows_voters: bool,
) -> Advice:
    own, gain, top = mechanisms[best], trial.lead(best, BASELINE), trial.ranked(0.0)[0]

    def lifted(name: str, *attacks: str) -> float:
        return max(mechanisms[name].attacks[attack].places.mean or 0 for attack in attacks)

    def is_worse(attack: str) -> bool:
        return lifted(best, attack) > lifted(BASELINE, attack) + NEGLIGIBLE

    def bought(*attacks: str) -> str:
        mine, plain = (_short(lifted(name, *attacks)) for name in (best, BASELINE))
        unit = "place" if mine == "1" else "places"
        return f"{mine} {unit}" + ("" if best == BASELINE else f" ({plain} under {BASELINE})")

    def places_of(gap: Estimate) -> str:
        return amount(gap, _short, " place" if _short(abs(gap.mean or 0)) == "1" else " places")

    attackers = f"{brief(100 * share)}% of the {'voters' if knows_voters else 'votes'}"
    lift = f"Under it, {attackers} can lift a contestant by {bought('promote', 'steer')}."
    if best == BASELINE:
        answer = [f"No mechanism clearly resists rigging better than {BASELINE}, so use it.", lift]
        limits = ["That is so with up to twice as many attackers."]
        if top != best:
            why = "that may be chance" if _is_worth_it(trial, top) else "it loses more elsewhere"
            lead = _short(trial.lead(top, best).mean or 0)
            limits.append(f"Against the worst of them {top} is {lead} places ahead, but {why}.")
        if not knows_voters:
            answer.append("The stronger defences need to know who voted, so record that.")
    else:
        proviso = " only if each person can have just one account" * is_worse(FLOOR)
        otherwise = f"Otherwise use {BASELINE}: under {best} the same" if proviso else "The same"
        answer = [
            f"Use {best}{proviso}: {rule}.",
            f"In its worst trial it keeps a target {places_of(gain)} nearer its place.",
            lift,
            f"{otherwise} votes, each from a fresh account, lift it by {bought(FLOOR)}.",
        ]
        limits = [
            f"With honest voters the error of {best} is {places_of(own.honest_cost)} "
            f"{'larger' if (own.honest_cost.mean or 0) > 0 else 'smaller'}.",
        ]
        if holds_to:
            more = "the most tried" if holds_to == max(LEVELS) else "but not with more"
            limits.append(
                f"It stays ahead with {brief(100 * holds_to * share)}% attacking, {more}."
            )
        for attack in filter(is_worse, PRICED[:-1]):
            limits.append(f"It does worse against “{attack}”, which gains {bought(attack)}.")
        if own.moved:
            leader = f", and puts {own.leader} first" * (own.leader != mechanisms[BASELINE].leader)
            limits.append(f"It moves today's mean contestant {_short(own.moved)} places{leader}.")
    limits.append(
        "No mechanism can tell a fresh account from a new voter, so make accounts costly."
    )
    return Advice(
        best, BASELINE, own.tried, own.floor, gain, holds_to, *map(" ".join, (answer, limits))
    )


STRESS_TEST = Command(stress_test, StressSummary)
