"""A vote's or a labeling's solution in sentences and tables."""

from typing import Any

from misreport.errors import counted
from misreport.sim.experiments.solve_committee import LARGEST_SAMPLE
from misreport.sim.metrics import MISSING, figure, known, percent
from misreport.sim.results import Panel
from misreport.sim.wording import ratio_words

Summary = dict[str, Any]


def findings(summary: Summary) -> list[str]:
    where = "On this draw of" if summary["generated"] else "For these"
    found = [
        f"{where} {counted(summary['agents'], 'agent')}, the best choice is "
        f"“{summary['optimal_concept']}”, with risk {figure(summary['optimal_risk'])}. "
        "erm finds it if everyone is truthful."
    ]
    proved = {name: rule for name, rule in summary["mechanisms"].items() if rule["theorem"]}
    name = min(proved, key=lambda name: proved[name]["risk"])
    bound = proved[name]["bound"]
    found.append(
        f"Of the strategyproof mechanisms {name} does best here: its risk is "
        f"{ratio_words(proved[name]['ratio'])}"
        + (f", and never over {figure(bound)} times it." if known(bound) else ".")
    )
    if sizes := summary.get("sampling"):
        enough = f"{sizes['enough']:,}" if sizes["enough"] else f"over {LARGEST_SAMPLE:,}"
        found.append(
            f"For ε = {sizes['epsilon']:g} the theorems ask for at least "
            f"{min(sizes['theorems'].values()):,} samples; in simulation {enough} bring "
            f"{sizes['mechanism']} within ε of its risk on the whole population."
        )
    return found


def panels(summary: Summary) -> list[Panel]:
    rules = summary["mechanisms"]
    scored = "accuracy" in rules["erm"]
    rows = [
        (
            name,
            *(figure(rule[key]) for key in ("risk", "ratio", "bound")),
            *([percent(rule["accuracy"])] if scored else []),
            percent(rule["lottery"][0]["chance"]),
            rule["lottery"][0]["concept"],
        )
        for name, rule in rules.items()
    ]
    columns = (
        "Mechanism",
        "Risk",
        "Ratio",
        "Bound",
        *["Accuracy"] * scored,
        "Chance",
        "Likeliest choice",
    )
    note = "Exact expectations over each lottery. The bound is the worst ratio for these weights."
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
