"""A sweep's runs as its findings and figures read them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import groupby
from statistics import fmean
from typing import Any

from misreport.base.errors import counted, listing
from misreport.base.game import ReportingGame
from misreport.base.metrics import known
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.intervals import Estimate, interval, paired
from misreport.sim.sweeps.grid import NO_ARM, place_text
from misreport.sim.sweeps.summary import SweepSummary
from misreport.sim.sweeps.values import Cells, cell_text

MARGIN = "margin"  # a column METRIC:margin holds the 95% margin from data that all runs share


def samples(runs: Any, by: Sequence[str], metric: str) -> dict[Cells, dict[int, float]]:
    """The metric in each replication, for each combination in the columns `by`, in the table's
    order. Failed runs are left out, and keys that are not in `by` are averaged over."""
    found: dict[Cells, dict[int, float]] = defaultdict(dict)
    if metric in runs:
        given = runs[runs[metric].notna()]
        means = given.groupby([*by, "replication"], sort=False)[metric].mean()
        for (*cells, replication), mean in means.items():
            found[tuple(cells)][replication] = mean
    return dict(found)


def estimates(runs: Any, by: Sequence[str], metric: str) -> dict[Cells, Estimate]:
    margins = samples(runs, by, f"{metric}:{MARGIN}")
    return {
        cells: interval([*each.values()]).widened(_margin(margins, cells))
        for cells, each in samples(runs, by, metric).items()
    }


def _margin(margins: Mapping[Cells, Mapping[int, float]], cells: Cells) -> float:
    return fmean(margins[cells].values()) if cells in margins else 0.0


class SweepTable:
    """The runs by arm and point, and words for sets of points."""

    def __init__(self, game: ReportingGame, summary: SweepSummary, runs: Any) -> None:
        self._metrics, self.summary = game.metrics, summary
        self.arms, self.vary = summary.arms, summary.vary
        self.main = game.focused("sweep", runs.columns)[0]  # the metric that the sweep draws
        self.headline = game.headline(runs.columns)  # the one that ranks its arms
        self._runs = runs if self.arms else runs.assign(arm=NO_ARM)
        self._points = len(runs[runs["error"].isna()].drop_duplicates(list(self.vary)))

    def samples(self, metric: str, arm: str) -> dict[Cells, dict[int, float]]:
        return samples(self._runs[self._runs["arm"] == arm], list(self.vary), metric)

    def means(self, metric: str, arm: str = NO_ARM) -> dict[Cells, float]:
        each = self.samples(metric, arm).items()
        return {cells: sum(sample.values()) / len(sample) for cells, sample in each}

    def sides(self, metric: str, arm: str, baseline: str) -> dict[Cells, int]:
        """1 where the arm is clearly better than the baseline, and −1 where it is clearly worse.
        Points with too few replications to tell are left out."""
        sides, theirs = {}, self.samples(metric, baseline)
        margins = [self.samples(f"{metric}:{MARGIN}", each) for each in (arm, baseline)]
        for cells, own in self.samples(metric, arm).items():
            if len(both := sorted(own.keys() & theirs.get(cells, {}).keys())) > 1:
                difference = paired([own[k] for k in both], [theirs[cells][k] for k in both])
                for each in margins:  # the table cannot pair them, so this errs on the safe side
                    difference = difference.widened(_margin(each, cells))
                sides[cells] = self._metrics[metric].better * difference.side
        return sides

    def place(self, cells: Cells) -> str:
        return place_text(dict(zip(map(self.summary.named, self.vary), cells, strict=True)))

    def where(self, points: Collection[Cells]) -> str:
        if len(points) == self._points > 1:
            return "at every point tried"
        chosen = dict(zip(self.vary, map(set, zip(*points, strict=True)), strict=True))
        narrowed = [key for key in chosen if len(chosen[key]) < len(self.vary[key])]
        spans = " and ".join(
            f"{self.summary.named(key)} = {_spans(self.vary[key], chosen[key])}" for key in narrowed
        )
        if sum(len(values) > 1 for values in self.vary.values()) == 1 and spans:
            return f"at {spans}"
        return f"at {len(points):,} of {counted(self._points, 'point')}" + (spans and f" ({spans})")

    def verdicts(self, sides: Mapping[Cells, int], words: Mapping[int, str]) -> str:
        places = {sign: [cells for cells in sides if sides[cells] == sign] for sign in words}
        return "; ".join(f"{words[s]} {self.where(places[s])}" for s in words if places[s])

    def extent(self, arm: str = NO_ARM) -> list[str]:
        """How far the main metric ranges, without arms or in the arm as written."""
        metric, means = self._metrics[self.main], self.means(self.main, arm)
        if not means:
            return []
        subject = f"As written, {metric.in_sentence}" if arm == AS_WRITTEN else metric.in_words
        low, high = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
        least, most = (
            metric.show(means[c]) if known(means[c]) else "infinity" for c in (low, high)
        )
        if least == most:
            return [f"{subject} is {most} throughout."]
        ends = f"{least} ({self._at(means, low)}) to {most} ({self._at(means, high)})"
        return [f"{subject} ranges from {ends}."]

    def _at(self, means: Mapping[Cells, float], point: Cells) -> str:
        others = sum(mean == means[point] for mean in means.values()) - 1
        return self.place(point) + (f", and {counted(others, 'other point')}" if others else "")

    def leaders(self, arms: Collection[str], opening: str) -> list[str]:
        """Which of these arms has the best mean at each point, and where that may be chance."""
        name, metric = self.headline, self._metrics[self.headline]
        scores: dict[Cells, dict[str, float]] = defaultdict(dict)
        for arm in arms:
            for cells, mean in self.means(name, arm).items():
                scores[cells][arm] = metric.better * mean
        led: dict[str, list[Cells]] = defaultdict(list)
        sides, unclear = cache(self.sides), []
        for cells, each in scores.items():
            top = max(each.values())
            best = [arm for arm in each if each[arm] >= top - 1e-12 * abs(top) or each[arm] == top]
            led[" and ".join(best)].append(cells)
            if any(sides(name, best[0], arm).get(cells) == 0 for arm in each if arm not in best):
                unclear.append(cells)
        if not led:
            return []
        leaders = "; ".join(f"{arm} {self.where(points)}" for arm, points in led.items())
        doubt = f" That lead is not clear {self.where(unclear)}." if unclear else ""
        return [f"{opening}, the best mean {metric.in_sentence} comes from {leaders}.{doubt}"]


def _spans(values: Sequence[Any], chosen: set[Any]) -> str:
    """Neighbouring numbers are joined: "0.1 to 0.3, 0.5"."""
    if isinstance(values[0], str | bool):
        return listing((cell_text(value) for value in values if value in chosen), 6)
    runs = [list(run) for kept, run in groupby(sorted(values), chosen.__contains__) if kept]
    return listing((" to ".join(map(cell_text, sorted({run[0], run[-1]}))) for run in runs), 6)
