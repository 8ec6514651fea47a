"""A crowd's solution in sentences and tables."""

from collections.abc import Mapping
from typing import Any

from misreport.base.errors import counted, listing
from misreport.base.metrics import percent
from misreport.base.tables import Panel
from misreport.games.crowd.metrics import METRICS
from misreport.games.crowd.wording import introduced
from misreport.sim.conclusions import leaders

Summary = Mapping[str, Any]
UNSURE = 0.9  # an item is counted if its confidence is below this
SUSPECT = 0.9  # and a labeler, if its suspicion is this or more
NO_INTENT = (
    "A score cannot show intent: someone careless, confused or new looks like someone dishonest, "
    "and a careful liar may look ordinary."
)


def accuracies(summary: Summary) -> dict[str, float]:
    each = summary["mechanisms"].items()
    return {name: own["accuracy"] for name, own in each if own["accuracy"] is not None}


def disagreements(summary: Summary) -> dict[str, float]:
    """The share of items on which each other mechanism differs from the scenario's."""
    each = summary["mechanisms"][summary["mechanism"]]["disagreement"].items()
    return {name: gap for name, gap in each if gap is not None}


def findings(summary: Summary) -> list[str]:
    crowd, own = summary["crowd"], summary["mechanism"]
    unsure = (
        f"The mechanism {own} is under {UNSURE:.0%} sure of {summary['unsure_items']:,} of the "
        f"{counted(crowd['items'], 'item')}."
    )
    for band in (band for band in summary["by_confidence"][-1:] if band["accuracy"] is not None):
        unsure += f" Where it is surest ({percent(band['confidence'])} on average), "
        unsure += f"{percent(band['accuracy'])} are right."
    opening = _accuracy(summary) if accuracies(summary) else _disagreement(summary)
    found = [opening, unsure, _suspects(summary)]
    if lacking := [n for n, each in summary["mechanisms"].items() if each["lacks_known_items"]]:
        found.append(f"With `gold` at 0, there are no known items for {listing(lacking)} to use.")
    return found


def _accuracy(summary: Summary) -> str:
    means, crowd, own = accuracies(summary), summary["crowd"], summary["mechanism"]
    best = leaders(METRICS["accuracy"], means)
    others = [
        f"{percent(means[n])} under {n}"
        for n in dict.fromkeys([own, "majority"])
        if n in means and n not in best
    ]
    scored = counted(crowd["scored_items"], "item")
    return (
        f"On {scored} with a truth{' that was not given away' * bool(crowd['known_items'])}, the "
        f"best accuracy is {percent(means[best[0]])}, under {listing(map(introduced, best), 4)}"
        f"{f', against {listing(others)}' * bool(others)}."
    )


def _disagreement(summary: Summary) -> str:
    own, gaps = summary["mechanism"], disagreements(summary)
    left = " left" * bool(summary["crowd"]["known_items"])
    opening = f"There is no truth{left} to score against, so no accuracy is known."
    if not gaps:
        return opening
    furthest = max(gaps, key=gaps.__getitem__)
    usual = (
        f"from majority on {percent(gaps['majority'])} of the items, and "
        if "majority" in gaps.keys() - {furthest}
        else ""
    )
    most = f"most from {furthest}, on {percent(gaps[furthest])}"
    return f"{opening} The labels of {introduced(own)} differ {usual}{most}."


def _suspects(summary: Summary) -> str:
    count, labelers = summary["suspects"], counted(summary["crowd"]["labelers"], "labeler")
    if not count:
        return f"Of the {labelers}, none has a suspicion of {SUSPECT:.0%} or more. {NO_INTENT}"
    names = listing(f"“{each['labeler']}”" for each in summary["most_suspect"][: min(count, 3)])
    return (
        f"{count:,} of the {labelers}, with {percent(summary['suspects_labels'])} of the labels, "
        f"{'have' if count > 1 else 'has'} a suspicion of {SUSPECT:.0%} or more, led by "
        f"{names}. {NO_INTENT}"
    )


def panels(summary: Summary) -> list[Panel]:
    own, has_truth = summary["mechanism"], bool(accuracies(summary))
    rows = [
        (
            name,
            *[percent(each["accuracy"])] * has_truth,
            percent(each["disagreement"].get(own)),
            "yes" if each["strategyproof"] else "no",
        )
        for name, each in summary["mechanisms"].items()
    ]
    columns = ("Mechanism", *["Accuracy"] * has_truth, f"Differs from {own}", "Strategyproof")
    bands = [
        (
            f"{band['from']:.0%} to {band['to']:.0%}",
            f"{band['items']:,}",
            percent(band["confidence"]),
            *[percent(band["accuracy"])] * has_truth,
        )
        for band in summary["by_confidence"]
    ]
    people = [
        (
            each["labeler"],
            f"{each['labels']:,}",
            percent(each["suspicion"]),
            percent(each["agreement"]),
        )
        for each in summary["most_suspect"]
    ]
    return [
        Panel("Mechanisms", columns, rows, "A tie counts as a fair draw.", (0, len(columns) - 1)),
        Panel(
            f"The confidence of {own}",
            ("Confidence", "Items", "On average", *["Right"] * has_truth),
            bands,
            "With --out, labels.csv has every item.",
        ),
        Panel(
            "The most suspect labelers",
            ("Labeler", "Labels", "Suspicion", "Agreement"),
            people,
            "With --out, labelers.csv has everyone.",
        ),
    ]
