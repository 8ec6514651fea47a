"""Small scenarios that many tests start from."""


def talk(users="equilibrium", learners="equilibrium", count=200, **keys):
    return {
        "game": "cheap-talk",
        "bias": 0.05,
        "prior": {"distribution": "uniform"},
        "rounds": 20,
        "users": [{"policy": users, "count": count}] if isinstance(users, str) else users,
        "learners": [{"policy": learners}] if isinstance(learners, str) else learners,
        **keys,
    }


LOAN = {
    "probs": [0.3, 0.4, 0.3],
    "user": [[0, -0.5, 0.5], [0, 1, 2], [0, 1, 3]],
    "learner": [[0, -2, -6], [0, 1, -1], [0, 1, 3]],
}


def signaling(payoffs=LOAN, users="equilibrium", learners="equilibrium", count=200, **keys):
    return {
        "game": "signaling",
        "payoffs": payoffs,
        "rounds": 20,
        "users": [{"policy": users, "count": count}] if isinstance(users, str) else users,
        "learners": [{"policy": learners}] if isinstance(learners, str) else learners,
        **keys,
    }


def vote(labelers="truthful", counts=((2, 1), (0, 2)), **keys):
    """By default, Example 3.1 of Meir, Procaccia and Rosenschein."""
    groups = [{"policy": labelers}] if isinstance(labelers, str) else labelers
    return {"game": "vote", "profile": {"counts": counts}, "labelers": groups, "rounds": 10, **keys}


def labeling(labels, rows, labelers="truthful", weights=None, **keys):
    profile = {"labels": labels} | ({} if weights is None else {"weights": weights})
    return {
        "game": "labeling",
        "profile": profile,
        "concepts": {"kind": "explicit", "rows": rows},
        "labelers": [{"policy": labelers}],
        "rounds": 10,
        **keys,
    }
