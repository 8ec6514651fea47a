"""A run's summary in sentences and tables."""

from typing import Any

from misreport.errors import counted, listing
from misreport.sim.conclusions import bound_applies, rounds_words, span_of
from misreport.sim.metrics import METRICS, MISSING, figure, metrics_in, percent
from misreport.sim.results import Panel
from misreport.sim.wording import information_words, quality_words, samples_panel

Summary = dict[str, Any]
VERDICTS = {"settled": "settled", "cycled": "cycled", "neither": "neither settled nor cycled"}


def run_findings(summary: Summary) -> list[str]:
    findings = (_talk if summary["game"] == "cheap-talk" else _committee)(summary)
    if events := summary["events_in_means"]:
        findings.append(
            f"These means mix play before and after round {listing(events, 4)}. Set warmup = "
            f"{events[-1] - 1} to see only the play after it."
        )
    state = summary["convergence"]
    findings.append(f"Play {VERDICTS[state['verdict']]}: {state['how']}.")
    if summary["partial"]:
        findings.insert(0, f"This run is partial: it stopped after round {summary['rounds']:,}.")
    return findings


def _rounds(summary: Summary) -> str:
    return rounds_words(span_of(summary))


def shown_metric(summary: Summary, name: str) -> str:
    if name == "bound" and not bound_applies(summary):
        return MISSING
    return METRICS[name].show(summary.get(name))


def _mix(summary: Summary, noun: str) -> str:
    shares = {name: share for name, share in summary["policy_shares"].items() if share}
    ranked = sorted(shares, key=shares.__getitem__, reverse=True)
    parts = listing((f"{percent(shares[name])} {name}" for name in ranked), 4)
    when = "at the end " if summary["shares_changed"] else ""
    return (
        f"{counted(summary['agents'], noun)} ({when}{parts if ranked[1:] else f'all {ranked[0]}'})"
    )


def _talk(summary: Summary) -> list[str]:
    learners = listing(dict.fromkeys(summary["learners"].values()), 4)
    named = "" if summary["events_in_means"] else f" ({learners})"
    findings = [
        f"With {_mix(summary, 'user')}, the learner{named} "
        f"{information_words(summary['information'])} over {_rounds(summary)}. It loses "
        f"{figure(-summary['learner_utility'])} a round and a user "
        f"{figure(-summary['user_utility'])}."
    ]
    if "approval_rate" in summary:
        findings.append(
            f"On rows that no model trained on, the deployed models approve "
            f"{percent(summary['approval_rate'])} and get {percent(summary['accuracy'])} right."
        )
    if "user_regret" in summary:
        stable = summary["user_regret"] <= 1e-9 * abs(summary["user_utility"])
        findings.append(_regret("user", 0.0 if stable else summary["user_regret"], summary))
    return findings


def _regret(noun: str, regret: float, summary: Summary) -> str:
    exact = summary["exact_regret"]
    if regret:
        least = "" if exact else "at least "
        return f"Averaged over all {noun}s, a better report would gain {least}{figure(regret)}."
    if exact:
        content = f"no {noun} gains by changing only its own report in {_rounds(summary)}."
        settled = summary["convergence"]["verdict"] == "settled"
        return f"This is stable: {content}" if settled else f"Given the others' play, {content}"
    return f"A search found no better report for any {noun}; it was not complete."


def _committee(summary: Summary) -> list[str]:
    noun = "representative" if summary["game"] == "vote" else "labeler"
    steady = not summary["events_in_means"]
    rule, bound = f" under {summary['mechanism']}" * steady, summary["bound"]
    bounded = steady and bound_applies(summary) and bound > 1
    proven = f", against a proven bound of {figure(bound)}" if bounded else ""
    quality = quality_words(summary["ratio"], summary.get("accuracy"))
    findings = [f"With {_mix(summary, noun)}{rule}, over {_rounds(summary)} {quality}{proven}."]
    if summary["liars"]:
        findings.append(
            f"On average {percent(summary['liars'])} of them lie, and lies change the outcome in "
            f"{percent(summary['outcome_changed'])} of those rounds."
        )
    else:
        findings.append(f"Nobody lies in {_rounds(summary)}.")
    if "regret" in summary:
        findings.append(_regret(noun, summary["regret"], summary))
    chosen = summary["chosen"]
    how = f" with chance {percent(chosen['chance'])}" if chosen["chance"] < 1 else ""
    how += f", dictated by {chosen['dictator']}" if chosen["dictator"] else ""
    if chosen.get("unlabelled"):
        how += f", who gave no label to {counted(chosen['unlabelled'], 'item')}"
    right = f" It is {percent(chosen['accuracy'])} accurate." if "accuracy" in chosen else ""
    findings.append(f"The last round chose “{chosen['concept']}”{how}.{right}")
    return findings


def run_panels(summary: Summary) -> list[Panel]:
    rows = [
        (metric.label, shown_metric(summary, name), metric.unit, metric.meaning)
        for name in metrics_in(summary)
        for metric in [METRICS[name]]
    ]
    span = f"Means over {_rounds(summary)}"
    panels = [Panel(span, ("Metric", "Value", "Unit", "Meaning"), rows, words=(0, 2, 3))]
    if "held_out" in summary:
        panels.append(samples_panel(summary))
    if len(summary["groups"]) > 2:
        utilities = [(name, figure(utility)) for name, utility in summary["groups"].items()]
        panels.append(Panel("Utility by group", ("Group", "Utility"), utilities, f"{span}."))
    return panels
