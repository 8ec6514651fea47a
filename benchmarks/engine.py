"""The engine against plain Mesa and bare NumPy."""

import gc
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import mesa
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import misreport
from benchmarks.baselines import BIAS, PlainImitation, PlainTalk, numpy_records, numpy_round
from benchmarks.harness import Figure, duration, seconds

RECORDED_USERS, RECORDED_ROUNDS, MANY_USERS = 10_000, 200, 100_000
TURNS, SAMPLE_SECONDS = 5, 7


def uniform_game(users: int, **keys: Any) -> dict[str, Any]:
    game = {"game": "cheap-talk", "bias": BIAS, "prior": {"distribution": "uniform"}}
    return {**game, "users": [{"count": users}], **keys}


def _rate(agent_rounds: int, time_taken: float) -> str:
    return f"{agent_rounds / time_taken / 1e6:.3g} M agent-rounds/s"


def _bare_recording(folder: str) -> None:
    rng = np.random.default_rng(0)
    rounds = [numpy_records(RECORDED_USERS, rng) for _ in range(RECORDED_ROUNDS)]
    table = pa.Table.from_batches(map(pa.record_batch, rounds))
    pq.write_table(table, f"{folder}/agents.parquet", use_dictionary=False)


def _plain() -> PlainTalk:
    model = PlainTalk(RECORDED_USERS)
    for _ in range(RECORDED_ROUNDS):
        model.step()
    getattr(mesa.Agent, "_ids", {}).pop(model, None)  # or Mesa 3.3 keeps its records for ever
    return model


def _plain_to_disk(folder: str) -> None:
    _plain().collector.get_agent_vars_dataframe().to_parquet(f"{folder}/agents.parquet")


def _mean_seconds(work: Callable[[str], object]) -> float:
    """Over several seconds, or a short job could fit in a quiet moment where a long one cannot."""
    gc.collect()
    times: list[float] = []
    while sum(times) < SAMPLE_SECONDS:
        with TemporaryDirectory() as folder:
            times.append(seconds(partial(work, folder), 1, time.process_time))
    return sum(times) / len(times)


def _recorded() -> list[Figure]:
    """Whole runs in processor time, building the model and the writer's thread included."""
    scenario = uniform_game(RECORDED_USERS, rounds=RECORDED_ROUNDS)
    work = RECORDED_USERS * RECORDED_ROUNDS
    jobs: list[Callable[[str], object]] = [
        lambda _: misreport.run(scenario),
        lambda folder: misreport.run(scenario, out=folder),
        lambda _: _plain(),
        _plain_to_disk,
        _bare_recording,
    ]
    turns = [[_mean_seconds(job) for job in jobs] for _ in range(TURNS)]
    held, taken, theirs, written, bare = np.min(turns, axis=0).tolist()
    ours = {"in memory": held, "to Parquet": taken}
    what = "The same to Parquet, against"
    return [
        *(
            Figure(
                f"10,000 users, every agent recorded {where}, against plain Mesa in memory",
                _rate(work, own),
                _rate(work, theirs),
                theirs / own,
            )
            for where, own in ours.items()
        ),
        Figure(
            f"{what} plain Mesa that also writes Parquet",
            _rate(work, taken),
            _rate(work, written),
            written / taken,
        ),
        Figure(
            f"{what} a bare loop of NumPy and pyarrow",
            duration(taken),
            duration(bare),
            taken / bare,
        ),
    ]


def _per_round(step: Callable[[], object], rounds: int) -> float:
    step()
    return seconds(lambda: [step() for _ in range(rounds)], 5) / rounds


def _imitating() -> Figure:
    halves = [{"policy": p, "count": MANY_USERS // 2} for p in ("truthful", "exaggerate")]
    keys = {"users": halves, "learners": [{"policy": "credulous"}], "record": {"regret": False}}
    scenario = uniform_game(0, network={"kind": "small-world"}, imitation={}) | keys
    with closing(misreport.build_model(scenario)) as model:
        ours = _per_round(model.step, 10)
    theirs = _per_round(PlainImitation(MANY_USERS).step, 2)
    what = "100,000 imitating agents on a small world, against plain Mesa"
    return Figure(what, _rate(MANY_USERS, ours), _rate(MANY_USERS, theirs), theirs / ours)


def _against_numpy(gauges: bool) -> Figure:
    rng = np.random.default_rng(0)
    with closing(
        misreport.build_model(uniform_game(MANY_USERS, record={"regret": gauges}))
    ) as model:
        ours = _per_round(model.step, 30)
        for name, value in numpy_round(MANY_USERS, rng, gauges).items():
            assert np.isclose(model.metrics[name], value, rtol=0.03, atol=1e-5), name
    theirs = _per_round(lambda: numpy_round(MANY_USERS, rng, gauges), 30)
    what = (
        f"A round of 100,000 users, {'with' if gauges else 'without'} regrets, against bare NumPy"
    )
    return Figure(what, duration(ours), duration(theirs), ours / theirs)


def measure() -> list[Figure]:
    return [_against_numpy(True), _against_numpy(False), _imitating(), *_recorded()]
