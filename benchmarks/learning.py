"""What each learning rule comes to, over 20 seeds: python -m benchmarks.learning"""

from collections import Counter
from typing import Any

import numpy as np

import misreport
from misreport.sim.simulation import simulate

SEEDS = range(20)
LATE = {"rounds": 400, "warmup": 300}
ADAPTIVE = {"policy": "adaptive"}
BEST = {"policy": "best-response"}
TALKERS: dict[str, dict[str, Any]] = {
    "best-response, adaptive": {"users": BEST, "learners": ADAPTIVE},
    "the same, feedback 5 rounds late": {
        "users": BEST,
        "learners": ADAPTIVE,
        "feedback": {"delay": 5},
    },
    "the same, feedback 20 rounds late": {
        "users": BEST,
        "learners": ADAPTIVE,
        "feedback": {"delay": 20},
    },
    "the same, feedback in 10% of rounds": {
        "users": BEST,
        "learners": ADAPTIVE,
        "feedback": {"share": 0.1},
    },
    "best-response, adaptive with rate 0": {
        "users": BEST,
        "learners": ADAPTIVE | {"options": {"rate": 0}},
    },
    "best-response, adaptive with 100 messages": {
        "users": BEST,
        "learners": ADAPTIVE | {"options": {"messages": 100}},
    },
    "hedge, adaptive": {"users": {"policy": "hedge"}, "learners": ADAPTIVE},
    "hedge with discount 1, adaptive": {
        "users": {"policy": "hedge", "options": {"discount": 1}},
        "learners": ADAPTIVE,
    },
    "q-learning, adaptive": {"users": {"policy": "q-learning"}, "learners": ADAPTIVE},
    "level-k, adaptive": {"users": {"policy": "level-k"}, "learners": ADAPTIVE},
    "best-response, regressor": {"users": BEST, "learners": {"policy": "regressor"}},
}


def _runs(scenario: dict[str, Any]) -> list[dict[str, Any]]:
    quiet = {**scenario, **LATE, "record": {"regret": False}}
    return [simulate(misreport.load(quiet, seed=seed)).to_json() for seed in SEEDS]


def _verdicts(runs: list[dict[str, Any]]) -> str:
    counts = Counter(run["convergence"]["verdict"] for run in runs)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())


def talk_table() -> None:
    print("| Users, learner | Bias | Loss over the equilibrium's | Within 5% | Verdicts |")
    print("|---|--:|--:|--:|---|")
    for name, players in TALKERS.items():
        for bias in (0.05, 0.1):
            game = {"game": "cheap-talk", "prior": {"distribution": "uniform"}, "bias": bias}
            runs, loss = _runs(game | players), misreport.solve(game).summary["learner_loss"]
            ratios = np.array([-run["learner_utility"] / loss for run in runs])
            near = f"{(abs(ratios - 1) < 0.05).sum()}/{len(runs)}"
            print(
                f"| {name} | {bias} | {ratios.mean():.2f} | {near} | {_verdicts(runs)} |",
                flush=True,
            )


def labeler_table() -> None:
    """One learner, who would gain by lying under erm, beside one who is truthful."""
    print("| Labeler | Mechanism | Gain over truth | Rounds with a lie | Verdicts |")
    print("|---|---|--:|--:|---|")
    for policy in ("hedge", "q-learning", "level-k"):
        for mechanism in ("erm", "srd"):
            game = {"game": "vote", "mechanism": mechanism, "profile": {"counts": [[2, 1], [0, 2]]}}
            honest = misreport.run(game, rounds=1).summary["groups"]["group 1"]
            runs = _runs(game | {"labelers": [{"policy": policy, "count": 1}, {}]})
            gain = np.mean([run["groups"]["group 1"] - honest for run in runs]).round(9) + 0.0
            lies = 2 * np.mean([run["liars"] for run in runs])
            print(
                f"| {policy} | {mechanism} | {gain:+.3f} | {lies:.0%} | {_verdicts(runs)} |",
                flush=True,
            )


if __name__ == "__main__":
    talk_table()
    print()
    labeler_table()
