"""A game that states its reports and its utilities gets the audit, regret and the rest."""

import copy
import pickle
import runpy
from dataclasses import dataclass
from itertools import combinations, permutations, product
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog

import misreport
import misreport.testing
from misreport import Between, InputError, OneOf
from misreport.mechanisms.incentives.verdicts import SAFETY

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def film():
    return runpy.run_path(str(EXAMPLES / "own_game.py"))["FILM"]


@dataclass(frozen=True, eq=False)
class Own(misreport.View):
    truth: np.ndarray


def game(space, draw, pay, count=3, proof=None, **keys):
    """A scenario of a new game, in which `pay(truth, reports)` gives the utilities."""

    class Family(misreport.ReporterPolicy):
        noun = "player policy"

    class Truthful(Family):
        name = "truthful"

        def report(self, view):
            return view.truth

    class Players(misreport.Group):
        family = Family
        policy: str = "truthful"

    class Keys(misreport.Scenario):
        players: list[Players] = [Players(count=count)]  # noqa: RUF012

    class Model(misreport.ReportingModel):
        def observe_round(self):
            truth = self.fill("truth", lambda agents: draw(self.streams.nature, len(agents)))
            return self.show(lambda agents: Own(agents, truth[agents]))

        def resolve_round(self, reports):
            self.columns.update(report=reports, utility=self.utilities(reports))
            self.metrics["welfare"] = self.columns["utility"].mean()

        def report_space(self):
            return space

        def utilities(self, reports):
            return pay(self.columns["truth"], reports)

        def theorem(self, size):
            return proof if size == 1 else None

    class Game(misreport.ReportingGame):
        name, scenario, model = "mine", Keys, Model
        roles = (misreport.Role("players", "player"),)
        metrics = {"welfare": misreport.Metric("Welfare", "points", better=1)}  # noqa: RUF012

    return {"game": "mine", "rounds": 3, "replications": 2, **keys}


def table_game(seed, **keys):
    """Three players choose among three values. Honesty has a bonus, so some tables are safe."""
    rng = np.random.default_rng(seed)
    table, bonus = rng.integers(4, size=(3, 3, 3, 3)), rng.integers(1, 4)

    def pay(truth, reports):
        return table[tuple(reports.astype(int))] + bonus * (reports == truth)

    return game(OneOf([0, 1, 2]), lambda rng, n: rng.integers(3, size=n), pay, **keys), pay


def best_gain(pay, truth, reports, group, values=(0, 1, 2)):
    """By brute force, the most that the member who gains least can get."""
    gains = []
    for joint in product(values, repeat=len(group)):
        changed = np.array(reports, dtype=float)
        changed[list(group)] = joint
        gains.append((pay(truth, changed) - pay(truth, reports))[list(group)].min())
    return max(gains)


def first_round(scenario, **changes):
    model = misreport.build_model(scenario, **changes)
    model.step()
    return model


def test_a_lie_pays_under_the_mean_replays_and_none_is_found_under_the_median(film):
    mean, median = (misreport.audit(film | {"rule": r}, replications=2) for r in ("mean", "median"))
    assert (mean.summary["verdict"], median.summary["verdict"]) == ("manipulable", "undecided")
    lie = mean.summary["mechanisms"]["mean"]["witness"]
    truth = first_round(film, seed=lie["seed"]).columns["truth"]
    said = truth.copy()
    said[lie["agents"]] = lie["reports"]
    gains = abs(truth.mean() - truth) - abs(said.mean() - truth)
    assert gains[lie["agents"]] == pytest.approx(lie["gains"])
    # Nobody can move the mean further than to its own opinion, or by going to the end of the scale.
    reach = np.where(truth > truth.mean(), 10 - truth, truth) / 25
    assert lie["gains"][0] == pytest.approx(np.minimum(abs(truth - truth.mean()), reach).max())


def test_least_squares_can_be_manipulated_and_least_absolute_deviation_cannot():
    example = runpy.run_path(str(EXAMPLES / "regression.py"))
    audited = misreport.audit(example["LINE"], replications=3).summary
    squares, absolute = audited["mechanisms"].values()
    assert (squares["verdict"], absolute["verdict"]) == ("manipulable", "undecided")
    lie = squares["witness"]
    columns = first_round(example["LINE"], seed=lie["seed"]).columns
    x, y, said = columns["x"], columns["truth"], columns["truth"].copy()
    said[lie["agents"]] = lie["reports"]
    before, after = (abs(np.polyval(np.polyfit(x, each, 1), x) - y) for each in (y, said))
    assert (before - after)[lie["agents"]] == pytest.approx(lie["gains"])
    rows, slack = np.c_[x, np.ones(9)], np.eye(9)
    bounds = [(None, None)] * 2 + [(0, None)] * 18
    least = linprog([0, 0, *[1] * 18], A_eq=np.c_[rows, slack, -slack], b_eq=y, bounds=bounds).fun
    assert abs(example["least_absolute"](x, y) - y).sum() == pytest.approx(least)


def test_rounding_in_a_perfect_fit_is_no_lie():
    line = runpy.run_path(str(EXAMPLES / "regression.py"))["LINE"]
    assert misreport.audit(line | {"noise": 0.0}, replications=2).summary["verdict"] == "undecided"


def test_verdicts_and_regrets_are_those_of_brute_force():
    seen = set()
    for seed in range(30):
        scenario, pay = table_game(seed)
        model = first_round(scenario)
        truth = model.columns["truth"]
        groups = (group for size in (1, 2, 3) for group in combinations(range(3), size))
        gains = {group: best_gain(pay, truth, truth, group) for group in groups}
        assert model.columns["regret"].tolist() == [gains[(agent,)] for agent in range(3)]
        (found,) = misreport.audit(scenario, coalition=3, replications=1).typed.mechanisms.values()
        for size, search in {1: found, **found.coalitions}.items():
            pays = any(gain > 0 for group, gain in gains.items() if len(group) <= size)
            assert search.verdict == ("manipulable" if pays else "strategyproof")
            seen.add((found.verdict, search.verdict))
    assert len(seen) == 3  # safe, unsafe, and safe only against lone liars


@pytest.mark.parametrize("seed", range(12))
def test_a_larger_coalition_or_more_draws_never_make_a_verdict_safer(seed):
    """The small budget leaves some searches unfinished."""
    scenario, _ = table_game(seed)
    safety = [
        [
            SAFETY[misreport.audit(scenario, coalition=c, replications=r, budget=100).typed.verdict]
            for c in (1, 2, 3)
        ]
        for r in (1, 2, 4)
    ]
    assert (np.diff(safety, axis=0) <= 0).all() and (np.diff(safety, axis=1) <= 0).all()


def auction(price):
    def pay(values, bids):
        winner = bids.argmax()
        return (np.arange(len(bids)) == winner) * (values[winner] - np.sort(bids)[-price])

    return Between(0, 1), lambda rng, n: rng.random(n), pay


def test_only_a_theorem_or_a_complete_search_says_strategyproof_and_a_lie_beats_a_theorem():
    def verdict(price, **keys):
        return misreport.audit(game(*auction(price), **keys)).summary["verdict"]

    assert (verdict(1), verdict(2)) == ("manipulable", "undecided")
    assert verdict(2, proof="Vickrey") == "strategyproof"
    assert verdict(1, proof="wishful") == "manipulable"


def test_whole_reports_such_as_rankings_are_searched_in_full():
    def borda(truth, reports):
        return truth[:, (reports.sum(axis=0) + np.array([0.2, 0.1, 0])).argmax()]

    def verdict(*points):
        scenario = game(OneOf(permutations(range(3))), lambda rng, n: np.array(points), borda)
        return misreport.audit(scenario).summary["verdict"]

    assert verdict([2, 1, 0], [1, 2, 0], [0, 1, 2]) == "manipulable"
    assert verdict([2, 1, 0], [2, 1, 0], [2, 0, 1]) == "strategyproof"


@pytest.mark.parametrize("space", [Between(0, 1), OneOf([0, 1])])
def test_a_lie_in_one_of_many_numbers_is_found_within_the_budget(space):
    calls = []

    def pay(truth, reports):
        calls.append(1)
        return reports[:, 7] - np.delete(reports, 7, axis=1).sum(axis=1)

    scenario = game(space, lambda rng, n: np.zeros((n, 30)), pay)
    found = misreport.audit(scenario, budget=3000, replications=1).summary
    assert found["verdict"] == "manipulable" and len(calls) <= 3000 + 10


@pytest.mark.parametrize("unit", [1e-9, 1.0, 1e12])
def test_the_units_do_not_change_a_verdict(unit):
    for rule, verdict in ((np.mean, "manipulable"), (np.median, "undecided")):
        scenario = game(
            Between(0, unit),
            lambda rng, n: unit * rng.random(n),
            lambda truth, reports, rule=rule: -abs(rule(reports) - truth),
        )
        assert misreport.audit(scenario).summary["verdict"] == verdict


@pytest.mark.parametrize("redraw", [False, True])
@pytest.mark.parametrize("policy", ["best-response", "hedge", "q-learning"])
def test_the_common_policies_find_the_dominant_report(policy, redraw):
    def pay(truth, reports):
        return 1.0 * (reports == (truth + 1) % 3)

    scenario = game(OneOf([0, 1, 2]), lambda rng, n: rng.integers(3, size=n), pay, redraw=redraw)
    changes = {"players.policy": policy, "rounds": 80, "warmup": 50, "feedback.delay": 1}
    summary = misreport.run(misreport.load(scenario, changes)).summary
    assert summary["agents"] == 3 and summary["welfare"] > 0.9
    assert summary["regret"] == pytest.approx(1 - summary["welfare"])


@pytest.mark.parametrize("policy", ["best-response", "hedge", "q-learning"])
def test_the_common_policies_keep_the_contract_and_follow_turnover(film, policy):
    model = misreport.build_model(film, **{"raters.policy": policy})
    model.step()
    next(iter(model.agents)).remove()
    model.add_agents(2)
    twin = copy.deepcopy(model)
    for each in (model, twin, model, twin):
        each.step()
    assert np.array_equal(model.columns["report"], twin.columns["report"])
    assert len(model.columns["report"]) == 26 and pickle.dumps(model.roster.policies)


def test_recording_regret_changes_no_play(film):
    hedging = misreport.load(film, {"raters.policy": "hedge"}, rounds=4)
    runs = [misreport.run(misreport.load(hedging, {"record.regret": on})) for on in (True, False)]
    assert runs[0].rounds["score"].equals(runs[1].rounds["score"])
    assert runs[0].summary["regret"] > 0 and "regret" not in runs[1].summary


def test_a_report_outside_the_space_is_moved_to_its_end_or_refused():
    def beyond(space):
        return first_round(game(space, lambda rng, n: np.full(n, 2.5), lambda truth, said: said))

    assert beyond(Between(0, 1)).columns["report"].tolist() == [1, 1, 1]
    with pytest.raises(InputError, match=r"'truthful': 2.5 is no possible report"):
        beyond(OneOf([2, 3]))


def test_a_tournament_leaves_honesty_standing_only_under_the_median(film):
    held = misreport.tournament(film, rounds=4, replications=2, jobs=1).typed
    assert held.policies == ["truthful", "best-response", "hedge", "q-learning"]
    stays = {rule: held.by_pair["truthful", rule].best_response[0] for rule in held.against}
    assert stays == {"mean": False, "median": True}
    assert misreport.tournament(table_game(0)[0], jobs=1).typed.against == ["as written"]


def test_the_environments_pass_their_checks_and_pay_the_utilities(film):
    from gymnasium.utils.env_checker import check_env
    from pettingzoo.test import parallel_api_test

    honest = misreport.load(film, {"raters.policy": "truthful", "record.regret": False})
    for scenario in (honest, table_game(0)[0]):
        check_env(misreport.gym_env(scenario), skip_render_check=True)
        parallel_api_test(misreport.parallel_env(scenario), num_cycles=3)
    env = misreport.gym_env(honest)
    seen, _ = env.reset(seed=3)
    truth = env.model.columns["truth"]
    assert seen == pytest.approx([truth[0], truth[0], truth.mean()])
    assert env.step([1.0])[1] == pytest.approx(-abs(np.mean([10, *truth[1:]]) - truth[0]))


def test_the_contract_catches_utilities_that_change_the_game():
    def drifting(truth, reports):
        paid = -abs(reports - truth) - truth
        truth[(reports == 0) | (reports == 1)] += 1e-3  # only a search tries the ends
        return paid

    def draw(rng, count):
        return rng.random(count)

    game(Between(0, 1), draw, lambda truth, reports: -abs(reports - truth))
    misreport.testing.check(misreport.ReportingGame.known()["mine"])
    game(Between(0, 1), draw, drifting)
    with pytest.raises(AssertionError, match="utilities must change nothing"):
        misreport.testing.check(misreport.ReportingGame.known()["mine"])
