"""A comparison in sentences and tables. Every claim is read off the intervals."""

from typing import Any

from misreport.errors import listing
from misreport.sim.arms import LYING, TALK_ARMS
from misreport.sim.experiments.run_text import information_words, ratio_words, samples_panel
from misreport.sim.intervals import side, with_margin
from misreport.sim.metrics import METRICS, MISSING, counted, figure, headline, known, percent
from misreport.sim.results import Panel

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
        findings = (_talk if summary["game"] == "cheap-talk" else _committee)(arms)
    if summary["replications"] == 1:
        findings.append("One replication gives no intervals, so no difference counts as clear.")
    return findings


def _mean(arm: Summary, metric: str) -> Any:
    return arm["metrics"].get(metric, {}).get("mean")


def _stakes(arm: Summary, baseline: str) -> str:
    """Who gains and who loses in this arm."""
    sides = {name: side(group["difference"]) for name, group in arm["groups"].items()}
    winners, losers = ([name for name in sides if sides[name] == sign] for sign in (1, -1))
    parts = [
        f"{what}: {'everyone' if len(names) == len(sides) > 1 else listing(names, 4)}"
        for what, names in (("better off", winners), ("worse off", losers))
        if names
    ]
    return f"Against {baseline}, {'; '.join(parts) or 'no group is clearly better or worse off'}."


def _talk(arms: Arms) -> list[str]:
    naive, exploited, strategic, _ = (arms[name] for name in TALK_ARMS)
    regret = _mean(naive, "user_regret")
    unstable = f", but it is not stable: a user gains {figure(regret)} by lying" if regret else ""
    findings = [
        f"With honest users (naive), the learner {information_words(_mean(naive, 'information'))}"
        f"{unstable}.",
        f"If users exaggerate and are believed (exploited), the learner loses "
        f"{figure(-_mean(exploited, 'learner_utility'))} and users lose "
        f"{figure(-_mean(exploited, 'user_utility'))}",
    ]
    if known(approved := _mean(exploited, "approval_rate")):
        was = percent(_mean(naive, "approval_rate"))
        findings[-1] += f"; approvals go from {was} to {percent(approved)}"
    findings[-1] += "."
    verdicts = {1: "better than", 0: "no clear change from", -1: "worse than"}
    babbling, believing = (
        verdicts[side(strategic["against"][n])] for n in ("babbling", "exploited")
    )
    findings += [
        "In equilibrium (strategic), the learner "
        f"{information_words(_mean(strategic, 'information'))}. "
        f"{_stakes(strategic, 'honesty')}",
        f"For the learner, equilibrium is {babbling} ignoring the reports (babbling), and "
        f"{believing} "
        "believing users who exaggerate by just their bias.",
    ]
    return findings


def _ratio(arm: Summary) -> float:
    return _mean(arm, "ratio") if known(_mean(arm, "ratio")) else float("inf")


def _committee(arms: Arms) -> list[str]:
    findings = []
    for policy, who in zip(LYING, ("lie only when it pays", "all exaggerate"), strict=True):
        arm = arms[f"erm {policy}"]
        findings.append(
            f"Under erm, if agents {who} ({policy}), lies change the outcome in "
            f"{percent(_mean(arm, 'outcome_changed'))} of rounds and the risk is "
            f"{ratio_words(_mean(arm, 'ratio'))}."
        )
    worst = max((arms[f"erm {policy}"] for policy in LYING), key=_ratio)
    if _mean(worst, "outcome_changed"):
        findings[LYING.index(worst["name"].removeprefix("erm "))] += " " + _stakes(worst, "honesty")
    rivals = [arm for name, arm in arms.items() if not name.startswith(("erm ", "as written"))]
    best = min(rivals, key=lambda arm: (bool(_mean(arm, "liars")), _ratio(arm)))
    honesty = f"{percent(_mean(best, 'liars'))} lie" if _mean(best, "liars") else "nobody lies"
    findings.append(
        f"Of the other mechanisms {best['name']} does best: {honesty}, and the risk is "
        f"{ratio_words(_mean(best, 'ratio'))}."
    )
    return [*findings, _advice(best)]


def _advice(best: Summary) -> str:
    name, signs = best["name"], {p: side(best["against"][f"erm {p}"]) for p in LYING}
    wins, losses = ([policy for policy in LYING if signs[policy] == sign] for sign in (-1, 1))
    if wins and losses:
        return (
            f"It depends on the lying: adopt {name} against {wins[0]}, but keep erm against "
            f"{losses[0]}."
        )
    if wins:
        return f"Adopt {name}: it beats erm under {' and '.join(wins)}, and is never clearly worse."
    if losses:
        return (
            f"For the lowest risk keep erm: even manipulated, it beats {name} under "
            f"{' and '.join(losses)}. What {name} buys is truthful data and a cap on the worst "
            "case."
        )
    return f"{name} and manipulated erm do not clearly differ in risk, so {name}'s honesty is free."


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
        level = [other for other, difference in best["against"].items() if not side(difference)]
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
    return panels + ([samples_panel(summary["solver"])] if summary.get("solver") else [])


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
