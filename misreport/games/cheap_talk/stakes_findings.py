"""Profit and approvals in sentences and tables, in the scenario's own words."""

from collections.abc import Mapping
from typing import Any

from misreport.base.errors import listing
from misreport.base.metrics import Metric, brief, percent
from misreport.base.tables import Panel
from misreport.games.cheap_talk.lending.approvals import segment_words
from misreport.games.cheap_talk.lending.standouts import FALSE_ALARMS, Outcomes
from misreport.games.cheap_talk.metrics import METRICS
from misreport.games.cheap_talk.stakes import MATERIAL, SupplierWorth, Wish
from misreport.sim.findings import Summary
from misreport.sim.intervals import Estimate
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
    """Whether the suppliers know anything that the learner's own history does not tell."""
    if "suppliers" not in summary:
        return []
    about, (users, learner) = from_json(SupplierWorth, summary["suppliers"]), players(summary)
    show, unit = (brief, " per application") if about.measure == "profit" else (percent, "")
    unaided, worth = about.no_reports or 0.0, about.worth
    if about.are_known:
        return [
            f"One model of all {users} gets {show(about.pooled)}{unit}, and allowing for whose row "
            f"it is gets {show(unaided)}. Reports could add only what has changed since; to "
            "measure that, name a column of periods in prior.time."
        ]
    if about.worth_asking:
        verdict = "worth"
    elif worth.high is None or worth.high > MATERIAL * abs(unaided):
        verdict = "not shown to be worth"
    else:
        verdict = "not worth"
    mean, low, high = (show(end or 0) for end in (worth.mean, worth.low, worth.high))
    doubt = (
        "too few periods for an interval" if worth.low is None else f"95% interval {low} to {high}"
    )
    finding = (
        f"{'On these generated conditions, honest' if about.kind == 'generated' else 'Honest'} "
        f"reports from {users} are {verdict} asking for: {'without noise, ' if about.noisy else ''}"
        f"they add {mean}{unit or ' of accuracy'} ({doubt}) to the "
        f"{show(unaided)} that {learner} gets from its own history."
    )
    if not about.worth_asking and worth.side > 0:
        finding += f" That may be a gain of under {MATERIAL:.0%}."
    if not about.worth_asking and about.kind == "samples":
        finding += " They are samples of one table; set prior.by to the column that names them."
    return [finding]


def outcomes_words(summary: Summary) -> str:
    """Whether the table's own outcomes can be believed, to end the answer."""
    if not (outcomes := summary.get("suppliers", {}).get("outcomes")):
        return ""
    each = {name: from_json(Outcomes, entry) for name, entry in outcomes.items()}
    if next(iter(each.values())).verified is None:
        named = [f"“{name}”" for name in each if each[name].stands_out]
        if not named:
            return (
                "No supplier stands out, though without verified outcomes fraud and a good market "
                "look alike."
            )
        return (
            f"There are more good rows than expected at {listing(named, 5)}; without verified "
            "outcomes (prior.verified), fraud and a good market look alike."
        )
    wrong = {name: (one.overstated or 0) + (one.understated or 0) for name, one in each.items()}
    worst = sorted(filter(wrong.get, wrong), key=lambda name: -(each[name].overstated or 0))
    if not worst:
        return "Every verified outcome agrees with the one reported."
    counts = (f"“{name}” ({wrong[name]:,} of {each[name].verified:,})" for name in worst)
    return f"Reported outcomes differ from the verified ones at {listing(counts, 5)}."


def outcomes_panels(about: SupplierWorth | None) -> list[Panel]:
    if about is None or not about.outcomes:
        return []
    note = (
        "Expected by the model of all suppliers. Where none differs, anyone stands out in at most "
        f"{FALSE_ALARMS:.0%} of tables."
    )
    return [Panel.of("Good rows by supplier", about.outcomes, "Supplier", note).shortened(10)]


def _wish_panel(wish: Wish) -> Panel:
    where = segment_words(wish.where)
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
        return [(key, *(_cell(part[n], METRICS[n]) for n in SHOWN)) for key, part in parts.items()]

    panels = []
    if "ways" in summary:
        ways = {WAYS[way]: each for way, each in summary.get("intervals", summary["ways"]).items()}
        note = "On each supplier's own held-out rows" + (
            ", ± 95% intervals" if "intervals" in summary else ""
        )
        note += ", averaged over sampled noise." if summary["noise"] else "."
        panels.append(Panel("Profit and approvals", ("Reports", *headings), rows(ways), note))
    when = " in equilibrium" if "ways" in summary else ""
    for column, parts in summary.get("segments", {}).items():
        panels.append(Panel(f"By {column}{when}", (column, *headings), rows(parts)))
    if "asked" in summary:
        panels.append(_wish_panel(from_json(Wish, summary["asked"])))
    about = summary.get("suppliers")
    return panels + outcomes_panels(about and from_json(SupplierWorth, about))


def _cell(value: Any, metric: Metric) -> str:
    return Estimate(**value).show(metric) if isinstance(value, Mapping) else metric.show(value)
