"""A comparison in sentences and tables. Every claim is read off the intervals."""

from typing import Any

from misreport.errors import counted, listing
from misreport.sim.arms import AS_WRITTEN, LYING, TALK_ARMS
from misreport.sim.intervals import side, with_margin
from misreport.sim.metrics import METRICS, MISSING, figure, headline, known, percent
from misreport.sim.results import Panel
from misreport.sim.wording import (
    HOW_THEY_LIE,
    information_words,
    leak_caveat,
    ratio_words,
    samples_panel,
)

Summary = dict[str, Any]
Arms = dict[str, Summary]
SHOWN = {
    "cheap-talk": (
        "user_utility",
        "learner_utility",
        "information",
        "approval_rate",
        "accuracy",
        "rmse",
    ),
    "committee": ("ratio", "bound", "accuracy", "liars", "outcome_changed"),
}


def compare_findings(summary: Summary) -> list[str]:
    arms = {arm["name"]: arm for arm in summary["arms"]}
    if not summary["usual_arms"]:
        findings = _own_arms(arms, summary["game"])
    else:
        findings = (_talk if summary["game"] == "cheap-talk" else _committee)(arms, summary)
    if summary["replications"] == 1:
        findings.append("One replication gives no intervals, so no difference counts as clear.")
    return findings


def _mean(arm: Summary, metric: str) -> Any:
    return arm["metrics"].get(metric, {}).get("mean")


def _stakes(arm: Summary, baseline: str) -> str:
    """Who gains and who loses in this arm."""
    sides = {name: side(group["difference"]) for name, group in arm["groups"].items()}
    parts = []
    for sign, verb, noun in ((1, "gains", "winners"), (-1, "loses", "losers")):
        names = [name for name in sides if sides[name] == sign]
        if len(names) == len(sides) > 1:
            parts.append(f"everyone {verb}")
        elif names:
            parts.append(
                f"the {noun} are {listing(names, 4)}" if names[1:] else f"“{names[0]}” {verb}"
            )
    return f"Compared with {baseline}, {'; '.join(parts) or 'no group clearly gains or loses'}."


def _talk(arms: Arms, summary: Summary) -> list[str]:
    naive, exploited, strategic, _ = (arms[name] for name in TALK_ARMS)
    learns = {name: information_words(_mean(arm, "information")) for name, arm in arms.items()}
    regret, approvals = _mean(naive, "user_regret"), ""
    unstable = f", but that is not stable: a user gains {figure(regret)} by lying" if regret else ""
    if known(_mean(exploited, "approval_rate")):
        before, after = (percent(_mean(arm, "approval_rate")) for arm in (naive, exploited))
        approvals = f"; approvals go from {before} to {after}"
    lost, blind = (figure(-_mean(arms[n], "learner_utility")) for n in ("exploited", "babbling"))
    verdicts = {1: "better than", 0: "no clear change from", -1: "worse than"}
    against = {name: verdicts[side(gap)] for name, gap in strategic["versus"].items()}
    return [
        f"With honest users (naive), the learner {learns['naive']}{unstable}.",
        f"If users exaggerate and are believed (exploited), the learner loses {lost}, against "
        f"{blind} if it ignored them{approvals}.",
        f"In equilibrium (strategic), the learner {learns['strategic']}. "
        + _stakes(strategic, "honesty"),
        f"For the learner, equilibrium is {against['babbling']} ignoring the reports (babbling), "
        f"and {against['exploited']} believing users who exaggerate by just their bias.",
        *leak_caveat(summary),
        *_accuracy_caveat(arms, summary),
    ]


def _accuracy_caveat(arms: Arms, summary: Summary) -> list[str]:
    key = next((key for key in ("accuracy", "rmse") if known(_mean(arms["naive"], key))), None)
    if key is None:
        return []
    metric, data = METRICS[key], summary["data"]
    best = max(
        arms, key=lambda name: metric.better * _mean(arms[name], key) - 1e-9 * (name != "naive")
    )
    if best == "naive":
        return []
    why = ", whose one model averages every sample of the same table" if best == "babbling" else ""
    caveat = f"{metric.label} is not what either side plays for, and it is best in {best}{why}."
    if key == "accuracy" and data["commonest_share"] > _mean(arms[best], key):
        caveat += f" Always giving the commonest answer scores {percent(data['commonest_share'])}"
        trade = ": these models weigh the classes equally, giving up accuracy to catch the rare one"
        caveat += f"{trade * bool(data['class_weight'])}."
    return [caveat]


def _ratio(arm: Summary) -> float:
    return _mean(arm, "ratio") if known(_mean(arm, "ratio")) else float("inf")


def _committee(arms: Arms, summary: Summary) -> list[str]:
    manipulated = {policy: arms[f"erm {policy}"] for policy in LYING}
    worst, findings = max(manipulated.values(), key=_ratio), []
    for policy, arm in manipulated.items():
        changed = _mean(arm, "outcome_changed")
        findings.append(
            f"Under erm, if agents {HOW_THEY_LIE[policy]}, lies change the outcome in "
            f"{percent(changed)} of rounds and the risk is {ratio_words(_mean(arm, 'ratio'))}."
            + (f" {_stakes(arm, 'honesty')}" if arm is worst and changed else "")
            + (
                " The lies are harmless, or cancel out."
                if _mean(arm, "liars") and not changed
                else ""
            )
        )
    rivals = [arm for name, arm in arms.items() if not name.startswith(("erm ", AS_WRITTEN))]
    best = min(rivals, key=lambda arm: (bool(_mean(arm, "liars")), _ratio(arm)))
    honesty = f"{percent(_mean(best, 'liars'))} lie" if _mean(best, "liars") else "nobody lies"
    findings.append(
        f"Of the other mechanisms {best['name']} does best: {honesty}, and the risk is "
        f"{ratio_words(_mean(best, 'ratio'))}.{_safer(best, rivals)}"
    )
    return [*findings, _advice(best)]


def _safer(best: Summary, rivals: list[Summary]) -> str:
    """The best on average may have a far worse worst case than another."""
    bounds = {arm["name"]: _mean(arm, "bound") for arm in rivals if known(_mean(arm, "bound"))}
    safest = min(bounds, key=bounds.__getitem__, default="")
    if best["name"] not in bounds or bounds[best["name"]] <= bounds[safest] + 1e-9:
        return ""
    own, least = figure(bounds[best["name"]]), figure(bounds[safest])
    return f" Its worst case is {own} times the optimum, against {least} for {safest}."


def _advice(best: Summary) -> str:
    name, signs = best["name"], {p: side(best["versus"][f"erm {p}"]) for p in LYING}
    wins, losses = (" or ".join(HOW_THEY_LIE[p] for p in LYING if signs[p] == s) for s in (-1, 1))
    if wins and losses:
        return (
            f"It depends on the lying: adopt {name} if agents {wins}, but keep erm if they "
            f"{losses}."
        )
    if wins:
        return (
            f"Adopt {name}: it beats erm if agents {wins}, and manipulated erm never clearly beats "
            "it."
        )
    if losses:
        virtues = {
            "truthful data": not _mean(best, "liars"),
            "a cap on the worst case": _mean(best, "bound"),
        }
        buys = " and ".join(virtue for virtue, held in virtues.items() if held)
        keep = f"For the lowest risk keep erm: it beats {name} even if agents {losses}."
        return f"{keep} What {name} buys is {buys}." if buys else keep
    return f"These runs show no clear difference in risk between {name} and manipulated erm."


def _own_arms(arms: Arms, game: str) -> list[str]:
    key, baseline = headline(game), next(iter(arms))
    metric, findings = METRICS[key], []
    for name, arm in arms.items():
        if game == "cheap-talk":
            state = f"the learner {information_words(_mean(arm, 'information'))}"
        else:
            state = (
                f"{percent(_mean(arm, 'liars'))} lie and the risk is {ratio_words(_mean(arm, key))}"
            )
        findings.append(
            f"In {name}, {state}. {'' if name == baseline else _stakes(arm, baseline)}".strip()
        )
    scored = [arm for arm in arms.values() if known(_mean(arm, key))]
    if len(scored) > 1:
        best = max(scored, key=lambda arm: metric.better * _mean(arm, key))
        level = [other for other, difference in best["versus"].items() if not side(difference)]
        tie = f", though not clearly ahead of {listing(level, 4)}" if level else ""
        findings.insert(0, f"By {metric.label.lower()}, {best['name']} does best{tie}.")
    return findings


def compare_panels(summary: Summary) -> list[Panel]:
    arms, baseline = summary["arms"], summary["baseline"]
    usual = SHOWN["cheap-talk" if summary["game"] == "cheap-talk" else "committee"]
    names = [name for name in usual if any(name in arm["metrics"] for arm in arms)]

    def table(title: str, part: str, keys: list[str], note: str) -> Panel:
        signed = part == "differences"
        rows = [
            (arm["name"], *(_cell(arm[part], key, signed) for key in keys))
            for arm in (arms[1:] if signed else arms)
        ]
        headings = (f"{METRICS[key].label} ({METRICS[key].unit})" for key in keys)
        return Panel(title, ("Arm", *headings), rows, note)

    size = (
        f"{counted(summary['replications'], 'replication')} of "
        f"{counted(summary['rounds'], 'round')}"
    )
    panels = [table("Arms", "metrics", names, f"Means ± 95% intervals over {size}.")]
    if len(arms) > 1:
        changing = [name for name in names if name != "bound"]
        note = "Paired: within a replication, all arms face the same private data."
        panels.append(table(f"Differences from {baseline}", "differences", changing, note))
        if len(arms[0]["groups"]) > 2:
            panels.append(_groups(arms, baseline))
    return panels + ([samples_panel(summary)] if "held_out" in summary else [])


def _cell(estimates: Summary, key: str, signed: bool) -> str:
    return with_margin(METRICS[key], estimates[key], signed) if key in estimates else MISSING


def _groups(arms: list[Summary], baseline: str) -> Panel:
    def cell(arm: Summary, group: str) -> str:
        difference = arm["groups"].get(group, {}).get("difference")
        if difference is None or not known(difference["mean"]):
            return MISSING
        text = (
            f"{difference['mean']:+.2g}".replace("-", "−", 1)
            if abs(difference["mean"]) > 1e-12
            else "0"
        )
        return text + ("*" if side(difference) else " ")

    rows = [(group, *(cell(arm, group) for arm in arms[1:])) for group in arms[0]["groups"]]
    note = f"The change in each group's utility from {baseline}. * The 95% interval excludes 0."
    return Panel(
        "Who gains and who loses", ("Group", *(arm["name"] for arm in arms[1:])), rows, note
    )
