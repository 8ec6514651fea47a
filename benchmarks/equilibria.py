"""The equilibria of signaling games, beside Gambit's enumeration. Times are processor time.

`python -m benchmarks equilibria` times them, and `python -m benchmarks.equilibria` checks them.
"""

import time
from importlib.util import find_spec
from typing import Any

import numpy as np

import misreport
from benchmarks.harness import Figure, SkippedError, duration, seconds
from tests.oracles.equilibria import in_gambit, judged, random_payoffs

FORMS = ("free", "costly", "by message", "noisy")


def _scenario(*game: Any) -> Any:
    return misreport.load({"game": "signaling", "payoffs": random_payoffs(*game)})


def _timed(work: Any, *given: Any, **options: Any) -> float:
    return seconds(lambda: work(*given, **options), 1, time.process_time)


def _solved(shape: tuple[int, int, int], count: int, statuses: set[str]) -> tuple[list[float], Any]:
    """The times, and the slowest game."""
    rng, times, games = np.random.default_rng(1), [], []
    for number in range(count):
        scenario = _scenario(rng, shape, FORMS[number % 4], number % 3 == 0)
        began, summary = time.process_time(), misreport.solve(scenario).summary
        times.append(time.process_time() - began)
        games.append(scenario)
        assert summary["status"] in statuses
        assert all(e["user_regret"] == e["learner_regret"] == 0 for e in summary["equilibria"])
    return times, games[int(np.argmax(times))]


def measure() -> list[Figure]:
    if find_spec("pygambit") is None:
        raise SkippedError("install the benchmark extra, which has pygambit")
    for command in (misreport.solve, misreport.compare):
        command("job-market")  # imports
    rng, shape = np.random.default_rng(0), (3, 2, 3)
    games = [_scenario(rng, shape, FORMS[number % 2]) for number in range(10)]
    ours = sum(_timed(misreport.solve, game) for game in games)
    theirs = sum(_timed(in_gambit, game, shape) for game in games)
    what, baseline = (
        "`solve`, 3 types, 2 messages and 3 actions",
        f"{duration(theirs / 10)}, Gambit",
    )
    figures = [Figure(what, duration(ours / 10), baseline, ours / theirs)]
    large = [_scenario(rng, (10, 10, 10), form) for form in FORMS]
    compared = float(np.mean([_timed(misreport.compare, game, jobs=1) for game in large]))
    for size, statuses in ((4, {"exact"}), (10, {"exact", "best found"})):
        times, slowest = _solved((size, size, size), 24, statuses)
        figures.append(
            Figure(
                f"`solve`, {size} of each, the slowest of 24",
                f"{duration(max(times))} (median {duration(float(np.median(times)))})",
                f"{duration(compared)}, the mean `compare` with 10 of each",
                max(times) / compared,
            )
        )
    # With its types renamed, nothing is remembered of it.
    afresh = misreport.load(slowest, {"payoffs.types": list("abcdefghij")})
    own, what = _timed(misreport.compare, afresh, jobs=1), "That slowest game with 10 of each"
    baseline = f"{duration(own)}, its own `compare`"
    return [*figures, Figure(what, duration(max(times)), baseline, max(times) / own)]


def main() -> None:
    rng, gaps = np.random.default_rng(0), []
    for number in range(200):
        shape = int(rng.integers(2, 4)), 2, int(rng.integers(2, 4))
        gaps.append(judged(random_payoffs(rng, shape, FORMS[number % 2], number % 3 == 0), shape))
    print(
        f"All 200 games agree. In {sum(gaps)}, a better Nash equilibrium has no belief.", flush=True
    )


if __name__ == "__main__":
    main()
