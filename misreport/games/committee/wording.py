"""Phrases that the commands of a vote or a labeling share."""

from misreport.sim.metrics import number_text, percent

HOW_THEY_LIE = {"best-response": "lie only when it pays", "exaggerate": "all exaggerate"}
LYING = tuple(HOW_THEY_LIE)


def quality_words(ratio: float | None, accuracy: float | None = None) -> str:
    """How good a committee's choice is. Where a truth is known, accuracy leads."""
    risk = f"the risk is {ratio_words(ratio)}"
    return risk if accuracy is None else f"the choice is {percent(accuracy)} accurate and {risk}"


def ratio_words(ratio: float | None) -> str:
    if ratio is None:
        return "above an optimum of 0"
    return "optimal" if ratio < 1 + 1e-9 else f"{number_text(ratio)} times the optimum"
