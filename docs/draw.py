"""Redraws the figures of the README and the manual: python docs/draw.py"""

from pathlib import Path

from matplotlib.figure import Figure

import misreport

IMAGES = Path(__file__).with_name("images")
ARMS = {
    "exploited": ("Branches exaggerate, and are believed", "#D55E00"),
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
    """What each way of playing costs against honesty, with its paired 95% interval."""
    honest, *others = misreport.compare("loan-scoring").summary["arms"]
    profit = honest["metrics"]["profit"]["mean"]
    figure = Figure(figsize=(7.5, 2.3), layout="constrained")
    figure.suptitle("The profit that head office loses, against honest branches", weight="bold")
    panel = figure.subplots()
    for arm in others:
        (label, colour), gap = ARMS[arm["name"]], arm["differences"]["profit"]
        lost, most, least = (-gap[key] / profit for key in ("mean", "low", "high"))
        panel.barh(label, lost, color=colour, alpha=0.6)
        panel.plot([least, most], [label] * 2, color="black")
    panel.set(xlabel="Lines are 95% intervals. The markets are generated.")
    panel.xaxis.set_major_formatter("{x:.0%}")
    panel.tick_params(left=False)
    panel.spines[["top", "right", "left"]].set_visible(False)
    panel.invert_yaxis()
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
