"""Results in sentences: the answer, and what the tables cannot show.

Every game gets these from its metrics and roles. A subclass of `Findings` adds what only its own
game knows.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from misreport.base.errors import listing
from misreport.base.game import ReportingGame
from misreport.base.metrics import Metric, brief, percent
from misreport.base.naming import Named
from misreport.base.tables import Panel
from misreport.sim.arms import AS_WRITTEN
from misreport.sim.conclusions import leaders, usual_players
from misreport.sim.intervals import Estimate
from misreport.sim.summaries import ArmSummary, ComparisonSummary, RunSummary

if TYPE_CHECKING:
    from misreport.sim.sweeps.table import SweepTable

Summary = Mapping[str, Any]
Means = Mapping[str, Any]  # by metric
REGRET = "What an agent could have gained by its best report. At 0, nobody is tempted."
STANDINGS = {1: "better than", 0: "not shown to differ from", -1: "worse than"}


class Findings:
    # The game's words, for a reader who knows neither paper.
    glossary: ClassVar[Mapping[str, str]] = {}
    # Classes that findings name, whether or not they play.
    always_explained: ClassVar[tuple[str, ...]] = ()
    utility_unit = ""  # words to follow "utility", where the answer is in another measure

    def __init__(self, game: ReportingGame, summary: Summary) -> None:
        self.game, self.summary, role = game, summary, game.roles[0]
        self.noun = role.noun
        self.players: Mapping[str, str] = summary["players"]
        self.reporters = self.players[role.key]

    def in_own_words(self, text: str) -> str:
        """With the scenario's names in the place of the game's words for its players."""
        ours, named = usual_players(self.game), self.players
        words = {word: named[key] for key, word in ours.items() if named.get(key, word) != word}
        if self.reporters in words.values():
            one = {"each": "each of the", "a": "one of the", "the": "each of the"}
            words |= {f"{a} {self.noun}": f"{b} {self.reporters}" for a, b in one.items()}
        for word, name in list(words.items()):
            words[word.capitalize()] = name[:1].upper() + name[1:]
        # What is quoted was named by the user, and a dot or an underscore marks a key.
        kept = rf"“.*?”|`.*?`|\w+ {re.escape(self.noun)}'s"
        found = rf"{kept}|(?<![\w.-])(?:{'|'.join(map(re.escape, words))})(?![\w-]|\.\w)"
        return re.sub(found, lambda match: words.get(match[0], match[0]), text) if words else text

    @property
    def families(self) -> list[Any]:
        """The kinds of class whose members are explained."""
        return self.game.families()

    def terms(self) -> dict[str, str]:
        """The glossary, and the words whose meaning depends on the scenario."""
        ours = zip(self.game.roles, usual_players(self.game).items(), strict=True)
        return dict(self.glossary) | {
            role.noun: f"Here, one of the {self.players[key]}."
            if key == role.key
            else f"The side that acts on the reports: here, “{self.players[key]}”."
            for role, (key, word) in ours
            if self.players.get(key, word) != word
        }

    def measure(self, means: Means) -> tuple[str, Metric]:
        """The metric that the answer is given in, and its name."""
        name = self.game.headline(means)
        return name, self.game.metrics[name]

    def state(self, means: Means) -> str:
        """How things stand, as a clause."""
        name, metric = self.measure(means)
        unit = metric.unit.removeprefix("%").strip()
        return f"{metric.in_sentence} is {metric.show(means[name])} {unit}".strip()

    def standing(self, arm: ArmSummary) -> str:
        """The same for an arm, with the rounds that its means cover."""
        return f"in {arm.rounds_covered} {self.state(arm.means)}"

    def effect(self, arm: ArmSummary, baseline: ArmSummary) -> str:
        """What an arm does to that measure, such as "raises pay by 2 euros"."""
        name, metric = self.measure({name: baseline.means[name] for name in arm.differences})
        gap, subject = arm.differences[name], metric.in_sentence
        if not gap.mean or gap.spans_zero:
            return f"makes no clear difference to {subject}"
        if metric.is_share:
            size = amount(gap, lambda share: brief(100 * share), " points")
        else:
            size = amount(gap, brief, f" {metric.unit}".rstrip())
        return f"{'raises' if gap.mean > 0 else 'lowers'} {subject} by {size}"

    def winners(self, arm: ArmSummary, opening: str = "That") -> list[str]:
        """The groups whose utility clearly differs from the baseline's, if there are any."""
        sides = {name: group.difference.side for name, group in arm.groups.items()}
        parts = []
        for sign, verb in ((1, "helps"), (-1, "hurts")):
            if names := [f"“{name}”" for name in sides if sides[name] == sign]:
                whom = "everyone" if len(names) == len(sides) > 1 else listing(names, 4)
                parts.append(f"{verb} {whom}")
        return [f"{opening} {', and '.join(parts)}."] if parts else []

    def meaning(self, name: str) -> str:
        """A few plain words for a usual arm or a mechanism, if its name is a code."""
        return ""

    def introduced(self, name: str) -> str:
        """That name, as it is written where it first appears."""
        return glossed(name, self.meaning(name))

    def panels(self) -> list[Panel]:
        """Further tables for a run or a comparison."""
        return []

    def run(self, run: RunSummary) -> list[str]:
        rule = "" if run.events_in_means else self.rule(run)
        answer = [
            f"In {run.rounds_covered}, {self.state(run.metrics)}.",
            f"That is with {self._mix(run)}{rule}.",
            *self.lies(run),
        ]
        return [" ".join(answer), *self._stability(run)]

    def rule(self, run: RunSummary) -> str:
        """What the reporters face, as words to follow their name."""
        mechanism = run.details.get("mechanism")
        return f" under {self.introduced(mechanism)}" if mechanism else ""

    def lies(self, run: RunSummary) -> list[str]:
        """A sentence on what lying does, to end a run's answer."""
        return []

    def regret(self, means: Means) -> float | None:
        """What reporters would gain by a better report, if that was measured."""
        return next((means[name] for name in means if self.game.metrics[name].is_regret), None)

    def _mix(self, run: RunSummary) -> str:
        """Who plays, such as "200 users (all truthful)"."""
        shares = {name: share for name, share in run.policy_shares.items() if share}
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)
        parts = listing((f"{percent(shares[name])} {name}" for name in ranked), 4)
        when = "at the end " if run.shares_changed else ""
        playing = parts if ranked[1:] else f"all {ranked[0]}"
        who = f"{run.agents:,} {self.reporters}" if run.agents > 1 else f"1 {self.noun}"
        return f"{who} ({when}{playing})"

    def _stability(self, run: RunSummary) -> list[str]:
        if (regret := self.regret(run.metrics)) is None:
            return []
        if regret:
            more = "" if run.exact_regret else ", perhaps by more than the regret that was found"
            return [f"Some {self.reporters} would gain by another report{more}."]
        if not run.exact_regret:
            return [f"A search found no better report for any {self.noun}; it was not complete."]
        opening = (
            "This is stable:" if run.convergence.verdict == "settled" else "Given the others' play,"
        )
        return [f"{opening} none of the {self.reporters} gains by changing only its own report."]

    def usual_arms(self, comparison: ComparisonSummary) -> list[str]:
        """What strategic play does. A game whose usual arms are others gets them ranked."""
        arms, role = comparison.by_name, self.game.roles[0]
        if arms.keys() - {AS_WRITTEN} != {"naive", "strategic"} or self.game.arms:
            return self.any_arms(comparison)
        naive, strategic = arms["naive"], arms["strategic"]
        answer = [
            f"If {self.reporters} play {role.naive}, then {self.standing(naive)}.",
            f"Playing {role.strategic} {self.effect(strategic, naive)}.",
            *self.winners(strategic),
        ]
        return [" ".join([*self.as_written(comparison), *answer])]

    def as_written(self, comparison: ComparisonSummary) -> list[str]:
        """Where the scenario's own play stands, if it is none of the usual arms."""
        if (arm := comparison.by_name.get(AS_WRITTEN)) is None:
            return []
        better = self.game.metrics[comparison.headline].better
        standings = [
            f"{words} {listing(names)}"
            for sign, words in STANDINGS.items()
            if (names := [name for name, gap in arm.versus.items() if better * gap.side == sign])
        ]
        return [f"As written, {self.standing(arm)}. That is {'; '.join(standings)}."]

    def any_arms(self, comparison: ComparisonSummary) -> list[str]:
        """The best arm, and what it changes. If that is the baseline, what the worst changes."""
        baseline, *others = comparison.arms
        if not others:
            return [f"In {baseline.rounds_covered}, {self.state(baseline.means)}."]
        metric = self.game.metrics[comparison.headline]
        means = comparison.means(comparison.headline)
        is_best = baseline.name in leaders(metric, means)
        del means[baseline.name]
        arm = comparison.by_name[leaders(metric, means, last=is_best)[0]]
        change = f"Compared with {baseline.name}, {arm.name} {self.effect(arm, baseline)}."
        return [" ".join([self.best_arm(comparison), change, *self.winners(arm)])]

    def best_arm(self, comparison: ComparisonSummary) -> str:
        metric = self.game.metrics[comparison.headline]
        best, *equals = tied = leaders(metric, comparison.means(comparison.headline))
        arm = comparison.by_name[best]
        level = [name for name, gap in arm.versus.items() if not gap.side and name not in equals]
        doubt = f", though not clearly ahead of {listing(level, 4)}" if level else ""
        named = self.introduced(best) if comparison.usual_arms else best
        who = f"{' and '.join(tied)} tie for best" if equals else f"{named} does best"
        return f"Of the arms, {who}{doubt}: {self.standing(arm)}."

    def sweep(self, table: "SweepTable") -> list[str]:
        """For a sweep with no arms. The main finding comes first."""
        return table.extent()

    def sweep_of_usual_arms(self, table: "SweepTable") -> list[str]:
        return table.leaders(table.arms, "Of the arms")


def opening_with(sentences: Sequence[str], findings: Sequence[str]) -> list[str]:
    """The first finding is the answer, and is often read alone. These sentences lead it."""
    return [" ".join([*sentences, *findings[:1]]), *findings[1:]]


def amount(gap: Estimate, show: Callable[[float], str], unit: str) -> str:
    """The size of a difference and its interval, such as "about 3 points (1 to 5)"."""
    size, sign = show(abs(gap.mean or 0)), -1 if (gap.mean or 0) < 0 else 1
    low, high = map(show, sorted(sign * (end or 0) + 0.0 for end in (gap.low, gap.high)))
    return f"{size}{unit}" if low == high else f"about {size}{unit} ({low} to {high})"


def plain_name(family: type[Named], name: str) -> str:
    """Empty for a name that needs none, or whose class is not loaded."""
    return getattr(family.known().get(name), "plain_name", "")


def glossed(name: str, meaning: str) -> str:
    return f"{name} ({meaning})" if meaning else name
