"""A sweep in sentences. Every claim is read off its table."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import groupby
from typing import Any

from misreport.errors import counted, listing
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.conclusions import headline
from misreport.sim.intervals import paired, side
from misreport.sim.metrics import METRICS, known, percent
from misreport.sim.sweeps.estimates import Cells, samples, shown_metrics
from misreport.sim.sweeps.grid import NO_ARM, place_text
from misreport.sim.sweeps.outcomes import SOLVER_INFORMATION
from misreport.sim.sweeps.values import cell_text
from misreport.sim.wording import HOW_THEY_LIE

NO_INFORMATION = 0.001  # of the variance


def caveats(summary: dict[str, Any]) -> list[str]:
    """Why some runs are missing from the means."""
    findings = []
    if summary["partial"]:
        findings.append(
            f"This sweep is unfinished, at {summary['finished']:,} of "
            f"{counted(summary['runs'], 'run')}. The same command resumes it."
        )
    if summary["failed"]:
        findings.append(
            f"{counted(summary['failed'], 'run')} of {summary['runs']:,} failed, and the means "
            "leave them out. The same command tries them again."
        )
    return findings


def sweep_findings(summary: dict[str, Any], runs: Any, rounds: str) -> list[str]:
    """The main finding comes first."""
    if not summary["points"]:
        return []
    table, talk = _Table(summary, runs), summary["game"] == "cheap-talk"
    main, arms = shown_metrics(summary["game"], runs.columns)[0], summary["arms"]
    ranked_by = headline(summary["game"], runs.columns)
    if not arms:
        findings = _extremes(table, main, NO_ARM) + (_information(table, NO_ARM) if talk else [])
    elif not summary["usual_arms"]:
        findings = _leaders(table, ranked_by, arms, "Of the arms")
    elif talk:
        findings = _information(table, "strategic") + _extremes(table, main, "strategic")
        findings += _scepticism(table)
    else:
        findings = _strategyproofness(table, arms, ranked_by)
    if summary["usual_arms"] and AS_WRITTEN in arms:
        findings = _extremes(table, main, AS_WRITTEN) + findings
    findings.append(
        f"Means are over {rounds}. Nothing is known between or beyond the points tried."
    )
    if summary["replications"] == 1:
        findings.append("One replication gives no intervals, so differences may be chance.")
    return findings


class _Table:
    """The runs by arm and point, and words for sets of points."""

    def __init__(self, summary: dict[str, Any], runs: Any) -> None:
        self.vary: dict[str, list[Any]] = summary["vary"]
        self._runs = runs if summary["arms"] else runs.assign(arm=NO_ARM)
        self._points = len(runs[runs["error"].isna()].drop_duplicates(list(self.vary)))

    def samples(self, metric: str, arm: str) -> dict[Cells, dict[int, float]]:
        return samples(self._runs[self._runs["arm"] == arm], list(self.vary), metric)

    def means(self, metric: str, arm: str) -> dict[Cells, float]:
        each = self.samples(metric, arm).items()
        return {cells: sum(sample.values()) / len(sample) for cells, sample in each}

    def sides(self, metric: str, arm: str, baseline: str) -> dict[Cells, int]:
        """1 where the arm is clearly better than the baseline, and −1 where it is clearly worse.
        Points with too few replications to tell are left out."""
        sides, theirs = {}, self.samples(metric, baseline)
        for cells, own in self.samples(metric, arm).items():
            if len(both := sorted(own.keys() & theirs.get(cells, {}).keys())) > 1:
                difference = paired([own[k] for k in both], [theirs[cells][k] for k in both])
                sides[cells] = METRICS[metric].better * side(difference)
        return sides

    def place(self, cells: Cells) -> str:
        return place_text(dict(zip(self.vary, cells, strict=True)))

    def where(self, points: Collection[Cells]) -> str:
        if len(points) == self._points > 1:
            return "at every point tried"
        chosen = dict(zip(self.vary, map(set, zip(*points, strict=True)), strict=True))
        narrowed = [key for key in chosen if len(chosen[key]) < len(self.vary[key])]
        spans = " and ".join(f"{key} = {_spans(self.vary[key], chosen[key])}" for key in narrowed)
        if sum(len(values) > 1 for values in self.vary.values()) == 1 and spans:
            return f"at {spans}"
        return f"at {len(points):,} of {counted(self._points, 'point')}" + (spans and f" ({spans})")

    def verdicts(self, sides: Mapping[Cells, int], words: Mapping[int, str]) -> str:
        places = {sign: [cells for cells in sides if sides[cells] == sign] for sign in words}
        return "; ".join(f"{words[s]} {self.where(places[s])}" for s in words if places[s])


def _spans(values: list[Any], chosen: set[Any]) -> str:
    """Neighbouring numbers are joined: "0.1 to 0.3, 0.5"."""
    if isinstance(values[0], str | bool):
        return listing((cell_text(value) for value in values if value in chosen), 6)
    runs = [list(run) for kept, run in groupby(sorted(values), chosen.__contains__) if kept]
    return listing((" to ".join(map(cell_text, sorted({run[0], run[-1]}))) for run in runs), 6)


def _extremes(table: _Table, name: str, arm: str) -> list[str]:
    metric, means = METRICS[name], table.means(name, arm)
    if not means:
        return []
    opening = "As written" if arm == AS_WRITTEN else f"In the {arm} arm"
    subject = f"{opening}, {metric.label.lower()}" if arm else metric.label
    low, high = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
    least, most = (metric.show(means[c]) if known(means[c]) else "infinity" for c in (low, high))
    if least == most:
        return [f"{subject} is {most} throughout."]
    return [f"{subject} ranges from {least} ({table.place(low)}) to {most} ({table.place(high)})."]


def _information(table: _Table, arm: str) -> list[str]:
    solved, played = table.means(SOLVER_INFORMATION, arm), table.means("information", arm)
    if not solved:
        return []
    mute = [cells for cells, share in solved.items() if share < NO_INFORMATION]
    rest = [cells for cells in solved if cells not in mute]
    amounts = []
    if rest:
        amounts.append(f"at least {percent(min(solved[c] for c in rest))} {table.where(rest)}")
    if mute:
        none = all(solved[cells] <= 1e-12 for cells in mute)
        amounts.append(f"{'none' if none else 'under 0.1%'} {table.where(mute)}")
    findings = [f"In equilibrium, the information that gets through is {', and '.join(amounts)}."]
    gaps = {cells: abs(played[cells] - solved[cells]) for cells in solved if cells in played}
    if gaps:
        widest = max(gaps, key=gaps.__getitem__)
        findings.append(
            f"Simulated play differs from the solver's information by at most "
            f"{100 * gaps[widest]:.1f} percentage points, at {table.place(widest)}."
        )
    return findings


def _scepticism(table: _Table) -> list[str]:
    sides = table.sides("learner_utility", "strategic", "exploited")
    if not any(sides.values()):
        return []
    words = {1: "better", -1: "worse", 0: "not clearly different"}
    return [
        "For the learner, against believing users who exaggerate by just their bias, equilibrium "
        f"is {table.verdicts(sides, words)}."
    ]


def _strategyproofness(table: _Table, arms: list[str], metric: str) -> list[str]:
    """The rivals of erm are the mechanisms under which nobody gained by lying, in any run."""
    liars = {arm: table.means("liars", arm) for arm in arms if not arm.startswith("erm ")}
    rivals = [a for a in liars if a != AS_WRITTEN and liars[a] and not any(liars[a].values())]
    if not rivals:
        return _leaders(table, metric, arms, "Of the arms")
    findings = []
    words = {1: "pays", -1: "does not pay", 0: "makes no clear difference"}
    for policy, who in reversed(HOW_THEY_LIE.items()):
        best: dict[Cells, int] = {}
        for rival in rivals:
            for cells, sign in table.sides(metric, rival, f"erm {policy}").items():
                best[cells] = max(sign, best.get(cells, -1))
        if best:
            findings.append(
                f"If agents {who} under erm, strategyproofness {table.verdicts(best, words)}."
            )
    opening = f"Nobody lies under {listing(rivals)}. Of these"
    return findings + _leaders(table, metric, rivals, opening)


def _leaders(table: _Table, name: str, arms: list[str], opening: str) -> list[str]:
    metric = METRICS[name]
    scores: dict[Cells, dict[str, float]] = defaultdict(dict)
    for arm in arms:
        for cells, mean in table.means(name, arm).items():
            scores[cells][arm] = metric.better * mean
    led: dict[str, list[Cells]] = defaultdict(list)
    for cells, each in scores.items():
        top = max(each.values())
        led[" and ".join(arm for arm in each if each[arm] >= top - 1e-12)].append(cells)
    if not led:
        return []
    leaders = "; ".join(f"{arm} {table.where(points)}" for arm, points in led.items())
    return [f"{opening}, the best mean {metric.label.lower()} comes from {leaders}."]
