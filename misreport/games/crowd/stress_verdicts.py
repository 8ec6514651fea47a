"""What the runs of a stress test come to: where each mechanism breaks, and which to adopt."""

from typing import Any

from misreport.mechanisms.crowds.aggregator import Aggregator

Values = dict[str, Any]
HONEST = "truthful"
CLOSE = 0.01  # of two choices that score this near, the one with fewer known items is taken


def verdicts(runs: Any, tolerance: float) -> Values:
    """`runs` is a DataFrame with a row for each mechanism, attack, share and replication."""
    mechanisms = {
        name: _judged(own, tolerance) for name, own in runs.groupby("mechanism", sort=False)
    }
    scores = {name: each["under_attack"] for name, each in mechanisms.items()}
    near = [name for name in scores if scores[name] >= max(scores.values()) - CLOSE]
    best = min(near, key=lambda name: (Aggregator.find(name).uses_known, -scores[name]))
    attacked = runs[runs["share"] > 0]
    labels = attacked.groupby("share")["share_of_labels"].agg(["mean", "min", "max"])
    return {
        "attacks": list(attacked["attack"].unique()),
        "shares": [{"labelers": share, "labels": dict(row)} for share, row in labels.iterrows()],
        "mechanisms": mechanisms,
        "recommended": best,
    }


def _judged(runs: Any, tolerance: float) -> Values:
    honest, attacked = runs[runs["share"] == 0]["score"].mean(), runs[runs["share"] > 0]
    attacks = {}
    for attack, own in attacked.groupby("attack", sort=False):
        scores = own.groupby("share")["score"].agg(["mean", "min"])
        broken = scores < honest - tolerance - 1e-12
        attacks[attack] = {
            "mean": scores["mean"].tolist(),
            "worst": scores["min"].tolist(),
            "breaks_at": next(iter(scores.index[broken["mean"]]), None),
            "worst_breaks_at": next(iter(scores.index[broken["min"]]), None),
        }
    return {"honest": honest, "under_attack": attacked["score"].mean(), "attacks": attacks}


def known_items(runs: Any, tolerance: float, items: int) -> Values:
    """For one mechanism's runs at several levels of gold, how each did and which to buy.

    That is the least that does nearly as well as any, on average and in its worst draws, under
    every attack taken together.
    """
    tried = []
    for gold, own in runs.groupby("gold"):
        judged = _judged(own, tolerance)
        worst = [score for outcome in judged["attacks"].values() for score in outcome["worst"]]
        scores = {"mean": judged["under_attack"], "worst": sum(worst) / len(worst)}
        tried.append({"gold": gold, "items": max(1, round(gold * items)), **scores, **judged})
    tops = {draws: max(each[draws] for each in tried) for draws in ("mean", "worst")}
    short = [max(top - each[draws] for draws, top in tops.items()) for each in tried]
    enough = next(place for place, gap in enumerate(short) if gap <= min(short) + CLOSE)
    return {"tried": tried, "buy": tried[enough]}
