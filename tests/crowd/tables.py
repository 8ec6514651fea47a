"""Crowds that several tests start from."""

import io
from pathlib import Path

import pandas as pd

import misreport
from misreport.games.crowd.profiles import profile_of

REAL = {
    "bluebirds": ("bluebirds_answer.csv", "bluebirds_truth.csv"),
    "rte": ("rte_crowd.txt", "rte_truth.txt"),
    "dog": ("dog_answer.csv", "dog_truth.csv"),
    "product": ("product_answer.csv.gz", "product_truth.csv.gz"),
}
WITH_GOLD = {
    "weather": "weather_crowdflower.csv",
    "music": "music_genre.csv",
    "polarity": "sentence_polarity.csv.gz",
}
PUBLIC = (*REAL, *WITH_GOLD)
GENERATED = {"generator": "skills", "items": 200, "labelers": 20}


def crowd(profile=GENERATED, **keys):
    return {"game": "crowd", "profile": profile, **keys}


def with_gold(table, **keys):
    """From a table whose truth is in the column `gold`, or the name of a generated one."""
    path = str(Path(__file__).with_name("files") / table) if isinstance(table, str) else table
    return crowd({"path": path, "truth": {"label": "gold"}}, **keys)


def without_truth(scenario):
    return scenario | {"profile": {k: v for k, v in scenario["profile"].items() if k != "truth"}}


def arrays(scenario):
    profile = profile_of(misreport.load(scenario))
    return profile.labels, profile.truth


def real(data, name, **keys):
    if name in WITH_GOLD:
        return with_gold(str(data / WITH_GOLD[name]), **keys)
    answers, truth = (str(data / file) for file in REAL[name])
    columns = {"item": 0, "labeler": 1, "label": 2} if name == "rte" else {}
    return crowd({"path": answers, "truth": {"path": truth}, **columns}, **keys)


def real_frame(data, name):
    options = {"sep": "\t", "header": None} if name == "rte" else {}
    return pd.read_csv(data / REAL[name][0], **options).set_axis(
        ["task", "worker", "label"], axis=1
    )


def frame(rows):
    """From rows such as "q1 ann cat"."""
    return pd.DataFrame([row.split() for row in rows], columns=["item", "worker", "label"])


def attacked(policy, share, **options):
    return [
        {"name": "attackers", "policy": policy, "share": share, "options": options},
        {"name": "others"},
    ]


def written(result, name):
    """One of a solution's files, as text, by its first column."""
    table = pd.read_csv(io.BytesIO(result.files[name]), dtype=str, keep_default_na=False)
    return table.set_index(table.columns[0])
