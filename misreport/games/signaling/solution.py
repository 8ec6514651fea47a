"""A signaling game's equilibria, with their sentences and tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from misreport.base.errors import listing
from misreport.base.metrics import brief, number_text, percent
from misreport.base.tables import Column, Panel, yes_or_no
from misreport.games.signaling.wording import Choice, by_value, lottery
from misreport.sim.experiments.one_shot import SolutionSummary
from misreport.sim.results import Record

LEARN = "`compare` shows what learning players do, and `remedy` what a learner who commits can get."


@dataclass(frozen=True, kw_only=True)
class ListedEquilibrium(Record):
    """`sent`, `gets` and `costs` are by type. `answers` and `beliefs` are by message heard.

    A refinement that is None was not judged. Release 1.1 wrote no field that has a default.
    """

    kind: str
    mixed: bool | None = None
    learner_utility: float
    user_utility: float
    sent: Mapping[str, Choice]
    answers: Mapping[str, Choice]
    gets: Mapping[str, Choice] | None = None
    costs: Mapping[str, float] | None = None
    beliefs: Mapping[str, Mapping[str, float]]
    unheard: Sequence[str] | None = None
    user_regret: float
    learner_regret: float
    intuitive: bool | None
    d1: bool | None = None
    breaks_intuitive: str | None = None
    breaks_d1: str | None = None

    @property
    def regret(self) -> float:
        return max(self.user_regret, self.learner_regret)

    @property
    def kind_in_words(self) -> str:
        return f"{self.kind} and mixed" if self.mixed and self.kind != "hybrid" else self.kind

    @property
    def outcome(self) -> Mapping[str, Choice]:
        return self.gets or {own: self.answers[str(sent)] for own, sent in self.sent.items()}

    @property
    def heard(self) -> list[str]:
        """The messages that the learner hears in play."""
        if self.unheard is None:
            return [message for message in self.answers if message in self.sent.values()]
        return [message for message in self.answers if message not in self.unheard]

    def play(self, most: int) -> str:
        sent, gets = self.sent, self.outcome
        sends = {own: f"sends {lottery(chosen)}" for own, chosen in sent.items()}
        if all(self.answers.get(str(sent[own])) == gets[own] for own in sent):
            return by_value(
                {own: f"{sends[own]} and gets {lottery(gets[own])}" for own in sent}, most
            )
        answers = {message: f"gets {lottery(self.answers[message])}" for message in self.heard}
        return f"{by_value(sends, most)}. Then {by_value(answers, most, 'message')}"

    def types_panel(self) -> Panel:
        gets = self.outcome
        columns = (
            Column(str, "Type", str),
            Column(lambda own: lottery(self.sent[own]), "Sends", str),
            Column((self.costs or {}).get, "Cost"),
            Column(lambda own: lottery(gets[own]), "Gets", str),
        )
        return Panel.of("Types in the first", list(self.sent), columns=columns)

    def beliefs_panel(self, noisy: bool) -> Panel:
        def belief(message: str) -> str:
            return listing((f"{own} {percent(p)}" for own, p in self.beliefs[message].items()), 4)

        columns = (
            Column(str, "Message", str),
            Column(set(self.heard).__contains__, "Heard" if noisy else "Sent", yes_or_no),
            Column(belief, "Belief", str),
            Column(lambda message: lottery(self.answers[message]), "Action", str),
        )
        return Panel.of("Beliefs in the first", list(self.beliefs), columns=columns)


@dataclass(frozen=True, kw_only=True)
class SignalingSolution(SolutionSummary):
    """`equilibria` come best for the learner first, and the two utilities are the first one's.

    `best_for_user` is a rank, from 1. Release 1.1 `searched` only the pure equilibria.
    """

    status: str
    complete: bool
    searched: str | None = None
    learner_utility: float | None = None
    user_utility: float | None = None
    best_for_user: int | None = None
    equilibria: Sequence[ListedEquilibrium]
    free_messages: bool
    noisy: bool | None = None
    by_message: bool | None = None
    blind_utility: float
    informed_utility: float

    def findings(self) -> list[str]:
        searched = self.searched or "Mixed equilibria were not sought."
        if not self.equilibria:
            return [f"No equilibrium was found. {searched} {LEARN}"]
        best, learner = self.equilibria[0], self.players["learner"]
        is_sure = self.status == "exact" and self.searched is not None
        which = f"The best equilibrium{'' if is_sure else ' found'} for {learner}"
        if is_sure and self.complete and len(self.equilibria) == 1:
            which = "The only equilibrium outcome"
        found = [
            f"{which} is {best.kind_in_words}: {best.play(4)}. In it {learner} gets a utility of "
            f"{brief(best.learner_utility)}, against {brief(self.blind_utility)} by ignoring the "
            f"messages and {'at most ' * bool(self.by_message)}{brief(self.informed_utility)} if "
            "it knew the truth."
        ]
        if best.intuitive is False or best.d1 is False:
            test = "the intuitive criterion" if best.intuitive is False else "D1"
            found[0] += f" This equilibrium fails {test}, so it may not be played."
        if not is_sure:
            found.append(f"A better one may exist. {searched}")
        elif not self.complete:
            found.append("None is better, but there may be more than are listed.")
        if (rank := self.best_for_user or 1) > 1:
            theirs = self.equilibria[rank - 1]
            found.append(
                f"Of those listed, number {rank} is best for {self.players['users']}, who get "
                f"{brief(theirs.user_utility)} in it and {brief(best.user_utility)} in the first."
            )
        if worst := max(each.regret for each in self.equilibria):
            found.append(f"They are approximate: a player gains {number_text(worst)} by deviating.")
        return found

    def panels(self) -> list[Panel]:
        if not self.equilibria:
            return []
        ranked = {str(rank): each for rank, each in enumerate(self.equilibria, 1)}
        learner, users = self.players["learner"], self.players["users"]
        columns = [
            Column("kind_in_words", "Kind", str),
            Column(lambda each: each.play(3), "Play", str),
            Column("learner_utility", f"Utility of {learner}"),
            Column("user_utility", f"Utility of {users}"),
            Column("regret", "Regret"),
        ]
        if not self.free_messages:  # where every equilibrium would pass both
            columns += [Column("intuitive", "Intuitive", yes_or_no), Column("d1", "D1", yes_or_no)]
        title, best = f"Equilibria, best for {learner} first", self.equilibria[0]
        made = [Panel.of(title, ranked, "Rank", "", columns)]
        if best.mixed or best.costs or self.noisy:
            made.append(best.types_panel())
        made.append(best.beliefs_panel(bool(self.noisy)))
        if failing := {n: e for n, e in ranked.items() if e.breaks_intuitive or e.breaks_d1}:
            why = (
                Column(lambda each: "both" if each.breaks_intuitive else "D1", "Fails", str),
                Column(lambda each: each.breaks_intuitive or each.breaks_d1, "Why", str),
            )
            made.append(Panel.of("The deviations that break them", failing, "Rank", "", why))
        return [panel.shortened() for panel in made]
