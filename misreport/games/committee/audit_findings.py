"""An audit of mechanisms in sentences and tables."""

from collections.abc import Iterable
from typing import Any

from misreport.errors import counted, listing
from misreport.games.committee.metrics import METRICS
from misreport.games.committee.wording import (
    HOW_THEY_LIE,
    LYING,
    Loss,
    introduced,
    loss_of,
    ratio_words,
)
from misreport.sim.conclusions import leaders
from misreport.sim.metrics import number_text, percent
from misreport.sim.results import Panel

Summary = dict[str, Any]
LISTED_LIES = 5


def findings(summary: Summary) -> list[str]:
    rules, draws = summary["mechanisms"], summary["draws"]
    where = "the first draw" if draws > 1 else "this profile"
    loss, everyone = loss_of(summary), f"{summary['agents']:,} {summary['players']['labelers']}"
    found = [
        f"On {where}, lying pays under {introduced(name)} for {rule['lies_found']:,} of the "
        f"{everyone}. {_story(rule['witness'], loss)}"
        for name, rule in rules.items()
        if rule["witness"]
    ]
    for name, rule in rules.items():
        groups = [c["witness"] for c in rule["coalitions"].values() if c["witness"]]
        if groups and not rule["witness"]:
            story = _story(groups[0], loss)
            found.append(f"Under {introduced(name)} a coalition can gain together. {story}")
    for verdict, words in (
        ("strategyproof", "nobody gains by lying alone under"),
        ("undecided", "a partial search found no lie, which leaves undecided"),
    ):
        if names := [name for name, rule in rules.items() if rule["verdict"] == verdict]:
            found.append(f"On {where} {words} {listing(map(introduced, names))}.")
    found[1:1] = _most_accurate(summary) if "accuracies" in rules["erm"] else []
    if summary["itemwise"] and rules["erm"]["verdict"] == "strategyproof":
        found.append(
            "These concepts decide each item on its own, so no lone lie pays even under erm. To "
            "see one that does, limit the choice: give a pool of labelings in concepts.path."
        )
    for name, rule in rules.items():
        if draws > 1 and rule["manipulable_share"]:
            share = percent(rule["manipulable_share"])
            found.append(f"Under {name} a lie pays in {share} of {draws:,} draws.")
    unfinished = [
        name
        for name, rule in rules.items()
        if {c["verdict"] for c in (rule, *rule["coalitions"].values())}
        == {"strategyproof", "undecided"}
        and rule["verdict"] == "strategyproof"
    ]
    if unfinished:
        found.append(
            f"The search of coalitions was partial, and found no lie, under {listing(unfinished)}."
        )
    return [*found, *_conclusion(summary)]


def _story(witness: Summary, loss: Loss) -> str:
    lies = " and ".join(
        f"{n} {lie}" for n, lie in zip(witness["names"], witness["lies"], strict=True)
    )
    gains, cost = ", ".join(map(loss.change, witness["gains"])), witness["cost_to_others"]
    return (
        f"If {lies}, the choice moves from “{witness['before']}” to “{witness['after']}”. That "
        f"cuts {'their' if witness['names'][1:] else 'its'} {loss.ones_own} by {gains}, and "
        f"{'raises' if cost >= 0 else 'cuts'} the others' by {loss.change(abs(cost))} on average."
    )


def _most_accurate(summary: Summary) -> list[str]:
    rules = summary["mechanisms"]

    def leader(kind: str, names: Iterable[str]) -> str:
        best = leaders(
            METRICS["accuracy"], {name: rules[name]["accuracies"][kind] for name in names}
        )
        return f"{listing(best)} ({percent(rules[best[0]]['accuracies'][kind])})"

    led = {kind: leader(kind, rules) for kind in ("truthful", *LYING)}
    each = "; ".join(f"{names} under {kind} play" for kind, names in led.items())
    if len(set(led.values())) == 1:
        each = f"{led['truthful']} under every kind of play"
    found = [f"The best accuracy comes from {each}."]
    if summary["safe"] and (safest := leader("truthful", summary["safe"])) != led["truthful"]:
        found.append(f"Of the mechanisms that leave {_scope(summary)}, it comes from {safest}.")
    return found


def _scope(summary: Summary) -> str:
    """What the audit has shown of a mechanism that it counts as safe."""
    largest = min(summary["coalition"], summary["agents"])
    if largest == 1:
        return "no gain for a lone liar"
    first = " on the first draw" * (summary["draws"] > 1)
    return f"no gain for a lone liar, nor{first} for a coalition of up to {largest}"


def _conclusion(summary: Summary) -> list[str]:
    rules, price = summary["mechanisms"], summary["price_of_truthfulness"]

    def leader(kind: str) -> str:
        best = leaders(
            METRICS["ratio"], {name: rule["ratios"][kind] for name, rule in rules.items()}
        )
        ratio = ratio_words(rules[best[0]]["ratios"][kind])
        return f"{listing(best)} ({ratio}) if they {HOW_THEY_LIE[kind]}"

    lowest = f"The lowest risk comes from {', and from '.join(map(leader, LYING))}."
    if price is None:
        return [lowest, f"No mechanism was shown to leave {_scope(summary)}, so there is no price."]
    name, ratios = price["mechanism"], rules[price["mechanism"]]["ratios"]
    cost = (
        f"The price of truthfulness: of the mechanisms that leave {_scope(summary)}, {name} has "
        f"the lowest risk, which is {ratio_words(price['ratio'])}."
    )
    if number_text(ratios["exaggerate"]) != number_text(ratios["truthful"]):
        cost += (
            f" Lies told together still move it: if all exaggerate, the risk under {name} is "
            f"{ratio_words(ratios['exaggerate'])}."
        )
    return [lowest, cost]


def panels(summary: Summary) -> list[Panel]:
    rules, many = summary["mechanisms"], summary["draws"] > 1
    sizes = list(rules["erm"]["coalitions"])
    rows = [
        (
            name,
            rule["verdict"],
            rule.get("theorem") or rule["method"],
            *(rule["coalitions"][size]["verdict"] for size in sizes),
            *[percent(rule["manipulable_share"])] * many,
        )
        for name, rule in rules.items()
    ]
    columns = ("Mechanism", "Alone", "Shown by", *(f"Coalitions of {size}" for size in sizes))
    made = [
        Panel(
            "Verdicts", (*columns, *["Draws manipulable"] * many), rows, words=range(len(columns))
        )
    ]
    lies = [
        (
            name,
            listing(w["names"]),
            "; ".join(w["lies"]),
            number_text(min(w["gains"])),
            number_text(w["cost_to_others"]),
        )
        for name, rule in rules.items()
        for finding in (rule, *rule["coalitions"].values())
        for w in finding["witnesses"][:LISTED_LIES]
    ]
    if lies:
        columns = ("Mechanism", "Who", "The lie", "Gain", "Cost to others")
        note = "Each was replayed against honest reports. A coalition's gain is its least member's."
        made.append(Panel("The largest profitable lies", columns, lies, note, (0, 1, 2)))
    if "accuracies" in rules["erm"]:
        scores = [
            (name, *map(percent, rule["accuracies"].values())) for name, rule in rules.items()
        ]
        columns, note = ("Mechanism", *rules["erm"]["accuracies"]), "Against the truth file."
        made.insert(0, Panel("Accuracy under each kind of play", columns, scores, note))
    ratios = [
        (name, *map(number_text, rule["ratios"].values()), number_text(rule["bound"]))
        for name, rule in rules.items()
    ]
    note = f"Risk over the optimum, on {counted(summary['draws'], 'draw')}."
    columns = ("Mechanism", *rules["erm"]["ratios"], METRICS["bound"].label)
    return [*made, Panel("Ratio under each kind of play", columns, ratios, note)]
