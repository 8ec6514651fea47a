"""Profit and approvals in sentences and tables, in the scenario's own words."""

from collections.abc import Mapping
from typing import Any

from misreport.base.errors import listing
from misreport.base.metrics import brief, percent
from misreport.base.tables import Panel
from misreport.games.cheap_talk.decisions import MATERIAL
from misreport.games.cheap_talk.metrics import METRICS
from misreport.mechanisms.remedies import UNAIDED
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.intervals import Estimate
from misreport.sim.learner_findings import commitment_words
from misreport.sim.remedies import REMEDY_ARM, remedy_named, remedy_played
from misreport.sim.summaries import ComparisonSummary

Summary = Mapping[str, Any]
MOST_SD = 100  # past which suppliers hardly differ, and the unit says nothing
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
    return (
        f"earns {brief(means['profit'])} per application "
        f"and approves {percent(means['approval_rate'])}"
    )


def extra_approvals(means: Summary, summary: Summary) -> str:
    """Who is approved that otherwise would not be."""
    if not means["extra_approvals"]:
        return "Nobody is approved whom an honest model would refuse."
    return (
        f"{percent(means['extra_approvals'])} of applications are approved that an honest model "
        f"would refuse; {percent(means['extra_bad_rate'])} of those are bad, where approving pays "
        f"only below {percent(1 - summary['stakes']['threshold'])}."
    )


def profit_gap(gap: Estimate, other: str) -> str:
    if not gap.side:
        return f"not clearly more or less than {other}"
    return f"{brief(abs(gap.mean or 0))} {'more' if gap.side > 0 else 'less'} than {other}"


def _answer(comparison: ComparisonSummary, summary: Summary) -> str:
    """What lying costs, and which way of meeting it earns most."""
    arms, (users, learner), remedy = comparison.by_name, players(summary), remedy_played(summary)
    ways = {
        "strategic": "in equilibrium",
        "babbling": "by ignoring them",
        "exploited": "by believing them",
    }
    if remedy and remedy not in UNAIDED:
        ways[REMEDY_ARM] = f"with the remedy {remedy}"
    best, second, *_ = sorted(ways, key=lambda way: -arms[way].means["profit"])
    honest, wary, most = (brief(arms[way].means["profit"]) for way in ("naive", "strategic", best))
    opening = (
        f"With honest {users}, {learner} {earnings(arms['naive'].means)}. "
        f"If they may lie, then in equilibrium it earns {wary}."
    )
    if most == wary:
        return f"{opening} No other way that was tried earns more."
    doubt = "" if arms[best].versus[second].side else f", if not clearly better than {ways[second]}"
    gap = profit_gap(arms[best].versus["naive"], "under honesty")
    gap = "as it does under honesty" if most == honest else f"which is {gap}"
    answer = f"{opening} It does best {ways[best]}{doubt}: it earns {most}, {gap}."
    if remedy and best == REMEDY_ARM:
        answer += f" Under {remedy}, {commitment_words(remedy, learner)}"
    return answer


def comparison_findings(comparison: ComparisonSummary, summary: Summary) -> list[str]:
    arms, (users, learner) = comparison.by_name, players(summary)

    def against(name: str, other: str, words: str) -> str:
        return profit_gap(arms[name].versus[other], words)

    naive, exploited, strategic, babbling = (arms[name].means for name in WAYS)
    own, arm = arms.get(AS_WRITTEN), comparison.label
    remedied = [
        f"{remedy_named(name, arm(REMEDY_ARM))} With {users} who "
        f"make the best of it, {learner} {earnings(arms[REMEDY_ARM].means)}; that profit is "
        f"{against(REMEDY_ARM, 'strategic', 'in equilibrium')}, and "
        f"{against(REMEDY_ARM, 'exploited', 'from believing the exaggerations')}. "
        "`misreport remedy` gives the rule."
        for name in filter(None, [remedy_played(summary)])
    ]
    # That asking is not worth it comes before all else.
    worth, is_worth_it = worth_findings(summary), summary["suppliers"]["worth_asking"]
    return [
        *([f"As written, {learner} {earnings(own.means)}."] if own else []),
        *([] if is_worth_it else worth),
        _answer(comparison, summary),
        f"With honest {users} ({arm('naive')}), {learner} {earnings(naive)}, over "
        f"{arms['naive'].rounds_covered}.",
        f"If {users} exaggerate and are believed ({arm('exploited')}), it {earnings(exploited)}; "
        f"that profit is {against('exploited', 'naive', 'under honesty')}. "
        + extra_approvals(exploited, summary),
        f"If both sides know the game ({arm('strategic')}), it {earnings(strategic)}; that profit "
        f"is {against('strategic', 'naive', 'under honesty')}, and "
        f"{against('strategic', 'exploited', 'from believing the exaggerations')}.",
        f"If it ignores the reports and gives all the average model ({arm('babbling')}), it "
        f"{earnings(babbling)}; that profit is "
        f"{against('babbling', 'strategic', 'in equilibrium')}.",
        *remedied,
        *(worth if is_worth_it else []),
        *asked_findings(summary),
        "The arms' intervals allow for which suppliers are drawn, but not for the chance in the "
        "table's held-out rows.",
    ]


def solved_findings(summary: Summary) -> list[str]:
    if "ways" not in summary:
        return [*worth_findings(summary), *asked_findings(summary)]
    (users, learner), ways = players(summary), summary["ways"]
    honest, believed, ignored = (
        brief(ways[w]["profit"]) for w in ("naive", "exploited", "babbling")
    )
    return [
        f"In equilibrium {learner} {earnings(summary)}. It would earn {honest} with honest "
        f"{users}, {believed} by believing their exaggerations, and {ignored} by ignoring them and "
        "giving all the average model.",
        *worth_findings(summary),
        *asked_findings(summary),
    ]


def worth_findings(summary: Summary) -> list[str]:
    """Whether the suppliers know anything that the pooled model does not."""
    if "suppliers" not in summary:
        return []
    about, (users, _) = summary["suppliers"], players(summary)
    worth, in_profit = about["worth"], about["measure"] == "profit"
    mean, low, high = (
        brief(worth[end]) if in_profit else f"{100 * worth[end]:.1f}".replace("-", "−")
        for end in ("mean", "low", "high")
    )
    unit = "per application" if in_profit else "points of accuracy"
    pooled = brief(about["pooled"]) if in_profit else percent(about["pooled"])
    gain = f"their own models add {mean} {unit} (95% interval {low} to {high}) to the {pooled} of "
    gain += "one model trained on all their rows"
    gain = "without noise, " * about["noisy"] + gain
    if about["worth_asking"]:
        generated = "On these generated conditions, the" if about["kind"] == "generated" else "The"
        return [f"{generated} reports of {users} are worth asking for: {gain}."]
    gain += f". That may be a gain of under {MATERIAL:.0%}" * (Estimate(**worth).side > 0)
    alike = " They are samples of one table; set prior.by to the column that names them."
    alike *= about["kind"] == "samples"
    shown = "shown to be " * (worth["high"] > MATERIAL * abs(about["pooled"]))
    return [f"The reports of {users} are not {shown}worth asking for: {gain}.{alike}"]


def asked_findings(summary: Summary) -> list[str]:
    if (asked := summary.get("asked")) is None:
        return []
    where = " and ".join(
        f"{column} is {' or '.join(map(str, value)) if isinstance(value, list) else value}"
        for column, value in asked["where"].items()
    )
    parts = (f"{brief(v, signed=True)} on {n}" for n, v in asked["mainly"].items())
    size = (
        f", or {abs(asked['sd']):.2f} prior standard deviations"
        if 0 < abs(asked["sd"] or 0) < MOST_SD
        else ""
    )
    others = "" if asked["outside"] is None else f", and the others' by {_points(asked['outside'])}"
    learners = asked["side"] == "learner"
    whose = "learner's " * learners
    return [
        f"The {whose}wish for {_points(asked['approvals'])} points of approvals"
        f"{where and f' where {where}'} is a bias of {listing(parts, 3) or '0'}{size}. "
        f"{'By itself' if learners else 'If believed,'} it moves "
        f"{'those ' * bool(where)}held-out approvals by {_points(asked['inside'])} points{others}."
        + " Some groups or events have a bias of their own instead."
        * asked["overridden"]
    ]


def _points(share: float) -> str:
    return percent(share, signed=True).removesuffix("%")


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
    when = " in equilibrium" * ("ways" in summary)
    for column, parts in summary.get("segments", {}).items():
        panels.append(Panel(f"By {column}{when}", (column, *headings), rows(parts)))
    return panels
