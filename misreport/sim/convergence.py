"""Whether play settled, cycled or did neither."""

from collections.abc import Mapping

import numpy as np

from misreport.base.arrays import Array
from misreport.base.metrics import Metric
from misreport.sim.conclusions import metrics_for, players_of
from misreport.sim.model import ReportingModel
from misreport.sim.summaries import Convergence

FEWEST_ROUNDS = 20
BLOCKS, TREND_BLOCKS = 4, 24
DRIFT = 0.05  # of a utility, or of the population
CREEP = 0.01  # of the same, each time that the rounds double
WIDE = 0.25  # of the same, as the standard deviation of a swing
LAGS, PATTERNED = 3, 7.8  # chi-squared with three degrees passes this once in twenty
LIKELY, CLEAR = 2.5, 4.0  # standard errors
RANGE_OF_NOISE = 5.5  # four normal means span more standard errors once in a thousand


def convergence(model: ReportingModel, rounds: Mapping[str, Array]) -> Convergence:
    """Only the rounds from the last event on are judged."""
    events = [event.round for event in model.setting.events if event.round <= model.round]
    start, game = max(events, default=1) - 1, model.setting.definition
    if not model.adapts:
        return model.steadiness(rounds, start)
    regrets = [name for name, metric in game.metrics.items() if metric.is_regret and name in rounds]
    names = [*game.focused("convergence", rounds), *regrets]
    metrics = metrics_for(game, players_of(model.setting))
    watched = {metrics[name]: rounds[name] for name in names}
    for policy in model.roster.shares():
        watched[Metric(f"The share of {policy}", "%")] = rounds[f"share:{policy}"]
    return by_drift({metric: values[start:] for metric, values in watched.items()}, start > 0)


def by_drift(series: Mapping[Metric, Array], after_event: bool = False) -> Convergence:
    """A statistical judgement on the later half of the rounds.

    While regret remains, learning has somewhere to go, so less evidence of a creep is enough.
    """
    total = len(next(iter(series.values())))
    count = total - total // 2
    if count < FEWEST_ROUNDS:
        since = " from the last event" * after_event
        return Convergence("neither", f"it takes {2 * FEWEST_ROUNDS} rounds{since} to tell")
    series = {m: values for m, values in series.items() if not m.is_regret or _remains(values)}
    errors = LIKELY if any(metric.is_regret for metric in series) else CLEAR
    drifting = []
    for metric, whole in series.items():
        values, words = whole[-count:], metric.in_sentence
        scale = 1.0 if metric.is_share else abs(values.mean())
        if values.std() > DRIFT * scale and (period := _period(values)):
            return Convergence("cycled", f"{words} swings every {period} rounds", period=period)
        means = [block.mean() for block in np.array_split(values, BLOCKS)]
        noise = np.sqrt(np.mean(np.diff(values) ** 2) / 2 / (count / BLOCKS))
        has_moved = np.ptp(means) > max(DRIFT * scale, RANGE_OF_NOISE * noise)
        swings = values.std() > WIDE * scale and _is_patterned(values)
        if has_moved or swings or _creeps(whole, CREEP * scale, errors):
            drifting.append(words)
    if drifting:
        return Convergence("neither", f"{drifting[0]} was still moving in the last {count} rounds")
    how = f"no utility or share drifted by over 5%, or crept one way, in the last {count} rounds"
    return Convergence("settled", how)


def _remains(regrets: Array) -> bool:
    """Whether the later half's regret is clearly above 0, and more than a trace of the largest."""
    late = regrets[len(regrets) // 2 :]
    return bool(late.mean() > max(CREEP * regrets.max(), CLEAR * late.std() / np.sqrt(len(late))))


def _creeps(values: Array, least: float, errors: float) -> bool:
    """Whether it keeps changing by over `least` each time that the rounds double.

    A learner that never forgets moves so, and too slowly for the later half alone to show it. So
    the trend is measured from the first quarter on, and the later half need only keep it up.
    """
    doublings, means = (
        np.array([block.mean() for block in np.array_split(each, TREND_BLOCKS)])
        for each in (np.log2(np.arange(len(values)) + 1), values)
    )
    quarter, half = TREND_BLOCKS // 4, TREND_BLOCKS // 2
    (slope, _), covariance = np.polyfit(doublings[quarter:], means[quarter:], 1, cov=True)
    later = np.polyfit(doublings[half:], means[half:], 1)[0]
    return bool(abs(slope) > max(least, errors * covariance[0, 0] ** 0.5) and later / slope > 1 / 3)


def _is_patterned(values: Array) -> bool:
    """Whether a round depends on the last few, as in a cycle of uneven length. Noise does not.

    It is the test of Ljung and Box.
    """
    centred, count, lags = values - values.mean(), len(values), np.arange(1, LAGS + 1)
    likeness = np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / (centred @ centred)
    return bool(count * (count + 2) * (likeness**2 / (count - lags)).sum() > PATTERNED)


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
