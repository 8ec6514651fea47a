"""How a trained model does on the items that nobody was asked about, and how sure that is."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from misreport.base.arrays import Array
from misreport.mechanisms.classification.poll import Poll
from misreport.sim.intervals import Measured
from misreport.sim.poor_fit import poor_fit_warnings


def held_out_figures(
    concept: Array, truth: Poll, labels: Array, gold: Array | None = None
) -> dict[str, Measured]:
    """Of a concept, or of a lottery's mean one. Held-out items are a sample of those to come."""
    if (held := truth.concepts.held_out) is None:
        return {}

    def mean(totals: Array, masses: Array) -> Measured:
        """With a part for every item, so that replications which hold out others can be pooled."""
        figure, parts = Measured.ratio(totals[held], masses[held]), np.zeros(len(held))
        parts[held] = figure.parts
        return replace(figure, parts=parts)

    figures, is_labelled = {}, held & ~np.isnan(labels)
    if gold is not None and not np.isnan(gold[held]).all():
        right = np.nan_to_num(1 - np.abs(concept - gold))
        figures["held_out_accuracy"] = mean(right, 1.0 * ~np.isnan(gold))
    masses = is_labelled * (truth.weights / is_labelled.sum(axis=1).clip(min=1))[:, None]
    losses = np.nansum(masses * np.abs(labels - concept), axis=0)
    return figures | {"held_out_risk": mean(losses, masses.sum(axis=0))}


def held_out_warnings(truth: Poll, labels: Array) -> list[str]:
    if truth.concepts.held_out is None:
        return []
    commoner = np.full(len(truth.best), 1.0 * (truth.slope.sum() < 0))
    fit, constant = (
        held_out_figures(c, truth, labels)["held_out_risk"] for c in (truth.best, commoner)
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
