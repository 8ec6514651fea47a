"""How the cheap-talk solvers scale, and the noisy one beside the paper's Algorithm 3.

Times are processor time. Priors are standardised normal draws, so a bias is in standard deviations.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks import published_noisy_solver as published
from benchmarks.harness import Figure, duration, seconds
from misreport.mechanisms.cheap_talk.finite import FinitePrior, best_partition
from misreport.mechanisms.cheap_talk.noisy import best_noisy, certify

BIAS, NOISE = 0.3, 0.1  # the largest noise in the paper's experiment
# Less bias and noise spread the reports over more standard deviations, which is dearer.
SETTINGS = [(BIAS, NOISE), (0.1, 0.05), (0.05, 0.02)]


def cpu_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    return seconds(work, repeats, time.process_time)


def normal_draws(count: int) -> FinitePrior:
    points = np.random.default_rng(0).normal(size=count)
    return FinitePrior.of((points - points.mean()) / points.std())


def _finite() -> Figure:
    few, many = (cpu_seconds(partial(best_partition, normal_draws(n), 0.05)) for n in (500, 5000))
    baseline = f"{duration(few)} for 500"
    return Figure("Finite solver, 5,000 points", duration(many), baseline, many / few)


def _noisy_seconds(count: int, bias: float, noise: float, repeats: int = 5) -> float:
    prior = normal_draws(count)

    def solve() -> None:
        assert best_noisy(prior, bias, noise).status == "exact"

    return cpu_seconds(solve, repeats)


def _against_published(count: int) -> Figure:
    prior, start = normal_draws(count), time.process_time()
    theirs = published.solve(prior.points, prior.probs, BIAS, NOISE)[0].reports
    slow, fast = time.process_time() - start, _noisy_seconds(count, BIAS, NOISE)

    def described(time_taken: float, reports: np.ndarray) -> str:
        found = certify(prior, BIAS, NOISE, reports)
        quality = f"loss {found.residual_variance:.4f}, residual {found.residual:.0e}"
        return f"{duration(time_taken)}, {quality}"

    return Figure(
        f"Noisy solver, {count} types, all starts: speed-up",
        described(fast, best_noisy(prior, BIAS, NOISE).reports),
        f"{described(slow, theirs)}, the published solver",
        slow / fast,
    )


def _noisy_growth(bias: float, noise: float) -> Figure:
    few, many = _noisy_seconds(50, bias, noise), _noisy_seconds(1000, bias, noise, repeats=3)
    what = f"Noisy solver, 1,000 types, bias {bias} sd, noise {noise}"
    return Figure(what, duration(many), f"{duration(few)} for 50", many / few)


def measure() -> list[Figure]:
    return [
        _finite(),
        _against_published(10),
        _against_published(20),
        *(_noisy_growth(*setting) for setting in SETTINGS),
    ]
