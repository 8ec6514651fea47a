"""Pairs who learn by softmax Q-learning, as one cohort and one at a time."""

import time

import misreport
from benchmarks.harness import Figure, seconds
from misreport.sim.workers import one_thread
from tests.oracles.softmax import with_arrays, with_lists

PAIRS, ROUNDS, EPISODES, DECAY = 1000, 5, 5000, 2e-3


def _rate(episodes: int, time_taken: float) -> str:
    return f"{episodes / time_taken:,.0f} episodes/s"


def measure() -> list[Figure]:
    """A whole `run`, from hot to cold, with its model, records and equilibria."""
    decays = {f"{side}.options.decay": DECAY for side in ("users", "learners")}
    scenario = misreport.load("cheap-talking-algorithms", decays | {"warmup": 0}, rounds=ROUNDS)
    bias, figures = scenario.payoffs.bias, []
    with one_thread():
        ours = seconds(lambda: misreport.run(scenario), 7, time.process_time)
    for loop, kind in ((with_arrays, "NumPy tables"), (with_lists, "lists")):
        theirs = seconds(lambda loop=loop: loop(bias, EPISODES, DECAY, 0), 7, time.process_time)
        what = f"{PAIRS:,} learning pairs, against a Python loop over one pair's {kind}"
        rates = _rate(PAIRS * EPISODES, ours), _rate(EPISODES, theirs)
        figures.append(Figure(what, *rates, PAIRS * theirs / ours))
    return figures
