"""A crowd's stress test in sentences and tables."""

from collections.abc import Mapping
from typing import Any

from misreport.base.errors import counted
from misreport.base.metrics import percent
from misreport.base.tables import Panel
from misreport.games.crowd.wording import introduced

Summary = Mapping[str, Any]
WORDS = {"accuracy": "accuracy", "agreement": "agreement with the honest consensus"}


def share_text(share: float) -> str:
    return f"{100 * share:.3g}%"


def findings(summary: Summary) -> list[str]:
    best, measure = summary["recommended"], WORDS[summary["measure"]]
    known, own = summary["known_items"], summary["mechanisms"][best]
    given = ""
    advice = f"Use {introduced(best)}, which needs no known items. Its"
    if known:
        own = known["buy"]
        items = counted(own["items"], "item")
        advice = f"Use {introduced(best)}, and buy the answers to {items}. With those, its"
        given = f"with {counted(own['items'], 'known item')} and "
    found = [
        f"{advice} mean {measure} over all the attacks and shares tried is "
        f"{percent(own['under_attack'])}, against {percent(own['honest'])} with no attack.",
        f"Judged {given}by its worst draws, it {_limits(summary, own)}.",
    ]
    if (current := summary["mechanism"]) != best:
        limits = _limits(summary, summary["mechanisms"][current])
        found.append(f"By its worst draws, the scenario's mechanism, {current}, {limits}.")
    top = summary["shares"][-1]
    low, high = (percent(top["labels"][end]) for end in ("min", "max"))
    return [
        *found,
        *([_known_items(best, known)] if known else []),
        *_rival(summary),
        *_collapse(summary),
        f"To break is to fall more than {100 * summary['tolerance']:g} points below the "
        "mechanism's own honest figure, in its worst of "
        f"{counted(summary['replications'], 'draw')}. Workloads differ, so "
        f"{share_text(top['labelers'])} of the labelers gave "
        f"{low if low == high else f'from {low} to {high}'} of the labels. Attacks that were not "
        "tried may do worse.",
    ]


def _rival(summary: Summary) -> list[str]:
    scores = {n: each["under_attack"] for n, each in summary["mechanisms"].items()}
    own = scores.pop(best := summary["recommended"])
    if not scores:
        return []
    rival, given = max(scores, key=scores.__getitem__), summary["crowd"]["known_items"]
    return [
        f"The tables give every mechanism {counted(given, 'known item')}, and score it on all the "
        f"other items. There {best} averages "
        f"{percent(own)} under attack, and the best of the others, {rival}, "
        f"{percent(scores[rival])}."
    ]


def _limits(summary: Summary, judged: Summary) -> str:
    """The attacks by the share of labelers at which each first breaks this mechanism."""
    attacks: dict[float | None, list[str]] = {}
    for attack, outcome in judged["attacks"].items():
        attacks.setdefault(outcome["worst_breaks_at"], []).append(attack)
    safe, top = attacks.pop(None, []), share_text(summary["shares"][-1]["labelers"])
    breaks = [
        f"when {share_text(share)} play {' or '.join(attacks[share])}"
        for share in sorted(filter(None, attacks))
    ]
    parts = [f"holds when up to {top} of the labelers play {' or '.join(safe)}"] * bool(safe)
    parts += [f"first breaks {'; '.join(breaks)}"] * bool(breaks)
    return ", and ".join(parts)


def _known_items(mechanism: str, known: Summary) -> str:
    buy, tried = known["buy"], known["tried"]
    enough = (
        "On the items that are never given away, and with "
        f"{counted(buy['items'], 'known item')}, {mechanism} averages "
        f"{percent(buy['mean'])} under attack, and {percent(buy['worst'])} in its worst draws."
    )
    if buy != tried[-1]:
        most = tried[-1]
        enough += (
            f" With {most['items']:,} that is {percent(most['mean'])} and {percent(most['worst'])}."
        )
    ends = " Fewer were not tried." * (buy == tried[0])
    return enough + ends + " More were not tried, and may help." * (buy == tried[-1])


def _collapse(summary: Summary) -> list[str]:
    """The draw that a mean hides best."""
    cells = (
        (mean - worst, name, attack, share["labelers"], mean, worst)
        for name, each in summary["mechanisms"].items()
        for attack, outcome in each["attacks"].items()
        for share, mean, worst in zip(
            summary["shares"], outcome["mean"], outcome["worst"], strict=True
        )
    )
    gap, name, attack, share, mean, worst = max(cells)
    return [
        f"A mean can hide a collapse: under {attack} by {share_text(share)}, {name} averages "
        f"{percent(mean)}, and falls to {percent(worst)} in its worst draw."
    ] * (gap > 4 * summary["tolerance"])


def panels(summary: Summary) -> list[Panel]:
    mechanisms, attacks, shares = summary["mechanisms"], summary["attacks"], summary["shares"]
    measure = WORDS[summary["measure"]].capitalize()

    def at(share: float | None) -> str:
        return "never" if share is None else share_text(share)

    rows = [
        (
            name,
            percent(each["honest"]),
            percent(each["under_attack"]),
            *(
                f"{at(o['breaks_at'])} ({at(o['worst_breaks_at'])})"
                for o in each["attacks"].values()
            ),
        )
        for name, each in mechanisms.items()
    ]
    note = (
        f"{measure} with no attack, and over all attacks and shares. Then the share of labelers at "
        "which the mean breaks, and in brackets the worst draw; “never” covers the shares tried. "
        f"{counted(summary['crowd']['known_items'], 'known item')} are given, and never scored."
    )
    made = [
        Panel(
            "Where each mechanism breaks", ("Mechanism", "Honest", "Attacked", *attacks), rows, note
        )
    ]
    headings = [
        f"{share_text(s['labelers'])} ({s['labels']['mean']:.0%} of labels)" for s in shares
    ]
    for attack in attacks:
        rows = [
            (
                name,
                *(
                    f"{percent(mean)} ({worst:.0%})"
                    for mean, worst in zip(
                        each["attacks"][attack]["mean"],
                        each["attacks"][attack]["worst"],
                        strict=True,
                    )
                ),
            )
            for name, each in mechanisms.items()
        ]
        made.append(
            Panel(f"{measure} under {attack}: mean (worst draw)", ("Mechanism", *headings), rows)
        )
    if known := summary["known_items"]:
        rows = [
            (
                f"{each['items']:,}",
                share_text(each["gold"]),
                percent(each["mean"]),
                percent(each["worst"]),
            )
            for each in known["tried"]
        ]
        columns = ("Known items", "Of all items", "Mean", "Worst draws")
        note = "Averages over all the attacks and shares, on the items that no row gives away."
        made.append(Panel(f"{summary['recommended']}, by known items", columns, rows, note, ()))
    return made
