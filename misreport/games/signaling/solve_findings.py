"""A signaling game's equilibria in sentences and tables."""

from collections.abc import Mapping
from typing import Any

from misreport.base.errors import listing
from misreport.base.metrics import number_text, percent
from misreport.base.tables import Panel
from misreport.games.signaling.findings import utilities
from misreport.games.signaling.wording import by_value

Summary = Mapping[str, Any]
LEARN = "`compare` shows what learning players do, and `remedy` what a learner who commits can get."


def findings(summary: Summary) -> list[str]:
    if summary["status"] == "none":
        return [f"This game has no pure equilibrium: every equilibrium mixes. {LEARN}"]
    if summary["status"] == "undecided":
        return [f"The search was cut short before it found a pure equilibrium. {LEARN}"]
    equilibria, learner = summary["equilibria"], summary["players"]["learner"]
    best, count = equilibria[0], len(equilibria)
    which = "The only pure equilibrium"
    if count > 1 or not summary["complete"]:
        which = f"The best pure equilibrium for {learner}" + " that was found" * (
            summary["status"] != "exact"
        )
    worst = max(max(each["user_regret"], each["learner_regret"]) for each in equilibria)
    found = [
        f"{which} is {best['kind']}: {play_text(best)}. "
        f"In it {utilities(best, summary['players'])}.",
        f"By ignoring the messages {learner} would get {number_text(summary['blind_utility'])}, "
        f"and by knowing the truth {number_text(summary['informed_utility'])}.",
        _extent(summary),
        "Each is certified: no type gains by another message, and each action is best for the "
        "belief after its message."
        if not worst
        else f"They are approximate: some player gains {number_text(worst)} by deviating.",
    ]
    if not summary["free_messages"]:
        passing = [number for number, each in enumerate(equilibria, 1) if each["intuitive"]]
        which = f"number {listing(passing, 8)}" if len(passing) < count else "all"
        found.append(
            f"Of those listed, the intuitive criterion leaves {which if passing else 'none'}."
        )
    return found


def _extent(summary: Summary) -> str:
    count = len(summary["equilibria"])
    outcomes = f"{count:,} pure equilibrium outcome{'s' * (count > 1)}"
    if summary["complete"]:
        return f"The search was complete, and found {outcomes}. Mixed ones were not sought."
    rest = "none is better for the learner" if summary["status"] == "exact" else "one may be better"
    return f"The search was cut short at {outcomes}. There may be more, and {rest}."


def play_text(equilibrium: Summary, most: int = 4) -> str:
    answers = equilibrium["answers"]
    return by_value(equilibrium["sent"], lambda m: f"sends “{m}” and gets “{answers[m]}”", most)


def panels(summary: Summary) -> list[Panel]:
    if not (equilibria := summary["equilibria"]):
        return []
    costly = not summary["free_messages"]
    rows = [
        (
            str(number),
            each["kind"],
            play_text(each, 3),
            *(number_text(each[key]) for key in ("learner_utility", "user_utility")),
            number_text(max(each["user_regret"], each["learner_regret"])),
            *["yes" if each["intuitive"] else "no"] * costly,
        )
        for number, each in enumerate(equilibria, 1)
    ]
    columns: tuple[str, ...] = (
        "Rank",
        "Kind",
        "Play",
        "Learner's utility",
        "User's utility",
        "Regret",
    )
    columns += ("Intuitive",) * costly
    beliefs = [
        (
            message,
            "yes" if message in equilibria[0]["sent"].values() else "no",
            _belief(belief),
            equilibria[0]["answers"][message],
        )
        for message, belief in equilibria[0]["beliefs"].items()
    ]
    listed = Panel("Pure equilibria, best for the learner first", columns, rows, words=(0, 1, 2, 6))
    headings = ("Message", "Sent", "Belief", "Action")
    first = Panel("Beliefs in the first", headings, beliefs, words=range(4))
    return [listed.shortened(), first.shortened()]


def _belief(belief: Mapping[str, float]) -> str:
    return listing((f"{name} {percent(chance)}" for name, chance in belief.items()), 4)
