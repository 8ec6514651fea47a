"""A leaderboard of 1,670,250 votes, a row for each, against evalica."""

import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import misreport
from benchmarks.harness import Figure, SkippedError, data_file, duration, seconds
from misreport.scenarios import memory
from misreport.sim.workers import one_thread

RESAMPLES, TIMED_REFITS, VOTERS = 1000, 3, 50_000


def arena_rows() -> pd.DataFrame:
    counts = pd.read_csv(data_file("arena_counts.csv"))
    kinds = counts.rename(columns={"left_wins": "a", "right_wins": "b"})
    long = kinds.melt(["left", "right"], ["a", "b", "ties"], "winner", "votes")
    long["winner"] = long["winner"].map({"a": "left", "b": "right", "ties": "tie"})
    rows = long.loc[long.index.repeat(long["votes"]), ["left", "right", "winner"]]
    return rows.sample(frac=1, random_state=0, ignore_index=True)


def solved(rows: pd.DataFrame, resamples: int) -> Any:
    memory._built.clear()  # or the table would be read only once
    return misreport.solve({"game": "leaderboard", "profile": rows, "resamples": resamples})


def cpu(work: Callable[[], object], repeats: int = 3) -> float:
    return seconds(work, repeats, time.process_time)


def megabytes(work: Callable[[], object]) -> float:
    """The peak of what Python and NumPy allocate. Arrow's own buffers are not counted."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure() -> list[Figure]:
    try:
        import evalica
    except ImportError:
        raise SkippedError("install the benchmark extra, which has evalica") from None
    rows, rng = arena_rows(), np.random.default_rng(0)
    sides = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    theirs = rows.assign(winner=rows["winner"].map(sides))  # which is not timed

    def fitted(table: pd.DataFrame) -> Any:
        return evalica.bradley_terry(table["left"], table["right"], table["winner"])

    tenth, named = rows[: len(rows) // 10], rows.assign(voter=rng.integers(VOTERS, size=len(rows)))
    with one_thread():
        once, plain = cpu(lambda: fitted(theirs)), cpu(lambda: solved(rows, 0))
        drawn = (theirs.sample(frac=1, replace=True, random_state=n) for n in range(TIMED_REFITS))
        refits = RESAMPLES * min(cpu(lambda t=table: fitted(t), 1) for table in drawn)
        resampled = [cpu(lambda t=table: solved(t, RESAMPLES), 1) for table in (rows, named)]
        small = cpu(lambda: solved(tenth, 0))
        sizes = [megabytes(lambda t=table: solved(t, 0)) for table in (rows, tenth)]
    against = f"against evalica refitted for each (the best of {TIMED_REFITS}, times {RESAMPLES:,})"
    return [
        Figure(
            f"The ranking of {len(rows):,} votes in a DataFrame, against evalica",
            *map(duration, (plain, once)),
            once / plain,
        ),
        *(
            Figure(
                f"The same with {RESAMPLES:,} resamples of {what}, {against}",
                *map(duration, (ours, refits)),
                refits / ours,
            )
            for what, ours in zip(
                ("the votes", f"{VOTERS:,} made-up voters"), resampled, strict=True
            )
        ),
        Figure(
            "The ranking's time for those votes, against a tenth of them",
            *map(duration, (plain, small)),
            plain / small,
        ),
        Figure(
            "Its peak memory in Python and NumPy, against a tenth of them",
            *(f"{size:.0f} MB" for size in sizes),
            sizes[0] / sizes[1],
        ),
    ]
