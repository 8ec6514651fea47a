from itertools import product

import numpy as np
import pytest
from scipy import stats

from misreport.base.errors import InputError
from misreport.mechanisms.cheap_talk.axis import Axis
from misreport.mechanisms.cheap_talk.density import ContinuousPrior
from misreport.mechanisms.cheap_talk.game import Game
from misreport.mechanisms.cheap_talk.priors import Cloud, Density, Sphere
from misreport.mechanisms.cheap_talk.rules import Channel, Menu, Rule, Shift, Steps, on_axis
from tests.oracles.cheap_talk import (
    VALUES,
    best_partition_bruteforce,
    named,
)

UNIFORM = Density(ContinuousPrior.of([stats.uniform()]))
SKEWED = Density(ContinuousPrior.of([stats.beta(2, 5)]))
CLOUD = Cloud(np.random.default_rng(0).normal(size=(30, 2)), np.arange(1.0, 31))


def line(*points):
    return Cloud(np.array(points)[:, None])


def squared(errors):
    return (errors**2).sum(axis=1)


def played(game, truth, shocks=0.0):
    """The reports and the deployed models when both sides follow the equilibrium."""
    play = game.equilibrium.play
    reports = play.send(truth, np.broadcast_to(game.bias_vector, truth.shape))
    return reports, play.respond(game.wire.carry(reports, shocks))


def assert_mean(samples, expected):
    assert abs(samples.mean() - expected) <= 4 * stats.sem(samples) + 1e-9


def test_example_c2_splits_a_model_into_conflict_and_agreement():
    case = named("examples", "Ex C.2")
    axis = Axis(np.array(case["inputs"]["bias"]))
    turned = axis.turn(np.array([case["inputs"]["w"]]))
    assert turned[0, 0] == pytest.approx(case["expected"]["s"], abs=case["abs_tol"])
    z = axis.turn(on_axis(turned, 0.0))[0]
    assert z == pytest.approx(case["expected"]["z"], abs=case["abs_tol"])


def test_example_3_2_a_believed_user_gets_the_model_it_wants():
    case = named("examples", "Ex 3.2")
    features, labels, bias = (np.array(case["inputs"][key]) for key in ("X", "y", "bias"))
    axis, rule = Axis(bias), Shift(Channel(0, 1))
    truth = axis.turn(np.linalg.lstsq(features, labels)[0][None])
    wanted = on_axis(truth, truth[:, 0] + np.linalg.norm(bias))
    for who, report in {"learner": truth, "user": rule.best_reports(wanted)}.items():
        model = axis.turn(rule.respond(report))[0]
        assert model == pytest.approx(case["expected"][who], abs=case["abs_tol"])


@pytest.mark.parametrize(
    "direction", [[3, 0, 0], [-3, 0, 0], [0, 0, 2], [1, 1e-9, 0], [1, 1e-200, 0], [-1, 2, 5]]
)
def test_turning_is_a_reflection_that_puts_the_bias_first(direction):
    axis = Axis(np.array(direction, float))
    matrix = axis.turn(np.eye(3))
    assert matrix @ matrix == pytest.approx(np.eye(3), abs=1e-14)
    assert matrix == pytest.approx(matrix.T, abs=1e-14)
    assert direction @ matrix == pytest.approx([np.linalg.norm(direction), 0, 0], abs=1e-14)


@pytest.mark.parametrize("direction", [[-2.0], [0.0, 0.0]])
def test_a_line_or_no_bias_is_not_turned(direction):
    assert (Axis(np.array(direction)).turn(np.eye(len(direction))) == np.eye(len(direction))).all()


PRIORS = {
    "density": SKEWED,
    "cloud": CLOUD,
    "normal": Sphere(np.array([1.0, -2.0, 3.0]), 0.5, ball=False),
    "ball": Sphere(np.array([1.0, -2.0, 3.0]), 0.5, ball=True),
}


@pytest.mark.parametrize("prior", PRIORS.values(), ids=PRIORS)
def test_draws_have_the_stated_moments(prior):
    errors = prior.draw(np.random.default_rng(0), 100_000) - prior.mean
    for column in errors.T:
        assert_mean(column, 0)
    assert_mean(squared(errors), prior.variance)
    assert_mean(errors[:, 0] ** 2, prior.line.variance)


def test_turning_does_not_split_types_that_share_a_score():
    grid = np.array(list(product(range(4), repeat=2))) / 10
    assert len(Cloud(Axis(np.ones(2)).turn(grid)).line.points) == 7


@pytest.mark.parametrize("case", VALUES["payoff_table"], ids=lambda case: str(case["inputs"]))
def test_payoff_table(case):
    bias = case["inputs"]["bias"]
    game, truth = Game(UNIFORM, bias), (np.arange(60_000)[:, None] + 0.5) / 60_000
    credulous, debias = Shift(game.wire), Shift(game.wire, bias)
    models = {
        "truthful_credulous": credulous.respond(truth),
        "inflate_credulous": credulous.respond(truth + bias),
        "inflate_clipped_credulous": credulous.respond((truth + bias).clip(0, 1)),
        "truthful_debiasing": debias.respond(truth),
        "inflate_debiasing": debias.respond(truth + bias),
        "equilibrium": played(game, truth)[1],
        "babbling": Menu(game.wire, UNIFORM.mean[None]).respond(truth),
    }
    for name, expected in case["expected"].items():
        utilities = [-squared(models[name] - truth - shift).mean() for shift in (bias, 0)]
        assert utilities == pytest.approx(expected, abs=1e-9), name


class Squash(Rule):
    def respond(self, heard):
        return on_axis(heard, np.tanh(heard[:, 0]))


def rules():
    for noise in (0.0, 0.1):
        channel = Channel(-2.0, 2.0, noise)
        yield f"shift, {noise}", Shift(channel, 0.3)
        yield f"steps, {noise}", Steps(channel, *channel.bins(4), np.array([0.5, -1.0, 0.5, 1.5]))
        yield f"one model, {noise}", Menu(channel, CLOUD.points[:1])
        yield f"squash, {noise}", Squash(channel)
    centres = np.array([[-1, 0], [0, 1], [0, -1], [1, 0.5], [1, 0.5]])
    yield "menu", Menu(Channel(-2.0, 2.0), centres)
    for options in ("lifted", "cells", "search"):
        yield options, Game(CLOUD, 0.2, disclosure=options).equilibrium.play
    yield "revealing", Game(CLOUD, 0.0).equilibrium.play
    yield "blurred", Game(CLOUD, -0.2, noise=0.1).equilibrium.play
    yield "babbling under noise", Game(CLOUD, 50.0, noise=0.1).equilibrium.play


RULES = dict(rules())


@pytest.mark.parametrize("name", RULES)
def test_no_report_beats_the_best(name):
    rule, rng = RULES[name], np.random.default_rng(1)
    wanted = 1.5 * rng.normal(size=(20, 2))
    least = rule.least_losses(wanted)
    if rule.exact:
        assert least == pytest.approx(rule.losses(rule.best_reports(wanted), wanted), abs=1e-12)
    assert rule.exact == (name not in {"steps, 0.1", "squash, 0.0", "squash, 0.1"})
    for wish, claimed in zip(wanted, least, strict=True):
        tried = on_axis(np.tile(wish, (601, 1)), np.linspace(-3, 3, 601))
        if rule.exact:
            tried = np.vstack([tried, 2 * rng.normal(size=(300, 2))])
        found = rule.losses(tried, np.broadcast_to(wish, tried.shape)).min()
        # A search of 25 reports, a quarter apart, can only come close.
        assert claimed <= found + (1e-6 if rule.exact else 0.1 * (1 + found))


@pytest.mark.parametrize("name", [name for name, rule in RULES.items() if rule.wire.noise])
def test_losses_are_expectations_over_the_noise(name):
    rule, rng = RULES[name], np.random.default_rng(2)
    shocks = stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    for report, wanted in 1.5 * rng.normal(size=(8, 2, 1, 2)):
        heard = rule.wire.carry(report.repeat(len(shocks), axis=0), shocks)
        expected = squared(rule.respond(heard) - wanted).mean()
        assert rule.losses(report, wanted)[0] == pytest.approx(expected, rel=1e-3)


GAMES = {
    "uniform": Game(UNIFORM, 0.05),
    "uniform, no bias": Game(UNIFORM, 0.0),
    "skewed, negative": Game(SKEWED, -0.03),
    "skewed, noise": Game(SKEWED, 0.03, noise=0.1),
    "cloud": Game(CLOUD, 0.2),
    "cloud, no bias": Game(CLOUD, 0.0),
    "cloud, search": Game(CLOUD, -0.4, disclosure="search"),
    "cloud, noise": Game(CLOUD, 0.2, noise=0.05),
    "cloud, noise, negative": Game(CLOUD, -0.2, noise=0.05),
    "cloud, noise, no bias": Game(CLOUD, 0.0, noise=0.3),
    "cloud, noise, babbling": Game(CLOUD, 50.0, noise=0.05),
    "cloud, least noise": Game(CLOUD, 0.8, noise=1e-3),
    "two types far apart in the noise": Game(line(0, 1), 0.1, noise=1e-3),
    "normal, cells": Game(PRIORS["normal"], 0.2, disclosure="cells"),
    "normal, split": Game(PRIORS["normal"], 100.0, disclosure="split"),
    "ball, split": Game(PRIORS["ball"], -100.0, disclosure="split"),
}


@pytest.mark.parametrize("name", GAMES)
def test_playing_reproduces_the_solution(name):
    game, rng = GAMES[name], np.random.default_rng(3)
    solved, truth = game.equilibrium, game.prior.draw(rng, 40_000)
    reports, models = played(game, truth, rng.standard_normal(len(truth)))
    assert_mean(squared(models - truth), solved.learner_loss)
    assert_mean((models - truth)[:, 0] ** 2, solved.axis_loss)
    assert_mean((models - truth)[:, 0], 0)
    wanted = truth + game.bias_vector
    assert (solved.play.losses(reports, wanted) - solved.play.least_losses(wanted)).max() < 1e-6
    assert solved.regret < 1e-9


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from arrays_in(item)
    elif type(value).__module__.startswith("misreport"):
        yield from arrays_in(list(vars(value).values()))


@pytest.mark.parametrize("name", GAMES)
def test_a_policy_cannot_change_what_a_game_shares(name):
    game = GAMES[name]
    shared = list(arrays_in([game.equilibrium, game.bias_vector, game.finite_line, game]))
    assert len(shared) > 4
    for array in shared:
        with pytest.raises(ValueError, match="read-only"):
            array[...] = array


def test_theorem_4_3_the_split_informs_whatever_the_bias():
    game = Game(Sphere(np.zeros(2), 1.0, ball=True), 1e3, disclosure="split")
    centroid = 4 / (3 * np.pi)  # of a half disc
    assert game.equilibrium.learner_loss == pytest.approx(1 / 2 - centroid**2)
    assert Game(game.prior, 1e3).equilibrium.cells == 1


@pytest.mark.parametrize("noise", [1e-2, 1e-3])
def test_types_off_the_support_best_respond_under_little_noise(noise):
    game = Game(line(0, 0.01, 1), 0.45, noise)
    play, shocks = game.equilibrium.play, stats.norm.ppf((np.arange(2000) + 0.5) / 2000)
    tried = 1 - np.append(0, np.geomspace(noise / 10, 1, 150))
    heard = game.wire.carry(tried.repeat(len(shocks))[:, None], np.tile(shocks, len(tried)))
    models = play.respond(heard).reshape(len(tried), -1)
    for wanted in np.linspace(-0.1, 1.1, 13).reshape(-1, 1, 1):
        losses = ((models - wanted) ** 2).mean(axis=1)
        stated = play.losses(tried[:, None], wanted.repeat(len(tried), axis=0))
        assert stated == pytest.approx(losses, abs=1e-3)
        assert play.least_losses(wanted)[0] <= stated.min() + 1e-7


@pytest.mark.parametrize("disclosure", ["lifted", "cells", "search"])
@pytest.mark.parametrize("bias", [0.25, -0.25])
def test_a_mean_on_a_cutpoint_is_answered_as_itself(bias, disclosure):
    game = Game(line(0, 0.5), bias, disclosure=disclosure)
    assert played(game, game.prior.points)[1].tolist() == [[0], [0.5]]


@pytest.mark.parametrize("options", [{}, {"noise": 0.1}, {"disclosure": "search"}])
def test_one_type_is_known_already(options):
    game = Game(line(0.3), 0.1, **options)
    assert (game.equilibrium.learner_loss, game.equilibrium.cells) == (0, 1)
    assert played(game, game.prior.points)[1].tolist() == [[0.3]]


def test_lifted_play_on_a_lattice_equals_brute_force():
    rng = np.random.default_rng(4)
    for _ in range(200):
        prior, bias = Cloud(rng.integers(0, 11, (6, 2)) / 10), rng.integers(-6, 7) / 40
        errors = played(Game(prior, bias), prior.points)[1] - prior.points
        best, _ = best_partition_bruteforce(prior.points[:, 0], prior.probs, bias)
        assert prior.probs @ squared(errors) + bias**2 == pytest.approx(best, abs=1e-12)


@pytest.mark.parametrize("name", ["uniform", "cloud", "cloud, search", "cloud, noise"])
def test_a_user_with_another_bias_sends_its_own_best_report(name):
    play, rng = GAMES[name].equilibrium.play, np.random.default_rng(5)
    truth = GAMES[name].prior.draw(rng, 200)
    biases = rng.normal(0, 0.3, truth.shape)
    losses = play.losses(play.send(truth, biases), truth + biases)
    assert losses == pytest.approx(play.least_losses(truth + biases), abs=1e-9)


@pytest.mark.parametrize(
    ("prior", "options", "message"),
    [
        (CLOUD, {"noise": 0.1, "disclosure": "cells"}, "under noise"),
        (UNIFORM, {"disclosure": "search"}, "`support` or `data`"),
        (CLOUD, {"disclosure": "split"}, "spherical"),
        (UNIFORM, {"disclosure": "cells"}, "no bias"),
    ],
)
def test_what_cannot_be_solved_is_refused(prior, options, message):
    with pytest.raises(InputError, match=message):
        _ = Game(prior, 0.0, **options).equilibrium
