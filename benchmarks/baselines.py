"""The uniform cheap-talk game as one would write it by hand: in plain Mesa, and in bare NumPy.

Each computes what our engine does for the same scenario, and is handed the solved equilibrium.
"""

import math
import random
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import mesa
import networkx as nx
import numpy as np

BIAS = 0.05
CUTS = (2 / 15, 7 / 15)
MEANS = tuple((low + high) / 2 for low, high in pairwise((0, *CUTS, 1)))


class PlainUser(mesa.Agent):
    def step(self) -> None:
        self.truth = self.model.dice.random()
        self.report = MEANS[bisect_left(CUTS, self.truth)]
        self.deployed = MEANS[bisect_left(CUTS, self.report)]
        wanted = self.truth + BIAS
        self.utility = -((self.deployed - wanted) ** 2)
        self.regret = -self.utility - min((mean - wanted) ** 2 for mean in MEANS)


class PlainTalk(mesa.Model):
    """Equilibrium play, with every agent recorded."""

    def __init__(self, users: int) -> None:
        super().__init__(rng=0)
        self.dice = random.Random(0)
        PlainUser.create_agents(self, users)
        recorded = ("truth", "report", "deployed", "utility", "regret")
        self.collector = mesa.DataCollector(
            model_reporters={"user_utility": lambda model: model.agents.agg("utility", np.mean)},
            agent_reporters={name: name for name in recorded},
        )

    def step(self) -> None:
        self.agents.do("step")
        self.collector.collect(self)


class PlainImitator(mesa.Agent):
    def report(self) -> None:
        truth = self.model.dice.random()
        self.utility = -((truth + BIAS * self.lies - (truth + BIAS)) ** 2)

    def revise(self) -> None:
        dice, self.next_lies = self.model.dice, self.lies
        if dice.random() < 0.1:
            other = dice.choice(self.neighbours)
            if dice.random() < 1 / (1 + math.exp(-100 * (other.utility - self.utility))):
                self.next_lies = other.lies

    def advance(self) -> None:
        self.lies = self.next_lies


class PlainImitation(mesa.Model):
    """Honest and exaggerating users before a credulous learner, copying by the Fermi rule."""

    def __init__(self, users: int) -> None:
        super().__init__(rng=0)
        self.dice = random.Random(0)
        agents = list(PlainImitator.create_agents(self, users))
        graph = nx.watts_strogatz_graph(users, 4, 0.1, seed=0)
        for node, agent in enumerate(agents):
            agent.lies, agent.neighbours = node >= users // 2, [agents[n] for n in graph[node]]
        self.collector = mesa.DataCollector({"liars": lambda m: m.agents.agg("lies", np.mean)})

    def step(self) -> None:
        for stage in ("report", "revise", "advance"):
            self.agents.do(stage)
        self.collector.collect(self)


def numpy_records(users: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """One round's five columns of the plain Mesa model, with no metric and no names."""
    means = np.array(MEANS)

    def cell_means(values: np.ndarray, cuts: Sequence[float] = CUTS) -> np.ndarray:
        return means[(values > cuts[0]).view(np.int8) + (values > cuts[1])]

    truth = rng.random(users)
    report, wanted = cell_means(truth), truth + BIAS
    utility = -np.square((deployed := cell_means(report)) - wanted)
    regret = -utility - np.square(cell_means(wanted, (means[1:] + means[:-1]) / 2) - wanted)
    return {
        "truth": truth,
        "report": report,
        "deployed": deployed,
        "utility": utility,
        "regret": regret,
    }


def numpy_round(users: int, rng: np.random.Generator, gauges: bool) -> dict[str, float]:
    """One round of equilibrium play. `gauges` adds both regrets and the distance."""
    means = np.array(MEANS)

    def cell_means(values: np.ndarray, cuts: tuple[float, float] = CUTS) -> np.ndarray:
        return means[(values > cuts[0]).view(np.int8) + (values > cuts[1])]

    truth = rng.random(users)
    reports = cell_means(truth)
    errors = cell_means(reports) - truth
    losses, learner_loss = (errors - BIAS) ** 2, float(np.mean(errors**2))
    metrics = {"user_utility": -float(losses.mean()), "learner_utility": -learner_loss}
    metrics["information"] = 1 - 12 * learner_loss
    if gauges:
        wanted = truth + BIAS
        best = cell_means(wanted, (CUTS[0] + BIAS, CUTS[1] + BIAS))
        metrics["user_regret"] = float(np.maximum(losses - (best - wanted) ** 2, 0).mean())
        bins = (reports * 16).astype(np.intp)
        products = np.bincount(bins, errors) ** 2 - np.bincount(bins, errors**2)
        metrics["learner_regret"] = (products / (np.bincount(bins) - 1).clip(min=1)).sum() / users
        gaps = cell_means(cell_means(truth)) - truth - errors
        metrics["distance"] = float(np.sqrt(12 * np.mean(gaps**2)))
    return metrics
