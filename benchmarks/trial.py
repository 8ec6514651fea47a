"""Whether recommended rules get what the trial says: python -m benchmarks.trial

Each is played in the simulator against `hedge` users, with seeds that the trial never used.
"""

from importlib.resources import files
from typing import Any

import numpy as np

import misreport

GAMES, ROUNDS, WARMUP, USERS = 100, 80, 50, 500


def random_game(seed: int) -> dict[str, Any]:
    """The user shares half of the learner's payoffs. A third of the games have checks."""
    rng = np.random.default_rng(seed)
    learner, own = rng.normal(size=(2, *rng.integers(2, 6, size=2))).round(1)
    probs = rng.dirichlet(np.full(len(learner), 3)).tolist()
    payoffs = {"learner": learner.tolist(), "user": (learner / 2 + own).tolist(), "probs": probs}
    checks = {} if seed % 3 else {"checks": {"cost": 0.2, "fine": 1.0}}
    return {"game": "signaling", "payoffs": payoffs, **checks}


def played(scenario: Any, remedy: str, **options: float) -> tuple[float, float]:
    """What the learner gets once the users have learned, and its standard error."""
    players = {
        "users": [{"policy": "hedge", "count": USERS}],
        "learners": [{"policy": remedy, "options": options}],
    }
    plain = {"events": None, "imitation": None, "network": None, "arms": None, "feedback": None}
    keys = players | plain | {"rounds": ROUNDS, "warmup": WARMUP, "record": {"regret": False}}
    rounds = misreport.run(misreport.load(scenario, keys), seed=2025).rounds[WARMUP:]
    got = rounds["profit" if "profit" in rounds else "learner_utility"]
    return got.mean(), got.sem()


def judged(scenario: Any) -> tuple[str, float, float, float, float]:
    ranked = misreport.remedy(scenario).summary
    best, remedies = ranked["best"], ranked["remedies"]
    return best, remedies[best]["tried"], remedies["babbling"]["tried"], *played(scenario, best)


if __name__ == "__main__":
    print("| Scenario | Recommended | Tried | Played | Ignoring |\n|---|---|--:|--:|--:|")
    for name in sorted(
        p.name[:-5]
        for p in files("misreport.scenarios.bundled").iterdir()
        if p.name.endswith(".toml")
    ):
        if misreport.load(name).game in ("cheap-talk", "signaling"):
            best, tried, ignoring, mean, error = judged(name)
            print(
                f"| {name} | {best} | {tried:.4g} | {mean:.4g} ± {2 * error:.1g} | {ignoring:.4g} |"
            )
    names, *figures = zip(*map(judged, map(random_game, range(GAMES))), strict=True)
    tried, ignoring, mean, error = map(np.array, figures)
    print(
        f"\nIn {GAMES} random games:", dict(zip(*np.unique(names, return_counts=True), strict=True))
    )
    for what, wanted in (("its tried figure", tried), ("ignoring the reports", ignoring)):
        print(
            f"Over three standard errors below {what}: {(mean + 3 * error < wanted - 1e-9).sum()}"
        )
