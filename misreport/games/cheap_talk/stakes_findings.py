"""Profit and approvals in sentences and tables, in the scenario's own words."""

from collections.abc import Mapping
from typing import Any

from misreport.base.errors import listing
from misreport.base.metrics import brief, percent
from misreport.base.tables import Panel
from misreport.games.cheap_talk.decisions import MATERIAL
from misreport.games.cheap_talk.metrics import METRICS
from misreport.games.cheap_talk.stakes import SupplierWorth, Wish
from misreport.sim.findings import Summary
from misreport.sim.summaries import from_json

SHOWN = ("profit", "approval_rate", "bad_rate", "extra_approvals")
WAYS = {
    "naive": "Honest, and believed",
    "exploited": "Exaggerated, and believed",
    "strategic": "In equilibrium",
    "babbling": "Ignored",
}


def players(summary: Summary) -> tuple[str, str]:
    """What the scenario calls its users and its learner."""
    return summary["players"]["users"], summary["players"]["learner"]


def earnings(means: Summary) -> str:
    return f"earns {brief(means['profit'])} per application"


def worth_findings(summary: Summary) -> list[str]:
    """Whether the suppliers know anything that the pooled model does not."""
    if "suppliers" not in summary:
        return []
    about = from_json(SupplierWorth, summary["suppliers"])
    worth, in_profit = about.worth, about.measure == "profit"
    mean, low, high = (
        brief((end or 0) * (1 if in_profit else 100)) for end in (worth.mean, worth.low, worth.high)
    )
    if about.worth_asking:
        verdict = "worth"
    elif (worth.high or 0) > MATERIAL * abs(about.pooled):
        verdict = "not shown to be worth"
    else:
        verdict = "not worth"
    finding = (
        f"{'On these generated conditions, the' if about.kind == 'generated' else 'The'} reports "
        f"of {players(summary)[0]} are {verdict} asking for: "
        f"{'without noise, ' if about.noisy else ''}their own models add {mean} "
        f"{'per application' if in_profit else 'points of accuracy'} "
        f"(95% interval {low} to {high}) to the "
        f"{(brief if in_profit else percent)(about.pooled)} of one model trained on all their rows."
    )
    if not about.worth_asking and worth.side > 0:
        finding += f" That may be a gain of under {MATERIAL:.0%}."
    if not about.worth_asking and about.kind == "samples":
        finding += " They are samples of one table; set prior.by to the column that names them."
    return [finding]


def _wish_panel(wish: Wish) -> Panel:
    where = " and ".join(
        f"{column} is {' or '.join(map(str, value)) if isinstance(value, list) else value}"
        for column, value in wish.where.items()
    )
    whose = "The learner's" if wish.side == "learner" else "The"
    title = f"{whose} wish for approvals" + (where and f" where {where}")
    parts = (f"{brief(size, signed=True)} on {name}" for name, size in wish.mainly.items())
    note = f"The bias is {listing(parts, 3) or '0'}. Moves are on held-out rows, from it alone."
    if wish.overridden:
        note += " Some groups or events have a bias of their own instead."
    return Panel.of(title, [wish], note=note)


def stakes_panels(summary: Summary) -> list[Panel]:
    """For a run or a solution."""
    headings = [METRICS[name].heading for name in SHOWN]

    def rows(parts: Mapping[str, Summary]) -> list[Any]:
        return [(key, *(METRICS[n].show(part[n]) for n in SHOWN)) for key, part in parts.items()]

    panels = []
    if "ways" in summary:
        ways = {WAYS[way]: means for way, means in summary["ways"].items()}
        note = "On each supplier's own held-out rows: "
        note += (
            "averaged over sampled noise." if summary["noise"] else "exact means over suppliers."
        )
        panels.append(Panel("Profit and approvals", ("Reports", *headings), rows(ways), note))
    when = " in equilibrium" if "ways" in summary else ""
    for column, parts in summary.get("segments", {}).items():
        panels.append(Panel(f"By {column}{when}", (column, *headings), rows(parts)))
    if "asked" in summary:
        panels.append(_wish_panel(from_json(Wish, summary["asked"])))
    return panels
