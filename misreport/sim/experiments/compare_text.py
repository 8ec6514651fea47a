"""A comparison in sentences and tables. Every claim is read off the intervals."""

from typing import Any

from misreport.errors import counted, listing
from misreport.sim.arms import AS_WRITTEN, LYING, TALK_ARMS
from misreport.sim.conclusions import (
    bound_applies,
    leaders,
    rounds_words,
    score,
    span_of,
)
from misreport.sim.intervals import side, with_margin
from misreport.sim.metrics import METRICS, MISSING, figure, known, percent
from misreport.sim.results import Panel
from misreport.sim.wording import (
    HOW_THEY_LIE,
    information_words,
    leak_caveat,
    quality_words,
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
    "committee": ("accuracy", "ratio", "bound", "liars", "outcome_changed"),
}


def compare_findings(summary: Summary) -> list[str]:
    arms = {arm["name"]: arm for arm in summary["arms"]}
    if not summary["usual_arms"]:
        findings = _own_arms(arms, summary)
    else:
        findings = (_talk if summary["game"] == "cheap-talk" else _committee)(arms, summary)
    if mixed := [name for name, arm in arms.items() if arm["events_in_means"]]:
        findings.append(f"The means of {listing(mixed, 4)} mix play before and after an event.")
    if summary["replications"] == 1:
        findings.append("One replication gives no intervals, so no difference counts as clear.")
    return findings


def _mean(arm: Summary, metric: str) -> Any:
    return arm["metrics"].get(metric, {}).get("mean")


def _bound(arm: Summary) -> float | None:
    """None where the arm's play is not what the theorem assumes."""
    means = {name: _mean(arm, name) for name in ("bound", "liars", "outcome_changed")}
    return means["bound"] if bound_applies(means) else None


def _rounds(arm: Summary) -> str:
    return rounds_words(span_of(arm))


def _quality(arm: Summary) -> str:
    return quality_words(_mean(arm, "ratio"), _mean(arm, "accuracy"))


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
    named = {name: name + ", as written" * (name == summary["as_written"]) for name in arms}
    return [
        *([_talk_as_written(arms[AS_WRITTEN])] if AS_WRITTEN in arms else []),
        f"With honest users ({named['naive']}), the learner {learns['naive']} over "
        f"{_rounds(naive)}{unstable}.",
        f"If users exaggerate and are believed ({named['exploited']}), the learner loses {lost}, "
        f"against {blind} if it ignored them{approvals}.",
        f"In equilibrium ({named['strategic']}), the learner {learns['strategic']}. "
        + _stakes(strategic, "honesty"),
        f"For the learner, equilibrium is {against['babbling']} ignoring the reports "
        f"({named['babbling']}), and {against['exploited']} believing users who exaggerate by "
        "just their bias.",
        *leak_caveat(summary),
        *_accuracy_caveat(arms, summary),
    ]


def _talk_as_written(arm: Summary) -> str:
    signs = {name: side(arm["versus"][name]) for name in TALK_ARMS}
    standing = [
        f"{words} {listing(names)}"
        for sign, words in ((1, "better than"), (0, "not clearly unlike"), (-1, "worse than"))
        if (names := [name for name in signs if signs[name] == sign])
    ]
    return (
        f"As written, over {_rounds(arm)}, the learner "
        f"{information_words(_mean(arm, 'information'))} and loses "
        f"{figure(-_mean(arm, 'learner_utility'))}. For the learner that is {'; '.join(standing)}."
    )


def _accuracy_caveat(arms: Arms, summary: Summary) -> list[str]:
    key = next((key for key in ("accuracy", "rmse") if known(_mean(arms["naive"], key))), None)
    if key is None:
        return []
    metric, data = METRICS[key], summary["data"]
    best = leaders(key, {name: _mean(arm, key) for name, arm in arms.items()})[0]
    if best == "naive":
        return []
    why = ", whose one model averages every sample of the same table" if best == "babbling" else ""
    caveat = f"{metric.label} is not what either side plays for, and it is best in {best}{why}."
    if key == "accuracy" and data["commonest_share"] > _mean(arms[best], key):
        caveat += f" Always giving the commonest answer scores {percent(data['commonest_share'])}"
        trade = ": these models weigh the classes equally, giving up accuracy to catch the rare one"
        caveat += f"{trade * bool(data['class_weight'])}."
    return [caveat]


def _committee(arms: Arms, summary: Summary) -> list[str]:
    """The user's own play comes first, and then the most accurate arm where a truth is known."""
    key, own = summary["headline"], summary["as_written"]
    told = {f"erm {policy}": f"Under erm, if agents {HOW_THEY_LIE[policy]}" for policy in LYING}
    worst = leaders(key, {name: _mean(arms[name], key) for name in told}, last=True)[0]
    if own != "erm truthful":
        opening = "As written" if own == AS_WRITTEN else f"As written (the arm {own})"
        told = {own: opening, **{name: words for name, words in told.items() if name != own}}
    findings = [
        _lying(arms[name], opening, with_stakes=name in (own, worst))
        for name, opening in told.items()
    ]
    if key == "accuracy":
        findings.insert(own != "erm truthful", _best_arm(arms, key))
    rivals = {n: arm for n, arm in arms.items() if not n.startswith(("erm ", AS_WRITTEN))}
    honest = {name: arm for name, arm in rivals.items() if not _mean(arm, "liars")}
    tied = leaders(key, {name: _mean(arm, key) for name, arm in (honest or rivals).items()})
    best = arms[tied[0]]
    among = "the mechanisms under which nobody lies" if honest else "the other mechanisms"
    level = f" (level with {listing(tied[1:])})" if tied[1:] else ""
    findings.append(
        f"Of {among}, {best['name']} does best{level}: {_quality(best)}.{_safer(best, rivals)}"
    )
    lead = score(key, _mean(best, key))
    findings += [
        f"{name} does better still, though {percent(_mean(arm, 'liars'))} lie under it: "
        f"{_quality(arm)}."
        for name, arm in rivals.items()
        if name not in tied and score(key, _mean(arm, key)) > lead
    ]
    findings.append(_advice(best, key))
    if own == AS_WRITTEN:
        findings.append(
            "That advice is for agents who all play those ways. To try each mechanism against "
            "the agents as written, sweep with --vary mechanism=A,B."
        )
    return findings


def _lying(arm: Summary, opening: str, with_stakes: bool) -> str:
    liars, changed = _mean(arm, "liars"), _mean(arm, "outcome_changed")
    if not liars:
        return f"{opening}, nobody lies in {_rounds(arm)}; {_quality(arm)}."
    if not changed:
        return f"{opening}, lies change no outcome in {_rounds(arm)}; {_quality(arm)}."
    stakes = f" {_stakes(arm, 'honesty')}" if with_stakes else ""
    return (
        f"{opening}, lies change the outcome in {percent(changed)} of {_rounds(arm)}; "
        f"{_quality(arm)}.{stakes}"
    )


def _safer(best: Summary, rivals: Arms) -> str:
    """The best on average may have a far worse worst case than another."""
    bounds = {name: bound for name, arm in rivals.items() if (bound := _bound(arm))}
    safest = min(bounds, key=bounds.__getitem__, default="")
    if best["name"] not in bounds or bounds[best["name"]] <= bounds[safest] + 1e-9:
        return ""
    own, least = figure(bounds[best["name"]]), figure(bounds[safest])
    return f" Its worst case is {own} times the optimum, against {least} for {safest}."


def _advice(best: Summary, key: str) -> str:
    name, measure = best["name"], "accuracy" if key == "accuracy" else "risk"
    signs = {p: METRICS[key].better * side(best["versus"][f"erm {p}"]) for p in LYING}
    wins, losses = (" or ".join(HOW_THEY_LIE[p] for p in LYING if signs[p] == s) for s in (1, -1))
    if wins and losses:
        return (
            f"It depends on the lying: adopt {name} if agents {wins}, but keep erm if they "
            f"{losses}."
        )
    if wins:
        return (
            f"Adopt {name}: it beats erm on {measure} if agents {wins}, and manipulated erm never "
            "clearly beats it."
        )
    if losses:
        virtues = {
            "truthful data": not _mean(best, "liars"),
            "a cap on the worst case": _bound(best),
        }
        buys = " and ".join(virtue for virtue, held in virtues.items() if held)
        aim = "best accuracy" if key == "accuracy" else "lowest risk"
        keep = f"For the {aim} keep erm: it beats {name} even if agents {losses}."
        unclear = [HOW_THEY_LIE[p] for p in LYING if not signs[p]]
        keep += "".join(f" If they {how}, neither is clearly ahead." for how in unclear)
        return f"{keep} What {name} buys is {buys}." if buys else keep
    return f"These runs show no clear difference in {measure} between {name} and manipulated erm."


def _best_arm(arms: Arms, key: str) -> str:
    best = arms[leaders(key, {name: _mean(arm, key) for name, arm in arms.items()})[0]]
    level = [other for other, difference in best["versus"].items() if not side(difference)]
    tie = f", though not clearly ahead of {listing(level, 4)}" if level else ""
    value = f" ({percent(_mean(best, key))})" if key == "accuracy" else ""
    return f"By {METRICS[key].label.lower()}, {best['name']} does best{value}{tie}."


def _own_arms(arms: Arms, summary: Summary) -> list[str]:
    key, baseline, findings = summary["headline"], summary["baseline"], []
    for name, arm in arms.items():
        if summary["game"] == "cheap-talk":
            state = f"the learner {information_words(_mean(arm, 'information'))}"
        else:
            state = f"{_quality(arm)}; {percent(_mean(arm, 'liars'))} lie"
        stakes = "" if name == baseline else f" {_stakes(arm, baseline)}"
        findings.append(f"In {name}, over {_rounds(arm)}, {state}.{stakes}")
    rivals = sum(known(_mean(arm, key)) for arm in arms.values()) > 1
    return [_best_arm(arms, key), *findings] if rivals else findings


def compare_panels(summary: Summary, rounds: str) -> list[Panel]:
    arms, baseline = summary["arms"], summary["baseline"]
    usual = SHOWN["cheap-talk" if summary["game"] == "cheap-talk" else "committee"]
    names = [name for name in usual if any(name in arm["metrics"] for arm in arms)]

    def table(title: str, part: str, keys: list[str], note: str) -> Panel:
        signed = part == "differences"
        rows = [
            (arm["name"], *(_cell(arm, part, key) for key in keys))
            for arm in (arms[1:] if signed else arms)
        ]
        headings = (f"{METRICS[key].label} ({METRICS[key].unit})" for key in keys)
        return Panel(title, ("Arm", *headings), rows, note)

    size = f"Means over {rounds}, ± 95% intervals over "
    size += f"{counted(summary['replications'], 'replication')}."
    unbounded = " A bound is shown only where its theorem applies." * ("bound" in names)
    panels = [table("Arms", "metrics", names, size + unbounded)]
    if len(arms) > 1:
        changing = [name for name in names if name != "bound"]
        note = f"Over {rounds}, and paired: in a replication all arms face the same private data."
        panels.append(table(f"Differences from {baseline}", "differences", changing, note))
        if len(arms[0]["groups"]) > 2:
            panels.append(_groups(arms, baseline, rounds))
    return panels + ([samples_panel(summary)] if "held_out" in summary else [])


def _cell(arm: Summary, part: str, key: str) -> str:
    if key not in arm[part] or (key == "bound" and _bound(arm) is None):
        return MISSING
    return with_margin(METRICS[key], arm[part][key], signed=part == "differences")


def _groups(arms: list[Summary], baseline: str, rounds: str) -> Panel:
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
    note = f"The change in each group's utility from {baseline}, over {rounds}. "
    note += "* The 95% interval excludes 0."
    return Panel(
        "Who gains and who loses", ("Group", *(arm["name"] for arm in arms[1:])), rows, note
    )
