"""An audit of mechanisms in sentences and tables."""

from typing import Any

from misreport.errors import counted, listing
from misreport.sim.arms import LYING
from misreport.sim.metrics import figure, percent
from misreport.sim.results import Panel
from misreport.sim.wording import ratio_words

Summary = dict[str, Any]
LISTED_LIES = 5


def findings(summary: Summary) -> list[str]:
    rules, draws = summary["mechanisms"], summary["draws"]
    where = "the first draw" if draws > 1 else "this profile"
    found = [
        f"On {where} {name} is manipulable: {counted(rule['lies_found'], 'agent')} of "
        f"{summary['agents']:,} can gain. {_story(rule['witness'])}"
        for name, rule in rules.items()
        if rule["witness"]
    ]
    for verdict, words in (
        ("strategyproof", "nobody gains by lying alone under"),
        ("undecided", "a partial search found no lie, which leaves undecided"),
    ):
        if names := [name for name, rule in rules.items() if rule["verdict"] == verdict]:
            found.append(f"On {where} {words} {listing(names)}.")
    if summary["itemwise"] and rules["erm"]["verdict"] == "strategyproof":
        found.append(
            "These concepts decide each item on its own, so no lie pays even under erm. To see "
            "manipulation, limit the choice: give a pool of labelings in concepts.path."
        )
    for name, rule in rules.items():
        if draws > 1 and rule["manipulable_share"]:
            share = percent(rule["manipulable_share"])
            found.append(f"{name} is manipulable in {share} of {draws:,} draws.")
        groups = [c["witness"] for c in rule["coalitions"].values() if c["witness"]]
        if groups and not rule["witness"]:
            found.append(f"Under {name} a coalition can gain together. {_story(groups[0])}")
    return [*found, *_conclusion(summary)]


def _story(witness: Summary) -> str:
    lies = " and ".join(
        f"{n} {lie}" for n, lie in zip(witness["names"], witness["lies"], strict=True)
    )
    gains = ", ".join(map(figure, witness["gains"]))
    cost = witness["cost_to_others"]
    others = f"{'lose' if cost >= 0 else 'gain'} {figure(abs(cost))}"
    return (
        f"If {lies}, the choice moves from “{witness['before']}” to “{witness['after']}”: a gain "
        f"of {gains}, while the others {others} on average."
    )


def _conclusion(summary: Summary) -> list[str]:
    rules, best = summary["mechanisms"], summary["best"]

    def leader(kind: str) -> str:
        ratio = rules[best[kind]]["ratios"][kind]
        tied = [n for n, rule in rules.items() if figure(rule["ratios"][kind]) == figure(ratio)]
        return f"under {kind}, {listing(tied)} ({ratio_words(ratio)})"

    leaders = "; ".join(map(leader, LYING))
    price = summary["price_of_truthfulness"]
    if price is None:
        cost = "No mechanism was shown to be safe from lies here, so no price can be given."
    elif price["ratio"] is not None and price["ratio"] < 1 + 1e-9:
        cost = f"Truthfulness is free here: {price['mechanism']} is safe from lies, and optimal."
    else:
        cost = (
            f"The price of truthfulness: the best mechanism that is safe from lies here is "
            f"{price['mechanism']}, whose risk is {ratio_words(price['ratio'])}."
        )
    return [f"The lowest risk: {leaders}.", cost]


def panels(summary: Summary) -> list[Panel]:
    rules, many = summary["mechanisms"], summary["draws"] > 1
    sizes = list(rules["erm"]["coalitions"])
    rows = [
        (
            name,
            rule["verdict"],
            rule["method"].removeprefix("theorem (").removesuffix(")"),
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
            figure(min(w["gains"])),
            figure(w["cost_to_others"]),
        )
        for name, rule in rules.items()
        for finding in (rule, *rule["coalitions"].values())
        for w in finding["witnesses"][:LISTED_LIES]
    ]
    if lies:
        columns = ("Mechanism", "Who", "The lie", "Gain", "Cost to others")
        note = "Each was replayed against honest reports. A coalition's gain is its least member's."
        made.append(Panel("The largest profitable lies", columns, lies, note, (0, 1, 2)))
    ratios = [
        (name, *map(figure, rule["ratios"].values()), figure(rule["bound"]))
        for name, rule in rules.items()
    ]
    note = f"Risk over the optimum, on {counted(summary['draws'], 'draw')}."
    columns = ("Mechanism", *rules["erm"]["ratios"], "Bound if truthful")
    return [*made, Panel("Ratio under each kind of play", columns, ratios, note)]
