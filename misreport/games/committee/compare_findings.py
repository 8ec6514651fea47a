"""The usual arms of a vote or a labeling in sentences. Every claim is read off the intervals."""

from collections.abc import Iterable

from misreport.base.errors import listing
from misreport.base.metrics import number_text, percent
from misreport.games.committee import CommitteeGame
from misreport.games.committee.metrics import METRICS, bound_applies
from misreport.games.committee.wording import (
    HOW_THEY_LIE,
    LYING,
    changed_words,
    quality_words,
    ratio_words,
)
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.conclusions import leaders, score
from misreport.sim.findings import Findings, who_gains
from misreport.sim.summaries import ArmSummary, ComparisonSummary


class UsualArms:
    def __init__(self, comparison: ComparisonSummary, words: Findings) -> None:
        self.comparison, self.words, self.arms = comparison, words, comparison.by_name
        self.metric = METRICS[comparison.headline]
        self.rivals = {name: arm for name, arm in self.arms.items() if is_rival(name)}
        self.honest = {name: arm for name, arm in self.rivals.items() if not arm.means["liars"]}
        self.best, *self.tied = self._leaders(self.honest or self.rivals)

    def findings(self) -> list[str]:
        """The answer says what lying costs, who gains by it, and which mechanism to adopt.

        It speaks of the user's own play, or if that is honest, of the lying that costs most.
        """
        own = self.comparison.as_written or AS_WRITTEN
        lying = [f"erm {policy}" for policy in LYING]
        worst = self._leaders(lying, last=True)[0]
        first = worst if own == "erm truthful" else own
        others = [self._lying(name, with_stakes=name == worst) for name in lying if name != first]
        answer, advice = self._lying(first, with_stakes=True, is_first=True), self._advice()
        if own == AS_WRITTEN:
            others.append(
                f"{advice} That advice is for agents who all play those ways. To try each "
                "mechanism against the agents as written, sweep with --vary mechanism=A,B."
            )
        else:
            answer += f" {advice}"
        findings = [answer, *others, *self._other_mechanisms()]
        if self.comparison.headline == "accuracy":
            findings.insert(own != "erm truthful", self.words.best_arm(self.comparison))
        return findings

    def _leaders(self, names: Iterable[str], last: bool = False) -> list[str]:
        means = self.comparison.means(self.comparison.headline)
        return leaders(self.metric, {name: means[name] for name in names}, last)

    def _quality(self, name: str, beside_best: bool = False) -> str:
        return quality_words(self.arms[name].means, self.words.summary, beside_best)

    def _lying(self, name: str, with_stakes: bool, is_first: bool = False) -> str:
        arm, (rule, _, policy) = self.arms[name], name.partition(" ")
        if name == AS_WRITTEN:
            opening = "As written"
        elif is_rival(name):
            opening = f"As written, under {self.words.introduced(name)}"
        else:
            rule = self.words.introduced(rule) if is_first else rule
            own = ", as written" * (name == self.comparison.as_written)
            opening = f"If {self.words.reporters} {HOW_THEY_LIE[policy]} under {rule}{own}"
        rounds, quality = arm.rounds_covered, self._quality(name, beside_best=is_first)
        if not arm.means["liars"]:
            return f"{opening}, nobody lies in {rounds}, and {quality}."
        changed = changed_words(arm.means["outcome_changed"], rounds)
        if not arm.means["outcome_changed"]:
            return f"{opening}, {changed}, and {quality}."
        stakes = f" {who_gains(arm, 'honesty')}" if with_stakes else ""
        return f"{opening}, {changed}. On average {quality}.{stakes}"

    def _other_mechanisms(self) -> list[str]:
        best, key = self.arms[self.best], self.comparison.headline
        among = "the mechanisms under which nobody lies" if self.honest else "the other mechanisms"
        level = f" (level with {listing(self.tied)})" if self.tied else ""
        lead = score(self.metric, best.means[key])
        return [
            f"Of {among}, {best.name} does best{level}: {self._quality(best.name)}. Its risk is "
            f"{ratio_words(best.means['ratio'], best.means)}.{self._safer()}",
            *(
                f"{self.words.introduced(name)} does better still, though "
                f"{percent(arm.means['liars'])} lie under it: {self._quality(name)}."
                for name, arm in self.rivals.items()
                if name not in (best.name, *self.tied) and score(self.metric, arm.means[key]) > lead
            ),
        ]

    def _safer(self) -> str:
        """The best on average may have a far worse worst case than another."""
        bounds = {name: bound for name, arm in self.rivals.items() if (bound := _bound(arm))}
        safest = min(bounds, key=bounds.__getitem__, default="")
        if self.best not in bounds or bounds[self.best] <= bounds[safest] + 1e-9:
            return ""
        own, least = number_text(bounds[self.best]), number_text(bounds[safest])
        return (
            f" Its proven worst case is {own} times the optimum, against {least} for "
            f"{self.words.introduced(safest)}."
        )

    def _advice(self) -> str:
        best, name = self.arms[self.best], self.words.introduced(self.best)
        signs = {p: self.metric.better * best.versus[f"erm {p}"].side for p in LYING}
        wins, losses = (
            " or ".join(HOW_THEY_LIE[p] for p in LYING if signs[p] == s) for s in (1, -1)
        )
        if wins and losses:
            return f"Adopt {name} if they {wins}, but keep erm if they {losses}."
        if wins:
            return (
                f"Adopt {name}: it beats erm if they {wins}, and erm with liars never clearly wins."
            )
        if not losses:
            return f"These runs show no clear difference between {name} and erm with liars."
        is_lied_to = any(self.arms[f"erm {policy}"].means["liars"] for policy in LYING)
        virtues = {
            "truthful data": is_lied_to and not best.means["liars"],
            "a cap on the worst case": _bound(best),
        }
        buys = " and ".join(virtue for virtue, held in virtues.items() if held)
        keep = f"For the best choice keep erm: it beats {name} even if they {losses}."
        unclear = [HOW_THEY_LIE[p] for p in LYING if not signs[p]]
        keep += "".join(f" If they {how}, neither is clearly ahead." for how in unclear)
        return f"{keep} What {self.best} buys is {buys}." if buys else keep


def is_rival(arm: str) -> bool:
    """Whether this usual arm is that of a mechanism other than erm."""
    return arm not in (AS_WRITTEN, *CommitteeGame.arms)


def _bound(arm: ArmSummary) -> float | None:
    """None where the arm's play is not what the theorem assumes."""
    return arm.means["bound"] if bound_applies(arm.means) else None
