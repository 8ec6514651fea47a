"""An audit of mechanisms in sentences and tables."""

from collections.abc import Iterable
from typing import Any

from misreport.base.errors import counted, listing
from misreport.base.metrics import number_text, percent
from misreport.base.tables import Panel
from misreport.games.committee.metrics import METRICS, knows_optimum
from misreport.games.committee.wording import (
    FITTED,
    HOW_THEY_LIE,
    LYING,
    Loss,
    introduced,
    loss_of,
    ratio_words,
)
from misreport.sim.conclusions import leaders

Summary = dict[str, Any]
LISTED_LIES = 5


def findings(summary: Summary) -> list[str]:
    rules, draws = summary["mechanisms"], summary["draws"]
    where = f"all {draws:,} draws" if draws > 1 else "this profile"
    loss, everyone = loss_of(summary), f"{summary['agents']:,} {summary['players']['labelers']}"
    found = []
    for name, rule in rules.items():
        if lie := rule["witness"]:
            pays = f"On this profile, lying pays under {introduced(name)}"
            if draws > 1:
                share = "at least " * bool(rule["undecided_share"]) + percent(
                    rule["manipulable_share"]
                )
                pays = (
                    f"Under {introduced(name)} a lie pays in {share} "
                    f"of {draws:,} draws. In draw {lie['draw']:,}, it pays"
                )
            found.append(
                f"{pays} for {rule['lies_found']:,} of the {everyone}. {_story(lie, loss)}"
            )
    for name, rule in rules.items():
        groups = [c["witness"] for c in rule["coalitions"].values() if c["witness"]]
        if groups and not rule["witness"]:
            when = f", as in draw {groups[0]['draw']:,}" if draws > 1 else ""
            story = _story(groups[0], loss)
            found.append(f"Under {introduced(name)} a coalition can gain together{when}. {story}")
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
    return f"no gain for a lone liar, nor for a coalition of up to {largest}"


def _conclusion(summary: Summary) -> list[str]:
    rules, price = summary["mechanisms"], summary["price_of_truthfulness"]

    def leader(kind: str) -> str:
        best = leaders(
            METRICS["ratio"], {name: rule["ratios"][kind] for name, rule in rules.items()}
        )
        ratio = ratio_words(rules[best[0]]["ratios"][kind], summary)
        return f"{listing(best)} ({ratio}) if they {HOW_THEY_LIE[kind]}"

    lowest = f"The lowest risk comes from {', and from '.join(map(leader, LYING))}."
    if price is None:
        return [lowest, f"No mechanism was shown to leave {_scope(summary)}, so there is no price."]
    name, ratios = price["mechanism"], rules[price["mechanism"]]["ratios"]
    cost = (
        f"The price of truthfulness: of the mechanisms that leave {_scope(summary)}, {name} has "
        f"the lowest risk, which is {ratio_words(price['ratio'], summary)}."
    )
    if number_text(ratios["exaggerate"]) != number_text(ratios["truthful"]):
        cost += (
            f" Lies told together still move it: if all exaggerate, the risk under {name} is "
            f"{ratio_words(ratios['exaggerate'], summary)}."
        )
    return [lowest, cost]


def lies_by_size(rule: Summary) -> list[list[Summary]]:
    """Each lie once, though a larger coalition's verdict may rest on a smaller one's lie."""
    searches = enumerate((rule, *rule["coalitions"].values()), start=1)
    return [[w for w in found["witnesses"] if len(w["names"]) == size] for size, found in searches]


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
    columns = ("Mechanism", "Alone", "Shown by", *(f"Coalitions of up to {size}" for size in sizes))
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
        for witnesses in lies_by_size(rule)
        for w in witnesses[:LISTED_LIES]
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
    is_exact = knows_optimum(summary)
    ratios = [
        (name, *map(number_text, [*rule["ratios"].values(), *[rule["bound"]] * is_exact]))
        for name, rule in rules.items()
    ]
    yardstick = "the optimum" if is_exact else f"that of {FITTED}"
    note = f"Risk over {yardstick}, on {counted(summary['draws'], 'draw')}."
    columns = ("Mechanism", *rules["erm"]["ratios"], *[METRICS["bound"].label] * is_exact)
    return [*made, Panel("Ratio under each kind of play", columns, ratios, note)]
