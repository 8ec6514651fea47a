"""Whether play settled, cycled or did neither."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from misreport.arrays import Array
from misreport.sim.metrics import percent
from misreport.sim.models import CommitteeModel, ReportingModel

FEWEST_ROUNDS = 20
BLOCKS = 4
DRIFT = 0.05  # of a utility, or of the population
RANGE_OF_NOISE = 5.5  # four normal means span more standard errors once in a thousand


def convergence(model: ReportingModel, rounds: Mapping[str, Array]) -> dict[str, Any]:
    """Only the rounds from the last event on are judged."""
    events = [event.round for event in getattr(model.setting, "events", ())]
    start = max((round_ for round_ in events if round_ <= model.round), default=1) - 1
    if isinstance(model, CommitteeModel) and model.fixed and not model.adapts:
        return _by_tables(model.tables[start:], start, moving=model.moving)
    if not model.adapts:
        cycled = float(rounds["cycled"][start:].mean()) if "cycled" in rounds else 0.0
        if cycled:
            return _verdict("cycled", f"best responses went round in {percent(cycled)} of rounds")
        return _verdict("settled", "policies are fixed, so only the random draws differ by round")
    watched = ("learner_utility", "user_utility", "risk", "liars")
    names = [name for name in rounds if name in watched or name.startswith("share:")]
    tail = slice((start + model.round) // 2, None)
    return _by_drift({name: rounds[name][tail] for name in names})


def _verdict(verdict: str, how: str, **facts: int) -> dict[str, Any]:
    return {"verdict": verdict, "how": how, **facts}


def _by_tables(tables: Sequence[bytes], start: int, moving: bool) -> dict[str, Any]:
    """Exact, where the same table always leads to the same next one."""
    if not moving and (len(tables) < 2 or tables[-1] == tables[-2]):
        last_other = max((k for k, table in enumerate(tables) if table != tables[-1]), default=-1)
        since = start + last_other + 2
        return _verdict("settled", f"no report changed after round {since}", round=since)
    for period in range(2, len(tables) // 2 + 1):
        if tables[-1] == tables[-1 - period] and tables[-period:] == tables[-2 * period : -period]:
            return _verdict("cycled", f"the reports repeat every {period} rounds", period=period)
    return _verdict("neither", "reports were still changing at the end")


def _by_drift(series: Mapping[str, Array]) -> dict[str, Any]:
    """A statistical judgement on the later half of the rounds."""
    count = len(next(iter(series.values())))
    if count < FEWEST_ROUNDS:
        return _verdict("neither", f"it takes {2 * FEWEST_ROUNDS} rounds to tell")
    drifting = []
    for name, values in series.items():
        scale = 1.0 if name == "liars" or name.startswith("share:") else abs(values.mean())
        if values.std() > DRIFT * scale and (period := _period(values)):
            return _verdict("cycled", f"{_words(name)} swings every {period} rounds", period=period)
        means = [block.mean() for block in np.array_split(values, BLOCKS)]
        noise = np.sqrt(np.mean(np.diff(values) ** 2) / 2 / (count / BLOCKS))
        if np.ptp(means) > max(DRIFT * scale, RANGE_OF_NOISE * noise):
            drifting.append(name)
    if drifting:
        return _verdict(
            "neither", f"{_words(drifting[0])} was still moving in the last {count} rounds"
        )
    return _verdict("settled", f"no utility or share drifted by over 5% in the last {count} rounds")


def _period(values: Array) -> int | None:
    """The first lag at which the series resembles itself again, having been its own opposite."""
    centred = values - values.mean()
    spectrum = np.abs(np.fft.rfft(centred, 2 * len(values))) ** 2
    likeness = np.fft.irfft(spectrum)[: len(values) // 2] / (centred @ centred)
    strong = max(0.5, 3.5 / np.sqrt(len(values)))
    unlike = np.flatnonzero(likeness < -strong / 2)
    if not len(unlike) or likeness[unlike[0] :].max() < strong:
        return None
    return int(unlike[0] + likeness[unlike[0] :].argmax())


def _words(name: str) -> str:
    if name.startswith("share:"):
        return f"the share of {name.removeprefix('share:')}"
    return "the share of liars" if name == "liars" else name.replace("_", " ")
