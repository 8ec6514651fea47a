"""Equilibria, menus and programs of finite games, against brute force."""

import itertools
from contextlib import suppress

import numpy as np
import pytest

from misreport.mechanisms.remedies import Checks, InapplicableError
from misreport.mechanisms.signaling import certificate, extreme, menus, programs, search, tracing
from misreport.mechanisms.signaling.game import SignalingGame
from misreport.mechanisms.signaling.ordered import best_runs, is_ordered
from tests.oracles import remedies


def game_of(probs, user, learner, costs=None):
    costs = np.zeros((len(probs),) * 2) if costs is None else costs
    names = ([str(n) for n in range(count)] for count in (*user.shape, costs.shape[1]))
    return SignalingGame(
        probs.copy(), user[:, None].copy(), learner[:, None].copy(), costs, *names, Checks(0.05, 1)
    )


def random_tables(rng, most=4):
    types, actions = rng.integers(1, most + 1, 2)
    weights = rng.integers(1, 4, types)
    return weights / weights.sum(), *rng.integers(-2, 3, (2, types, actions)).astype(float)


def ordered_tables(rng, types, actions):
    truth, offered = np.sort(rng.random(types))[:, None], np.linspace(0, 1, actions)
    over = rng.choice([1, 3])
    misses = offered - truth - rng.choice([0, 0.05, -0.1, 0.2]), offered - truth
    return rng.dirichlet(np.ones(types)), *(-np.where(m > 0, over, 1) * m**2 for m in misses)


@pytest.fixture(params=["small", "large"])
def method(request, monkeypatch):
    """Each game is solved both as the small one that it is, and as a large one would be."""
    if request.param == "large":
        monkeypatch.setattr(extreme, "MOST_BASES", 0)
        monkeypatch.setattr(tracing, "STARTS", 1)


def pure(game):
    """Each type's message and action, where nobody mixes in play; and if nobody ever does."""
    listed = game.equilibria.listed.found
    assert all(each.regrets == (0, 0) for each in listed)
    assert (np.diff([each.utilities[0] for each in listed]) <= 1e-9).all()
    return {
        tuple(
            zip(e.sending.argmax(axis=1), e.outcome.argmax(axis=1), strict=True)
        ): e.answering.max(axis=1).min() == 1
        for e in listed
        if not e.is_mixed
    }


def test_costly_messages_give_just_the_pure_equilibria_that_brute_force_does(method):
    rng, without = np.random.default_rng(0), 0
    for _ in range(75):
        tables = random_tables(rng, 3)
        costs = rng.integers(0, 4, (len(tables[0]), rng.integers(2, 4))) / 2
        if not (game := game_of(*tables, costs)).is_free:
            found, wanted = pure(game), remedies.pure_equilibria(*tables, costs)
            assert {each for each in found if found[each]} <= wanted <= found.keys()
            assert game.equilibria.best.found
            without += not wanted
    assert without


def test_free_messages_give_each_pure_outcome_once_whatever_their_number(method):
    rng = np.random.default_rng(1)
    for _ in range(75):
        tables = random_tables(rng)
        costs = np.zeros((len(tables[0]), rng.integers(1, 4)))
        wanted = {tuple(a for _, a in each) for each in remedies.pure_equilibria(*tables, costs)}
        found = [tuple(a for _, a in each) for each in pure(game_of(*tables, costs))]
        assert sorted(found) == sorted(wanted)


def test_two_actions_need_only_two_free_messages():
    """Where messages are not declared free, the solver keeps them all."""
    rng = np.random.default_rng(7)
    for _ in range(20):
        tables = np.array([0.2, 0.3, 0.5]), *rng.integers(-1, 2, (2, 3, 2)).astype(float)
        few, every = game_of(*tables), game_of(*tables)
        vars(every)["is_free"] = vars(every.sorted[0])["is_free"] = False
        reached = [np.array([e.utilities for e in g.equilibria.listed.found]) for g in (few, every)]
        assert reached[0].max(axis=0) == pytest.approx(reached[1].max(axis=0))


def test_a_certificate_shows_a_profitable_deviation():
    game, apart = game_of(np.array([0.7, 0.3]), np.array([[0.0, 1]] * 2), np.eye(2)), np.eye(2)
    first, coin = apart[[0, 0]], np.array([[1, 0], [0.5, 0.5]])
    assert certificate.regrets(game, apart, apart, {}) == (1, 0)
    assert certificate.regrets(game, apart, first, {}) == (0, 1)
    assert certificate.regrets(game, apart, coin, {}) == (0.5, 0.5)
    assert certificate.regrets(game, first, first, {1: np.array([[1.0], [0]])}) == (0, 0)
    assert certificate.regrets(game, first, first, {1: np.array([[0.0], [1]])}) == (0, 1)


def test_runs_of_ordered_types_give_the_best_talk_and_menu():
    rng = np.random.default_rng(2)
    for _ in range(40):
        game = game_of(*(tables := ordered_tables(rng, 4, 6)))
        assert is_ordered(game)
        for obeyed, checker in ((True, remedies.talk), (False, remedies.menu)):
            found = game.utilities(best_runs(game, obeyed))[0]
            assert found == pytest.approx(checker(*tables)[0], abs=1e-10)


def test_the_best_cap_is_the_best_menu_of_neighbouring_actions():
    rng, tried = np.random.default_rng(3), 0
    for number in range(400):
        probs, user, learner = ordered_tables(rng, 4, 5) if number < 40 else random_tables(rng)
        with suppress(InapplicableError):
            found = game_of(probs, user, learner).remedies["cap"]
            ranges = (slice(*ends) for ends in itertools.combinations(range(user.shape[1] + 1), 2))
            best = max(remedies.trust(probs, user[:, r], learner[:, r])[0] for r in ranges)
            assert found.learner_utility == pytest.approx(best, abs=1e-12)
            tried += 1
    assert tried > 60


def test_constraints_added_as_they_break_reach_the_dense_optimum(monkeypatch):
    monkeypatch.setattr(programs, "FEW_ENTRIES", 0)
    rng = np.random.default_rng(4)
    for number in range(6):
        tables = (
            ordered_tables(rng, 12, 9)
            if number % 2
            else (np.full(12, 1 / 12), *rng.normal(size=(2, 12, 9)))
        )
        found = game_of(*tables).remedies
        for name in ("commitment", "mediator"):
            assert found[name].learner_utility == pytest.approx(
                getattr(remedies, name)(*tables)[0], abs=1e-7
            )
        assert found["spot-checks"].learner_utility == pytest.approx(
            remedies.spot_checks(*tables, 0.05, 1)[0], abs=1e-7
        )
        assert found["persuasion"].user_utility == pytest.approx(
            remedies.persuasion(*tables)[1], abs=1e-7
        )


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_unit_and_origin_of_payoffs_do_not_matter(scale, monkeypatch):
    monkeypatch.setattr(tracing, "STARTS", 2)
    rng = np.random.default_rng(5)
    for _ in range(10):
        probs, user, learner = ordered_tables(rng, 5, 5)
        usual = game_of(probs, user, learner).remedies
        moved = game_of(probs, (user + 100) / scale, (learner + 100) * scale).remedies
        for name in ("talk", "cap", "menu", "mediator", "commitment", "persuasion"):
            assert moved[name].learner_utility / scale - 100 == pytest.approx(
                usual[name].learner_utility, abs=1e-7
            )


@pytest.fixture(scope="module")
def solved_games():
    rng = np.random.default_rng(6)
    games = [
        (np.full(7, 1 / 7), *(rng.normal(size=(7, 6)) + rng.normal(size=(2, 7, 6))))
        for _ in range(12)
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tracing, "STARTS", 1)
        return [(tables, without_slack(tables)) for tables in games]


def without_slack(tables):
    solver = game_of(*tables).remedies
    solver.slacks = ()
    return solver.all()[0]


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (search, "MOST_WORK", 5),
        (menus, "MOST_WORK", 5),
        (programs, "MOST_WORK", 1),
        (programs, "MOST_TYPES", 4),
    ],
)
def test_work_that_is_cut_short_never_claims_too_much(
    module, limit, value, solved_games, monkeypatch
):
    monkeypatch.setattr(tracing, "STARTS", 1)
    monkeypatch.setattr(module, limit, value)
    monkeypatch.setattr(programs, "FEW_ENTRIES", 0)
    unsure = 0
    for tables, best in solved_games:
        for name, found in without_slack(tables).items():
            side = "user_utility" if name == "persuasion" else "learner_utility"
            short = getattr(best[name], side) - getattr(found, side)
            assert short >= -1e-8 and (found.status != "exact" or short < 1e-8)
            assert found.bound is None or found.bound >= best[name].learner_utility - 1e-8
            unsure += short > 1e-8
    assert unsure
