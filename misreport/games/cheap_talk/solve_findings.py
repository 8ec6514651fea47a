"""A cheap-talk solution in sentences and tables."""

from typing import Any

from misreport.base.errors import counted, listing
from misreport.base.metrics import number_text, percent
from misreport.base.tables import Panel
from misreport.games.cheap_talk.stakes_findings import players, solved_findings, stakes_panels
from misreport.games.cheap_talk.wording import (
    NOT_PROFIT,
    information_words,
    leak_caveat,
    samples_panel,
)

Summary = dict[str, Any]
# Key, label, how it is shown, and what it means.
FACTS = (
    ("user_loss", "User's loss", number_text, "The learner's loss plus the bias squared."),
    ("learner_loss", "Learner's loss", number_text, "The variance that reports leave unexplained."),
    ("information", "Information", percent, "The share of the conflict axis that gets through."),
    ("gain", "Gain over babbling", number_text, "For both sides, in expectation over the prior."),
    ("bias", "Bias", number_text, "Along the conflict axis."),
    (
        "largest_bias",
        "Largest bias",
        number_text,
        "Past this, no noiseless equilibrium is influential.",
    ),
    ("most_reports", "Most reports", number_text, "No equilibrium has more cells than this."),
    ("regret", "User's regret", number_text, "The most that any type gains by deviating."),
    ("residual", "Residual", number_text, "How far reports are from stationary, in prior sd."),
    ("epsilon_ic", "ε_IC", number_text, "The user's regret if it could name only a cell."),
    (
        "learner_regret",
        "Learner's regret",
        number_text,
        "What it would gain by studying the undisputed part, on the solver's own types.",
    ),
    ("explained_by_z", "Given away", percent, "How much of the disputed part the rest reveals."),
)


def findings(summary: Summary) -> list[str]:
    if summary["status"] == "not converged":
        return [
            "The noisy solver did not converge, so whether reports can be influential is "
            "undecided. The figures are those of its best attempt, with regret "
            f"{number_text(summary['regret'])}.",
            "Set `tolerance` to accept an approximate equilibrium, or raise the noise.",
        ]
    found = [
        *solved_findings(summary),
        _shape(summary),
        _certificate(summary),
        *leak_caveat(summary),
    ]
    if (held := summary.get("held_out")) and "stakes" not in summary:
        found.append(
            "On models that the solver never saw, the learner loses "
            f"{number_text(held['learner_loss'])} "
            f"against {number_text(summary['learner_loss'])} in sample."
        )
    if paper := summary.get("paper_partition"):
        ours, theirs = ((s.get("held_out") or s)["learner_loss"] for s in (summary, paper))
        found.append(
            f"The paper's partition has {counted(paper['cells'], 'cell')}, ε_IC "
            f"{number_text(paper['epsilon_ic'])} and a {'held-out ' if held else ''}loss of "
            f"{number_text(theirs)} in squared distance; this one has ε_IC "
            f"{number_text(summary['epsilon_ic'])} and {number_text(ours)}."
        )
    return found


def _shape(summary: Summary) -> str:
    (users, learner), in_profit = players(summary), "stakes" in summary
    learns = f"{learner} {information_words(summary['information'])}"
    if percent(summary["information"]) == percent(1) and summary["axis_loss"] and not in_profit:
        learns = (
            f"{learner} still loses {summary['learner_loss']:.4g} of the "
            f"{summary['prior_variance']:.4g} that ignoring them would"
        )
    if not summary["influential"]:
        return f"No influential equilibrium was found: {learner} ignores the reports."
    if summary["noise"] and summary["cells"] is None:
        return f"In equilibrium {users} shade their reports through the noise, and {learns}."
    if summary["learner_loss"] == 0:
        return f"In equilibrium {users} reveal everything, and {learner} loses nothing."
    rest = summary["dimensions"] > 1 and summary["disclosure"] == "lifted"
    if summary["cells"] == 1:
        return (
            f"In equilibrium {users} reveal nothing of the disputed part of their model, only the "
            "rest."
        )
    told = f"which of {summary['cells']} cells, or ranges, they are in"
    told = f"the undisputed part of their model and {told}" if rest else f"only {told}"
    return f"In equilibrium {users} reveal {told}, and {learns}."


def _certificate(summary: Summary) -> str:
    most = summary["regret"]
    gain = f"no type gains over {most:.4g} by deviating" if most else "no type gains by deviating"
    if summary["status"] == "approximate" and "residual" in summary:
        off = f"reports are {summary['residual']:.2g} prior standard deviations from stationary"
        return f"This equilibrium is approximate: {off}, and {gain}."
    if summary["status"] == "approximate":
        return f"This equilibrium is approximate: {gain}."
    if "discretised" in summary:
        types = summary["discretised"]
        return f"It is the best found for the prior discretised to {types} types, where {gain}."
    if summary["noise"]:
        return f"It is exact ({gain}) and the best found; an unstable one could have been missed."
    if summary["status"] == "best found":
        method = "a search with restarts" if summary["disclosure"] == "search" else "a scan"
        return f"It is an equilibrium ({gain}), and the best that {method} found."
    return f"It is exact{' for users' * bool(leak_caveat(summary))}: {gain}."


def panels(summary: Summary) -> list[Panel]:
    rows = [(label, show(summary[key]), why) for key, label, show, why in FACTS if key in summary]
    title = f"Equilibrium ({summary['status']})"
    made = [
        *stakes_panels(summary),
        Panel(
            title, ("Figure", "Value", "Meaning"), rows, NOT_PROFIT * ("stakes" in summary), (0, 2)
        ),
    ]
    if "held_out" in summary:
        made.append(samples_panel(summary))
    if "cutpoints" in summary:
        cuts = summary["cutpoints"]
        cells = [
            (str(number), *map(number_text, cell))
            for number, cell in enumerate(
                zip(cuts, cuts[1:], summary["responses"], strict=False), 1
            )
        ]
        made.append(Panel("Cells", ("Cell", "From", "To", "Learner deploys"), cells).shortened())
    if len(summary.get("equilibria", ())) > 1:
        others = [
            (
                str(e["cells"]),
                number_text(e["axis_loss"]),
                listing(map(number_text, e["cutpoints"][1:-1]), 6),
            )
            for e in summary["equilibria"]
        ]
        columns = ("Cells", "Loss", "Cutpoints")
        made.append(Panel("Equilibria found, best first", columns, others).shortened())
    return made
