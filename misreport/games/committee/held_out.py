"""How a trained model does on the items that nobody was asked about, and how sure that is."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.classification.poll import Poll
from misreport.sim.intervals import Measured
from misreport.sim.poor_fit import poor_fit_warnings


def held_out_figures(
    concept: Array, labels: Array, weights: Array, gold: Array | None
) -> dict[str, Measured]:
    """Each argument covers only the held-out items, which are a sample of those to come."""
    is_labelled = ~np.isnan(labels)
    masses = is_labelled * (weights / is_labelled.sum(axis=1).clip(min=1))[:, None]
    losses = np.nansum(masses * np.abs(labels - concept), axis=0)
    figures = {"held_out_risk": Measured.ratio(losses, masses.sum(axis=0))}
    if gold is None or np.isnan(gold).all():
        return figures
    right = np.nan_to_num(1 - np.abs(concept - gold))
    return {"held_out_accuracy": Measured.ratio(right, 1.0 * ~np.isnan(gold)), **figures}


def among_all(figure: Measured, held: Array) -> Measured:
    """With a part for every item, so that replications which hold out others can be pooled."""
    parts = np.zeros(len(held))
    parts[held] = figure.parts
    return replace(figure, parts=parts)


def held_out_warnings(truth: Poll, labels: Array) -> list[str]:
    if (held := truth.concepts.held_out) is None:
        return []
    commoner = np.full(held.sum(), 1.0 * (truth.slope.sum() < 0))
    fit, constant = (
        held_out_figures(concept, labels[:, held], truth.weights, None)["held_out_risk"]
        for concept in (truth.best[held], commoner)
    )
    return poor_fit_warnings(fit, constant, "concepts.model")


@dataclass
class HeldOutLog:
    """By metric, each round's mean, and the sum of how far each item moved it."""

    means: dict[str, list[float]] = field(default_factory=dict)
    parts: dict[str, Array] = field(default_factory=dict)

    def add(self, figures: Mapping[str, Measured]) -> None:
        for name, figure in figures.items():
            self.means.setdefault(name, []).append(figure.mean)
            self.parts[name] = self.parts.get(name, 0.0) + figure.parts

    def overall(self, by_round: bool) -> dict[str, Measured]:
        """Where every replication has the same rounds, their swings count as chance `by_round`."""
        figures = {}
        for name, means in self.means.items():
            rounds, items = Measured.of(np.array(means)), self.parts[name] / len(means)
            figures[name] = replace(
                rounds, parts=np.append(items, rounds.parts) if by_round else items
            )
        return figures
