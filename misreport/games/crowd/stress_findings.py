"""A crowd's stress test in sentences and tables."""

from misreport.base.errors import counted
from misreport.base.metrics import percent
from misreport.base.tables import Panel
from misreport.games.crowd.stress_verdicts import Robustness, StressSummary, share_text
from misreport.games.crowd.wording import introduced


def findings(test: StressSummary) -> list[str]:
    best, known = test.recommended, test.known_items
    own, needs = test.mechanisms[best], "which needs no known items"
    if known:
        own, needs = known.buy, f"and buy the answers to {counted(known.buy.items, 'item')}"
    found = [
        f"Use {introduced(best)}, {needs}. Its {test.measure_words} then averages "
        f"{percent(own.under_attack)} under attack, against {percent(own.honest)} with none. "
        + _first_break(test, own),
        *_collapse(test),
    ]
    if known and known.buy == known.tried[0]:
        found.append("Fewer known items were not tried, and may be enough.")
    if known and known.buy == known.tried[-1]:
        found.append("More known items were not tried, and may help.")
    return [*found, "Attacks that were not tried may do worse."]


def _first_break(test: StressSummary, judged: Robustness) -> str:
    shares = {attack: scores.worst_breaks_at for attack, scores in judged.attacks.items()}
    if (least := min(filter(None, shares.values()), default=None)) is None:
        most = share_text(test.shares[-1].labelers)
        return f"Even in its worst draws, it holds when up to {most} of the labelers attack."
    attacks = " or ".join(attack for attack in shares if shares[attack] == least)
    return (
        f"In its worst draws, it first breaks when {share_text(least)} of the labelers play "
        f"{attacks}."
    )


def _collapse(test: StressSummary) -> list[str]:
    """The largest gap between a mean and its worst draw, if that is large."""
    gap, name, attack, share, mean, worst = max(
        (mean - worst, name, attack, share.labelers, mean, worst)
        for name, judged in test.mechanisms.items()
        for attack, scores in judged.attacks.items()
        for share, mean, worst in zip(test.shares, scores.mean, scores.worst, strict=True)
    )
    if gap <= 4 * test.tolerance:
        return []
    return [
        f"A mean can hide a collapse: under {attack} by {share_text(share)}, {name} averages "
        f"{percent(mean)}, and falls to {percent(worst)} in its worst draw."
    ]


def panels(test: StressSummary) -> list[Panel]:
    measure = test.measure_words.capitalize()
    rows = [
        (name, percent(own.honest), percent(own.under_attack), *own.breaking_points)
        for name, own in test.mechanisms.items()
    ]
    note = (
        f"{measure} with no attack, and over all attacks and shares. Then the share of labelers at "
        f"which the mean breaks, or falls over {100 * test.tolerance:g} points below honest, and "
        f"in brackets the worst of {counted(test.replications, 'draw')}; “never” covers the shares "
        f"tried. {counted(test.crowd.known_items, 'known item')} are given, and never scored."
    )
    columns = ("Mechanism", "Honest", "Attacked", *test.attacks)
    made = [Panel("Where each mechanism breaks", columns, rows, note)]
    columns = ("Mechanism", *(share.heading for share in test.shares))
    for attack in test.attacks:
        cells = [(name, *own.attacks[attack].cells) for name, own in test.mechanisms.items()]
        made.append(Panel(f"{measure} under {attack}: mean (worst draw)", columns, cells))
    if known := test.known_items:
        note = "Averages over all the attacks and shares, on the items that no row gives away."
        made.append(Panel.of(f"{test.recommended}, by known items", known.tried, note=note))
    return made
