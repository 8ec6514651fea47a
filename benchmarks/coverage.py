"""How often a lender's 95% intervals cover the population's values: python -m benchmarks.coverage

The tables are generated. The cost of believing shaded reports, and the gain of trust, follow from
the true chances. Those of the equilibrium and the cap are taken from one very large table.
With periods, the markets are drawn afresh too, and the value to cover is the tables' own mean.
"""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

import misreport

MARKETS, LOSS, ASKED = np.linspace(-1, 1, 8), 3, 0.1
ROWS, VERY_MANY, YEARS = 6000, 600_000, 5
# The yearly step in log-odds, as a standard deviation: of each branch alone, and of all together.
DRIFTS = {"apart": (0.6, 0.0), "partly together": (0.5, 0.3)}


def loans(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The table, and each row's true log-odds."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"income": rng.normal(size=rows), "debt": rng.normal(size=rows)})
    table["branch"] = rng.integers(len(MARKETS), size=rows)
    odds = (1 + table.income - 0.5 * table.debt + MARKETS[table.branch]).to_numpy()
    return table.assign(repaid=rng.random(rows) < expit(odds)), odds


def estimates(table: pd.DataFrame, compared: bool = True) -> dict[str, dict[str, float]]:
    prior = {"by": "branch", "data": {"path": table, "target": "repaid"}}
    prior |= {"time": "year"} if "year" in table else {}
    keys = {"bias": {"approvals": ASKED}, "stakes": {"gain": 1, "loss": LOSS}, "rounds": 10}
    scenario = misreport.load({"game": "cheap-talk", "prior": prior, **keys})
    ranked = misreport.remedy(scenario).summary
    found = {"remedy: cost of believing": ranked["suppliers"]["shading"]}
    for name in ("trust", "cap"):
        found[f"remedy: gain of {name}, as tried"] = ranked["remedies"][name]["tried_gain"]
    if compared:
        arms = misreport.compare(scenario, replications=3, jobs=1).summary["arms"]
        found["compare: cost of believing"] = arms[0]["versus"]["exploited"]
        found["compare: cost in equilibrium"] = arms[0]["versus"]["strategic"]
    return found


def population(with_large_table: bool = True) -> dict[str, float]:
    table, odds = loans(VERY_MANY, seed=1000)
    margins, values = odds - np.log(LOSS), (1 + LOSS) * expit(odds) - LOSS
    shift = brentq(lambda s: np.mean(margins + s > 0) - np.mean(margins > 0) - ASKED, 0, 5)
    honest, believed, doubled = (np.mean(values * (margins + k * shift > 0)) for k in range(3))
    known = {
        "remedy: cost of believing": honest - believed,
        "compare: cost of believing": honest - believed,
        "remedy: gain of trust, as tried": doubled - honest,
    }
    large = estimates(table) if with_large_table else {}
    return {name: each["mean"] for name, each in large.items()} | known


def coverage(tables: int, truth: dict[str, float]) -> dict[str, tuple[int, float]]:
    """How many intervals cover, and their width over 1.96 root mean square errors."""
    found = defaultdict(list)
    for seed in range(tables):
        for name, each in estimates(loans(ROWS, seed)[0]).items():
            found[name].append([each["mean"], each["high"] - each["mean"]])
    return {name: _judged(found[name], value) for name, value in truth.items()}


def _judged(intervals: list[list[float]], value: float) -> tuple[int, float]:
    means, margins = np.array(intervals).T
    needed = 1.96 * np.sqrt(np.mean((means - value) ** 2))
    return int((abs(means - value) <= margins).sum()), margins.mean() / needed


def with_years(seed: int, alone: float, together: float) -> pd.DataFrame:
    (table, odds), rng = loans(ROWS, seed), np.random.default_rng([seed, 1])
    steps = rng.normal(0, alone, (YEARS, len(MARKETS))) + rng.normal(0, together, (YEARS, 1))
    year = rng.integers(YEARS, size=ROWS)
    chances = expit(odds + steps.cumsum(axis=0)[year, table.branch])
    return table.assign(year=2020 + year, repaid=rng.random(ROWS) < chances)


def coverage_over_years(tables: int, drift: str) -> dict[str, tuple[float, int, float]]:
    found = defaultdict(list)
    for seed in range(tables):
        table = with_years(seed, *DRIFTS[drift])
        for name, each in estimates(table, compared=False).items():
            found[name].append([each["mean"], each["high"] - each["mean"]])
    values = {name: np.mean(each, axis=0)[0] for name, each in found.items()}
    return {name: (value, *_judged(found[name], value)) for name, value in values.items()}


if __name__ == "__main__":
    count, truth = int(sys.argv[1]) if sys.argv[1:] else 100, population()
    print(
        f"| Figure | Population | Covered, of {count} | Width over that needed |\n|---|--:|--:|--:|"
    )
    for name, (covered, width) in coverage(count, truth).items():
        print(f"| {name} | {truth[name]:.4f} | {covered} | {width:.2f} |")
    for drift in DRIFTS:
        for name, (value, covered, width) in coverage_over_years(count, drift).items():
            print(f"| {name}, markets moving {drift} | {value:.4f} | {covered} | {width:.2f} |")
