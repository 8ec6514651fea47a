"""The usual arms of a vote or a labeling in sentences. Every claim is read off the intervals."""

from misreport.errors import listing
from misreport.games.committee import CommitteeGame
from misreport.games.committee.metrics import METRICS, bound_applies
from misreport.games.committee.wording import HOW_THEY_LIE, LYING, quality_words
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.conclusions import leaders, score
from misreport.sim.findings import who_gains
from misreport.sim.metrics import number_text, percent
from misreport.sim.summaries import ArmSummary, ComparisonSummary


def usual_findings(comparison: ComparisonSummary, most_accurate: str) -> list[str]:
    """The user's own play comes first, and then the most accurate arm where a truth is known."""
    arms, key, own = comparison.by_name, comparison.headline, comparison.as_written or AS_WRITTEN
    metric = METRICS[key]
    told = {f"erm {policy}": f"Under erm, if agents {HOW_THEY_LIE[policy]}" for policy in LYING}
    worst = leaders(metric, {name: arms[name].means[key] for name in told}, last=True)[0]
    if own != "erm truthful":
        opening = "As written" if own == AS_WRITTEN else f"As written (the arm {own})"
        told = {own: opening, **{name: words for name, words in told.items() if name != own}}
    findings = [
        _lying(arms[name], opening, with_stakes=name in (own, worst))
        for name, opening in told.items()
    ]
    if key == "accuracy":
        findings.insert(own != "erm truthful", most_accurate)
    rivals = {n: arm for n, arm in arms.items() if is_rival(n)}
    honest = {name: arm for name, arm in rivals.items() if not arm.means["liars"]}
    tied = leaders(metric, {name: arm.means[key] for name, arm in (honest or rivals).items()})
    best = arms[tied[0]]
    among = "the mechanisms under which nobody lies" if honest else "the other mechanisms"
    level = f" (level with {listing(tied[1:])})" if tied[1:] else ""
    findings.append(
        f"Of {among}, {best.name} does best{level}: {_quality(best)}.{_safer(best, rivals)}"
    )
    lead = score(metric, best.means[key])
    findings += [
        f"{name} does better still, though {percent(arm.means['liars'])} lie under it: "
        f"{_quality(arm)}."
        for name, arm in rivals.items()
        if name not in tied and score(metric, arm.means[key]) > lead
    ]
    findings.append(_advice(best, key, any(arms[f"erm {p}"].means["liars"] for p in LYING)))
    if own == AS_WRITTEN:
        findings.append(
            "That advice is for agents who all play those ways. To try each mechanism against "
            "the agents as written, sweep with --vary mechanism=A,B."
        )
    return findings


def _lying(arm: ArmSummary, opening: str, with_stakes: bool) -> str:
    liars, changed = arm.means["liars"], arm.means["outcome_changed"]
    if not liars:
        return f"{opening}, nobody lies in {arm.rounds_covered}; {_quality(arm)}."
    if not changed:
        return f"{opening}, lies change no outcome in {arm.rounds_covered}; {_quality(arm)}."
    stakes = f" {who_gains(arm, 'honesty')}" if with_stakes else ""
    return (
        f"{opening}, lies change the outcome in {percent(changed)} of {arm.rounds_covered}; "
        f"{_quality(arm)}.{stakes}"
    )


def _safer(best: ArmSummary, rivals: dict[str, ArmSummary]) -> str:
    """The best on average may have a far worse worst case than another."""
    bounds = {name: bound for name, arm in rivals.items() if (bound := _bound(arm))}
    safest = min(bounds, key=bounds.__getitem__, default="")
    if best.name not in bounds or bounds[best.name] <= bounds[safest] + 1e-9:
        return ""
    own, least = number_text(bounds[best.name]), number_text(bounds[safest])
    return f" Its worst case is {own} times the optimum, against {least} for {safest}."


def _advice(best: ArmSummary, key: str, lied_to_erm: bool) -> str:
    name, measure = best.name, "accuracy" if key == "accuracy" else "risk"
    signs = {p: METRICS[key].better * best.versus[f"erm {p}"].side for p in LYING}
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
            "truthful data": lied_to_erm and not best.means["liars"],
            "a cap on the worst case": _bound(best),
        }
        buys = " and ".join(virtue for virtue, held in virtues.items() if held)
        aim = "best accuracy" if key == "accuracy" else "lowest risk"
        keep = f"For the {aim} keep erm: it beats {name} even if agents {losses}."
        unclear = [HOW_THEY_LIE[p] for p in LYING if not signs[p]]
        keep += "".join(f" If they {how}, neither is clearly ahead." for how in unclear)
        return f"{keep} What {name} buys is {buys}." if buys else keep
    return f"These runs show no clear difference in {measure} between {name} and manipulated erm."


def is_rival(arm: str) -> bool:
    """Whether this usual arm is that of a mechanism other than erm."""
    return arm not in (AS_WRITTEN, *CommitteeGame.arms)


def _bound(arm: ArmSummary) -> float | None:
    """None where the arm's play is not what the theorem assumes."""
    return arm.means["bound"] if bound_applies(arm.means) else None


def _quality(arm: ArmSummary) -> str:
    return quality_words(arm.means["ratio"], arm.means.get("accuracy"))
