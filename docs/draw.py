"""Redraws the README's figures: python docs/draw.py"""

from pathlib import Path

from matplotlib.figure import Figure

import misreport

IMAGES = Path(__file__).with_name("images")
ARMS = {
    "naive": ("Branches are honest", "#0072B2"),
    "exploited": ("They exaggerate, and are believed", "#D55E00"),
    "strategic": ("Each side allows for the other", "#009E73"),
    "babbling": ("Head office ignores them", "#707070"),
    "remedy": ("Head office caps what they may ask", "#CC79A7"),
}
RULES = {
    "erm exaggerate": ("Majority rule, if all exaggerate", "#D55E00"),
    "erm best-response": ("Majority rule, if they lie only when it pays", "#E69F00"),
    "srd": ("A lottery between camps (strategyproof)", "#009E73"),
    "wrd": ("A random dictator (strategyproof)", "#CC79A7"),
}


def loan_story() -> Figure:
    """A report's figure of the arms, cut down to fit the README's first screen."""
    means = misreport.compare("loan-scoring").runs.groupby("arm").mean(numeric_only=True)
    means = means.loc[list(ARMS)]
    labels, colours = zip(*ARMS.values(), strict=True)
    figure = Figure(figsize=(9, 2.4), layout="constrained")
    figure.suptitle("Ignoring the branches costs more than believing them", weight="bold")
    profit, approvals = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    losses = 1 - means["profit"] / means["profit"]["naive"]
    for panel, title, shares in (
        (profit, "Profit lost, against honesty", losses),
        (approvals, "Applications approved", means["approval_rate"]),
    ):
        panel.bar_label(panel.barh(labels, shares, color=colours), fmt="{:.1%}", padding=3)
        panel.set_title(title, loc="left", size=10)
        panel.set(xticks=[], xmargin=0.2)
        panel.tick_params(left=False)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    profit.invert_yaxis()
    return figure


def strike_story() -> Figure:
    """A sweep's main figure, with its arms and its key in plain words."""
    ratios = misreport.sweep("ratio-by-mu").runs.groupby(["arm", "profile.mu"])["ratio"].mean()
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    figure.suptitle("Strategyproof rules pay only against wholesale exaggeration", weight="bold")
    panel = figure.subplots()
    for arm, (label, colour) in RULES.items():
        panel.plot(ratios[arm] - 1, color=colour, label=label, marker=".")
    panel.set_xlabel("Support for the strike in the lukewarm departments")
    panel.set_ylabel("More voters overruled\nthan under honesty")
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_formatter("{x:.0%}")
    panel.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    return figure


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    loan_story().savefig(IMAGES / "loan-scoring.png", dpi=110)
    strike_story().savefig(IMAGES / "ratio-by-mu.png", dpi=110)
