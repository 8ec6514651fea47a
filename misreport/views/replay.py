"""The agents round by round, as plain shapes that both the report's slider and the GIF draw."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from misreport.base.arrays import Array, without_rounding
from misreport.base.metrics import number_text, percent, uncapitalised
from misreport.sim.results import Result
from misreport.views import style
from misreport.views.layouts import graph_layout
from misreport.views.names import distinct
from misreport.views.records import (
    by_arm,
    coverage,
    evenly,
    event_words,
    numbers,
    part_of,
    sample,
    sketches,
)

AGENTS, ROUNDS, MARKS = 150, 60, 40_000
SIDE = 1000  # places are whole numbers up to this, from the bottom left, to keep the page small


@dataclass(frozen=True)
class Scale:
    """`rows` gives the place and the whole name of each row, if the marks lie in rows."""

    label: str = ""
    ticks: list[tuple[int, str]] = field(default_factory=list)
    rows: list[tuple[int, str]] = field(default_factory=list)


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
class Scene:
    """Where each row of the records is drawn, and each arm's still lines.

    `kinds` names each row's colour, and `shades` may fix those colours. See `Replay` for the rest.
    """

    kinds: Any
    dots: Array
    rings: Array | None = None
    lines: Mapping[str, Array] = field(default_factory=dict)
    shades: Mapping[str, str] | None = None
    x: Scale = Scale()
    y: Scale = Scale()
    dot: str = "report"
    ring: str = ""
    joined: bool = False


def replay(result: Result, scene_of: Callable[[Any], Scene]) -> Replay | None:
    """None if the result recorded no agents. `scene_of` places them, unless a network does."""
    drawn = sample(result)
    if drawn is None:
        return None
    agents, arms = evenly(drawn.agents, AGENTS), sketches(result)
    rounds = evenly(drawn.rounds, int(np.clip(MARKS // (len(agents) * len(arms)), 2, ROUNDS)))
    rows = drawn.rows[drawn.rows["agent"].isin(agents) & drawn.rows["round"].isin(rounds)]
    if networked := all(map(_shows_everyone, arms.values())):
        scene = _network(rows, arms)
    elif drawn.has_reports:
        scene = scene_of(rows)
    else:
        return None
    kinds, shades = scene.kinds, scene.shades or style.colours(sorted(scene.kinds.unique()))
    codes = kinds.map({name: place for place, name in enumerate(shades)}).to_numpy(float)
    marks = np.column_stack([scene.dots, codes, *([] if scene.rings is None else [scene.rings])])
    placed = rows[[c for c in ("arm", "round") if c in rows]].assign(row=range(len(rows)))
    captions = _captions(result, rounds.tolist(), _shares(rows) if networked else {})
    stages = []
    for name, own in by_arm(placed).items():
        played = {number: marks[part["row"]] for number, part in own.groupby("round")}
        frames = [
            Frame(captions.get((name, n), ""), _whole(played[n])) if n in played else None
            for n in rounds.tolist()
        ]
        stages.append(Stage(name, _whole(scene.lines.get(name, np.empty((0, 4)))), frames))
    note, palette = coverage(result, len(agents), len(rounds)), list(shades.items())
    marking = scene.x, scene.y, scene.dot, scene.ring, scene.joined
    return Replay(rounds.tolist(), stages, palette, note, *marking)


def of_rows(
    result: Result,
    measure: str,
    rows: Mapping[str, tuple[float, str]],
    shades: Mapping[str, str],
    ring: str,
) -> Replay:
    """A replay of named things, and not of agents: each has a row, a ring and a kind in `shades`.

    Its dot follows the rounds' column "measure:name", which holds whole numbers.
    """
    played = result.frame("rounds")
    played = played[played["replication"] == 0] if "replication" in played else played
    rounds = evenly(played["round"].unique(), ROUNDS).tolist()
    columns, (rings, kinds) = (
        [f"{measure}:{name}" for name in rows],
        zip(*rows.values(), strict=True),
    )
    across, up = Range(rings, played[columns]), Range([1 - len(rows), 0])(-np.arange(len(rows)))
    still: list[Any] = [up, [list(shades).index(kind) for kind in kinds], across(rings), up]
    captions, stages = _captions(result, rounds, {}), []
    for arm, own in by_arm(played).items():
        dots = own.set_index("round").reindex(rounds)[columns]
        frames: list[Frame | None] = [
            Frame(
                captions.get((arm, n), ""), _whole(np.column_stack([across(dots.loc[n]), *still]))
            )
            for n in rounds
        ]
        stages.append(Stage(arm, [], frames))
    heights = up.round().astype(int).tolist()
    y = Scale(
        "", [*zip(heights, distinct(rows, 20, 1), strict=True)], [*zip(heights, rows, strict=True)]
    )
    x = across.scale(measure.capitalize(), is_whole=True)
    note = f"Showing {part_of(len(rounds), result.summary['rounds'], 'round')}."
    return Replay(rounds, stages, list(shades.items()), note, x, y, measure, ring, True)


def _whole(rows: Array) -> list[list[int]]:
    return rows[~np.isnan(rows).any(axis=1)].round().astype(int).tolist()


def _shares(rows: Any) -> dict[tuple[str, int], str]:
    """Where the colours are policies, so are the captions."""
    captions = {}
    for arm, own in by_arm(rows).items():
        for number, policies in own["policy"].astype(str).groupby(own["round"]):
            shares = policies.value_counts(normalize=True).iloc[:3].sort_index()
            captions[arm, number] = " · ".join(f"{p} {percent(s)}" for p, s in shares.items())
    return captions


def _captions(
    result: Result, rounds: list[int], shares: Mapping[tuple[str, int], str]
) -> dict[tuple[str, int], str]:
    """The latest event, the columns of words, and any `shares` or else the leading metrics."""
    first = {"replication": [0]} if result.command == "compare" else {}
    played, game, captions = result.frame("rounds", round=rounds, **first), result.definition, {}
    metrics = {name: game.metrics[name] for name in game.focused("replay", played.columns)[:2]}
    # A column of words, such as the rule in force, is told unless it has been said already.
    words = played.select_dtypes(exclude="number").columns.drop("arm", errors="ignore")
    for row in played.to_dict("records"):
        told = [f"{uncapitalised(m.label)} {m.show(row[n])}" for n, m in metrics.items()]
        arm, number = row.get("arm", ""), row["round"]
        events = event_words(sketches(result)[arm]["events"], number)
        latest = [f"since round {max(events):,}: {events[max(events)]}"] if events else []
        said = " ".join([arm, *latest]).split()
        unsaid = [f"{column} {row[column]}" for column in words if row[column] not in said]
        figures = [shares[arm, number]] if (arm, number) in shares else told
        captions[arm, number] = " · ".join(latest + unsaid + figures)
    return captions


class Range:
    """From values to places, with a margin at both ends."""

    def __init__(self, *values: Any) -> None:
        given = np.concatenate([numbers(each).ravel() for each in values])
        self.low, self.high = float(np.nanmin(given)), float(np.nanmax(given))
        if self.high == self.low:
            self.high += abs(self.high) or 1.0

    def __call__(self, values: Any) -> Array:
        return SIDE * (0.04 + 0.92 * (numbers(values) - self.low) / (self.high - self.low))

    def scale(self, label: str, is_share: bool = False, is_whole: bool = False) -> Scale:
        locator = MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], integer=is_whole)
        ticks = numbers(locator.tick_values(self.low, self.high))
        ticks = without_rounding(ticks, self.high - self.low)
        texts = [f"{100 * tick:g}%" if is_share else number_text(tick) for tick in ticks]
        pairs = zip(self(ticks).round().astype(int).tolist(), texts, strict=True)
        return Scale(label, [(place, text) for place, text in pairs if 0 <= place <= SIDE])


def against_truth(
    rows: Any, across_label: str, up_label: str, ring: str = "", is_share: bool = False
) -> Scene:
    """Reports against the truth, and rings for the column named `ring`."""
    columns = ["report", *[ring] * bool(ring)]
    across, up = Range(rows["truth"]), Range(*(rows[c] for c in ("truth", *columns)))
    marks = (np.column_stack([across(rows["truth"]), up(rows[c])]) for c in columns)
    ends = [across.low, across.high]
    diagonal = np.column_stack([across(ends), up(ends)]).reshape(1, 4).clip(0, SIDE)
    lines, kinds = dict.fromkeys(by_arm(rows), diagonal), rows["policy"].astype(str)
    x, y = across.scale(across_label, is_share), up.scale(up_label, is_share)
    return Scene(kinds, next(marks), next(marks, None), lines, x=x, y=y, ring=ring)


def _shows_everyone(sketch: dict[str, Any]) -> bool:
    network = sketch.get("network", {})
    return len(network.get("policies", ())) == sketch["agents"] and not network.get("turnover")


def _network(rows: Any, arms: dict[str, Any]) -> Scene:
    """Agents at their places in the network."""
    dots, lines = np.empty((len(rows), 2)), {}
    for name, sketch in arms.items():
        edges = np.array(sketch["network"]["edges"], int).reshape(-1, 2)
        nodes = graph_layout(sketch["agents"], edges)
        nodes = np.column_stack([Range(axis)(axis) for axis in nodes.T])
        own = (rows["arm"] == name).to_numpy() if name else slice(None)
        dots[own], lines[name] = nodes[rows["agent"].to_numpy()[own]], nodes[edges].reshape(-1, 4)
    return Scene(rows["policy"].astype(str), dots, lines=lines, dot="agent")
