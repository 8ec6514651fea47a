"""Whether play settled, cycled or did neither."""

from collections.abc import Mapping

import numpy as np

from misreport.arrays import Array
from misreport.sim.metrics import Metric
from misreport.sim.model import ReportingModel
from misreport.sim.summaries import Convergence

FEWEST_ROUNDS = 20
BLOCKS = 4
DRIFT = 0.05  # of a utility, or of the population
RANGE_OF_NOISE = 5.5  # four normal means span more standard errors once in a thousand


def convergence(model: ReportingModel, rounds: Mapping[str, Array]) -> Convergence:
    """Only the rounds from the last event on are judged."""
    events = [event.round for event in model.setting.events if event.round <= model.round]
    start, game = max(events, default=1) - 1, model.setting.definition
    if not model.adapts:
        return model.steadiness(rounds, start)
    watched = {game.metrics[name]: rounds[name] for name in game.focused("convergence", rounds)}
    for policy in model.roster.shares():
        watched[Metric(f"The share of {policy}", "%")] = rounds[f"share:{policy}"]
    tail = slice((start + model.round) // 2, None)
    return by_drift({metric: values[tail] for metric, values in watched.items()}, start > 0)


def by_drift(series: Mapping[Metric, Array], after_event: bool = False) -> Convergence:
    """A statistical judgement on the later half of the rounds."""
    count = len(next(iter(series.values())))
    if count < FEWEST_ROUNDS:
        since = " from the last event" * after_event
        return Convergence("neither", f"it takes {2 * FEWEST_ROUNDS} rounds{since} to tell")
    drifting = []
    for metric, values in series.items():
        words = metric.in_words[0].lower() + metric.in_words[1:]
        scale = 1.0 if metric.is_share else abs(values.mean())
        if values.std() > DRIFT * scale and (period := _period(values)):
            return Convergence("cycled", f"{words} swings every {period} rounds", period=period)
        means = [block.mean() for block in np.array_split(values, BLOCKS)]
        noise = np.sqrt(np.mean(np.diff(values) ** 2) / 2 / (count / BLOCKS))
        if np.ptp(means) > max(DRIFT * scale, RANGE_OF_NOISE * noise):
            drifting.append(words)
    if drifting:
        return Convergence("neither", f"{drifting[0]} was still moving in the last {count} rounds")
    how = f"no utility or share drifted by over 5% in the last {count} rounds"
    return Convergence("settled", how)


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
