"""A vote's or a labeling's solution in sentences and tables."""

from typing import Any

from misreport.base.errors import listing
from misreport.base.metrics import MISSING, known, number_text, percent
from misreport.base.tables import Panel
from misreport.games.committee.metrics import METRICS, knows_optimum
from misreport.games.committee.wording import (
    FITTED,
    introduced,
    loss_of,
    quality_words,
    ratio_words,
)
from misreport.sim.conclusions import leaders

Summary = dict[str, Any]
LARGEST_SAMPLE = 2**20  # that is tried


def best_of(summary: Summary, proved: bool) -> list[str]:
    """The mechanisms that do best, of all or of those that are proved strategyproof."""
    rules = {n: rule for n, rule in summary["mechanisms"].items() if rule["theorem"] or not proved}
    key = "accuracy" if "accuracy" in summary["mechanisms"]["erm"] else "risk"
    return leaders(METRICS[key], {name: rule[key] for name, rule in rules.items()})


def best_proved_words(summary: Summary) -> str:
    name, *tied = best_of(summary, proved=True)
    level = f", level with {listing(tied)}" if tied else ""
    quality = quality_words(summary["mechanisms"][name], summary, beside_best=False)
    return (
        f"Of the mechanisms under which no lie pays, {introduced(name)} does best{level}: {quality}"
    )


def findings(summary: Summary) -> list[str]:
    rules, found = summary["mechanisms"], []
    if "accuracy" in rules["erm"]:
        best = best_of(summary, proved=False)
        found.append(
            f"If everyone is truthful, the best accuracy is {percent(rules[best[0]]['accuracy'])}, "
            f"under {listing(map(introduced, best))}."
        )
    least = loss_of(summary).suffered(summary["optimal_risk"])
    where = "On this draw of" if summary["generated"] else "For these"
    where += f" {summary['agents']:,} {summary['players']['labelers']}"
    if not knows_optimum(rules["erm"]):
        best = best_of(summary, proved=False)
        quality = quality_words(rules[best[0]], summary, beside_best=False)
        return [
            *found,
            f"{where}, {FITTED} is “{summary['optimal_concept']}”, which {least}. If everyone is "
            f"truthful, the best result comes from {listing(map(introduced, best))}: {quality}.",
            "With this concept class a lie may pay under any mechanism. `misreport audit` looks "
            "for one.",
        ]
    found.append(
        f"{where}, the best choice is “{summary['optimal_concept']}”, which {least}. "
        f"If everyone is truthful, {introduced('erm')} finds it. {best_proved_words(summary)}."
    )
    proved = rules[name := best_of(summary, proved=True)[0]]
    worst = f", and never over {number_text(proved['bound'])} times the optimum"
    risk = ratio_words(proved["ratio"], proved)
    found.append(f"Under {name} the risk is {risk}{worst * known(proved['bound'])}.")
    if sizes := summary.get("sampling"):
        found.append(
            "All this is for a mechanism that sees the whole population. This scenario shows it "
            f"samples of {sizes['size']:,}, on which those bounds and proofs need not hold."
        )
        enough = f"{sizes['enough']:,}" if sizes["enough"] else f"over {LARGEST_SAMPLE:,}"
        found.append(
            f"For ε = {sizes['epsilon']:g} the theorems ask for at least "
            f"{min(sizes['theorems'].values()):,} samples; in simulation {enough} bring "
            f"{sizes['mechanism']} within ε of its risk on the whole population."
        )
    return found


def panels(summary: Summary) -> list[Panel]:
    rules = summary["mechanisms"]
    scored, is_exact = "accuracy" in rules["erm"], knows_optimum(rules["erm"])
    risks = ("risk", "ratio", "bound") if is_exact else ("risk",)
    rows = [
        (
            name,
            *([percent(rule["accuracy"])] if scored else []),
            *(number_text(rule[key]) for key in risks),
            percent(rule["lottery"][0]["chance"]),
            rule["lottery"][0]["concept"],
        )
        for name, rule in rules.items()
    ]
    columns = (
        "Mechanism",
        *(METRICS[name].heading for name in (*["accuracy"] * scored, *risks)),
        "Chance",
        "Likeliest choice",
    )
    note = "Exact expectations over each lottery."
    note += " The bound is the worst ratio for these weights." * is_exact
    note += " Nothing here is sampled." * ("sampling" in summary)
    made = [Panel("Under truthful reports", columns, rows, note, (0, len(columns) - 1))]
    if sizes := summary.get("sampling"):
        needed = {
            **sizes["theorems"],
            "Enough in simulation": sizes["enough"],
            "This scenario": sizes["size"],
        }
        listed = [(source, f"{size:,}" if size else MISSING) for source, size in needed.items()]
        note = "Sizes that rest on the VC dimension omit constants, so they are indicative."
        made.append(
            Panel(f"Sample sizes for ε = {sizes['epsilon']:g}", ("Source", "Size"), listed, note)
        )
    return made
