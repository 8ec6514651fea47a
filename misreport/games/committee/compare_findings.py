"""Which mechanism to adopt, from the usual arms of a vote or a labeling."""

from misreport.base.errors import listing
from misreport.base.metrics import number_text, percent
from misreport.games.committee import CommitteeGame
from misreport.games.committee.metrics import METRICS, bound_applies, knows_optimum
from misreport.games.committee.wording import HOW_THEY_LIE, LYING, introduced
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.conclusions import leaders
from misreport.sim.summaries import ComparisonSummary


def is_rival(arm: str) -> bool:
    """Whether this usual arm is that of a mechanism other than erm."""
    return arm not in (AS_WRITTEN, *CommitteeGame.arms)


class Advice:
    """Sets erm with liars against its best rival: one under which nobody lies, if there is any."""

    def __init__(self, comparison: ComparisonSummary) -> None:
        self.arms, self.metric = comparison.by_name, METRICS[comparison.headline]
        self.means = comparison.means(comparison.headline)
        self.rivals = [name for name in self.arms if is_rival(name)]
        honest = [name for name in self.rivals if not self.arms[name].means["liars"]]
        self.best = leaders(self.metric, {n: self.means[n] for n in honest or self.rivals})[0]
        # A bound counts only where the arm's play is what its theorem assumes.
        proved = (name for name in self.rivals if bound_applies(self.arms[name].means))
        self.bounds = {name: self.arms[name].means["bound"] for name in proved}

    def verdict(self) -> str:
        best, name = self.arms[self.best], introduced(self.best)
        signs = {p: self.metric.better * best.versus[f"erm {p}"].side for p in LYING}
        wins, unclear, losses = (
            " or ".join(HOW_THEY_LIE[p] for p in LYING if signs[p] == sign) for sign in (1, 0, -1)
        )
        if wins and losses:
            return f"Adopt {name} if they {wins}, but keep erm if they {losses}."
        if wins:
            return (
                f"Adopt {name}: it beats erm if they {wins}, and erm with liars never clearly wins."
            )
        if not losses:
            return f"These runs show no clear difference between {name} and erm with liars."
        doubt = f", though not clearly if they {unclear}" if unclear else ""
        return f"For the best choice keep erm: it beats {name} even if they {losses}{doubt}."

    def cautions(self) -> list[str]:
        """A rival that has a safer worst case, and any that clearly leads in spite of its liars."""
        cautions, bounds = [], self.bounds
        safest = min(bounds, key=bounds.__getitem__, default="")
        if self.best in bounds and bounds[self.best] > bounds[safest] + 1e-9:
            cautions.append(
                f"The proven worst case of {self.best} is {number_text(bounds[self.best])} times "
                f"the optimum, against {number_text(bounds[safest])} for {introduced(safest)}."
            )
        for name in (rival for rival in self.rivals if rival != self.best):
            liars = self.arms[name].means["liars"]
            if liars and self.metric.better * self.arms[name].versus[self.best].side > 0:
                cautions.append(
                    f"{introduced(name)} does better than {self.best}, though {percent(liars)} lie "
                    "under it."
                )
        return cautions

    def unsettled(self) -> list[str]:
        """Labelers who answer a trained model in turn often never come to rest."""
        arms = [name for name, arm in self.arms.items() if set(arm.convergence) != {"settled"}]
        if not arms or knows_optimum(self.arms[self.best].means):
            return []
        return [
            f"Play did not settle under {listing(arms)}. Those figures depend on where it stopped, "
            "so more rounds, or an audit, may give others."
        ]
