"""The agents round by round, as plain shapes that both the report's slider and the GIF draw."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from misreport.arrays import Array
from misreport.sim.metrics import METRICS, figure
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.layouts import graph_layout
from misreport.views.records import by_arm, evenly, is_talk, numbers, part_of, sample, sketches

AGENTS, ROUNDS, MARKS, NAMED = 150, 60, 40_000, 16
SIDE = 1000  # places are whole numbers up to this, from the bottom left, to keep the page small


@dataclass(frozen=True)
class Scale:
    label: str = ""
    ticks: list[tuple[int, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Frame:
    """A mark is an agent's dot (x, y, place in the palette), then its ring (x, y) if it has one."""

    caption: str
    marks: list[list[int]]


@dataclass(frozen=True)
class Stage:
    """One arm. `lines` (x, y, x, y) stay still; a frame is None if it was not recorded."""

    name: str
    lines: list[list[int]]
    frames: list[Frame | None]


@dataclass(frozen=True)
class Replay:
    """`dot` and `ring` say what those marks stand for, and `joined` whether a line joins them."""

    rounds: list[int]
    stages: list[Stage]
    palette: list[tuple[str, str]]
    note: str
    x: Scale
    y: Scale
    dot: str
    ring: str
    joined: bool


@dataclass(frozen=True, eq=False)
class _Scene:
    """Where each row of the records is drawn, and each arm's still lines."""

    dots: Array
    rings: Array | None
    lines: dict[str, Any]
    look: dict[str, Any]


def replay(result: Result) -> Replay | None:
    """None if the result recorded no agents."""
    drawn = sample(result)
    if drawn is None:
        return None
    agents, arms = evenly(drawn.agents, AGENTS), sketches(result)
    rounds = evenly(drawn.rounds, int(np.clip(MARKS // (len(agents) * len(arms)), 2, ROUNDS)))
    rows = drawn.rows[drawn.rows["agent"].isin(agents) & drawn.rows["round"].isin(rounds)]
    everyone = max(sketch["agents"] for sketch in arms.values())
    if all(len(s.get("network", {}).get("policies", ())) == s["agents"] for s in arms.values()):
        scene, kinds = _network(rows, arms), rows["policy"].astype(str)
    elif is_talk(result):
        scene, kinds = _types(rows), rows["policy"].astype(str)
    else:
        scene, kinds = _rows(rows, result), rows["lied"].map({False: "honest", True: "lying"})
    shades = style.colours(sorted(kinds.unique()))
    if set(shades) <= {"honest", "lying"}:
        shades = {"honest": style.TRUTH, "lying": style.LIE}
    codes = kinds.map({name: place for place, name in enumerate(shades)}).to_numpy(float)
    marks = np.column_stack([scene.dots, codes, *([] if scene.rings is None else [scene.rings])])
    placed = rows[[c for c in ("arm", "round") if c in rows]].assign(row=range(len(rows)))
    captions = _captions(result, rounds.tolist())
    stages = []
    for name, own in by_arm(placed).items():
        played = {number: marks[part["row"]] for number, part in own.groupby("round")}
        frames = [
            Frame(captions.get((name, n), ""), _whole(played[n])) if n in played else None
            for n in rounds.tolist()
        ]
        stages.append(Stage(name, _whole(scene.lines.get(name, np.empty((0, 4)))), frames))
    note = f"{part_of(len(agents), everyone, 'agent')} in "
    note += part_of(len(rounds), result.summary["rounds"], "round")
    note += " of the first replication." if "arm" in rows else "."
    return Replay(rounds.tolist(), stages, list(shades.items()), note, **scene.look)


def _whole(rows: Array) -> list[list[int]]:
    return rows[~np.isnan(rows).any(axis=1)].round().astype(int).tolist()


def _captions(result: Result, rounds: list[int]) -> dict[tuple[str, int], str]:
    first = {"replication": [0]} if result.command == "compare" else {}
    names = ("information",) if is_talk(result) else ("liars", "ratio")
    captions = {}
    for row in result.frame("rounds", round=rounds, **first).to_dict("records"):
        told = [f"{METRICS[name].label.lower()} {METRICS[name].show(row[name])}" for name in names]
        arm, rule = row.get("arm", ""), row.get("mechanism")
        unsaid = [rule] if rule and rule not in arm.split() else []
        captions[arm, row["round"]] = " · ".join(unsaid + told)
    return captions


class _Range:
    """From values to places, with a margin at both ends."""

    def __init__(self, *values: Any) -> None:
        given = np.concatenate([numbers(each).ravel() for each in values])
        self.low, self.high = float(np.nanmin(given)), float(np.nanmax(given))
        if self.high == self.low:
            self.high += 1.0

    def __call__(self, values: Any) -> Array:
        return SIDE * (0.04 + 0.92 * (numbers(values) - self.low) / (self.high - self.low))

    def scale(self, label: str, is_share: bool = False) -> Scale:
        ticks = numbers(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(self.low, self.high))
        texts = [f"{100 * tick:g}%" if is_share else figure(tick) for tick in ticks]
        pairs = zip(self(ticks).round().astype(int).tolist(), texts, strict=True)
        return Scale(label, [(place, text) for place, text in pairs if 0 <= place <= SIDE])


def _types(rows: Any) -> _Scene:
    """Cheap talk: report and deployed model against the truth."""
    across, up = _Range(rows["truth"]), _Range(*(rows[c] for c in ("truth", "report", "deployed")))
    dots, rings = (
        np.column_stack([across(rows["truth"]), up(rows[c])]) for c in ("report", "deployed")
    )
    ends = [across.low, across.high]
    diagonal = np.column_stack([across(ends), up(ends)]).reshape(1, 4).clip(0, SIDE)
    look = {"x": across.scale("True type"), "y": up.scale("Report or model"), "joined": False}
    words = {"dot": "report", "ring": "deployed model"}
    return _Scene(dots, rings, dict.fromkeys(by_arm(rows), diagonal), look | words)


def _rows(rows: Any, result: Result) -> _Scene:
    """A row for each labeler: its true and reported votes, or how many labels it changed."""
    names = rows.groupby("agent")["name"].first()
    down = _Range([-0.2, len(names) - 0.8])
    heights = SIDE - down(names.index.get_indexer(rows["agent"]))
    places = (SIDE - down(np.arange(len(names)))).round().astype(int).tolist()
    ticks = [(place, style.wrap(name, 16, 1)) for place, name in zip(places, names, strict=True)]
    y = Scale(ticks=ticks) if len(names) <= NAMED else Scale("Agents")
    if result.summary["game"] == "vote":
        across, label, said, true = _Range([0, 1]), "Share of voters for", "report", rows["truth"]
    else:
        across, label, said = _Range([0], rows["changed"]), "Labels changed", "changed"
        true = np.zeros(len(rows))
    dots, rings = (np.column_stack([across(values), heights]) for values in (rows[said], true))
    look = {"x": across.scale(label, is_share=True), "y": y, "joined": True}
    return _Scene(dots, rings, {}, look | {"dot": "report", "ring": "truth"})


def _network(rows: Any, arms: dict[str, Any]) -> _Scene:
    """Agents at their places in the network."""
    dots, lines = np.empty((len(rows), 2)), {}
    for name, sketch in arms.items():
        edges = np.array(sketch["network"]["edges"], int).reshape(-1, 2)
        nodes = graph_layout(sketch["agents"], edges)
        nodes = np.column_stack([_Range(axis)(axis) for axis in nodes.T])
        own = (rows["arm"] == name).to_numpy() if name else slice(None)
        dots[own], lines[name] = nodes[rows["agent"].to_numpy()[own]], nodes[edges].reshape(-1, 4)
    look = {"x": Scale(), "y": Scale(), "dot": "agent", "ring": "", "joined": False}
    return _Scene(dots, None, lines, look)
