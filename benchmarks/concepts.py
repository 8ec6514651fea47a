"""Exact risk minimisation and best responses over a very large pool, and over a small one."""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, duration, seconds
from misreport.base.arrays import Array, first_least
from misreport.mechanisms.classification.concepts import ConceptClass, Items
from misreport.mechanisms.classification.dynamics import until_settled
from misreport.mechanisms.classification.poll import Poll
from misreport.mechanisms.classification.rules import Erm

CONCEPTS, ITEMS, LABELERS = 100_000, 1_000, 50
NAMES = [str(item) for item in range(ITEMS)]


def _poll(concepts: ConceptClass, labels: Array, rng: np.random.Generator) -> Poll:
    weights = rng.lognormal(0, 0.5, len(labels))
    return Poll(concepts, labels.astype(float), weights / weights.sum())


def _afresh(poll: Poll) -> Poll:
    """The same poll with nothing cached."""
    return Poll(poll.concepts, poll.reports, poll.weights)


def _respond(poll: Poll) -> None:
    assert Erm().best_responses(_afresh(poll), np.arange(len(poll.weights)), poll.costs).exact


def _peak_bytes() -> int:
    status = Path("/proc/self/status")
    if status.exists():
        # On Linux, getrusage would also count the peak of the process that started this one.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _large_pool() -> list[Figure]:
    rng = np.random.default_rng(0)
    rows = rng.integers(2, size=(CONCEPTS, ITEMS), dtype=bool)
    start = time.perf_counter()
    items = Items(NAMES, candidates={str(index): row for index, row in enumerate(rows)})
    concepts = ConceptClass.create("explicit", {}, items)
    poll = _poll(concepts, rng.integers(2, size=(LABELERS, ITEMS)), rng)
    _respond(poll)
    whole = time.perf_counter() - start
    peak = _peak_bytes()  # before the baseline takes its own copy

    matrix, slopes = rows.astype(np.float32), poll.costs.slope.astype(np.float32)
    bare, bare_one = seconds(lambda: slopes @ matrix.T), seconds(lambda: matrix @ slopes[0])
    scoring, deciding = (
        seconds(lambda: _afresh(poll).favourites),
        seconds(lambda: _afresh(poll).best),
    )
    responding = seconds(lambda: _respond(poll))

    def against(what: str, ours: float, product: float) -> Figure:
        baseline = f"{duration(product)}, a bare float32 product"
        return Figure(what, duration(ours), baseline, ours / product)

    dense = 4 * CONCEPTS * ITEMS
    size = f"{CONCEPTS:,} concepts, {ITEMS:,} items, {LABELERS} labelers"
    return [
        Figure(
            f"Peak memory: {size}",
            f"{peak / 1e9:.2f} GB",
            f"{dense / 1e9:.2f} GB, its labels in float32",
            peak / dense,
        ),
        against("Large pool: every labeler's favourite", scoring, bare),
        against("Large pool: the erm decision", deciding, bare_one),
        against("Large pool: everyone's exact erm best response", responding, bare),
        against("Large pool: building it, deciding and responding", whole, bare),
    ]


def _small_pool(games: int = 100) -> list[Figure]:
    rng = np.random.default_rng(0)
    topics, everyone = rng.integers(8, size=ITEMS), np.arange(12)
    concepts = ConceptClass.create("topics", {}, Items(NAMES, topics=topics.astype(str).tolist()))
    polls = [
        _poll(concepts, rng.random(ITEMS) < rng.random((12, 8))[:, topics], rng)
        for _ in range(games)
    ]
    matrix = concepts.all_concepts(256)
    assert matrix is not None
    distances = np.array([np.abs(matrix - row).mean(axis=1) for row in matrix])

    def decide_densely(poll: Poll) -> Array:
        return first_least(matrix @ (poll.weights @ (1 - 2 * poll.reports)))

    def respond_densely(poll: Poll) -> Array:
        """Try every concept as each labeler's report, with all distances known beforehand."""
        losses = poll.costs.slope @ matrix.T
        others = poll.weights @ losses - poll.weights[:, None] * losses
        return np.array([(others[i] + poll.weights[i] * distances).argmin(1) for i in everyone])

    def settle(truth: Poll) -> None:
        def propose(poll: Poll, labelers: Array) -> Array:
            return Erm().best_responses(poll, labelers, truth.costs[labelers]).reports

        until_settled(_afresh(truth), everyone, propose)

    def each(work: Callable[[Poll], object]) -> float:
        return seconds(lambda: [work(poll) for poll in polls]) / games

    product, search = each(decide_densely), each(respond_densely)
    cases = [
        ("the erm decision", lambda poll: Erm().decide(_afresh(poll)), product, "a dense product"),
        ("everyone's best response", _respond, search, "trying every concept"),
        ("taking turns until settled", settle, search, "trying every concept once"),
    ]
    figures = []
    for what, work, theirs, how in cases:
        ours, what = each(work), f"12 labelers, 256 topic filters: {what}"
        figures.append(Figure(what, duration(ours), f"{duration(theirs)}, {how}", ours / theirs))
    return figures


def measure() -> list[Figure]:
    # A fresh process, so that the peak memory is this work's alone.
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as fresh:
        return fresh.submit(_large_pool).result() + _small_pool()
