"""Whether a lender's advice depends on the seed or on names: python -m benchmarks.stability"""

import re
from collections import Counter
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import misreport
from benchmarks.harness import data_file
from misreport.games.cheap_talk.built_game import built_game
from misreport.games.cheap_talk.lending.standouts import outcomes_by_supplier
from tests.sim.test_lending import PROSPER, lending, loans

SEEDS, CLEAN_TABLES = 10, 100


def _guides_tables() -> tuple[pd.DataFrame, pd.DataFrame]:
    guide = (Path(__file__).parents[1] / "docs" / "lending.md").read_text("utf-8")
    with TemporaryDirectory() as folder, chdir(folder):
        exec("\n".join(re.findall(r"```python\n(.*?)```", guide, re.S)[:2]), {})
        return pd.read_csv("loans.csv"), pd.read_csv("years.csv")


def _recommended(table: pd.DataFrame, by: str, seed: int, keys: dict[str, object]) -> str:
    """Each seed also renames the suppliers and shuffles the rows."""
    names = table[by].dropna().unique()
    renamed = dict(zip(names, np.random.default_rng(seed).permutation(names), strict=True))
    table = table.assign(**{by: table[by].map(renamed)}).sample(frac=1, random_state=seed)
    keys = {"prior.by": by, "prior.seed": seed, "stakes.segments": [], **keys}
    return misreport.remedy(lending(table, **keys)).summary["best"]


if __name__ == "__main__":
    first, by_year = _guides_tables()
    prosper = pd.read_csv(data_file("prosper_clean_subset.csv.gz"))
    repaid = {"prior.data.target": "repaid"}
    completed = {
        "prior.data.target": "LoanStatus",
        "prior.data.positive": "Completed",
        "prior.data.features": PROSPER,
    }
    cases = {
        "The guide's table": (first, "branch", repaid),
        "The guide's table with years": (by_year, "branch", repaid | {"prior.time": "year"}),
        "Prosper by state": (prosper, "BorrowerState", completed),
        "Prosper by state and year": (
            prosper,
            "BorrowerState",
            completed | {"prior.time": "ListingCreationDate"},
        ),
    }
    for name, (table, by, keys) in cases.items():
        print(
            name, Counter(_recommended(table, by, seed, keys) for seed in range(SEEDS)), flush=True
        )
    seeded = (misreport.load("loan-scoring", {"prior.seed": seed}) for seed in range(SEEDS))
    print("loan-scoring", Counter(misreport.remedy(each).summary["best"] for each in seeded))
    clean = (lending(loans(0, 4000, 30, seed)) for seed in range(CLEAN_TABLES))
    outcomes = (
        outcomes_by_supplier(built_game(each).decisions.suppliers).values() for each in clean
    )
    named = sum(any(supplier.stands_out for supplier in each) for each in outcomes)
    print(f"Of {CLEAN_TABLES} tables in which no supplier differs, {named} name someone.")
