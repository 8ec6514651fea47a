"""Tables of votes, and a fit that shares no code with the product."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components

SHARES = {"left": 1.0, "tie": 0.5, "right": 0.0}
OPPOSITE = {"left": "right", "right": "left"}
SMALL = {"generator": "scores", "contestants": 6, "voters": 40, "votes": 1200}


def board(profile=SMALL, **keys):
    return {"game": "leaderboard", "profile": profile, "resamples": 0, **keys}


def table(*rows):
    """From rows such as "A B left" or "A B left ann"."""
    cells = [row.split() for row in rows]
    return pd.DataFrame(cells, columns=["left", "right", "winner", "voter"][: len(cells[0])])


def wins_of(frame):
    names = sorted({*frame["left"], *frame["right"]})
    wins = np.zeros((len(names), len(names)))
    for left, right, winner in frame[["left", "right", "winner"]].itertuples(index=False):
        wins[names.index(left), names.index(right)] += SHARES[winner]
        wins[names.index(right), names.index(left)] += 1 - SHARES[winner]
    return names, wins


def has_fit(frame):
    return connected_components(wins_of(frame)[1] > 0, connection="strong")[0] == 1


def likeliest(frame, weights=1.0, penalty=0.0):
    """The Bradley–Terry scores by a general optimiser."""
    sides, names = pd.factorize(pd.concat([frame["left"], frame["right"]]))
    (left, right), won = sides.reshape(2, -1), frame["winner"].map(SHARES).to_numpy()

    def loss(scores):
        gaps = scores[left] - scores[right]
        return (
            np.sum(weights * (np.logaddexp(0, gaps) - won * gaps)) + penalty * scores @ scores / 2
        )

    scores = minimize(loss, np.zeros(len(names)), jac="3-point", tol=1e-9).x
    return pd.Series(scores - scores.mean(), names)


def replayed(frame, kind, witness):
    """The table once an audit's witness is applied, as a user would apply it."""
    frame = frame.reset_index(drop=True)
    changes = pd.DataFrame(witness["changes"])
    if kind == "add":
        return pd.concat([frame, changes.loc[changes.index.repeat(changes["votes"])]])
    rows = witness["rows"]
    if kind == "drop":
        return frame.drop(rows)
    said = frame.loc[rows, "winner"].map(OPPOSITE) if kind == "flip" else changes["winner"]
    frame.loc[rows, "winner"] = said.to_numpy()
    return frame
