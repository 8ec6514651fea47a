"""The trials of Section 7 in Aryal, Termehchy, Vakilian and Winslett, *Learning with Conflicts of
Interest*, set up as in its Appendix E.1. `benchmarks.paper` runs and prints them."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.harness import data_file
from misreport.base.arrays import Array, squared_norms
from misreport.games.cheap_talk.built_game import BuiltGame, built_game
from misreport.games.cheap_talk.schema import TalkScenario
from misreport.games.cheap_talk.trained import read_rows
from misreport.mechanisms.cheap_talk.dependence import explained_by_z
from misreport.mechanisms.cheap_talk.game import Equilibrium, Game
from misreport.mechanisms.cheap_talk.priors import Cloud
from misreport.mechanisms.cheap_talk.rules import on_axis
from misreport.mechanisms.training.bootstrap import split
from misreport.scenarios.loading import load

DRAWS = 50
SPLITS = 3
BIASES = (0.005, 0.02, 0.05, 0.10)
NOISES = (0.005, 0.02, 0.05, 0.10)
BIAS_UNDER_NOISE = 0.05
MODELS = {"linear-svm": "SVM", "mlp": "MLP"}


@dataclass(frozen=True)
class Source:
    title: str
    file: str
    header: bool
    target: str | int
    drop: tuple[str, ...] = ()


# `bar*` record the exam's sittings and their results; `dnn_*` is another model's answer.
_LEAKS = ("bar", "bar1", "bar1_yr", "bar2", "bar2_yr", "dnn_bar_pass_prediction")
TABLES = {
    "credit": Source("Credit Approval", "crx.data", False, 15),
    "census": Source("Census", "adult.data.gz", False, 14),
    "school": Source(
        "School Admission", "bar_pass_prediction.csv.gz", True, "pass_bar", ("ID", *_LEAKS)
    ),
    "prosper": Source(
        "Prosper", "prosper_clean_subset.csv.gz", True, "ProsperScore", ("ListingKey",)
    ),
}


@dataclass(frozen=True)
class Trial:
    """One lifted equilibrium. Gains are the user's over babbling, along the bias.

    `ex_ante` is the mean over the prior, `held_out` over models that the solver never saw, and
    `after_the_fact` is for the one model fitted on the whole training split.
    """

    level: float
    seconds: float
    status: str
    influential: bool
    ex_ante: float
    held_out: float
    after_the_fact: float
    variance: float
    regret: float
    residual: float


@dataclass(frozen=True)
class Disclosed:
    """An equilibrium in which only a cell is named. `held_out` is the learner's loss over the
    whole vector, as a share of its loss under babbling."""

    cells: int
    epsilon: float
    held_out: float
    after_the_fact: float


@dataclass(frozen=True)
class Split:
    """Everything measured on one private dataset.

    `remoteness` is the own model's squared distance from the prior mean, in prior variances. The
    last four lists pair with `biased`: `explained` is the share of the variance of s that z
    predicts, and `agreed_gains` what the own model's user gains by revealing z.
    """

    description: dict[str, Any]
    accuracy: float
    prior_seconds: float
    own_seconds: float
    remoteness: float
    biased: list[Trial]
    noisy: list[Trial]
    slabs: list[Disclosed]
    searched: list[Disclosed]
    explained: list[float]
    agreed_gains: list[float]


def _imputed(scenario: Any) -> Any:
    """The paper fills a blank with the training rows' median or mode, where we would mark it."""
    prior = scenario.prior
    _, dataset = read_rows(prior, scenario.files)
    training, _ = split(dataset.labels, prior.holdout, np.random.default_rng(prior.seed))
    fillings = {
        name: column.median() if column.dtype.kind == "f" else column.mode()[0]
        for name, column in dataset.features.iloc[training].items()
    }
    table = dataset.features.fillna(fillings)
    table[dataset.target] = np.take(dataset.classes, dataset.labels)
    return load(scenario, {"prior.data": {"path": table, "target": dataset.target}})


def run_split(source: Source, model: str, seed: int) -> Split:
    data = {
        "path": data_file(source.file),
        "header": source.header,
        "target": source.target,
        "drop": source.drop,
    }
    prior = {"data": data, "model": model, "draws": DRAWS, "seed": seed}
    base = _imputed(load({"game": "cheap-talk", "prior": prior, "bias": 0.0}))

    def talk(trial: int, norm: float, **keys: Any) -> BuiltGame:
        # As in the paper, every trial has a direction of its own.
        bias = {"direction": "random", "norm": norm, "seed": 100 * (seed + 1) + trial}
        scenario = load(base, {"bias": bias, **keys})
        assert isinstance(scenario, TalkScenario)
        return built_game(scenario)

    start = time.process_time()
    trained = talk(0, BIASES[0]).trained
    prior_seconds = time.process_time() - start
    assert trained is not None
    rows = np.setdiff1d(np.arange(len(trained.features)), trained.test)
    start = time.process_time()
    # The prior's seed gives a network the same initial weights, and so the same coordinates.
    own = trained.trainer.fit(trained.features, trained.dataset.labels, rows[None], seed)
    own_seconds = time.process_time() - start

    biased, slabs, searched, explained, agreed_gains = [], [], [], [], []
    for trial, norm in enumerate(BIASES):
        lifted = talk(trial, norm)
        biased.append(_trial(lifted, norm, own))
        slabs.append(_disclosed(talk(trial, norm, disclosure="cells"), own))
        # The search gets as many cells as the paper's partition has, and room to beat babbling.
        most = max(2, slabs[-1].cells)
        searched.append(_disclosed(talk(trial, norm, disclosure="search", cells=most), own))
        cloud = lifted.game.prior
        assert isinstance(cloud, Cloud)
        explained.append(explained_by_z(cloud, np.zeros(DRAWS, int)) / cloud.line.variance)
        agreed_gains.append(float(squared_norms((lifted.axis.turn(own) - cloud.mean)[0, 1:])))
    noisy = [
        _trial(talk(trial, BIAS_UNDER_NOISE, noise=noise), noise, own)
        for trial, noise in enumerate(NOISES, start=len(BIASES))
    ]
    return Split(
        trained.description(),
        trained.quality(own)["accuracy"],
        prior_seconds,
        own_seconds,
        float(squared_norms(own - trained.known.mean(axis=0))[0] / trained.known.var(axis=0).sum()),
        biased,
        noisy,
        slabs,
        searched,
        explained,
        agreed_gains,
    )


def _trial(talk: BuiltGame, level: float, own: Array) -> Trial:
    game = talk.game
    start = time.process_time()
    solved = game.equilibrium
    seconds = time.process_time() - start

    def gain(types: Array) -> float:
        # Revealing z would swamp the figure, so the baseline is told z too.
        return _gain(game, solved, types, on_axis(types, game.prior.mean[0]))

    variance = game.prior.line.variance
    return Trial(
        level,
        seconds,
        solved.status,
        solved.cells != 1,
        variance - solved.axis_loss if solved.cells != 1 else 0.0,
        gain(_unseen(talk)),
        gain(talk.axis.turn(own)),
        variance,
        solved.regret,
        solved.noisy.certificate.residual if solved.noisy else 0.0,
    )


def _disclosed(talk: BuiltGame, own: Array) -> Disclosed:
    game, solved, unseen = talk.game, talk.game.equilibrium, _unseen(talk)
    deployed = solved.play.respond(solved.play.send(unseen, game.bias_vector[None]))
    share = squared_norms(deployed - unseen).sum() / squared_norms(game.prior.mean - unseen).sum()
    gain = _gain(game, solved, talk.axis.turn(own), game.prior.mean)
    assert solved.cells is not None
    return Disclosed(solved.cells, solved.regret, float(share), gain)


def _gain(game: Game, solved: Equilibrium, types: Array, baseline: Array) -> float:
    """These users' mean gain over having `baseline` deployed, in expectation over any noise."""
    if solved.cells == 1:
        return 0.0  # exactly: a rounding error must not count as a win
    bias = game.bias_vector[None]
    losses = solved.play.losses(solved.play.send(types, bias), types + bias)
    return float(np.mean(squared_norms(baseline - types - bias) - losses))


def _unseen(talk: BuiltGame) -> Array:
    assert isinstance(talk.nature, Cloud)
    return talk.nature.points
