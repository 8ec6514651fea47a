"""Linear regression on labels from interested agents. Run this file, or pass it with --plugin.

The game is that of Dekel, Fischer and Procaccia, "Incentive Compatible Regression Learning". Each
agent has one public point, reports its label, and wants the fitted line to pass near its true one.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

import misreport

LIMIT = 10.0


def least_squares(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The fitted line's value at each point."""
    centred = x - x.mean()
    return y.mean() + centred * (centred @ y) / (centred @ centred)


def least_absolute(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The same for the least sum of distances. Some best line passes through two of the points.

    Points drawn from a density leave no tie, which the paper would have to break by a norm.
    """
    one, other = np.triu_indices(len(x), 1)
    slopes = (y[other] - y[one]) / (x[other] - x[one])
    lines = y[one, None] + slopes[:, None] * (x - x[one, None])
    return lines[abs(lines - y).sum(axis=1).argmin()]


FITS = {"least-squares": least_squares, "least-absolute": least_absolute}


@dataclass(frozen=True, eq=False)
class PointView(misreport.View):
    x: np.ndarray
    label: np.ndarray


class PointPolicy(misreport.ReporterPolicy):
    noun = "point policy"


class Truthful(PointPolicy):
    """Reports its true label."""

    name = "truthful"

    def report(self, view: PointView) -> np.ndarray:
        return view.label


class Owners(misreport.Group):
    family = PointPolicy
    policy: str = "best-response"


class RegressionScenario(misreport.Scenario):
    fit: Literal["least-squares", "least-absolute"] = "least-squares"
    noise: float = 1.0
    owners: list[Owners] = [Owners(count=9)]


class RegressionModel(misreport.ReportingModel):
    def observe_round(self) -> list:
        rng, noise = self.streams.nature, self.setting.noise
        x = self.fill("x", lambda agents: rng.uniform(-1, 1, len(agents)))
        y = self.fill("truth", lambda agents: rng.normal(2 * x[agents], noise).clip(-LIMIT, LIMIT))
        return self.show(lambda agents: PointView(agents, x[agents], y[agents]))

    def resolve_round(self, reports: np.ndarray) -> None:
        utilities = self.utilities(reports)
        self.columns.update(report=reports, utility=utilities)
        self.metrics["error"] = -utilities.mean()

    def report_space(self) -> misreport.Between:
        return misreport.Between(-LIMIT, LIMIT)

    def utilities(self, reports: np.ndarray) -> np.ndarray:
        return -abs(FITS[self.setting.fit](self.columns["x"], reports) - self.columns["truth"])


class Regression(misreport.ReportingGame):
    """Each owner reports the label of one point, and wants the fitted line to be right there."""

    name = "regression"
    scenario, model = RegressionScenario, RegressionModel
    roles = [misreport.Role("owners", "owner")]
    metrics = {"error": misreport.Metric("Mean error", "label units", "On true labels.", better=-1)}
    controls = {"fit": list(FITS), "noise": [0.25, 0.5, 1.0, 2.0]}
    mechanism_key = "fit"


LINE = {"game": "regression", "title": "A line through generated points", "rounds": 10, "warmup": 5}

if __name__ == "__main__":
    for fit in FITS:
        print(misreport.audit({**LINE, "fit": fit}))
