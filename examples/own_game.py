"""A game of your own. Run this file, or pass it to any command with --plugin."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

import misreport

TOP = 10.0
RULES = {"mean": np.mean, "median": np.median}


@dataclass(frozen=True, eq=False)
class RaterView(misreport.View):
    """All that raters know: their own opinions and ratings, and the last published score."""

    opinion: np.ndarray
    rating: np.ndarray
    score: float


class RaterPolicy(misreport.ReporterPolicy):
    """Every family of policies also has best-response, hedge and q-learning."""

    noun = "rater policy"


class Truthful(RaterPolicy):
    """Gives its real opinion."""

    name = "truthful"

    def report(self, view: RaterView) -> np.ndarray:
        return view.opinion


class Raters(misreport.Group):
    family = RaterPolicy
    policy: str = "best-response"
    taste: float = TOP / 2


class RatingScenario(misreport.Scenario):
    rule: Literal["mean", "median"] = "mean"
    spread: float = 1.0
    raters: list[Raters] = [Raters(count=25)]


class RatingModel(misreport.ReportingModel):
    def observe_round(self) -> list:
        truth = self.fill("truth", self.opinions)
        last = self.fill("report", lambda agents: truth[agents])
        score = self.publish(last)
        return self.show(lambda agents: RaterView(agents, truth[agents], last[agents], score))

    def resolve_round(self, reports: np.ndarray) -> None:
        score, honest = self.publish(reports), self.publish(self.columns["truth"])
        self.columns.update(report=reports, utility=self.utilities(reports))
        self.metrics.update(score=score, distortion=abs(score - honest))

    def report_space(self) -> misreport.Between:
        return misreport.Between(0, TOP)

    def utilities(self, reports: np.ndarray) -> np.ndarray:
        return -abs(self.publish(reports) - self.columns["truth"])

    def opinions(self, agents: np.ndarray) -> np.ndarray:
        tastes = [self.group_keys(agent).taste for agent in agents]
        return self.streams.nature.normal(tastes, self.setting.spread).clip(0, TOP)

    def publish(self, ratings: np.ndarray) -> float:
        return float(RULES[self.setting.rule](ratings))


class Rating(misreport.ReportingGame):
    """Raters score a film from 0 to 10, and each wants the published score to be its own."""

    name = "rating"
    scenario, model = RatingScenario, RatingModel
    roles = [misreport.Role("raters", "rater")]
    metrics = {
        "distortion": misreport.Metric("Distortion", "points", "From the honest score.", better=-1),
        "score": misreport.Metric("Published score", "points", "What the site shows."),
    }
    controls = {"rule": ["mean", "median"], "spread": [0.5, 1.0, 2.0, 4.0]}
    mechanism_key = "rule"


FILM = {
    "game": "rating",
    "title": "A divisive film",
    "rounds": 20,
    "warmup": 10,
    "raters": [
        {"name": "fans", "count": 15, "taste": 8.0},
        {"name": "critics", "count": 10, "taste": 6.0},
    ],
}

if __name__ == "__main__":
    for rule in RULES:
        print(misreport.audit({**FILM, "rule": rule}))
    print(misreport.compare(FILM))
