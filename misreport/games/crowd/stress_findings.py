"""A crowd's stress test in sentences and tables."""

from collections.abc import Mapping
from typing import Any

from misreport.errors import counted, listing
from misreport.sim.metrics import percent
from misreport.sim.results import Panel

Summary = Mapping[str, Any]
WORDS = {"accuracy": "accuracy", "unchanged": "share of unchanged results"}


def share_text(share: float) -> str:
    return f"{100 * share:.3g}%"


def findings(summary: Summary) -> list[str]:
    best, measure = summary["recommended"], WORDS[summary["measure"]]
    own, known = summary["mechanisms"][best], summary["known_items"]
    buying = (
        f"buy the answers to {counted(known['buy']['items'], 'item')} "
        f"({share_text(known['buy']['gold'])})"
        if known
        else "buy no known items for it"
    )
    given = (
        f"With {counted(summary['crowd']['known_items'], 'known item')}, its" if known else "Its"
    )
    found = [
        f"Use {best}, and {buying}. {given} mean {measure} over all the attacks and shares tried "
        f"is {percent(own['under_attack'])}, against {percent(own['honest'])} with no attack"
        f"{_rival(summary)}.",
        _limits(summary, best),
    ]
    if known:
        found.append(_known_items(known))
    if (current := summary["mechanism"]) != best:
        found.append(_limits(summary, current))
    top = summary["shares"][-1]
    low, high = (percent(top["labels"][end]) for end in ("min", "max"))
    return [
        *found,
        *_collapse(summary),
        f"To break is to fall more than {100 * summary['tolerance']:g} points below the "
        f"mechanism's own honest figure, in any of {counted(summary['replications'], 'draw')}. "
        f"Workloads differ, so {share_text(top['labelers'])} of the labelers gave from {low} to "
        f"{high} of the labels. Attacks that were not tried may do worse.",
    ]


def _rival(summary: Summary) -> str:
    scores = {n: each["under_attack"] for n, each in summary["mechanisms"].items()}
    del scores[summary["recommended"]]
    if not scores:
        return ""
    rival = max(scores, key=scores.__getitem__)
    return f"; the best of the others, {rival}, gets {percent(scores[rival])}"


def _limits(summary: Summary, name: str) -> str:
    """The attacks by the share of labelers at which each first breaks this mechanism."""
    attacks: dict[float | None, list[str]] = {}
    for attack, outcome in summary["mechanisms"][name]["attacks"].items():
        attacks.setdefault(outcome["worst_breaks_at"], []).append(attack)
    safe, top = attacks.pop(None, []), share_text(summary["shares"][-1]["labelers"])
    breaks = [f"at {share_text(s)} to {listing(attacks[s])}" for s in sorted(filter(None, attacks))]
    parts = [f"withstands {listing(safe)} by up to {top} of the labelers"] * bool(safe)
    parts += [f"first breaks {'; '.join(breaks)}"] * bool(breaks)
    subject = "It" if name == summary["recommended"] else f"The scenario's mechanism, {name},"
    if name == summary["recommended"] and summary["known_items"]:
        subject = f"With {counted(summary['crowd']['known_items'], 'known item')}, it"
    return f"{subject} {', and '.join(parts)}."


def _known_items(known: Summary) -> str:
    buy, tried = known["buy"], known["tried"]
    enough = (
        f"With {counted(buy['items'], 'known item')} it averages {percent(buy['mean'])} under "
        f"attack, and {percent(buy['worst'])} in its worst draws."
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
        note = "Averages over all the attacks and shares."
        made.append(Panel(f"{summary['recommended']}, by known items", columns, rows, note, ()))
    return made
